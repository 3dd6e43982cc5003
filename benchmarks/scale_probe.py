"""Run a homonym command, and note what its own process did: `python -m benchmarks.scale_probe REPORT COMMAND...`."""

import atexit
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import Cost, run


class Client(NamedTuple):
    cpu_seconds: float
    parallel_seconds: float  # spent in stages of more than one task
    read_megabytes: float
    written_megabytes: float


def probe(command: Sequence[object], prefix: Sequence[str] = ()) -> tuple[Cost, Client]:
    with tempfile.NamedTemporaryFile() as report:
        cost = run([*prefix, sys.executable, "-m", "benchmarks.scale_probe", report.name, *command])
        return cost, Client(*json.load(report))


def main() -> None:
    from homonym.apps import cli
    from homonym.runtime.dask import Cluster

    report, stages, plain_map = Path(sys.argv.pop(1)), list[tuple[float, float]](), Cluster.map

    def timed_map(self: Cluster, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        started, tasks = time.perf_counter(), 0
        for result in plain_map(self, function, items):
            tasks += 1
            yield result
        if tasks > 1:
            stages.append((started, time.perf_counter()))

    def write_report() -> None:
        parallel = reached = 0.0
        for start, stop in sorted(stages):  # one stage may feed another
            parallel, reached = parallel + max(stop - max(start, reached), 0), max(stop, reached)
        counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
        megabytes = (int(counts[name]) / 1e6 for name in ("rchar", "wchar"))
        report.write_text(json.dumps(Client(time.process_time(), parallel, *megabytes)))

    Cluster.map = timed_map  # type: ignore[method-assign]
    atexit.register(write_report)
    cli.main()


if __name__ == "__main__":
    main()
