"""Where a name has too many bearers to rank, the context of each mention chooses among them."""

import numpy as np

from homonym.kb.collection import ENTITY, event_keys
from homonym.kb.profiles import Profiles
from homonym.kernels.compiled import Floats, Longs
from homonym.linking.batch import Batch, Mentions
from homonym.linking.candidates.bearers import Bearers
from homonym.linking.features.overlap import context_overlap
from homonym.linking.lexicon import Lexicon
from homonym.storage.tables import bounds_of, group_bounds, group_rows, owners, ranks, select
from homonym.text.context import Spans
from homonym.text.years import NO_YEAR

_CROWD = 24
_ROWS_AT_ONCE = 300_000
_COLUMNS = {
    "entities": ["key", "popularity"],
    "usage": ["links"],
    "names": ["life", "inlinks"],
    "profiles": list(Profiles._fields),
}


def choose_bearers(lexicon: Lexicon, batch: Batch, mentions: Mentions, name: Longs, found: Bearers) -> Bearers:
    """From the bearers of the distinct names to those of the mentions. `name` is each mention's, or -1."""
    bounds = group_rows(found.owner, name.max(initial=0) + 1)
    size = np.diff(bounds)[name] * (name >= 0)
    few, many = np.flatnonzero((size > 0) & (size <= _CROWD)), np.flatnonzero(size > _CROWD)
    own, rows = select(bounds, name[few], len(found.owner))
    chosen = [(few[owners(own)], rows)]
    for some in np.split(many, group_bounds(bounds_of(size[many])[:-1] // _ROWS_AT_ONCE)[1:-1]) if len(many) else ():
        own, rows = select(bounds, name[some], len(found.owner))
        spans = Spans(*(column[some] for column in mentions.spans))
        promise = 12 * found.agreement[rows] + _promise(lexicon, batch, spans, own, found.entity[rows])
        best = np.lexsort((-promise, owners(own)))[ranks(own) < _CROWD]
        chosen.append((some[owners(own)[best]], rows[best]))
    mention, rows = map(np.concatenate, zip(*chosen, strict=True))
    order = np.argsort(mention << 32 | found.entity[rows])
    return Bearers(mention[order], *(column[rows[order]] for column in found[1:]))


def _promise(lexicon: Lexicon, batch: Batch, spans: Spans, bounds: Longs, entity: Longs) -> Floats:
    """Rough log odds. They only decide whom the ranker gets to see."""
    entities, profile = np.unique(entity, return_inverse=True)
    known = lexicon.columns(entities, _COLUMNS)
    overlap = context_overlap(batch.context, spans, bounds, profile, Profiles(*map(known.get, Profiles._fields)))  # type: ignore[arg-type]
    seen = known["links"] + lexicon.collection.count_of(event_keys(ENTITY, known["key"]))
    fame = np.log1p(seen) + 0.3 * np.log1p(np.abs(known["popularity"]) + known["inlinks"])
    year, born = batch.years[spans.document][owners(bounds)], known["life"][profile, 0]
    unborn = (year != NO_YEAR) & (born != NO_YEAR) & (born > year)
    context = 6 * np.sqrt(overlap.close + overlap.window + overlap.document) + 2 * overlap.title_in_window
    return context + fame[profile] - 5 * unborn  # type: ignore[no-any-return]
