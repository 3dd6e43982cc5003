"""Linking with an encoder and without: accuracy, speed, and accuracy against the share of contexts that are encoded.

python -m benchmarks.linking_encoder DATA
python -m benchmarks.linking_encoder DATA --parts scale      train on a list of 500,000 rows
"""

import itertools
import json
import random
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import homonym
from benchmarks.linking_lists import SETS, Collection
from benchmarks.linking_speed import PEERS, write_texts
from benchmarks.measure import HOMONYM, arguments, blind, print_table, run
from benchmarks.string_matching import StringMatcher
from homonym.formats.entities import read_entities
from homonym.linking.features import meaning
from homonym.meaning.encoder import Encoder

# The entity file, the labelled documents and the dev file.
_TASKS = {
    "disease, from the list alone": ("disease/entities", None, "disease/dev"),
    "disease, with labels": ("disease/entities", "disease/train", "disease/dev"),
    "senses, from the descriptions alone": ("own/senses/entities", None, "own/senses/dev"),
}
_DOUBTS = (1.0, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)
_PLOTTED = ("senses, from the descriptions alone", "darwin-surnames", "fair", "lgl", "mitford")
_ROWS = 500_000


def files_of(data: Path, task: str, scratch: Path) -> tuple[Path, list[Path], Path]:
    """Of the nine collections, training has the documents and their spans, but no labels."""
    if task in SETS:
        own = Collection(data, task, scratch)
        return own.entities, own.text(spans=True), own.dev
    entities, train, dev = (each and data / f"{each}.jsonl.gz" for each in _TASKS[task])
    return entities, [train] * bool(train), dev


def model_of(data: Path, models: Path, task: str, encoder: str | None) -> homonym.Model:
    if (folder := models / f"{task}{' with an encoder' * bool(encoder)}").exists():
        return homonym.load(folder)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        entities, sources, _ = files_of(data, task, Path(scratch))
        return homonym.train(sources, folder, entities=[entities], encoder=encoder, workers=1)


def score(model: homonym.Model, dev: Path, scratch: Path) -> tuple[float, float]:
    """The accuracy, and the percentage of the mentions whose contexts were encoded."""
    with mock.patch.object(Encoder, "passages", autospec=True, side_effect=Encoder.passages) as passages:
        homonym.link(model, blind(dev, scratch / "blind.jsonl"), scratch / "out.jsonl", workers=1)
    mentions = sum(len(each["mentions"]) for each in homonym.read(dev))
    encoded = sum(len(call.args[1]) for call in passages.call_args_list)
    return homonym.evaluate(dev, scratch / "out.jsonl")["all_accuracy"], 100 * encoded / mentions


