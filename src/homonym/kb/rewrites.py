"""Words that stand for one another in this KB, such as `renal` and `kidney`, learned from its entities' synonyms."""

import itertools
import re
from collections import Counter, defaultdict

import numpy as np

from homonym.kb.entities import Entities, describe_entities
from homonym.kb.shards import LISTED
from homonym.storage.tables import Table, from_strings, look_up, owners, select, sort_by_key, take, to_strings
from homonym.text.tokens import hash_strings

_WORD = re.compile(r"[^\W_]+")
_MOST_ENTITIES, _MOST_NAMES, _MOST_WORDS = 50_000, 60, 8
_FEWEST_ENTITIES, _LEAST_SHARE = 3, 0.08
_FOR_EACH_WORD, _FOR_EACH_NAME = 3, 4
_SAME_START = 4  # near spellings are found without a rewrite


def learn_rewrites(entities: Entities) -> Table:
    """Two names of one entity that differ in just one word attest a rewrite. Entities lie in a random order."""
    attested: Counter[tuple[str, str]] = Counter()
    used: Counter[str] = Counter()
    for entity in describe_entities(entities, np.flatnonzero(entities.flags & LISTED)[:_MOST_ENTITIES]):
        names = [_words(name) for name in (entity["name"], *entity.get("aliases", ()))[:_MOST_NAMES]]
        fillers = defaultdict(set)
        for words in names:
            for place, word in enumerate(words if 1 < len(words) <= _MOST_WORDS else ()):
                fillers[frozenset(words[:place] + words[place + 1 :])].add(word)
        used.update({word for words in names for word in words})
        attested.update({pair for words in fillers.values() for pair in itertools.permutations(words, 2)})
    best = defaultdict(list)
    for (word, other), count in attested.items():
        share = count / (used[word] + 2)
        if count >= _FEWEST_ENTITIES and share >= _LEAST_SHARE and word[:_SAME_START] != other[:_SAME_START]:
            best[word].append((share, other))
    rows = [(word, *choice) for word in best for choice in sorted(best[word], reverse=True)[:_FOR_EACH_WORD]]
    table = {
        "key": hash_strings([row[0] for row in rows]),
        "share": np.array([row[1] for row in rows], np.float32),
        "word": from_strings(row[2] for row in rows),
    }
    return {"rewrites": sort_by_key(table)}


def rewrite(rewrites: Table, names: list[str]) -> list[tuple[int, str, float]]:
    """The likeliest other wordings of the names: the name's number, the wording, and how often the rewrite holds."""
    if not len(rewrites["key"]):
        return []
    split = [_words(name) for name in names]
    places = [(number, place) for number, words in enumerate(split) for place in range(len(words))]
    keys, first = np.unique(rewrites["key"], return_index=True)
    found = look_up(keys, hash_strings([word for words in split for word in words]))
    known = np.flatnonzero(found >= 0)
    bounds, rows = select(np.append(first, len(rewrites["key"])), found[known], len(rewrites["key"]))
    options = defaultdict(list)
    others, shares = to_strings(take(rewrites["word"], rows)), rewrites["share"][rows].tolist()
    for owner, other, share in zip(known[owners(bounds)].tolist(), others, shares, strict=True):
        number, place = places[owner]
        if len(split[number]) <= _MOST_WORDS:
            options[number].append((share, " ".join([*split[number][:place], other, *split[number][place + 1 :]])))
    return [
        (number, wording, share)
        for number, wordings in options.items()
        for share, wording in sorted(wordings, reverse=True)[:_FOR_EACH_NAME]
    ]


def _words(name: str) -> list[str]:
    return _WORD.findall(name.casefold())
