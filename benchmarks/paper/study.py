"""A training corpus with its test files. Every step is kept in a folder, so a stopped run resumes."""

import dataclasses
import hashlib
import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import homonym
from homonym.kb.aliases import identify
from homonym.kb.build.aliases import build_aliases
from homonym.kb.build.entities import build_catalogue
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.matching import read_texts
from homonym.learn.groups import find_tasks
from homonym.learn.inputs import make_inputs
from homonym.learn.settings import Settings
from homonym.learn.training.build import Build
from homonym.learn.training.weights import Material, read_material, train_weights
from homonym.learn.weights import Weights
from homonym.linking.lexicon import Lexicon
from homonym.linking.linker import Request, link_documents
from homonym.linking.ranking.by_alias import LocalMethod
from homonym.runtime.job import Job
from homonym.storage.files import write_atomically
from homonym.storage.tables import Ragged, Table, group_sums, load, look_up, owners, ranks, select, sort_by_key, take
from homonym.text.context import token_spans
from homonym.text.features import field_terms
from homonym.text.tokens import hash_strings, pack, tokenize_ranges

_READ = ("candidates", "features", "noun_phrases", "profiles")  # the settings that reading contexts depends on


class Tested(NamedTuple):
    """The mentions that are scored."""

    file: np.ndarray
    document: np.ndarray
    start: np.ndarray  # in the documents end to end
    end: np.ndarray
    name: list[str]
    answers: list[list[str]]  # the gold id, and others that count as right


class Outcome(NamedTuple):
    right: np.ndarray
    linked: np.ndarray  # whether an entity was given at all


def remember(folder: Path, name: str, compute: Callable[[], Any]) -> Any:
    path = folder / f"{name}.json"
    if not path.exists():
        started, result = time.process_time(), compute()
        folder.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as stream:
            stream.write(json.dumps(result).encode())
        print(f"{folder.name}, {name}: {time.process_time() - started:.0f} CPU-seconds", file=sys.stderr)
    return json.loads(path.read_text())


def label(settings: Settings) -> str:
    return f"{settings.method}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:10]}"


