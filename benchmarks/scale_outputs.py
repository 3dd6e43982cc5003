"""Kill a command while it writes, or fill its disk, for each kind of output and for review's decisions.

    unshare --mount python -m benchmarks.scale_outputs DATA [--only TEXT]

It needs root, for small file systems. `unshare` keeps them to this process.
"""

import contextlib
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import httpx

import homonym
from benchmarks.measure import HOMONYM, arguments, print_table
from benchmarks.scale_inputs import Inputs
from benchmarks.scale_network import await_true

_MENTIONS, _OLD_MENTIONS = 10_000, 500
_PAGE = 4096
# `<name` is that input of `scale_inputs`. The output's path follows.
_OUTPUTS = {
    "mentions.csv": "convert <results.jsonl -o",
    "mentions.xlsx": "convert <results.jsonl -o",
    "index.html": "index <results.jsonl -o",
    "index.xlsx": "index <results.jsonl -o",
    "graph.gexf": "graph <results.jsonl -o",
    "edition.xml": "convert <results.jsonl -o",
    "edition": "convert <results.jsonl --format tei -o",
    "matched.csv": "match <model <rows.csv --column name -o",
    "state": "cluster <letters.jsonl --state",
}

Content = dict[str, bytes]


@contextlib.contextmanager
def small_disk(parent: Path, size: int) -> Iterator[Path]:
    folder = tempfile.mkdtemp(dir=parent)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    try:
        yield Path(folder)
    finally:
        subprocess.run(["umount", folder], check=True)


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in files_in(folder))


def content(folder: Path, *, hidden: bool = True) -> Content:
    """A workbook also holds the time of its making, and a state is what its manifest lists."""
    found = {}
    for path in files_in(folder):
        if hidden or "/." not in f"/{path.relative_to(folder)}":
            is_workbook = path.suffix == ".xlsx" and zipfile.is_zipfile(path)
            whole = zipfile.Path(path, "xl/worksheets/sheet1.xml") if is_workbook else path
            found[str(path.relative_to(folder))] = whole.read_bytes()
    return found


