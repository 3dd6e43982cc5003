"""Features of a proposed span: what stands in and beside it, and how it fares against the spans that it overlaps."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Doubles, Floats, Longs, kernel
from homonym.kernels.instructions import greater
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.batch import Batch
from homonym.linking.detection.chains import CONNECTOR, KNOWN, KNOWN_IN_LOWER_CASE, NUMERAL, UNKNOWN, Proposed
from homonym.linking.features.declaration import Columns, declare
from homonym.linking.features.scene import log1p
from homonym.names.lexicon import EVERYDAY, FREQUENCY_SHIFT, FUNCTION_WORD, GIVEN_NAME, MOST_FREQUENT, RANK
from homonym.storage.tables import bounds_of, group_sums, look_up, positions
from homonym.text.tokens import (
    AFTER_LINE,
    AFTER_SPACE,
    AFTER_STOP,
    LOWER_CASE,
    PUNCTUATION,
    RECASED,
    Tokens,
    pack,
    tokenize,
)

OF_SPANS = declare(
    "",
    detected=(FOR, "the detector's probability of the span"),
    as_alias=(FOR, "how often it is a link, if it is an alias"),
    opens_in_lower_case=(AGAINST, "its first word has no capital"),
    opens_with_rank=(EITHER, "that word is a rank or an office"),
    opens_with_stray_word=(AGAINST, "it is an everyday word that no name in the KB has"),
    span_opens_sentence=(EITHER, "it is a sentence's first word"),
    crosses_line=(AGAINST, "a line ends inside it"),
    has_comma=(AGAINST, "it has a comma"),
    has_connector=(EITHER, "it has a function word"),
    ends_in_dot=(EITHER, "it ends in a dot"),
    after_hash=(EITHER, "it follows `#`"),
    glued=(AGAINST, "a mark ties it to a word beside it"),
    after_connector=(EITHER, "a function word comes before it"),
    before_number=(EITHER, "a number comes after it"),
    name_before=(AGAINST, "the word before has a capital, and is no everyday word or rank"),
    forename_before=(AGAINST, "it is a given name"),
    capital_after=(AGAINST, "the word after has a capital"),
    common_after=(EITHER, "how common that word is"),
    capitalises_nouns=(EITHER, "how surely the document is in German, where every noun has a capital"),
    noun_before=(FOR, "that, if the word before has a capital and is no given name"),
    noun_after=(FOR, "the same for the word after"),
    known_beside=(AGAINST, "a name in the KB has the word before or after, in lower case"),
    outer_detected=(AGAINST, "the detector's best probability of a span around it"),
    inner_detected=(EITHER, "of a span inside it"),
    span_recased=(EITHER, "the text around is all in one case"),
    span_words=(EITHER, "log of its words that names may have"),
    lower_case_words=(EITHER, "the share of them without a capital"),
    span_everyday=(EITHER, "the share that are everyday words"),
    span_frequency=(EITHER, "how common they are, on average"),
    unknown_words=(EITHER, "log of those that no name in the KB has"),
    stem_words=(EITHER, "log of those of which names have only a stem"),
    span_bearers=(EITHER, "the mean log of their bearers"),
    tied_words=(EITHER, "log of the words that share a bearer with the word before"),
    untied_words=(EITHER, "log of the later words that names have, and that share none"),
    tied_outside=(EITHER, "its first or last word shares a bearer with the word beside the span"),
    detected_elsewhere=(FOR, "the share of its words that its document has in detected spans"),
) + declare(
    "",  # these need the spans' candidates
    outer=(AGAINST, "the best probability times agreement of a span around it"),
    outer_fuller=(AGAINST, "how much more of some name a span around it has"),
    inner=(AGAINST, "the best probability times agreement of a span inside it"),
    named_in_full=(FOR, "of a name of several words for the same entity in the document"),
    document_matches=(FOR, "the share of the document's other detected spans that agree well with a name"),
)
_STRONG = 0.5
# Common words that few other languages have.
_GERMAN = """der das dem und ist sind waren wird werden wurde wurden hat haben hatte nicht ich sie wir ein eine einen
einem einer mit von vom zu zum zur auf für im sich auch aber dass daß nach bei aus über durch noch nur sein seine"""
_GERMAN_SHARE = 0.15  # of the lower-case words; nearly all German prose has more


def measure_spans(batch: Batch, spans: Proposed) -> Columns:
    """What can be said without seeking candidates."""
    return _surroundings(batch, spans) | _words(batch, spans)


def measure_rivals(batch: Batch, spans: Proposed, entity: Longs, strength: Floats, matched: Floats) -> Columns:
    """`entity` is each span's likeliest, and `strength` its probability times its agreement. `matched` is
    the most weight of words that the span shares with any name."""
    first, stop, detected, _, words = spans

    def others(values: Floats) -> Doubles:
        """The sum over the document's spans that stand for another entity."""
        return np.bincount(document, values)[document] - np.bincount(meaning, values)[meaning]  # type: ignore[return-value]

    document, (outer, inner) = np.searchsorted(batch.tokens.bounds, first, side="right"), _nested(spans, strength)
    keys, meaning = np.unique(document << 32 | entity & 0xFFFFFFFF, return_inverse=True)
    in_full = np.zeros(len(keys), np.float32)
    np.maximum.at(in_full, meaning, strength * (_total(words.role > NUMERAL, first + 1, stop) > 0))
    return {
        "outer": outer,
        "outer_fuller": np.maximum(_nested(spans, matched)[0] - matched, 0),
        "inner": inner,
        "document_matches": others(detected * (strength > _STRONG)) / (others(detected) + 2),
        "named_in_full": in_full[meaning],
    }


