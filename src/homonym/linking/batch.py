"""What the linker works on: a batch of documents as flat arrays, its mentions, and their ranked candidates."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.matching import read_texts
from homonym.kernels.compiled import Bools, Bytes, Doubles, Floats, Longs
from homonym.linking.lexicon import Lexicon
from homonym.storage.tables import Ragged, owners, positions
from homonym.text.abbreviations import Abbreviation, find_abbreviations
from homonym.text.context import Spans, token_spans
from homonym.text.tokens import RECASED, Texts
from homonym.text.web import find_addresses

# Beside NIL, a mention can have this outcome: its entity is in the KB, but not among its candidates.
MISSED = -2

Explanation = list[dict[str, Any]]


class Batch:
    def __init__(self, lexicon: Lexicon, texts: Texts, fields: Ragged, years: NDArray[np.int16]) -> None:
        self.years = years  # of the documents
        layers = [layer.aliases for layer in lexicon.layers]
        self.texts, self.context, self.capitals, self.matches = read_texts(
            texts, fields, lexicon.trained.vocabulary, layers
        )
        self.tokens = self.context.tokens
        self.text = str(texts.characters.data, "utf-32-le", "surrogatepass")

    @cached_property
    def abbreviations(self) -> list[dict[str, Abbreviation]]:
        bounds = self.texts.bounds.tolist()
        return [find_abbreviations(self.text, bounds[i], bounds[i + 1]) for i in range(len(bounds) - 1)]

    @cached_property
    def definitions(self) -> Longs:
        """The first token of each short form, where it is defined."""
        starts = [each.short_start for found in self.abbreviations for each in found.values()]
        return np.searchsorted(self.tokens.start, starts).clip(0, len(self.tokens.start) - 1)

    @cached_property
    def addresses(self) -> Longs:
        """The tokens of web and e-mail addresses."""
        starts, ends = find_addresses(self.text, self.texts.bounds)
        return positions(np.searchsorted(self.tokens.start, starts), np.searchsorted(self.tokens.start, ends))

    @cached_property
    def word_in_document(self) -> Longs:
        """A key for each token, which only the same word in the same document shares."""
        return self.tokens.word ^ owners(self.tokens.bounds)

    def slices(self, start: Longs, end: Longs) -> list[str]:
        return [self.text[low:high] for low, high in zip(start.tolist(), end.tolist(), strict=True)]

    def word(self, token: int) -> str:
        return self.text[self.tokens.start[token] : self.tokens.end[token]]


class Found(NamedTuple):
    """Spans that are probably mentions, as ranges of tokens in order."""

    first: Longs
    stop: Longs
    probability: Floats


class Mentions(NamedTuple):
    """In the order of their documents."""

    start: Longs  # in the batch's text
    end: Longs
    spans: Spans
    names: list[str]
    recased: Bools  # whether the text around is all in one case
    has_list: Bools  # whether the mention brings its own candidates
    lists: Ragged  # the keys of their ids
    kind: Bytes  # what its given type says
    is_found: Bools  # in raw text, and not given


class Ranking(NamedTuple):
    """Each mention's outcomes and their probabilities: its candidates, then MISSED, then NIL."""

    bounds: Longs
    entity: Longs  # a listed candidate that the KB lacks has a number beyond the KB's
    place: Longs  # in the mention's own list, or -1
    probability: Doubles
    explain: Callable[[int, int, int], Explanation]  # why a mention's one row beats another


def mentions_at(batch: Batch, document: Longs, start: Longs, end: Longs, lists: Ragged | None = None) -> Mentions:
    if lists is None:
        lists = Ragged(np.zeros(len(start) + 1, np.int64), np.zeros(0, np.int64))
    spans = token_spans(batch.tokens, document, start, end)
    recased = np.append(batch.tokens.gap, np.uint8(0))[spans.first] & RECASED != 0
    has_list, kind = np.diff(lists.bounds) > 0, np.zeros(len(start), np.uint8)
    return Mentions(
        start, end, spans, batch.slices(start, end), recased, has_list, lists, kind, np.zeros_like(has_list)
    )


def mentions_of(batch: Batch, first: Longs, stop: Longs) -> Mentions:
    """From ranges of tokens that were found."""
    document = np.searchsorted(batch.tokens.bounds, first, side="right") - 1
    mentions = mentions_at(batch, document, batch.tokens.start[first], batch.tokens.end[stop - 1])
    return mentions._replace(is_found=np.ones(len(first), bool))
