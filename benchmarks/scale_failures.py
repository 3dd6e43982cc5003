"""Kill workers and clients on a real Dask cluster, and fill a disk. Each result is compared with a local run's.

It needs root, for network namespaces and a small file system. `scale_outputs` has the failures of other outputs.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import homonym
from benchmarks.measure import HOMONYM, arguments, blind, print_table, run
from benchmarks.scale_network import SCHEDULER, Network, await_true, open_network
from benchmarks.scale_training import first_parts, megabytes_in

_ON_A_FULL_DISK = """
folder=$1 size=$2 old=$3 dump=$4 work=${5:-$1}; shift 5
mount -t tmpfs -o "size=$size" tmpfs "$folder" && cp -r "$old" "$folder/model" || exit 1
"$@" train "$dump" -o "$folder/model" --method tsrl --seed 1 --work-dir "$work"
test $? = 2 && "$@" info "$folder/model" --verify >/dev/null && diff -r "$old" "$folder/model"
"""


def content(result: Path) -> bytes:
    return (result / "manifest.json" if result.is_dir() else result).read_bytes()


def is_decided(result: Path) -> bool:
    return any(mention.get("decided") for document in homonym.read(result) for mention in document["mentions"])


def start(network: Network, command: Sequence[object], output: Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        network.inside(*HOMONYM, *command, "-o", output, "--scheduler", SCHEDULER), stderr=subprocess.DEVNULL
    )


def survives_a_lost_worker(network: Network, command: Sequence[object], expected: Path, sign: str) -> bool:
    """A worker that is running a task dies, once a scratch file matches `sign`."""
    folder = Path(tempfile.mkdtemp(dir=expected.parent))
    client = start(network, command, folder / expected.name)
    busy = await_true(lambda: any(folder.rglob(sign)) and network.busy_workers(), client)
    if not busy:
        raise RuntimeError(f"{command[0]} ended, with code {client.returncode}, before a worker could be killed.")
    network.replace_worker(busy[0])
    same = client.wait() == 0 and content(folder / expected.name) == content(expected)
    network.await_workers()
    return same


def files_made(folder: Path) -> Iterator[Path]:
    """A file that each attempt makes under a random name would count again and again, and draw all the kills to it."""
    for path in folder.rglob("*"):
        if path.suffix == ".npy":
            yield Path(path.name)
        elif not any(part.endswith(".tmp") or part.startswith(".probe-") for part in path.relative_to(folder).parts):
            yield path


def kill_clients(network: Network, command: Sequence[object], expected: Path, kills: int) -> tuple[bool, int]:
    """Whether every run ended in the expected model with nothing left over, and how many runs there were.

    A client dies once the work has reached a random number of scratch files; its successor resumes.
    """
    rng, runs, same = random.Random(0), 0, True
    while kills:
        folder, seen, runs = Path(tempfile.mkdtemp(dir=expected.parent)), set[Path](), runs + 1
        while True:
            client, point = start(network, command, folder / "model"), len(seen) + rng.randint(1, 40)

            def has_reached(folder: Path = folder, seen: set[Path] = seen, point: int = point) -> bool:
                seen.update(files_made(folder))
                return len(seen) >= point

            if not (kills and await_true(has_reached, client)):
                break
            time.sleep(rng.uniform(0, 0.05))
            client.kill()
            if client.wait() >= 0:
                break
            kills -= 1
        same &= client.wait() == 0 and content(folder / "model") == content(expected) and not any(folder.rglob(".*"))
    return same, runs


def survives_a_full_disk(dump: Path, old: Path, room: float, work_dir: Path | None) -> bool:
    """Whether training ends with one clear error, and leaves the old model as it was."""
    values = [tempfile.mkdtemp(dir=old.parent), round((megabytes_in(old) + room) * 1e6), old, dump, work_dir or ""]
    command = ["unshare", "--mount", "sh", "-c", _ON_A_FULL_DISK, "sh", *map(str, values), *HOMONYM]
    outcome = subprocess.run(command, capture_output=True, text=True)
    print(outcome.stderr, file=sys.stderr)
    return outcome.returncode == 0 and "No space left" in outcome.stderr and "Traceback" not in outcome.stderr


def decisions_on(gold: Sequence[Path], output: Path) -> Path:
    """The right answer for one mention in fifty."""
    with output.open("w", encoding="utf-8") as stream:
        for document in homonym.read(gold):
            for mention in document["mentions"][::50]:
                said = {key: mention[key] for key in ("start", "end", "entity", "cluster") if key in mention}
                print(json.dumps({"document": document["id"], **said}), file=stream)
    return output


def try_failures(data: Path, folder: Path, network: Network, kills: int) -> Iterator[tuple[str, bool]]:
    dump = first_parts(data / "wiki" / "train.xml.bz2", folder / "dump.xml.bz2", 1)
    model, training = folder / "model", ["train", dump, "--method", "tsrl"]
    texts = blind(data / "wiki" / "dev.jsonl.gz", folder / "texts.jsonl", mentions=False)
    mentions = blind(data / "coref" / "ecb-dev.jsonl.gz", folder / "mentions.jsonl")
    gold = [data / "wiki" / "dev.jsonl.gz", data / "coref" / "ecb-dev.jsonl.gz"]
    decided = ["--decisions", decisions_on(gold, folder / "decisions.jsonl")]
    for command, expected, sign in (
        (training, model, "reading-contexts"),
        (["link", model, texts, texts], folder / "linked.jsonl", "linking"),
        (["cluster", mentions], folder / "clustered.jsonl", "checkpoint"),
        (["resolve", model, mentions], folder / "resolved.jsonl", "checkpoint"),
        (["link", model, texts, *decided], folder / "linked-decided.jsonl", "linking"),
        (["cluster", mentions, *decided], folder / "clustered-decided.jsonl", "checkpoint"),
        (["resolve", model, mentions, *decided], folder / "resolved-decided.jsonl", "checkpoint"),
    ):
        run([*HOMONYM, *command, "-o", expected])
        same = survives_a_lost_worker(network, command, expected, sign)
        if decided[0] in command:
            yield (
                f"a worker is killed during `{command[0]} --decisions`: the local result",
                same and is_decided(expected),
            )
        else:
            yield f"a worker is killed during `{command[0]}`: the local result", same
    for where, room, work_dir in (("scratch files", 10, None), ("the model", 0.3, folder / "scratch")):
        intact = survives_a_full_disk(dump, model, room, work_dir)
        yield f"the disk fills while writing {where}: a clear error, and the old model opens", intact
    same, runs = kill_clients(network, training, model, kills)
    yield f"the client is killed {kills} times in {runs} trainings: the local model", same


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=20, help="of the client")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open_network() as network:
        rows = list(try_failures(options.data, Path(folder), network, options.kills))
    print_table(["failure and expected outcome", "holds"], rows)
    sys.exit(not all(holds for _, holds in rows))


if __name__ == "__main__":
    main()
