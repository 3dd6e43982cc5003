"""Give every name in a pile of text an identity. This module is the whole public API; all others are private."""

import importlib
from typing import TYPE_CHECKING

from homonym._version import VERSION

__version__ = VERSION

# Imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "HomonymError": "errors",
    "HomonymWarning": "errors",
    "InputError": "errors",
    "ModelError": "errors",
    "SettingsError": "errors",
    "show_progress": "runtime.progress",
    "ReadOptions": "formats.options",
    "read": "formats.documents",
    "convert": "verbs.convert",
    "train": "verbs.train",
    "Model": "model.model",
    "load": "model.model",
    "info": "verbs.info",
    "link": "verbs.link",
    "add": "verbs.add",
    "cluster": "verbs.cluster",
    "Clustering": "verbs.cluster",
    "hide_names": "verbs.hide_names",
    "serve": "apps.server",
    "resolve": "verbs.resolve",
    "match": "verbs.match",
    "review": "verbs.review",
    "evaluate": "verbs.evaluate",
    "solve": "verbs.solve",
    "Solution": "verbs.solve",
    "FactorModel": "infer.custom",
    "Results": "formats.results",
    "report": "apps.report",
    "index": "verbs.index",
    "graph": "verbs.graph",
}

if TYPE_CHECKING:
    from homonym.apps.report import report as report
    from homonym.apps.server import serve as serve
    from homonym.errors import HomonymError as HomonymError
    from homonym.errors import HomonymWarning as HomonymWarning
    from homonym.errors import InputError as InputError
    from homonym.errors import ModelError as ModelError
    from homonym.errors import SettingsError as SettingsError
    from homonym.formats.documents import read as read
    from homonym.formats.options import ReadOptions as ReadOptions
    from homonym.formats.results import Results as Results
    from homonym.infer.custom import FactorModel as FactorModel
    from homonym.model.model import Model as Model
    from homonym.model.model import load as load
    from homonym.runtime.progress import show_progress as show_progress
    from homonym.verbs.add import add as add
    from homonym.verbs.cluster import Clustering as Clustering
    from homonym.verbs.cluster import cluster as cluster
    from homonym.verbs.convert import convert as convert
    from homonym.verbs.evaluate import evaluate as evaluate
    from homonym.verbs.graph import graph as graph
    from homonym.verbs.hide_names import hide_names as hide_names
    from homonym.verbs.index import index as index
    from homonym.verbs.info import info as info
    from homonym.verbs.link import link as link
    from homonym.verbs.match import match as match
    from homonym.verbs.resolve import resolve as resolve
    from homonym.verbs.review import review as review
    from homonym.verbs.solve import Solution as Solution
    from homonym.verbs.solve import solve as solve
    from homonym.verbs.train import train as train


__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'homonym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"homonym.{_HOMES[name]}"), name)
