"""The default method: learned detection, wide candidates, a local ranking and then a collective one."""

import dataclasses
from collections.abc import Collection

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Floats
from homonym.learn.weights import Weights
from homonym.linking.batch import MISSED, Batch, Found, Mentions, Ranking
from homonym.linking.detection.detector import detect, is_trained, open_detector
from homonym.linking.detection.spotting import with_added_names
from homonym.linking.features.passes import first_pass, second_pass
from homonym.linking.features.scene import Scene
from homonym.linking.features.sparse import SparseFeatures
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking.by_fields import weigh_fields
from homonym.linking.ranking.explanation import Explainer
from homonym.linking.ranking.overrides import allow_for_namesakes, follow_full_names
from homonym.linking.ranking.ranker import Ranker, score_rows
from homonym.linking.ranking.stored import Rankers
from homonym.linking.ranking.verifier import verify_spans

# Kinds of mention that training data may lack altogether. A fitted ranker knows nothing of them then, and is not asked.
_KINDS_OF_MENTION = ("never_linked", "variant", "listed", "listed_without_popularity", "is_abbreviation")


class FullMethod:
    def __init__(
        self, lexicon: Lexicon, detector: Floats, fitted: Rankers, defaults: Rankers, unlearned: Collection[str] = ()
    ) -> None:
        """`unlearned` are the features that `fitted` seldom saw."""
        self._lexicon, self._weights = lexicon, Weights(**lexicon.trained["weights"])
        self._fitted, self._defaults = fitted, defaults
        self._unlearned = [name for name in _KINDS_OF_MENTION if name in unlearned]
        self._detector = open_detector(detector)
        self._verifies = defaults.verifier is not None and not is_trained(detector)

    def find(self, batch: Batch, strictness: float, *, guess_unknown: bool = True) -> Found:
        found = detect(self._detector, batch, strictness)
        if not self._verifies:
            return with_added_names(batch, found)
        return verify_spans(self._lexicon, batch, found, self._defaults, strictness, guess_unknown)

    def rank(self, batch: Batch, mentions: Mentions) -> Ranking:
        scene = Scene(self._lexicon, self._weights, batch, mentions)
        judged, explainer = self.judge(scene)
        doubted = judged if self._lexicon.has_names else allow_for_namesakes(scene, judged)
        probability = follow_full_names(scene, doubted)
        explain = dataclasses.replace(explainer, following=probability / doubted).explain
        ranking = Ranking(scene.rows.bounds, scene.rows.entity, scene.rows.place, probability, explain)
        return weigh_fields(self._lexicon, batch, mentions, ranking)

    def judge(self, scene: Scene) -> tuple[Doubles, Explainer]:
        """The probability of each row."""
        rows, features, fitted, defaults = scene.rows, first_pass(scene), self._fitted, self._defaults
        novel = np.zeros(len(scene.mentions.start), bool)
        for name in self._unlearned:
            novel[rows.mention[scene.feature(name)]] = True
        novel = novel[rows.mention]
        scores = _score(fitted.local, defaults.local, features, novel)
        local = rows.softmax(scores)
        contenders = second_pass(scene, features, local)
        change = _score(fitted.collective, defaults.collective, contenders.features, novel[contenders.kept])
        final = contenders.rows.softmax(scores[contenders.kept] + change)
        # To the second pass, the candidates that it did not look at are part of MISSED.
        probability = local * final[contenders.rows.entity == MISSED][rows.mention]
        probability[contenders.kept] = final
        return probability, Explainer(scene, features, contenders, (fitted, defaults), novel, np.ones(len(probability)))


def _score(fitted: Ranker, default: Ranker, features: SparseFeatures, novel: Bools) -> Floats:
    scores = score_rows(fitted, features)
    if len(rows := np.flatnonzero(novel)):
        scores[rows] = score_rows(default, features.take(rows))
    return scores
