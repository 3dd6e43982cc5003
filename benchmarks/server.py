"""The server under concurrent clients, against `homonym link` on the same documents of 500 words."""

import asyncio
import collections
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

import homonym
from benchmarks.measure import HOMONYM, arguments, print_table, run

WORDS = 500
WARM_UP = 10  # seconds, in which the server starts its linking processes
LONG_CHARACTERS = 1_900_000


@dataclass
class Load:
    statuses: collections.Counter = field(default_factory=collections.Counter)
    latencies: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    seconds: float = 0
    cpu_seconds: float = 0  # of the server and its linking processes
    client_seconds: float = 0  # of CPU


class Connection:
    """A bare HTTP/1.1 client. It shares the machine with the server, and httpx would take most of a core."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    @classmethod
    async def open(cls, port: int) -> "Connection":
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def ask(self, request: bytes) -> tuple[int, float]:
        started = time.perf_counter()
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        await self.reader.readexactly(int(head.lower().partition(b"content-length:")[2].split()[0]))
        return int(head.split()[1]), time.perf_counter() - started


def post(text: str) -> bytes:
    body = json.dumps({"text": text}).encode()
    return b"POST /link HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
        len(body),
        body,
    )


def cpu_seconds_of(processes: list[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes)


async def apply_load(port: int, server: psutil.Process, texts: list[str], clients: int, seconds: float) -> Load:
    load, requests = Load(), itertools.cycle([post(text) for text in texts])
    started, own, cpu = time.perf_counter(), time.process_time(), cpu_seconds_of([server, *server.children()])

    async def client() -> None:
        connection = await Connection.open(port)
        while time.perf_counter() < started + seconds:
            status, latency = await connection.ask(next(requests))
            load.statuses[status] += 1
            load.latencies.append(latency)
        connection.writer.close()

    running = asyncio.gather(*(client() for _ in range(clients)))
    while not (await asyncio.wait([running], timeout=seconds / 12))[0]:
        # A page that processes share counts once.
        load.megabytes.append(sum(each.memory_full_info().pss for each in (server, *server.children())) / 1e6)
    await running
    load.seconds, load.client_seconds = time.perf_counter() - started, time.process_time() - own
    load.cpu_seconds = cpu_seconds_of([server, *server.children()]) - cpu
    return load


async def health_beside(port: int, text: str) -> tuple[int, float, float]:
    """A long request's status and time, and the slowest answer of /health meanwhile."""
    linking, checking = await Connection.open(port), await Connection.open(port)
    long, slowest = asyncio.create_task(linking.ask(post(text))), 0.0
    while not (await asyncio.wait([long], timeout=0.01))[0]:
        slowest = max(slowest, (await checking.ask(b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n"))[1])
    return *long.result(), slowest


def batch_rate(model: Path, texts: list[str], count: int, folder: Path) -> tuple[float, float]:
    """Documents a second, and a second of CPU. Start-up is taken off, as the server's is."""
    costs = []
    for size in (1, 1, count + 1):  # the first run may compile
        homonym.convert(
            ({"text": text} for text in itertools.islice(itertools.cycle(texts), size)), folder / "in.jsonl"
        )
        before = sum(psutil.Process().cpu_times()[2:4])
        seconds = run([*HOMONYM, "link", model, folder / "in.jsonl"]).seconds
        costs.append((seconds, sum(psutil.Process().cpu_times()[2:4]) - before))
    return count / (costs[2][0] - costs[1][0]), count / (costs[2][1] - costs[1][1])


def measure(model: Path, texts: list[str], clients: int, seconds: float, folder: Path) -> list[tuple[str, str]]:
    command = [*HOMONYM, "serve", str(model), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Serving"))
            port, server = int(line.split("127.0.0.1:")[1].partition("/")[0]), psutil.Process(process.pid)
            asyncio.run(apply_load(port, server, texts, clients, WARM_UP))
            load = asyncio.run(apply_load(port, server, texts, clients, seconds))
            long_text = ("\n".join(texts) * 10)[:LONG_CHARACTERS]
            status, long_seconds, slowest = asyncio.run(health_beside(port, long_text))
        finally:
            process.terminate()
    served = load.statuses[200]
    batch, batch_per_cpu = batch_rate(model, texts, max(served // 2, 1000), folder)
    rate, rate_per_cpu = served / load.seconds, served / load.cpu_seconds
    quarter = len(load.megabytes) // 4
    memory = [max(load.megabytes[part * quarter : (part + 1) * quarter]) for part in range(4)]
    percentiles = statistics.quantiles(load.latencies, n=100)
    return [
        ("requests, errors", f"{load.statuses.total():,}, {load.statuses.total() - served + (status != 200)}"),
        ("documents a second: server, batch", f"{rate:,.0f}, {batch:,.0f} (ratio {rate / batch:.2f})"),
        (
            "the same per CPU second",
            f"{rate_per_cpu:,.0f}, {batch_per_cpu:,.0f} (ratio {rate_per_cpu / batch_per_cpu:.2f})",
        ),
        (
            "cores used: server, clients",
            f"{load.cpu_seconds / load.seconds:.2f}, {load.client_seconds / load.seconds:.2f}",
        ),
        ("latency: median, 99th percentile", f"{1e3 * percentiles[49]:.0f} ms, {1e3 * percentiles[98]:.0f} ms"),
        ("memory of all its processes, by quarter", ", ".join(f"{peak:.0f}" for peak in memory) + " MB"),
        (f"slowest /health beside {len(long_text):,} characters", f"{1e3 * slowest:.0f} ms of {long_seconds:.1f} s"),
    ]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", type=Path, help="default: `full`, trained on the wiki sample")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    articles = [document["text"].split(" ") for document in homonym.read(options.data / "wiki" / "dev.jsonl.gz")]
    texts = [" ".join(words[at : at + WORDS]) for words in articles for at in range(0, len(words) - WORDS, WORDS)]
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or Path(scratch) / "model"
        if options.model is None:
            run([*HOMONYM, "train", options.data / "wiki" / "train.xml.bz2", "-o", model])
        print_table(["figure", "measured"], measure(model, texts, options.clients, options.seconds, Path(scratch)))


if __name__ == "__main__":
    main()
