"""From each released format to the next. Opening migrates in memory, and only a change writes the result.

A step works on metadata and arrays alone, and imports nothing that a later release could change. What its format left
implicit, such as the order of the features, is frozen in `format-N.json`.
"""

import functools
import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Metadata = dict[str, Any]
Arrays = dict[str, NDArray[Any]]
Step = Callable[[Metadata, Arrays], tuple[Metadata, Arrays]]


@functools.cache
def _implicit(version: int) -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name(f"format-{version}.json").read_bytes()))


def _model_1(metadata: Metadata, arrays: Arrays) -> tuple[Metadata, Arrays]:
    """The rankers' features get their names, and the model its own copy of the default weights."""
    if metadata["method"] != "full":
        return metadata, arrays
    implicit, arrays = _implicit(1)["model"], dict(arrays)
    for name in {"profiles.title_key", "added.profiles.title_key"} & arrays.keys():
        arrays[name] = arrays[name].view(np.uint32)[::2]  # the lower halves, still mapped
    names, count = implicit["features"], len(arrays["ranker.local.linear"])
    # The local ranker had rows for its own features only, which came first.
    for name in ("ranker.local.hidden", "ranker.local.linear"):
        arrays[name] = np.insert(arrays[name], [count] * (len(names) - count), 0, axis=0)
    arrays["ranker.learned"] = np.count_nonzero(arrays["ranker.local.hidden"][:-1], axis=1) > 0
    for ranker, own in (("local", names[:count]), ("collective", names[count:])):
        plain, listed = (
            np.array([implicit["default_weights"][each].get(name, 0) * (name in own) for name in names], np.float32)
            for each in ("plain", "beside_a_list")
        )
        # A mention with a list had other linear weights. Two units, which only a list opens, add the difference.
        hidden, output = np.zeros((len(names) + 1, 64), np.float32), np.zeros(64, np.float32)
        hidden[:-1, 0], hidden[:-1, 1], output[:2] = listed - plain, plain - listed, (1, -1)
        hidden[names.index("has_list"), :2], hidden[-1, :2] = 128, -128
        for name, array in (("hidden", hidden), ("output", output), ("linear", plain)):
            arrays[f"defaults.{ranker}.{name}"] = array
    return metadata | {"features": names}, arrays


def _weights_1(weights: Metadata, arrays: Arrays) -> tuple[Metadata, Arrays]:
    """Learned weights carry over: each feature that is gone is `replaced` by a sum of present ones and a constant, "".

    The default weights relied on the size of the collection, which gave wrong results. They give way to the present
    ones, as does every part that `migrated` weights lack.
    """
    implicit, rest = _implicit(1)["clustering weights"], {"format": weights["format"], "version": 2, "migrated": True}
    if hashlib.sha256(json.dumps(weights["layers"]).encode()).hexdigest() == implicit["defaults"]:
        return rest | {"threshold": weights["threshold"]}, arrays
    first, *others = weights["layers"]
    rows = {"": np.array(first[-1], np.float64)}
    for old, row in zip(implicit["features"], first[:-1], strict=True):
        for new, factor in implicit["replaced"].get(old, {old: 1}).items():
            rows[new] = rows.get(new, 0) + factor * np.array(row, np.float64)
    biases = rows.pop("")
    layers = [np.stack([*rows.values(), biases]).round(6).tolist(), *others]
    return rest | {"features": list(rows), "layers": layers, "threshold": weights["threshold"]}, arrays


def _state_1(metadata: Metadata, arrays: Arrays) -> tuple[Metadata, Arrays]:
    """The frames take the channel of the names' words, which the aligner has no use for. Types are not known yet."""
    settings, arrays = metadata["settings"], dict(arrays)
    if "weights" in settings:
        settings = settings | {"weights": _weights_1(settings["weights"], {})[0]}
    bounds, terms, frames = arrays["bags.bounds"], arrays["bags.terms"], arrays.pop("bags.frames")
    kept, count = terms >> 28 != 6, len(frames)
    bounds = np.append(0, np.cumsum(kept))[bounds]
    ends = np.repeat(bounds[1:], frames.shape[1])
    del arrays["mentions.loose"]
    arrays |= {
        "bags.bounds": bounds + np.arange(count + 1) * frames.shape[1],
        "bags.terms": np.insert(terms[kept], ends, frames.ravel() | 6 << 28),
        "bags.counts": np.insert(arrays["bags.counts"][kept], ends, 1),
        "mentions.types": np.zeros((count, 4), np.uint8),
        "mentions.own_type.bounds": np.zeros(count + 1, np.int64),
        "mentions.own_type.values": np.zeros(0, np.uint8),
    }
    return metadata | {"settings": settings} | _implicit(1)["clustering state"], arrays


# By the kind of folder or file, and the version that a step starts from.
MIGRATIONS: dict[tuple[str, int], Step] = {
    ("model", 1): _model_1,
    ("clustering weights", 1): _weights_1,
    ("clustering state", 1): _state_1,
}


def migrate(kind: str, version: int, newest: int, metadata: Metadata, arrays: Arrays) -> tuple[Metadata, Arrays]:
    for start in range(version, newest):
        metadata, arrays = MIGRATIONS[kind, start](metadata, arrays)
    return metadata, arrays
