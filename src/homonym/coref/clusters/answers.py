"""What a run says about each of its mentions."""

import warnings
from typing import NamedTuple

from scipy.special import expit

from homonym.coref.blocking.collection import index_mentions, with_meanings
from homonym.coref.clusters.describe import cluster_types
from homonym.coref.clusters.explanation import Clustered, explain
from homonym.coref.clusters.identity import cluster_ids
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.vectors import Vectors
from homonym.coref.ranges import marked
from homonym.coref.scoring.confidence import score_features
from homonym.coref.scoring.factors import Layers, chances
from homonym.coref.search.run import Found
from homonym.coref.state.segments import Verdicts
from homonym.coref.state.settings import weights_of
from homonym.coref.state.stored import State
from homonym.errors import HomonymWarning
from homonym.kernels.compiled import Bytes, Doubles, Floats, Longs
from homonym.runtime.progress import progress
from homonym.runtime.workspace import Workspace
from homonym.storage.tables import Ragged


class Answers(NamedTuple):
    """For each mention that was read."""

    ids: Longs
    scores: Floats
    types: Bytes  # of its cluster, as a place in the finder's TYPES
    explanations: Ragged | None = None  # as JSON


def answer(
    state: State,
    found: Found,
    rows: Longs | None,
    sizes: Doubles | None,
    explain_from: tuple[Vectors, Floats] | None,
    space: Workspace,
) -> tuple[Longs, Answers]:
    """Every mention's cluster id, and the answers for the run's own mentions, which are at `rows` of the state.

    In an excerpt, `sizes` are how many mentions each stands for.
    """
    weights, mentions = weights_of(state.settings, None), state.corpus.mentions
    calibration = weights and weights.calibration
    ids, answers = space.call(_answer, found, state.verdicts, state.generation, mentions, calibration, rows, sizes)
    if explain_from is None or not len(answers.ids):
        return ids, answers
    if weights is None:
        message = f"--method {state.settings['method']} cannot explain its clusters. Only --method full does."
        warnings.warn(message, HomonymWarning, stacklevel=3)
        return ids, answers
    wanted, tied = (space.call(marked, len(ids), each) for each in (rows, state.constraints.together))
    with progress("Explaining"):
        clustered = Clustered(mentions, state.corpus.vocabularies[0].open(), ids, tied)
        indexed = with_meanings(index_mentions(mentions, *explain_from, wanted, space), state.encoded, mentions, space)
        reasons = explain(indexed, clustered, weights, rows, space)
    return ids, answers._replace(explanations=reasons)


def _answer(
    found: Found,
    verdicts: Verdicts,
    generation: int,
    mentions: Mentions,
    calibration: Layers | None,
    rows: Longs | None,
    sizes: Doubles | None,
) -> tuple[Longs, Answers]:
    ids = cluster_ids(found.labels, verdicts.key, verdicts.cluster, generation, sizes)
    if calibration is None:  # the poster's methods give each mention's log-odds
        scores = expit(found.confidence)
    else:
        scores = chances(calibration, score_features(found.labels, found.confidence, found.best))
    chosen = slice(None) if rows is None else rows
    return ids, Answers(ids[chosen], scores[chosen], cluster_types(ids, mentions)[chosen])
