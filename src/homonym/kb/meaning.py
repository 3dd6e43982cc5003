"""The table `meaning`, which a model has if it was trained with an encoder: vectors of its aliases and descriptions."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

import msgspec
import numpy as np

from homonym.kernels.compiled import Floats, Longs
from homonym.meaning.encoder import Encoder, Passage, recorded_encoder
from homonym.meaning.files import Identity
from homonym.meaning.nearest import Codes, Nearest, from_codes, to_codes
from homonym.records import Entity
from homonym.storage.tables import Ragged, Table, bounds_of, cut, group_bounds, group_sums, owners
from homonym.text.names import without_qualifier

ROWS_IN_A_GRAPH = 100_000  # several graphs can be built side by side

_DESCRIPTION_REACH = 32  # word pieces
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u9fff]"  # a spelling has each of these as a word
_FALSE_SPACE = re.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")
_FEW_SYNONYMS = 2000
_WHOLE = 1024  # a projection holds whole numbers up to this, so that its products are exact in any order


class Meaning:
    """Of one layer of a KB."""

    def __init__(self, table: Table) -> None:
        self.encoder, self._table = recorded_encoder(identity_of(table)), table
        self._graphs = [
            Nearest(
                table["codes"][number * ROWS_IN_A_GRAPH :][:ROWS_IN_A_GRAPH],
                cut(table["graphs"], number, number + 1).values,
            )
            for number in range(len(table["graphs"].bounds) - 1)
        ]

    def nearest(self, names: Sequence[str], most: int) -> tuple[Longs, Floats]:
        """For each name from `as_text`, the keys of `most` aliases and their cosines. A missing one has -1."""
        queries = project(to_codes(self.encoder.names(names)), self._table["projection"])
        found = [graph.search(queries, most) for graph in self._graphs]
        rows = np.hstack([rows + number * ROWS_IN_A_GRAPH for number, (rows, _) in enumerate(found)])
        cosine = np.hstack([cosine for _, cosine in found])
        order = np.argsort(-cosine, axis=1, kind="stable")[:, :most]
        rows, cosine = np.take_along_axis(rows, order, 1), np.take_along_axis(cosine, order, 1)
        keys = np.zeros_like(rows)
        keys[cosine > -1] = self._table["key"][rows[cosine > -1]]
        return keys, cosine


def identity_of(table: Table) -> Identity:
    return msgspec.json.decode(table["encoder"].tobytes(), type=Identity)


def as_text(spelled: Ragged) -> list[str]:
    """A KB keeps only the folded spelling of an alias, so mentions are encoded in that form too."""
    letters, bounds = "".join(map(chr, spelled.values.tolist())), itertools.pairwise(spelled.bounds.tolist())
    return [unicodedata.normalize("NFC", _FALSE_SPACE.sub("", letters[low:high])).strip() for low, high in bounds]


def project(codes: Codes, projection: Floats) -> Codes:
    return to_codes(codes.astype(np.float32) @ projection)


def fit_projection(codes: Codes, entity: Longs) -> Floats:
    """Within-class whitening: shrink the directions in which one entity's names differ. `entity` is sorted."""
    vectors, bounds = from_codes(codes).astype(np.float64), group_bounds(entity)
    owner, sizes = owners(bounds), np.diff(bounds)[:, None]
    spread = (vectors - (group_sums(vectors, bounds) / sizes)[owner]) / np.sqrt(sizes)[owner]
    scatter, synonyms = spread.T @ spread, len(entity) - len(sizes)
    scatter *= len(scatter) / max(np.trace(scatter), 1e-9) * synonyms / (synonyms + _FEW_SYNONYMS)
    variance, axes = np.linalg.eigh(scatter)
    # Rounding errors differ with the number of BLAS threads. By way of integers, even -0.0 is 0.0.
    return np.rint(axes / np.sqrt(1 + variance) @ axes.T * _WHOLE).astype(np.int32).astype(np.float32)  # type: ignore[no-any-return]


def encode_descriptions(encoder: Encoder, records: Sequence[Entity]) -> Ragged:
    """For each entity, nothing, or the two vectors of its description, end to end."""
    described = np.array([bool((record.get("description") or "").strip()) for record in records], bool)
    passages = [_description(records[number]) for number in np.flatnonzero(described).tolist()]
    vectors = encoder.passages(passages, _DESCRIPTION_REACH, described=True, together=True)
    return Ragged(bounds_of(described * 2 * encoder.width), to_codes(vectors).ravel())


def _description(record: Entity) -> Passage:
    name, text = without_qualifier(record["name"]), record["description"][:2000]
    if found := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE):
        return Passage(text[: found.start()], found[0], text[found.end() :])
    return Passage("", record["name"], f": {text}")
