"""Learn from the collection: link the user's documents, and count what their likely links have in common."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from homonym.kb.collection import event_run, merge_events
from homonym.kb.corpus import Corpus, Fold, open_corpus
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.shards import ANNOTATED, UNLABELLED
from homonym.kernels.hashing import KEY_SPACE
from homonym.learn.weights import Weights
from homonym.linking.batch import Batch, mentions_of
from homonym.linking.detection.detector import untrained_detector
from homonym.linking.features.collection import count_events
from homonym.linking.features.scene import Scene
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking.full import FullMethod
from homonym.linking.ranking.stored import default_rankers
from homonym.linking.training.examples import marked_mentions
from homonym.runtime.job import Job
from homonym.storage.tables import Table, load

_MOST_SHARDS = 50  # of a larger collection, these are spread evenly


def build_collection(job: Job, shards: Sequence[Path], parts: Parts, fold: Fold) -> dict[str, list[Path]]:
    """The table to add to `parts`, from the documents outside the fold."""
    own = [shard for shard in shards if load(shard)["kind"][0] == ANNOTATED]
    own = own[:: -(-len(own) // _MOST_SHARDS) or 1]
    if not own:
        return {"collection": [job.once("Without a collection", partial(_merge, _no_events(), 0, 0))]}
    counts = job.map("Linking the collection", partial(_count, dict(parts), fold), own)
    runs = [(path, name) for path in counts for name in ("given", "found")]
    return {"collection": [job.reduce("Counting its links", _merge, runs, KEY_SPACE)]}


def _no_events() -> Table:
    return event_run(np.zeros(0, np.int64), np.zeros(0))


def _merge(run: Table, low: int, high: int) -> Table:
    return merge_events(run)


def _count(parts: Parts, fold: Fold, shard: Path) -> Table:
    lexicon = Lexicon(Knowledge(parts=parts))
    corpus = open_corpus(shard, lexicon.trained.ids, fold)
    batch = Batch(lexicon, corpus.texts, corpus.fields, corpus.year)
    defaults = default_rankers(lexicon.has_encoder)
    method = FullMethod(lexicon, untrained_detector(), defaults, defaults)
    return {
        "given": _of_given(lexicon, method, batch, corpus) if len(corpus.start) else _no_events(),
        "found": _no_events() if corpus.marked.all() else _of_found(lexicon, method, batch, corpus),
    }


def _of_given(lexicon: Lexicon, method: FullMethod, batch: Batch, corpus: Corpus) -> Table:
    scene = Scene(lexicon, Weights(**lexicon.trained["weights"]), batch, marked_mentions(batch, corpus))
    label = corpus.entity[scene.rows.mention]
    return count_events(scene, np.where(label == UNLABELLED, method.judge(scene)[0], scene.rows.entity == label), None)


def _of_found(lexicon: Lexicon, method: FullMethod, batch: Batch, corpus: Corpus) -> Table:
    first, stop, detection = method.find(batch, 1.0)
    kept = ~corpus.marked[np.searchsorted(batch.tokens.bounds, first, side="right") - 1]
    if not kept.any():
        return _no_events()
    scene = Scene(lexicon, Weights(**lexicon.trained["weights"]), batch, mentions_of(batch, first[kept], stop[kept]))
    return count_events(scene, method.judge(scene)[0], detection[kept])
