"""Every place where an alias occurs in a text, and what follows from that: link statistics and the text's context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import CASES, Aliases, Spotter, case_of, identify
from homonym.kb.corpus import Corpus
from homonym.kb.index import bucket_of, find
from homonym.kb.shards import DESCRIPTION
from homonym.kb.vocabulary import Vocabulary, look_up_words
from homonym.kernels.compiled import Bytes, Floats, Ints, Longs, UInts, checked_helper, checked_kernel, kernel
from homonym.kernels.hashing import combine
from homonym.kernels.instructions import prefetch
from homonym.storage.tables import Ragged, Table, concatenate, group_bounds, look_up, owners, take
from homonym.text.context import Context, build_context, token_spans
from homonym.text.sparse import term_of
from homonym.text.tokens import AFTER_PARAGRAPH, PUNCTUATION, Texts, Tokens, tokenize, tokenize_ranges

LONGEST_MATCH = 24  # tokens
ADDED = -1  # in place of the documents in which an alias was seen, if it came after training
_AHEAD, _TOKENS_AHEAD = 8, 3
_NAME_PROBABILITY = 0.3  # an alias that is linked this often is one of the text's other names


class Matches(NamedTuple):
    """Occurrences of aliases, by their first token and then by their length."""

    first: Ints
    stop: Ints
    alias: Ints
    case: Bytes
    probability: Floats  # of being a link
    seen: Ints  # the documents that this rests on


class Reading(NamedTuple):
    """Texts with all that is known of them before any mention is looked at."""

    texts: Texts
    context: Context
    capitals: Bytes  # for each token, as the vocabulary has it
    matches: Matches


def read_texts(texts: Texts, fields: Ragged, vocabulary: Vocabulary, layers: Sequence[Aliases]) -> Reading:
    """`layers` are a model's aliases and those added to it; `Matches.alias` is a place in either."""
    tokens = tokenize(texts)
    words = look_up_words(vocabulary, tokens)
    matches = match_aliases(layers[0], tokens)
    name = np.zeros(len(tokens.start), np.uint32)
    _mark_names(matches, name)
    if len(layers) > 1:
        added = match_aliases(layers[1], tokens)
        added.probability[added.stop - added.first > 1] = 1  # nobody adds a phrase that is not to be found
        added.seen[:] = ADDED
        joined = concatenate([matches._asdict(), added._asdict()])
        matches = Matches(**take(joined, np.lexsort((joined["stop"], joined["first"]))))
    return Reading(texts, build_context(tokens, words.rarity, name, fields), words.capitals, matches)


def match_aliases(aliases: Aliases, tokens: Tokens) -> Matches:
    room = len(tokens.start) + 16
    while True:
        matches = Matches(*(np.empty(room, dtype) for dtype in ("i4", "i4", "i4", "u1", "f4", "i4")))
        count = _match(aliases.spotter, tokens, matches)
        if count <= room:
            return Matches(*(column[:count] for column in matches))  # type: ignore[arg-type]
        room = count


def count_occurrences(corpus: Corpus, aliases: Aliases) -> Table:
    """A run of the documents in which each alias occurs and is linked, by case. Wikis link a name once a page."""
    if corpus.kind == DESCRIPTION:
        return {"key": np.zeros(0, np.int64), "counts": np.zeros((0, 2, CASES), np.int32)}
    tokens = tokenize(corpus.texts)
    matches = match_aliases(aliases, tokens)
    spans = token_spans(tokens, corpus.document, corpus.start, corpus.end)
    covered_until = np.zeros(len(tokens.start) + 1, np.int64)
    np.maximum.at(covered_until, spans.first, spans.stop)
    outside = matches.stop > np.maximum.accumulate(covered_until)[matches.first]
    outside &= corpus.marked[owners(tokens.bounds)[matches.first]]
    anchors = identify(tokenize_ranges(corpus.texts.characters, corpus.start, corpus.end))
    anchor = look_up(aliases.index.keys, anchors.key)

    documents = len(corpus.key)
    plain = (matches.alias[outside].astype(np.int64) * CASES + matches.case[outside]) * documents
    plain += owners(tokens.bounds)[matches.first[outside]]
    linked = ((anchor * CASES + anchors.case) * documents + corpus.document)[anchor >= 0]
    events = np.sort(np.concatenate([plain * 2, linked * 2 + 1]))
    events = events[group_bounds(events >> 1)[1:] - 1]
    alias, case = np.divmod((events >> 1) // max(documents, 1), CASES)
    bounds = group_bounds(alias)
    cell, size = owners(bounds) * CASES + case, (len(bounds) - 1) * CASES
    counts = [np.bincount(cells, minlength=size).reshape(-1, CASES) for cells in (cell, cell[events & 1 == 1])]
    return {"key": alias[bounds[:-1]], "counts": np.stack(counts, axis=1).astype(np.int32)}


@checked_helper
def _look_ahead(aliases: Spotter, word: Longs, first: int) -> None:
    """Matching mostly waits for memory. So fetch the buckets of names far ahead, and the keys of nearer ones."""
    far = near = 0
    for length in range(_TOKENS_AHEAD):
        far, near = combine(far, word[first + 2 * _AHEAD + length]), combine(near, word[first + _AHEAD + length])
        prefetch(aliases.index.directory, bucket_of(aliases.index, far))
        prefetch(aliases.prefixes, ((far >> 32) * len(aliases.prefixes)) >> 31)
        place = aliases.index.directory[bucket_of(aliases.index, near)]
        prefetch(aliases.index.keys, place)
        prefetch(aliases.index.keys, place + 7)
        if length < _TOKENS_AHEAD - 1:  # longer names are seldom aliases
            prefetch(aliases.seen, place)
            prefetch(aliases.link_probability, place * (CASES + 1))


@checked_kernel
def _match(aliases: Spotter, tokens: Tokens, matches: Matches) -> int:
    """Returns the number of matches, also when there was no room for all."""
    count, total = 0, len(tokens.start)
    for first in range(total):
        if first + 2 * _AHEAD + _TOKENS_AHEAD <= total:
            _look_ahead(aliases, tokens.word, first)
        key, shapes = 0, 0
        for token in range(first, min(first + LONGEST_MATCH, total)):
            if token > first and tokens.gap[token] & AFTER_PARAGRAPH:  # as is each document's first token
                break
            key = combine(key, tokens.word[token])
            shapes |= 1 << int(np.int64(tokens.shape[token]))
            alias = find(aliases.index, key) if shapes != 1 << PUNCTUATION else -1
            if alias >= 0:
                if count < len(matches.first):
                    case = case_of(shapes, int(np.int64(tokens.gap[first])))
                    matches.first[count], matches.stop[count], matches.alias[count] = first, token + 1, alias
                    matches.case[count], matches.seen[count] = case, aliases.seen[alias]
                    matches.probability[count] = aliases.link_probability[alias, case] / 255
                count += 1
            if not aliases.prefixes[((key >> 32) * len(aliases.prefixes)) >> 31] & 1 << (key & 7):
                break
    return count


@kernel
def _mark_names(matches: Matches, name: UInts) -> None:
    """Mark the leftmost longest of the aliases that are usually links, and that more than one document has."""
    start, free = -1, 0
    for i in range(len(matches.first)):
        first = matches.first[i]
        if matches.probability[i] >= _NAME_PROBABILITY and matches.seen[i] > 1 and (first == start or first >= free):
            start, free = first, matches.stop[i]
            name[first] = term_of(combine(np.int64(matches.alias[i]), 0))
