"""A trial's model, and its gold documents as examples for each of the rankers."""

import warnings
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np

import homonym
from homonym.kb.corpus import Corpus, open_corpus
from homonym.kb.shards import UNLABELLED, shard_of_documents
from homonym.linking.batch import Batch
from homonym.linking.detection.chains import propose_spans
from homonym.linking.detection.detector import detect, open_detector, untrained_detector
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking import stored
from homonym.linking.ranking.ranker import Ranker
from homonym.linking.ranking.verifier import judge_spans
from homonym.linking.training.examples import examples_of, marked_mentions
from homonym.names.lexicon import ADDRESS
from homonym.names.spans import widen
from homonym.records import Located
from homonym.storage.tables import Ragged, Table, load, look_up, save
from homonym.text.context import token_spans
from tools.ranker.trials import Trial


def train(
    weights: dict[str, Path], with_text: bool, make: Callable[[], Trial], folder: Path, encoder: str | None = None
) -> None:
    """Without folds, so that labels are counted and adjust no weights."""
    if (folder / "gold").exists():
        return
    stored.default_rankers.cache_clear()
    with (
        warnings.catch_warnings(action="ignore"),
        mock.patch.multiple(stored, **weights),
        mock.patch("homonym.linking.training.stages._plan_folds", lambda *_: []),
    ):
        trial = make()
        known = trial.known if with_text or not trial.entities else []
        homonym.train(known, folder / "model", entities=trial.entities, encoder=encoder, workers=1)
    shard = shard_of_documents([Located("", document) for document in trial.gold])
    save(folder / "gold", shard | {"is_complete": np.array([trial.is_complete])})


def write_examples(stage: str, local: Ranker | None, file: Path) -> int:
    if not file.exists():
        lexicon, shard = homonym.load(file.with_name("model"))._lexicon, load(file.with_name("gold"))
        corpus = open_corpus(shard, lexicon.trained.ids)
        batch = Batch(lexicon, corpus.texts, corpus.fields, corpus.year)
        if stage != "verifier":
            examples = examples_of(
                lexicon, batch, marked_mentions(batch, corpus, corpus.candidates), corpus.entity, local
            )
        elif not shard["is_complete"][0] or not (examples := _span_examples(lexicon, batch, corpus, local)):
            return 0
        save(file, {"ranking": examples})
    return len(load(file, "ranking")["rows"])


def _span_examples(lexicon: Lexicon, batch: Batch, corpus: Corpus, local: Ranker) -> Table:
    """Each is a choice between a span's row and an empty one. Annotators differ on titles, so those do not count."""
    spans = propose_spans(lexicon, batch, detect(open_detector(untrained_detector()), batch, 1.0))
    if not len(spans.first):
        return {}
    entity, probability, *_, features = judge_spans(lexicon, batch, spans, local)

    def keys(first, stop):
        first, stop = widen(batch.texts.characters, batch.tokens, first, stop, ADDRESS)
        return first << 32 | stop

    marked = keys(*token_spans(batch.tokens, corpus.document, corpus.start, corpus.end)[1:])
    place = look_up(np.sort(marked), keys(spans.first, spans.stop))
    gold = np.append(corpus.entity[np.argsort(marked)], -9)[place]
    chosen = np.flatnonzero((probability > 0) & (gold != UNLABELLED))
    features = features.take(chosen)
    return {
        "rows": np.full(len(chosen), 2),
        "gold": (gold != entity)[chosen].astype(np.int64),
        "feature": Ragged(np.repeat(features.bounds, 2)[1:], features.feature),
        "value": features.value,
        "start": np.zeros(2 * len(chosen), np.float32),
    }
