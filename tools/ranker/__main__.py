"""Fit the default weights of the linker, on many knowledge bases at once. It needs the dependency group `tables`.

    python -m tools.ranker DATA

A model links its collection with the defaults, so there are two rounds. The first has no collections, and only
serves to link those of the second. So `--without` applies to the second.
"""

import argparse
import functools
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

import homonym
from homonym.kb.corpus import Corpus, open_corpus
from homonym.kb.shards import UNLABELLED, shard_of_documents
from homonym.linking.batch import Batch
from homonym.linking.detection.chains import propose_spans
from homonym.linking.detection.detector import detect, open_detector, untrained_detector
from homonym.linking.features.passes import FEATURES, SIGNS
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking import stored
from homonym.linking.ranking.ranker import Ranker, descend, rescaled, standardise
from homonym.linking.ranking.verifier import judge_spans
from homonym.linking.training.examples import examples_of, join_examples, marked_mentions
from homonym.names.lexicon import ADDRESS
from homonym.names.spans import widen
from homonym.records import Located
from homonym.storage.tables import Ragged, Table, flatten, load, look_up, save
from homonym.text.context import token_spans
from tools.ranker.invented import invented_trial
from tools.ranker.trials import Trial, real_trials

_INVENTED = 600  # lists
_EXAMPLES = {
    "invented": 6.0,
    "aida": 1.5,
    "esco-de": 2.0,
    "darwin": 0.4,
    "darwin on aida": 0.8,
    "aida with lists": 0.6,
    "aida with watch lists": 1.5,
    "wiki with lists": 1.2,
}  # in shares
_SHARE = {"local": 25_000, "collective": 20_000, "verifier": 45_000}
_MEMBERS, _UNITS = 4, 32  # the mean of several networks depends less on the seed than one does
_EPOCHS, _SHRINKAGE = 8, 8.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--output", type=Path, default=stored.DEFAULTS)
    parser.add_argument("--without", nargs="+", default=[], help="leave out the sources whose name starts so")
    parser.add_argument("--work", type=Path, help="keep the steps' results in this folder, and use those that it has")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        work = options.work or Path(scratch)
        work.mkdir(exist_ok=True)
        sources = real_trials(options.data, work)
        sources["invented"] = [functools.partial(invented_trial, options.data, number) for number in range(_INVENTED)]
        first = {name: trials[: 60 if name == "invented" else 1] for name, trials in sources.items()}
        nothing = _zeros(_UNITS)
        _save(stored.Rankers(nothing, nothing, nothing), work / "0.npz")
        _save(_Round(pool, first, work / "first", work / "0.npz", with_text=False).fit(), work / "1.npz")
        second = _Round(pool, sources, work / "second", work / "1.npz", with_text=True)
        _save(second.fit(tuple(options.without)), options.output)


class _Round:
    def __init__(self, pool, sources: dict[str, list], folder: Path, defaults: Path, *, with_text: bool) -> None:
        self._pool, self._folder = pool, folder
        self._trials = [(name, folder / f"{name} {n}") for name, each in sources.items() for n in range(len(each))]
        makers = [make for each in sources.values() for make in each]
        list(pool.map(functools.partial(_train, defaults, with_text), makers, (path for _, path in self._trials)))

    def fit(self, without: tuple[str, ...] = ()) -> stored.Rankers:
        local = self._fit("local", None, without)
        return stored.Rankers(local, self._fit("collective", local, without), self._fit("verifier", local, without))

    def _fit(self, stage: str, local: Ranker | None, without: tuple[str, ...]) -> Ranker:
        label = " ".join([stage, *without])
        if not (done := self._folder / f"{label}.weights").exists():
            trials = [(name, path) for name, path in self._trials if not name.startswith(without)]
            files = [path / (stage if local is None else label) for _, path in trials]
            counts = list(self._pool.map(functools.partial(_write_examples, stage, local), files))
            useful = Counter(name for (name, _), count in zip(trials, counts, strict=True) if count)
            random, paths, chosen = np.random.default_rng(0), [], []
            for (name, _), file, count in zip(trials, files, counts, strict=True):
                if count:
                    wanted = int(_SHARE[stage] * _EXAMPLES.get(name, 1) / useful[name])
                    paths.append(file)
                    chosen.append(np.sort(random.permutation(count)[:wanted]))
            print(f"{self._folder.name} round, {label}: {sum(map(len, chosen)):,} examples", flush=True)
            members = list(self._pool.map(functools.partial(_fit_member, paths, chosen), range(_MEMBERS)))
            hidden, output, linear = zip(*members, strict=True)
            save(done, Ranker(np.hstack(hidden), np.concatenate(output) / _MEMBERS, np.mean(linear, axis=0))._asdict())
        return Ranker(**load(done))


def _zeros(units: int) -> Ranker:
    return Ranker(*(np.zeros(shape, np.float32) for shape in ((len(FEATURES) + 1, units), units, len(FEATURES))))


def _save(rankers: stored.Rankers, path: Path) -> None:
    np.savez_compressed(path, features=np.array(stored.feature_names()), **flatten(rankers.table()))


def _train(defaults: Path, with_text: bool, make: Callable[[], Trial], folder: Path) -> None:
    """Without folds, so that labels are counted and adjust no weights."""
    if (folder / "gold").exists():
        return
    stored.default_rankers.cache_clear()
    with (
        warnings.catch_warnings(action="ignore"),
        mock.patch.object(stored, "DEFAULTS", defaults),
        mock.patch("homonym.linking.training.stages._plan_folds", lambda *_: []),
    ):
        trial = make()
        known = trial.known if with_text or not trial.entities else []
        homonym.train(known, folder / "model", entities=trial.entities, workers=1)
    shard = shard_of_documents([Located("", document) for document in trial.gold])
    save(folder / "gold", shard | {"is_complete": np.array([trial.is_complete])})


def _write_examples(stage: str, local: Ranker | None, file: Path) -> int:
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


def _fit_member(paths: list[Path], chosen: list, seed: int) -> Ranker:
    lists, random, zeros = join_examples(paths, chosen), np.random.default_rng(seed), _zeros(_UNITS)
    scale = standardise(lists.features, len(FEATURES))
    output = np.resize(np.float32([0.02, -0.02]), _UNITS)
    hidden, allowed = random.normal(0, 0.15, zeros.hidden.shape), np.outer(np.append(SIGNS, 0), np.sign(output))
    start = Ranker(np.where(allowed, 0.3 * allowed * np.abs(hidden), hidden).astype(np.float32), output, zeros.linear)
    return rescaled(descend(start, zeros, lists, SIGNS, random, _EPOCHS, _SHRINKAGE), scale)


if __name__ == "__main__":
    main()
