"""How clustering scales. It needs Linux. Each part prints a table:

    sizes    runs of `cluster`: one worker against two, a million mentions against 100,000, and under --memory
    state    adding 100 documents to a large state, against a small one
    resolve  `resolve` under --memory at two sizes, with the model of the wiki dump

The mentions are the wiki dump's links, topped up with names found in its text. B³ is measured on the links.
A run is MENTIONSxWORKERS, or MENTIONSxWORKERSxMEMORY. `halvik200000` is that many invented mentions of one name, with a
bearer for every 50. Peak memory is the resident size, with the pages of mapped files. Private memory is without them.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import homonym
from benchmarks.cluster_sets import arguments, b3, disguised, labels_in, made
from benchmarks.measure import HOMONYM, print_table

_RUNS = ["100000x1", "100000x2", "1000000x2", "1000000x2x1GB", "halvik200000x2"]
_COSTS = ["seconds", "CPU seconds", "peak MB", "private MB"]
_REPEATS = 3


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    private_megabytes: float

    def cells(self) -> list[str]:
        return [f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}", *(f"{size:.0f}" for size in self[2:])]


def run(*command: object) -> Cost:
    """The kernel records the peak. Private memory is looked at 50 times a second."""
    started, sizes = time.perf_counter(), {"VmHWM": 0.0, "RssAnon": 0.0}
    process = subprocess.Popen([*HOMONYM, *map(str, command)], stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        # The peak that `wait4` gives starts from this process's own.
        for name, _, size in (
            line.partition(":") for line in Path(f"/proc/{process.pid}/status").read_text().split("\n")
        ):
            if name in sizes:
                sizes[name] = max(sizes[name], int(size.split()[0]) * 1024 / 1e6)
        time.sleep(0.02)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - started, ended[2].ru_utime + ended[2].ru_stime, *sizes.values())


def numbered(labels: list, rows: list[int]) -> list[int]:
    numbers = {}
    return [numbers.setdefault(labels[row], len(numbers)) for row in rows]


def sizes(given: argparse.Namespace, output: Path) -> None:
    rows = []
    for size, workers, *memory in (name.split("x") for name in given.runs):
        gold, blind = made(size, given.data, given.sets)
        cost = run("cluster", blind, "-o", output, "--workers", workers, *(["--memory", *memory] if memory else []))
        truth = labels_in(gold)
        links = [row for row, label in enumerate(truth) if label is not None]
        strings = [mention["text"].casefold() for d in homonym.read(output) for mention in d["mentions"]]
        scores = [b3(numbered(truth, links), numbered(labels, links)) for labels in (labels_in(output), strings)]
        label = f"{len(truth):,}" + " of one name" * size.startswith("halvik")
        rows.append([label, workers, "".join(memory), *cost.cells(), *scores])
    print_table(["mentions", "workers", "--memory", *_COSTS, "B³ F1", "by string"], rows)


def state(given: argparse.Namespace, output: Path) -> None:
    """The median of three runs, each on a new copy of the state."""
    articles, notes, copy = (
        made("added", given.data, given.sets)[1],
        output.with_name("notes.jsonl"),
        output.with_name("copy"),
    )
    openings = (article | {"mentions": article["mentions"][:5]} for article in homonym.read(articles))
    homonym.convert(
        (d | {"text": d["text"][: d["mentions"][-1]["end"] + 200]} for d in openings if d["mentions"]), notes
    )
    rows, smallest = [], {}
    for size in given.states:
        kept = output.with_name(f"state{size}")
        run("cluster", made(str(size), given.data, given.sets)[1], "--state", kept)
        for kind, added in ("articles", articles), ("openings of articles", notes):
            costs = []
            for _ in range(_REPEATS):
                shutil.copytree(kept, copy, copy_function=os.link)  # a state's files never change
                costs.append(run("cluster", added, "--state", copy, "-o", output))
                shutil.rmtree(copy)
            cost = Cost(*map(statistics.median, zip(*costs, strict=True)))
            ratio = cost.seconds / smallest.setdefault(kind, cost).seconds
            rows.append([f"100 {kind}", f"{len(labels_in(added)):,}", f"{size:,}", *cost.cells(), f"{ratio:.2f}"])
    print_table(
        ["added", "mentions", "to a state of", *_COSTS, "time, over the first"], sorted(rows, key=lambda row: row[0])
    )


def resolve(given: argparse.Namespace, output: Path) -> None:
    model, rows, first = given.model or output.with_name("model"), [], None
    if given.model is None:
        run("train", given.data / "wiki/train.xml.bz2", "-o", model)
    run("resolve", model, disguised(1000, given.data, given.sets), "-o", output)  # compiles the kernels
    for size in given.resolved:
        cost = run("resolve", model, disguised(size, given.data, given.sets), "-o", output, "--memory", given.memory)
        clustered, first = sum("cluster" in m for d in homonym.read(output) for m in d["mentions"]), first or cost
        rows.append([f"{size:,}", f"{clustered:,}", given.memory, *cost.cells(), f"{cost.seconds / first.seconds:.1f}"])
    print_table(["mentions", "clustered", "--memory", *_COSTS, "time, over the first"], rows)


def main() -> None:
    parser, parts = arguments(__doc__), {part.__name__: part for part in (sizes, state, resolve)}
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", nargs="+", default=_RUNS)
    parser.add_argument("--states", nargs="+", type=int, default=[10_000, 1_000_000], metavar="MENTIONS")
    parser.add_argument("--resolved", nargs="+", type=int, default=[1_000_000, 10_000_000], metavar="MENTIONS")
    parser.add_argument("--memory", default="1GB", help="for resolve")
    parser.add_argument("--model", type=Path, help="of the wiki dump, if it is trained already")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out.jsonl")
        run("cluster", given.data / "coref/john-smith.jsonl.gz", "-o", output)  # compiles the kernels
        for name in given.only:
            parts[name](given, output)


if __name__ == "__main__":
    main()
