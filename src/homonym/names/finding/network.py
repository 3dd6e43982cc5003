"""The finder's network: a vector for each word from its pieces, then convolutions over the tokens.

`python -m tools.finder` fits the weights. The pieces' vectors are those of multilingual BERT, cut down to the few
dimensions that tell names from other words, which is what carries over to languages without annotations.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Floats, Ints, Longs, helper, kernel
from homonym.kernels.instructions import greater
from homonym.kernels.simd import sum_of_rows
from homonym.names.finding.features import Words
from homonym.names.finding.pieces import SLOTS, Vocabulary, vocabulary_of
from homonym.names.finding.tags import TAGS
from homonym.storage.tables import owners

WEIGHTS = Path(__file__).with_name("weights.npz")
WIDTH, OUTPUTS = 64, 16
DILATIONS = (1, 2)
_sum, _sum_outputs = sum_of_rows(WIDTH), sum_of_rows(OUTPUTS)


class Network(NamedTuple):
    """Each layer has a row for each of its inputs, and then its bias."""

    vocabulary: Vocabulary
    vectors: Floats  # of the pieces
    word: Floats  # from a form's pieces and features
    token: Floats  # from that layer, and a token's features
    convolutions: Floats  # each from the token before, the token and the one after; it adds to the token's vector
    output: Floats


@functools.cache
def load_network(path: Path = WEIGHTS) -> Network:
    with np.load(path) as stored:
        layers = (stored[name].astype(np.float32) for name in Network._fields[2:])
        return Network(vocabulary_of(stored["keys"]), stored["vectors"] * stored["scale"], *layers)


def score_tags(network: Network, words: Words, bounds: Longs, wanted: Bools) -> Floats:
    """The log-probability of each tag, for the `wanted` tokens. `bounds` are those of the texts' tokens."""
    inputs = np.hstack([network.vectors[words.pieces].reshape(-1, SLOTS * network.vectors.shape[1]), words.of_form])
    forms, rows = np.empty((len(inputs), WIDTH), np.float32), np.arange(inputs.shape[1] + WIDTH, dtype=np.int32)
    _describe_forms(network, inputs, rows, np.empty(WIDTH, np.float32), forms)
    needed = [wanted]
    for dilation in reversed(DILATIONS):
        wider = needed[0].copy()
        wider[dilation:] |= needed[0][:-dilation]
        wider[:-dilation] |= needed[0][dilation:]
        needed.insert(0, wider)
    below, above = np.empty((2, len(wanted), WIDTH), np.float32)
    _describe_tokens(network.token[WIDTH:], words, forms, np.flatnonzero(needed[0]), rows, below)
    text, room = owners(bounds), (np.empty(3 * WIDTH, np.int32), np.empty(3 * WIDTH, np.float32))
    for layer, dilation, chosen in zip(network.convolutions, DILATIONS, needed[1:], strict=True):
        _convolve(layer, dilation, text, np.flatnonzero(chosen), below, room, above)
        below, above = above, below
    scores = np.empty((np.count_nonzero(wanted), OUTPUTS), np.float32)
    _score(network.output, below, np.flatnonzero(wanted), rows[:WIDTH], scores)
    return normalised(scores[:, :TAGS])


def normalised(scores: Floats) -> Floats:
    shifted: Floats = scores - scores.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted


@helper
def _rectify(values: Floats) -> None:
    for unit in range(WIDTH):
        values[unit] = greater(values[unit], 0)


@kernel
def _describe_forms(network: Network, inputs: Floats, rows: Ints, hidden: Floats, out: Floats) -> None:
    for form in range(len(inputs)):
        _sum(hidden, network.word[-1], network.word, rows[: inputs.shape[1]], inputs[form])
        _rectify(hidden)
        _sum(out[form], network.token[-1], network.token, rows[:WIDTH], hidden)


@kernel
def _describe_tokens(layer: Floats, words: Words, forms: Floats, chosen: Longs, rows: Ints, out: Floats) -> None:
    for token in chosen:
        _sum(out[token], forms[words.form[token]], layer, rows[: words.of_token.shape[1]], words.of_token[token])
        _rectify(out[token])


@kernel
def _convolve(
    layer: Floats, dilation: int, text: Longs, chosen: Longs, below: Floats, room: tuple[Ints, Floats], above: Floats
) -> None:
    rows, values = room
    for token in chosen:
        count = 0
        for side in range(3):
            other = token + (side - 1) * dilation
            if 0 <= other < len(text) and text[other] == text[token]:
                for unit in range(WIDTH):  # most are 0, and are skipped
                    rows[count], values[count] = side * WIDTH + unit, below[other, unit]
                    count += below[other, unit] > 0
        _sum(above[token], layer[-1], layer, rows[:count], values)
        for unit in range(WIDTH):
            above[token, unit] = greater(above[token, unit], 0) + below[token, unit]


@kernel
def _score(layer: Floats, hidden: Floats, chosen: Longs, rows: Ints, out: Floats) -> None:
    for row in range(len(chosen)):
        _sum_outputs(out[row], layer[-1], layer, rows, hidden[chosen[row]])
