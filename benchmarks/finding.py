"""F1 of the names that `cluster` and `resolve` find in raw text, without and with their types.

The sets differ on whether a title is part of a name, so a span is right if it ends in the right place.
`resolve` has a list of one invented name. The baseline takes every run of capitalised words.
"""

import re
import tempfile
from pathlib import Path

import numpy as np

import homonym
from benchmarks.measure import arguments, print_table

SETS = [f"names/{name}-dev" for name in ("en", "da", "pt", "hr", "de", "novels")]
LABELLED = {"disease/dev": "disease/train", "own/hipe-de/dev": "own/hipe-de/train", "names/hr-dev": "names/hr-train"}


def capitalised_runs(documents: list[dict]) -> list[dict]:
    def runs(text: str):
        marked = "".join("A" if c.isupper() else "a" if c.isalnum() else c for c in text)
        return re.finditer(r"\bA\w*(?: A\w*)*", marked)

    return [{"mentions": [{"end": run.end()} for run in runs(document["text"])]} for document in documents]


def f1(gold: list[dict], found: list[dict], keys: tuple[str, ...] = ("end",)) -> float:
    truth, answers = (
        {(number, *map(m.get, keys)) for number, document in enumerate(documents) for m in document["mentions"]}
        for documents in (gold, found)
    )
    return round(200 * len(truth & answers) / (len(truth) + len(answers)), 1)


def figures_of(data: Path, name: str, find=homonym.cluster) -> tuple[float, float]:
    gold = list(homonym.read(data / f"{name}.jsonl.gz"))
    found = find([{"id": document["id"], "text": document["text"]} for document in gold])
    return f1(gold, found), f1(gold, found, ("end", "type"))


def main() -> None:
    data = arguments(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        model = homonym.train([], Path(folder, "model"), entities=[{"id": "1", "name": "Dorn Halvik"}])
        rows = [
            (
                figures_of(data, name, capitalised_runs)[0],
                *figures_of(data, name),
                figures_of(data, name, lambda documents: homonym.resolve(model, documents))[0],
            )
            for name in SETS
        ]
    named = [[name, *row] for name, row in zip([*SETS, "mean"], [*rows, np.mean(rows, 0).round(1)], strict=True)]
    print_table(["set", "capitalised runs", "cluster", "with types", "resolve"], named)
    learned = [
        [
            name,
            figures_of(data, name)[0],
            figures_of(
                data, name, lambda raw, path=data / f"{labelled}.jsonl.gz": homonym.cluster(raw, learn_from=path)
            )[0],
        ]
        for name, labelled in LABELLED.items()
    ]
    print_table(["set", "as shipped", "with --learn-from its train file"], learned)


if __name__ == "__main__":
    main()
