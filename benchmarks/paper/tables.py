"""Tables 1, 2, 3, 5 and 7, which rest on every method's answers. The paper's figures are in the last columns."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from benchmarks.paper.figures import f1, gain, macro, micro, show
from benchmarks.paper.study import Outcome, Study
from homonym.learn.groups import plan_groups
from homonym.learn.settings import Settings
from homonym.storage.tables import Table, distinct, load, look_up, owners, select, take
from homonym.text.sparse import VALUE_BITS

PAC, MTL_SH, MTRL, TSRL = (f"{name}, gold mentions" for name in ("PAC", "MTL-SH", "MTRL", "TSRL"))
DEFINITIONS = "TSRL, gold + definitions"
_FEW = 5
_BINS = {"1": (1, 1), "2-10": (2, 10), "11-20": (11, 20), "21-30": (21, 30), "over 30": (31, np.inf), "none": (0, 0)}

_PAPER_DATA = ["1,685", "4,485", "10M", "6K", "314", "11", "2", "34,034", "16M", "69,959", "41"]
_PAPER_ACCURACY = {
    PAC: "85.9 / 89.1",
    MTL_SH: "86.9 / 90.0",
    MTRL: "82.0 / 86.7",
    TSRL: "88.0 / 90.2",
    DEFINITIONS: "89.4 / 91.9",
}
_PAPER_F1 = {DEFINITIONS: "94.2 / 88.95 / 89.06"}
_PAPER_BINS = {PAC: "93.9 / 62.4 / 63.4 / 64 / 35", MTL_SH: "94.5 / 67.3 / 69.2 / 64", TSRL: "95.5 / 68.53 / 73 / 64"}


class Results(NamedTuple):
    """Every row's outcomes on one test file."""

    name: str
    study: Study
    chosen: np.ndarray  # among the study's tested mentions
    outcomes: Mapping[str, Outcome]

    def of(self, row: str, among: Any = True) -> tuple[np.ndarray, np.ndarray]:
        chosen = self.chosen & among
        return self.study.tested.document[chosen], self.outcomes[row].right[chosen]

    def plan(self, settings: Settings) -> tuple[Table, Table]:
        """The tasks, and the groups of those that the file has."""
        tasks = load(self.study.material(settings).tasks)
        wanted = distinct(self.study.alias[self.chosen])
        return tasks, plan_groups(tasks, len(self.study.known.entities.key), settings, wanted)


def characteristics(files: list[Results], settings: Settings) -> None:
    def column(results: Results) -> Iterator[tuple[str, float]]:
        study, (tasks, plan) = results.study, results.plan(settings)
        aliases, sizes = distinct(study.alias[results.chosen & (study.alias >= 0)]), np.diff(plan["groups"])
        gold = load(study.material(Settings()).gold)
        gold = take(gold, np.flatnonzero(look_up(distinct(plan["members"]["alias"]), gold["key"]) >= 0))
        senses = select(study.known.aliases.senses, aliases, len(study.known.aliases.entity))
        names = {name.casefold() for name, chosen in zip(study.tested.name, results.chosen, strict=True) if chosen}
        yield "Unique mentions (tasks)", len(names)
        yield "Testing instances", results.chosen.sum()
        yield "Training instances", len(gold["key"])
        yield "Training instances / mention", study.known.aliases.links(senses.values).sum() / len(names)
        yield "Task groups", len(sizes)
        yield "Most mentions in a group", sizes.max()
        yield "Fewest mentions in a group", sizes.min()
        members = look_up(tasks["alias"], plan["members"]["alias"])
        yield "Training instances / group", tasks["mentions"][members].sum() / len(sizes)
        yield "Raw features", len(distinct(gold["features"].values >> VALUE_BITS))
        yield "Entities", len(distinct(study.known.aliases.entity[senses.values]))
        yield "Entities / mention", len(senses.values) / len(aliases)

    columns = [dict(column(results)) for results in files]
    rows = [
        [name, *(f"{each[name]:,.{int(each[name] % 1 > 0 and each[name] < 100)}f}" for each in columns), paper]
        for name, paper in zip(columns[0], _PAPER_DATA, strict=True)
    ]
    show("Table 1: the data", ["", *(results.name for results in files), "paper (testb)"], rows)


