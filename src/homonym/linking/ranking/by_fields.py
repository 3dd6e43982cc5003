"""A list's other columns, such as party, state or sector, choose among a mention's candidates.

They are kept out of the entities' profiles. A text seldom repeats them, and the ranker would take that for a sign of
a stranger with the same name. So they only move probability between candidates, and NIL keeps its share.
"""

import re

import msgspec
import numpy as np

from homonym.formats.entity_columns import is_id_heading
from homonym.kernels.compiled import Doubles, Longs
from homonym.linking.batch import Batch, Explanation, Mentions, Ranking
from homonym.linking.features.declaration import CONTEXT
from homonym.linking.lexicon import Lexicon
from homonym.storage.tables import Ragged, distinct, look_up, owners, positions, to_strings
from homonym.text.sparse import TERM_BITS, TERM_MASK, VALUE_BITS
from homonym.text.tokens import LOWER_CASE, NUMBER, PUNCTUATION, SINGLE_CHARACTER, UPPER_CASE, Tokens, pack, tokenize

_WEIGHT = 2.5  # in log odds, of a word right beside the mention
_MOST_EVIDENCE = 1.5
_HALF_WEIGHT_DISTANCE = 12  # tokens
_ANYWHERE = 0.25  # what a word counts from elsewhere in the document
_CONTENDER = 0.01
_USUAL_WORDS, _MOST_CHARACTERS = 8, 1000
_IN_CAPITALS = 1 << TERM_BITS  # marks the term of a word such as `OR`, which is no state in lower case
_ADDRESS = re.compile(r"@|://|^www\.")


def weigh_fields(lexicon: Lexicon, batch: Batch, mentions: Mentions, ranking: Ranking) -> Ranking:
    mention, probability = owners(ranking.bounds), ranking.probability
    contends = (ranking.entity >= 0) & (ranking.entity < lexicon.size) & (probability > _CONTENDER)
    rows = np.flatnonzero(contends & (np.bincount(mention, contends)[mention] > 1))
    if not len(rows):
        return ranking
    entities = distinct(ranking.entity[rows])
    stored = lexicon.columns(entities, {"entities": ["record"]})["record"]
    if b'"fields"' not in stored.values.tobytes():
        return ranking
    terms, weights = _terms([_text_of(record) for record in to_strings(stored)])
    bearer = look_up(entities, ranking.entity[rows])
    words = positions(terms.bounds[bearer], terms.bounds[bearer + 1])
    row = np.repeat(rows, np.diff(terms.bounds)[bearer])
    nearness = _nearness(batch, mentions, mention[row], terms.values[words])
    gain = _WEIGHT * np.minimum(np.bincount(row, weights[words] * nearness, len(mention)), _MOST_EVIDENCE)

    weighed, raised = probability.copy(), probability[rows] * np.exp(gain[rows])
    before, after = (np.bincount(mention[rows], each)[mention[rows]] for each in (probability[rows], raised))
    weighed[rows] = raised * before / after

    def explain(number: int, best: int, rival: int) -> Explanation:
        reasons, weight = ranking.explain(number, best, rival), round(float(gain[best] - gain[rival]), 2)
        if weight and ranking.entity[best] >= 0 and ranking.entity[rival] >= 0:
            detail = f"the text has {'more' if weight > 0 else 'fewer'} words of its other columns than of its rival's"
            reasons.append({"signal": CONTEXT, "weight": weight, "detail": detail})
            reasons.sort(key=lambda reason: -abs(reason["weight"]))
        return reasons

    return ranking._replace(probability=weighed, explain=explain)


def _text_of(stored: str) -> str:
    """Without ids and addresses, or the name, which every namesake's context has."""
    record = msgspec.json.decode(stored or "{}")
    if not isinstance(fields := record.get("fields"), dict):
        return ""
    text = " ".join(str(cell) for heading, cell in fields.items() if not is_id_heading(heading))
    own = set(record.get("name", "").casefold().split())
    return " ".join(w for w in text[:_MOST_CHARACTERS].split() if w.casefold() not in own and not _ADDRESS.search(w))


def _terms(texts: list[str]) -> tuple[Ragged, Doubles]:
    """Each text's distinct words, and what each is worth: less, the more there are."""
    tokens = tokenize(pack(texts))
    length, shape = tokens.end - tokens.start, tokens.shape
    is_word = (shape != PUNCTUATION) & (shape != NUMBER) & (length > np.where(shape == LOWER_CASE, 3, 1))
    terms = _term(tokens) | _IN_CAPITALS * ((shape == UPPER_CASE) & (length <= 3))
    keys = distinct((owners(tokens.bounds) << 32 | terms)[is_word | (shape == SINGLE_CHARACTER)])
    bounds = np.searchsorted(keys >> 32, np.arange(len(texts) + 1))
    return Ragged(bounds, keys & 0xFFFFFFFF), np.minimum(_USUAL_WORDS / np.diff(bounds)[keys >> 32], 1) ** 0.5


def _term(tokens: Tokens) -> Longs:
    return np.maximum(tokens.stem & TERM_MASK, 1)  # type: ignore[no-any-return]


def _nearness(batch: Batch, mentions: Mentions, mention: Longs, terms: Longs) -> Doubles:
    """From 0 to 1, how near each term comes to its mention."""
    tokens, (document, first, stop) = batch.tokens, (column[mention] for column in mentions.spans)
    places = _term(tokens) << 32 | np.arange(len(tokens.start))
    places = np.sort(np.concatenate([[-1, 1 << 62], places, places[tokens.shape == UPPER_CASE] | _IN_CAPITALS << 32]))
    # A title, as in `Ms Tamm`, is part of the span.
    first = first + ((stop - first > 1) & (np.append(tokens.end - tokens.start, 0)[first] <= 4))
    left, right = (
        places[np.searchsorted(places, terms << 32 | first) - 1],
        places[np.searchsorted(places, terms << 32 | stop)],
    )
    distance = np.minimum(
        np.where(left >= terms << 32 | tokens.bounds[document], (terms << 32 | first) - left - 1, np.inf),
        np.where(right < terms << 32 | tokens.bounds[document + 1], right - (terms << 32 | stop), np.inf),
    )
    nearness = np.maximum(_HALF_WEIGHT_DISTANCE / (_HALF_WEIGHT_DISTANCE + distance), _ANYWHERE * np.isfinite(distance))
    fields = batch.context.fields
    given = owners(fields.bounds) << 32 | fields.values >> VALUE_BITS
    return np.where(np.isin(document << 32 | terms & TERM_MASK, given), 1.0, nearness)