def _surroundings(batch: Batch, spans: Proposed) -> Columns:
    tokens, (first, stop, detected, as_alias, words) = batch.tokens, spans
    # The place -1 is also the one after the last token.
    role, facts, shape = np.pad(words.role, (0, 1)), np.pad(words.facts, (0, 1)), np.pad(tokens.shape, (0, 1))
    gap, mark = np.append(tokens.gap, np.uint8(255)), np.append(batch.texts.characters[tokens.start], np.uint32(0))
    before, after = role[first - 1] * (gap[first] & AFTER_LINE == 0), role[stop] * (gap[stop] & AFTER_LINE == 0)
    capital_before = (before == UNKNOWN) | (before == KNOWN)
    capital_after = ((after == UNKNOWN) | (after == KNOWN)) & (mark[stop - 1] != ord("."))
    german = _is_german(tokens)[np.searchsorted(tokens.bounds, first, side="right") - 1]
    ties = (shape == PUNCTUATION) & ((gap | np.roll(gap, -1)) & AFTER_SPACE == 0)
    ties &= (
        (np.roll(shape, 1) > PUNCTUATION) & (np.roll(shape, -1) > PUNCTUATION) & (mark != ord("'")) & (mark != ord("’"))
    )
    stray = (role[first] == UNKNOWN) & (facts[first] & (EVERYDAY | FUNCTION_WORD) != 0)
    opens = gap[first] & (AFTER_STOP | AFTER_LINE) != 0
    outer, inner = _nested(spans, detected * ~(stray & opens))  # a sentence's first word has a capital anyway
    return {
        "detected": detected,
        "as_alias": as_alias,
        "opens_in_lower_case": shape[first] == LOWER_CASE,
        "opens_with_rank": facts[first] & RANK != 0,
        "opens_with_stray_word": stray,
        "span_opens_sentence": opens,
        "crosses_line": _total(gap & AFTER_LINE != 0, first + 1, stop) > 0,
        "has_comma": _total(mark == ord(","), first + 1, stop) > 0,
        "has_connector": _total(role == CONNECTOR, first + 1, stop) > 0,
        "ends_in_dot": mark[stop - 1] == ord("."),
        "after_hash": mark[first - 1] * (gap[first] & AFTER_SPACE == 0) == ord("#"),
        "glued": ties[first - 1] | ties[stop],
        "after_connector": before == CONNECTOR,
        "before_number": after == NUMERAL,
        "name_before": capital_before & (facts[first - 1] & (EVERYDAY | RANK) == 0),
        "forename_before": capital_before & (facts[first - 1] & GIVEN_NAME != 0),
        "capital_after": capital_after,
        "common_after": capital_after * (facts[stop] >> FREQUENCY_SHIFT & MOST_FREQUENT) / MOST_FREQUENT,
        "capitalises_nouns": german,
        "noun_before": german * (capital_before & (facts[first - 1] & GIVEN_NAME == 0)),
        "noun_after": german * (capital_after & (facts[stop] & GIVEN_NAME == 0)),
        "known_beside": (before == KNOWN_IN_LOWER_CASE) | (after == KNOWN_IN_LOWER_CASE),
        "outer_detected": outer,
        "inner_detected": inner,
        "span_recased": gap[first] & RECASED != 0,
    }


