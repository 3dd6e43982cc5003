"""The collective features: how well each candidate agrees with what the local pass made of the rest of the document."""

import numpy as np

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.candidates.proposals import ABBREVIATION
from homonym.linking.candidates.rows import Rows, row_keys
from homonym.linking.features.agreement import Votes, agreement
from homonym.linking.features.declaration import COHERENCE, EARLIER_NAME, NEARBY, REPEATS, UNKNOWN, Columns, declare
from homonym.linking.features.places import SCALES, nearness
from homonym.linking.features.scene import Scene, gap, log1p
from homonym.storage.tables import Ragged, group_rows

# The first two have no reason of their own, and are shown under those of the local pass.
COLLECTIVE = declare(
    "",
    local_probability=(EITHER, "the row's probability after the local pass"),
    local_log_probability=(EITHER, "its logarithm"),
) + declare(
    UNKNOWN,
    other_names=(EITHER, "log of the distinct names in the document"),
    other_nils=(EITHER, "the share of the others that are NIL"),
    repeats=(EITHER, "log of the mentions of this name in the document"),
)
COLLECTIVE += declare(
    REPEATS,
    same_name=(FOR, "the row's mean probability in the name's other mentions"),
    named_otherwise=(FOR, "the candidate's probability under other names"),
) + declare(
    EARLIER_NAME,
    antecedent=(FOR, "the row's probability for the fuller name"),
    antecedent_beside_exact=(FOR, "the same, where the mention is an alias of something else"),
)
_PROFILES = ("words", "pages", "titles")
for _kind in _PROFILES:
    COLLECTIVE += declare(
        COHERENCE,
        **{
            f"{_kind}_agree": (FOR, f"the cosine of the candidate's {_kind} with those of the other likely entities"),
            f"{_kind}_peak": (FOR, f"how much of that its three best {_kind} have"),
            f"{_kind}_agree_gap": (AGAINST, "how far that cosine is behind the mention's best"),
            f"{_kind}_peak_gap": (AGAINST, "how far that peak is behind the mention's best"),
        },
    )
for _scale, _distance in SCALES.items():
    COLLECTIVE += declare(
        NEARBY,
        **{
            f"in_{_scale}": (FOR, f"log of the document's other likely places within about {_distance} km"),
            f"in_{_scale}_gap": (AGAINST, "how far that is behind the mention's best"),
        },
    )
_VOTER = 0.1


def measure_collective(scene: Scene, kept: Longs, rows: Rows, probability: Doubles) -> Columns:
    """Of `rows`, which are the scene's `kept` ones, given their probabilities after the local pass."""

    # Mentions with one name in one document speak with one voice.
    document = scene.mentions.spans.document
    spelling = np.unique(scene.proposals.names.key, return_inverse=True)[1]
    names, name, uses = np.unique(row_keys(document, spelling), return_inverse=True, return_counts=True)
    pairs, pair = np.unique(row_keys(name[rows.mention], rows.entity), return_inverse=True)
    first = np.empty(len(pairs), np.int64)  # any row of the pair will do
    first[pair] = np.arange(len(pair))
    pair_name, mass = pairs >> 32, np.bincount(pair, probability)
    belief = mass / uses[pair_name]
    meaning = np.unique(row_keys(names[pair_name] >> 32, rows.entity[first]), return_inverse=True)[1]
    repeats = uses[name[rows.mention]] - 1
    documents = group_rows(names >> 32, document[-1] + 1)
    nil = rows.entity[first] == NIL
    nils = np.bincount(names >> 32, belief[nil])

    columns: Columns = {
        "local_log_probability": np.log(probability + 1e-6, dtype=np.float32),
        "local_probability": probability,
        "other_names": np.log(np.diff(documents)[document])[rows.mention],
        "other_nils": ((nils[document] - belief[nil][name]) / np.diff(documents)[document])[rows.mention],
        "same_name": (mass[pair] - probability) / np.maximum(repeats, 1),
        "repeats": np.log(uses)[name[rows.mention]],
        "named_otherwise": np.minimum(np.bincount(meaning, belief)[meaning] - belief, 1.5)[pair] * (rows.entity >= 0),
    }
    columns |= _antecedent(scene, rows, probability, scene.of_rows["exact"][kept])

    profile = scene.profile[kept][first]
    asking, voting = np.flatnonzero(profile >= 0), np.flatnonzero((profile >= 0) & (belief > _VOTER))
    votes = Votes(documents, group_rows(pair_name[voting], len(names)), profile[voting], belief[voting])
    asked = Ragged(group_rows(pair_name[asking], len(names)), profile[asking])
    for kind, profiles in zip(_PROFILES, scene.profiles, strict=True):
        measures = np.zeros((2, len(pairs)), np.float32)
        measures[:, asking] = np.sqrt(agreement(profiles, votes, asked))
        for measure, values in zip((f"{kind}_agree", f"{kind}_peak"), measures.take(pair, axis=1), strict=True):
            columns |= {measure: values, f"{measure}_gap": gap(rows, values)}
    if scene.lexicon.has_names and not np.isnan(scene.known["position"]).all():
        near = np.zeros((len(SCALES), len(pairs)), np.float32)
        near[:, asking] = log1p(nearness(scene.known["position"], votes, asked))
        for scale, values in zip(SCALES, near.take(pair, axis=1), strict=True):
            columns |= {f"in_{scale}": values, f"in_{scale}_gap": gap(rows, values)}
    return columns


def of_antecedent(rows: Rows, antecedent: Longs, probability: Doubles) -> Doubles:
    """For each row, the probability of the same outcome for its mention's antecedent."""
    short, inherited = np.flatnonzero(antecedent[rows.mention] >= 0), np.zeros(len(probability))
    source = rows.find(antecedent[rows.mention[short]], rows.entity[short])
    inherited[short] = probability[source] * (source >= 0)
    return inherited


def _antecedent(scene: Scene, rows: Rows, probability: Doubles, exact: Bools) -> Columns:
    """`Tamm` follows `Orsa Tamm`. But `Vellin` is a name of its own, which need not follow `Port Vellin`."""
    inherited = of_antecedent(rows, scene.proposals.antecedent, probability)
    independent = ~exact & (scene.of_mentions["has_exact"] & (scene.proposals.relation != ABBREVIATION))[rows.mention]
    return {"antecedent": inherited * ~independent, "antecedent_beside_exact": inherited * independent}
