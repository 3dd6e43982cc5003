"""Features of a candidate whose alias is the mention's very text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.kb.aliases import (
    IN_ANNOTATIONS,
    LISTING,
    NAME,
    SHORTENED,
    SYNONYM,
    all_links,
)
from homonym.kernels.compiled import Floats
from homonym.learn.features import FOR
from homonym.linking.features.declaration import CLASSIFIER, PRIOR, Columns, declare
from homonym.linking.features.scene import Scene, log1p

FEATURES = declare(
    PRIOR,
    exact=(FOR, "the mention's text is an alias of the candidate"),
    prior=(FOR, "the candidate's share of that alias's uses"),
    log_prior=(FOR, "its logarithm"),
    case_lift=(FOR, "how much the uses in the same letter case change the prior"),
    links=(FOR, "log of the alias's links to the candidate"),
    annotated_links=(FOR, "log of those in annotated documents"),
    annotated_lift=(FOR, "how much those change the prior"),
    is_name=(FOR, "the alias is the candidate's name"),
    is_synonym=(FOR, "it is one of its other names"),
    is_shortened=(FOR, "it is such a name without its qualifier or legal form"),
) + declare(
    CLASSIFIER,
    classified=(FOR, "the probability that the alias's classifier gives"),
    lift=(FOR, "log of that over the prior"),
)


def measure(scene: Scene) -> Columns:
    rows, proposals, classified, mentions = scene.rows, scene.proposals, scene.classified, scene.mentions
    exact, count = proposals.exact, len(mentions.start)
    row = rows.find(exact.query, exact.entity)

    def lift(counts: Floats) -> NDArray[Any]:
        """How some of the alias's counts change the prior, as a log ratio."""
        total = np.bincount(exact.query, counts, count)[exact.query]
        return log_ratio(rows.total(row, (counts + classified.prior) / (total + 1)))

    def log_ratio(probability: NDArray[Any]) -> NDArray[Any]:
        return np.log((probability + 1e-6) / (prior + 1e-6), dtype=np.float32)  # type: ignore[no-any-return]

    prior, probability = rows.total(row, classified.prior), rows.total(row, classified.probability)
    same_case = exact.counts[np.arange(len(row)), proposals.names.case[exact.query]] * ~mentions.recased[exact.query]
    is_name, is_synonym, is_shortened = (
        rows.total(row, exact.origin & origin) > 0 for origin in (NAME, SYNONYM, SHORTENED | LISTING)
    )
    return {
        "exact": prior > 0,
        "log_prior": np.log(prior + (prior == 0), dtype=np.float32),
        "prior": prior,
        "case_lift": lift(same_case),
        "links": log1p(rows.total(row, all_links(exact.counts))),
        "annotated_links": log1p(rows.total(row, exact.counts[:, IN_ANNOTATIONS])),
        "annotated_lift": lift(exact.counts[:, IN_ANNOTATIONS]),
        "is_name": is_name,
        "is_synonym": is_synonym & ~is_name,
        "is_shortened": is_shortened & ~is_synonym & ~is_name,
        "lift": log_ratio(probability),
        "classified": probability,
    }
