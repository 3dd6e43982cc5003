"""Weighted edge lists: one `u v weight` line per pair of nodes, which are numbered from 0."""

import re
import warnings
from array import array
from typing import NamedTuple

import numpy as np

from homonym.errors import HomonymWarning, InputError
from homonym.formats.source import Source
from homonym.kernels.compiled import Doubles, Longs

_BLANK = ' \t\r\n\xa0\ufeff\x1a,;"'
_NODE = r"(\d{1,18})(?:\.0*)?"
_WEIGHT = r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
# Both gaps must be of one kind, or a decimal comma would pass for a gap.
_EDGES = [re.compile(gap.join([_NODE, _NODE, _WEIGHT])) for gap in (r"\s+", r"\s*,\s*", r"\s*;\s*", r"\s*\|\s*")]
_NUMBER = re.compile(r"(?<![\w.])\d")
_MAX_WEIGHT = 1e100  # so that no sum overflows
_MAX_UNUSED_NODES = 1_000_000


class Edges(NamedTuple):
    nodes: int
    ends: Longs  # a row (u, v) for each edge
    weights: Doubles


def read_edges(source: Source) -> Edges:
    """Blank lines, comments after `#` or `%`, and a header of words are passed over."""
    ends, weights, has_header = array("q"), array("d"), False
    for number, raw in enumerate(source.lines(), 1):
        line = raw.partition("#")[0].replace('"', "").replace("\u2212", "-").strip(_BLANK)
        if not line or (line.startswith("%") and not line.startswith("%%MatrixMarket")):
            continue
        match = next(filter(None, (pattern.fullmatch(line) for pattern in _EDGES)), None)
        if match is None and not (weights or has_header or _NUMBER.search(line) or line.startswith("%")):
            has_header = True
        elif match is None:
            raise InputError(
                f"{source.line(number)}: expected an edge such as `0 1 -2.5`, found {line[:60]!r}.\nGive two node "
                "numbers, counted from 0, and a weight with a decimal point. A UAI model starts with MARKOV or BAYES."
            )
        elif abs(weight := float(match[3])) > _MAX_WEIGHT:
            raise InputError(f"{source.line(number)}: the weight is beyond ±{_MAX_WEIGHT:g}. Scale the weights down.")
        else:
            ends.extend((int(match[1]), int(match[2])))
            weights.append(weight)
    if not weights:
        raise InputError(f"{source.name}: holds no edges. Give `u v weight` lines, or a UAI model.")
    pairs = np.array(ends).reshape(-1, 2)
    nodes = int(pairs.max()) + 1
    if nodes > pairs.size + _MAX_UNUSED_NODES:
        raise InputError(
            f"{source.name}: names node {nodes - 1:,}, but has only {len(pairs):,} edges. "
            "The answer lists every node up to the highest, so number them from 0 without large gaps."
        )
    _warn_of_repeats(source.name, pairs, nodes)
    return Edges(nodes, pairs, np.array(weights))


def _warn_of_repeats(name: str, pairs: Longs, nodes: int) -> None:
    keys = np.sort(pairs.min(axis=1) * nodes + pairs.max(axis=1))
    repeats = keys[1:][keys[1:] == keys[:-1]]
    if len(repeats):
        u, v = divmod(int(repeats[0]), nodes)
        message = f"{name}: {len(repeats):,} lines repeat a pair, such as {u} {v}. The weights of a pair are added up."
        warnings.warn(message, HomonymWarning, stacklevel=2)
