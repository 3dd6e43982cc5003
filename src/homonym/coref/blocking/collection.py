"""What the default model knows before it merges anything: each mention's neighbours, and how each name is used.

Nothing here depends on mentions of unrelated names in other documents.
"""

from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.meanings import Encoded, Meanings, index_meanings
from homonym.coref.blocking.names import BY_SPELLING, NameTable, index_names
from homonym.coref.blocking.neighbours import Neighbours, Search, nearest
from homonym.coref.blocking.units import COHESION, LOG_SIZE, MEANS, Profiles, summarise
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.corpus import number_names
from homonym.coref.mentions.vectors import (
    CHANNELS,
    DOCUMENT,
    FIELD_WORDS,
    ITEMS,
    NEARBY,
    WORDS,
    Vectors,
    per_channel,
)
from homonym.coref.ranges import Groups
from homonym.kernels.compiled import Bools, Floats, Ints, Longs
from homonym.learn.features import EITHER, FOR, Feature
from homonym.names.finding.documents import TYPES
from homonym.runtime.workspace import Workspace
from homonym.storage.tables import bounds_of

# How much each channel counts when neighbours are chosen. The factors weigh the channels for themselves.
CONTEXT_WEIGHTS = np.array([1.0, 0.4, 1.5, 0.5, 0.2, 0.1, 0.05, 0.0], np.float32)
_NAMESAKES = Search(CONTEXT_WEIGHTS, wanted=12, window=400)
_NAMES_IN_DOCUMENT = Search(BY_SPELLING, wanted=3, window=32)
_COPY = 0.95  # of a mention's similarity to itself

MENTION_FEATURES = (
    Feature("mention_length", EITHER, "the log of the number of words in a mention's name"),
    Feature("closest", EITHER, "a mention's similarity to its closest namesake"),
    Feature("sixth_closest", EITHER, "a mention's similarity to its sixth closest namesake"),
    Feature("context_size", EITHER, "how many rare words are near a mention"),
    *per_channel("has", EITHER, "whether a mention has any", CHANNELS[NEARBY : FIELD_WORDS + 1]),
    *(Feature(f"is_{type_}", EITHER, f"the chance that a mention is of the type {type_}") for type_ in TYPES[:-1]),
)
FIRST_TYPE = len(MENTION_FEATURES) - len(TYPES[:-1])
USAGE_FEATURES = (
    Feature("name_count", EITHER, "the log of its name's number of mentions"),
    *per_channel("name_cohesion", FOR, "how alike those are", (*CHANNELS[: FIELD_WORDS + 1], CHANNELS[DOCUMENT])),
    Feature("name_closest", EITHER, "their mean similarity to their closest namesakes"),
)
_USAGE = [LOG_SIZE, *(COHESION + channel for channel in (WORDS, NEARBY, ITEMS, FIELD_WORDS, DOCUMENT)), MEANS + 1]


class MentionIndex(NamedTuple):
    profiles: Profiles
    names: NameTable
    usage: Floats  # of each name: its own features, its rivals', USAGE_FEATURES, and the means of its mentions'
    local: Neighbours  # each mention's first namesake in its document, then the most similar names there
    document: Ints
    meanings: Meanings | None = None


def index_mentions(
    mentions: Mentions, vectors: Vectors, lengths: Floats, fresh: Bools, space: Workspace
) -> MentionIndex:
    """Neighbours are sought only for the names of `fresh` mentions, and for names like theirs."""
    name, by_name = space.call(number_names, mentions)
    names = index_names(mentions, name, space)
    namesakes = nearest(vectors, space.call(_blocks, name, by_name, names.related, fresh), _NAMESAKES, space)
    features = space.call(_mention_features, names.features, name, namesakes, lengths, mentions)
    profiles = Profiles(vectors, lengths, features, name, namesakes)
    usage = space.call(_usage, names.features, summarise(profiles, name, space, most_terms=0).features)
    document, namesake, by_document, spelled = space.call(_index_documents, mentions.document, name, names.vectors)
    similar = nearest(Vectors(*spelled, *names.vectors[2:]), by_document, _NAMES_IN_DOCUMENT, space)
    return MentionIndex(profiles, names, usage, space.call(_local_links, namesake, similar), document)


def with_meanings(indexed: MentionIndex, encoded: Encoded | None, mentions: Mentions, space: Workspace) -> MentionIndex:
    return indexed._replace(meanings=encoded and index_meanings(encoded, mentions, indexed.profiles.name, space))


def _blocks(name: Ints, by_name: Groups, related: Neighbours, fresh: Bools) -> Groups:
    """The mentions of each name that needs a search."""
    counts = np.diff(by_name.bounds)
    touched = np.bincount(name[fresh], minlength=len(counts)) > 0
    touched[related.rows[touched][related.similarity[touched] > 0]] = True
    return Groups(bounds_of(counts[touched]), by_name.members[np.repeat(touched, counts)])


def _mention_features(
    of_names: Floats, name: Ints, namesakes: Neighbours, lengths: Floats, mentions: Mentions
) -> Floats:
    # A reprint says nothing about how alike a name's mentions are.
    itself = sum((lengths[:, channel] > 0) * CONTEXT_WEIGHTS[channel] for channel in range(DOCUMENT))
    copies = (namesakes.similarity > _COPY * np.asarray(itself)[:, None]).sum(axis=1, keepdims=True)
    closest, sixth = np.take_along_axis(
        namesakes.similarity, np.minimum(copies + np.array([0, 5]), _NAMESAKES.wanted - 1), 1
    ).T
    features = [
        of_names[name, 0],  # first, since it favours a full name over a short one
        np.sqrt(closest),
        np.sqrt(sixth),
        np.log1p(lengths[:, WORDS]) / 3,
        *(lengths[:, channel] > 0 for channel in (NEARBY, ITEMS, FIELD_WORDS)),
        *(mentions.types[:, :-1].T / np.float32(255)),
    ]
    return np.stack(features, axis=1, dtype=np.float32)


def _usage(of_names: Floats, as_units: Floats) -> Floats:
    return np.hstack([of_names, as_units[:, _USAGE], as_units[:, MEANS + 2 :]])


def _index_documents(digests: Longs, name: Ints, spelled: Vectors) -> tuple[Ints, Ints, Groups, tuple[Longs, Longs]]:
    """Each mention's document and first namesake there; each document's first mentions of its names; their parts."""
    document = np.cumsum(np.diff(digests, prepend=digests[0]) != 0, dtype=np.int32)
    _, first, inverse = np.unique(document.astype(np.int64) << 32 | name, return_index=True, return_inverse=True)
    by_document = Groups(bounds_of(np.bincount(document[first])), first.astype(np.int32))
    return document, by_document.members[inverse], by_document, (spelled.start[name], spelled.end[name])


def _local_links(namesake: Ints, similar: Neighbours) -> Neighbours:
    repeated = namesake != np.arange(len(namesake))
    return Neighbours(
        np.column_stack([namesake, similar.rows[namesake]]),
        np.column_stack([repeated.astype(np.float32), similar.similarity[namesake]]),
    )
