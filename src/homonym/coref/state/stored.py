"""A clustering that later runs add to, and its folder. It keeps terms and names, but no text."""

import contextlib
import itertools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from homonym.coref.blocking.meanings import Codebook, Encoded, chain_keys
from homonym.coref.clusters.constraints import Constraints, contradictions, no_constraints
from homonym.coref.clusters.identity import NO_ID, mention_keys
from homonym.coref.mentions.contexts import LONGEST_NAME, Mentions, Vocabulary, with_types
from homonym.coref.mentions.corpus import Corpus
from homonym.coref.mentions.vectors import CHANNELS, Bags
from homonym.coref.search.levels import NO_FACTOR
from homonym.coref.state.index import Bearers, Index, Parts, Postings
from homonym.coref.state.segments import (
    Revisions,
    Segment,
    Verdicts,
    joined,
    lasting,
    no_revisions,
    row_bounds,
    with_index,
)
from homonym.errors import ModelError
from homonym.runtime.pages import sheddable
from homonym.runtime.workspace import Shared, Workspace
from homonym.storage.files import PathLike
from homonym.storage.migration import Arrays
from homonym.storage.store import MANIFEST, Kind, Stored, check_replaceable, damaged, locked, open_store, write_store
from homonym.storage.tables import Ragged, Table, cut, distinct, flatten, to_strings, unflatten

_MOST_TERMS_PER_MENTION = 1000
_ROWS_AT_A_TIME = 100_000
_LEAST_INDEXED = 20_000  # mentions; fewer are read whole as quickly
_CHANNEL_NAMES = [channel.name for channel in CHANNELS]
_STRINGS = ("text", "name", "document_id", "own_type")

_SEGMENT_LAYOUT = {
    **{f"mentions.{name}": "i8 mentions" for name in ("document", "start", "end", "exact")},
    **{f"mentions.{name}.bounds": "i8 mentions+1" for name in _STRINGS},
    **{f"mentions.{name}.values": f"u1 {name}" for name in _STRINGS},
    "mentions.types": "u1 mentions 4",
    "bags.bounds": "i8 mentions+1",
    "bags.terms": "i4 entries",
    "bags.counts": "f4 entries",
    "vocabulary.terms": "i4 words",
    "vocabulary.spellings.bounds": "i8 words+1",
    "vocabulary.spellings.values": "u4 letters",
    "verdicts.key": "i8 mentions",
    "verdicts.cluster": "i8 mentions",
    "verdicts.confidence": "f4 mentions",
    "verdicts.best": "f4 mentions",
}
_REVISIONS_LAYOUT = {
    **{f"revisions.{name}": "i8 revised" for name in ("rows", "cluster")},
    **{f"revisions.{name}": "f4 revised" for name in ("confidence", "best")},
}
_INDEX_LAYOUT = {
    **{f"lookup.{table}.{name}": f"i8 {table}" for table in ("known", "clusters") for name in Postings._fields},
    "lookup.bearers.names": "i8 groups",
    "lookup.bearers.bounds": "i8 groups+1",
    "lookup.bearers.rows": "i8 mentions",
    "lookup.parts.terms": "i4 parts",
    "lookup.parts.names": "i8 parts",
    "lookup.parts.weights": "f4 parts",
}
_LAYOUT = {"constraints.together": "i8 together 2", "constraints.apart": "i8 apart 2"}
_ENCODED_LAYOUT = {
    **{f"encoded.{book}.keys": f"i8 encoded_{book}" for book in Encoded._fields},
    **{f"encoded.{book}.codes": f"i1 encoded_{book} width" for book in Encoded._fields},
}


def _prefix(segment: int) -> str:
    return f"segment{segment}." if segment else ""


def _prefixes(stored: Stored) -> list[str]:
    later = itertools.takewhile(lambda prefix: f"{prefix}bags.terms" in stored.arrays, map(_prefix, itertools.count(1)))
    return ["", *later]


def _check(stored: Stored) -> None:
    settings, generation = stored.metadata.get("settings"), stored.metadata.get("generation")
    if not isinstance(settings, dict) or type(generation) is not int or not 0 <= generation < 1 << 32:
        raise damaged(stored.folder, "its settings make no sense")
    layout = _LAYOUT | _ENCODED_LAYOUT if "encoder" in settings else dict(_LAYOUT)
    for number, prefix in enumerate(_prefixes(stored)):
        own = _SEGMENT_LAYOUT | (_REVISIONS_LAYOUT if number else {})
        own |= _INDEX_LAYOUT if f"{prefix}lookup.known.keys" in stored.arrays else {}
        layout |= {prefix + name: re.sub(r" (?=\D)", f" {prefix}", axes) for name, axes in own.items()}
    stored.check_layout(layout)
    if not isinstance(channels := stored.metadata.get("channels"), list):
        raise damaged(stored.folder, "it does not name its channels")
    if channels != _CHANNEL_NAMES[: len(channels)]:  # an older state just has no terms in the newer channels
        raise ModelError(f"{stored.folder} has the channels {channels}, not {_CHANNEL_NAMES}. Upgrade homonym.")


