"""What an entity is like, as three sparse vectors: the words around it, the pages near it, and its name's words."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.corpus import Corpus
from homonym.kb.entities import Entities, Ids, describe_entities, is_minor
from homonym.kb.shards import ANNOTATED
from homonym.kb.vocabulary import Vocabulary, look_up_words
from homonym.kernels.compiled import Bools, Bytes, Floats, Longs, UInts, kernel
from homonym.storage.tables import Ragged, Table, distinct, group_bounds, group_rows, group_sums, owners, ranks
from homonym.text.context import MOST_NEIGHBOURS, Context, Spans, neighbours, token_spans
from homonym.text.names import without_qualifier
from homonym.text.sparse import TERM_BITS, TERM_MASK, VALUE_BITS, VALUE_MASK
from homonym.text.tokens import PUNCTUATION, name_keys, pack, tokenize

MOST_TERMS = 128
ENTITY_SHIFT = TERM_BITS + VALUE_BITS  # a run's key is an entity above a packed term

_WORDS_EACH_SIDE = 12
_LEAD_WORDS = 100
_MOST_MENTIONS = 2000  # of one entity; more are sampled
_COMMON = 0.06


class Profiles(NamedTuple):
    """A row of packed terms for each entity."""

    words: Ragged
    pages: Ragged
    title: Ragged


def word_run(corpus: Corpus, context: Context, links: Floats, seed: int) -> Table:
    """The words around each mention of an entity, and those of its definition."""
    known = np.flatnonzero(corpus.entity >= 0)
    known = known[corpus.mention_draws(seed)[known] * links[corpus.entity[known]] < _MOST_MENTIONS]
    spans = token_spans(context.tokens, corpus.document[known], corpus.start[known], corpus.end[known])
    keys = np.empty(len(known) * 2 * _WORDS_EACH_SIDE, np.int64)
    scratch = np.empty(2 * MOST_NEIGHBOURS, np.int64), np.empty(2 * MOST_NEIGHBOURS, np.float32)
    around = keys[: _words_around(context, spans, corpus.entity[known], keys, *scratch)]

    bags, document = context.bags, owners(context.bags.bounds)
    slots = np.flatnonzero((bags.terms != 0) & (corpus.subject[document] >= 0))
    slots = slots[context.rarity[bags.first[slots]] > _COMMON]
    place = bags.first[slots] - context.tokens.bounds[document[slots]]
    weight = bags.weights[slots] * np.where(place < _LEAD_WORDS, 1.5, 0.5)
    return {"key": np.sort(np.append(around, profile_keys(corpus.subject[document[slots]], bags.terms[slots], weight)))}


def page_run(corpus: Corpus, ids: Ids) -> Table:
    """An entity is near the documents that mention it, and near whatever its own page or record links to."""
    known = corpus.entity >= 0
    related = owners(corpus.related.bounds)
    document = np.concatenate([corpus.document[known], related])
    entity = np.concatenate([corpus.entity[known], ids.find(corpus.related.values)])
    pairs = distinct(document[entity >= 0] << 32 | entity[entity >= 0])
    document, entity = pairs >> 32, pairs & 0xFFFFFFFF
    # A page with few links says more about each of them.
    weight = 1 / np.log2(2 + np.bincount(document, minlength=len(corpus.key))[document] / 8)
    keys = [profile_keys(entity, corpus.key[document], weight)]
    if corpus.kind != ANNOTATED:
        own = corpus.subject[document] >= 0
        keys.append(profile_keys(corpus.subject[document[own]], ids.entities.key[entity[own]], weight[own] / 2))
    return {"key": np.sort(np.concatenate(keys))}


def most_words(flags: Bytes, links: Floats, has_namesake: Bools) -> Bytes:
    """The room in each entity's profile. A minor one needs its words mainly to be told from a namesake."""
    room = np.where(has_namesake, np.minimum(6 * links, 96), np.minimum(2 * links, 16)).astype(np.uint8)
    return np.where(is_minor(flags), room, np.uint8(MOST_TERMS))


def merge_profiles(
    run: Table, low: int, high: int, own_keys: Longs | None = None, most: Bytes | int = MOST_TERMS
) -> Ragged:
    """The `most` weightiest terms of the entities from `low` to `high`. With `own_keys`, each is also near itself."""
    keys = run["key"]
    if own_keys is not None:
        keys = np.append(keys, profile_keys(np.arange(low, high), own_keys[low:high], np.full(high - low, 0.5)))
    keys = np.sort(keys)
    bounds = group_bounds(keys >> VALUE_BITS)
    weight = np.sqrt(group_sums((keys & VALUE_MASK) ** 2, bounds).astype(np.float32))
    keys = keys[bounds[:-1]] >> VALUE_BITS
    return _top_terms((keys >> TERM_BITS) - low, keys & TERM_MASK, weight, high - low, most)


def title_profiles(entities: Entities, rows: Longs, vocabulary: Vocabulary) -> Table:
    """The words of each entity's name, the key of that name without its qualifier, and how many others it has."""
    records = describe_entities(entities, rows)
    names = [record["name"].replace("_", " ") for record in records]
    tokens = tokenize(pack(names))
    words = tokens.shape != PUNCTUATION
    weight = look_up_words(vocabulary, tokens).rarity[words] + 0.1
    terms = np.maximum(tokens.stem[words] & TERM_MASK, 1)
    return {
        "title": _top_terms(owners(tokens.bounds)[words], terms, weight, len(names)),
        "synonyms": np.array([min(len(record.get("aliases", ())), 255) for record in records], np.uint8),
        "title_key": name_keys(tokenize(pack([without_qualifier(name) for name in names]))).astype(np.uint32),
    }


def _top_terms(row: Longs, terms: Longs, weight: Floats, rows: int, most: Bytes | int = MOST_TERMS) -> Ragged:
    """Scaled so that each row's weightiest term is 1."""
    bounds = group_bounds(row)
    if len(row):
        weight = weight / np.repeat(np.maximum.reduceat(weight, bounds[:-1]), np.diff(bounds))
    ranked = np.sort(
        (row << VALUE_BITS | VALUE_MASK - np.ceil(weight * VALUE_MASK).astype(np.int64)) << TERM_BITS | terms
    )
    ranked = ranked[ranks(bounds) < np.broadcast_to(most, rows)[row]]
    packed = (ranked & TERM_MASK) << VALUE_BITS | VALUE_MASK - (ranked >> TERM_BITS & VALUE_MASK)
    return Ragged(group_rows(ranked >> ENTITY_SHIFT, rows), packed.astype(np.uint32))


def profile_keys(entity: Longs, terms: Longs | UInts, weight: NDArray[Any]) -> Longs:
    """Weights run from 0 to 2."""
    value = np.clip(weight * (VALUE_MASK / 2), 1, VALUE_MASK).astype(np.int64)
    return entity << ENTITY_SHIFT | np.maximum(terms.astype(np.int64) & TERM_MASK, 1) << VALUE_BITS | value  # type: ignore[no-any-return]


@kernel
def _words_around(context: Context, spans: Spans, entity: Longs, keys: Longs, near: Longs, nearness: Floats) -> int:
    count = 0
    for span in range(len(entity)):
        for i in range(neighbours(context, spans, span, _WORDS_EACH_SIDE, near, nearness)):
            rarity = context.rarity[near[i]]
            if rarity > _COMMON:
                value = 1 + int(rarity * nearness[i] * (VALUE_MASK / 2))
                keys[count] = entity[span] << ENTITY_SHIFT | np.int64(context.term[near[i]]) << VALUE_BITS | value
                count += 1
    return count
