"""What may be said of two outcomes. A sentence is used only if it is true of them, and for the side that it favours.

In a sentence, `a` is the outcome that it favours, and `b` the other one.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from homonym.linking.features import declaration as reasons
from homonym.linking.features.places import SCALES

Values = Mapping[str, float]  # an outcome's features; a NIL has none of an entity's


class Sentence(NamedTuple):
    holds: Callable[[Values, Values], bool]
    text: str


def _ahead(feature: str, margin: float, text: str) -> Sentence:
    """Of two entities."""
    return Sentence(lambda a, b: not a["is_nil"] and not b["is_nil"] and a[feature] - b[feature] > margin, text)


def _has(feature: str, least: float, text: str) -> Sentence:
    """Of an entity against NIL."""
    return Sentence(lambda a, b: bool(b["is_nil"]) and a[feature] > least, text)


def _lacks(feature: str, most: float, text: str) -> Sentence:
    """Of NIL against an entity."""
    return Sentence(lambda a, b: bool(a["is_nil"]) and b[feature] < most, text)


def _flaw(feature: str, text: str) -> Sentence:
    return Sentence(lambda a, b: b[feature] > 0.5 > a[feature], text)


def _merit(feature: str, text: str) -> Sentence:
    return Sentence(lambda a, b: a[feature] > 0.5 > b[feature], text)


def _further(feature: str, margin: float, text: str) -> list[Sentence]:
    """Of an entity against either. Against NIL, `{better}` and `{more}` are empty."""
    return [_ahead(feature, margin, text), _has(feature, margin, text)]


# Of a reason's sentences, the first that holds is used.
SENTENCES: dict[str, list[Sentence]] = {
    reasons.NAME_MATCH: [
        _has("exact", 0.5, "“{name}” is a name of {a}"),
        _has("identical", 0.5, "“{spelled}” is a name of {a}"),
        _ahead("exact", 0.5, "“{name}” is a listed name of {a}, and not of {b}"),
        _ahead("identical", 0.5, "“{spelled}” matches a name of {a} word for word, and none of {b}"),
        _ahead("is_name", 0.5, "“{name}” is the main name of {a}, and not of {b}"),
        _flaw("gender_conflict", "“{name}” does not suit the gender of {b}"),
        _flaw("forename_conflict", "“{name}” has another forename than {b}"),
        _flaw("lookalike_forename", "“{name}” has another forename than {b}"),
        _flaw("suffix_conflict", "“{name}” has another suffix than {b}"),
        _flaw("number_conflict", "“{name}” has another number than {b}"),
        _flaw("title_conflict", "“{name}” has another title than {b}"),
        _ahead("agreement", 0.02, "“{name}” is closer to a name of {a} than to any of {b}"),
        Sentence(
            lambda a, b: b["extra_name"] > 0.5 > a["extra_name"] and b["mention_matched"] > 0.2,
            "“{name}” has a word that the name of {b} lacks",
        ),
        _flaw("named_after", "“{name}” may only be named after {b}"),
        _flaw("case_differs", "“{name}” lacks the capitals of {b}"),
        _ahead("likeness", 0.02, "“{name}” is spelled more like a name of {a} than of {b}"),
        _ahead("title_in_name", 0.02, "“{name}” covers more of the name of {a} than of {b}"),
        _ahead("last_alone", 0.5, "“{name}” ends a name of {a}, as a surname does, and none of {b}"),
        _has("acronym", 0.5, "“{name}” matches {a} by initials"),
        _has("by_nickname", 0.5, "“{name}” matches {a} by a nickname"),
        _has("by_initial", 0.5, "“{name}” matches {a} by an initial"),
        _has("by_ending", 0.5, "“{name}” matches {a} with another ending"),
        _has("by_sound", 0.5, "“{name}” matches {a} in another spelling"),
        _has("agreement", 0.95, "“{name}” matches a name of {a}"),
        _has("mention_matched", 0.95, "“{name}” is part of a name of {a}"),
        _has("agreement", 0.4, "“{name}” is like a name of {a}"),
        _has("likeness", 0.5, "“{name}” is like a name of {a}"),
        _lacks("agreement", 0.4, "“{name}” is not much like any name of {b}"),
        _lacks("identical", 0.5, "“{name}” only partly matches a name of {b}"),
    ],
    reasons.MEANING: [
        _ahead("synonym", 0.01, "“{spelled}” is closer in meaning to a name of {a} than to any of {b}"),
        _ahead("synonym_votes", 0.1, "more names of {a} than of {b} are close in meaning to “{spelled}”"),
        _has("synonym", 0.65, "“{spelled}” is close in meaning to a name of {a}"),
        _has("synonym", 0.3, "“{spelled}” is related in meaning to a name of {a}"),
        _lacks("synonym", 0.8, "“{spelled}” does not mean quite the same as any name of {b}"),
    ],
    reasons.DESCRIPTION: [
        *(
            Sentence(
                lambda a, b, fit=fit: bool(a["described"] and b["described"]) and a[fit] > b[fit],  # type: ignore[misc]
                "the passage is closer in meaning to the description of {a} than to that of {b}",
            )
            for fit in ("description_fit", "usage_fit")
        ),
        Sentence(
            lambda a, b: not b["described"] and a["description_fit"] > 0.2,
            "the passage is close in meaning to the description of {a}",
        ),
        Sentence(
            lambda a, b: bool(b["described"]) and not a["described"] and b["description_fit"] < 0.3,
            "the passage is far in meaning from the description of {b}",
        ),
    ],
    reasons.PRIOR: [
        _ahead("prior", 0.02, "in the training data, “{name}” means {a} more often than {b}"),
        Sentence(
            lambda a, b: bool(b["is_nil"] and a["links"]) and a["prior"] > 0.5,
            "in the training data, “{name}” usually means {a}",
        ),
        _has("links", 0, "in the training data, “{name}” can mean {a}"),
        _lacks("prior", 0.3, "in the training data, “{name}” seldom means {b}"),
        *_further("case_lift", 0.1, "in the training data, this use of capitals fits {a}{better}"),
    ],
    reasons.CLASSIFIER: [
        Sentence(
            lambda a, b: bool(a["telling_words"]), "in the training data, such wording goes with {a} more than with {b}"
        ),
    ],
    reasons.CONTEXT: [
        *(
            sentence
            for feature in ("title_in_window", "window", "close")
            for sentence in _further(feature, 0.005, "the words nearby fit {a}{better}")
        ),
        *_further("title_in_document", 0.005, "the document’s words fit {a}{better}"),
        *_further("document", 0.005, "the document’s words fit {a}{better}"),
        _lacks("window", 0.1, "little in the words nearby points to {b}"),
    ],
    reasons.POPULARITY: [
        _ahead("popularity", 0.05, "{a} is better known than {b}"),
        _ahead("entity_links", 0.05, "the training data mentions {a} more often than {b}"),
        _ahead("inlinks", 0.05, "more entries of the knowledge base refer to {a} than to {b}"),
        _ahead("entity_pages", 0.05, "{a} has more ties to other entries than {b}"),
        _ahead("synonyms", 0.05, "{a} is listed under more names than {b}"),
        _ahead("is_defined", 0.5, "{a} has a description, and {b} has none"),
        _has("entity_links", 1.7, "the training data often mentions {a}"),
        _has("inlinks", 1, "other entries of the knowledge base refer to {a}"),
        _flaw("popularity_gap", "{b} is not the best known of the candidates"),
    ],
    reasons.GIVEN_ORDER: [
        Sentence(
            lambda a, b: bool(a["listed"]) and a["list_rank"] < b["list_rank"],
            "{a} comes before {b} among the given candidates",
        ),
        _merit("listed", "{a} is among the given candidates"),
    ],
    reasons.EARLIER_NAME: [
        Sentence(
            lambda a, b: bool(a["is_nil"]) and a["antecedent"] > 0.5,
            "“{name}” may be short for “{fuller}”, which is not in the knowledge base",
        ),
        Sentence(
            lambda a, b: not a["is_nil"] and a["antecedent"] > b["antecedent"] + 0.05,
            "“{name}” may be short for “{fuller}”, which points to {a}",
        ),
    ],
    reasons.COHERENCE: [
        sentence
        for feature in ("pages_agree", "words_agree", "titles_agree")
        for sentence in _further(feature, 0.01, "{a} fits the document’s other names{better}")
    ]
    + [_lacks("words_agree", 0.1, "{b} has little in common with the document’s other names")],
    reasons.REPEATS: [
        Sentence(
            lambda a, b: bool(a["is_nil"]) and a["same_name"] > b["same_name"] + 0.1,
            "elsewhere in the document, “{name}” does not seem to mean {b}",
        ),
        *_further("same_name", 0.1, "elsewhere in the document, “{name}” fits {a}{better}"),
        *_further("named_otherwise", 0.3, "the document seems to mention {a} under another name too"),
    ],
    reasons.LIFE_DATES: [
        _flaw("unborn", "{b} was not yet born in {year}"),
        Sentence(lambda a, b: a["alive"] > 0.5 and b["dead_for"] > 0, "{a} was alive in {year}, and {b} had died"),
        _has("alive", 0.5, "{a} was alive in {year}"),
        _flaw("young", "{b} was still very young in {year}"),
        _ahead("alive", 0.5, "{a} is known to have been alive in {year}, unlike {b}"),
        Sentence(lambda a, b: bool(a["is_nil"]) and b["dead_for"] > 0, "{b} had died by {year}"),
        _merit("alive_in_text", "{a} was alive in a year that the text names"),
        _flaw("absent_in_text", "{b} was not alive in the year that the text names"),
    ],
    reasons.KIND: [
        _flaw("kind_conflict", "{b} is of another type than the name"),
        _merit("kind_agrees", "{a} is of the same type as the name"),
        _flaw("described_otherwise", "the text describes “{name}” in words that do not fit {b}"),
        *(
            _ahead(feature, 0.5, f"{{a}} is listed as {kind}, and {{b}} is not")
            for feature, kind in (("is_person", "a person"), ("is_place", "a place"))
        ),
    ],
    reasons.COLLECTION: [
        *_further("in_company", 0.05, "in other documents, {a} appears beside the same names{more}"),
        *_further("in_period", 0.3, "documents of about this date mention {a}{more}"),
        *_further("elsewhere", 0.3, "the collection mentions {a} under other names{more}"),
        *_further("in_region", 0.05, "the collection’s other places lie near {a}{more}"),
        _ahead("under_this_name", 0.1, "in the collection, “{name}” fits {a} better than {b}"),
        _lacks("elsewhere", 0.1, "the collection does not mention {b} under any other name"),
    ],
    reasons.NEARBY: [
        *(
            _ahead(f"in_{scale}", 0.05, "more of the document’s other places lie near {a} than near {b}")
            for scale in SCALES
        ),
        _has("in_province", 0.4, "other places in the document lie near {a}"),
    ],
    reasons.UNKNOWN: [
        _merit("marked_nil", "in the training data, “{name}” is often marked as not in the knowledge base"),
        _lacks("is_nil", 0.5, "“{name}” could be a namesake of {b} that the knowledge base lacks"),
    ],
}


def sentence_for(reason: str, favoured: Values, other: Values) -> str | None:
    return next((each.text for each in SENTENCES.get(reason, ()) if each.holds(favoured, other)), None)
