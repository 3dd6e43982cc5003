"""Matching a column, beside exact names and RapidFuzz.

python -m benchmarks.matching DATA             accuracy
python -m benchmarks.matching DATA --speed     a million rows against a list of 500,000; --scale 0.1 for a tenth
"""

import csv
import gzip
import itertools
import json
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz, process, utils

import homonym
from benchmarks.measure import HOMONYM, arguments, print_table, run

# Firms of 2012 that the present list has under another ticker, found by reading the errors (model-labelled).
NEW_TICKERS = {"BHI": "BKR", "BK": "BNY", "BLL": "BALL", "BRCM": "AVGO", "CBG": "CBRE", "JEC": "J", "MMC": "MRSH"}
CUTOFFS = range(70, 101, 2)
SCORERS = (fuzz.ratio, fuzz.token_sort_ratio, fuzz.WRatio)
PEER_SAMPLE = 200


class Task(NamedTuple):
    name: str
    entities: list[dict]
    rows: list[dict]  # each has a "name"
    answers: list[str | None]


def read_csv(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def read_lines(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as stream:
        return list(map(json.loads, stream))


def misspelled(name: str, rng: random.Random) -> str:
    at, letter = rng.randrange(1, max(len(name) - 1, 2)), rng.choice("aeioulnrst")
    head, tail = name[:at], name[at:]
    return head + rng.choice([tail[1:], letter + tail, letter + tail[1:], tail[1:2] + tail[:1] + tail[2:]])


def firms(data: Path) -> Task:
    entities = [{"id": row["Symbol"], "name": row["Security"]} for row in read_csv(data / "lists/sp500.csv")]
    old, listed = read_csv(data / "lists/sp2012.csv"), {each["id"] for each in entities}
    answers = [row["Symbol"] if row["Symbol"] in listed else None for row in old]
    return Task("S&P 500, 2012 to today", entities, [{"name": row["Name"]} for row in old], answers)


def held_out(name: str, entities: list[dict], rows: list[tuple[dict, str]], seed: int) -> Task:
    """A quarter of the entities are taken off the list, so their rows have no answer."""
    rng = random.Random(seed)
    kept = [each for each in entities if rng.random() > 0.25]
    ids, rows = {each["id"] for each in kept}, rng.sample(rows, min(len(rows), 1000))
    return Task(name, kept, [row for row, _ in rows], [id_ if id_ in ids else None for _, id_ in rows])


def legislators(data: Path, seed: int) -> Iterator[Task]:
    """The rows spell each name as Wikipedia's title does. In a second table, they are then garbled."""
    people, rng = read_csv(data / "lists/legislators-historical.csv.gz"), random.Random(seed)
    entities = [
        {
            "id": str(number),
            "name": " ".join(filter(None, (row[key] for key in ("first_name", "middle_name", "last_name", "suffix")))),
            "description": f"{row['state']} {row['party']} {row['birthday']}",
        }
        for number, row in enumerate(people)
    ]
    titled = [
        (row["wikipedia_id"].partition(" (")[0], row, str(n)) for n, row in enumerate(people) if row["wikipedia_id"]
    ]

    def garbled(name: str) -> str:
        first, _, last = name.rpartition(" ")
        forms = misspelled(name, rng), f"{last}, {first}".upper(), f"Hon. {name}", f"{name[0]}. {last}"
        return rng.choice(forms[:1] if last.endswith(".") else forms)

    yield held_out("legislators", entities, [({"name": name}, id_) for name, _, id_ in titled], seed)
    rows = [({"name": name, "state": row["state"], "born": row["birthday"][:4]}, id_) for name, row, id_ in titled]
    yield held_out("legislators, with state and year", entities, rows, seed)
    yield held_out("legislators, garbled", entities, [({"name": garbled(name)}, id_) for name, _, id_ in titled], seed)


def aliases(name: str, path: Path, seed: int) -> Task:
    """The list keeps each entity's main name, and the rows are its other names in Latin letters."""
    entities = random.Random(seed).sample(everything := read_lines(path), min(len(everything), 8000))
    rows = [
        ({"name": alias}, each["id"]) for each in entities for alias in each["aliases"][:2] if max(alias) < "\u0250"
    ]
    return held_out(
        name, [{key: each[key] for key in ("id", "name", "type") if key in each} for each in entities], rows, seed
    )


def places(data: Path, seed: int) -> Task:
    rng = random.Random(seed)
    entities = rng.sample(read_lines(data / "own/lgl/entities.jsonl.gz"), 8000)
    rows = [({"name": misspelled(each["name"], rng)}, each["id"]) for each in entities]
    return held_out(
        "places, misspelled", [{key: e[key] for key in ("id", "name", "type")} for e in entities], rows, seed
    )


def tasks(data: Path, seed: int) -> Iterator[Task]:
    yield firms(data)
    yield from legislators(data, seed)
    yield places(data, seed)
    yield aliases("places, by their other names", data / "own/lgl/entities.jsonl.gz", seed)
    yield aliases("diseases, by their synonyms", data / "disease/entities.jsonl.gz", seed)


def tally(found: Iterable[str | None], answers: Sequence[str | None]) -> tuple[int, int, int]:
    """Right links, links to another entity, and links of rows that the list lacks."""
    links = [(id_, answer) for id_, answer in zip(found, answers, strict=True) if id_ is not None]
    right, false = sum(id_ == answer for id_, answer in links), sum(answer is None for _, answer in links)
    return right, len(links) - right - false, false


def best_of_rapidfuzz(task: Task) -> tuple[int, int, int]:
    """With the scorer and the cutoff that make the fewest errors on this very task."""
    names, asked = ([utils.default_process(each["name"]) for each in side] for side in (task.entities, task.rows))
    tallies = []
    for scorer in SCORERS:
        nearest = [process.extractOne(name, names, scorer=scorer, score_cutoff=CUTOFFS[0]) for name in asked]
        for cutoff in CUTOFFS:
            found = (task.entities[each[2]]["id"] if each and each[1] >= cutoff else None for each in nearest)
            tallies.append(tally(found, task.answers))
    return max(tallies, key=lambda each: each[0] - each[2])


def exact(task: Task) -> tuple[int, int, int]:
    ids = {"".join(utils.default_process(each["name"]).split()): each["id"] for each in task.entities}
    return tally((ids.get("".join(utils.default_process(row["name"]).split())) for row in task.rows), task.answers)


def as_spans(model: homonym.Model, task: Task) -> tuple[int, int, int]:
    spans = [{"text": row["name"], "mentions": [{"start": 0, "end": len(row["name"])}]} for row in task.rows]
    return tally((each["mentions"][0]["entity"] for each in model.link_batch(spans)), task.answers)


def pair_scores(groups: Sequence[object], truth: Sequence[object]) -> str:
    def pairs(labels: Iterable[object]) -> int:
        return sum(count * (count - 1) // 2 for count in Counter(labels).values())

    right = pairs(zip(groups, truth, strict=True))
    return f"{100 * right / max(pairs(groups), 1):.1f} / {100 * right / pairs(truth):.1f}"


def accuracy(data: Path, folder: Path, seed: int, only: str) -> None:
    matching, grouping = [], []
    for number, task in enumerate(tasks(data, seed)):
        if only not in task.name:
            continue
        model = homonym.train([], folder / str(number), entities=task.entities)
        found = [row["entity"] for row in homonym.match(model, task.rows, column="name")]
        listed = sum(answer is not None for answer in task.answers)
        figures = (
            " / ".join(map(str, each))
            for each in (exact(task), best_of_rapidfuzz(task), as_spans(model, task), tally(found, task.answers))
        )
        matching.append([task.name, listed, len(found) - listed, *figures])
        if number == 0:
            old = [row["Symbol"] for row in read_csv(data / "lists/sp2012.csv")]
            for ticker, row, id_, answer in zip(old, task.rows, found, task.answers, strict=True):
                if id_ not in (None, answer):
                    print(f"{row['name']} ({ticker}) -> {id_}{': a changed ticker' * (NEW_TICKERS.get(ticker) == id_)}")
        if len(task.rows[0]) == 1:
            known = [(row["name"], id_) for row, id_ in zip(task.rows, task.answers, strict=True) if id_]
            names, truth = zip(*known, *((each["name"], each["id"]) for each in task.entities), strict=True)
            groups = [row["entity"] for row in homonym.match(None, [{"name": name} for name in names], column="name")]
            same = ["".join(utils.default_process(name).split()) for name in names]
            grouping.append([task.name, len(names), pair_scores(same, truth), pair_scores(groups, truth)])
    print("\nRight links / links to another entity / links of absent rows")
    print_table(
        ["task", "listed", "absent", "exact name", "RapidFuzz, tuned", "link, each cell a span", "match"], matching
    )
    print("\nGrouping the list's names with the rows: precision / recall of pairs")
    print_table(["task", "names", "exact name", "homonym"], grouping)


def invented_names(data: Path, rng: random.Random) -> Iterator[str]:
    """Distinct people and firms, whose words are as unevenly common as the legislators' are."""
    people = read_csv(data / "lists/legislators-historical.csv.gz")
    first, last = ([row[key] for row in people] for key in ("first_name", "last_name"))
    trades = [row["GICS Sub-Industry"].split()[-1] for row in read_csv(data / "lists/sp500.csv")]
    seen = set()
    while True:
        surname = rng.choice(last) if rng.random() < 0.5 else rng.choice(last)[:4] + rng.choice(last)[-4:].lower()
        firm = f"{surname} {rng.choice(trades)} {rng.choice(['Inc.', 'Ltd', 'Corp.', 'LLC'])}"
        name = rng.choice(
            [firm, f"{rng.choice(first)} {surname}", f"{rng.choice(first)} {rng.choice(first)} {surname}"]
        )
        if name not in seen:
            seen.add(name)
            yield name


def speed(data: Path, folder: Path, scale: float, seed: int) -> None:
    """A fifth of the rows are not in the list, and a third are misspelled. Each has a town beside its name."""
    rng, size, count = random.Random(seed), int(500_000 * scale), int(1_000_000 * scale)
    names = list(itertools.islice(invented_names(data, rng), size * 5 // 4))
    towns = rng.choices([row["Headquarters Location"] for row in read_csv(data / "lists/sp500.csv")], k=len(names))
    drawn = rng.choices(range(len(names)), k=count)
    asked = [rng.choice([names[n], names[n].upper(), misspelled(names[n], rng)]) for n in drawn]
    answers = [str(n) if n < size else None for n in drawn]
    for file, header, rows in (
        ("list.csv", ["id", "name", "description"], zip(range(size), names, towns, strict=False)),
        ("rows.csv", ["name", "town"], zip(asked, (towns[n] for n in drawn), strict=True)),
        ("few.csv", ["name", "town"], zip(asked[:10], towns, strict=False)),
    ):
        with (folder / file).open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(itertools.chain([header], rows))
    model, out = folder / "model", ["--column", "name", "-o", folder / "out.csv"]
    training = run([*HOMONYM, "train", "--entities", folder / "list.csv", "-o", model])
    run([*HOMONYM, "match", model, folder / "few.csv", *out])  # compiles the kernels
    grouping = run([*HOMONYM, "match", folder / "rows.csv", *out])
    matching = run([*HOMONYM, "match", model, folder / "rows.csv", *out])
    found = [row["entity"] or None for row in read_csv(folder / "out.csv")]

    choices, sample = list(map(utils.default_process, names[:size])), asked[:PEER_SAMPLE]
    started = time.perf_counter()
    scores = process.cdist(
        list(map(utils.default_process, sample)), choices, scorer=fuzz.ratio, score_cutoff=90, dtype="uint8", workers=-1
    )
    nearest = [str(row.argmax()) if row.any() else None for row in scores]
    peer = (time.perf_counter() - started) * count / len(sample)

    def right(ids: Sequence[str | None]) -> str:
        return f"{100 * sum(a == b for a, b in zip(ids, answers, strict=False)) / len(ids):.1f}"

    print(f"{count:,} rows against {size:,} entities. RapidFuzz's time is scaled up from {len(sample)} rows.")
    print_table(
        ["", "seconds", "peak MB", "% of rows right"],
        [
            ["homonym train", f"{training.seconds:.0f}", f"{training.megabytes:.0f}", ""],
            ["homonym match", f"{matching.seconds:.0f}", f"{matching.megabytes:.0f}", right(found)],
            ["homonym match, without a model", f"{grouping.seconds:.0f}", f"{grouping.megabytes:.0f}", ""],
            ["RapidFuzz cdist, ratio of 90", f"{peer:.0f}", "", right(nearest)],
        ],
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", default="", help="the tasks whose names have this text")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--scale", type=float, default=1.0, help="of the sizes in --speed")
    parser.add_argument("--seed", type=int, default=1, help="the costs in matching/odds.py were chosen on seed 0")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.speed:
            speed(given.data, Path(folder), given.scale, given.seed)
        else:
            accuracy(given.data, Path(folder), given.seed, given.only)


if __name__ == "__main__":
    main()