def _is_german(tokens: Tokens) -> Doubles:
    """For each document, from 0 to 1."""
    lower = tokens.shape == LOWER_CASE
    german = group_sums(lower & (look_up(_german_words(), tokens.word) >= 0), tokens.bounds)
    return np.minimum(german / (_GERMAN_SHARE * group_sums(lower, tokens.bounds) + 0.5), 1)  # type: ignore[no-any-return]


@functools.cache
def _german_words() -> Longs:
    return np.sort(tokenize(pack([_GERMAN])).word)


def _words(batch: Batch, spans: Proposed) -> Columns:
    first, stop, detected, _, words = spans
    is_word, is_known, tied = words.role > NUMERAL, words.role > UNKNOWN, np.append(words.tied, False)
    count = _total(is_word, first, stop)

    def mean(values: NDArray[Any]) -> Doubles:
        """Of whole numbers, whose sums do not depend on what comes before."""
        return _total(values * is_word, first, stop) / np.maximum(count, 1)

    inside = positions(first[detected > 0], stop[detected > 0])
    keys, times = np.unique(batch.word_in_document[inside], return_counts=True)
    times = np.append(times, 0)[look_up(keys, batch.word_in_document)]
    times[inside] -= 1
    return {
        "span_words": log1p(count),
        "lower_case_words": mean(words.role == KNOWN_IN_LOWER_CASE),
        "span_everyday": mean(words.facts & (EVERYDAY | FUNCTION_WORD) != 0),
        "span_frequency": mean(words.facts >> FREQUENCY_SHIFT & MOST_FREQUENT) / MOST_FREQUENT,
        "unknown_words": log1p(_total(words.role == UNKNOWN, first, stop)),
        "stem_words": log1p(_total(is_known & ~words.is_whole, first, stop)),
        "span_bearers": mean(np.frexp(words.bearers)[1]) / 4,
        "tied_words": log1p(_total(tied, first + 1, stop)),
        "untied_words": log1p(_total(is_known & ~words.tied, first + 1, stop)),
        "tied_outside": tied[first] | tied[stop],
        "detected_elsewhere": mean(times > 0),
    }


def _total(values: NDArray[Any], first: Longs, stop: Longs) -> Longs:
    before = bounds_of(values)
    return before[stop] - before[first]


def _nested(spans: Proposed, strength: Floats) -> Floats:
    """For each span, the greatest strength of one around it, and of one inside it."""
    greatest = np.zeros((2, len(strength)), np.float32)
    _compare_nested(spans.first, spans.stop, strength, greatest[0], greatest[1])
    return greatest


@kernel
def _compare_nested(first: Longs, stop: Longs, strength: Floats, outer: Floats, inner: Floats) -> None:
    """The spans are in order."""
    for one in range(len(first)):
        for other in range(one + 1, len(first)):
            if first[other] >= stop[one]:
                break
            if first[other] == first[one] or stop[other] <= stop[one]:
                wide, narrow = (other, one) if first[other] == first[one] else (one, other)
                outer[narrow], inner[wide] = (
                    greater(outer[narrow], strength[wide]),
                    greater(inner[wide], strength[narrow]),
                )
