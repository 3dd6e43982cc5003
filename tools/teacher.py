"""Fit the network that decides what an answer says of other mentions: `python -m tools.teacher DATA`.

A simulated reviewer answers questions about parts of the training files. The network learns to predict the mentions
that were not asked about, and then chooses the questions of the next pass.
"""

import argparse
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

import homonym
from benchmarks.linking_lists import SETS
from homonym.kb.shards import NIL
from homonym.linking.linker import Request
from homonym.reviewing.questions import rank_questions
from homonym.reviewing.runs import make_draft
from homonym.reviewing.sheet import Sheet
from homonym.reviewing.teaching import (
    ASKED,
    VOLUNTEERED,
    WEIGHTS,
    Teacher,
    best_rows,
    compare,
    learn,
    log_odds,
    teach,
    view_of,
)

_MOST_MENTIONS, _SIZES = 12_000, (150, 600, 1500, 4000)
_ROUNDS = (2, 8, 40, 50, 100)  # questions
_MANNERS = {"asked": 0.6, "random": 0.15, "corrections": 0.25}  # of choosing what to answer
_SAMPLE = 700  # of the mentions, after each round
_UNITS, _STEPS, _RATE, _DECAY = 24, 4000, 0.01, 2e-4
_NO_ANSWER = -9


class Collection(NamedTuple):
    sheet: Sheet
    gold: np.ndarray


class Examples(NamedTuple):
    """For each pair, its mention, its features and whether its answer is right; the linker's chance of being right."""

    mention: np.ndarray
    features: np.ndarray
    agrees: np.ndarray
    chance: np.ndarray


def open_collection(model: homonym.Model, path: Path) -> Collection:
    documents, labels = [], []
    for document in homonym.read(path):
        if len(labels) < _MOST_MENTIONS:
            known = [mention for mention in document["mentions"] if "entity" in mention]
            labels += [mention["entity"] for mention in known]
            documents.append(document | {"mentions": [{"start": m["start"], "end": m["end"]} for m in known]})
    draft = make_draft(model, documents, Request())
    return Collection(draft.sheet, np.array([NIL if id_ is None else draft.identities.number(id_) for id_ in labels]))


def part_of(collection: Collection, size: int, random: np.random.Generator) -> Collection:
    """Some whole documents. Their odds of NIL are shifted, as they are on material that the ranker has not seen."""
    documents, number = np.unique(collection.sheet.document, return_inverse=True)
    rows = np.flatnonzero((random.random(len(documents)) < size / len(number))[number])
    sheet = collection.sheet.take(rows)
    shifted = view_of(sheet, np.array([random.normal(0, 0.1), random.normal(0, 0.8), 0, 0])).probability
    return Collection(sheet._replace(probability=sheet.probability._replace(values=shifted)), collection.gold[rows])


def simulate(collection: Collection, teacher: Teacher, random: np.random.Generator, manner: str) -> list[Examples]:
    (sheet, gold), examples = collection, []
    asked = np.zeros(0, np.int64)
    lesson = learn(sheet.take(asked), gold[asked], asked)
    for count in _ROUNDS:
        beliefs, is_open = teach(sheet, lesson, teacher), ~np.isin(np.arange(len(gold)), asked)
        best = best_rows(beliefs.bounds, np.where(beliefs.entity < NIL, -1, beliefs.probability))
        queue = rank_questions(sheet, beliefs.entity[best], 1 - beliefs.probability[best], beliefs.taught, is_open).row
        if manner != "asked":
            queue = random.permutation(
                np.flatnonzero(is_open & ((manner == "random") | (beliefs.entity[best] != gold)))
            )
        asked = np.append(asked, queue[:count])
        lesson = learn(
            sheet.take(asked), gold[asked], np.full(len(asked), VOLUNTEERED if manner == "corrections" else ASKED)
        )
        rest = np.sort(random.permutation(np.setdiff1d(np.arange(len(gold)), asked))[:_SAMPLE])
        view = view_of(sheet.take(rest), lesson.calibration)
        mention, answer, features = compare(view, lesson)
        if len(mention):
            touched, number = np.unique(mention, return_inverse=True)
            right = gold[rest][touched]
            chance = view.chance(touched, right)
            # An entity that is no candidate is one of the many that MISSED stands for.
            chance = np.where(chance > 0, chance, 0.01 * view.probability[view.sheet.bounds[touched + 1] - 2]) + 1e-4
            examples.append(Examples(number, np.vstack(list(features)), lesson.entity[answer] == right[number], chance))
    return examples


def fit(examples: list[Examples], random: np.random.Generator) -> Teacher:
    """Adam on the log loss, with a few collections' rounds in each step."""
    width = examples[0].features.shape[1]
    start = random.normal(0, 0.3, (width + 1, _UNITS)), random.normal(0, 0.1, _UNITS) - 0.1, np.zeros(width)
    teacher = Teacher(*(each.astype(np.float32) for each in start))
    means, squares = ([np.zeros_like(each) for each in teacher] for _ in range(2))
    for step in range(1, _STEPS + 1):
        gradients = [_gradient(teacher, examples[i]) for i in random.integers(len(examples), size=4)]
        for weights, mean, square, *parts in zip(teacher, means, squares, *gradients, strict=True):
            gradient = sum(parts) / len(parts) + _DECAY * weights
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= _RATE * (1 - step / _STEPS) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    return teacher


def _gradient(teacher: Teacher, examples: Examples) -> tuple[np.ndarray, ...]:
    mention, features, agrees, chance = examples
    odds = np.exp(log_odds(teacher, features).astype(np.float64))
    right, total = chance + np.bincount(mention, odds * agrees), 1 + np.bincount(mention, odds)
    error = (odds * (1 / total[mention] - agrees / right[mention]) / (len(chance) + 100)).astype(np.float32)
    hidden = np.maximum(features @ teacher.hidden[:-1] + teacher.hidden[-1], 0)
    back = np.outer(error, teacher.output) * (hidden > 0)
    return np.vstack([features.T @ back, back.sum(axis=0)]), error @ hidden, error @ features


def train(collections: list[Collection], seed: int = 0) -> Teacher:
    random = np.random.default_rng(seed)
    teacher, examples = None, []
    for _ in range(2):
        for collection in collections:
            for size in _SIZES:
                manner = random.choice(list(_MANNERS), p=list(_MANNERS.values()))
                examples += simulate(part_of(collection, size, random), teacher or _copier(collection), random, manner)
        teacher = fit(examples, random)
    return teacher


def _copier(collection: Collection) -> Teacher:
    """To start with, an answer is copied to its name, which is the first feature."""
    sheet, first = collection.sheet, np.zeros(1, np.int64)
    lesson = learn(sheet.take(first), collection.gold[first], first)
    width = next(compare(view_of(sheet.take(first), np.zeros(1)), lesson)[2]).shape[1]
    hidden = np.append(np.zeros(width), 1)[:, None]
    return Teacher(hidden, np.array([-5.0]), 6 * np.eye(width)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--without", nargs="*", default=[], help="sets to leave out")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", homonym.HomonymWarning)
    collections = []
    for name in (name for name in SETS if name not in options.without):
        with tempfile.TemporaryDirectory() as scratch:
            model = homonym.train([], Path(scratch, "model"), entities=options.data / f"own/{name}/entities.jsonl.gz")
            collections.append(open_collection(model, options.data / f"own/{name}/train.jsonl.gz"))
    np.savez(options.output, **train(collections)._asdict())


if __name__ == "__main__":
    main()