class Study:
    """Scores the mentions of entities in the KB; in a file with strata, only the ambiguous ones."""

    def __init__(self, job: Job, shards: Sequence[Path], files: Sequence[Path]) -> None:
        self.job, self.shards = job, shards
        self.catalogue = build_catalogue(job, shards, [], None, False)
        self.blind, rows, offset = [], [], 0
        for file in files:
            for document in homonym.read(file):
                scored = [
                    m for m in document["mentions"] if m.get("entity") and m.get("stratum") in (None, "ambiguous")
                ]
                for m in scored:
                    place = file.name.partition(".")[0], len(self.blind), offset + m["start"], offset + m["end"]
                    rows.append((*place, document["text"][m["start"] : m["end"]], [m["entity"], *m.get("accept", ())]))
                spans = [
                    {key: m[key] for key in ("start", "end", "candidates") if key in m} for m in document["mentions"]
                ]
                self.blind.append({"text": document["text"], "mentions": spans})
                offset += len(document["text"])
        *columns, names, answers = zip(*rows, strict=True)
        self.tested = Tested(*map(np.array, columns), list(names), list(answers))

    def parts(self, settings: Settings) -> Parts:
        job = self.job.within(f"top-{settings.candidates}", "")
        return build_aliases(job, self.shards, self.catalogue, Build(settings, False).counting)

    def material(self, settings: Settings) -> Material:
        """Contexts are read once for all settings that have the same features."""
        job, parts = self._reading(settings), self.parts(settings)
        reading = Settings(**{name: getattr(settings, name) for name in _READ})
        material = read_material(job, self.shards, parts, Build(reading, False))
        known, aliases = Knowledge(parts=parts), load(material.tasks)["alias"]
        stage = f"Tasks with{'' if settings.definitions else 'out'} definitions"
        tasks = job.once(stage, lambda: find_tasks(known.aliases, aliases, known["usage"]["defined"], settings))
        return material._replace(tasks=tasks)

    def trial(self, settings: Settings) -> Path:
        """The tested mentions as a run, with each one's `number`."""

        def run() -> Table:
            known = Knowledge(parts=self.parts(settings))
            texts = pack([document["text"] for document in self.blind])
            context = read_texts(texts, field_terms(self.blind), known.vocabulary, [known.aliases]).context
            spans = token_spans(context.tokens, self.tested.document, self.tested.start, self.tested.end)
            features = Ragged(*make_inputs(context, spans, settings.features, settings.noun_phrases)[:2])
            table = {"key": self.alias, "number": np.arange(len(self.alias)), "entity": self.entity}
            return sort_by_key(take(table | {"features": features}, np.flatnonzero(self.alias >= 0)))

        return self._reading(settings).once("Trial", run)

    def outcome(self, settings: Settings | None, aliases: np.ndarray | None = None) -> Outcome:
        """Train the groups of the tested aliases, or of the given ones, and link. Without settings, by the prior."""

        def compute() -> list[str | None]:
            parts, weights = self.parts(settings or Settings()), None
            if settings:
                job, trial = self.job.within(name, ""), self.trial(settings)
                if aliases is not None:
                    whole = load(trial)
                    trial = job.once("Trial", lambda: take(whole, np.flatnonzero(look_up(aliases, whole["key"]) >= 0)))
                trained = train_weights(job, self.material(settings), parts, Build(settings, False), trial)
                weights = Weights(**Knowledge(parts={"weights": trained})["weights"])
            lexicon = Lexicon(Knowledge(parts=parts))
            method = LocalMethod(lexicon, weights, nil_rate=0.7)
            return self._answers(link_documents(lexicon, method, self.blind, Request()).documents)

        name = (label(settings) if settings else "prior") + ("" if aliases is None else f"-{aliases.sum()}")
        return self._judge(remember(self.job.folder, name, compute))

    def outcome_of(self, model: homonym.Model) -> Outcome:
        return self._judge(self._answers(model.link_batch(self.blind)))

    @cached_property
    def known(self) -> Knowledge:
        """With no cap on candidates. Aliases and entities have the same numbers under any cap."""
        return Knowledge(parts=self.parts(dataclasses.replace(Settings(), candidates=None)))

    @cached_property
    def alias(self) -> np.ndarray:
        characters = pack([document["text"] for document in self.blind]).characters
        names = identify(tokenize_ranges(characters, self.tested.start, self.tested.end))
        return look_up(self.known.aliases.index.keys, names.key)

    @cached_property
    def entity(self) -> np.ndarray:
        return self.known.ids.find(hash_strings([answers[0] for answers in self.tested.answers]))

    @cached_property
    def examples(self) -> np.ndarray:
        """The gold mentions of each tested mention's alias in training."""
        senses = self._senses()
        return group_sums(self.known.aliases.links(senses.values), senses.bounds) * (self.alias >= 0)

    @cached_property
    def prior_rank(self) -> np.ndarray:
        """From 1, or 0 if the gold entity is no sense of the alias."""
        senses = self._senses()
        gold = self.known.aliases.entity[senses.values] == self.entity[owners(senses.bounds)]
        return group_sums(gold * (ranks(senses.bounds) + 1), senses.bounds) * (self.alias >= 0)

    def _senses(self) -> Ragged:
        return select(self.known.aliases.senses, np.maximum(self.alias, 0), len(self.known.aliases.entity))

    def _reading(self, settings: Settings) -> Job:
        name = f"top-{settings.candidates}/{settings.features}-{settings.noun_phrases}"
        return self.job.within(name + "-profiles" * (settings.profiles > 0), "")

    def _answers(self, documents: Sequence[dict[str, Any]]) -> list[str | None]:
        answers, offset = {}, 0
        for document in documents:
            answers |= {(offset + m["start"], offset + m["end"]): m["entity"] for m in document["mentions"]}
            offset += len(document["text"])
        return [answers[span] for span in zip(self.tested.start.tolist(), self.tested.end.tolist(), strict=True)]

    def _judge(self, answers: Sequence[str | None]) -> Outcome:
        right = [answer in gold for answer, gold in zip(answers, self.tested.answers, strict=True)]
        return Outcome(np.array(right), np.array([answer is not None for answer in answers]))
