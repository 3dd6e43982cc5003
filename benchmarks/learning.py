"""The local classifiers beside scikit-learn, Vowpal Wabbit and fastText: the same features, one thread, CPU time.

All train on the gold mentions of the aliases in the wiki's `ambiguous` stratum. Our times include assembling, pruning
and writing the weights. The peers' times leave out writing their input and, where they allow it, parsing it.
"""

import dataclasses
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.measure import HOMONYM, arguments, print_table, run
from benchmarks.paper.study import Study
from homonym.formats.documents import ReadOptions
from homonym.kb.build.sources import sort_sources, write_shards
from homonym.kb.corpus import draws
from homonym.kb.knowledge import Knowledge
from homonym.learn.settings import Settings, choose_settings
from homonym.learn.training.build import Build
from homonym.learn.training.tune import classify
from homonym.learn.training.weights import train_weights
from homonym.runtime.executor import open_executor
from homonym.runtime.job import Job
from homonym.storage.tables import Ragged, Table, cut, distinct, group_bounds, load, look_up, take
from homonym.text.sparse import VALUE_BITS, VALUE_MASK

_EPOCHS = 4
_GOLD = {"definitions": 0, "epochs": _EPOCHS}
_BARE = _GOLD | {"titles": 0, "prior": False, "repeats": 1}
_LONGER = {"epochs": 10, "averaging": 5, "rate": 0.5, "pruning": 0}
_OURS = {
    "PAC, features alone": choose_settings("pac", "tuned", _BARE | {"candidates": 30}),
    "PAC, features alone, 10 epochs, unpruned": choose_settings("pac", "tuned", _BARE | _LONGER | {"candidates": 30}),
    "PAC, with prior and titles": choose_settings("pac", "tuned", _GOLD | {"candidates": 30}),
    "MTL-SH, features alone": choose_settings("signhash", "tuned", _BARE),
    "MTL-SH, with prior and titles": choose_settings("signhash", "tuned", _GOLD),
    "TSRL": choose_settings("tsrl", "tuned", _GOLD),
}

Result = tuple[np.ndarray | None, float]  # the entity chosen for each tested mention, and CPU-seconds


def cpu() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class Contest:
    def __init__(self, study: Study, scratch: Path, share: float) -> None:
        self._study, self._scratch, settings = study, scratch, _OURS["TSRL"]
        self._parts, self._material = study.parts(settings), study.material(settings)
        self._aliases = Knowledge(parts=self._parts).aliases
        trial, gold = load(study.trial(settings)), load(self._material.gold)
        is_task = look_up(load(self._material.tasks)["alias"], trial["key"]) >= 0
        self.tested = take(trial, np.flatnonzero(is_task & (draws(trial["key"], 0) < share)))
        gold = take(gold, np.flatnonzero(look_up(distinct(self.tested["key"]), gold["key"]) >= 0))
        self.gold = take(
            gold, np.flatnonzero([e in self._senses(a) for a, e in zip(gold["key"], gold["entity"], strict=True)])
        )

    def ours(self, settings: Settings) -> Result:
        """Groups hold only aliases that the peers train on too."""
        job = dataclasses.replace(self._study.job, folder=Path(tempfile.mkdtemp(dir=self._scratch)))
        tasks = load(self._material.tasks)
        tasks = take(tasks, look_up(tasks["alias"], distinct(self.tested["key"])))

        def train(name: str, chosen: Table) -> list[Path]:
            material = self._material._replace(tasks=job.once(name, lambda: chosen))
            return train_weights(job.within(name, ""), material, self._parts, Build(settings, False))

        train("warm", cut(tasks, 0, 1))
        started = cpu()
        weights = train("timed", tasks)
        seconds = cpu() - started
        return classify(Knowledge(parts={**self._parts, "weights": weights}), self.tested), seconds

    def scikit_learn(self) -> Result:
        from sklearn.svm import LinearSVC

        warnings.simplefilter("ignore")  # of many classes, and of fits that stop at their limit
        chosen, seconds = [], 0.0
        for gold, tested in zip(_by_alias(self.gold), _by_alias(self.tested), strict=True):
            terms = distinct(gold["features"].values >> VALUE_BITS)
            matrix, machine = _matrix(gold["features"], terms), LinearSVC(multi_class="crammer_singer", random_state=0)
            started = cpu()
            machine.fit(matrix, gold["entity"])
            seconds += cpu() - started
            chosen.append(machine.predict(_matrix(tested["features"], terms)))
        return np.concatenate(chosen), seconds

    def vowpal_wabbit(self) -> Result:
        """Each feature is crossed with the candidate, and with the pair of alias and candidate."""
        for name, table in (("train", self._shuffled()), ("test", self.tested)):
            with (self._scratch / name).open("w") as stream:
                for alias, entity, words in zip(table["key"], table["entity"], _spelled(table, ":{:.2f}"), strict=True):
                    print("shared |x", words, file=stream)
                    for number, sense in enumerate(self._senses(alias), 1):
                        print(f"{number}:{int(sense != entity)} |y e{sense} e{sense}_{alias}", file=stream)
                    print(file=stream)

        def command(*flags: object) -> None:
            subprocess.run(
                [sys.executable, "-m", "vowpalwabbit", "--quiet", *map(str, flags)], cwd=self._scratch, check=True
            )

        model = "--csoaa_ldf", "mc", "--loss_function", "logistic", "-q", "xy", "-b", 24, "--holdout_off"
        command("-d", "train", "-c", "--noop", "-b", 24, "--csoaa_ldf", "mc")
        started = cpu()
        command("-d", "train", "-c", "--passes", _EPOCHS, "-f", "model", *model)
        seconds = cpu() - started
        command("-d", "test", "-t", "-i", "model", "-p", "answers")
        numbers = np.array((self._scratch / "answers").read_text().split(), int)
        numbers = numbers[numbers > 0]  # a line for each candidate: its number if it is chosen, and else 0
        return self._aliases.entity[self._aliases.senses[self.tested["key"]] + numbers - 1], seconds

    def fasttext(self) -> Result:
        """For speed alone, since it cannot keep to an alias's candidates. Its set-up time is taken off."""
        import fasttext

        path, gold, seconds = self._scratch / "labelled", self._shuffled(), []
        path.write_text(
            "".join(f"__label__{e} {words}\n" for e, words in zip(gold["entity"], _spelled(gold, ""), strict=True))
        )
        for epochs in (1, 1 + _EPOCHS):
            started = cpu()
            fasttext.train_supervised(
                str(path), dim=Settings().dimensions, loss="ns", epoch=epochs, thread=1, verbose=0
            )
            seconds.append(cpu() - started)
        return None, seconds[1] - seconds[0]

    def _senses(self, alias: int) -> list[int]:
        return self._aliases.entity[self._aliases.senses[alias] : self._aliases.senses[alias + 1]].tolist()

    def _shuffled(self) -> Table:
        return take(self.gold, np.random.default_rng(0).permutation(len(self.gold["key"])))


