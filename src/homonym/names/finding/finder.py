"""Find the names in a batch of texts, or say what kind of name each given span is."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Floats, Longs
from homonym.names.finding.adaptation import Adaptation, adjust
from homonym.names.finding.features import Words, describe_words
from homonym.names.finding.network import Network, load_network, normalised, score_tags
from homonym.names.finding.tags import CLOSING, KINDS, ONLY, OUTSIDE, TAGS, Spans, best_spans, spans_at
from homonym.names.lexicon import ADDRESS, EVERYDAY
from homonym.names.spans import TITLES, widen
from homonym.storage.tables import bounds_of, group_sums, positions
from homonym.text.kinds import PERSON
from homonym.text.tokens import (
    AFTER_PARAGRAPH,
    CAPITALISED,
    LOWER_CASE,
    MIXED_CASE,
    PUNCTUATION,
    Texts,
    Tokens,
    pack,
    tokenize,
)
from homonym.text.web import find_addresses

_NAME_BONUS = 0.75  # in log-odds: F1 is highest if a name need not be quite as likely as not
_LEAST_SHARE = 0.05  # however a word is used elsewhere, it may be anything here
_LAST_TOKENS = 6  # of a given span, which decide its kind
# An everyday word in lower case is seldom a name by itself, or the end of a person's.
_NO_EVERYDAY_WORD, _EVERYDAY_COST = [*range(1 + ONLY, TAGS, 4), 1 + CLOSING], 4.0
_PARTICLES = "da de del della di du la le van von zu"


class Reading(NamedTuple):
    """A batch of texts, and the finder that reads it."""

    texts: Texts
    tokens: Tokens
    words: Words
    network: Network
    adaptation: Adaptation | None


def read(texts: Texts, tokens: Tokens, adaptation: Adaptation | None = None, network: Network | None = None) -> Reading:
    network = network or load_network()
    return Reading(texts, tokens, describe_words(network.vocabulary, texts, tokens), network, adaptation)


def find_names(reading: Reading) -> Spans:
    """A person's span takes in the titles before it."""
    texts, tokens = reading.texts, reading.tokens
    barred = np.zeros(len(tokens.start), np.bool_)
    addresses = find_addresses(texts.characters.tobytes().decode("utf-32-le", "surrogatepass"), texts.bounds)
    barred[positions(*spans_at(tokens, *addresses))] = True
    scores = tag_scores(reading, np.ones(len(barred), np.bool_))
    scores[:, OUTSIDE] -= _NAME_BONUS
    first, stop, kind = best_spans(scores, tokens, barred)
    first = np.where(kind == PERSON, _title_before_particle(reading, first), first)
    for chosen, titles in (kind == PERSON, TITLES), (kind != PERSON, 0):
        first[chosen], stop[chosen] = widen(texts.characters, tokens, first[chosen], stop[chosen], titles)
    kept = np.flatnonzero(~_is_no_name(reading, first, stop))
    first, stop, kind = first[kept], stop[kept], kind[kept]
    # A span that has grown over the one before it takes its place, as `Lady Catherine` does that of `Lady`.
    swallowed = first >= np.append(first[1:], len(barred))
    first, stop, kind = first[~swallowed], stop[~swallowed], kind[~swallowed]
    first[1:] = np.maximum(first[1:], stop[:-1])
    return Spans(first[first < stop], stop[first < stop], kind[first < stop])


def kinds_of_spans(reading: Reading, start: Longs, end: Longs) -> Floats:
    """For each range of characters, the chance of each of the KINDS, and then that it is none of them."""
    first, stop = spans_at(reading.tokens, start, end)
    first = np.maximum(first, stop - _LAST_TOKENS)
    inside, bounds = positions(first, stop), bounds_of(stop - first)
    wanted = np.zeros(len(reading.tokens.start), np.bool_)
    wanted[inside] = True
    chances = np.roll(_by_kind(tag_scores(reading, wanted)), -1, axis=1)[np.cumsum(wanted)[inside] - 1]
    # The word that is most surely a name's speaks for the span, rather than a title or an article.
    weights = (1.01 - chances[:, -1:]) ** 2
    sums = group_sums(chances * weights, bounds)
    sums[:, -1] += 1e-9
    return np.asarray(sums / sums.sum(axis=1, keepdims=True), np.float32)


def tag_scores(reading: Reading, wanted: Bools) -> Floats:
    """Log-probabilities, drawn towards what the network makes of the same capitalised word elsewhere."""
    scores = score_tags(reading.network, reading.words, reading.tokens.bounds, wanted)
    shape = reading.tokens.shape[wanted]
    capital = np.flatnonzero((shape >= CAPITALISED) & (shape <= MIXED_CASE))
    form, chances = reading.words.form[wanted][capital], _by_kind(scores[capital])
    elsewhere = (np.stack([np.bincount(form, column)[form] for column in chances.T], axis=1) - chances).clip(0) + 0.25
    lift = np.log(elsewhere / elsewhere.sum(axis=1, keepdims=True) + _LEAST_SHARE)
    scores[capital] += np.repeat(lift, [1] + [4] * len(KINDS), axis=1)
    everyday = (shape == LOWER_CASE) & (reading.words.facts[reading.words.form[wanted]] & EVERYDAY != 0)
    scores[np.ix_(everyday, _NO_EVERYDAY_WORD)] -= _EVERYDAY_COST
    if reading.adaptation is not None:
        scores = adjust(reading.adaptation, reading.tokens, np.flatnonzero(wanted), normalised(scores))
    return normalised(scores)


def _by_kind(scores: Floats) -> Floats:
    """From the tags' log-probabilities to the chance of no name, and of each kind."""
    return np.add.reduceat(np.exp(scores), [OUTSIDE, *range(1, scores.shape[1], 4)], axis=1)


def _title_before_particle(reading: Reading, first: Longs) -> Longs:
    """Where a span starts if it is the end of one such as `Miss de Bourgh`."""
    tokens, particle = reading.tokens, np.maximum(first - 1, 0)
    title = np.maximum(first - 2 - (reading.texts.characters[tokens.start[np.maximum(first - 2, 0)]] == ord(".")), 0)
    follows = np.isin(tokens.bare[particle], tokenize(pack([_PARTICLES])).bare)
    follows &= (tokens.gap[particle] | tokens.gap[first]) & AFTER_PARAGRAPH == 0
    is_title = (reading.words.facts[reading.words.form[title]] & ADDRESS != 0) & (tokens.shape[title] != LOWER_CASE)
    return np.where(follows & is_title, title, first)


def _is_no_name(reading: Reading, first: Longs, stop: Longs) -> Bools:
    """Nothing but titles, or one letter. `King` is a surname if it ends a longer name of a person, as in `Mr. King`."""
    tokens, form = reading.tokens, reading.words.form
    inside, bounds = positions(first, stop), bounds_of(stop - first)
    is_word = tokens.shape[inside] != PUNCTUATION
    facts, words = reading.words.facts[form[inside]], group_sums(is_word, bounds)
    last_facts = reading.words.facts[form[stop - 1]]
    is_surname = np.isin(form[stop - 1], form[stop - 1][(words > 1) & (last_facts & ADDRESS == 0)])
    only_titles = group_sums(is_word & (facts & TITLES == 0), bounds) == 0
    is_letter = (stop - first == 1) & (tokens.end[first] - tokens.start[first] == 1)
    no_name: Bools = only_titles & ~is_surname | is_letter & (tokens.shape[first] <= MIXED_CASE)
    return no_name
