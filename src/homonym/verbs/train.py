"""Train a model: its stages in order."""

import dataclasses
import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np

from homonym.errors import InputError, SettingsError
from homonym.formats.documents import Inputs, ReadOptions
from homonym.formats.entities import with_id_column
from homonym.formats.fingerprint import expanded_size, fingerprint
from homonym.formats.inputs import paths_among
from homonym.kb.build.aliases import build_aliases
from homonym.kb.build.entities import build_catalogue
from homonym.kb.build.meaning import build_meaning
from homonym.kb.build.sources import sort_sources, write_shards
from homonym.kb.knowledge import Knowledge, Parts
from homonym.learn.settings import METHODS, Settings, choose_settings
from homonym.learn.training.build import Build
from homonym.learn.training.weights import build_weights
from homonym.meaning.encoder import open_encoder
from homonym.model.format import MODEL
from homonym.model.model import Model
from homonym.model.writing import write_model
from homonym.reviewing.decisions import read_decisions
from homonym.reviewing.rules import in_force
from homonym.reviewing.training import write_decided_shards
from homonym.runtime.scratch import open_job
from homonym.storage.files import PathLike, refuse_to_overwrite
from homonym.storage.store import check_replaceable

_SAMPLE = 1_000_000
# With a dump's examples, the ranker's other features make up for all but the classifiers' weightiest rows.
_FOR_A_DUMP: dict[str, object] = {"pruning": 0.05}
_TASK_MEMORY = {"tsrl": 250 * 10**6, "full": 350 * 10**6}
_DISK_PER_BYTE = {"prior": 3, "tsrl": 6, "full": 10}  # of input, at the most


def train(
    sources: Inputs,
    output: PathLike,
    *,
    entities: Inputs = (),
    decisions: Inputs | None = None,
    encoder: PathLike | None = None,
    method: str = "full",
    recipe: str = "tuned",
    settings: Mapping[str, object] | None = None,
    tune: bool = False,
    columns: Mapping[str, str] | None = None,
    options: ReadOptions | None = None,
    partial: bool | None = None,
    min_count: int = 1,
    mirror: str | None = None,
    date: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    work_dir: PathLike | None = None,
    memory: str | int | None = None,
    seed: int = 0,
) -> Model:
    """Train on dumps, wikis by name, documents and entity tables, in any mix, and write the model.

    `recipe` is "tuned" or "paper", and `settings` changes single parts of it. `tune` first searches for the
    regularisers on held-out documents. `encoder` is a sentence encoder's folder, or its name on the Hugging Face hub.
    """
    if min_count < 1 or seed < 0:
        raise SettingsError("--min-count must be at least 1, and --seed at least 0.")
    build = Build(_settings(method, recipe, settings, tune), method == "full", seed, min_count)
    if encoder is not None and not build.full:
        raise SettingsError(f"--encoder needs the method full. Leave out --method {method}.")
    options = options or ReadOptions()
    check_replaceable(output, MODEL)
    opened = None if encoder is None else open_encoder(encoder)
    inputs = sort_sources(sources, entities, mirror, date)
    if build.full and inputs.dumps:
        build = dataclasses.replace(build, settings=_settings(method, recipe, _FOR_A_DUMP | dict(settings or {}), tune))
    columns = columns if inputs.documents else with_id_column(columns, options)
    refuse_to_overwrite(output, [*inputs.everything(), *paths_among(decisions)])
    decided = [] if decisions is None else in_force(read_decisions(decisions))
    how = method, build, tune, partial, columns, options, len(inputs.entities), inputs.streams and secrets.token_hex()
    stamp = fingerprint([*inputs.everything(), *(each.record for each in decided)], (*how, opened and opened.identity))
    size = expanded_size([*inputs.dumps, *inputs.documents, *inputs.entities])
    disk = size * (_DISK_PER_BYTE.get(method, _DISK_PER_BYTE["tsrl"]) * (1 + tune) + (scheduler is not None))

    with open_job(
        output,
        stamp,
        workers=workers,
        scheduler=scheduler,
        work_dir=work_dir,
        memory=memory,
        disk=disk,
        task_memory=_TASK_MEMORY.get(method, _TASK_MEMORY["tsrl"]),
    ) as job:
        shards = (
            write_decided_shards(job, inputs, options, columns, decided)
            if decided
            else write_shards(job, inputs, options, columns)
        )
        catalogue = shards.documents and build_catalogue(job, shards.documents, shards.items, partial, build.full)
        if not catalogue or not len(Knowledge(parts=catalogue.parts).entities.key):
            raise InputError(
                "The sources name no entity. Give a dump with articles, documents whose mentions have an "
                '"entity", or --entities FILE.'
            )
        if tune:
            from homonym.learn.training.tune import tune_regularisers

            build = tune_regularisers(job.within("tuning", " (tuning)"), shards.documents, catalogue, build)
        parts = build_aliases(job, shards.documents, catalogue, build.counting)
        if method != "prior":
            parts |= job.phase("weights", lambda job: build_weights(job, shards.documents, parts, build))
        if build.full:
            from homonym.linking.ranking.stored import feature_names
            from homonym.linking.training.collection import build_collection
            from homonym.linking.training.stages import build_ranker

            meaning = build_meaning(job, parts, opened) if opened else {}
            parts |= meaning
            parts |= build_collection(job, shards.documents, parts, build.fold)
            parts |= build_ranker(job, shards.documents, catalogue, build, meaning)
        (nil_rate,) = job.executor.map(_nil_rate, [parts])
        metadata: dict[str, Any] = {
            "method": method,
            "settings": dataclasses.asdict(build.settings) | {"seed": seed, "min_count": min_count},
            "partial": catalogue.is_partial,
            "url_prefix": shards.url_prefix,
            "nil_rate": nil_rate,
        } | ({"features": feature_names()} if build.full else {})
        write_model(job.executor, output, metadata, parts)
    return Model(output)


def _settings(method: str, recipe: str, changes: Mapping[str, object] | None, tune: bool) -> Settings:
    if method not in (known := ("full", *METHODS, "prior")):
        raise SettingsError(f"--method {method} is unknown. Choose from {', '.join(known)}.")
    if method == "prior" and (tune or recipe != "tuned" or set(changes or ()) - {"candidates"}):
        raise SettingsError(
            "--method prior trains no classifier, so its one setting is candidates. Leave out the rest."
        )
    if method == "full" and recipe == "paper":
        raise SettingsError(f"--recipe paper needs one of the paper's methods. Add --method {' or '.join(METHODS)}.")
    return choose_settings(method if method in METHODS else "tsrl", recipe, changes)


def _nil_rate(parts: Parts) -> float:
    """How often an unknown name stands for an unknown entity, judged by the names that were seen just once."""
    knowledge = Knowledge(parts=parts)
    aliases = knowledge.aliases
    alone = np.flatnonzero(np.diff(aliases.senses[:_SAMPLE]) == 1)
    entity = aliases.entity[aliases.senses[alone]][aliases.links(aliases.senses[alone]) == 1]
    new = ((knowledge.links[entity] == 1) & ~knowledge["usage"]["defined"][entity]).sum()
    new_names = (aliases.nil[:_SAMPLE] == 1).sum()
    return round(float((new + new_names + 7) / (len(entity) + new_names + 10)), 3)
