"""Features from the encoder. A name is encoded if the KB lacks it, and a context if the first pass left doubt."""

import numpy as np

from homonym.kb.aliases import NAME
from homonym.kernels.compiled import Bools, Doubles, Floats, Longs
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.candidates.allowance import FOR_CONTEXTS, allot
from homonym.linking.candidates.rows import Rows
from homonym.linking.features.declaration import DESCRIPTION, MEANING, UNKNOWN, Columns, declare
from homonym.linking.features.scene import Scene, log1p
from homonym.meaning.encoder import Passage
from homonym.meaning.nearest import cosines, to_codes
from homonym.storage.tables import take

# The default weights that need an encoder are silent in a mention without its pass's gate.
LOCAL_GATE, COLLECTIVE_GATE = "name_encoded", "any_encoded"

OF_MEANING = declare(
    UNKNOWN,
    name_encoded=(EITHER, "the mention's name was encoded"),
    context_encoded=(EITHER, "its context was"),
    any_encoded=(EITHER, "either was"),
    best_synonym=(EITHER, "the cosine of the mention's name with the nearest alias"),
    best_description=(EITHER, "the best `description_fit` among the mention's rows"),
)
OF_MEANING += declare(
    MEANING,
    synonym=(FOR, "the cosine of the mention's name with the candidate's nearest alias"),
    close_synonym=(FOR, "its fourth power"),
    synonym_gap=(AGAINST, "how far that cosine is behind the mention's best"),
    synonym_lead=(FOR, "how far it is ahead of all the others"),
    synonym_votes=(FOR, "the candidate's share of the nearest aliases, by their cosines"),
    synonym_prior=(FOR, "log of its share of that alias's uses"),
    synonym_links=(FOR, "log of the alias's links to it"),
    synonym_is_name=(FOR, "the alias is its name"),
    synonym_only=(EITHER, "it has no alias that is spelled like the mention"),
)
OF_MEANING += declare(DESCRIPTION, described=(EITHER, "the context was compared with the candidate's description"))
_FITS = {"description": "the context with the description", "usage": "the name as each of the two uses it"}
for _kind, _pair in _FITS.items():
    OF_MEANING += declare(
        DESCRIPTION,
        **{
            f"{_kind}_fit": (FOR, f"the cosine of {_pair}"),
            f"{_kind}_gap": (AGAINST, "how far that is behind the mention's best"),
            f"{_kind}_lead": (FOR, "how far it is ahead of all the others"),
        },
    )

DOUBT = 0.2  # the probability of all outcomes but the likeliest
_POSSIBLE = 0.02
_REACH, _LETTERS = 24, 300  # word pieces on either side, and the most text that they can cover
_SHARPNESS = 20


def measure_names(scene: Scene) -> Columns:
    rows, found, encoded = scene.rows, scene.proposals.synonyms, scene.proposals.encoded
    assert found is not None
    row, best = rows.find(found.owner, found.entity), np.full(len(rows.key) + 1, -1)
    best[row[::-1]] = np.arange(len(row))[::-1]
    cosine, prior, links, is_name = (
        np.append(column, 0).astype(np.float32)[best[:-1]]
        for column in (found.cosine, np.log(found.prior), log1p(found.links), found.origin & NAME != 0)
    )
    votes = np.exp(_SHARPNESS * found.cosine.astype(np.float64)) * found.prior
    top, is_entity = rows.mention_max(cosine), rows.entity >= 0
    return {
        LOCAL_GATE: encoded[rows.mention],
        "best_synonym": top,
        "synonym": cosine,
        "close_synonym": cosine**4,
        "synonym_gap": (top - cosine) * is_entity,
        "synonym_lead": _lead(rows, cosine),
        "synonym_votes": rows.total(row, votes / np.bincount(found.owner, votes)[found.owner]),
        "synonym_prior": prior,
        "synonym_links": links,
        "synonym_is_name": is_name,
        "synonym_only": (cosine > 0) & is_entity & ~scene.of_rows["variant"] & ~scene.of_rows["exact"],
    }


def measure_contexts(scene: Scene, kept: Longs, rows: Rows, probability: Doubles) -> Columns:
    """Of `rows`, which are the scene's `kept` ones, given their probabilities after the local pass."""
    vectors, profile = scene.known["descriptions"], scene.profile[kept]
    described = np.append(np.diff(vectors.bounds) > 0, False)[profile]
    doubt, possible = 1.0 - rows.mention_max(probability), rows.mention_max(probability * described) > _POSSIBLE
    firsts, key = rows.bounds[:-1], scene.proposals.names.key
    wanted = ((doubt > DOUBT) & possible)[firsts]
    source = allot(scene.batch, scene.mentions, key, wanted, doubt[firsts].astype(float), FOR_CONTEXTS)[rows.mention]
    doubtful = source >= 0
    compared = np.flatnonzero(described & doubtful)
    mentions, number = np.unique(source[compared], return_inverse=True)
    encoder = scene.lexicon.trained.meaning.encoder
    contexts = to_codes(encoder.passages([_passage(scene, mention) for mention in mentions.tolist()], _REACH))
    fits = np.zeros((len(kept), len(_FITS)), np.float32)
    fits[compared] = cosines(contexts[number], take(vectors, profile[compared]).values.reshape(-1, 2, encoder.width))
    described &= doubtful
    columns: Columns = {
        "context_encoded": doubtful,
        COLLECTIVE_GATE: doubtful | scene.proposals.encoded[rows.mention],
        "described": described,
        "best_description": _best(rows, fits[:, 0], described),
    }
    for kind, fit in zip(_FITS, fits.T, strict=True):
        gap = (_best(rows, fit, described) - fit) * described
        lead = _lead(rows, (fit + 1) * described) * (rows.mention_sum(described) > 1)
        columns |= {f"{kind}_fit": fit, f"{kind}_gap": gap, f"{kind}_lead": lead}
    return columns


def _passage(scene: Scene, mention: int) -> Passage:
    text, mentions = scene.batch.text, scene.mentions
    low, high = scene.batch.texts.bounds[mentions.spans.document[mention] :][:2].tolist()
    start, end = int(mentions.start[mention]), int(mentions.end[mention])
    return Passage(text[max(low, start - _LETTERS) : start], text[start:end], text[end : min(high, end + _LETTERS)])


def _best(rows: Rows, values: Floats, counted: Bools) -> Floats:
    best = rows.mention_max(np.where(counted, values, -2))
    return np.where(best > -2, best, np.float32(0))


def _lead(rows: Rows, values: Floats) -> Floats:
    """Of values that are not negative."""
    is_top = values == rows.mention_max(values)
    return (values - rows.mention_max(values * ~is_top)) * (is_top & (rows.mention_sum(is_top) == 1))  # type: ignore[no-any-return]
