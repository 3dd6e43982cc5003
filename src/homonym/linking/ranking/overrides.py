"""Two rules on top of the rankers. Only a model of format 1 needs the first: later defaults have learned it."""

import numpy as np

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Doubles
from homonym.linking.batch import MISSED
from homonym.linking.candidates.proposals import SURNAME
from homonym.linking.features.collective import of_antecedent
from homonym.linking.features.scene import Scene

_MOST_DOUBT = 0.4
_FOLLOWING = 0.75
_ESTABLISHED = 5  # links


def allow_for_namesakes(scene: Scene, probability: Doubles) -> Doubles:
    """Training data seldom has a stranger with a known name. So whatever the ranker says, NIL keeps a share of the
    probability where the context has no word in common with the likely entities."""
    rows = scene.rows
    doubt = rows.mention_sum(probability * np.minimum(0.6 * scene.of_rows["unsupported"], _MOST_DOUBT))
    nil = probability[rows.bounds[1:] - 1][rows.mention]
    added = np.maximum(doubt - nil, 0) * ~scene.of_mentions["has_list"][rows.mention]
    doubted: Doubles = np.where(rows.entity == NIL, nil + added, probability * (1 - added / np.maximum(1 - nil, 1e-9)))
    return doubted


def follow_full_names(scene: Scene, probability: Doubles) -> Doubles:
    """A surname mostly means what the full name before it meant. A ranker cannot learn that from a wiki, which never
    links a name twice. A word that is an established name of other things keeps its own verdict."""
    rows, proposals = scene.rows, scene.proposals
    exact, count = proposals.exact, len(proposals.antecedent)
    follows = (proposals.relation == SURNAME) & (proposals.antecedent < np.arange(count))
    verdict = of_antecedent(rows, np.where(follows, proposals.antecedent, -1), probability) * (rows.entity != MISSED)
    established = np.bincount(exact.query, exact.weight, count)[rows.mention] >= _ESTABLISHED
    established |= rows.mention_max(scene.of_rows["never_linked"] & scene.of_rows["exact"]) > 0
    verdict *= _FOLLOWING * (~established | scene.of_rows["exact"])
    verdict *= 1 - scene.of_rows.get("gender_conflict", 0)  # `Mr. Tamm` does not follow `Edith Tamm`
    return verdict + probability * (1 - rows.mention_sum(verdict))  # type: ignore[no-any-return]
