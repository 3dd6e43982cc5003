"""What the default model knows before it merges anything: neighbours, related names, and what is usual here."""

from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.neighbours import Neighbours, Search, nearest
from homonym.coref.blocking.units import COHESION, LARGEST_KNOWN, LOG_SIZE, MEANS, Profiles, summarise
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.names import Names, describe_names
from homonym.coref.mentions.spans import in_one_spelling
from homonym.coref.mentions.vectors import CHANNELS, DOCUMENT, FIELD_WORDS, ITEMS, NEARBY, WORDS, Vectors, per_channel
from homonym.coref.ranges import Groups, group
from homonym.kernels.compiled import Bools, Floats, Ints, Longs
from homonym.learn.features import AGAINST, EITHER, FOR, Feature
from homonym.runtime.workspace import Workspace
from homonym.storage.tables import bounds_of, take, to_strings
from homonym.text.tokens import pack

# How much each channel counts when neighbours are chosen. The factors weigh the channels for themselves.
CONTEXT_WEIGHTS = np.array([1.0, 0.4, 1.5, 0.5, 0.2, 0.1, 0.0, 0.0], np.float32)
_NAME_WEIGHTS = np.array([0, 0, 0, 0, 0, 0, 1, 0], np.float32)
_NAMESAKES = Search(CONTEXT_WEIGHTS, wanted=12, window=400)
_RELATED_NAMES = Search(_NAME_WEIGHTS, wanted=4, window=64)
_NAMES_IN_DOCUMENT = Search(_NAME_WEIGHTS, wanted=2, window=32)
_COPY = 0.95  # of a mention's similarity to itself
_LEAST_NAME_SIMILARITY = 0.15
_BACKGROUND = [COHESION + channel for channel in (WORDS, NEARBY, ITEMS, FIELD_WORDS)]

MENTION_FEATURES = (
    Feature("mention_length", EITHER, "the log of the number of words in a mention's name"),
    Feature("closest", EITHER, "a mention's similarity to its closest namesake"),
    Feature("sixth_closest", EITHER, "a mention's similarity to its sixth closest namesake"),
    Feature("context_size", EITHER, "how many rare words are near a mention"),
    *per_channel("has", EITHER, "whether a mention has any", CHANNELS[NEARBY : FIELD_WORDS + 1]),
)
USAGE_FEATURES = (
    Feature("name_count", EITHER, "the log of its name's number of mentions"),
    *per_channel("name_cohesion", FOR, "how alike those are", (*CHANNELS[: FIELD_WORDS + 1], CHANNELS[DOCUMENT])),
    Feature("name_closest", EITHER, "their mean similarity to their closest namesakes"),
    Feature("name_share", EITHER, "the log of their share of all mentions"),
)
COLLECTION_FEATURES = (
    *per_channel("collection_cohesion", AGAINST, "how alike all mentions are", CHANNELS[: FIELD_WORDS + 1]),
    Feature("collection_names", EITHER, "the log of the number of names"),
    Feature("collection_singletons", EITHER, "the share of mentions whose name occurs once"),
)


class MentionIndex(NamedTuple):
    profiles: Profiles
    names: Names  # their features include how alike each name's mentions are
    counts: Ints  # of each name's mentions
    related: Neighbours  # of each name
    local: Neighbours  # each mention's first namesake in its document, then the most similar names there
    document: Ints
    collection: Floats


def index_mentions(
    mentions: Mentions, vectors: Vectors, lengths: Floats, fresh: Bools, space: Workspace
) -> MentionIndex:
    """Neighbours are sought only for the names of `fresh` mentions, and for names like theirs."""
    name, counts, names, ranges, everyone = space.call(_index_names, mentions, vectors)
    related = nearest(Vectors(*ranges, vectors.terms, vectors.values), everyone, _RELATED_NAMES, space)
    related, blocks = space.call(_blocks, name, counts, related, fresh)
    namesakes = nearest(vectors, blocks, _NAMESAKES, space)
    profiles = Profiles(
        vectors, lengths, space.call(_mention_features, names, name, namesakes, lengths), name, namesakes
    )
    by_name = summarise(profiles, name, space, most_terms=0).features
    whole = summarise(profiles, space.collect(space.sink(len(name), np.int32)), space, most_terms=0).features
    features, collection = space.call(_usage, names, counts, by_name, whole)
    document, namesake, by_document = space.call(_index_documents, mentions.document, name)
    local = space.call(_local_links, namesake, nearest(vectors, by_document, _NAMES_IN_DOCUMENT, space))
    return MentionIndex(profiles, names._replace(features=features), counts, related, local, document, collection)


