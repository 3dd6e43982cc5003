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
from homonym.linking.detection.chains import Proposed, propose_spans
from homonym.linking.detection.detector import detect, open_detector, untrained_detector
from homonym.linking.features.passes import pack
from homonym.linking.features.spans import measure_spans
from homonym.linking.features.sparse import SparseFeatures
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking import stored
from homonym.linking.ranking.ranker import Ranker
from homonym.linking.ranking.verifier import judge_spans, screen_spans
from homonym.linking.training.examples import examples_of, marked_mentions
from homonym.names.lexicon import ADDRESS
from homonym.names.spans import widen
from homonym.records import Located
from homonym.storage.tables import Ragged, Table, load, look_up, save
from homonym.text.context import token_spans
from tools.ranker.trials import Trial

_NO_MENTION, _SHARE_OF_OTHER_SPANS = -9, 0.2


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


def write_examples(stage: str, fitted: dict[str, Ranker], file: Path) -> int:
    """`fitted` has the rankers of the earlier stages."""
    if not file.exists():
        lexicon, shard = homonym.load(file.with_name("model"))._lexicon, load(file.with_name("gold"))
        corpus = open_corpus(shard, lexicon.trained.ids)
        batch = Batch(lexicon, corpus.texts, corpus.fields, corpus.year)
        if stage not in ("screen", "verifier"):
            mentions = marked_mentions(batch, corpus, corpus.candidates)
            examples = examples_of(lexicon, batch, mentions, corpus.entity, fitted.get("local"))
        elif not shard["is_complete"][0] or not (examples := _span_examples(lexicon, batch, corpus, fitted)):
            return 0
        save(file, {"ranking": examples})
    return len(load(file, "ranking")["rows"])


def _span_examples(lexicon: Lexicon, batch: Batch, corpus: Corpus, fitted: dict[str, Ranker]) -> Table:
    """For the screen, and once that is fitted, for the verifier."""
    spans = propose_spans(lexicon, batch, detect(open_detector(untrained_detector()), batch, 1.0))
    if "screen" not in fitted:
        gold = _gold(batch, corpus, spans)
        is_drawn = np.random.default_rng(0).random(len(gold)) < _SHARE_OF_OTHER_SPANS
        chosen = (spans.detected == 0) & ((gold >= 0) | ((gold == _NO_MENTION) & is_drawn))
        return _choices(pack(measure_spans(batch, spans)), gold >= 0, chosen)
    spans, columns = screen_spans(batch, spans, fitted["screen"], 1.0)
    if not len(spans.first):
        return {}
    entity, probability, *_, features = judge_spans(lexicon, batch, spans, columns, fitted["local"])
    gold = _gold(batch, corpus, spans)
    return _choices(features, gold == entity, (probability > 0) & (gold != UNLABELLED))


def _gold(batch: Batch, corpus: Corpus, spans: Proposed) -> np.ndarray:
    """Each span's entity. Annotators differ on titles, so those do not count."""

    def keys(first, stop):
        first, stop = widen(batch.texts.characters, batch.tokens, first, stop, ADDRESS)
        return first << 32 | stop

    marked = keys(*token_spans(batch.tokens, corpus.document, corpus.start, corpus.end)[1:])
    place = look_up(np.sort(marked), keys(spans.first, spans.stop))
    return np.append(corpus.entity[np.argsort(marked)], _NO_MENTION)[place]


def _choices(features: SparseFeatures, is_right: np.ndarray, chosen: np.ndarray) -> Table:
    """Each is between a span's row and an empty one."""
    if not chosen.any():
        return {}
    features = features.take(np.flatnonzero(chosen))
    return {
        "rows": np.full(chosen.sum(), 2),
        "gold": (~is_right[chosen]).astype(np.int64),
        "feature": Ragged(np.repeat(features.bounds, 2)[1:], features.feature),
        "value": features.value,
        "start": np.zeros(2 * chosen.sum(), np.float32),
    }
