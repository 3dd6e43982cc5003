"""Pickles made by the first release name their classes under `homonym.pipeline`. They are all public names."""

import sys

import homonym

for _name in ("model", "results", "solve"):
    sys.modules[f"{__name__}.{_name}"] = homonym
