"""Features of a proposed span: what stands in and beside it, and how it fares against the spans that it overlaps."""

import numpy as np

from homonym.kernels.compiled import Bools, Floats, Longs, kernel
from homonym.kernels.instructions import greater
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.batch import Batch
from homonym.linking.detection.chains import CONNECTOR, KNOWN, KNOWN_IN_LOWER_CASE, NUMERAL, UNKNOWN, Proposed
from homonym.linking.features.declaration import Columns, declare
from homonym.names.lexicon import EVERYDAY, GIVEN_NAME, RANK
from homonym.storage.tables import bounds_of
from homonym.text.tokens import AFTER_LINE, AFTER_SPACE, LOWER_CASE, PUNCTUATION

OF_SPANS = declare(
    "",
    detected=(FOR, "the detector's probability of the span"),
    as_alias=(FOR, "how often it is a link, if it is an alias"),
    opens_in_lower_case=(AGAINST, "its first word has no capital"),
    opens_with_rank=(EITHER, "that word is a rank or an office"),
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
    inner=(AGAINST, "of a span inside it"),
    named_in_full=(FOR, "of a name of several words for the same entity in the document"),
)


def measure_spans(batch: Batch, spans: Proposed, entity: Longs, strength: Floats) -> Columns:
    """`entity` is each span's likeliest, and `strength` its probability times its agreement."""
    tokens, (first, stop, detected, as_alias, words) = batch.tokens, spans
    # The place -1 is also the one after the last token.
    role, facts, shape = (np.append(each, each.dtype.type(0)) for each in (words.role, words.facts, tokens.shape))
    gap, mark = np.append(tokens.gap, np.uint8(255)), np.append(batch.texts.characters[tokens.start], np.uint32(0))

    def within(marked: Bools) -> Bools:
        before = bounds_of(marked)
        return before[stop] > before[first + 1]

    before, after = role[first - 1] * (gap[first] & AFTER_LINE == 0), role[stop] * (gap[stop] & AFTER_LINE == 0)
    capital_before = (before == UNKNOWN) | (before == KNOWN)
    ties = (shape == PUNCTUATION) & ((gap | np.roll(gap, -1)) & AFTER_SPACE == 0)
    ties &= (
        (np.roll(shape, 1) > PUNCTUATION) & (np.roll(shape, -1) > PUNCTUATION) & (mark != ord("'")) & (mark != ord("’"))
    )
    outer, inner = np.zeros((2, len(first)), np.float32)
    _compare_nested(first, stop, strength, outer, inner)
    keys, meaning = np.unique(
        np.searchsorted(tokens.bounds, first, side="right") << 32 | entity & 0xFFFFFFFF, return_inverse=True
    )
    in_full = np.zeros(len(keys), np.float32)
    np.maximum.at(in_full, meaning, strength * within(role > NUMERAL))
    return {
        "detected": detected,
        "as_alias": as_alias,
        "opens_in_lower_case": shape[first] == LOWER_CASE,
        "opens_with_rank": facts[first] & RANK != 0,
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
        "outer": outer,
        "inner": inner,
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
