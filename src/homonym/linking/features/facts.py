"""Features of what a candidate's record says: its type, its life against the document's date, and its in-links."""

import numpy as np

from homonym.kernels.compiled import Longs
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.batch import Batch, Mentions
from homonym.linking.features.declaration import KIND, LIFE_DATES, POPULARITY, Columns, declare
from homonym.linking.features.scene import Scene, gap, log1p
from homonym.names.parsing import LEGAL
from homonym.storage.tables import group_sums
from homonym.text.kinds import NO_NAME, ORGANIZATION, PERSON, PLACE
from homonym.text.tokens import NUMBER
from homonym.text.years import NO_YEAR

FEATURES = declare(
    KIND,
    is_person=(EITHER, "the candidate is a person"),
    is_place=(EITHER, "it is a place"),
    is_organization=(EITHER, "it is an organisation"),
    kind_agrees=(FOR, "the mention's given type, or its legal form, is of its kind"),
    kind_conflict=(AGAINST, "that type is of another kind"),
    described_otherwise=(AGAINST, "an apposition follows, and the sentence shares no word with its description"),
)
FEATURES += declare(
    LIFE_DATES,
    alive=(FOR, "it is alive at the document's date"),
    unborn=(AGAINST, "it is not born by then"),
    young=(EITHER, "how far it is from being grown up"),
    dead_for=(EITHER, "log of the decades since its death; the long dead who are listed tend to be famous"),
    outlived=(AGAINST, "the same, where a candidate whose name agrees as well is alive"),
    alive_in_text=(FOR, "it is alive in the nearest year that the text names"),
    absent_in_text=(AGAINST, "log of the decades between its life and that year"),
)
FEATURES += declare(
    POPULARITY,
    inlinks=(FOR, "log of the records that link to it"),
    inlinks_gap=(AGAINST, "how far that is behind the mention's best"),
)
_LONG_LIFE, _GROWN_UP = 85, 25  # years
_NO_OVERLAP = 0.15
_REACH = 25  # tokens
_YEARS = range(1000, 2100)


def measure(scene: Scene) -> Columns:
    rows, kind, inlinks = scene.rows, scene.of_entity("kind"), log1p(np.abs(scene.of_entity("inlinks")))
    given = scene.mentions.kind[rows.mention] & ~np.uint8(NO_NAME)
    names, number = scene.named[:2]
    has_legal_form = group_sums(names.words["role"] == LEGAL, names.bounds)[number[rows.mention]] > 0
    given[(given == 0) & has_legal_form] = ORGANIZATION
    columns: Columns = {
        "described_otherwise": scene.feature("apposition")
        * scene.of_rows["profile_size"]
        * (scene.of_rows["close"] < _NO_OVERLAP),
        "is_person": kind & PERSON != 0,
        "is_place": kind & PLACE != 0,
        "is_organization": kind & ORGANIZATION != 0,
        "kind_agrees": kind & given != 0,
        "kind_conflict": (kind & given == 0) & (kind != 0) & (given != 0),
        "inlinks": inlinks,
        "inlinks_gap": gap(rows, inlinks),
    }
    return columns | (_life_dates(scene) if scene.known["life"].any() else {})


def _life_dates(scene: Scene) -> Columns:
    born, died = scene.of_entity("life").astype(np.int64).T
    has_life, sure_of_birth = (born != NO_YEAR) | (died != NO_YEAR), born != NO_YEAR
    born, died = np.where(sure_of_birth, born, died - _LONG_LIFE), np.where(died != NO_YEAR, died, born + _LONG_LIFE)
    year = scene.batch.years[scene.mentions.spans.document][scene.rows.mention]
    named = _nearest_years(scene.batch, scene.mentions)[scene.rows.mention]
    dated, dated_in_text = has_life & (year != NO_YEAR), has_life & (named != NO_YEAR)
    alive, dead_for = dated & (born <= year) & (year <= died), dated * log1p(np.clip(year - died, 0, 300) / 10)
    return {
        "alive": alive,
        "unborn": dated & (year < born),
        "young": dated * np.clip(1 - (year - born) / _GROWN_UP, 0, 1),
        "dead_for": dead_for,
        "outlived": dead_for * scene.rows.mention_max(alive & (scene.of_rows["agrees_best"] > 0)),
        "alive_in_text": dated_in_text & (born <= named) & (named <= died),
        "absent_in_text": dated_in_text * log1p(np.clip(np.maximum(named - died, born - named), 0, 300) / 10),
    }


def _nearest_years(batch: Batch, mentions: Mentions) -> Longs:
    tokens, (document, first, stop) = batch.tokens, mentions.spans
    numbers = np.flatnonzero((tokens.shape == NUMBER) & (tokens.end - tokens.start == 4))
    digits = batch.texts.characters[tokens.start[numbers, None] + np.arange(4)].astype(np.int64) - ord("0")
    value = digits @ np.array([1000, 100, 10, 1])
    is_year = (value >= _YEARS.start) & (value < _YEARS.stop)
    places = np.concatenate([[-2 * _REACH], numbers[is_year], [len(tokens.start) + 2 * _REACH]])
    near = np.searchsorted(places, first) - np.array([[0], [1]])  # the one after, and the one before
    distance = np.abs(places[near] - np.stack([stop, first]))
    distance[(places[near] < tokens.bounds[document]) | (places[near] >= tokens.bounds[document + 1])] = 2 * _REACH
    nearest = near[distance.argmin(axis=0), np.arange(len(first))]
    return np.where(distance.min(axis=0) <= _REACH, np.pad(value[is_year], 1)[nearest], NO_YEAR)
