"""A knowledge base as a view of its tables. Training opens a part-built one, and a model the whole."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from homonym.kb.aliases import Aliases, open_aliases
from homonym.kb.entities import Entities, Ids, Redirects
from homonym.kb.meaning import Meaning
from homonym.kb.profiles import Profiles
from homonym.kb.spelling import Spelling
from homonym.kb.vocabulary import Vocabulary, open_vocabulary
from homonym.kernels.compiled import Floats, Longs
from homonym.storage.tables import Table, load

# For each table, the scratch files that hold its columns.
Parts = Mapping[str, Sequence[Path]]


class Knowledge:
    def __init__(self, tables: Mapping[str, Table] | None = None, parts: Parts | None = None) -> None:
        self._tables = dict(tables or {})
        self._parts = parts or {}

    def __contains__(self, name: str) -> bool:
        return name in self._tables or name in self._parts

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = {key: column for path in self._parts[name] for key, column in load(path).items()}
        return self._tables[name]

    @cached_property
    def entities(self) -> Entities:
        return Entities(*(self["entities"][name] for name in Entities._fields))

    @cached_property
    def ids(self) -> Ids:
        return Ids(self.entities, Redirects(**self["redirects"]))

    @cached_property
    def links(self) -> Floats:
        """The mentions of each entity in the training data."""
        return self["usage"]["links"]  # type: ignore[no-any-return]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return open_vocabulary(self["vocabulary"])

    @cached_property
    def aliases(self) -> Aliases:
        return open_aliases(self["aliases"])

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(*(self["profiles"][name] for name in Profiles._fields))

    @cached_property
    def parts(self) -> Longs:
        """The index of the parts of names."""
        return np.asarray(self["parts"]["key"])

    @cached_property
    def meaning(self) -> Meaning:
        return Meaning(self["meaning"])

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self["aliases"]["spelling"], self["spelling"]["postings"], self["spelling"]["rarity"])
