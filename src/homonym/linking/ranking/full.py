"""The default method: learned detection, wide candidates, a local ranking and then a collective one."""

import numpy as np

from homonym.kernels.compiled import Bools, Floats
from homonym.learn.weights import Weights
from homonym.linking.batch import MISSED, Batch, Found, Mentions, Ranking
from homonym.linking.detection.detector import detect, open_detector
from homonym.linking.features.passes import NUMBERS, first_pass, second_pass
from homonym.linking.features.scene import Scene
from homonym.linking.features.sparse import SparseFeatures
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking.explanation import Explainer
from homonym.linking.ranking.overrides import allow_for_namesakes, follow_full_names
from homonym.linking.ranking.ranker import Ranker, score_rows
from homonym.linking.ranking.stored import Rankers

# Kinds of mention that training data may lack altogether. A fitted ranker knows nothing of them then, and is not asked.
_KINDS_OF_MENTION = ("never_linked", "variant", "listed", "listed_without_popularity", "is_abbreviation")


class FullMethod:
    def __init__(self, lexicon: Lexicon, fitted: Rankers, defaults: Rankers) -> None:
        self._lexicon, self._weights = lexicon, Weights(**lexicon.trained["weights"])
        self._fitted, self._defaults = fitted, defaults
        self._unlearned = [name for name in _KINDS_OF_MENTION if not fitted.local.hidden[NUMBERS[name]].any()]
        self._detector = open_detector(lexicon.trained["detector"]["weights"])

    def find(self, batch: Batch, strictness: float) -> Found:
        return detect(self._detector, batch, strictness)

    def rank(self, batch: Batch, mentions: Mentions) -> Ranking:
        scene = Scene(self._lexicon, self._weights, batch, mentions)
        rows, features, fitted, defaults = scene.rows, first_pass(scene), self._fitted, self._defaults
        novel = np.zeros(len(mentions.start), bool)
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
        probability = allow_for_namesakes(scene, probability)
        followed = follow_full_names(scene, probability)
        explainer = Explainer(scene, features, contenders, (fitted, defaults), novel, followed / probability)
        return Ranking(rows.bounds, rows.entity, rows.place, followed, explainer.explain)


def _score(fitted: Ranker, default: Ranker, features: SparseFeatures, novel: Bools) -> Floats:
    scores = score_rows(fitted, features)
    if len(rows := np.flatnonzero(novel)):
        scores[rows] = score_rows(default, features.take(rows))
    return scores
