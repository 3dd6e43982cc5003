"""The last stages of the full method: fit the ranker and the detector on documents that the KB has not seen.

Each fold builds the aliases, profiles and classifiers again without its documents, so their features, and the names
that turn out to be new, are as they will be in new text.
"""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.kb.build.aliases import build_aliases
from homonym.kb.build.entities import Catalogue
from homonym.kb.corpus import Corpus, Fold, open_corpus
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.shards import ANNOTATED, UNLABELLED, WIKI_PAGE
from homonym.kernels.compiled import Floats, Ints
from homonym.learn.training.build import Build
from homonym.learn.training.weights import build_weights
from homonym.linking.batch import Batch
from homonym.linking.detection.detector import fit_detector, untrained_detector
from homonym.linking.detection.lattice import Hints, Lattice, build_lattice
from homonym.linking.features.passes import SIGNS
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking.ranker import Ranker, adjust_ranker, count_uses
from homonym.linking.ranking.stored import default_rankers
from homonym.linking.training.collection import build_collection
from homonym.linking.training.examples import detection_labels, join_examples, ranking_examples
from homonym.runtime.job import Job
from homonym.runtime.memory import return_memory
from homonym.storage.tables import Table, flatten, load

_FEWEST_MENTIONS = 1000  # with fewer, the default weights are better than fitted ones
_FEWEST_ROWS = 300  # in which a feature must occur to count as learned
_MANY_MENTIONS, _HELD_OUT_MENTIONS = 80_000, 130_000  # of each kind of source
_ENOUGH_TO_OVERRULE = 10_000  # mentions, beyond which a feature is no longer held to its expected sign
_MOST_EXAMPLE_BYTES = 192 << 20  # a ranker is fitted in memory, so beyond this its mentions are sampled
_DETECTOR_EPOCHS = {WIKI_PAGE: 2, ANNOTATED: 8}  # the user's own annotations come last


class _HeldOut(NamedTuple):
    parts: Parts
    fold: Fold
    shard: Path


class _Lattices(Sequence[tuple[Lattice, Ints]]):
    """The detector's examples, each mapped only while it is in use."""

    def __init__(self, examples: Sequence[Path]) -> None:
        self._examples = examples

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, number: int) -> tuple[Lattice, Ints]:  # type: ignore[override]
        table = load(self._examples[number])
        return Lattice(**table["lattice"] | {"hints": Hints(**table["lattice"]["hints"])}), table["labels"]


def build_ranker(
    job: Job, shards: Sequence[Path], catalogue: Catalogue, build: Build, meaning: Parts
) -> dict[str, list[Path]]:
    """Returns the tables to add to the model. All folds share the table `meaning`, if there is one."""
    held_out, defaults = [], default_rankers(bool(meaning))
    folds = _plan_folds(shards, build.seed)
    for fold in folds:
        within = job.within(f"fold {fold.number}", f" (fold {fold.number + 1} of {len(folds)})")
        without = dataclasses.replace(build, fold=fold)
        parts = build_aliases(within, shards, catalogue, without.counting) | dict(meaning)
        parts |= within.phase("weights", partial(build_weights, shards=shards, parts=parts, build=without))
        parts |= build_collection(within, shards, parts, fold)
        held_out += [_HeldOut(parts, fold, shard) for shard in shards if _holds_mentions(shard, fold)]
    examples = job.map("Linking held-out documents", _first_examples, held_out)
    fits = [partial(_fit, "local", defaults.local, examples, build.seed), partial(_fit_detector, examples, build.seed)]
    local, detector = job.each("Fitting the ranker", fits)
    examples = job.map("Linking them collectively", partial(_second_examples, local), held_out)
    collective = job.once(
        "Fitting the collective ranker", partial(_fit, "collective", defaults.collective, examples, build.seed)
    )
    copied = job.once("Copying the default weights", defaults.table)
    return {"ranker": [local, collective], "defaults": [copied], "detector": [detector]}


