"""Fit the default weights of the linker, on many knowledge bases at once. It needs the dependency group `tables`.

    python -m tools.ranker DATA
    python -m tools.ranker DATA --encoder Xenova/all-MiniLM-L6-v2

A model links its collection with the defaults, so there are two rounds. The first has no collections, and only
serves to link those of the second. So `--without` applies to the second.

With `--encoder`, it leaves those weights as they are, and fits the further units that a model with an encoder has.
"""

import argparse
import functools
import tempfile
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import numpy as np

from homonym.linking.features.meaning import OF_MEANING
from homonym.linking.features.passes import FEATURES
from homonym.linking.ranking import stored
from homonym.linking.ranking.ranker import Ranker
from homonym.storage.tables import load, save
from tools.ranker.encoder import fit_for_encoder
from tools.ranker.examples import train, write_examples
from tools.ranker.fitting import choose, fit_mean, fit_network, save_rankers, zeros
from tools.ranker.invented import invented_trial
from tools.ranker.trials import real_trials

_INVENTED = 750  # lists
_EXAMPLES = {
    "invented": 7.5,
    "aida": 1.5,
    "esco-de": 2.0,
    "darwin": 0.4,
    "darwin on aida": 0.8,
    "aida with lists": 0.6,
    "aida with watch lists": 1.5,
    "wiki with lists": 1.2,
}  # in shares
_SHARE = {"local": 25_000, "collective": 20_000, "screen": 50_000, "verifier": 35_000}
_UNITS = {"local": 32, "collective": 32, "screen": 16, "verifier": 32}  # of each member
_WIDTH = len(FEATURES) - len(OF_MEANING)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--encoder", help="its name or folder")
    parser.add_argument("--output", type=Path)
    parser.add_argument("--without", nargs="+", default=[], help="leave out the sources whose name starts so")
    parser.add_argument("--work", type=Path, help="keep the steps' results in this folder, and use those that it has")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        work, without = options.work or Path(scratch), tuple(options.without)
        work.mkdir(exist_ok=True)
        if options.encoder:
            fitted = fit_for_encoder(pool, options.data, work / "encoder", options.encoder, without)
            save_rankers(fitted, options.output or stored.FOR_ENCODER)
        else:
            save_rankers(_fit_defaults(pool, options.data, work, without), options.output or stored.DEFAULTS)


def _fit_defaults(pool: Executor, data: Path, work: Path, without: tuple[str, ...]) -> stored.Rankers:
    sources = real_trials(data, work)
    sources["invented"] = [functools.partial(invented_trial, data, number) for number in range(_INVENTED)]
    first = {name: trials[: 60 if name == "invented" else 1] for name, trials in sources.items()}
    save_rankers(stored.Rankers(*[zeros(_WIDTH, 1)] * 4), work / "0.npz")
    save_rankers(_Round(pool, first, work / "first", work / "0.npz", with_text=False).fit(), work / "1.npz")
    return _Round(pool, sources, work / "second", work / "1.npz", with_text=True).fit(without)


class _Round:
    def __init__(self, pool, sources: dict[str, list], folder: Path, defaults: Path, *, with_text: bool) -> None:
        self._pool, self._folder = pool, folder
        self._trials = [(name, folder / f"{name} {n}") for name, each in sources.items() for n in range(len(each))]
        makers = [make for each in sources.values() for make in each]
        list(
            pool.map(
                functools.partial(train, {"DEFAULTS": defaults}, with_text), makers, (path for _, path in self._trials)
            )
        )

    def fit(self, without: tuple[str, ...] = ()) -> stored.Rankers:
        fitted = {}
        for stage in _SHARE:
            fitted[stage] = self._fit(stage, fitted, without)
        return stored.Rankers(**fitted)

    def _fit(self, stage: str, fitted: dict[str, Ranker], without: tuple[str, ...]) -> Ranker:
        label = " ".join([stage, *without])
        if not (done := self._folder / f"{label}.weights").exists():
            trials = [(name, path) for name, path in self._trials if not name.startswith(without)]
            files = [path / (label if fitted else stage) for _, path in trials]
            counts = self._pool.map(functools.partial(write_examples, stage, fitted), files)
            found = [
                (name, file, np.arange(count)) for (name, _), file, count in zip(trials, files, counts, strict=True)
            ]
            chosen = choose(found, _SHARE[stage], _EXAMPLES)
            print(f"{self._folder.name} round, {label}: {sum(map(len, chosen.values())):,} examples", flush=True)
            save(done, fit_mean(self._pool, functools.partial(fit_network, _WIDTH, _UNITS[stage]), chosen)._asdict())
        return Ranker(**load(done))


if __name__ == "__main__":
    main()
