"""How much the candidates' profiles have in common with a mention's context."""

import math
from typing import NamedTuple

import numpy as np

from homonym.kb.profiles import Profiles
from homonym.kernels.compiled import Bytes, Floats, Longs, UInts, helper, kernel
from homonym.kernels.hash_table import probe
from homonym.kernels.instructions import greater, lowest_bit
from homonym.storage.tables import Ragged
from homonym.text.context import MOST_NEIGHBOURS, Context, Spans, neighbours
from homonym.text.sparse import square_norm, unpack_term
from homonym.text.tokens import AFTER_STOP

WINDOW = 25  # words on each side
_BITS = 63


class Overlap(NamedTuple):
    """A value for each row. The first three are cosines, which leave out the mention's own words, its `name`."""

    close: Floats  # with the sentence alone
    window: Floats
    document: Floats
    best_word: Floats
    profile_norm: Floats
    context_norm: Floats
    title_in_name: Floats
    name_in_title: Floats
    title_in_window: Floats
    title_in_document: Floats


# Each slot of the bags has these marks. The first three are what a profile's term gets there: nothing if the slot is
# free or its word is in the mention, whose _NEARNESS is then -1.
_NEAR, _CLOSE, _WHOLE, _NEARNESS = range(4)


class _Shared(NamedTuple):
    """The terms that each profile shares with a document, listed when the document first asks about it."""

    document: Longs
    start: Longs
    stop: Longs
    square: Floats  # of the whole profile's norm
    slot: UInts
    value: Floats


def context_overlap(context: Context, spans: Spans, bounds: Longs, profile: Longs, profiles: Profiles) -> Overlap:
    """`profile` is each row's place in `profiles`, or -1."""
    overlap = Overlap(*np.zeros((len(Overlap._fields), len(profile)), np.float32))
    count, room, slots = len(profiles.words.bounds) - 1, len(profiles.words.values) + 1, len(context.bags.weights)
    shared = _Shared(
        np.full(count, -1),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count, "f4"),
        np.empty(room, "u4"),
        np.empty(room, "f4"),
    )
    marks = np.zeros((slots, 4), np.float32)
    marks[:, _WHOLE] = context.bags.weights
    scratch = np.empty(2 * MOST_NEIGHBOURS, np.int64), np.empty(2 * MOST_NEIGHBOURS, np.float32)
    _context_overlap(context, spans, bounds, profile, profiles, overlap, shared, marks, *scratch)
    return overlap


