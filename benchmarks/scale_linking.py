"""Linking at scale: a model of 20 million aliases, ten times the text, and one enormous document."""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import homonym
from benchmarks.measure import HOMONYM, arguments, print_table, run
from homonym.example import WIKI
from homonym.kb.index import build_directory
from homonym.kernels.hashing import KEY_SPACE
from homonym.model.format import MODEL
from homonym.storage.store import locked, open_store, write_store
from homonym.storage.tables import bounds_of

_SENTENCE = "The band Vellin played in Corvane."
_READ_EVERY_PAGE = """
import sys, homonym
model = homonym.load(sys.argv[1])
print(sum(int(array.reshape(-1).view("u1")[::4096].sum()) for array in model._stored.arrays.values()), flush=True)
input()
"""


def pad_aliases(small: Path, large: Path, count: int) -> None:
    """A copy of a model without classifiers, with random keys of one sense each among its aliases."""
    stored = open_store(small, MODEL)
    arrays, real = dict(stored.arrays), stored.arrays["aliases.key"]
    keys = np.sort(np.random.default_rng(0).integers(0, KEY_SPACE, count - len(real)))
    places, senses = np.searchsorted(keys, real), np.diff(arrays["aliases.sense_bounds"])
    for name, array in stored.arrays.items():
        is_sense = name.startswith("aliases.senses.")
        if is_sense or name in ("aliases.link_probability", "aliases.seen", "aliases.nil"):
            filler = np.broadcast_to(array[0], (len(keys), *array.shape[1:]))
            arrays[name] = np.insert(filler, np.repeat(places, senses) if is_sense else places, array, axis=0)
    arrays["aliases.key"] = np.insert(keys, places, real)
    arrays["aliases.directory"] = build_directory(arrays["aliases.key"])
    arrays["aliases.sense_bounds"] = bounds_of(np.insert(np.ones(len(keys), np.uint8), places, senses))
    arrays["aliases.prefixes"] = np.full(2 * count, 255, np.uint8)
    with locked(large):
        write_store(large, MODEL, stored.metadata, arrays)


def seconds_to_open(folder: Path) -> float:
    started = time.perf_counter()
    homonym.load(folder)
    return time.perf_counter() - started


def shared_megabytes(folder: Path, processes: int) -> tuple[float, float]:
    """The model's pages in processes that have read them all: the sum of what each has, and of each one's share."""
    command = [sys.executable, "-c", _READ_EVERY_PAGE, folder]
    readers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(processes)]
    for reader in readers:
        reader.stdout.readline()  # type: ignore[union-attr]
    totals, in_model = {"Rss:": 0.0, "Pss:": 0.0}, False
    for line in (line for reader in readers for line in Path(f"/proc/{reader.pid}/smaps").read_text().splitlines()):
        name, value = line.split()[:2]
        in_model = in_model if name.endswith(":") else str(folder) in line
        if in_model and name in totals:
            totals[name] += int(value) * 1024 / 1e6
    for reader in readers:
        reader.communicate(b"\n")
    return totals["Rss:"], totals["Pss:"]


def large_model(folder: Path, aliases: int) -> list[list[object]]:
    small, large = homonym.train(WIKI, folder / "small", method="prior").folder, folder / "large"
    pad_aliases(small, large, aliases)
    pairs = [(seconds_to_open(small), seconds_to_open(large)) for _ in range(51)]
    opening = [1000 * statistics.median(each) for each in zip(*pairs, strict=True)]
    resident, shared = shared_megabytes(large, 4)
    same = homonym.load(large).link(_SENTENCE) == homonym.load(small).link(_SENTENCE)
    return [
        [f"ms to open a small model, and one of {aliases:,} aliases", f"{opening[0]:.1f}, {opening[1]:.1f}"],
        ["both link a sentence alike", same],
        ["MB of it that four processes map, and that they hold together", f"{resident:,.0f}, {shared:,.0f}"],
    ]


def link(model: Path, path: Path, texts: list[str]) -> tuple[float, float]:
    """CPU seconds and peak megabytes, on one worker."""
    with path.open("w") as stream:
        stream.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cost = run([*HOMONYM, "link", model, path, "-o", path.with_suffix(".out"), "--workers", 1])
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, cost.megabytes


def long_input(model: Path, path: Path, texts: list[str]) -> list[list[object]]:
    endless = "\n\n".join(texts * (10**7 // sum(map(len, texts)) + 1))
    start_up = min(link(model, path, [_SENTENCE])[0] for _ in range(2))
    once, tenfold = (link(model, path, texts * times)[1] for times in (1, 10))
    (short, _), (long, memory) = (link(model, path, [endless[:size]]) for size in (10**6, 10**7))
    size = sum(map(len, texts)) / 1e6
    return [
        [f"peak MB for {size:.0f} MB of text, and for ten times that", f"{once:.0f}, {tenfold:.0f}"],
        ["CPU seconds for a document of 1 MB and of 10 MB", f"{short - start_up:.1f}, {long - start_up:.1f}"],
        ["peak MB for the document of 10 MB", f"{memory:,.0f}"],
    ]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", type=Path, help="to link with; by default one is trained on the sample")
    parser.add_argument("--aliases", type=int, default=20_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        model = options.model or folder / "model"
        if options.model is None:
            run([*HOMONYM, "train", options.data / "wiki" / "train.xml.bz2", "-o", model])
        texts = [document["text"] for document in homonym.read(options.data / "wiki" / "dev.jsonl.gz")]
        # A child's peak memory is never reported below its parent's, so the large arrays come last.
        rows = long_input(model, folder / "texts.jsonl", texts) + large_model(folder, options.aliases)
    print_table(["figure", "measured"], rows)


if __name__ == "__main__":
    main()
