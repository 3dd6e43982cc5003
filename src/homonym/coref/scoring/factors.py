"""The default model's factor: a small network from a pair's features to the log-odds that it is one entity."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from homonym.coref.scoring.features import COLUMN, FEATURES
from homonym.errors import ModelError
from homonym.formats.options import ReadOptions
from homonym.formats.source import open_source
from homonym.kernels.compiled import Floats
from homonym.learn.features import by_name
from homonym.learn.mlp import Network, dense_inputs, predict
from homonym.storage.files import PathLike, write_atomically
from homonym.storage.migration import migrate

_KIND, _VERSION = "clustering weights", 2
_FORMAT = f"homonym {_KIND}"
_REMEDY = "Make it with --learn-from LABELLED --save-weights FILE."
_LARGEST_LOG_ODDS = 1e4


class Weights(NamedTuple):
    """Each layer has a row for each input, and a last row of biases. The first one's inputs are the FEATURES."""

    layers: tuple[Floats, ...]
    threshold: float = 0.0  # log-odds above which two units attract at the last levels
    variant_cost: float = 0.0  # log-odds taken off when their names differ

    def network(self) -> Network:
        *hidden, output = self.layers
        if not hidden:  # x = max(0, x) - max(0, -x)
            hidden, output = [np.hstack([output, -output])], np.array([1, -1, 0], np.float32)
        return Network(tuple(hidden), output.ravel(), np.zeros(0, np.float32))

    def to_json(self) -> dict[str, Any]:
        layers = [[[float(f"{x:.9g}") for x in row] for row in layer.tolist()] for layer in self.layers]
        return {"format": _FORMAT, "version": _VERSION, "features": list(COLUMN)} | self._asdict() | {"layers": layers}


@functools.cache
def default_weights() -> Weights:
    """`benchmarks/cluster_weights.py` fits comparable ones."""
    return _parse(msgspec.json.decode(Path(__file__).with_name("weights.json").read_bytes()))


def load_weights(path: PathLike) -> Weights:
    with open_source(path, ReadOptions()) as source:
        content = source.text()
    try:
        stored = msgspec.json.decode(content)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ModelError(f"{path} does not hold clustering weights: it is not JSON ({error}). {_REMEDY}") from error
    return weights_from_json(stored, path)


def weights_from_json(stored: Any, source: PathLike) -> Weights:
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise ModelError(f"{source} does not hold clustering weights. {_REMEDY}")
    if stored.get("version") not in range(1, _VERSION + 1):
        raise ModelError(
            f"{source} has weights of version {stored.get('version')!r}, and this homonym reads up to {_VERSION}. "
            "Upgrade homonym."
        )
    try:
        stored = migrate(_KIND, int(stored["version"]), _VERSION, stored, {})[0]
        if unknown := [name for name in stored["features"] if name not in COLUMN]:
            raise ModelError(f"{source} has weights for a feature that is unknown, {unknown[0]!r}. Upgrade homonym.")
        with np.errstate(over="ignore"):
            weights = _parse(stored)
        # Any network will do, so that weights outlive a change of the default one's size.
        rows, columns = zip(*(layer.shape for layer in weights.layers), strict=True)
        fits = [count - 1 for count in rows] == [len(FEATURES), *columns[:-1]] and columns[-1] == 1
        fits &= abs(weights.threshold) + abs(weights.variant_cost) < _LARGEST_LOG_ODDS
    except (LookupError, TypeError, ValueError, OverflowError):
        fits = False
    if not fits or not all(np.isfinite(layer).all() for layer in weights.layers):
        raise ModelError(f"{source} is damaged: its weights are not all there. {_REMEDY}")
    return weights


def save_weights(weights: Weights, path: PathLike) -> None:
    with write_atomically(path) as stream:
        stream.write(msgspec.json.encode(weights.to_json()) + b"\n")


def log_odds(weights: Weights, features: Floats) -> Floats:
    odds = predict(weights.network(), dense_inputs(features))
    return np.fmin(np.fmax(odds, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS)  # wild weights can give NaN


def _parse(stored: dict[str, Any]) -> Weights:
    first, *rest = (np.array(layer, np.float32) for layer in stored["layers"])
    first = np.concatenate([by_name(first[:-1], stored["features"], FEATURES), first[-1:]])
    return Weights((first, *rest), float(stored["threshold"]), float(stored["variant_cost"]))
