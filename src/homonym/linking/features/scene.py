"""A batch's mentions and their candidates, with all that features are measured on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.kb.profiles import Profiles
from homonym.kernels.compiled import Floats
from homonym.learn.weights import Weights
from homonym.linking.batch import Batch, Mentions
from homonym.linking.candidates.bearers import Named
from homonym.linking.candidates.proposals import propose
from homonym.linking.candidates.rows import Rows, make_rows
from homonym.linking.features.classifier import Classified
from homonym.linking.features.declaration import Columns
from homonym.linking.lexicon import Lexicon

_COLUMNS = {
    "entities": ["key", "flags", "popularity"],
    "usage": ["links", "defined"],
    "profiles": [*Profiles._fields, "title_key", "synonyms"],
}
_FACTS = {"names": ["kind", "life", "position", "inlinks"]}
_VECTORS = {"meaning": ["descriptions"]}


class Scene:
    def __init__(
        self, lexicon: Lexicon, weights: Weights, batch: Batch, mentions: Mentions, *, quick: bool = False
    ) -> None:
        """A `quick` scene does without the encoder."""
        self.with_encoder = lexicon.has_encoder and not quick
        self.lexicon, self.batch, self.mentions = lexicon, batch, mentions
        self.proposals = proposals = propose(lexicon, batch, mentions, self.with_encoder)
        self.classified = Classified(weights, batch, mentions, proposals.aliases[0], proposals.exact)
        self.rows = rows = make_rows(lexicon, mentions, proposals.pairs(self.classified.probability))
        real = np.flatnonzero((rows.entity >= 0) & (rows.entity < lexicon.size))
        self.profile = np.full(len(rows.key), -1)  # each row's place in `known`, or -1
        entities, self.profile[real] = np.unique(rows.entity[real], return_inverse=True)
        optional = (_FACTS if lexicon.has_names else {}) | (_VECTORS if self.with_encoder else {})
        self.known = lexicon.columns(entities, _COLUMNS | optional)
        self.profiles = Profiles(*(self.known[name] for name in Profiles._fields))
        # The features that are measured so far.
        self.of_mentions: Columns = {}
        self.of_rows: Columns = {}
        self.ending = np.zeros(len(rows.key), np.int64)  # a key for the endings by which the two names differ

    @property
    def named(self) -> Named:
        assert self.proposals.named is not None
        return self.proposals.named

    def feature(self, name: str) -> NDArray[Any]:
        """Its value in each row."""
        return self.of_rows[name] if name in self.of_rows else self.of_mentions[name][self.rows.mention]

    def of_entity(self, column: str) -> NDArray[Any]:
        """For each row, what the KB has on its entity, or 0."""
        values = self.known[column]
        return np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)]).take(self.profile, axis=0)


def gap(rows: Rows, values: NDArray[Any]) -> NDArray[Any]:
    """How far each candidate is behind its mention's best."""
    return (rows.mention_max(values) - values) * (rows.entity >= 0)  # type: ignore[no-any-return]


def log1p(values: NDArray[Any]) -> Floats:
    """NumPy vectorises the plain logarithm of single precision on more processors than any other."""
    return np.log(np.add(values, 1, dtype=np.float32))  # type: ignore[no-any-return]
