"""Adding a run's mentions to those of a state, and withdrawing documents from it."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.coref.clusters.constraints import Constraints, document_ids, keep_mentions
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.corpus import Corpus, join, select, select_bags
from homonym.coref.mentions.vectors import Bags
from homonym.coref.ranges import spans
from homonym.coref.state.segments import Verdicts
from homonym.coref.state.stored import State
from homonym.errors import HomonymWarning, InputError
from homonym.kernels.compiled import Bools, Longs
from homonym.runtime.workspace import Shared, Workspace, discard, put_away
from homonym.storage.tables import group_sums, look_up

_TERMS_PER_SHARD = 1 << 20


class _Tables(NamedTuple):
    mentions: Mentions
    verdicts: Verdicts
    constraints: Constraints


class _Match(NamedTuple):
    tables: _Tables
    kept: Bools  # of the old mentions, then of the new
    rows: Longs
    doubtful: Bools
    warning: str | None


def update(old: State, new: State, withdrawn: Sequence[str], space: Workspace) -> tuple[State, Longs, Bools]:
    """The old mentions that stay, then the new ones that the state lacks.

    Also where each of `new`'s mentions is now, and which mentions' clusters have lost one to a withdrawal.
    """
    before, after = (_Tables(state.corpus.mentions, state.verdicts, state.constraints) for state in (old, new))
    (mentions, verdicts, constraints), kept, rows, doubtful, warning = space.call(_match, before, after, withdrawn)
    if warning is not None:
        warnings.warn(warning, HomonymWarning, stacklevel=2)
    jobs, first = [], 0
    for shard in [space.share(shard.open()) for shard in old.corpus.bags] + new.corpus.bags:
        bounds = shard.open().bounds
        jobs += [(shard, first, low, high) for low, high in spans(bounds, _TERMS_PER_SHARD) or [(0, 0)]]
        first += len(bounds) - 1
    bags = list(space.executor.map(functools.partial(_select, space.share(kept), space.bulk_folder), jobs))
    discard(new.corpus.bags)
    vocabularies = [space.share(part.open()) for part in old.corpus.vocabularies] + new.corpus.vocabularies
    return (
        old._replace(corpus=Corpus(mentions, bags, vocabularies), verdicts=verdicts, constraints=constraints),
        rows,
        doubtful,
    )


def _match(old: _Tables, new: _Tables, withdrawn: Sequence[str]) -> _Match:
    ids, bounds = document_ids(old.mentions)
    leaving = set(withdrawn)
    if unknown := sorted(leaving - set(ids)):
        raise InputError(
            f"The state has no document with the id {unknown[0]!r}, so it cannot be withdrawn"
            f"{f' (nor can {len(unknown) - 1} more)' if unknown[1:] else ''}. Check the id. "
            "A state keeps only the documents that had a mention to cluster, so leave out any that had none."
        )
    kept = np.repeat(np.array([name not in leaving for name in ids], np.bool_), np.diff(bounds))
    staying = np.flatnonzero(kept)
    keys = old.verdicts.key[staying]
    order = np.argsort(keys)
    found = look_up(keys[order], new.verdicts.key)
    added = found < 0
    rows = len(staying) + np.cumsum(added) - 1
    rows[~added] = order[found[~added]]

    joining = np.flatnonzero(added)
    mentions = join([select(old.mentions, staying), select(new.mentions, joining)])
    verdicts = join([select(old.verdicts, staying), select(new.verdicts, joining)])
    tables = _Tables(mentions, verdicts, keep_mentions(old.constraints, kept))
    doubtful = np.isin(verdicts.cluster, old.verdicts.cluster[~kept])
    warning = _reused_ids(set(ids) - leaving, new.mentions, added)
    return _Match(tables, np.concatenate([kept, added]), rows, doubtful, warning)


def _select(kept: Shared[Bools], folder: Path | None, job: tuple[Shared[Bags], int, int, int]) -> Shared[Bags]:
    shard, first, low, high = job
    return put_away(select_bags(shard.open(), low + np.flatnonzero(kept.open()[first + low : first + high])), folder)


def _reused_ids(known: set[str], new: Mentions, added: Bools) -> str | None:
    ids, bounds = document_ids(new)
    different = group_sums(added, bounds) > 0
    if reused := [name for name, differs in zip(ids, different.tolist(), strict=True) if differs and name in known]:
        return (
            f"The state already has other documents, or other mentions, under {len(reused)} of these ids, "
            f"such as {reused[0]!r}. Both are kept. To replace a document, also pass --withdraw with its id."
        )
    return None
