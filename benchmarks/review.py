"""A simulated reviewer answers questions from the gold file."""

import json
import random
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import homonym
from benchmarks.linking_lists import SETS
from benchmarks.measure import arguments, blind, print_table
from homonym.linking.ranking import stored
from homonym.verbs.review import open_session

ROUNDS, QUESTIONS = 4, 50
ORDERS = ("asked", "commonest name first", "random", "copying")


class Reviewer:
    """It answers with the gold entity. A question about a mention that has no label is spent without an answer."""

    def __init__(self, data: Path, name: str, scratch: Path) -> None:
        self.gold, self.scratch = data / f"own/{name}/dev.jsonl.gz", scratch
        self.model = homonym.train([], scratch / "model", entities=self.gold.with_name("entities.jsonl.gz"), workers=1)
        self.blind = blind(self.gold, scratch / "blind.jsonl")
        self.mentions = {
            (document["id"], m["start"], m["end"]): m | {"text": document["text"][m["start"] : m["end"]]}
            for document in homonym.read(self.gold)
            for m in document["mentions"]
        }

    def rounds(self, order: str) -> tuple[list[float], list[tuple[int, dict]]]:
        """The accuracy before and after each round; the mistakes, and the review's estimate of them."""
        file, accuracies, estimates = self.scratch / f"{order}.jsonl", [], []
        for done in range(0, (ROUNDS + 1) * QUESTIONS, QUESTIONS):
            results = homonym.link(self.model, self.blind, decisions=file, workers=1)
            accuracies.append(homonym.evaluate(self.gold, results)["all_accuracy"])
            self.check(results, file)
            if order == "asked":
                session = open_session(self.model, self.blind, file, workers=1, clusters=False)
                estimates.append((round(len(self.mentions) * (1 - accuracies[-1] / 100)), session.progress()))
                places = [(each["document"], each["start"], each["end"]) for each in session.questions(QUESTIONS)]
            else:
                places = self.in_order(order)[done : done + QUESTIONS]
            with file.open("a", encoding="utf-8") as stream:
                for place in (place for place in places if "entity" in self.mentions[place]):
                    mention, subject = self.mentions[place], dict(zip(("document", "start", "end"), place, strict=True))
                    subject = {"name": mention["text"]} if order == "copying" else subject
                    print(json.dumps(subject | {"entity": mention["entity"]}), file=stream)
        return accuracies, estimates

    def in_order(self, order: str) -> list[tuple]:
        places = random.Random(0).sample(list(self.mentions), len(self.mentions))
        if order == "random":
            return places
        examples = {self.mentions[place]["text"]: place for place in places}
        return [examples[name] for name, _ in Counter(each["text"] for each in self.mentions.values()).most_common()]

    def check(self, results: list, file: Path) -> None:
        answers = {(each["id"], m["start"], m["end"]): m["entity"] for each in results for m in each["mentions"]}
        for decision in map(json.loads, file.read_text().splitlines() if file.exists() else ()):
            if "document" in decision:
                assert answers[decision["document"], decision["start"], decision["end"]] == decision["entity"], decision


def measure(data: Path, defaults: Path, name: str) -> dict:
    stored.default_rankers.cache_clear()
    warnings.simplefilter("ignore", homonym.HomonymWarning)
    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(stored, "DEFAULTS", defaults):
        reviewer = Reviewer(data, name, Path(scratch))
        return {order: reviewer.rounds(order) for order in ORDERS}


def report(results: dict) -> None:
    rows = {
        name: [each["asked"][0][0], *(each[order][0][-1] for order in ORDERS[::-1])] for name, each in results.items()
    }
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    print_table(
        ["set", "no answers", *ORDERS[::-1]], ([name, *(f"{x:.1f}" for x in row)] for name, row in rows.items())
    )
    shown = "{wrong} ({wrong_low} to {wrong_high})".format_map
    estimates = {name: each["asked"][1] for name, each in results.items()}
    print_table(
        ["set", "wrong at first", "estimate", "wrong at the end", "estimate"],
        ([name, own[0][0], shown(own[0][1]), own[-1][0], shown(own[-1][1])] for name, own in estimates.items()),
    )
    within = [said["wrong_low"] <= wrong <= said["wrong_high"] for own in estimates.values() for wrong, said in own]
    print(f"The range holds the truth in {sum(within)} of {len(within)} rounds.")


def plot(results: dict, path: Path) -> None:
    import matplotlib as mpl

    mpl.use("Agg")
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(-(-len(results) // 3), 3, figsize=(9, 7), sharex=True, layout="constrained")
    for axis, (name, curves) in zip(axes.flat, results.items(), strict=False):
        for order, marker in zip(ORDERS[:3], "os^", strict=True):
            axis.plot(np.arange(ROUNDS + 1) * QUESTIONS, curves[order][0], marker=marker, markersize=4, label=order)
        axis.set_title(name)
        axis.grid(alpha=0.3)
    figure.legend(*axes.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("answers")
    figure.supylabel("all_accuracy")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--plot", type=Path, help="a PNG file to write")
    parser.add_argument("--defaults", type=Path, default=stored.DEFAULTS, help="from `tools.ranker --without`")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        results = dict(
            zip(options.sets, pool.map(partial(measure, options.data, options.defaults), options.sets), strict=True)
        )
    report(results)
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
