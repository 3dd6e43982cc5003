"""The local classifiers, behind one interface: each is a module with a `fit`, imported when it is used."""

import importlib
from collections.abc import Callable

import numpy as np

from homonym.kb.aliases import Aliases
from homonym.kernels.compiled import Bools, Longs
from homonym.learn.examples import Runs
from homonym.learn.fitted import Fitted, compress
from homonym.learn.problem import Problem, assemble_problem, rows_with_keys
from homonym.learn.settings import Settings
from homonym.storage.tables import Table, cut, look_up, owners, take
from homonym.text.sparse import TERM_BITS, VALUE_BITS

# The problem, the width of its first layer, the settings and the seed.
Method = Callable[[Problem, int, Settings, int], Fitted]


def fit(problem: Problem, width: int, settings: Settings, seed: int) -> Fitted:
    method: Method = importlib.import_module(f"homonym.learn.{settings.method}").fit
    with np.errstate(all="ignore"):  # divergence is reported when the weights are compressed
        return method(problem, width, settings, seed)


def batch_members(plan: Table, batch: int) -> tuple[Table, Longs, int]:
    """A batch's tasks, the bounds of its groups on them, and its width."""
    first, stop = plan["batches"][batch : batch + 2]
    groups = plan["groups"][first : stop + 1]
    return cut(plan["members"], groups[0], groups[-1]), groups - groups[0], int(plan["width"][first])


def train_batch(
    batch: int, plan: Table, aliases: Aliases, runs: Runs, settings: Settings, seed: int, trial: Table | None = None
) -> Table:
    """Train, prune and quantise one batch of groups. With `trial`, a run of mentions, keep only the rows it uses."""
    members, groups, width = batch_members(plan, batch)
    problem = assemble_problem(members, groups, aliases, runs, settings)
    fitted = fit(problem, width, settings, seed)
    needed = None if trial is None else _used_by(trial, members, fitted)
    with np.errstate(all="ignore"):
        return compress(problem.tasks, fitted, settings, needed) | {"alias": members["alias"][members["primary"]]}


def _used_by(trial: Table, members: Table, fitted: Fitted) -> Bools:
    mentions = rows_with_keys(trial["key"], members["alias"][members["primary"]])
    features = take(trial["features"], mentions.values)
    layer = fitted.layer[members["primary"]][owners(mentions.bounds)[owners(features.bounds)]]
    used = np.sort(layer << TERM_BITS | features.values >> VALUE_BITS)
    return look_up(used, owners(fitted.rows.bounds) << TERM_BITS | fitted.rows.term) >= 0
