"""From each released format to the next. Opening migrates in memory, and only a change writes the result.

A step works on metadata and arrays alone, and imports nothing that a later release could change. What its format left
implicit, such as the order of the features, is frozen in `format-N.json`.
"""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Metadata = dict[str, Any]
Arrays = dict[str, NDArray[Any]]
Step = Callable[[Metadata, Arrays], tuple[Metadata, Arrays]]


@functools.cache
def _implicit(version: int) -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name(f"format-{version}.json").read_bytes()))


def _model_1(metadata: Metadata, arrays: Arrays) -> tuple[Metadata, Arrays]:
    """The ranker's features get their names, and the model its own copy of the default weights."""
    return (metadata | _implicit(1)["model"] if metadata["method"] == "full" else metadata), arrays


# By the kind of folder, and the version that a step starts from.
MIGRATIONS: dict[tuple[str, int], Step] = {
    ("model", 1): _model_1,
}
