"""A model's edits as a small second KB, which is laid over the trained one."""

import tempfile
from pathlib import Path

import numpy as np

from homonym.kb.build.aliases import Counting, build_aliases
from homonym.kb.build.entities import build_catalogue
from homonym.kb.build.meaning import build_meaning
from homonym.kb.corpus import Corpus, open_corpus
from homonym.kb.knowledge import Knowledge
from homonym.kb.matching import read_texts
from homonym.kb.profiles import ENTITY_SHIFT, merge_profiles, profile_keys, title_profiles, word_run
from homonym.kb.shards import LISTED, NIL, shard_of_entities
from homonym.kernels.compiled import Longs
from homonym.learn.settings import Settings
from homonym.model.edits import Journal, is_entity, pack_journal, successor
from homonym.model.format import stored_tables
from homonym.runtime.job import Job
from homonym.runtime.threads import Threads
from homonym.storage.tables import Ragged, Table, look_up, owners, take
from homonym.text.tokens import hash_strings

OVERLAY = ("added", "edits", "journal")
_MEMORY = 10**9


def build_overlay(journal: Journal, trained: Knowledge) -> Table:
    records = [record for record in journal.values() if is_entity(record)]
    added = _build(shard_of_entities(records), trained)

    successors = [successor(journal, id_) for id_ in journal]
    keys, successor_keys = hash_strings(list(journal)), hash_strings([id_ or "" for id_ in successors])
    in_added = look_up(added["entities"]["key"], successor_keys)
    entity_now = np.where(
        in_added >= 0, in_added + len(trained.entities.key), look_up(trained.entities.key, successor_keys)
    )
    entity_now[[each is None for each in successors]] = NIL
    order = np.argsort(keys)
    added["moved"] = {"key": keys[order], "entity": entity_now[order]}

    entity = look_up(trained.entities.key, keys)
    corrected = np.array([is_entity(record) for record in journal.values()], bool)
    renamed = corrected & (trained.entities.flags[entity] & LISTED != 0)
    order = order[entity[order] >= 0]  # entities are numbered in the order of their keys
    edits = {"entity": entity[order], "successor": entity_now[order], "renamed": renamed[order].astype(np.uint8)}
    return {"added": added, "edits": edits, "journal": pack_journal(journal)}


def _build(shard: Table, trained: Knowledge) -> Table:
    full = "profiles" in trained
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        job = Job(Path(scratch), Threads(1), _MEMORY)
        shards = [job.once("Entities", lambda: shard)]
        catalogue = build_catalogue(job, shards, [], False, full)
        parts = build_aliases(job, shards, catalogue, Counting(full, Settings().candidates))
        if "meaning" in trained:
            parts |= build_meaning(job, parts, trained.meaning.encoder, trained["meaning"]["projection"])
        added = Knowledge(parts=parts)
        tables = stored_tables(added)
        del tables["vocabulary"]
        # A corrected entity keeps what training learned of it.
        before = look_up(trained.entities.key, added.entities.key)
        tables["usage"]["links"] = np.where(before >= 0, trained.links[before], 0).astype(np.float32)
        tables["entities"]["flags"] = added.entities.flags | trained.entities.flags[before] * (before >= 0)
        if full:
            tables["profiles"] = _profiles(open_corpus(shard, added.ids), added, trained, before)
        if "names" in trained:
            tables["names"]["inlinks"] = np.where(before >= 0, trained["names"]["inlinks"][before], np.float32(0))
        return {name: table for name, table in tables.items() if name in trained}


def _profiles(corpus: Corpus, added: Knowledge, trained: Knowledge, before: Longs) -> Table:
    def learned(profiles: Ragged, kept: Longs) -> Longs:
        bounds, packed = take(profiles, before[kept])
        return kept[owners(bounds)] << ENTITY_SHIFT | packed  # type: ignore[no-any-return]

    count, linked = len(before), np.flatnonzero((before >= 0) & (trained.links[before] > 0))
    context = read_texts(corpus.texts, corpus.fields, trained.vocabulary, [trained.aliases]).context
    words = np.append(word_run(corpus, context, added.links, 0)["key"], learned(trained.profiles.words, linked))
    related = corpus.related.values
    pages = profile_keys(corpus.subject[owners(corpus.related.bounds)], related, np.full(len(related), 0.5))
    pages = np.append(pages, learned(trained.profiles.pages, np.flatnonzero(before >= 0)))
    return title_profiles(added.entities, np.arange(count), trained.vocabulary) | {
        "words": merge_profiles({"key": words}, 0, count),
        "pages": merge_profiles({"key": pages}, 0, count, added.entities.key),
    }