STATE = Kind("clustering state", 2, _check)


class Kept(NamedTuple):
    """A state's folder, mapped and not yet read."""

    stored: Stored
    segments: list[Segment]
    constraints: Constraints
    encoded: Encoded | None
    settings: dict[str, Any]
    generation: int


class State(NamedTuple):
    corpus: Corpus
    verdicts: Verdicts
    constraints: Constraints
    settings: dict[str, Any]
    generation: int = 0  # runs so far
    encoded: Encoded | None = None


def new_state(corpus: Corpus, settings: dict[str, Any], space: Workspace) -> State:
    return State(corpus, space.call(_no_verdicts, corpus.mentions), no_constraints(), settings)


@contextlib.contextmanager
def holding_state(folder: PathLike) -> Iterator[Kept | None]:
    """Other runs on this state wait. A first run that fails leaves no folder behind."""
    if not (Path(folder) / MANIFEST).exists():
        check_replaceable(folder, STATE)
    made = not Path(folder).exists()
    with locked(folder):
        try:
            yield open_state(folder) if (Path(folder) / MANIFEST).exists() else None
        finally:
            if made:
                with contextlib.suppress(OSError):
                    Path(folder).rmdir()


def open_state(folder: PathLike) -> Kept:
    """The time does not depend on its size."""
    stored = open_store(folder, STATE)
    table = unflatten({name: sheddable(array) for name, array in stored.arrays.items()})
    segments = [_segment(table[prefix[:-1]] if prefix else table) for prefix in _prefixes(stored)]
    encoded = (
        Encoded(**{name: Codebook(**book) for name, book in table["encoded"].items()}) if "encoded" in table else None
    )
    settings, generation = stored.metadata["settings"], stored.metadata["generation"]
    return Kept(stored, segments, Constraints(**table["constraints"]), encoded, settings, generation)


@contextlib.contextmanager
def reading(kept: Kept) -> Iterator[None]:
    """For a part of a state whose checksums were not compared."""
    try:
        with kept.stored.reading():
            yield
    except IndexError as error:
        raise damaged(kept.stored.folder, "its indices make no sense") from error


def check_segment(kept: Kept, segment: Segment, first: int) -> None:
    """Kernels follow its indices. `first` is the row of its first mention."""
    revisions, spellings = segment.revisions, segment.vocabulary.spellings
    for name, is_sound in (
        ("mentions", _mentions_are_sound(segment.mentions)),
        ("terms", _bags_are_sound(segment.bags)),
        ("words", _is_ragged(spellings) and spellings.values.max(initial=0) <= sys.maxunicode),
        ("clusters", _verdicts_are_sound(segment.verdicts) and _verdicts_are_sound(revisions)),
        ("revisions", ((revisions.rows >= 0) & (revisions.rows < first)).all()),
    ):
        if not is_sound:
            raise damaged(kept.stored.folder, f"its {name} make no sense")


def check_constraints(kept: Kept) -> None:
    kept.stored.verify("constraints.")
    if not _constraints_are_sound(kept.constraints, int(row_bounds(kept.segments)[-1])):
        raise damaged(kept.stored.folder, "its constraints make no sense")


def read_whole(kept: Kept, space: Workspace) -> State:
    whole = _sound_and_joined(kept, 0, space)
    if kept.encoded is not None and not _encodings_are_sound(kept.encoded, whole.mentions):
        raise damaged(kept.stored.folder, "its encodings make no sense")
    corpus = Corpus(with_types(whole.mentions), [Shared(whole.bags)], [Shared(whole.vocabulary)])
    return State(corpus, whole.verdicts, kept.constraints, kept.settings, kept.generation, kept.encoded)


def save_state(folder: PathLike, state: State, space: Workspace) -> None:
    """Its corpus is in one piece. Hold `locked(folder)` meanwhile."""
    (bags,), (vocabulary,) = state.corpus.bags, state.corpus.vocabularies
    segment = Segment(state.corpus.mentions, bags.open(), vocabulary.open(), state.verdicts, no_revisions())
    # The poster's methods ignore names, and an encoder relates names that have no part in common.
    if len(state.verdicts.key) >= _LEAST_INDEXED and state.settings["method"] == "full" and state.encoded is None:
        segment = with_index(segment, 0, space)
    tables = {"constraints": state.constraints, **({"encoded": state.encoded} if state.encoded else {})}
    write_store(folder, STATE, _metadata(state), _arrays(segment, 0) | flatten(tables))


