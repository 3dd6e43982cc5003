"""What the collection's own links say of a candidate, and the events that those links are counted as.

Each event is counted twice: for all names, and under the mention's name. A feature is their difference, so that a
name's unsure links are judged by what other names showed, and not by themselves.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.collection import (
    COMPANY,
    ENDING,
    ENTITY,
    NAME,
    PERIOD,
    REGION,
    TOTAL,
    WORD_AFTER,
    WORD_BEFORE,
    event_keys,
    event_run,
)
from homonym.kb.shards import NIL
from homonym.kernels.compiled import Doubles, Floats, Longs
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.features.declaration import COLLECTION, UNKNOWN, Columns, declare
from homonym.linking.features.scene import Scene, gap, log1p
from homonym.storage.tables import Table
from homonym.text.years import NO_YEAR

FEATURES = declare(
    COLLECTION,
    elsewhere=(FOR, "log of the candidate's mentions in the collection under other names"),
    elsewhere_gap=(AGAINST, "how far that is behind the mention's best"),
    elsewhere_share=(FOR, "its share of such mentions among the candidates that agree about as well"),
    under_this_name=(EITHER, "its share of the mentions of this name"),
    in_period=(FOR, "log of its mentions under other names within a year of the document's date"),
    in_period_gap=(AGAINST, "how far that is behind the mention's best"),
    in_company=(FOR, "how often it stands beside the names that the mention stands beside"),
    in_company_gap=(AGAINST, "how far that is behind the mention's best"),
    in_region=(FOR, "the share of the collection's other places that lie in its region"),
    usual_ending=(FOR, "log of the other names that differ from their entity's by the same endings"),
    usual_kind=(EITHER, "the share of the collection's links that go to its kind"),
    kind_by_words=(FOR, "log of how much the words on each side change that share"),
) + declare(
    UNKNOWN,
    collection_size=(EITHER, "how many names the collection has, on a logarithmic scale that ends at 1"),
    name_in_collection=(EITHER, "log of its mentions of this name"),
    given_nils=(FOR, "in the row of NIL, the share of NIL among the spans that it marks"),
    given_matches=(AGAINST, "the share of them that agree well with a name in the KB"),
    found_nils=(FOR, "in that row, the share of NIL among the spans that were found in it"),
    found_matches=(AGAINST, "the share of them that agree well with a name in the KB"),
)

# Subjects of TOTAL. Those of found spans are after those of given ones.
_SPANS, _NILS, _MATCHES, _FOUND, _LINKS, _PLACES, _OF_KIND = 0, 1, 2, 3, 6, 7, 8
_COMPANIONS = (-3, -2, -1, 1, 2, 3)
_DEGREES = 5  # the side of a region
_LEAST_LIKELY = 0.1


class _Events(NamedTuple):
    """Keys for some rows. Where an event cannot be, its key is 0."""

    name: Longs
    entity: Longs
    year: Longs
    companions: list[Longs]  # the keys of names
    region: Longs
    ending: Longs
    kind: Longs
    words: list[Longs]


def measure(scene: Scene) -> Columns:
    collection, rows = scene.lexicon.collection, scene.rows
    if not len(collection.key):
        return {}
    real, count = np.flatnonzero(scene.profile >= 0), collection.count_of
    events = _events(scene, real)

    def spread(values: NDArray[Any]) -> Floats:
        column = np.zeros(len(rows.key), np.float32)
        column[real] = values
        return column

    def by_others(keys: Longs) -> Floats:
        return np.maximum(count(keys) - count(event_keys(keys, events.name)), 0)  # type: ignore[no-any-return]

    totals = count(event_keys(TOTAL, np.arange(_OF_KIND)))
    uses = count(event_keys(NAME, scene.proposals.names.key))
    elsewhere, period, company = spread(by_others(events.entity)), np.zeros(len(real)), np.zeros(len(real))
    for shift in (-1, 0, 1) if scene.batch.years.any() else ():
        period += by_others(_joined(PERIOD, events.entity, (events.year + shift) * (events.year != NO_YEAR))) / (
            1 + abs(shift)
        )
    for names in events.companions:
        company += by_others(_joined(COMPANY, events.entity, names)) / np.sqrt(count(event_keys(NAME, names)) + 1)
    usual = (count(event_keys(TOTAL, _OF_KIND + events.kind)) + 0.5) / (totals[_LINKS] + 1)
    lift = sum(
        np.log((by_others(event_keys(word, events.kind)) / usual + 3) / (by_others(word) + 3)) for word in events.words
    )
    rivalling = (elsewhere + 0.2) * (scene.of_rows["agreement_gap"] < 0.12) * (scene.profile >= 0)
    columns = {
        "elsewhere": log1p(elsewhere),
        "in_period": log1p(spread(period)),
        "in_company": log1p(spread(4 * company)),
    }
    columns |= {f"{name}_gap": gap(rows, values) for name, values in columns.items()}

    scene.of_mentions |= {
        "collection_size": np.full(len(uses), min(np.log1p(totals[_SPANS] + totals[_FOUND + _SPANS]) / 7, 1)),
        "name_in_collection": log1p(uses),
    }
    for spans, (total, nils, matches) in (("given", totals[:_FOUND]), ("found", totals[_FOUND:_LINKS])):
        columns[f"{spans}_nils"] = (rows.entity == NIL) * nils / (total + 20)
        columns[f"{spans}_matches"] = (rows.entity == NIL) * matches / (total + 20)
    return columns | {
        "elsewhere_share": rivalling / (rows.mention_sum(rivalling) + 0.2),
        "under_this_name": spread(count(event_keys(events.entity, events.name))) / (uses[rows.mention] + 1),
        "in_region": spread(np.sqrt(by_others(events.region) / (totals[_PLACES] + 5))),
        "usual_ending": spread(log1p(by_others(events.ending))),
        "usual_kind": spread(usual * (events.kind > 0)),
        "kind_by_words": spread(lift * (events.kind > 0)),
    }


def count_events(scene: Scene, probability: Doubles, detection: Floats | None) -> Table:
    """A run of events. `detection` is how sure each span is, if they were found and not given."""
    rows, names = scene.rows, scene.proposals.names.key
    sure = np.ones(len(names)) if detection is None else detection
    real = np.flatnonzero((scene.profile >= 0) & (probability > _LEAST_LIKELY))
    events, weight = _events(scene, real), probability[real] ** 3 * sure[rows.mention[real]]
    matched = scene.of_rows["best_agreement"][rows.bounds[:-1]] > 0.9
    totals = [sure.sum(), (probability[rows.entity == NIL] * sure).sum(), (matched * sure).sum()]
    counted: list[tuple[Longs, NDArray[Any]]] = [
        (event_keys(TOTAL, np.arange(_FOUND) + _FOUND * (detection is not None)), np.array(totals)),
        (event_keys(TOTAL, np.array([_LINKS, _PLACES])), np.array([weight.sum(), weight[events.region != 0].sum()])),
        (event_keys(TOTAL, _OF_KIND + events.kind), weight),
        (event_keys(NAME, names), sure),
    ]
    # An ending counts once for a name, however often that comes.
    _, name, repeats = np.unique(events.name, return_inverse=True, return_counts=True)
    for keys, amounts in [*((keys, weight) for keys in _of_a_link(events)), (events.ending, weight / repeats[name])]:
        counted += [(each[keys != 0], amounts[keys != 0]) for each in (keys, event_keys(keys, events.name))]
    return event_run(*map(np.concatenate, zip(*counted, strict=True)))


def _of_a_link(events: _Events) -> Iterator[Longs]:
    yield from (events.entity, events.region, _joined(PERIOD, events.entity, events.year))
    yield from (_joined(COMPANY, events.entity, names) for names in events.companions)
    for word in events.words:
        yield from (word * (events.kind > 0), event_keys(word, events.kind) * (events.kind > 0))


def _joined(kind: int, entity: Longs, subject: Longs) -> Longs:
    return np.where(subject != 0, event_keys(event_keys(kind, entity), subject), 0)


def _events(scene: Scene, real: Longs) -> _Events:
    (document, first, stop), names, tokens = scene.mentions.spans, scene.proposals.names.key, scene.batch.tokens
    mention, profile = scene.rows.mention[real], scene.profile[real]
    companions = []
    for shift in _COMPANIONS:
        other = np.clip(np.arange(len(names)) + shift, 0, len(names) - 1)
        apart = (stop[other] <= first) | (first[other] >= stop)
        companions.append((names[other] * ((document[other] == document) & (names[other] != names) & apart))[mention])
    position = scene.known["position"][profile]
    cell = (np.nan_to_num(position).clip(-360, 360) // _DEGREES).astype(np.int64) @ np.array([1000, 1])
    word = np.append(tokens.word, 0)
    before, after = (
        word[first - 1] * (first > tokens.bounds[document]),
        word[stop] * (stop < tokens.bounds[document + 1]),
    )
    return _Events(
        name=names[mention],
        entity=event_keys(ENTITY, scene.known["key"][profile]),
        year=scene.batch.years[document[mention]].astype(np.int64),
        companions=companions,
        region=event_keys(REGION, cell) * ~np.isnan(position[:, 0]),
        ending=event_keys(ENDING, scene.ending[real]) * (scene.ending[real] != 0),
        kind=scene.known["kind"][profile].astype(np.int64),
        words=[event_keys(WORD_BEFORE, before[mention]), event_keys(WORD_AFTER, after[mention])],
    )
