"""The default model's weights: three small networks, and what a user's annotations taught the name finder."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from homonym.coref.scoring.confidence import SCORE_FEATURES
from homonym.coref.scoring.features import BEARER_FEATURES, ENCODER_FEATURES, FEATURES
from homonym.errors import ModelError
from homonym.formats.options import ReadOptions
from homonym.formats.source import open_source
from homonym.kernels.compiled import Floats
from homonym.learn.features import Feature, by_name
from homonym.learn.mlp import Network, predict, sparse_inputs
from homonym.names.finding.adaptation import Adaptation, adaptation_from_json
from homonym.storage.files import PathLike, write_atomically
from homonym.storage.migration import migrate

DEFAULTS, ENCODER_DEFAULTS = (Path(__file__).with_name(name) for name in ("weights.json", "encoder-weights.json"))
_KIND, _VERSION = "clustering weights", 2
_FORMAT = f"homonym {_KIND}"
_REMEDY = "Make it with --learn-from LABELLED --save-weights FILE."
_LARGEST_LOG_ODDS = 1e4

# Each layer has a row for each input, and a last row of biases. The last layer gives log-odds.
Layers = tuple[Floats, ...]


class Weights(NamedTuple):
    factor: Layers  # from the FEATURES or the ENCODER_FEATURES: that two units are one entity
    bearers: Layers  # from the BEARER_FEATURES: that two documents mean the same by a name
    calibration: Layers  # from the SCORE_FEATURES: that a mention is in the right cluster
    threshold: float = 0.0  # log-odds above which two units attract at the last levels
    finder: Adaptation | None = None

    @property
    def need_encoder(self) -> bool:
        return len(self.factor[0]) > len(FEATURES) + 1

    def to_json(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "version": _VERSION,
            **_to_json(self.factor, ENCODER_FEATURES if self.need_encoder else FEATURES),
            "threshold": self.threshold,
            "bearers": _to_json(self.bearers, BEARER_FEATURES),
            "calibration": _to_json(self.calibration, SCORE_FEATURES),
            "finder": self.finder and self.finder.to_json(),
        }


@functools.cache
def default_weights() -> Weights:
    """`python -m tools.clusterer` fits them."""
    return _parse(msgspec.json.decode(DEFAULTS.read_bytes()), DEFAULTS)


@functools.cache
def encoder_weights() -> Weights:
    """The default ones for a run with an encoder."""
    return _parse(msgspec.json.decode(ENCODER_DEFAULTS.read_bytes()), ENCODER_DEFAULTS)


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
        with np.errstate(over="ignore"):
            stored = migrate(_KIND, int(stored["version"]), _VERSION, stored, {})[0]
            if stored.get("migrated"):  # it lacks what its release did not have
                stored = default_weights().to_json() | stored
            return _parse(stored, source)
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise ModelError(f"{source} is damaged: its weights are not all there. {_REMEDY}") from error


def save_weights(weights: Weights, path: PathLike) -> None:
    with write_atomically(path) as stream:
        stream.write(msgspec.json.encode(weights.to_json()) + b"\n")


def network_of(layers: Layers) -> Network:
    *hidden, output = layers
    if not hidden:  # x = max(0, x) - max(0, -x)
        hidden, output = [np.hstack([output, -output])], np.array([1, -1, 0], np.float32)
    return Network(tuple(hidden), output.ravel(), np.zeros(0, np.float32))


def log_odds(layers: Layers, features: Floats) -> Floats:
    odds = predict(network_of(layers), sparse_inputs(features))
    return np.fmin(np.fmax(odds, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS)  # wild weights can give NaN


def chances(layers: Layers, features: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds(layers, features) / 2), np.float32)


def _to_json(layers: Layers, features: Sequence[Feature]) -> dict[str, Any]:
    numbers = [[[float(str(weight)) for weight in row] for row in layer] for layer in layers]
    return {"features": [feature.name for feature in features], "layers": numbers}


def _parse(stored: dict[str, Any], source: PathLike) -> Weights:
    of_pairs = FEATURES if {each.name for each in FEATURES}.issuperset(stored["features"]) else ENCODER_FEATURES
    parts = (stored, of_pairs), (stored["bearers"], BEARER_FEATURES), (stored["calibration"], SCORE_FEATURES)
    factor, bearers, calibration = (_layers(part, features, source) for part, features in parts)
    if not abs(threshold := float(stored["threshold"])) < _LARGEST_LOG_ODDS:
        raise ValueError("the threshold is out of range")
    finder = None if stored["finder"] is None else adaptation_from_json(stored["finder"])
    return Weights(factor, bearers, calibration, threshold, finder)


def _layers(stored: dict[str, Any], features: Sequence[Feature], source: PathLike) -> Layers:
    """Any sizes will do, so that weights outlive a change of the default ones'."""
    known = {feature.name for feature in features}
    if unknown := [name for name in stored["features"] if name not in known]:
        raise ModelError(f"{source} has weights for a feature that is unknown, {unknown[0]!r}. Upgrade homonym.")
    first, *rest = (np.array(layer, np.float32) for layer in stored["layers"])
    layers = np.concatenate([by_name(first[:-1], stored["features"], features), first[-1:]]), *rest
    rows, columns = zip(*(layer.shape for layer in layers), strict=True)
    fits = [count - 1 for count in rows] == [len(features), *columns[:-1]] and columns[-1] == 1
    if not fits or not all(np.isfinite(layer).all() for layer in layers):
        raise ValueError("the layers do not fit")
    return layers
