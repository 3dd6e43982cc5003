"""Features of a candidate with an alias that is spelled like the mention: a variant."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.kb.aliases import (
    NAME,
    all_links,
)
from homonym.kb.likeness import LIKENESS
from homonym.kernels.compiled import Floats
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.features.declaration import EARLIER_NAME, NAME_MATCH, UNKNOWN, Columns, declare
from homonym.linking.features.scene import Scene, log1p

FEATURES = declare(
    NAME_MATCH,
    variant=(EITHER, "the candidate has such an alias"),
    likeness=(FOR, "how like the mention that is, by letters and by words"),
    trigrams=(FOR, "the cosine of their trigrams"),
    name_covered=(FOR, "the share of the mention's words that the alias has"),
    alias_covered=(FOR, "the share of the alias's words that the mention has"),
    last_word=(FOR, "how well the alias has the mention's last word"),
    same_words=(FOR, "how well the worst matched word of either is matched"),
    head_of_name=(FOR, "the alias is the mention less some leading words"),
    same_start=(FOR, "how much of the alias the mention starts with"),
    variant_length=(EITHER, "the alias's length over the mention's"),
    variant_case=(FOR, "the share of the alias's links in the mention's letter case"),
    codes_differ=(AGAINST, "one has a number or a letter that the other lacks"),
    variant_prior=(FOR, "log of the candidate's share of the alias's uses"),
    variant_links=(FOR, "log of the alias's links to the candidate"),
    variant_is_name=(FOR, "the alias is the candidate's name"),
    variant_votes=(FOR, "how many variants point to the candidate, by their likeness"),
    likeness_gap=(AGAINST, "how far the likeness is behind the mention's best"),
    variant_beside_exact=(AGAINST, "the mention is itself an alias of something else"),
    other_proper_name=(AGAINST, "how much of a capitalised mention and the alias is unmatched"),
)
FEATURES += declare(UNKNOWN, best_likeness=(EITHER, "the best likeness among the mention's rows"))
FEATURES += declare(
    EARLIER_NAME,
    inherited=(FOR, "it is a candidate of a fuller name in the document"),
    inherited_only=(EITHER, "and for no other reason"),
)


def measure(scene: Scene) -> Columns:
    """A row is described by its best variant. One that the mention's own alias proposes needs none."""
    rows, proposals = scene.rows, scene.proposals
    exact, has_exact, named = map(scene.feature, ("exact", "has_exact", "with_capitals"))
    variants, size = proposals.variants, len(rows.key)
    row, likeness = rows.find(variants.mention, variants.entity), variants.measures[:, LIKENESS]
    best = np.full(size + 1, -1)
    order = np.argsort(likeness + 0.03 * np.log(variants.prior) + 0.005 * np.log(variants.weight), kind="stable")
    best[row[order]] = order
    rewritten = np.zeros(len(proposals.relation), bool)
    rewritten[list(proposals.long_forms)] = True
    rewritten = rewritten[rows.mention]
    is_variant = (best[:size] >= 0) & (rewritten | ~exact)
    chosen, source = np.flatnonzero(is_variant), best[:size][is_variant]

    def spread(values: NDArray[Any]) -> Floats:
        column = np.zeros(size, np.float32)
        column[chosen] = values[source]
        return column

    names: tuple[str, ...] = ("likeness", "trigrams", "name_covered", "alias_covered", "last_word", "same_words")
    names += ("same_start", "variant_length", "codes_differ")
    measures = {name: spread(variants.measures[:, number]) for number, name in enumerate(names)}
    same_case = variants.counts[np.arange(len(row)), proposals.names.case[variants.mention]]
    inherited = rows.total(rows.find(*proposals.inherited), np.ones(len(proposals.inherited[0]))) > 0
    best_likeness = rows.mention_max(measures["likeness"])
    return measures | {
        "variant": is_variant,
        "head_of_name": (measures["alias_covered"] > 0.75) & (measures["last_word"] > 0.6),
        "variant_prior": spread(np.log(variants.prior)),
        "variant_links": spread(log1p(variants.weight)),
        "variant_case": spread((same_case + 0.5) / (all_links(variants.counts) + 1)),
        "variant_is_name": spread(variants.origin & NAME),
        "variant_votes": log1p(rows.total(row, np.square(likeness**2) * variants.prior)),
        "likeness_gap": (best_likeness - measures["likeness"]) * is_variant,
        "best_likeness": best_likeness,
        "variant_beside_exact": is_variant * has_exact * ~rewritten,
        "other_proper_name": is_variant
        * named
        * (1 - measures["name_covered"] * np.sqrt(measures["alias_covered"]))
        * ~rewritten,
        "inherited": inherited,
        "inherited_only": inherited & ~is_variant & ~exact,
    }