def save_last_segment(kept: Kept, state: State, space: Workspace) -> None:
    """Save the one segment that the folder lacks, and the `state`'s settings. Small segments are joined to it."""
    number, entries = lasting(kept.segments), kept.stored.entries
    replaced = [name for name in entries if _segment_of(name) >= number and not name.startswith("constraints.")]
    for name in replaced:  # or damage would get a new checksum
        kept.stored.verify(name)
    segment = with_index(_sound_and_joined(kept, number, space), int(row_bounds(kept.segments)[number]), space)
    stays = {name: entry for name, entry in entries.items() if name not in replaced}
    write_store(kept.stored.folder, STATE, _metadata(state), _arrays(segment, number), stays)


def _sound_and_joined(kept: Kept, number: int, space: Workspace) -> Segment:
    """The segments from this one on."""
    firsts = row_bounds(kept.segments)[number:].tolist()
    for segment, first in zip(kept.segments[number:], firsts, strict=False):
        check_segment(kept, segment, first)
    return joined(kept.segments[number:], firsts[0], space)


def _segment_of(name: str) -> int:
    return int(found[1]) if (found := re.match(r"segment(\d+)\.", name)) else 0


def _segment(table: Table) -> Segment:
    kinds = Postings, Postings, Bearers, Parts
    lookup = table.get("lookup")
    return Segment(
        Mentions(**table["mentions"]),
        Bags(**table["bags"]),
        Vocabulary(**table["vocabulary"]),
        Verdicts(**table["verdicts"]),
        Revisions(**table["revisions"]) if "revisions" in table else no_revisions(),
        lookup and Index._make(kind(**lookup[name]) for name, kind in zip(Index._fields, kinds, strict=True)),
    )


def _arrays(segment: Segment, number: int) -> Arrays:
    tables = {name: table for name, table in segment._asdict().items() if table and (number or name != "revisions")}
    return flatten(tables, _prefix(number))


def _metadata(state: State) -> dict[str, Any]:
    return {"settings": state.settings, "generation": state.generation, "channels": _CHANNEL_NAMES}


def _no_verdicts(mentions: Mentions) -> Verdicts:
    keys = mention_keys(mentions)
    unknown = (np.full(len(keys), value, np.float32) for value in (np.inf, NO_FACTOR))
    return Verdicts(keys, np.full(len(keys), NO_ID), *unknown)


def _is_ragged(column: Ragged, longest: float = np.inf) -> bool:
    bounds = column.bounds
    rising = bounds[0] == 0 and bounds[-1] == len(column.values) and (bounds[1:] >= bounds[:-1]).all()
    return bool(rising and np.diff(bounds).max(initial=0) <= longest)


def _mentions_are_sound(mentions: Mentions) -> bool:
    names, ids = (mentions.text, mentions.name, mentions.own_type), mentions.document_id
    if not (all(_is_ragged(column, 4 * LONGEST_NAME) for column in names) and _is_ragged(ids)):
        return False
    try:
        for start in range(0, len(mentions.start), _ROWS_AT_A_TIME):
            *written, own_ids = (cut(column, start, start + _ROWS_AT_A_TIME) for column in (*names, ids))
            for bounds, values in written:  # a line break after each, so that no character spans two
                np.insert(values, bounds[1:], ord("\n")).tobytes().decode("utf-8", "surrogatepass")
            if not all(type(json.loads(text)) in (str, int) for text in set(to_strings(own_ids))):
                return False
    except (ValueError, RecursionError):
        return False
    return True


def _bags_are_sound(bags: Bags) -> bool:
    return bool(
        _is_ragged(Ragged(bags.bounds, bags.terms), _MOST_TERMS_PER_MENTION)
        and bags.terms.min(initial=0) >= 0
        and 1e-6 < bags.counts.min(initial=1) <= bags.counts.max(initial=1) < 1e6
    )


def _encodings_are_sound(encoded: Encoded, mentions: Mentions) -> bool:
    names, chains = encoded.names.keys, encoded.contexts.keys
    known = np.array_equal(names, distinct(mentions.exact)) and np.isin(chains, chain_keys(mentions)).all()
    return bool(known and (chains[1:] > chains[:-1]).all())


def _verdicts_are_sound(verdicts: Verdicts | Revisions) -> bool:
    return bool((verdicts.cluster >= 0).all() and not np.isnan([verdicts.confidence, verdicts.best]).any())


def _constraints_are_sound(constraints: Constraints, mentions: int) -> bool:
    in_range = all(((pairs >= 0) & (pairs < mentions)).all() for pairs in constraints)
    return in_range and not len(contradictions(constraints))