class Output:
    """An old output, and a command that replaces it with a larger one."""

    def __init__(self, name: str, data: Path, folder: Path) -> None:
        self._name, self._folder = name, folder
        self._old, self._new = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(2))
        for place, mentions in ((self._old, _OLD_MENTIONS), (self._new, _MENTIONS)):
            inputs = Inputs(data, folder, mentions)
            self._words = [inputs.made(word[1:]) if word[0] == "<" else word for word in _OUTPUTS[name].split()]
            if place == self._new:
                self._with_old(place)
            self._run(place).check_returncode()

    def killed(self, rng: random.Random) -> str:
        """It dies after a random part of the output is written, and is then run again."""
        for _ in range(10):
            place = self._with_old(Path(tempfile.mkdtemp(dir=self._folder)))
            watched = place / self._name if self._name == "state" else place  # not its scratch folder
            point = bytes_in(watched) + rng.uniform(0, 0.5) * (bytes_in(self._new) - bytes_in(self._old))
            process = subprocess.Popen(self._command(place), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            await_true(lambda watched=watched, point=point: bytes_in(watched) > point, process)
            process.kill()
            process.wait()
            left, old, new = content(place, hidden=False), content(self._old), content(self._new)
            if not new.items() <= left.items():  # or the kill came too late
                break
        else:
            return "it was never killed in time"
        if self._name == "state":  # arrays that its manifest does not list are no part of it
            homonym.info(place / self._name, verify=True)
            left = {name: left.get(name) for name in old}
        if left != old:
            return "the old output has changed"
        is_new = self._run(place).returncode == 0 and content(place, hidden=self._name == "state") == new
        return "" if is_new else "the next run gives other files"

    def on_a_full_disk(self) -> str:
        """There is room for half of it."""
        with small_disk(self._folder, bytes_in(self._old) + bytes_in(self._new) // 2) as place:
            return self._fault(self._run(self._with_old(place)), place, str(place))

    def without_temporary_space(self) -> str | None:
        """None if it needs none."""
        place = self._with_old(Path(tempfile.mkdtemp(dir=self._folder)))
        with small_disk(self._folder, 4 * _PAGE) as temporary:
            outcome = self._run(place, TMPDIR=str(temporary))
        is_done = outcome.returncode == 0 and content(place) == content(self._new)
        return None if is_done else self._fault(outcome, place, "TMPDIR")

    def _fault(self, outcome: "subprocess.CompletedProcess[str]", place: Path, named: str) -> str:
        is_old = content(place, hidden=self._name != "state") == content(self._old)  # a state's run can be resumed
        return unclear(outcome, named) or ("" if is_old else "the folder is not as it was")

    def _with_old(self, place: Path) -> Path:
        return shutil.copytree(self._old, place, dirs_exist_ok=True)

    def _command(self, place: Path) -> list[object]:
        return [*HOMONYM, *self._words, place / self._name]

    def _run(self, place: Path, **variables: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(self._command(place), capture_output=True, text=True, env=os.environ | variables)


def unclear(outcome: "subprocess.CompletedProcess[str]", named: str) -> str:
    """What is wrong with the way it ended, if anything."""
    print(outcome.stderr, file=sys.stderr)
    errors = re.findall(r"(?m)^Error: .*", outcome.stderr)
    if outcome.returncode != 2 or len(errors) != 1 or re.search("Traceback|Exception", outcome.stderr):
        return f"exit code {outcome.returncode}, and {len(outcome.stderr.splitlines())} lines of messages"
    return "" if named in errors[0] and re.search("No space left|disk is full", errors[0]) else "it names no full place"


@contextlib.contextmanager
def reviewing(inputs: Inputs, decisions: Path) -> Iterator[tuple["subprocess.Popen[str]", httpx.Client]]:
    command = [*HOMONYM, "review", inputs.made("model"), inputs.made("letters.jsonl"), "--decisions", decisions]
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr:
                if url := re.search(r"http://127\.0\.0\.1:\d+", line):
                    break
                print(line, end="", file=sys.stderr)
            else:
                raise ChildProcessError("review does not start")
            with httpx.Client(base_url=url[0], timeout=60, trust_env=False) as client:
                yield server, client
        finally:
            server.kill()


def post(client: httpx.Client, decisions: Sequence[dict], rng: random.Random, note: int = 0) -> httpx.Response:
    return client.post("/api/decide", json={"decision": rng.choice(decisions) | {"note": "n" * note}})


def lost(confirmed: Sequence[str], inputs: Inputs, decisions: Path) -> str:
    """What a new start lacks."""
    with reviewing(inputs, decisions) as (_, client):
        lines = client.get("/api/progress").raise_for_status().json()["version"]
    kept = re.findall(r'"id": ?"(\w+)"', decisions.read_text())
    return "" if confirmed and set(confirmed) <= set(kept[:lines]) else "a confirmed answer is missing"


def is_torn(path: Path) -> bool:
    with path.open("rb", buffering=0) as stream:
        stream.seek(-1, os.SEEK_END)
        return stream.read(1) != b"\n"


def kill_reviews(inputs: Inputs, folder: Path, kills: int, rng: random.Random) -> tuple[str, str]:
    """At random while two clients answer, and every other time within a long line, such as a large merge makes."""
    decisions, confirmed, torn = folder / "answers.jsonl", list[str](), 0
    answers = list(map(json.loads, inputs.made("decisions.jsonl").read_text().splitlines()))

    def answer(client: httpx.Client, note: int) -> None:
        with contextlib.suppress(httpx.TransportError):
            while True:
                confirmed.append(post(client, answers, rng, note).raise_for_status().json()["id"])

    for number in range(kills):
        with reviewing(inputs, decisions) as (server, client):
            confirmed.append(post(client, answers, rng).raise_for_status().json()["id"])
            notes = [900_000] if number % 2 else [0, 0]
            threads = [threading.Thread(target=answer, args=(client, note)) for note in notes]
            for thread in threads:
                thread.start()
            deadline = time.monotonic() + (1 if number % 2 else rng.uniform(0.05, 0.5))
            while time.monotonic() < deadline and not (number % 2 and is_torn(decisions)):
                time.sleep(1e-5)
            server.kill()
            for thread in threads:
                thread.join()
        torn += is_torn(decisions)
    failure = f"`review` is killed {kills} times, {torn} of them within a line, among {len(confirmed)} answers"
    return failure, lost(confirmed, inputs, decisions) or ("" if torn else "no kill came within a line")


def fill_decisions(inputs: Inputs, folder: Path, rng: random.Random) -> str:
    """An answer is refused, and the next is taken once there is room."""
    answers = list(map(json.loads, inputs.made("decisions.jsonl").read_text().splitlines()))
    with small_disk(folder, 3 * _PAGE) as disk:
        (disk / "other").write_bytes(bytes(_PAGE))
        with reviewing(inputs, decisions := disk / "answers.jsonl") as (_, client):
            confirmed = []
            for reply in (post(client, answers, rng) for _ in itertools.count()):
                if reply.is_error:
                    break
                confirmed.append(reply.json()["id"])
            if "No space left" not in reply.text or str(decisions) not in reply.text:
                return f"the refusal is {reply.text[:100]!r}"
            if [json.loads(line)["id"] for line in decisions.read_text().splitlines()] != confirmed:
                return "the file has other answers than the confirmed ones"
            (disk / "other").unlink()
            confirmed.append(post(client, answers, rng).raise_for_status().json()["id"])
        return lost(confirmed, inputs, decisions)


def fill_other_places(data: Path, folder: Path) -> Iterator[tuple[str, str]]:
    """Scratch databases reach the disk only when they are large."""
    results, notes = Inputs(data, folder, 20 * _MENTIONS).made("results.jsonl"), folder / "notes.jsonl"
    notes.write_text("".join(f'{{"id": "note-{number:040}", "text": "Vellin"}}\n' for number in range(100_000)))
    for work, command in (
        ("200,000 mentions go into a table", ["convert", results, "-o", folder / "mentions.csv"]),
        ("100,000 documents are read", ["convert", notes, "-o", folder / "read.jsonl"]),
    ):
        with small_disk(folder, 4 * _PAGE) as disk:
            variables = os.environ | {"TMPDIR": str(disk)}
            outcome = subprocess.run([*HOMONYM, *command], capture_output=True, text=True, env=variables)
        yield f"the temporary folder fills while {work}", unclear(outcome, "TMPDIR")
    with small_disk(folder, 4 * _PAGE) as disk, (disk / "index.csv").open("wb") as stream:
        command = [*HOMONYM, "index", Inputs(data, folder, _MENTIONS).made("results.jsonl")]
        variables = os.environ | {"PYTHONUNBUFFERED": ""}
        outcome = subprocess.run(command, stdout=stream, stderr=subprocess.PIPE, text=True, env=variables)
    yield "the disk of standard output fills", unclear(outcome, "")


def try_failures(data: Path, folder: Path, kills: int, only: str) -> Iterator[tuple[str, str]]:
    """Each failure, and what went wrong in it."""
    rng = random.Random(0)
    for name in (name for name in _OUTPUTS if only in name):
        output = Output(name, data, folder)
        yield f"`{name}`: the command is killed", output.killed(rng)
        yield f"`{name}`: its disk fills", output.on_a_full_disk()
        if (fault := output.without_temporary_space()) is not None:
            yield f"`{name}`: the temporary folder fills", fault
    if only in "places":
        yield from fill_other_places(data, folder)
    if only in "review":
        inputs = Inputs(data, folder, _OLD_MENTIONS)
        yield "the disk of the decisions fills", fill_decisions(inputs, folder, rng)
        yield kill_reviews(inputs, folder, kills, rng)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=20, help="of review")
    parser.add_argument("--only", default="", help="an output's name, `review` or `places`")
    options, faults = parser.parse_args(), []
    print_table(["failure", "outcome"], [])
    with tempfile.TemporaryDirectory() as folder:
        for failure, fault in try_failures(options.data, Path(folder), options.kills, options.only):
            print(f"| {failure} | {fault or 'as expected'} |", flush=True)
            faults.append(fault)
    sys.exit(any(faults))


if __name__ == "__main__":
    main()
