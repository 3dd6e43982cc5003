"""Link, then cluster what the KB lacks, so that every mention has an identity."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from homonym.coref.state.settings import settle_encoder
from homonym.coref.state.stored import STATE, open_state
from homonym.formats.batches.reading import Stored
from homonym.formats.documents import Inputs, ReadOptions, output_format
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.formats.writers import write_records
from homonym.linking.linker import Request
from homonym.linking.runs.batches import without_clusters
from homonym.linking.runs.shards import link_shards
from homonym.linking.runs.streams import Resources, is_worth_keeping, link_stream, open_linking
from homonym.model.handle import Handle
from homonym.model.model import Model, load
from homonym.records import Entity
from homonym.reviewing.clustering import ClusterDecisions
from homonym.runtime.job import bundles
from homonym.runtime.memory import return_memory
from homonym.runtime.outputs import is_file
from homonym.runtime.pages import shedding
from homonym.storage.files import PathLike, refuse_to_share
from homonym.storage.store import holds
from homonym.verbs.checks import check_ahead, check_output, check_outside
from homonym.verbs.cluster import Clustering, cluster
from homonym.verbs.deciding import deciding

_CLUSTERS_AT_A_TIME = 10_000


def resolve(
    model: PathLike | Model,
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    state: PathLike | None = None,
    new_entities: PathLike | None = None,
    decisions: Inputs | None = None,
    top: int = 0,
    explain: bool = False,
    threshold: float | None = None,
    format: str | None = None,
    options: ReadOptions | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    work_dir: PathLike | None = None,
    memory: str | int | None = None,
    seed: int = 0,
) -> Clustering:
    """Give each mention an `entity` or a `cluster`. `new_entities` is a file for the clusters, which `add` accepts.

    A long run from files to a file or a state resumes if it was stopped, whether in linking or in clustering.
    """
    model, request, inputs = load(model), Request(top, explain, threshold, all_names=True), with_paths_listed(inputs)
    sources = [*paths_among(inputs), *paths_among(decisions), model.folder]
    check_output(output, [*sources], output_format(output, format))
    check_output(new_entities, [*sources, state])
    refuse_to_share(output, new_entities)
    output_format(new_entities)
    check_outside(state, [output, new_entities, work_dir])
    check_ahead(state, seed)
    if state is not None and holds(state, STATE) and "encoder" in (settings := open_state(state).settings):
        settle_encoder(settings, model._encoder, state)  # a missing or another one must show before the linking
    target = output if output is not None and is_file(output) else state
    kept_as = f"{Path(target).resolve()}.linked" if target and is_worth_keeping(inputs, scheduler) else None
    resources = Resources(workers, scheduler, work_dir, memory)
    with contextlib.ExitStack() as stack:
        linker, inputs, options, rules = stack.enter_context(deciding(model, decisions, inputs, options, request))
        linked: Inputs
        if kept_as is None and scheduler is None:
            linked = map(without_clusters, link_stream(linker, inputs, request, options, resources))
        else:
            beside = resources._replace(work_dir=work_dir or (target and Path(target).resolve().parent))
            job = stack.enter_context(open_linking(linker, inputs, request, options, beside, kept_as))
            linked = Stored(job.folder.name, list(link_shards(job, linker, request, inputs, options, unclustered=True)))
            return_memory()
        decided: Any = rules and ClusterDecisions(rules, Handle(model))
        encoder: Any = model._encoder
        clustering = cluster(
            linked,
            output,
            decisions=decided,
            state=state,
            format=format,
            seed=seed,
            explain=explain,
            encoder=encoder,
            **resources._asdict(),
        )
    if new_entities is not None:
        with shedding(memory):
            write_records(_new_entities(model, clustering), new_entities)
    return clustering


def _new_entities(model: Model, clustering: Clustering) -> Iterator[Entity]:
    """A state remembers clusters that were added to the model since, and perhaps corrected or removed."""
    for some in bundles(clustering._describe(), _CLUSTERS_AT_A_TIME):
        yield from map(_as_entity, itertools.compress(some, ~model._has_met([found["id"] for found in some])))


def _as_entity(found: dict[str, Any]) -> Entity:
    return {
        "id": found["id"],
        "name": found["name"].strip() or found["id"],
        "type": found["type"],
        "aliases": [name for name in found["names"] if name != found["name"]],
        "description": found.get("description") or ", ".join(found["words"]),
        "popularity": found["size"],
    }
