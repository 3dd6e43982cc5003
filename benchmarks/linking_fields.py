"""What a list's other columns are worth: a real list's descriptions are left out, or given as such a column.

python -m benchmarks.linking_fields DATA/own/lgl DATA/own/schnitzler
"""

import sys
import tempfile
from pathlib import Path

import homonym
from homonym.formats.entities import read_entities

HEADINGS = {"names only": None, "as a column": "remarks", "as the description": "description"}


def train(folder: Path, heading: str | None, output: str) -> homonym.Model:
    entities = [
        {key: entity[key] for key in ("id", "name", "aliases")}
        | ({heading: entity.get("description")} if heading else {})
        for _, entity in read_entities(folder / "entities.jsonl.gz")
    ]
    return homonym.train([], output, entities=entities)


def accuracy(model: homonym.Model, folder: Path) -> float:
    gold = list(homonym.read(folder / "dev.jsonl.gz"))
    blind = [
        document | {"mentions": [{"start": each["start"], "end": each["end"]} for each in document["mentions"]]}
        for document in gold
    ]
    right = [
        answer["entity"] == mention["entity"]
        for document, linked in zip(gold, model.link_batch(blind), strict=True)
        for mention, answer in zip(document["mentions"], linked["mentions"], strict=True)
        if "entity" in mention
    ]
    return 100 * sum(right) / len(right)


if __name__ == "__main__":
    for data in map(Path, sys.argv[1:]):
        for way, column in HEADINGS.items():
            with tempfile.TemporaryDirectory() as scratch:
                print(f"{data.name:16}{way:20}{accuracy(train(data, column, f'{scratch}/model'), data):.1f}")
