"""Features of how well known a candidate is, and by what names."""

import numpy as np

from homonym.kb.shards import LISTED
from homonym.kernels.compiled import Longs
from homonym.kernels.hashing import hash_ranges
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.features.declaration import GIVEN_ORDER, NAME_MATCH, POPULARITY, PRIOR, Columns, declare
from homonym.linking.features.scene import Scene, gap, log1p
from homonym.text.tokens import pack

FEATURES = declare(
    POPULARITY,
    entity_pages=(FOR, "log of the pages that it links to or that mention it"),
    entity_links=(FOR, "log of its mentions in training"),
    entity_links_gap=(AGAINST, "how far that is behind the mention's best"),
    popularity=(FOR, "log of the popularity that its record gives"),
    popularity_gap=(AGAINST, "how far that is behind the mention's best"),
    synonyms=(FOR, "log of the number of its other names"),
    is_defined=(FOR, "it has a page or a description"),
) + declare(
    PRIOR,
    never_linked=(EITHER, "it is listed under the mention's name, and training never mentions it"),
    stray=(AGAINST, "one link gave it this alias, which is unlike its name"),
    share_of_entity=(FOR, "log of this alias's share of its mentions"),
)
FEATURES += declare(
    NAME_MATCH, is_title=(FOR, "the mention is its name without a qualifier"), is_id=(FOR, "the mention is its id")
)
FEATURES += declare(GIVEN_ORDER, listed_without_popularity=(EITHER, "it is in a list whose members lack popularities"))
_MOST = 0.6


def measure(scene: Scene) -> Columns:
    rows, mentions, columns, stored = scene.rows, scene.mentions, scene.of_rows, scene.of_entity
    links, popularity = log1p(np.abs(stored("links"))), log1p(np.abs(stored("popularity")))
    # Popularity compares candidates only if most of them have one.
    comparable = rows.mention_sum((popularity > 0) - _MOST * (rows.entity >= 0)) >= 0
    popularity *= comparable
    titled = columns["is_name"] | columns["is_synonym"] | columns["is_shortened"]
    as_id = _as_titles(mentions.names)
    lone = columns["exact"] & ~titled & (columns["links"] < np.log(2.5))
    return {
        "is_title": stored("title_key") == scene.proposals.names.key[rows.mention].astype(np.uint32),
        "is_id": np.where(mentions.recased[rows.mention], columns["is_name"], stored("key") == as_id[rows.mention]),
        "never_linked": (stored("flags") & LISTED != 0)
        & (links == 0)
        & (columns["exact"] | (columns["same_words"] > 0)),
        "stray": lone * (1 - columns["name_in_title"]) * scene.feature("with_capitals"),
        "share_of_entity": (columns["links"] - links) * columns["exact"],
        "entity_pages": log1p(np.append(np.diff(scene.profiles.pages.bounds), 0)[scene.profile]),
        "entity_links": links,
        "entity_links_gap": gap(rows, links),
        "listed_without_popularity": columns["listed"] & ~comparable,
        "popularity": popularity,
        "popularity_gap": gap(rows, popularity),
        "synonyms": log1p(stored("synonyms")),
        "is_defined": stored("defined"),
    }


def _as_titles(names: list[str]) -> Longs:
    """The key of each name as a wiki's id, whose first letter is a capital."""
    characters, bounds = pack(names)
    starts = bounds[:-1][np.diff(bounds) > 0]
    letters, letter = np.unique(characters[starts], return_inverse=True)
    capitals = [chr(code).upper() for code in letters.tolist()]
    characters[starts] = np.where([len(each) == 1 for each in capitals], [ord(each[0]) for each in capitals], letters)[
        letter
    ]
    return hash_ranges(characters, bounds)
