"""What the finder sees of a batch of texts: each distinct word, how the batch writes it, and each token's place."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Floats, Ints, Longs
from homonym.names.finding.pieces import COUNT, COUNT_IN_OTHER_CASE, SLOTS, Vocabulary, split_words
from homonym.names.lexicon import FAMILY_NAME, FREQUENCY_SHIFT, GIVEN_NAME, MOST_FREQUENT
from homonym.names.spans import TITLES, token_facts
from homonym.storage.tables import owners
from homonym.text.tokens import (
    AFTER_LINE,
    AFTER_PARAGRAPH,
    AFTER_SPACE,
    AFTER_STOP,
    CAPITALISED,
    LOWER_CASE,
    MIXED_CASE,
    SINGLE_CHARACTER,
    UPPER_CASE,
    Texts,
    Tokens,
)

_USUAL_CAPITALS, _IMAGINED_WORDS = 0.05, 6
_COMMON = 4  # once in 100,000 words


class Words(NamedTuple):
    """A form is a word in one shape: `rose` and `Rose` are two."""

    form: Longs  # of each token
    facts: Ints  # of each form: the word lists' flags
    pieces: Ints  # (forms, SLOTS)
    of_form: Floats
    of_token: Floats


def describe_words(vocabulary: Vocabulary, texts: Texts, tokens: Tokens) -> Words:
    _, first, form = np.unique(tokens.word << 3 | tokens.shape, return_index=True, return_inverse=True)
    pieces = split_words(vocabulary, texts.characters, tokens, first)
    facts = token_facts(texts.characters, tokens, first)
    frequency = facts >> FREQUENCY_SHIFT & MOST_FREQUENT
    shape, opens = tokens.shape[first], tokens.gap & AFTER_STOP != 0
    capital = (shape >= CAPITALISED) & (shape <= MIXED_CASE)

    # How the batch writes the word, and all words that start like it.
    inside, opening = (np.bincount(form[where], minlength=len(first)) for where in (~opens, opens))
    counts = (inside + opening) * (shape == LOWER_CASE), inside * (capital & (shape != UPPER_CASE)), opening * capital
    usage = []
    for keys in tokens.word, tokens.stem:
        word = np.unique(keys[first], return_inverse=True)[1]
        lower, named, unclear = (np.bincount(word, count)[word] for count in counts)
        usage += [lower / (lower + named + 1), named / (lower + named + 1), unclear / (unclear + named + lower + 1)]

    length = tokens.end[first] - tokens.start[first]
    of_form = [
        *(shape == each for each in range(SINGLE_CHARACTER + 1)),
        length == 1,
        (length - 3).clip(0, 4) / 4,
        (length - 7).clip(0, 6) / 6,
        *(facts >> bit & 1 for bit in range(FREQUENCY_SHIFT)),
        frequency / MOST_FREQUENT,
        *(pieces[:, column].clip(0, 3) == count for column in (COUNT, COUNT_IN_OTHER_CASE) for count in (1, 2, 3)),
        *usage,
    ]
    cased, marked = ~opens & (capital | (shape == LOWER_CASE))[form], capital[form]
    common = ((frequency >= _COMMON) & (facts & (GIVEN_NAME | FAMILY_NAME | TITLES) == 0))[form]
    text = owners(tokens.bounds)
    line = np.cumsum((tokens.gap & AFTER_LINE != 0) | (np.diff(text, prepend=0) != 0))
    run = np.cumsum(~(marked & np.roll(marked, 1)) | (np.diff(line, prepend=0) != 0))
    of_token = [
        *(tokens.gap & bit != 0 for bit in (AFTER_SPACE, AFTER_STOP, AFTER_LINE, AFTER_PARAGRAPH)),
        # A capital says less in a headline, and in a language that gives one to every noun. Common words show that.
        _share(marked & common, cased & common, line, np.arange(len(line))),
        _share(marked & common, cased & common, text, run),
    ]
    of_form_, of_token_ = (np.stack(columns, axis=1, dtype=np.float32) for columns in (of_form, of_token))
    return Words(form, facts, np.ascontiguousarray(pieces[:, :SLOTS]), of_form_, of_token_)


def _share(marked: Bools, counted: Bools, group: Longs, own: Longs) -> Floats:
    """In each token's group, but outside its `own` part, or a short text's only name would count against itself."""
    some, all_ = (np.bincount(group, each)[group] - np.bincount(own, each)[own] for each in (marked & counted, counted))
    return np.sqrt((some + _USUAL_CAPITALS * _IMAGINED_WORDS) / (all_ + _IMAGINED_WORDS), dtype=np.float32)
