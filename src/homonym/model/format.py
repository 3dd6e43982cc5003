"""What a model folder holds."""

from homonym.kb.knowledge import Knowledge
from homonym.model.layout import PACKED, check_model
from homonym.storage.packing import unpack
from homonym.storage.store import Kind, Stored
from homonym.storage.tables import Table, unflatten

MODEL = Kind("model", 2, check_model)

_TABLES = (
    *("entities", "redirects", "usage", "vocabulary", "aliases", "weights"),
    *("profiles", "spelling", "names", "parts", "collection", "ranker", "defaults", "detector", "meaning"),
)
# Columns that only training needs.
_SCRATCH = {"aliases": ("origin", "sense_count"), "usage": ("present",)}


def open_tables(stored: Stored) -> Table:
    return unflatten(unpack(stored.arrays, PACKED))


def stored_tables(knowledge: Knowledge) -> Table:
    tables = {name: dict(knowledge[name]) for name in _TABLES if name in knowledge}
    for name, columns in _SCRATCH.items():
        for column in columns:
            del tables[name][column]
    if "spelling" not in tables:
        del tables["aliases"]["spelling"]
    return tables
