"""Fuzz a parser with atheris. Any input must give a result or a HomonymError, and soon.

    python -m tools.fuzz TARGET [--seconds 600] [--folder DIR]
    python -m tools.fuzz TARGET --replay DIR/TARGET/findings/NAME

The run goes on after a finding, and keeps the first input of each kind. A later run with the same folder starts from
this one's corpus. Kernels check their bounds, but atheris cannot see their branches. With NUMBA_DISABLE_JIT=1 they run
as Python, which is slow, but then coverage guides it through them.
"""

import argparse
import hashlib
import importlib
import os
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import atheris

import homonym

TARGETS = (
    *("wikitext", "dump", "wikidata", "problems", "annotations", "tables", "stored"),
    *("prose", "tei", "vocabularies", "names", "decisions"),
)

_SLOW_SECONDS = 3
_HANG_SECONDS = 120
_HAS_KERNELS = re.compile(r"^@\w*(kernel|helper)|numba", re.MULTILINE)
_PACKAGE = Path(homonym.__file__).parent


class Target(NamedTuple):
    """What each target's module defines. It runs in a scratch folder."""

    seeds: Callable[[], Iterable[bytes]]
    attempt: Callable[[bytes], None]
    mutate: Callable[[bytes, int, int], bytes] | None
    longest: int


def load(name: str) -> Target:
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    modules = {".".join(p.relative_to(_PACKAGE.parent).with_suffix("").parts): p for p in _PACKAGE.rglob("*.py")}
    compiled = [module for module, path in modules.items() if _HAS_KERNELS.search(path.read_text())]
    # Numba cannot compile instrumented code. The hook stays, for modules that are imported on use.
    atheris.instrument_imports(["homonym"], [] if os.environ.get("NUMBA_DISABLE_JIT") else compiled).__enter__()
    module = importlib.import_module(f"tools.fuzz.{name}")
    return Target(module.seeds, module.attempt, getattr(module, "mutate", None), module.LONGEST)


class Run:
    """Counts CPU time, not wall time, and sorts failures into kinds by where they were raised."""

    def __init__(self, target: Target, seconds: float, findings: Path) -> None:
        self._target, self._findings = target, findings
        self._seconds, self._start = seconds, time.process_time()
        self._inputs, self._kinds = 0, Counter[str]()

    def __call__(self, data: bytes) -> None:
        before = time.process_time()
        try:
            self._target.attempt(data)
        except Exception as error:
            ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "-packages" not in frame.filename]
            self._note(f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].name}", data, error)
        now = time.process_time()
        if now - before > _SLOW_SECONDS:
            self._note(f"slow-{hashlib.sha256(data).hexdigest()[:8]}", data, f"{now - before:.0f} s")
        self._inputs += 1
        if now - self._start > self._seconds:
            print(f"{self._inputs:,} inputs in {now - self._start:.0f} s of CPU. Findings: {dict(self._kinds)}")
            sys.stdout.flush()
            os._exit(bool(self._kinds))  # libFuzzer has no other way to stop

    def _note(self, kind: str, data: bytes, cause: object) -> None:
        self._kinds[kind] += 1
        if self._kinds[kind] == 1:
            (self._findings / kind).write_bytes(data)
            print(f"Finding: {self._findings / kind}: {str(cause)[:200]!a}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--folder", type=Path, help="for the corpus and the findings; a new one by default")
    parser.add_argument("--replay", type=Path, help="try this one input")
    arguments = parser.parse_args()
    replayed = arguments.replay and arguments.replay.read_bytes()
    home = (arguments.folder or Path(tempfile.mkdtemp(prefix="fuzz-"))).absolute() / arguments.target
    corpus, findings, scratch = home / "corpus", home / "findings", home / f"scratch-{os.getpid()}"
    for folder in (corpus, findings, scratch):
        folder.mkdir(parents=True, exist_ok=True)
    target = load(arguments.target)
    os.chdir(scratch)
    warnings.simplefilter("ignore")
    seeds = list(target.seeds())
    if replayed is not None:
        target.attempt(replayed)
        return
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
        target.attempt(seed)  # compiling must not count as a hang
    flags = [f"-timeout={_HANG_SECONDS}", f"-max_len={target.longest}", f"-artifact_prefix={findings}/"]
    mutator = {"custom_mutator": target.mutate} if target.mutate else {}
    run = Run(target, arguments.seconds, findings)
    atheris.Setup([sys.argv[0], *flags, "-len_control=0", "-verbosity=0", str(corpus)], run, **mutator)
    atheris.Fuzz()


main()
