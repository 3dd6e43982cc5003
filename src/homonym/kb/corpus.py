"""A shard as the training stages see it: its text decoded, its ids resolved, and one fold held out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.entities import Ids
from homonym.kb.shards import ANNOTATED, UNLABELLED
from homonym.kernels.compiled import Bools, Bytes, Doubles, Longs, UInts, kernel
from homonym.storage.tables import Ragged, Table, bounds_of, group_sums, load, owners, select, take
from homonym.text.tokens import Texts


class Fold(NamedTuple):
    """Holds out the documents whose draw falls in the `number`th share. Wiki pages have a share of their own."""

    number: int
    shares: tuple[float, float]
    seed: int

    def holds_out(self, kind: int, keys: Longs) -> Bools:
        share = self.shares[kind] if kind < len(self.shares) else 0.0
        draw = draws(keys, self.seed)
        return (self.number * share <= draw) & (draw < (self.number + 1) * share)


NO_FOLD = Fold(0, (0.0, 0.0), 0)


class Corpus(NamedTuple):
    kind: int
    texts: Texts
    key: Longs  # of each document
    subject: Longs  # the entity that it defines, or a negative number
    fields: Ragged
    related: Ragged  # keys of ids
    year: NDArray[np.int16]
    marked: Bools  # whether it says where its mentions are
    document: Longs  # of each mention
    start: Longs  # in `texts.characters`
    end: Longs
    entity: Longs  # or NIL or UNLABELLED
    candidates: Ragged  # keys of ids
    mention_kind: Bytes

    def mention_draws(self, seed: int) -> Doubles:
        """A number from 0 to 1 for each mention, the same wherever its document lies."""
        return draws(self.key[self.document] ^ (self.start - self.texts.bounds[self.document]), seed + 1)


def draws(keys: Longs, seed: int) -> Doubles:
    mixed = (keys.astype(np.uint64) + np.uint64(seed * 0x9E3779B97F4A7C15 % (1 << 64))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return (mixed >> np.uint64(11)) / float(1 << 53)  # type: ignore[no-any-return]


def open_corpus(shard: Path | Table, ids: Ids, fold: Fold = NO_FOLD, *, held_out: bool = False) -> Corpus:
    """A shard's documents outside the fold, or those in it. One that marks no mentions is in no fold."""
    table = load(shard) if isinstance(shard, Path) else shard
    kind, documents = int(table["kind"][0]), table["documents"]
    inside = fold.holds_out(kind, documents["key"]) & documents["marked"]
    return read_corpus(table, ids, np.flatnonzero(inside == held_out))


def read_corpus(table: Table, ids: Ids, rows: Longs) -> Corpus:
    """The chosen documents of a shard."""
    kind, documents, mentions = int(table["kind"][0]), table["documents"], table["mentions"]
    chosen = select(bounds_of(documents["mentions"]), rows, len(mentions["start"]))
    documents, mentions = take(documents, rows), take(mentions, chosen.values)
    texts = Texts(np.empty(documents["length"].sum(), np.uint32), bounds_of(documents["length"]))
    _decode_utf8(documents["text"].values, texts.characters)
    document = owners(chosen.bounds)
    return Corpus(
        kind=kind,
        texts=texts,
        key=documents["key"],
        subject=np.full(len(rows), UNLABELLED) if kind == ANNOTATED else ids.find(documents["key"]),
        fields=documents["fields"],
        related=documents["related"],
        year=documents["year"],
        marked=documents["marked"],
        document=document,
        start=mentions["start"] + texts.bounds[document],
        end=mentions["end"] + texts.bounds[document],
        entity=ids.find(mentions["target"]),
        candidates=mentions["candidates"],
        mention_kind=mentions["kind"],
    )


def as_texts(encoded: Ragged) -> Texts:
    bounds = bounds_of(group_sums(encoded.values & 0xC0 != 0x80, encoded.bounds))
    texts = Texts(np.empty(bounds[-1], np.uint32), bounds)
    _decode_utf8(encoded.values, texts.characters)
    return texts


@kernel
def _decode_utf8(encoded: Bytes, characters: UInts) -> None:
    """Python's own codecs would hold the GIL."""
    count = 0
    for byte in encoded:
        if byte < 0x80:
            characters[count] = byte
        elif byte < 0xC0:
            count -= 1
            characters[count] = characters[count] << 6 | byte & 0x3F
        else:
            characters[count] = byte & (0x1F if byte < 0xE0 else 0x0F if byte < 0xF0 else 0x07)
        count += 1
