"""The stages of training that read contexts: the entities' profiles, and the local classifiers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.kb.build.aliases import SharedKnowledge
from homonym.kb.build.entities import Block
from homonym.kb.corpus import open_corpus
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.matching import read_texts
from homonym.kb.profiles import ENTITY_SHIFT, merge_profiles, most_words, page_run, title_profiles, word_run
from homonym.kernels.compiled import Longs
from homonym.learn.examples import Runs, definition_run, gold_run, mention_aliases, profile_run
from homonym.learn.groups import find_tasks, plan_groups
from homonym.learn.methods import batch_members, train_batch
from homonym.learn.training.build import Build
from homonym.learn.weights import index_weights, no_weights
from homonym.runtime.job import Job
from homonym.runtime.shuffle import read_keys
from homonym.storage.tables import Table, load, select


class Material(NamedTuple):
    """The scratch files that classifiers are trained from. Several settings of the descent can use the same ones."""

    tasks: Path
    gold: Path
    definitions: Path
    profiles: Path
    shards: list[Path]  # the runs of each shard


def build_weights(job: Job, shards: Sequence[Path], parts: Parts, build: Build) -> dict[str, list[Path]]:
    """Returns the tables to add to `parts`."""
    material = read_material(job, shards, parts, build)
    built = {"weights": train_weights(job, material, parts, build)}
    runs, entities = material.shards, len(Knowledge(parts=parts).entities.key)
    if build.full:
        room = job.once("Sizing profiles", partial(_size_profiles, parts, material.tasks))
        words, pages = ([(run, name) for run in runs] for name in ("words", "pages"))
        built["profiles"] = [
            job.reduce("Profiling words", partial(_merge_words, room), words, entities, ENTITY_SHIFT),
            job.reduce("Profiling links", partial(_merge_pages, parts), pages, entities, ENTITY_SHIFT),
            job.gather("Profiling names", partial(_profile_titles, parts), job.blocks(entities)),
        ]
    return built


def read_material(job: Job, shards: Sequence[Path], parts: Parts, build: Build) -> Material:
    known = Knowledge(parts=parts)
    aliases, entities = len(known.aliases.index.keys), len(known.entities.key)
    tasks = job.gather("Finding tasks", partial(_find_tasks, parts, build), job.blocks(aliases))
    runs = job.map("Reading contexts", partial(_read_contexts, SharedKnowledge(parts), tasks, build), shards)
    gold, definitions, profiles = (
        job.sort(f"Sorting {name}", [(run, name) for run in runs], keys)
        for name, keys in (("examples", aliases), ("definitions", entities), ("profiles", entities))
    )
    return Material(tasks, gold, definitions, profiles, runs)


def train_weights(job: Job, material: Material, parts: Parts, build: Build, trial: Path | None = None) -> list[Path]:
    """With `trial`, a run of mentions keyed by alias, only what is needed to classify those is trained and kept."""
    plan = job.once("Grouping tasks", partial(_plan, material.tasks, parts, build, trial))
    batches = range(max(len(load(plan)["batches"]) - 1, 1))
    weights = job.gather("Training", partial(_train, parts, plan, material._replace(shards=[]), build, trial), batches)
    return [weights, job.once("Indexing tasks", partial(_index_tasks, weights, build))]


def read_runs(material: Material, known: Knowledge, aliases: Longs) -> Runs:
    """The examples of some aliases and of their entities."""
    senses = select(known.aliases.senses, aliases, len(known.aliases.entity))
    entities = known.aliases.entity[senses.values].astype(np.int64)
    definitions, profiles = read_keys(material.definitions, entities), read_keys(material.profiles, entities)
    return Runs(read_keys(material.gold, aliases), definitions, profiles, known.entities)


def _find_tasks(parts: Parts, build: Build, block: Block) -> Table:
    known = Knowledge(parts=parts)
    return find_tasks(known.aliases, np.arange(*block), known["usage"]["defined"], build.settings)


def _read_contexts(known: Knowledge, tasks: Path, build: Build, shard: Path) -> Table:
    corpus = open_corpus(shard, known.ids, build.fold)
    context = read_texts(corpus.texts, corpus.fields, known.vocabulary, [known.aliases]).context
    alias = mention_aliases(corpus, known.aliases)
    runs = {
        "examples": gold_run(corpus, context, alias, load(tasks), build.settings, build.seed),
        "profiles": profile_run(corpus, context, alias, known.links, build.settings, build.seed),
        "definitions": definition_run(corpus, context, build.settings),
    }
    if build.full:
        runs |= {"words": word_run(corpus, context, known.links, build.seed), "pages": page_run(corpus, known.ids)}
    return runs


def _plan(tasks: Path, parts: Parts, build: Build, trial: Path | None) -> Table:
    wanted = load(trial)["key"] if trial else None
    return plan_groups(load(tasks), len(Knowledge(parts=parts).entities.key), build.settings, wanted)


def _train(parts: Parts, plan: Path, material: Material, build: Build, trial: Path | None, batch: int) -> Table:
    planned, known = load(plan), Knowledge(parts=parts)
    if not len(planned["width"]):
        return no_weights()
    runs = read_runs(material, known, batch_members(planned, batch)[0]["alias"])
    return train_batch(batch, planned, known.aliases, runs, build.settings, build.seed, load(trial) if trial else None)


def _index_tasks(weights: Path, build: Build) -> Table:
    return index_weights(load(weights), build.settings)


def _size_profiles(parts: Parts, tasks: Path) -> Table:
    known = Knowledge(parts=parts)
    has_namesake = np.zeros(len(known.links), bool)
    has_namesake[load(tasks)["entities"].values] = True
    return {"most": most_words(known.entities.flags, known.links, has_namesake)}


def _merge_words(room: Path, run: Table, low: int, high: int) -> Table:
    return {"words": merge_profiles(run, low, high, most=load(room)["most"][low:high])}


def _merge_pages(parts: Parts, run: Table, low: int, high: int) -> Table:
    return {"pages": merge_profiles(run, low, high, Knowledge(parts=parts).entities.key)}


def _profile_titles(parts: Parts, block: Block) -> Table:
    known = Knowledge(parts=parts)
    return title_profiles(known.entities, np.arange(*block), known.vocabulary)