def _plan_folds(shards: Sequence[Path], seed: int) -> list[Fold]:
    """One fold is enough for large sources. A small one has every document held out in turn."""
    mentions = np.zeros(3)
    for shard in map(load, shards):
        mentions[shard["kind"][0]] += np.count_nonzero(shard["mentions"]["target"] != UNLABELLED)
    if mentions.sum() < _FEWEST_MENTIONS:
        return []
    large, small = mentions >= _MANY_MENTIONS, (mentions >= _FEWEST_MENTIONS) & (mentions < _MANY_MENTIONS)
    count = 5 if not large.any() else 3 if small.any() else 1
    shares = np.where(small, 1 / count, np.minimum(0.2, _HELD_OUT_MENTIONS / count / np.maximum(mentions, 1)))
    return [Fold(number, (float(shares[WIKI_PAGE]), float(shares[ANNOTATED])), seed) for number in range(count)]


def _holds_mentions(shard: Path, fold: Fold) -> bool:
    table = load(shard)
    return bool(table["documents"]["mentions"][fold.holds_out(table["kind"][0], table["documents"]["key"])].any())


def _open(held_out: _HeldOut) -> tuple[Lexicon, Batch, Corpus]:
    lexicon = Lexicon(Knowledge(parts=held_out.parts))
    corpus = open_corpus(held_out.shard, lexicon.trained.ids, held_out.fold, held_out=True)
    return lexicon, Batch(lexicon, corpus.texts, corpus.fields, corpus.year), corpus


def _first_examples(held_out: _HeldOut) -> Table:
    lexicon, batch, corpus = _open(held_out)
    lattice = build_lattice(batch)
    return {
        "ranking": ranking_examples(lexicon, batch, corpus, None),
        "lattice": lattice._asdict(),
        "labels": detection_labels(batch, corpus, lattice),
        "kind": np.array([corpus.kind]),
    }


def _second_examples(local: Path, held_out: _HeldOut) -> Table:
    return {"ranking": ranking_examples(*_open(held_out), Ranker(**load(local)["local"]))}


def _fit(name: str, default: Ranker, examples: Sequence[Path], seed: int) -> Table:
    """One of the two rankers, and for the local one, which features it has seen enough of."""
    random = np.random.default_rng(seed)
    size = sum(array.nbytes for path in examples for array in flatten(load(path, "ranking")).values())
    counts = [len(load(path, "ranking")["rows"]) for path in examples]
    chosen = [np.flatnonzero(random.random(count) * size < _MOST_EXAMPLE_BYTES) for count in counts]
    ranker, learned = default, np.ones(len(default.linear), bool)
    if sum(map(len, chosen)) >= _FEWEST_MENTIONS / 2:
        return_memory()
        lists = join_examples(examples, chosen)
        ranker, learned = (
            adjust_ranker(default, lists, SIGNS * (len(lists.gold) < _ENOUGH_TO_OVERRULE), seed),
            count_uses(lists.features, len(learned)) >= _FEWEST_ROWS,
        )
    return {name: ranker._asdict()} | ({"learned": learned} if name == "local" else {})


def _fit_detector(examples: Sequence[Path], seed: int) -> Table:
    stages = []
    for kind, epochs in _DETECTOR_EPOCHS.items():
        lattices = _Lattices([path for path in examples if load(path)["kind"][0] == kind])
        if sum((labels > 0).sum() for _, labels in lattices) >= _FEWEST_MENTIONS / 2:
            stages.append((lattices, epochs))
    return {"weights": _rounded(fit_detector(stages, seed)) if stages else untrained_detector()}


def _rounded(weights: Floats) -> Floats:
    """To 255 levels, so that each is stored in a byte."""
    step = np.abs(weights).max() / np.float32(127) or np.float32(1)
    return np.rint(weights / step).astype(np.int8) * step
