"""Find mentions without a detector: the longest aliases that are often links, and the names that the KB lacks."""

import numpy as np

from homonym.kb.aliases import IN_LOWER_CASE
from homonym.kb.matching import ADDED
from homonym.kernels.compiled import Bools, Ints, Longs, kernel
from homonym.linking.batch import Batch, Found
from homonym.names.finding.finder import find_names, kinds_of_spans, read
from homonym.names.finding.tags import spans_at
from homonym.storage.tables import concatenate
from homonym.text.dates import is_date_or_number, may_start_a_date
from homonym.text.tokens import AFTER_SPACE, AFTER_STOP, CAPITALISED, LOWER_CASE, MIXED_CASE, NUMBER, RECASED, tokenize

_LEAST_WITH_CAPITALS = 0.12
_LEAST_WITHOUT, _LEAST_IF_EVERYDAY = 0.45, 0.7
_ADDED_NAME = 0.9
_EVERYDAY_RARITY = 0.55  # in a wiki of ten thousand pages, a word of one page in a hundred


def spot_aliases(batch: Batch, strictness: float) -> Found:
    matches, tokens = batch.matches, batch.tokens
    likely = np.flatnonzero(matches.probability >= _LEAST_WITH_CAPITALS * strictness)
    first, stop, probability = matches.first[likely], matches.stop[likely], matches.probability[likely]
    shape = tokens.shape[stop - 1]
    opens_sentence = (tokens.gap[stop - 1] & AFTER_STOP != 0) & (batch.capitals[stop - 1] < 50)
    telling = (matches.case[likely] != IN_LOWER_CASE) & (shape >= CAPITALISED) & (shape <= MIXED_CASE) & ~opens_sentence
    everyday = (stop - first == 1) & is_everyday_word(batch, first)
    kept = telling | (probability >= np.where(everyday, _LEAST_IF_EVERYDAY, _LEAST_WITHOUT) * strictness)
    # A capital shows a name, and wikis leave many names unlinked.
    probability = np.where(telling, np.sqrt(probability), probability)[kept]
    first, stop = first[kept].astype(np.int64), stop[kept].astype(np.int64)
    return without_overlaps(batch, Found(first, stop, probability), np.argsort(first - stop, kind="stable"))


def with_added_names(batch: Batch, found: Found) -> Found:
    """A detector knows nothing of the entities that came after its training, so their very names are taken as found."""
    matches, tokens = batch.matches, batch.tokens
    added = np.flatnonzero(matches.seen == ADDED)
    first, stop = matches.first[added].astype(np.int64), matches.stop[added].astype(np.int64)
    named = (matches.case[added] != IN_LOWER_CASE) & (tokens.gap[first] & (AFTER_STOP | RECASED) == 0)
    kept = (stop - first > 1) | named
    if not kept.any():
        return found
    names = Found(first[kept], stop[kept], np.full(kept.sum(), _ADDED_NAME, np.float32))
    spans = Found(**concatenate([found._asdict(), names._asdict()]))
    return without_overlaps(batch, spans, np.lexsort((-spans.probability, spans.first - spans.stop)))


def with_other_names(batch: Batch, found: Found) -> Found:
    """The name finder's spans, wherever nothing was found."""
    reading = read(batch.texts, tokens := tokenize(batch.texts))
    first, stop, _ = find_names(reading)
    start, end = tokens.start[first], tokens.end[stop - 1]
    names = Found(*spans_at(batch.tokens, start, end), 1 - kinds_of_spans(reading, start, end)[:, -1])
    spans = Found(**concatenate([found._asdict(), names._asdict()]))
    return without_overlaps(batch, spans, np.arange(len(spans.first)))


def is_everyday_word(batch: Batch, tokens: Ints | Longs) -> Bools:
    return (batch.tokens.shape[tokens] == LOWER_CASE) & (batch.context.rarity[tokens] < _EVERYDAY_RARITY)  # type: ignore[no-any-return]


def without_overlaps(batch: Batch, spans: Found, preference: Longs) -> Found:
    """Take spans in the order of `preference`, unless they overlap an address or one that is taken; then drop dates
    and numbers."""
    tokens, taken, covered = batch.tokens, np.zeros(len(spans.first), bool), np.zeros(len(batch.tokens.start), bool)
    covered[batch.addresses] = True
    _take(spans, preference, covered, taken)
    chosen = np.flatnonzero(taken)
    chosen = chosen[np.argsort(spans.first[chosen])]
    doubtful = np.flatnonzero(may_start_a_date(batch.texts.characters, tokens, spans.first[chosen]))
    first, stop = spans.first[chosen[doubtful]], spans.stop[chosen[doubtful]]
    # A number that follows is looked at too, since `Jan` is a name and `Jan 5` a date.
    stop = stop + np.append((tokens.shape == NUMBER) & (tokens.gap == AFTER_SPACE), False)[stop]
    names = batch.slices(tokens.start[first], tokens.end[stop - 1])
    chosen = np.delete(chosen, doubtful[np.fromiter(map(is_date_or_number, names), bool, len(names))])
    return Found(spans.first[chosen], spans.stop[chosen], spans.probability[chosen])


@kernel
def _take(spans: Found, preference: Longs, covered: Bools, taken: Bools) -> None:
    for span in preference:
        taken[span] = True
        for token in range(spans.first[span], spans.stop[span]):
            taken[span] &= not covered[token]
        if taken[span]:
            for token in range(spans.first[span], spans.stop[span]):
                covered[token] = True