def _index_names(mentions: Mentions, vectors: Vectors) -> tuple[Ints, Ints, Names, tuple[Longs, Longs], Groups]:
    """Each mention's name; each name's count, description and first mention's terms; and all names as one block."""
    _, first, inverse, counts = np.unique(mentions.loose, return_index=True, return_inverse=True, return_counts=True)
    names = describe_names(pack(list(map(in_one_spelling, to_strings(take(mentions.name, first))))))
    ranges, everyone = (vectors.start[first], vectors.end[first]), group(np.zeros(len(first), np.int32), 1)
    return inverse.astype(np.int32), counts.astype(np.int32), names, ranges, everyone


def _blocks(name: Ints, counts: Ints, nearest_names: Neighbours, fresh: Bools) -> tuple[Neighbours, Groups]:
    """The names that are related, and the mentions of each name that needs a search."""
    rows, similarity = nearest_names
    similarity = similarity * (similarity >= _LEAST_NAME_SIMILARITY)
    touched = np.bincount(name[fresh], minlength=len(counts)) > 0
    touched[rows[touched][similarity[touched] > 0]] = True
    members = group(name, len(counts)).members[np.repeat(touched, counts)]
    return Neighbours(rows, similarity), Groups(bounds_of(counts[touched]), members)


def _mention_features(names: Names, name: Ints, namesakes: Neighbours, lengths: Floats) -> Floats:
    # A reprint says nothing about how alike a name's mentions are.
    itself = (lengths[:, :DOCUMENT] > 0) @ CONTEXT_WEIGHTS[:DOCUMENT]
    copies = (namesakes.similarity > _COPY * itself[:, None]).sum(axis=1, keepdims=True)
    closest, sixth = np.take_along_axis(
        namesakes.similarity, np.minimum(copies + np.array([0, 5]), _NAMESAKES.wanted - 1), 1
    ).T
    features = [
        names.features[name, 0],  # first, since it favours a full name over a short one
        np.sqrt(closest),
        np.sqrt(sixth),
        np.log1p(lengths[:, WORDS]) / 3,
        *(lengths[:, channel] > 0 for channel in (NEARBY, ITEMS, FIELD_WORDS)),
    ]
    return np.stack(features, axis=1, dtype=np.float32)


def _usage(names: Names, counts: Ints, by_name: Floats, whole: Floats) -> tuple[Floats, Floats]:
    """All the features of each name, and those of the collection.

    A name whose mentions are far more alike than the collection's has few bearers: this sets each name's bias.
    """
    usage, mentions = by_name[:, [LOG_SIZE, *_BACKGROUND, COHESION + DOCUMENT, MEANS + 1]], counts.sum()
    share = np.log(np.maximum(counts / mentions, 1 / LARGEST_KNOWN)) / 3
    collection = [*whole[0, _BACKGROUND], np.log(min(len(counts), 300)) / 3, np.sum(counts == 1) / mentions]
    features = np.ascontiguousarray(np.column_stack([names.features, usage, share]), np.float32)
    return features, np.array(collection, np.float32)


def _index_documents(digests: Longs, name: Ints) -> tuple[Ints, Ints, Groups]:
    """Each mention's document and first namesake there, and each document's first mentions of its names."""
    document = np.cumsum(np.diff(digests, prepend=digests[0]) != 0, dtype=np.int32)
    _, first, inverse = np.unique(document.astype(np.int64) << 32 | name, return_index=True, return_inverse=True)
    by_document = Groups(bounds_of(np.bincount(document[first])), first.astype(np.int32))
    return document, by_document.members[inverse], by_document


def _local_links(namesake: Ints, similar: Neighbours) -> Neighbours:
    repeated = namesake != np.arange(len(namesake))
    return Neighbours(
        np.column_stack([namesake, similar.rows[namesake]]),
        np.column_stack([repeated.astype(np.float32), similar.similarity[namesake]]),
    )
