"""A clustering that later runs add to, and its folder. It keeps terms and names, but no text."""

import contextlib
import json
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
from homonym.errors import ModelError
from homonym.kernels.compiled import Floats, Longs
from homonym.runtime.workspace import Shared, Workspace
from homonym.storage.files import PathLike
from homonym.storage.store import MANIFEST, Kind, Stored, check_replaceable, damaged, locked, open_store, write_store
from homonym.storage.tables import Ragged, cut, distinct, flatten, to_strings, unflatten

_MOST_TERMS_PER_MENTION = 1000
_ROWS_AT_A_TIME = 100_000
_CHANNEL_NAMES = [channel.name for channel in CHANNELS]
_STRINGS = ("text", "name", "document_id", "own_type")

_LAYOUT = {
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
    "constraints.together": "i8 together 2",
    "constraints.apart": "i8 apart 2",
}
_ENCODED_LAYOUT = {
    **{f"encoded.{book}.keys": f"i8 encoded_{book}" for book in Encoded._fields},
    **{f"encoded.{book}.codes": f"i1 encoded_{book} width" for book in Encoded._fields},
}


def _check(stored: Stored) -> None:
    settings, generation = stored.metadata.get("settings"), stored.metadata.get("generation")
    if not isinstance(settings, dict) or type(generation) is not int or not 0 <= generation < 1 << 32:
        raise damaged(stored.folder, "its settings make no sense")
    stored.check_layout(_LAYOUT | _ENCODED_LAYOUT if "encoder" in settings else _LAYOUT)
    if not isinstance(channels := stored.metadata.get("channels"), list):
        raise damaged(stored.folder, "it does not name its channels")
    if channels != _CHANNEL_NAMES[: len(channels)]:  # an older state just has no terms in the newer channels
        raise ModelError(f"{stored.folder} has the channels {channels}, not {_CHANNEL_NAMES}. Upgrade homonym.")


STATE = Kind("clustering state", 2, _check)


class Verdicts(NamedTuple):
    """What was decided about each mention."""

    key: Longs
    cluster: Longs  # its id, or NO_ID before its first run
    confidence: Floats
    best: Floats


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
def holding_state(folder: PathLike) -> Iterator[State | None]:
    """Other runs on this state wait. A first run that fails leaves no folder behind."""
    if not (Path(folder) / MANIFEST).exists():
        check_replaceable(folder, STATE)
    made = not Path(folder).exists()
    with locked(folder):
        try:
            yield open_state(folder)
        finally:
            if made:
                with contextlib.suppress(OSError):
                    Path(folder).rmdir()


def open_state(folder: PathLike) -> State | None:
    """None if there is none yet. Every byte is checked, since kernels follow its indices and a run reads it all."""
    if not (Path(folder) / MANIFEST).exists():
        return None
    stored = open_store(folder, STATE)
    stored.verify()
    table = unflatten(stored.arrays)
    mentions, bags = Mentions(**table["mentions"]), Bags(**table["bags"])
    vocabulary, verdicts = Vocabulary(**table["vocabulary"]), Verdicts(**table["verdicts"])
    constraints = Constraints(**table["constraints"])
    encoded = (
        Encoded(**{name: Codebook(**book) for name, book in table["encoded"].items()}) if "encoded" in table else None
    )
    for name, is_sound in (
        ("mentions", _mentions_are_sound(mentions)),
        ("terms", _bags_are_sound(bags)),
        ("words", _is_ragged(vocabulary.spellings)),
        ("clusters", _verdicts_are_sound(verdicts)),
        ("constraints", _constraints_are_sound(constraints, len(verdicts.key))),
        ("encodings", encoded is None or _encodings_are_sound(encoded, mentions)),
    ):
        if not is_sound:
            raise damaged(folder, f"its {name} make no sense")
    corpus = Corpus(with_types(mentions), [Shared(bags)], [Shared(vocabulary)])
    return State(corpus, verdicts, constraints, stored.metadata["settings"], stored.metadata["generation"], encoded)


def save_state(folder: PathLike, state: State) -> None:
    """Its corpus is in one piece. Hold `locked(folder)` meanwhile."""
    (bags,), (vocabulary,) = state.corpus.bags, state.corpus.vocabularies
    tables = {
        "mentions": state.corpus.mentions,
        "bags": bags.open(),
        "vocabulary": vocabulary.open(),
        "verdicts": state.verdicts,
        "constraints": state.constraints,
        **({"encoded": state.encoded} if state.encoded else {}),
    }
    metadata = {"settings": state.settings, "generation": state.generation, "channels": _CHANNEL_NAMES}
    write_store(folder, STATE, metadata, flatten(tables))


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
            *_, texts = (to_strings(cut(column, start, start + _ROWS_AT_A_TIME)) for column in (*names, ids))
            if not all(type(json.loads(text)) in (str, int) for text in set(texts)):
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


def _verdicts_are_sound(verdicts: Verdicts) -> bool:
    return bool((verdicts.cluster >= 0).all() and not np.isnan([verdicts.confidence, verdicts.best]).any())


def _constraints_are_sound(constraints: Constraints, mentions: int) -> bool:
    in_range = all(((pairs >= 0) & (pairs < mentions)).all() for pairs in constraints)
    return in_range and not len(contradictions(constraints))
