"""Groups of the spellings that stand for one thing."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from homonym.matching.matcher import Answer
from homonym.matching.names import Block, NameList, Pairs
from homonym.runtime.executor import Executor
from homonym.runtime.progress import Advance
from homonym.storage.tables import group_rows

_NAMES_AT_ONCE = 4096
_PRIOR = -1.5  # most names of a table are not duplicates, whereas most rows that are matched to a list are in it
_HOPELESS = -4.0


def group_names(counts: Counter[str], threshold: float, executor: Executor, advance: Advance) -> Mapping[str, Answer]:
    """The fullest names found groups, and each other name joins a founder that it matches.

    So there are no chains: `J. Tamm` cannot unite `Jan Tamm` and `Jutta Tamm`. Groups are numbered as the table first
    has them, and take the name of their commonest spelling.
    """
    if not counts:
        return {}
    names = sorted(counts, key=lambda name: (*_fullness(name), -counts[name], name))
    starts = range(0, len(names), _NAMES_AT_ONCE)
    blocks = [names[start : start + _NAMES_AT_ONCE] for start in starts]
    listed = NameList((Block(block, np.zeros(len(block), np.uint8)) for block in blocks), with_itself=True)

    def compare(start: int) -> Pairs:
        block = blocks[start // _NAMES_AT_ONCE]
        pairs = listed.compare(block, np.arange(start, start + len(block)))
        return Pairs(*(column[pairs.odds > _HOPELESS] for column in pairs))  # type: ignore[arg-type]

    founders: list[int] = []
    scores: list[float] = []
    for block, pairs in zip(blocks, executor.map(compare, starts), strict=True):
        bounds, others, odds = group_rows(pairs.asked, len(block)).tolist(), pairs.listed.tolist(), pairs.odds.tolist()
        for low, high in itertools.pairwise(bounds):
            weights = {
                others[i]: math.exp(odds[i] + _PRIOR) for i in range(low, high) if founders[others[i]] == others[i]
            }
            total, best = 1 + sum(weights.values()), max(weights, key=weights.__getitem__, default=-1)
            joins = best >= 0 and weights[best] / total >= threshold
            founders.append(best if joins else len(founders))
            scores.append(round((weights[best] if joins else 1) / total, 4))
        advance(len(block))

    founder, score = dict(zip(names, founders, strict=True)), dict(zip(names, scores, strict=True))
    commonest: dict[int, str] = {}
    for name, count in counts.items():
        if count > counts[commonest.setdefault(founder[name], name)]:
            commonest[founder[name]] = name
    ids = {group: f"group-{number}" for number, group in enumerate(commonest, 1)}
    return {name: (ids[founder[name]], commonest[founder[name]], score[name]) for name in counts}


def _fullness(name: str) -> tuple[int, int]:
    words = name.replace(".", " ").split()
    return -sum(len(word) > 1 for word in words), -len(words)