def accuracy_of(data: Path, models: Path, encoder: str, task: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        entities, _, dev = files_of(data, task, scratch := Path(folder))
        strings, documents = StringMatcher(entities), list(homonym.read(dev))
        baseline = max(
            homonym.evaluate(dev, each(documents))["all_accuracy"] for each in (strings.exact, strings.nearest)
        )
        plain, encoded = (score(model_of(data, models, task, each), dev, scratch) for each in (None, encoder))
        return [baseline, plain[0], *encoded]


def accuracy(data: Path, models: Path, encoder: str, tasks: list[str]) -> None:
    with ProcessPoolExecutor() as pool:
        rows = dict(zip(tasks, pool.map(partial(accuracy_of, data, models, encoder), tasks), strict=True))
    if rows.keys() >= set(SETS):
        rows["mean of the nine"] = np.mean([rows[name] for name in SETS], axis=0)
    header = ["", "string matching", "without", "with the encoder", "contexts encoded, %"]
    print_table(header, [[name, *(f"{value:.1f}" for value in row)] for name, row in rows.items()])


def curve_of(data: Path, models: Path, encoder: str, task: str) -> list[tuple[float, float]]:
    points, model = [], model_of(data, models, task, encoder)
    remembered, encode = {}, Encoder._run

    def run_once(self: Encoder, pieces: list[list[int]]) -> np.ndarray:
        if (key := repr(pieces)) not in remembered:
            remembered[key] = encode(self, pieces)
        return remembered[key]

    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(Encoder, "_run", run_once):
        for doubt in _DOUBTS:
            with mock.patch.object(meaning, "DOUBT", doubt):
                points.append(score(model, files_of(data, task, Path(scratch))[2], Path(scratch)))
    return points


def plot(data: Path, models: Path, encoder: str, output: Path) -> None:
    import matplotlib.pyplot as plt

    with ProcessPoolExecutor() as pool:
        curves = list(pool.map(partial(curve_of, data, models, encoder), _PLOTTED))
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for task, points in zip(_PLOTTED, curves, strict=True):
        right, share = np.transpose(points)
        marks = {"marker": "o", "markevery": [_DOUBTS.index(meaning.DOUBT)]}
        axes.plot(share, right, label=task.partition(",")[0], **marks)
        print(task, *(f"{each:.1f} at {at:.0f}%," for each, at in points))
    axes.set(xlabel="mentions whose context is encoded, %", ylabel="accuracy, %", title="A dot marks the default")
    axes.legend(frameon=False)
    figure.savefig(output, dpi=110)


def speed(data: Path, models: Path, encoder: str) -> None:
    """Whole processes on one core. No text is repeated, since names are encoded once."""
    import spacy

    corpora = {
        "disease, with labels": ["disease/dev", "disease/train"],
        "disease, from the list alone": ["disease/dev", "disease/train"],
        "lgl": ["own/lgl/dev", "own/lgl/train"],
        "fair": ["wiki/dev"],
    }
    rows = []
    for task, files in corpora.items():
        texts = [each["text"] for file in files for each in homonym.read(data / f"{file}.jsonl.gz")]
        tokens = sum(map(len, spacy.blank("en").tokenizer.pipe(texts)))
        with tempfile.TemporaryDirectory() as scratch:
            raw = write_texts(Path(scratch) / "raw.jsonl", [{"text": text} for text in texts])
            folders = [model_of(data, models, task, each).folder for each in (None, encoder)]
            commands = [[*PEERS, "tokenize", raw], *([*HOMONYM, "link", each, raw, "--workers", 1] for each in folders)]
            rates = [tokens / run(command, one_core=True).seconds for command in commands]
        rows.append([task, f"{tokens:,}", *(f"{rate:,.0f}" for rate in rates), f"{rates[2] / rates[0]:.2f}"])
    print_table(["model", "tokens", "spaCy's tokenizer", "without", "with the encoder", "times the tokenizer"], rows)


def scale(data: Path, encoder: str) -> None:
    """Each row joins two real names, so that all differ."""
    names = sorted({each.record["name"] for each in read_entities([data / "disease/entities.jsonl.gz"])})
    rng = random.Random(0)
    rows = dict.fromkeys(
        f"{rng.choice(names).split(',')[0]} with {rng.choice(names).split()[0]}" for _ in range(2 * _ROWS)
    )
    rows = list(itertools.islice(rows, _ROWS))
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder) / "list.jsonl", Path(folder) / "model"
        table.write_text("".join(json.dumps({"id": str(n), "name": row}) + "\n" for n, row in enumerate(rows)), "utf-8")
        cells = []
        for flags in ([], ["--encoder", encoder]):
            cost = run([*HOMONYM, "train", "--entities", table, "-o", model, *flags])
            cells.append(
                [" ".join(flags[:1]), *(f"{each:,.0f}" for each in (*cost, homonym.info(model)["bytes"] / 1e6))]
            )
        print_table([f"{len(rows):,} rows", "seconds", "peak MB", "model MB"], cells)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--models", type=Path, help="keep the models in this folder, and use those that it has")
    parser.add_argument("--tasks", nargs="+", default=[*_TASKS, *SETS])
    parser.add_argument("--parts", nargs="+", default=["accuracy", "plot", "speed"], help="of these, and scale")
    parser.add_argument("--plot", type=Path, default=Path("docs/images/encoded-share.png"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (models := options.models or Path(scratch)).mkdir(exist_ok=True)
        common = options.data, models, options.encoder
        parts = {
            "accuracy": partial(accuracy, *common, options.tasks),
            "plot": partial(plot, *common, options.plot),
            "speed": partial(speed, *common),
            "scale": partial(scale, options.data, options.encoder),
        }
        for name in options.parts:
            parts[name]()
            print()


if __name__ == "__main__":
    main()
