"""The model that is being served, and its entities as the protocols name them."""

import collections
import functools
import re
import threading
import time
import warnings
from typing import Any, NamedTuple

from homonym.apps.server.worker import recipe_for
from homonym.errors import HomonymError, HomonymWarning
from homonym.formats.iris import entity_iri, escaped, is_iri
from homonym.model.model import Model
from homonym.records import Entity

_WIKIPEDIA = re.compile(r"https?://(?!simple\.)([a-z-]+)\.wikipedia\.org/wiki/")
_ENTITIES_KEPT = 10_000
_ENTITIES_SURVEYED = 20_000
_SECONDS_BETWEEN_RETRIES = 1.0


class Survey(NamedTuple):
    """What the entities have, the commonest first. Of a large model, a sample tells."""

    properties: list[str]
    types: list[str]


class Catalogue:
    """One generation of a model. A request is answered from one, whatever happens to the folder meanwhile."""

    def __init__(self, model: Model, iri_prefix: str | None) -> None:
        model._open_encoder()
        self.model, self.info = model, model.info()
        self.iri_prefix = iri_prefix or _dbpedia_prefix(self.info["url_prefix"])
        self.entity = functools.lru_cache(_ENTITIES_KEPT)(functools.partial(_describe, model))

    def iri(self, id: str) -> str:
        if self.iri_prefix is None and not is_iri(id) and is_iri(url := self.entity(id).get("url") or ""):
            return escaped(url)
        return escaped(entity_iri(id, self.iri_prefix))

    def types(self, id: str) -> list[str]:
        return _listed(self.entity(id).get("type"))

    @functools.cached_property
    def recipe(self) -> bytes:
        return recipe_for(self.model)

    @functools.cached_property
    def survey(self) -> Survey:
        sample = [properties_of(entity) for entity in self.model._sample(_ENTITIES_SURVEYED)]
        names = collections.Counter(name for each in sample for name in each)
        names.update(["url"] if self.info["url_prefix"] else [])
        types = collections.Counter(type_ for each in sample for type_ in each.get("type", ()))
        return Survey(*([name for name, _ in counts.most_common()] for counts in (names, types)))


class Watcher:
    """Follows `add` and `train`. While the folder cannot be opened, the last good model stays."""

    def __init__(self, model: Model, iri_prefix: str | None) -> None:
        self._catalogue, self._iri_prefix = Catalogue(model, iri_prefix), iri_prefix
        self._lock = threading.Lock()
        self._retry_at = 0.0
        self.reloads = 0
        self.stale = False

    def current(self) -> Catalogue:
        with self._lock:
            if time.monotonic() >= self._retry_at:
                self._refresh()
            return self._catalogue

    def _refresh(self) -> None:
        try:
            model = self._catalogue.model.refreshed()
            if model is not self._catalogue.model:
                self._catalogue = Catalogue(model, self._iri_prefix)
                self.reloads += 1
        except (HomonymError, OSError) as error:
            self._retry_at = time.monotonic() + _SECONDS_BETWEEN_RETRIES
            was_stale, self.stale = self.stale, True
            if not was_stale:
                warnings.warn(f"{error} Until then, the model from before is served.", HomonymWarning, stacklevel=2)
        else:
            self.stale = False


def properties_of(entity: Entity) -> dict[str, list[Any]]:
    """The values of an entity's own keys and of its `fields`. Empty ones are left out."""
    fields = entity.get("fields")
    facts = (fields if isinstance(fields, dict) else {}) | entity | {"popularity": entity.get("popularity") or None}
    return {name: values for name, value in facts.items() if name != "fields" and (values := _listed(value))}


def _listed(value: Any) -> list[Any]:
    return [each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]


def _describe(model: Model, id: str) -> Entity:
    return model.entity(id) or {"id": id, "name": id, "mentions": 0}


def _dbpedia_prefix(url_prefix: str | None) -> str | None:
    """Clients of Spotlight and GERBIL know a Wikipedia article by its DBpedia IRI."""
    wikipedia = _WIKIPEDIA.fullmatch(url_prefix or "")
    if wikipedia is None:
        return None
    return "http://dbpedia.org/resource/" if wikipedia[1] == "en" else f"http://{wikipedia[1]}.dbpedia.org/resource/"
