"""Training's time, memory and scratch space: with one and two workers, on ten times the dump, and on Dask."""

import bz2
import contextlib
import itertools
import resource
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import HOMONYM, arguments, print_table, run
from benchmarks.scale_network import SCHEDULER, open_network
from benchmarks.scale_probe import Client, probe
from homonym.formats.mediawiki.dump import split_dump

PARTS = ("sample", "full", "large", "dask")


class Training(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    scratch_megabytes: float
    model_megabytes: float
    manifest: bytes  # it holds the checksum of every file
    client: Client | None = None  # on Dask


class Directing(NamedTuple):
    """What a run on Dask takes beyond a tiny one."""

    serial_seconds: float  # outside the stages that have several tasks
    cpu_seconds: float  # of the client or of the scheduler, whichever is busier
    read_megabytes: float  # by the client
    received_megabytes: float  # by both


def first_parts(dump: Path, output: Path, count: int) -> Path:
    """Cut a multistream dump short."""
    *_, last = itertools.islice(split_dump(dump), count)
    with dump.open("rb") as stream:
        output.write_bytes(stream.read(last.start + last.size) + bz2.compress(b"</mediawiki>\n") * (not last.last))
    return output


def megabytes_in(folder: Path) -> float:
    with contextlib.suppress(FileNotFoundError):  # scratch files come and go
        return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    return 0


def train(dump: Path, method: str, *options: object, prefix: Sequence[str] = ()) -> Training:
    with tempfile.TemporaryDirectory() as name:
        model, scratch, sizes, done = Path(name, "model"), Path(name, "scratch"), [0.0], threading.Event()

        def watch() -> None:
            pause = 0.5
            while not done.wait(pause):
                started = time.thread_time()
                sizes.append(megabytes_in(scratch))
                pause = max(0.5, 100 * (time.thread_time() - started))  # two workers leave no core for watching

        threading.Thread(target=watch, daemon=True).start()
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = ["train", dump, "-o", model, "--method", method, "--work-dir", scratch, *options]
        cost, client = probe(command, prefix) if prefix else (run([*HOMONYM, *command]), None)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        done.set()
        manifest = (model / "manifest.json").read_bytes()
        return Training(cost.seconds, cpu, cost.megabytes, max(sizes), megabytes_in(model), manifest, client)


def twice_at_once(dump: Path) -> float:
    """Seconds for two processes that share nothing but the machine, which no pair of workers can beat."""
    with ThreadPoolExecutor(2) as pool:
        return max(cost.seconds for cost in pool.map(run, [["bzip2", "-dc", dump]] * 2))


def train_on_dask(dump: Path, small: Path) -> tuple[Training, Directing]:
    """The CPU time is that of all processes, and the memory that of the largest."""
    with open_network() as network:
        options = ("--scheduler", SCHEDULER, "--memory", "1GB")
        train(small, "tsrl", *options, prefix=network.inside())  # the workers load their kernels
        tiny = train(small, "tsrl", *options, prefix=network.inside())
        before, traffic = network.cpu_seconds(), network.scheduler_megabytes()
        result = train(dump, "tsrl", *options, prefix=network.inside())
        cpu = [after - start for after, start in zip(network.cpu_seconds(), before, strict=True)]
        assert result.client and tiny.client
        directing = Directing(
            max(result.seconds - result.client.parallel_seconds - (tiny.seconds - tiny.client.parallel_seconds), 0),
            max(result.client.cpu_seconds - tiny.client.cpu_seconds, cpu[0]),
            result.client.read_megabytes - tiny.client.read_megabytes,
            network.scheduler_megabytes() - traffic,
        )
        peak = max(result.megabytes, *network.peak_megabytes())
        return result._replace(cpu_seconds=result.cpu_seconds + sum(cpu), megabytes=peak), directing


def project(sample: Training, large: Training, dask: Training, directing: Directing) -> list[list[object]]:
    """English Wikipedia is 100 times the large dump. Sizes and time follow the power law through both runs, and time
    is no better than linear. The other stages share the cores, but go no faster than their tasks can be handed out."""

    def growth(field: str) -> float:
        return float(getattr(large, field) / getattr(sample, field)) ** 2

    def hours(cores: int) -> float:
        shared = max(2 * (dask.seconds - directing.serial_seconds) / cores, directing.cpu_seconds)
        return max(growth("cpu_seconds"), 100) * (directing.serial_seconds + shared) / 3600

    scratch = max(growth("scratch_megabytes"), 100) * large.scratch_megabytes
    sizes = [f"{size / 1000:,.0f}" for size in (scratch, growth("model_megabytes") * large.model_megabytes)]
    return [[cores, f"{hours(cores):.1f}", *sizes] for cores in (2, 32, 256)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--large", type=Path, help="a dump from benchmarks.grow_dump; by default one is made")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="dask needs root")
    options = parser.parse_args()
    sample, runs, figures = options.data / "wiki" / "train.xml.bz2", dict[str, Training](), []
    with tempfile.TemporaryDirectory() as scratch:
        large, small = options.large or Path(scratch, "large.xml.bz2"), first_parts(sample, Path(scratch, "small"), 1)
        if options.large is None and {"large", "dask"} & set(options.only):
            run([sys.executable, "-m", "benchmarks.grow_dump", options.data, "-o", large])
        train(small, "full" if "full" in options.only else "tsrl")  # compiles the kernels
        peer = run(["bzip2", "-dc", sample]).seconds
        if "sample" in options.only:
            rounds = [[train(sample, "tsrl", "--workers", n, "--memory", "2GB") for n in (1, 2)] for _ in range(3)]
            one, two = (sorted(each, key=lambda each: each.seconds)[1] for each in zip(*rounds, strict=True))
            runs |= {"`tsrl`, one worker": one, "`tsrl`": two}
            figures.append([f"`tsrl` over `bzip2 -dc` ({peer:.1f} s)", f"{two.seconds / peer:.1f}"])
            figures.append(["speed of two workers over one", f"{one.seconds / two.seconds:.2f}"])
            figures.append(["cores that the two keep busy", f"{two.cpu_seconds / two.seconds:.2f}"])
            figures.append(["speed of two `bzip2 -dc` at once over one", f"{2 * peer / twice_at_once(sample):.2f}"])
            figures.append(["the same model from both", one.manifest == two.manifest])
        if "full" in options.only:
            full = runs["`full`, `--memory 1GB`"] = train(sample, "full", "--workers", 2, "--memory", "1GB")
            figures.append([f"`full` over `bzip2 -dc` ({peer:.1f} s)", f"{full.seconds / peer:.1f}"])
        if "large" in options.only:
            threads = runs["`tsrl`, large dump"] = train(large, "tsrl", "--workers", 2, "--memory", "2GB")
            if "sample" in options.only:
                figures.append(["time of the large dump over the sample", f"{threads.seconds / two.seconds:.1f}"])
        if "dask" in options.only:
            dask, directing = train_on_dask(large, small)
            runs["`tsrl`, large dump, Dask"] = dask
            figures.append(["MB that the scheduler and the client received", f"{directing.received_megabytes:.0f}"])
            figures.append(["MB that the client read, beyond its start", f"{directing.read_megabytes:.0f}"])
            figures.append(["seconds on Dask with one task or none", f"{directing.serial_seconds:.1f}"])
            figures.append(["CPU seconds of the client or scheduler, the busier", f"{directing.cpu_seconds:.1f}"])
            if "large" in options.only:
                figures.append(["time on Dask over two threads", f"{dask.seconds / threads.seconds:.2f}"])
                figures.append(["the same model from Dask and threads", dask.manifest == threads.manifest])
    header = ["run", "seconds", "CPU seconds", "peak MB", "scratch MB", "model MB"]
    print_table(header, [[name, *(f"{value:,.0f}" for value in each[:5])] for name, each in runs.items()])
    print()
    print_table(["figure", "measured"], figures)
    if {"sample", "large", "dask"} <= set(options.only):
        print()
        header = ["cores, projected for English Wikipedia", "hours", "scratch GB", "model GB"]
        print_table(header, project(two, threads, dask, directing))


if __name__ == "__main__":
    main()
