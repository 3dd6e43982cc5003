"""The ranker's inputs: for each signal its name, the reason it is shown under, and its weight before any training.

These weights alone rank a KB that has no annotations. A candidate's score is then its log odds against NIL.
Their order is part of the model format.
"""

from typing import NamedTuple

PRIOR, CLASSIFIER, NAME_MATCH, CONTEXT = "prior", "context classifier", "name match", "context words"
POPULARITY, GIVEN_ORDER, EARLIER_NAME = "popularity", "given order", "fuller name"
COHERENCE, REPEATS, UNKNOWN = "other entities", "other mentions", "unknown entity"


class Signal(NamedTuple):
    name: str
    reason: str
    weight: float = 0.0


LOCAL = (
    Signal("exact", PRIOR, 2.6),
    Signal("log_prior", PRIOR, 0.8),
    Signal("prior", PRIOR),
    Signal("case_lift", PRIOR, 0.5),
    Signal("links", PRIOR, 0.4),
    Signal("annotated_links", PRIOR),
    Signal("annotated_lift", PRIOR),
    Signal("is_name", PRIOR, 1.4),
    Signal("is_synonym", PRIOR, 1.2),
    Signal("is_shortened", PRIOR, 1.2),
    Signal("never_linked", PRIOR),
    Signal("stray", PRIOR, -3.0),
    Signal("share_of_entity", PRIOR),
    Signal("lift", CLASSIFIER, 0.6),
    Signal("classified", CLASSIFIER),
    Signal("variant", NAME_MATCH, -3.8),
    Signal("likeness", NAME_MATCH, 7.0),
    Signal("trigrams", NAME_MATCH),
    Signal("name_covered", NAME_MATCH),
    Signal("alias_covered", NAME_MATCH, 1.8),
    Signal("last_word", NAME_MATCH),
    Signal("same_words", NAME_MATCH, 1.4),
    Signal("head_of_name", NAME_MATCH, 0.2),
    Signal("same_start", NAME_MATCH),
    Signal("variant_length", NAME_MATCH),
    Signal("variant_case", NAME_MATCH),
    Signal("codes_differ", NAME_MATCH, -0.5),
    Signal("variant_prior", NAME_MATCH, 0.5),
    Signal("variant_links", NAME_MATCH, 0.2),
    Signal("variant_is_name", NAME_MATCH),
    Signal("variant_votes", NAME_MATCH, 0.3),
    Signal("likeness_gap", NAME_MATCH, -4.0),
    Signal("variant_beside_exact", NAME_MATCH, -3.5),
    Signal("other_proper_name", NAME_MATCH, -7.0),
    Signal("is_title", NAME_MATCH),
    Signal("is_id", NAME_MATCH),
    Signal("title_in_name", NAME_MATCH, 0.6),
    Signal("name_in_title", NAME_MATCH),
    Signal("inherited", EARLIER_NAME),
    Signal("inherited_only", EARLIER_NAME, -0.5),
    Signal("close", CONTEXT, 9.0),
    Signal("window", CONTEXT, 1.0),
    Signal("document", CONTEXT, 1.0),
    Signal("best_word", CONTEXT),
    Signal("window_gap", CONTEXT),
    Signal("document_gap", CONTEXT),
    Signal("profile_size", CONTEXT),
    Signal("unsupported", CONTEXT, -4.2),
    Signal("title_in_window", CONTEXT, 1.0),
    Signal("title_in_document", CONTEXT, 1.0),
    Signal("entity_pages", POPULARITY),
    Signal("entity_links", POPULARITY, 0.05),
    Signal("entity_links_gap", POPULARITY),
    Signal("popularity", POPULARITY),
    Signal("popularity_gap", POPULARITY, -0.3),
    Signal("synonyms", POPULARITY, 0.25),
    Signal("is_defined", POPULARITY),
    Signal("listed", GIVEN_ORDER, 3.0),
    Signal("listed_without_popularity", GIVEN_ORDER),
    Signal("list_rank", GIVEN_ORDER, -1.5),
    Signal("list_head", GIVEN_ORDER, 0.5),
    Signal("is_nil", UNKNOWN, 0.1),
    Signal("marked_nil", UNKNOWN, 8.0),
    Signal("is_missed", UNKNOWN, -1.5),
    # The rest are the same for all of a mention's rows, so they act only through the hidden layer.
    Signal("has_list", UNKNOWN),
    Signal("has_exact", UNKNOWN),
    Signal("alias_links", UNKNOWN),
    Signal("alias_singletons", UNKNOWN),
    Signal("alias_nil_share", UNKNOWN),
    Signal("link_probability", UNKNOWN),
    Signal("name_words", UNKNOWN),
    Signal("name_rarity", UNKNOWN),
    Signal("with_capitals", UNKNOWN),
    Signal("in_upper_case", UNKNOWN),
    Signal("has_number", UNKNOWN),
    Signal("best_likeness", UNKNOWN),
    Signal("context_size", UNKNOWN),
    Signal("short_document", UNKNOWN),
    Signal("starts_line", UNKNOWN),
    Signal("ends_line", UNKNOWN),
    Signal("after_capital", UNKNOWN),
    Signal("before_word", UNKNOWN),
    Signal("is_abbreviation", UNKNOWN),
    Signal("is_surname", UNKNOWN),
    Signal("is_first_name", UNKNOWN),
)

# Kinds of mention that training data may lack altogether. A fitted ranker knows nothing of them then, and is not asked.
KINDS_OF_MENTION = ("never_linked", "variant", "listed", "listed_without_popularity", "is_abbreviation")

# Whoever lists candidates has matched their names already, often with more data than the KB has. So beside the
# order of a list, these factors scale the default weights.
BESIDE_A_LIST = {PRIOR: 0.15, NAME_MATCH: 0.15, POPULARITY: 0.0, CLASSIFIER: 0.6, CONTEXT: 0.6, COHERENCE: 2.5}

COLLECTIVE = (
    Signal("local_log_probability", ""),  # shown under the reasons of the local pass
    Signal("local_probability", ""),
    Signal("pages_agree", COHERENCE, 1.5),
    Signal("pages_agree_gap", COHERENCE),
    Signal("pages_peak", COHERENCE),
    Signal("pages_peak_gap", COHERENCE),
    Signal("words_agree", COHERENCE, 1.0),
    Signal("words_agree_gap", COHERENCE),
    Signal("words_peak", COHERENCE),
    Signal("words_peak_gap", COHERENCE),
    Signal("titles_agree", COHERENCE),
    Signal("titles_agree_gap", COHERENCE),
    Signal("titles_peak", COHERENCE),
    Signal("titles_peak_gap", COHERENCE),
    Signal("other_names", UNKNOWN),
    Signal("other_nils", UNKNOWN),
    Signal("same_name", REPEATS, 0.7),
    Signal("repeats", UNKNOWN),
    Signal("named_otherwise", REPEATS, 0.7),
    Signal("antecedent", EARLIER_NAME, 4.0),
    Signal("antecedent_beside_exact", EARLIER_NAME, 0.5),
)

NUMBERS = {signal.name: number for number, signal in enumerate((*LOCAL, *COLLECTIVE))}