def _by_alias(table: Table) -> Iterator[Table]:
    bounds = group_bounds(table["key"])
    return (cut(table, *bounds[i : i + 2]) for i in range(len(bounds) - 1))


def _matrix(features: Ragged, terms: np.ndarray) -> sparse.csr_matrix:
    column = look_up(terms, features.values >> VALUE_BITS)
    values = (features.values & VALUE_MASK) / VALUE_MASK * (column >= 0)
    matrix = sparse.csr_matrix((values, np.maximum(column, 0), features.bounds), (len(features.bounds) - 1, len(terms)))
    matrix.sum_duplicates()
    return matrix


def _spelled(table: Table, value: str) -> Iterator[str]:
    (bounds, packed), values = table["features"], [value.format(code / VALUE_MASK) for code in range(VALUE_MASK + 1)]
    for i in range(len(bounds) - 1):
        yield " ".join(f"{p >> VALUE_BITS}{values[p & VALUE_MASK]}" for p in packed[bounds[i] : bounds[i + 1]].tolist())


def compare(dump: Path, dev: Path, work: Path, scratch: Path, share: float) -> None:
    with open_executor(1) as executor:
        job = Job(work.resolve() / "wiki", executor, 2 * 10**9)
        shards = write_shards(job, sort_sources([dump], [], None, None), ReadOptions(), None).documents
        contest = Contest(Study(job, shards, [dev]), scratch, share)
        entrants: dict[str, Callable[[], Result]] = {
            **{name: lambda settings=settings: contest.ours(settings) for name, settings in _OURS.items()},
            "scikit-learn, Crammer-Singer": contest.scikit_learn,
            "Vowpal Wabbit": contest.vowpal_wabbit,
            "fastText": contest.fasttext,
        }

        def row(name: str) -> list[str]:
            chosen, seconds = entrants[name]()
            accuracy = "" if chosen is None else f"{100 * np.mean(chosen == contest.tested['entity']):.2f}"
            epochs = _OURS[name].epochs if name in _OURS else _EPOCHS
            pace = "" if name.startswith("scikit") else f"{epochs * len(contest.gold['key']) / seconds:,.0f}"
            return [name, accuracy, f"{seconds:.1f}", pace]

        print(f"{len(contest.gold['key']):,} examples, {len(contest.tested['key']):,} tested mentions\n")
        print_table(["", "accuracy", "CPU-seconds", "examples a second"], [row(name) for name in entrants])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/paper"), help="shared with benchmarks.paper")
    parser.add_argument("--share", type=float, default=1.0, help="of the aliases")
    parser.add_argument("--recipe-epochs", type=int, help="instead, measure the paper's recipe on the whole dump")
    options = parser.parse_args()
    dump = options.data / "wiki/train.xml.bz2"
    with tempfile.TemporaryDirectory() as folder:
        if not options.recipe_epochs:
            compare(dump, options.data / "wiki/dev.jsonl.gz", options.work, Path(folder), options.share)
            return
        recipe = "--method", "tsrl", "--recipe", "paper", "--settings", f"epochs={options.recipe_epochs}"
        cost = run([*HOMONYM, "train", dump, "-o", Path(folder, "model"), *recipe])
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        print_table(["seconds", "peak MB", "model MB"], [[f"{value:,.0f}" for value in (*cost, size / 1e6)]])


if __name__ == "__main__":
    main()
