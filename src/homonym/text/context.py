"""What is computed once per document, so that each of its mentions costs a constant time."""

import math
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Floats, Ints, Longs, UInts, kernel
from homonym.kernels.hash_table import probe
from homonym.kernels.hashing import combine
from homonym.storage.tables import Ragged, bounds_of
from homonym.text.sparse import TERM_MASK, term_of
from homonym.text.tokens import AFTER_LINE, AFTER_PARAGRAPH, AFTER_STOP, PUNCTUATION, SINGLE_CHARACTER, Tokens

TOPIC_WORDS = 30
MOST_NEIGHBOURS = 64  # on one side of a mention
_HALF_WEIGHT_DISTANCE = 8.0
_DAMPING = (0.7 ** np.arange(6 * MOST_NEIGHBOURS + 3)).clip(1e-12).astype(np.float32)  # by the breaks crossed
_FALL = (_HALF_WEIGHT_DISTANCE / (_HALF_WEIGHT_DISTANCE + np.arange(MOST_NEIGHBOURS))).astype(np.float32)


class Bags(NamedTuple):
    """Each document's TF-IDF vector, as a hash table of terms between two `bounds`."""

    bounds: Longs
    terms: UInts
    weights: Floats
    first: Ints  # the token where the term first occurs


class Words(NamedTuple):
    """The tokens that are no punctuation."""

    token: Longs
    before: Longs  # for each token, and for the end: how many words come before it
    breaks: Longs  # and how many ends of sentences. That of a paragraph counts twice.


class Context(NamedTuple):
    tokens: Tokens
    term: UInts  # for each token; 0 for punctuation
    rarity: Floats  # its inverse document frequency, from 0 to 1
    slot: Ints  # its place in the bags
    name: UInts  # the term of the name that starts at this token, or 0
    words: Words
    bags: Bags
    topics: Ints  # (documents, TOPIC_WORDS) slots of the weightiest terms, then -1
    fields: Ragged  # each document's packed terms


class Spans(NamedTuple):
    """Mentions as ranges of tokens, in the order of their documents."""

    document: Longs
    first: Longs
    stop: Longs


def build_context(tokens: Tokens, rarity: Floats, name: UInts, fields: Ragged) -> Context:
    count = len(tokens.start)
    bounds = bounds_of(np.minimum(np.diff(tokens.bounds) * 3 // 2 + 2, TERM_MASK + 2))
    size = bounds[-1]
    bags = Bags(bounds, np.zeros(size, np.uint32), np.zeros(size, np.float32), np.zeros(size, np.int32))
    topics = np.full((len(bounds) - 1, TOPIC_WORDS), -1, np.int32)
    term, slot = np.zeros(count, np.uint32), np.zeros(count, np.int32)
    context = Context(tokens, term, rarity, slot, name, _list_words(tokens), bags, topics, fields)
    _fill_bags(context)
    return context


def _list_words(tokens: Tokens) -> Words:
    is_word, breaks = tokens.shape != PUNCTUATION, np.zeros(len(tokens.gap) + 1, np.int64)
    breaks[:-1] = np.where(tokens.gap & AFTER_PARAGRAPH, 2, is_word & (tokens.gap & (AFTER_STOP | AFTER_LINE) != 0))
    breaks[tokens.bounds] = 0
    return Words(np.flatnonzero(is_word), bounds_of(is_word), np.cumsum(breaks))


def token_spans(tokens: Tokens, document: Longs, start: Longs, end: Longs) -> Spans:
    """The tokens that ranges of characters touch."""
    first = np.searchsorted(tokens.end, start, side="right")
    return Spans(document, first, np.maximum(np.searchsorted(tokens.start, end), first))


@kernel
def neighbours(context: Context, spans: Spans, span: int, reach: int, found: Longs, nearness: Floats) -> int:
    """List the `reach` words on each side of a span, with a weight that falls with distance and at each break."""
    words, first, stop = context.words, spans.first[span], spans.stop[span]
    low = max(context.tokens.bounds[spans.document[span]], first - 3 * reach)
    high = min(context.tokens.bounds[spans.document[span] + 1], stop + 3 * reach)
    left = min(words.before[first] - words.before[low], reach)
    right = min(words.before[high] - words.before[stop], reach)
    for i in range(left):
        found[i] = token = words.token[np.uint64(words.before[first] - 1 - i)]
        nearness[i] = _FALL[i] * _DAMPING[np.uint64(words.breaks[first] - words.breaks[np.uint64(token)])]
    for i in range(right):
        found[left + i] = token = words.token[np.uint64(words.before[stop] + i)]
        crossed = words.breaks[np.uint64(token)] - words.breaks[max(stop - 1, 0)]
        nearness[left + i] = _FALL[i] * _DAMPING[np.uint64(crossed)]
    return int(left + right)


@kernel
def _fill_bags(context: Context) -> None:
    tokens, bags = context.tokens, context.bags
    for document in range(len(context.topics)):
        base = bags.bounds[document]
        terms = bags.terms[base : bags.bounds[document + 1]]
        low, high = tokens.bounds[document], tokens.bounds[document + 1]
        for token in range(low, high):
            if tokens.shape[token] == PUNCTUATION:
                continue
            key = tokens.stem[token]
            # Without spaces, a pair of characters is the nearest thing to a word.
            if tokens.shape[token] == SINGLE_CHARACTER and token + 1 < high and tokens.shape[token + 1] != PUNCTUATION:
                key = combine(key, tokens.stem[token + 1])
            term = term_of(key)
            slot = base + probe(terms, term)
            if bags.terms[slot] == 0:
                bags.terms[slot], bags.first[slot] = term, token
            bags.weights[slot] += 1
            context.term[token], context.slot[token] = term, slot
        top, kept = context.topics[document], 0
        for token in range(low, high):
            slot = context.slot[token]
            if context.term[token] == 0 or bags.first[slot] != token:
                continue
            weight = context.rarity[token] * (1 if bags.weights[slot] == 1 else 1 + math.log(bags.weights[slot]))
            bags.weights[slot] = weight
            if kept < TOPIC_WORDS or weight > bags.weights[top[kept - 1]]:
                kept = min(kept + 1, TOPIC_WORDS)
                place = kept - 1
                while place > 0 and bags.weights[top[place - 1]] < weight:
                    top[place] = top[place - 1]
                    place -= 1
                top[place] = slot