def accuracy(files: list[Results]) -> None:
    header = ["", *(f"{results.name}, {kind}" for results in files for kind in ("micro", "macro")), "paper (testb)"]
    rows = [
        [
            row,
            *(figure(*each.of(row)) if row in each.outcomes else "" for each in files for figure in (micro, macro)),
            _PAPER_ACCURACY.get(row, ""),
        ]
        for row in files[0].outcomes
    ]
    show("Table 2: accuracy", header, rows)


def gaps(files: list[Results]) -> None:
    def cells(results: Results, row: str, baseline: str) -> Iterator[str]:
        for among in (True, results.study.examples <= _FEW):
            yield gain(*results.of(row, among), results.of(baseline, among)[1])

    pairs = [(TSRL, PAC), ("Tuned TSRL", "Tuned PAC"), ("Tuned TSRL", "Tuned PAC, TSRL's loss")]
    header = ["", *(f"{each.name}{kind}" for each in files for kind in ("", f", at most {_FEW} examples"))]
    rows = [[" − ".join(pair), *(cell for each in files for cell in cells(each, *pair))] for pair in pairs]
    show("TSRL's lead over PAC (the paper has 2.1)", header, rows)


def other_news(files: list[Results]) -> None:
    rows = [
        [row, *(f1(*each.of(row), each.outcomes[row].linked[each.chosen]) for each in files), _PAPER_F1.get(row, "")]
        for row in files[0].outcomes
    ]
    show("Table 3: micro F1", ["", *(results.name for results in files), "paper"], rows)


def by_prior_rank(results: Results) -> None:
    rank = results.study.prior_rank
    bins = {name: (low <= rank) & (rank <= high) & results.chosen for name, (low, high) in _BINS.items()}
    bins = {name: among for name, among in bins.items() if among.any()}
    rows = [
        [row, *(micro(*results.of(row, among)) for among in bins.values()), _PAPER_BINS.get(row, "")]
        for row in (PAC, MTL_SH, TSRL, "Tuned TSRL", "`full`")
    ]
    header = ["", *(f"{name} ({among.sum():,})" for name, among in bins.items()), "paper (testb)"]
    show(f"Table 5: accuracy by the gold entity's prior rank, {results.name}", header, rows)


def transfer(results: Results, settings: Settings) -> None:
    """Tested aliases whose group has a tested alias with at least five times their examples."""
    study, (tasks, plan) = results.study, results.plan(settings)
    alias, primary = plan["members"]["alias"], plan["members"]["primary"]
    examples = tasks["mentions"][look_up(tasks["alias"], alias)] * np.isin(alias, study.alias[results.chosen])
    group = owners(plan["groups"])
    richest = np.lexsort((-examples, group))[plan["groups"][:-1]][group]
    poor = np.flatnonzero(primary & (examples[richest] >= 5 * np.maximum(examples, 1)))
    lead = (results.outcomes[TSRL].right.astype(int) - results.outcomes[PAC].right) * results.chosen
    gains = np.array([lead[study.alias == alias[member]].sum() for member in poor])

    def cells(member: int) -> list[Any]:
        own = results.chosen & (study.alias == alias[member])
        rates = (f"{100 * results.outcomes[row].right[own].mean():.0f}" for row in (PAC, TSRL))
        return [study.tested.name[own.argmax()], examples[member], own.sum(), *rates]

    rows = [cells(richest[member]) + cells(member) for member in poor[np.argsort(-gains, kind="stable")[:5]]]
    columns = ["trained", "tested", "PAC", "TSRL"]
    show(f"Table 7: the largest gains, {results.name}", ["rich alias", *columns, "poor alias", *columns], rows)
    among = np.isin(study.alias, alias[poor])
    print(
        f"\nOf {len(poor)} such poor aliases, {(gains > 0).sum()} gain and {(gains < 0).sum()} lose. Over all their "
        f"mentions TSRL leads by {gain(*results.of(TSRL, among), results.of(PAC, among)[1])}."
    )
