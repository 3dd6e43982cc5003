"""Describe what a stored folder holds."""

from typing import Any

import numpy as np

from homonym.coref.state.segments import row_bounds, verdicts_at
from homonym.coref.state.stored import STATE, open_state, reading
from homonym.model.model import Model, load
from homonym.storage.files import PathLike
from homonym.storage.store import holds
from homonym.storage.tables import distinct


def info(model: PathLike | Model, *, verify: bool = False) -> dict[str, Any]:
    """Describe a model or a clustering state. With `verify`, every file's checksum is checked first."""
    if isinstance(model, Model) or not holds(model, STATE):
        return load(model).info(verify=verify)
    kept = open_state(model)
    state = kept.stored
    if verify:
        state.verify()
    with reading(kept):
        clusters = verdicts_at(kept.segments, np.arange(row_bounds(kept.segments)[-1])).cluster
    return {
        "kind": "state",
        "format_version": state.version,
        "mentions": len(clusters),
        "clusters": len(distinct(clusters)),
        "bytes": sum(entry["bytes"] for entry in state.entries.values()),
        "settings": {name: value for name, value in state.metadata["settings"].items() if name != "weights"},
    }
