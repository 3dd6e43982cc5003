"""Where the time of linking raw text goes: `python -m benchmarks.linking_stages MODEL DOCUMENTS`."""

import contextlib
import gc
import pkgutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import homonym
from benchmarks.measure import print_table

# A stage's time leaves out that of the stages inside it.
STAGES = {
    "tokens, aliases and bags of words": ["batch.read_texts"],
    "detecting spans": ["ranking.full.detect"],
    "proposing, screening and verifying spans": ["ranking.full.verify_spans"],
    "candidates by parts, and aligning names": [
        "candidates.proposals.parse_mentions",
        "candidates.proposals.find_bearers",
        "candidates.proposals.choose_bearers",
        "features.aligned.measure",
    ],
    "candidates by spelling": ["candidates.proposals.find_variants"],
    "other candidates, and the classifiers": ["ranking.full.Scene", "ranking.verifier.Scene"],
    "other local features": ["features.passes.measure_local"],
    "collective features": ["features.passes.measure_collective"],
    "packing features, and the networks": [
        "features.passes.pack",
        "ranking.full.score_rows",
        "ranking.verifier.score_rows",
    ],
    "answers": ["linker._answer"],
}
REST = "reading, writing and the rest"


def shares(model: Path, documents: Path) -> dict[str, float]:
    """Each stage's percentage of the CPU time, without start-up."""
    spent, inside = Counter(), [0.0]

    def timed(stage, function):
        def call(*arguments, **options):
            inside.append(0.0)
            started = time.thread_time()
            result = function(*arguments, **options)
            seconds = time.thread_time() - started
            spent[stage] += seconds - inside.pop()
            inside[-1] += seconds
            return result

        return call

    gc.set_threshold(100_000)  # as the command line does
    opened = homonym.load(model)
    opened.link(next(iter(homonym.read(documents)))["text"])
    with contextlib.ExitStack() as stack, tempfile.TemporaryDirectory() as scratch:
        for stage, names in STAGES.items():
            for name in (f"homonym.linking.{each}" for each in names):
                stack.enter_context(mock.patch(name, timed(stage, pkgutil.resolve_name(name))))
        started = time.process_time()
        homonym.link(opened, documents, Path(scratch, "out.jsonl"), workers=1)
        total = time.process_time() - started
    spent[REST] = total - spent.total()
    return {stage: 100 * spent[stage] / total for stage in (*STAGES, REST)}


if __name__ == "__main__":
    print_table(["stage", "%"], [[k, f"{v:.0f}"] for k, v in shares(*map(Path, sys.argv[1:])).items()])