@kernel
def _context_overlap(
    context: Context,
    spans: Spans,
    bounds: Longs,
    profile: Longs,
    profiles: Profiles,
    overlap: Overlap,
    shared: _Shared,
    marks: Floats,
    near: Longs,
    nearness: Floats,
) -> None:
    bags, rarity, slot_of, current, document_norm, listed = context.bags, context.rarity, context.slot, -1, 0.0, 0
    for span in range(len(spans.first)):
        document, first, stop = spans.document[span], spans.first[span], spans.stop[span]
        base = bags.bounds[document]
        terms = bags.terms[base : bags.bounds[document + 1]]
        if document != current:
            current, document_norm, listed = document, 1e-9, 0
            for weight in bags.weights[base : bags.bounds[document + 1]]:
                document_norm += weight * weight
        count = neighbours(context, spans, span, WINDOW, near, nearness)
        close_norm, window_norm, name_norm = 0.3, 0.0, 1e-9  # one common word does not make a whole context
        low, high = _sentence(context.tokens.gap, first, stop)
        for i in range(count):
            token = np.uint64(near[i])
            slot = np.uint32(slot_of[token])
            closeness = nearness[i] * nearness[i] * np.float32((low <= near[i]) & (near[i] < high))
            rare = rarity[np.uint32(bags.first[slot])]
            marks[slot, _CLOSE] = greater(marks[slot, _CLOSE], closeness * rare)
            marks[slot, _NEARNESS] = greater(marks[slot, _NEARNESS], nearness[i])
            marks[slot, _NEAR] = marks[slot, _NEARNESS] * rare
            window_norm += (nearness[i] * rarity[token]) ** 2
            close_norm += (closeness * rarity[token]) ** 2
        for own in range(first, stop):
            if context.term[own]:
                slot = np.uint32(slot_of[own])
                marks[slot, _NEARNESS], marks[slot, _NEAR], marks[slot, _CLOSE], marks[slot, _WHOLE] = -1, 0, 0, 0
                name_norm += rarity[own] + 0.1

        for row in range(bounds[span], bounds[span + 1]):
            overlap.context_norm[row], entity = math.sqrt(window_norm), profile[row]
            if entity < 0:
                continue
            if shared.document[entity] != document:
                shared.document[entity] = document
                listed = _list_shared(terms, base, profiles.words, entity, shared, listed)
            close = window = whole = best = np.float32(0)
            for i in range(shared.start[entity], shared.stop[entity]):
                slot, value = shared.slot[np.uint64(i)], shared.value[np.uint64(i)]
                close, whole = close + value * marks[slot, _CLOSE], whole + value * marks[slot, _WHOLE]
                window, best = window + value * marks[slot, _NEAR], greater(best, value * marks[slot, _NEAR])
            norm = shared.square[entity]
            overlap.close[row] = close / math.sqrt(norm * close_norm)
            overlap.window[row] = window / math.sqrt(norm * window_norm + 1e-9)
            overlap.document[row] = whole / math.sqrt(norm * document_norm)
            overlap.best_word[row], overlap.profile_norm[row] = best, math.sqrt(norm)

            in_name = name = in_window = in_document = 0.0
            rest = 1e-9
            for packed in profiles.title.values[profiles.title.bounds[entity] : profiles.title.bounds[entity + 1]]:
                term, share = unpack_term(packed)
                place = base + probe(terms, term)
                if marks[place, _NEARNESS] < 0:
                    in_name, name = in_name + share, name + rarity[bags.first[place]] + 0.1
                else:
                    rest, in_window = rest + share, in_window + share * marks[place, _NEARNESS]
                    in_document += share * (bags.terms[place] != 0)
            overlap.title_in_name[row], overlap.name_in_title[row] = (
                in_name / (in_name + rest),
                min(name / name_norm, 1.0),
            )
            overlap.title_in_window[row], overlap.title_in_document[row] = in_window / rest, in_document / rest

        for i in range(count):
            slot = np.uint32(slot_of[np.uint64(near[i])])
            marks[slot, _NEARNESS] = marks[slot, _NEAR] = marks[slot, _CLOSE] = 0
        for own in range(first, stop):
            marks[slot_of[own], _NEARNESS], marks[slot_of[own], _WHOLE] = 0, bags.weights[slot_of[own]]


@helper
def _list_shared(terms: UInts, base: int, words: Ragged, entity: int, shared: _Shared, listed: int) -> int:
    row = words.values[words.bounds[entity] : words.bounds[entity + 1]]
    shared.start[entity], shared.square[entity] = listed, square_norm(row)
    for start in range(0, len(row), _BITS):
        part, bits, first = row[start : start + _BITS], np.int64(0), listed
        for i in range(len(part)):
            slot = probe(terms, unpack_term(part[i])[0])
            shared.slot[np.uint64(first + i)] = base + slot
            bits |= np.int64(terms[np.uint64(slot)] != 0) << i
        while bits:
            i, to = lowest_bit(bits), np.uint64(listed)
            shared.slot[to], shared.value[to] = shared.slot[np.uint64(first + i)], unpack_term(part[np.uint64(i)])[1]
            listed, bits = listed + 1, bits & bits - 1
    shared.stop[entity] = listed
    return listed


@helper
def _sentence(gap: Bytes, first: int, stop: int) -> tuple[int, int]:
    """The tokens of a span's sentence, as far as the window reaches."""
    low, high, total = first, stop, len(gap)
    least, most = max(first - 3 * WINDOW, 0), min(stop + 3 * WINDOW, total)
    while least < low < total and not gap[low] & AFTER_STOP:
        low -= 1
    while high < most and not gap[high] & AFTER_STOP:
        high += 1
    return low, high
