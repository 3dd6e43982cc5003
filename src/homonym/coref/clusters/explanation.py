"""Why a mention is in its cluster: its chain is taken off, and scored against the rest and against other clusters."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from homonym.coref.blocking.candidates import Agenda, find_leaders
from homonym.coref.blocking.collection import MentionIndex
from homonym.coref.blocking.units import Units, summarise
from homonym.coref.clusters.describe import name_clusters, spell_words
from homonym.coref.clusters.identity import id_text
from homonym.coref.mentions.contexts import Mentions, Vocabulary
from homonym.coref.mentions.vectors import TERM_BITS, WORDS
from homonym.coref.ranges import marked
from homonym.coref.scoring.factors import Layers, Weights, chances, log_odds
from homonym.coref.scoring.features import Pairs, encoded_cosines, without_context, without_documents
from homonym.coref.search import cuts
from homonym.coref.search.pairs import UNITS_PER_TASK, Level, pairs_of
from homonym.kernels.compiled import Bools, Floats, Ints, Longs
from homonym.records import Mention
from homonym.runtime.workspace import Shared, Workspace, discard, put_away
from homonym.storage.tables import Ragged, from_strings, look_up, take, to_strings

Reason = dict[str, Any]

_SIGNALS = ("cluster_name", "cluster_documents", "cluster_context", "cluster_chain", "closest_cluster")
_WORDS_SHOWN = 5
_MENTIONS_AT_A_TIME = 20_000


class Clustered(NamedTuple):
    mentions: Mentions
    vocabulary: Vocabulary
    ids: Longs  # of each mention's cluster
    tied: Bools  # by a must_link


def explain(
    indexed: MentionIndex, clustered: Clustered, weights: Weights, rows: Longs | None, space: Workspace
) -> Ragged:
    """The reasons of the mentions at `rows`, or of all, as JSON."""
    wanted = space.call(marked, len(clustered.ids), rows)
    one_bearer = space.call(chances, weights.bearers, indexed.usage)
    chains, names = (
        space.call(_chains, indexed, clustered.ids),
        space.call(name_clusters, clustered.ids, clustered.mentions),
    )
    shared = space.share((clustered, names, chains.of_mention))
    parts: list[Shared[tuple[Longs, Ragged]]] = []
    for fold in range(2):
        cut = space.call(_cut, chains, wanted, fold)
        units, size = summarise(indexed.profiles, cut.labels, space), space.task_size(len(cut.home), UNITS_PER_TASK)
        level = Level(indexed, one_bearer, units, space.call(_agenda, cut, units, len(one_bearer)))
        task = functools.partial(_explain, space.share(level), shared, weights.factor, space.bulk_folder, size)
        parts += space.executor.map(task, range(0, len(cut.home), size))
    explained, reasons = space.stack(parts)
    discard(parts)
    place = space.call(_places, explained, chains.of_mention, rows)
    return space.by_rows(_by_mention, len(place), _MENTIONS_AT_A_TIME, reasons, place)[0]


def replace_reasons(mention: Mention, reasons: list[Reason]) -> None:
    """The linker's reasons stay. Those of an earlier clustering go."""
    if isinstance(earlier := mention.get("explanation", []), list):
        kept = [each for each in earlier if not isinstance(each, dict) or each.get("signal") not in _SIGNALS]
        mention["explanation"] = kept + reasons
        if earlier and not mention["explanation"]:
            del mention["explanation"]


def _chains(indexed: MentionIndex, ids: Longs) -> cuts.Chains:
    labels = np.unique(ids, return_inverse=True)[1].astype(np.int32)
    return cuts.chains_of(indexed, labels, np.ones(len(ids), np.bool_), np.zeros((0, 2), np.int64))


def _cut(chains: cuts.Chains, wanted: Bools, fold: int) -> cuts.Cut:
    return cuts.cut_off(chains, cuts.every_second(chains, np.bincount(chains.of_mention, wanted) > 0, fold))


def _agenda(cut: cuts.Cut, units: Units, names: int) -> Agenda:
    every = np.ones_like(cut.loose)
    return Agenda(find_leaders(units, names), cut.home, cut.loose, every, every, cut.loose, ~every)


def _explain(
    shared_level: Shared[Level],
    shared: Shared[tuple[Clustered, Ragged, Longs]],
    layers: Layers,
    folder: Path | None,
    size: int,
    start: int,
) -> Shared[tuple[Longs, Ragged]]:
    """The loose units of a range: their chains, and their reasons."""
    level, (clustered, names, chain) = shared_level.open(), shared.open()
    loose = start + np.flatnonzero(level.agenda.loose[start : start + size])
    reasons: dict[int, list[Reason]] = {unit: [] for unit in loose.tolist()}
    for pairs in pairs_of(level, start, start + size):
        for unit, reason in (
            *_for_staying(level, clustered, layers, pairs),
            *_closest(level, clustered, names, layers, pairs),
        ):
            reasons[unit].append(reason)
    for unit, found in reasons.items():
        members = _members(level.units, unit)
        if clustered.tied[members].any():
            found.insert(
                0, _reason("cluster_chain", 0, "a must_link holds it, or a mention of its name in its document")
            )
        elif level.agenda.home[unit] == unit:
            detail = "its cluster is this name in this document" if len(members) > 1 else "it is alone in its cluster"
            found.insert(0, _reason("cluster_chain", 0, detail))
    return put_away((chain[_first(level.units, loose)], from_strings(map(json.dumps, reasons.values()))), folder)


