"""Features of a proposed span: what stands in and beside it, and how it fares against the spans that it overlaps."""

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Floats, Longs, kernel
from homonym.kernels.instructions import greater
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.batch import Batch
from homonym.linking.detection.chains import CONNECTOR, KNOWN, KNOWN_IN_LOWER_CASE, NUMERAL, UNKNOWN, Proposed
from homonym.linking.features.declaration import Columns, declare
from homonym.names.lexicon import EVERYDAY, FUNCTION_WORD, GIVEN_NAME, RANK
from homonym.storage.tables import bounds_of
from homonym.text.tokens import AFTER_LINE, AFTER_SPACE, AFTER_STOP, LOWER_CASE, PUNCTUATION

OF_SPANS = declare(
    "",
    detected=(FOR, "the detector's probability of the span"),
    as_alias=(FOR, "how often it is a link, if it is an alias"),
    opens_in_lower_case=(AGAINST, "its first word has no capital"),
    opens_with_rank=(EITHER, "that word is a rank or an office"),
    opens_with_stray_word=(AGAINST, "it is an everyday word that no name in the KB has"),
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
    known_beside=(AGAINST, "a name in the KB has the word before or after, in lower case"),
    outer=(AGAINST, "the best probability times agreement of a span around it"),
    outer_detected=(AGAINST, "the detector's best probability of a span around it"),
    outer_fuller=(AGAINST, "how much more of some name a span around it has"),
    inner=(AGAINST, "of a span inside it"),
    named_in_full=(FOR, "of a name of several words for the same entity in the document"),
    document_matches=(FOR, "the share of the document's other detected spans that agree well with a name"),
)
_STRONG = 0.5


def measure_spans(batch: Batch, spans: Proposed, entity: Longs, strength: Floats, matched: Floats) -> Columns:
    """`entity` is each span's likeliest, and `strength` its probability times its agreement. `matched` is
    the most weight of words that the span shares with any name."""
    tokens, (first, stop, detected, as_alias, words) = batch.tokens, spans
    # The place -1 is also the one after the last token.
    role, facts, shape = np.pad(words.role, (0, 1)), np.pad(words.facts, (0, 1)), np.pad(tokens.shape, (0, 1))
    gap, mark = np.append(tokens.gap, np.uint8(255)), np.append(batch.texts.characters[tokens.start], np.uint32(0))

    def within(marked: Bools) -> Bools:
        before = bounds_of(marked)
        return before[stop] > before[first + 1]

    def others(values: Floats) -> Doubles:
        """The sum over the document's spans that stand for another entity."""
        return np.bincount(document, values)[document] - np.bincount(meaning, values)[meaning]  # type: ignore[return-value]

    document = np.searchsorted(tokens.bounds, first, side="right")
    before, after = role[first - 1] * (gap[first] & AFTER_LINE == 0), role[stop] * (gap[stop] & AFTER_LINE == 0)
    capital_before = (before == UNKNOWN) | (before == KNOWN)
    ties = (shape == PUNCTUATION) & ((gap | np.roll(gap, -1)) & AFTER_SPACE == 0)
    ties &= (
        (np.roll(shape, 1) > PUNCTUATION) & (np.roll(shape, -1) > PUNCTUATION) & (mark != ord("'")) & (mark != ord("’"))
    )
    stray = (role[first] == UNKNOWN) & (facts[first] & (EVERYDAY | FUNCTION_WORD) != 0)
    # A sentence's first word has a capital anyway.
    name_like = detected * ~(stray & (gap[first] & (AFTER_STOP | AFTER_LINE) != 0))
    outer, inner = np.zeros((2, 3, len(first)), np.float32)
    for values, around, inside in zip((strength, name_like, matched), outer, inner, strict=True):
        _compare_nested(first, stop, values, around, inside)
    keys, meaning = np.unique(document << 32 | entity & 0xFFFFFFFF, return_inverse=True)
    in_full = np.zeros(len(keys), np.float32)
    np.maximum.at(in_full, meaning, strength * within(role > NUMERAL))
    return {
        "detected": detected,
        "as_alias": as_alias,
        "opens_in_lower_case": shape[first] == LOWER_CASE,
        "opens_with_rank": facts[first] & RANK != 0,
        "opens_with_stray_word": stray,
        "crosses_line": within(gap & AFTER_LINE != 0),
        "has_comma": within(mark == ord(",")),
        "has_connector": within(role == CONNECTOR),
        "ends_in_dot": mark[stop - 1] == ord("."),
        "after_hash": mark[first - 1] * (gap[first] & AFTER_SPACE == 0) == ord("#"),
        "glued": ties[first - 1] | ties[stop],
        "after_connector": before == CONNECTOR,
        "before_number": after == NUMERAL,
        "name_before": capital_before & (facts[first - 1] & (EVERYDAY | RANK) == 0),
        "forename_before": capital_before & (facts[first - 1] & GIVEN_NAME != 0),
        "capital_after": ((after == UNKNOWN) | (after == KNOWN)) & (mark[stop - 1] != ord(".")),
        "known_beside": (before == KNOWN_IN_LOWER_CASE) | (after == KNOWN_IN_LOWER_CASE),
        "outer": outer[0],
        "outer_detected": outer[1],
        "outer_fuller": np.maximum(outer[2] - matched, 0),
        "inner": inner[0],
        "document_matches": others(detected * (strength > _STRONG)) / (others(detected) + 2),
        "named_in_full": in_full[meaning],
    }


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
