"""The stages of training that encode the KB: each alias and each description once."""

from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from homonym.kb.aliases import NAME, SYNONYM
from homonym.kb.build.entities import Block
from homonym.kb.entities import describe_entities
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.meaning import ROWS_IN_A_GRAPH, as_text, encode_descriptions, fit_projection, project
from homonym.kernels.compiled import Floats
from homonym.meaning.encoder import Encoder
from homonym.meaning.nearest import build_graph, to_codes
from homonym.runtime.job import Job
from homonym.storage.tables import Ragged, Table, cut, load, look_up

# A batch changes a quantised encoder's vectors a little, so these never depend on the workers or the memory.
_NAMES_IN_A_TASK, _ENTITIES_IN_A_TASK = 2048, 512
_MOST_SYNONYMS = 20_000  # that the projection is fitted on


def build_meaning(job: Job, parts: Parts, encoder: Encoder, projection: Floats | None = None) -> dict[str, list[Path]]:
    """The table to add to `parts`. Entities that are added to a model keep to its `projection`."""
    return job.phase("meaning", partial(_build, dict(parts), encoder, projection))


def _build(parts: Parts, encoder: Encoder, projection: Floats | None, job: Job) -> Parts:
    known = Knowledge(parts=parts)
    blocks = job.blocks(len(known.aliases.index.keys), _NAMES_IN_A_TASK)
    plain = job.gather("Encoding names", partial(_encode_names, parts, encoder), blocks)
    blocks = job.blocks(len(known.entities.key), _ENTITIES_IN_A_TASK)
    descriptions = job.gather("Encoding descriptions", partial(_encode_descriptions, parts, encoder), blocks)
    fitted = job.once("Comparing synonyms", partial(_fit, parts, encoder, plain, projection))
    count = len(load(plain)["key"])
    names = job.gather("Projecting names", partial(_project, plain, fitted), job.blocks(count, _MOST_SYNONYMS))
    graphs = job.gather("Indexing meanings", partial(_index, names), job.blocks(count, ROWS_IN_A_GRAPH))
    return {"meaning": [fitted, names, graphs, descriptions]}


def _encode_names(parts: Parts, encoder: Encoder, block: Block) -> Table:
    aliases = Knowledge(parts=parts)["aliases"]
    names = as_text(cut(aliases["spelling"], *block))
    spelled = np.array(list(map(bool, names)), bool)
    vectors = encoder.names(list(filter(None, names)), together=True)
    return {"key": cut(aliases["key"], *block)[spelled], "codes": to_codes(vectors)}


def _encode_descriptions(parts: Parts, encoder: Encoder, block: Block) -> Table:
    records = describe_entities(Knowledge(parts=parts).entities, range(*block))
    return {"descriptions": encode_descriptions(encoder, records)}


def _fit(parts: Parts, encoder: Encoder, plain: Path, projection: Floats | None) -> Table:
    if projection is None:
        aliases, names = Knowledge(parts=parts).aliases, load(plain)
        listed = np.flatnonzero(aliases.origin & (NAME | SYNONYM))
        listed = listed[np.bincount(aliases.entity[listed])[aliases.entity[listed]] > 1]
        # Entities are in the order of their hashes, so the first are a fair sample.
        listed = listed[np.argsort(aliases.entity[listed], kind="stable")[:_MOST_SYNONYMS]]
        row = look_up(names["key"], aliases.index.keys[np.searchsorted(aliases.senses, listed, side="right") - 1])
        projection = fit_projection(names["codes"][row[row >= 0]], aliases.entity[listed[row >= 0]].astype(np.int64))
    return {"projection": projection, "encoder": np.frombuffer(msgspec.json.encode(encoder.identity), np.uint8)}


def _project(plain: Path, fitted: Path, block: Block) -> Table:
    names = cut(load(plain), *block)
    return {"key": names["key"], "codes": project(names["codes"], load(fitted)["projection"])}


def _index(names: Path, block: Block) -> Table:
    graph = build_graph(cut(load(names)["codes"], *block))
    return {"graphs": Ragged(np.array([0, len(graph)]), graph)}
