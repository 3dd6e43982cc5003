"""The collective signals: how well each candidate agrees with what the local pass made of the rest of the document."""

from typing import NamedTuple

import numpy as np

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import MISSED, Mentions
from homonym.linking.candidates.proposals import ABBREVIATION, SURNAME
from homonym.linking.candidates.rows import Rows, row_keys
from homonym.linking.features.agreement import Votes, agreement
from homonym.linking.features.local import Evidence, gap
from homonym.linking.features.sparse import Columns, SparseSignals, pack_signals
from homonym.storage.tables import Ragged, group_rows

_CONTENDER = 0.005  # less likely candidates are not looked at again
_VOTER = 0.1
_FOLLOWING = 0.75
_ESTABLISHED = 5  # links


class Contenders(NamedTuple):
    kept: Longs  # their places among all rows
    rows: Rows
    signals: SparseSignals  # local and collective
    probability: Doubles  # after the first pass


def gather_contenders(evidence: Evidence, mentions: Mentions, local: Doubles) -> Contenders:
    """`local` holds the probabilities of the first pass."""
    kept = np.flatnonzero((local > _CONTENDER) | (evidence.rows.entity < 0) | evidence.columns["inherited"])
    rows, probability = evidence.rows.keep(kept), local[kept]

    # Mentions with one name in one document speak with one voice.
    document = mentions.spans.document
    spelling = np.unique(evidence.proposals.names.key, return_inverse=True)[1]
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
    columns |= _antecedent(evidence, rows, probability, evidence.columns["exact"][kept])

    profile = evidence.profile[kept][first]
    asking, voting = np.flatnonzero(profile >= 0), np.flatnonzero((profile >= 0) & (belief > _VOTER))
    votes = Votes(documents, group_rows(pair_name[voting], len(names)), profile[voting], belief[voting])
    asked = Ragged(group_rows(pair_name[asking], len(names)), profile[asking])
    for kind, profiles in zip(("words", "pages", "titles"), evidence.profiles, strict=True):
        measures = np.zeros((2, len(pairs)), np.float32)
        measures[:, asking] = np.sqrt(agreement(profiles, votes, asked))
        for measure, values in zip((f"{kind}_agree", f"{kind}_peak"), measures.take(pair, axis=1), strict=True):
            columns |= {measure: values, f"{measure}_gap": gap(rows, values)}
    return Contenders(kept, rows, pack_signals(columns, evidence.signals, kept), probability)


def follow_full_names(evidence: Evidence, probability: Doubles) -> Doubles:
    """A surname mostly means what the full name before it meant. A ranker cannot learn that from a wiki, which never
    links a name twice. A word that is an established name of other things keeps its own verdict."""
    rows, proposals = evidence.rows, evidence.proposals
    exact, count = proposals.exact, len(proposals.antecedent)
    follows = (proposals.relation == SURNAME) & (proposals.antecedent < np.arange(count))
    verdict = _of_antecedent(rows, np.where(follows, proposals.antecedent, -1), probability) * (rows.entity != MISSED)
    established = np.bincount(exact.query, exact.weight, count)[rows.mention] >= _ESTABLISHED
    established |= rows.mention_max(evidence.columns["never_linked"] & evidence.columns["exact"]) > 0
    verdict *= _FOLLOWING * (~established | evidence.columns["exact"])
    return verdict + probability * (1 - rows.mention_sum(verdict))  # type: ignore[no-any-return]


def _of_antecedent(rows: Rows, antecedent: Longs, probability: Doubles) -> Doubles:
    """For each row, the probability of the same outcome for its mention's antecedent."""
    heirs, inherited = np.flatnonzero(antecedent[rows.mention] >= 0), np.zeros(len(probability))
    source = rows.find(antecedent[rows.mention[heirs]], rows.entity[heirs])
    inherited[heirs] = probability[source] * (source >= 0)
    return inherited


def _antecedent(evidence: Evidence, rows: Rows, probability: Doubles, exact: Bools) -> Columns:
    """`Tamm` follows `Orsa Tamm`. But `Vellin` is a name of its own, which need not follow `Port Vellin`."""
    inherited = _of_antecedent(rows, evidence.proposals.antecedent, probability)
    independent = ~exact & (evidence.facts["has_exact"] & (evidence.proposals.relation != ABBREVIATION))[rows.mention]
    return {"antecedent": inherited * ~independent, "antecedent_beside_exact": inherited * independent}