def _for_staying(level: Level, clustered: Clustered, layers: Layers, pairs: Pairs) -> Iterator[tuple[int, Reason]]:
    """The weights add up to the log-odds that a chain belongs with the rest of its cluster."""
    first, second, features = (column[pairs.second == level.agenda.home[pairs.first]] for column in pairs)
    alike = encoded_cosines(features)
    in_all, but_context = log_odds(layers, features), log_odds(layers, features := without_context(features))
    by_name = log_odds(layers, alone := without_documents(features))
    for row, (unit, home) in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
        ours, theirs = (_commonest_name(level, clustered.mentions, each) for each in (unit, home))
        name = level.units.names[unit, 0]
        if name == level.units.names[home, 0]:
            detail = f"the same name; {level.one_bearer[name]:.0%} likely that two documents mean the same by it"
        else:
            detail = f'"{ours}", where the rest mostly have "{theirs}"' + _by_encoder(alike[row, 0])
        yield unit, _reason("cluster_name", by_name[row], detail)
        if (alone[row] != features[row]).any():
            yield (
                unit,
                _reason("cluster_documents", but_context[row] - by_name[row], "its document has others of the cluster"),
            )
        words = spell_words(clustered.vocabulary, _shared_words(level, unit, home))
        detail = f"shared words: {', '.join(words)}" if words else "no shared words; fields and names nearby count too"
        yield unit, _reason("cluster_context", in_all[row] - but_context[row], detail + _by_encoder(alike[row, 1]))


def _by_encoder(cosine: float) -> str:
    return f"; the encoder's cosine is {cosine:.2f}" if cosine else ""


def _closest(
    level: Level, clustered: Clustered, names: Ragged, layers: Layers, pairs: Pairs
) -> Iterator[tuple[int, Reason]]:
    home, odds = level.agenda.home, log_odds(layers, pairs.features)
    rivals = np.flatnonzero(home[pairs.second] != home[pairs.first])
    # A cluster is judged by its main part. Only if that is no candidate does a chain that is off it speak for it.
    rivals = rivals[np.argsort(-odds[rivals], kind="stable")]
    keys = pairs.first.astype(np.int64) << 32
    is_main = home[pairs.second] == pairs.second
    rivals = rivals[is_main[rivals] | ~np.isin((keys | home[pairs.second])[rivals], keys | pairs.second)]
    best = rivals[np.unique(pairs.first[rivals], return_index=True)[1]]
    mentions = _first(level.units, pairs.second[best])
    for pair, id_, name in zip(best, clustered.ids[mentions].tolist(), to_strings(take(names, mentions)), strict=True):
        detail = f"{name} ({id_text(id_)}), {expit(odds[pair]):.0%} likely"
        yield int(pairs.first[pair]), _reason("closest_cluster", odds[pair], detail) | {"cluster": id_text(id_)}


def _reason(signal: str, weight: float, detail: str) -> Reason:
    return {"signal": signal, "weight": round(float(weight), 2), "detail": detail}


def _members(units: Units, unit: int) -> Ints:
    return units.groups.members[units.groups.bounds[unit] : units.groups.bounds[unit + 1]]


def _first(units: Units, chosen: Ints | Longs) -> Ints:
    return units.groups.members[units.groups.bounds[chosen]]


def _commonest_name(level: Level, mentions: Mentions, unit: int) -> str:
    members = _members(level.units, unit)
    row = members[np.argmax(level.indexed.profiles.name[members] == level.units.names[unit, 0])]
    return " ".join(to_strings(take(mentions.name, np.array([row])))[0].split())


def _shared_words(level: Level, first: int, second: int) -> Ints:
    def vector(unit: int) -> tuple[Ints, Floats]:
        members = _members(level.units, unit)
        vectors, row = (level.units.vectors, unit) if len(members) > 1 else (level.indexed.profiles.vectors, members[0])
        return vectors.terms[vectors.start[row] : vectors.end[row]], vectors.values[
            vectors.start[row] : vectors.end[row]
        ]

    (ours, our_values), (theirs, their_values) = vector(first), vector(second)
    terms, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    terms = terms[np.argsort(-our_values[here] * their_values[there], kind="stable")]
    return np.asarray(terms[terms >> TERM_BITS == WORDS][:_WORDS_SHOWN])


def _by_mention(rows: slice, reasons: Ragged, place: Longs) -> tuple[Ragged]:
    return (take(reasons, place[rows]),)


def _places(chains: Longs, chain: Longs, rows: Longs | None) -> Longs:
    """Of each of these mentions' chains among the explained ones."""
    order = np.argsort(chains)
    return order[look_up(chains[order], chain if rows is None else chain[rows])]
