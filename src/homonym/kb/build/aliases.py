"""The counting stages of training: the use of each entity, the vocabulary, the aliases and their spelling index."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import (
    CASES,
    LISTING,
    SYNONYM,
    count_anchors,
    count_names,
    link_probabilities,
    mark_prefixes,
    merge_senses,
    prefix_bits,
)
from homonym.kb.build.entities import Block, Catalogue
from homonym.kb.corpus import NO_FOLD, Fold, open_corpus
from homonym.kb.entities import is_minor
from homonym.kb.index import build_directory, directory_length
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.matching import count_occurrences
from homonym.kb.rewrites import learn_rewrites
from homonym.kb.shards import ARTICLE, LISTED, NIL, REDIRECT_TARGET
from homonym.kb.spelling import ALIAS_BITS, bucket_count, merge_postings, posting_run
from homonym.kb.vocabulary import count_words, merge_words
from homonym.kernels.hashing import KEY_SPACE
from homonym.runtime.job import Job
from homonym.runtime.shuffle import Run, Thinning
from homonym.storage.tables import (
    Ragged,
    Table,
    bounds_of,
    cut,
    group_bounds,
    group_rows,
    group_sums,
    load,
    look_up,
    owners,
    ranks,
    take,
    to_strings,
)
from homonym.text.tokens import pack, tokenize

_MINOR_ALIASES_PER_BUCKET = 4
_COMMON_GRAM = 200  # aliases


class Counting(NamedTuple):
    """Which documents are counted, and what is kept of each alias."""

    spelled: bool  # with a spelling index
    candidates: int | None  # the most senses of one alias
    min_count: int = 1
    fold: Fold = NO_FOLD


class SharedKnowledge(Knowledge):
    """Mapped once for all the tasks of a stage in one process. Each would otherwise fault in the whole index anew."""

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts=parts)

    def __reduce__(self) -> tuple[type, tuple[Parts]]:
        return SharedKnowledge, (self._parts,)


def build_aliases(job: Job, shards: Sequence[Path], catalogue: Catalogue, counting: Counting) -> dict[str, list[Path]]:
    return job.phase("aliases", partial(_build, shards, catalogue, counting))


def _build(shards: Sequence[Path], catalogue: Catalogue, counting: Counting, job: Job) -> Parts:
    parts = {name: list(paths) for name, paths in catalogue.parts.items()}
    entities = len(Knowledge(parts=parts).entities.key)
    counts = job.map("Counting mentions", partial(_count, catalogue.parts, counting), shards)

    merge = partial(_merge_usage, catalogue.parts)
    parts["usage"] = [job.reduce("Counting entities", merge, [(run, "entities") for run in counts], entities)]

    merge = partial(_merge_words, sum(int(load(run)["documents"][0]) for run in counts))
    words = job.reduce("Counting words", merge, [(run, "words") for run in counts], KEY_SPACE)
    parts["vocabulary"] = [words, _index(job, "Indexing words", words)]

    runs = [(run, name) for run in counts for name in ("anchors", "listings")] + [(run, "") for run in catalogue.names]
    senses = [(path, f"{name}.senses".lstrip(".")) for path, name in runs]
    merge, thinning = (
        partial(_merge_senses, dict(parts), counting),
        Thinning("entity", partial(_thin, dict(parts), counting)),
    )
    merged = job.reduce("Merging aliases", merge, senses, KEY_SPACE, thinning=thinning)
    aliases = len(load(merged)["key"])
    prefixes = job.once("Marking prefixes", partial(_mark_prefixes, aliases, runs))
    parts["aliases"] = [merged, prefixes, *_index_aliases(job, merged, aliases)]

    uncounted = [*parts["aliases"], job.once("Clearing counts", partial(_uncounted, aliases))]
    spotting = parts | {"aliases": uncounted}
    occurrences = job.map("Spotting aliases", partial(_spot, SharedKnowledge(spotting), counting.fold), shards)
    seen = job.reduce(
        "Counting occurrences", partial(_merge_seen, merged), [(run, "seen") for run in occurrences], aliases
    )
    parts["aliases"] = [*parts["aliases"], seen]

    if counting.spelled:
        rewrites = job.once("Learning rewrites", partial(_learn_rewrites, catalogue.parts))
        parts["spelling"] = [_index_spellings(job, dict(parts), merged, aliases), rewrites]
    return parts


def _count(parts: Parts, counting: Counting, shard: Path) -> Table:
    ids, table = Knowledge(parts=parts).ids, load(shard)
    corpus = open_corpus(table, ids, counting.fold)
    tokens = tokenize(corpus.texts)
    has_text = np.diff(tokens.bounds) > 0
    listed = ids.find(table["names"]["target"])
    names = [name for name, entity in zip(to_strings(table["names"]["name"]), listed, strict=True) if entity >= 0]
    origins = np.where(table["names"]["is_synonym"], SYNONYM, LISTING)[listed >= 0].tolist()
    # An even number is a mention of an entity, and an odd one its definition.
    events = np.concatenate([corpus.entity * 2, corpus.subject[has_text] * 2 + 1])
    events = np.sort(events[events >= 0])
    bounds = group_bounds(events >> 1)
    return {
        "anchors": count_anchors(corpus, counting.spelled),
        "listings": count_names(pack(names), listed[listed >= 0], origins, counting.spelled),
        "words": count_words(tokens),
        "entities": {
            "key": events[bounds[:-1]] >> 1,
            "counts": group_sums(np.column_stack([~events & 1, events & 1]), bounds),
        },
        "documents": np.array([has_text.sum()]),
    }


def _merge_usage(parts: Parts, run: Table, low: int, high: int) -> Table:
    links, definitions = group_sums(run["counts"], group_rows(run["key"] - low, high - low)).T
    stands = Knowledge(parts=parts).entities.flags[low:high] & (LISTED | ARTICLE | REDIRECT_TARGET) != 0
    # An entity that only held-out documents mention must be unknown, as it would be in new text.
    return {"links": links.astype(np.float32), "defined": definitions > 0, "present": stands | (links > 0)}


def _merge_words(documents: int, run: Table, low: int, high: int) -> Table:
    return merge_words(run, documents)


def _index(job: Job, stage: str, table: Path) -> Path:
    return job.gather(stage, partial(_list_buckets, table), job.blocks(directory_length(len(load(table)["key"]))))


def _list_buckets(table: Path, block: Block) -> Table:
    return {"directory": build_directory(load(table)["key"], *block)}


def _merge_senses(parts: Parts, counting: Counting, run: Table, low: int, high: int) -> Table:
    known = Knowledge(parts=parts)
    fame = known.links, known.entities.popularity
    return merge_senses(run, known["usage"]["present"], fame, counting.candidates, counting.min_count)


def _thin(parts: Parts, counting: Counting, run: Table) -> Table:
    """The rows that decide what is stored of an alias: its best senses, its NIL, and a sense of each origin."""
    every = counting._replace(candidates=None)
    merged = _merge_senses(parts, every, run, 0, 0)
    bounds, senses = bounds_of(merged["sense_count"]), merged["senses"]
    alias = owners(bounds)
    needed = ranks(bounds) < (counting.candidates or len(alias))
    needed[np.unique(alias << 8 | senses["origin"], return_index=True)[1]] = True
    pairs = np.sort(alias[needed] << 32 | senses["entity"][needed])
    is_needed = look_up(pairs, look_up(merged["key"], run["key"]) << 32 | run["entity"]) >= 0
    return take(run, np.flatnonzero(is_needed | (run["entity"] == NIL)))  # type: ignore[no-any-return]


def _mark_prefixes(aliases: int, runs: Sequence[Run]) -> Table:
    prefixes = prefix_bits(aliases)
    for run in runs:
        mark_prefixes(prefixes, load(*run)["prefixes"])
    return {"prefixes": prefixes}


def _index_aliases(job: Job, merged: Path, aliases: int) -> list[Path]:
    blocks = job.blocks(aliases)
    senses = load(job.gather("Counting senses", partial(_count_senses, merged), blocks))["senses"]
    before = list(zip(blocks, bounds_of(senses).tolist(), strict=False))
    return [
        job.gather("Numbering senses", partial(_bound_senses, merged), before),
        _index(job, "Indexing aliases", merged),
    ]


def _count_senses(merged: Path, block: Block) -> Table:
    return {"senses": np.array([cut(load(merged)["sense_count"], *block).sum(dtype=np.int64)])}


def _bound_senses(merged: Path, task: tuple[Block, int]) -> Table:
    (start, stop), before = task
    return {"sense_bounds": before + bounds_of(load(merged)["sense_count"][start:stop])[min(start, 1) :]}


def _uncounted(aliases: int) -> Table:
    return {"link_probability": np.zeros((aliases, CASES + 1), np.uint8), "seen": np.zeros(aliases, np.uint16)}


def _spot(known: Knowledge, fold: Fold, shard: Path) -> Table:
    return {"seen": count_occurrences(open_corpus(shard, known.ids, fold), known.aliases)}


def _merge_seen(merged: Path, run: Table, low: int, high: int) -> Table:
    counts = group_sums(run["counts"], group_rows(run["key"] - low, high - low))
    return link_probabilities(load(merged)["origin"][low:high], counts[:, 0], counts[:, 1])


def _learn_rewrites(parts: Parts) -> Table:
    return learn_rewrites(Knowledge(parts=parts).entities)


def _index_spellings(job: Job, parts: Parts, merged: Path, aliases: int) -> Path:
    """An alias of minor entities alone gets a share of a bucket, and no place in the lists of common grams."""
    blocks = job.blocks(aliases)
    entities = job.once("Finding minor entities", partial(_find_minor_entities, parts))
    minor = job.gather("Finding minor aliases", partial(_find_minor_aliases, parts, entities), blocks)
    count = int(load(minor)["count"].sum())
    buckets = bucket_count(aliases - count + count // _MINOR_ALIASES_PER_BUCKET)
    runs = [(run, "postings") for run in job.map("Spelling aliases", partial(_list_postings, merged, buckets), blocks)]
    return job.reduce("Indexing spellings", partial(_merge_postings, minor, aliases), runs, buckets, ALIAS_BITS)


def _find_minor_entities(parts: Parts) -> Table:
    return {"minor": is_minor(Knowledge(parts=parts).entities.flags)}


def _find_minor_aliases(parts: Parts, entities: Path, block: Block) -> Table:
    aliases = Knowledge(parts=parts).aliases
    bounds, entity = cut(Ragged(aliases.senses, aliases.entity), *block)
    minor = (np.diff(bounds) > 0) & (group_sums(~load(entities)["minor"][entity], bounds) == 0)
    return {"minor": minor, "count": np.array([minor.sum()])}


def _list_postings(merged: Path, buckets: int, block: Block) -> Table:
    return {"postings": posting_run(cut(load(merged)["spelling"], *block), block[0], buckets)}


def _merge_postings(minor: Path, aliases: int, run: Table, low: int, high: int) -> Table:
    index = merge_postings(run, low, high, aliases)
    bounds, listed = index["postings"]
    kept = ~load(minor)["minor"][listed] | np.repeat(np.diff(bounds) <= _COMMON_GRAM, np.diff(bounds))
    return index | {"postings": Ragged(bounds_of(group_sums(kept, bounds)), listed[kept])}
