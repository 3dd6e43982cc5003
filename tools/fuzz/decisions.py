"""A file of decisions, read and then applied by `resolve`."""

import contextlib
import functools
from pathlib import Path

import homonym
from homonym.errors import HomonymError
from homonym.reviewing.decisions import read_decisions
from tests.reviewing.village import ENTITIES, LETTERS
from tools.fuzz.mutation import mutate as mutate
from tools.fuzz.mutation import save

LONGEST = 3000

_SAMPLE = Path(__file__).parents[2] / "tests/stored/decisions.jsonl"


@functools.cache
def _model() -> homonym.Model:
    return homonym.train([], "model", entities=ENTITIES, workers=1)


def seeds() -> list[bytes]:
    return [_SAMPLE.read_bytes(), *_SAMPLE.read_bytes().splitlines()]


def attempt(data: bytes) -> None:
    path = save("decisions.jsonl", data)
    with contextlib.suppress(HomonymError):
        if read_decisions([path]):
            homonym.resolve(_model(), LETTERS, decisions=path, workers=1)
