"""A model's edits: for each id, its latest record, its removal or its merge. They are kept as JSON in the model."""

import warnings
from collections.abc import Iterable, Mapping

import msgspec
import numpy as np
from numpy.typing import NDArray

from homonym.errors import HomonymWarning, InputError
from homonym.formats.entity_columns import FIELDS
from homonym.formats.jsonl import to_json
from homonym.linking.lexicon import Lexicon
from homonym.records import Entity, Located
from homonym.storage.tables import Ragged, from_strings, to_strings
from homonym.text.tokens import hash_strings

Journal = dict[str, Entity]


def read_journal(arrays: Mapping[str, NDArray[np.generic]]) -> Journal:
    if "journal.bounds" not in arrays:
        return {}
    lines = to_strings(Ragged(arrays["journal.bounds"].astype(np.int64), arrays["journal.values"]))
    return {record["id"]: record for record in map(msgspec.json.decode, lines)}


def pack_journal(journal: Journal) -> Ragged:
    return from_strings(map(to_json, journal.values()))


def is_entity(record: Entity) -> bool:
    return "merge_into" not in record and not record.get("remove")


def successor(journal: Journal, id_: str) -> str | None:
    """The id that stands for `id_` after all merges, or None if that was removed."""
    while "merge_into" in (record := journal.get(id_, {})):
        id_ = record["merge_into"]
    return None if record.get("remove") else id_


def record_edits(journal: Journal, trained: Lexicon, edits: Iterable[Located]) -> None:
    """Entities come first, so that a merge may name one that the same file adds. `trained` has no edits."""
    unknown = []
    for place, edit in sorted(edits, key=lambda located: not is_entity(located.record)):
        id_, before = edit["id"], _current(journal, trained, edit["id"])
        if is_entity(edit):
            # What a correction leaves out stays; its names are replaced.
            journal[id_] = (before or {}) | {key: value for key, value in edit.items() if value or key == "aliases"}
            if before and isinstance(before.get("fields"), dict):
                journal[id_]["fields"] = before["fields"] | edit.get("fields", {})
            for key in edit.get("fields", {}).keys() - edit.keys() - FIELDS.keys() - {"fields"}:
                journal[id_].pop(key, None)  # an older value, which was kept outside `fields`
            continue
        if before is None and id_ not in journal:
            unknown.append((place, id_))
        if "merge_into" not in edit:
            journal[id_] = edit
            continue
        target = _canonical(journal, trained, edit["merge_into"])
        survivor = None if target is None else _current(journal, trained, target)
        if target is None or survivor is None or target == id_:
            cause = "that is the same entity" if target == id_ else "the model has no such entity"
            raise InputError(f"{place}: {id_!r} cannot be merged into {edit['merge_into']!r}: {cause}. Check the ids.")
        if before is not None and id_ in journal:  # these names exist only in the record that the merge replaces
            names = [*survivor.get("aliases", ()), before["name"], *before.get("aliases", ())]
            journal[target] = survivor | {"aliases": list(dict.fromkeys(names))}
        journal[id_] = {"id": id_, "merge_into": target}
    # Without chains, the journal can be replayed in any order.
    for id_ in [id_ for id_, record in journal.items() if "merge_into" in record]:
        final = successor(journal, id_)
        journal[id_] = {"id": id_, "remove": True} if final is None else {"id": id_, "merge_into": final}
    if unknown:
        warnings.warn(
            f"{unknown[0][0]}: {unknown[0][1]!r} is not the id of an entity in the model. In all, {len(unknown):,} "
            "such ids are removed or merged; the model had no names for them.",
            HomonymWarning,
            stacklevel=2,
        )


def trained_record(trained: Lexicon, id_: str) -> Entity | None:
    """The trained entity with this very id: a redirect does not count."""
    entity = int(trained.find(hash_strings([id_]))[0])
    record = trained.describe(entity) if entity >= 0 else None
    return record if record and record["id"] == id_ else None


def _current(journal: Journal, trained: Lexicon, id_: str) -> Entity | None:
    if id_ in journal:
        return journal[id_] if is_entity(journal[id_]) else None
    return trained_record(trained, id_)


def _canonical(journal: Journal, trained: Lexicon, id_: str) -> str | None:
    entity = trained.find(hash_strings([id_]))
    return successor(journal, trained.ids(entity)[0] if id_ not in journal and entity[0] >= 0 else id_)
