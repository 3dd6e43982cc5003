"""One person's review of a collection. `homonym.verbs.review.open_session` opens it.

Everything that goes in or comes out is plain JSON, and any thread may call any method. Bad arguments raise InputError.

A **place** is `{"document", "start", "end"}`; offsets count code points. A **passage** is a place with its `text` and
the text `before` and `after` it. An **id** is an entity's or a cluster's. A new entity is a cluster with a label.

A **decision** is a line of the file, as docs/decisions.md describes them. `decide` takes any, such as:

    place | {"entity": id}                     this mention is that entity or cluster; None is "not in the KB"
    {"name": "Aunt Izzy", "entity": id}        this name, everywhere
    place | {"is_name": False}                 no name; also with {"name": ...}
    place | {"is_name": True}                  a missed name, which the linker answers; or give its "entity"
    place | {"instead_of": [start, end]}       the right span for a wrong one; it may have an "entity" too

Add `"asked": True` to the answer to a question, so that it also corrects the scores. `create`, `merge`, `split` and
`rename` make the other kinds.
"""

import contextlib
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from homonym.errors import HomonymError, InputError
from homonym.kb.shards import NIL
from homonym.linking.linker import Linked, Request
from homonym.model.model import Model
from homonym.records import Document, Mention, needs_search
from homonym.reviewing import completing, editing, showing
from homonym.reviewing.decisions import (
    Decision,
    append,
    appending,
    check_appendable,
    file_stamp,
    parse_decision,
    read_decisions,
)
from homonym.reviewing.draft import Draft, Verdicts
from homonym.reviewing.identities import Identities
from homonym.reviewing.lookalikes import find_lookalikes
from homonym.reviewing.picture import Clusters, Picture
from homonym.reviewing.rules import Problem, Rules, fold, in_force
from homonym.reviewing.runs import make_draft, unknown_entities
from homonym.reviewing.sheet import read_sheet
from homonym.reviewing.showing import Json, candidate_of, matching, passage_in, question_of
from homonym.reviewing.spans import Layout
from homonym.runtime.executor import Executor
from homonym.storage.files import PathLike

__all__ = ["Json", "Session"]


class Session:
    """Answers are on disk when `decide` returns, and the collection follows them in the background. `questions` does
    not wait for that; every other method does. Decisions that another process adds to the file count too."""

    def __init__(
        self,
        model: Model | None,
        documents: Sequence[Document],
        decisions: PathLike,
        cluster: Callable[[Sequence[Document]], Sequence[Document]] | None,
        executor: Executor | None = None,
    ) -> None:
        """Without `cluster`, mentions that are not in the KB get no clusters; that needs a model."""
        self.model, self.path = model, Path(decisions).absolute()
        self._writing, self._drawing = threading.RLock(), threading.Lock()
        self._stamp: tuple[int, ...] | None = None
        self._decisions: list[Decision] = []
        self._own: list[str] = []
        self._skipped: set[tuple[str, int]] = set()  # names, each with its answer
        self._by_id: dict[str, list[Document]] = defaultdict(list)
        self._numbers: dict[str, int] = {}
        for number, document in enumerate(documents):
            self._by_id[str(document["id"])].append(document)
            self._numbers.setdefault(str(document["id"]), number)
        if model is not None:
            self._draft = make_draft(model, documents, Request(all_names=cluster is not None), executor)
            clustered = cluster and cluster(self._draft.layout.documents)
        else:
            assert cluster is not None
            clustered = cluster(documents)
            layout = Layout(clustered, list(map(needs_search, documents)))
            self._draft = Draft(layout, read_sheet(clustered), _unlinked, Request(), Identities(None))
        self._clusters = None if clustered is None else self._clusters_in(clustered)
        self._drawn = self._read()
        self._picture = self._draw(self._drawn)

    # Questions

    def questions(self, count: int = 1, *, wait: bool = False) -> list[Json]:
        """The most useful open questions. Each is a passage, with:

        - `answer`: the id that the mention has now, or None;
        - `candidates`: `id`, `name`, `description`, `type`, `is_cluster` and `probability`, the likeliest first.
          Clusters with a like name come last, and their probability is None;
        - `nil_probability`: that it is not in the KB, or None without a model;
        - `settles`: how many open mentions have its name and its answer, itself included.
        """
        picture, found = self._current() if wait else self._picture, list[Json]()
        decisions = self._read()
        if is_behind := decisions is not picture.amended.rules.lines:
            self._follow()
        answered = completing.names_in(decisions[len(picture.amended.rules.lines) :], self._by_id)
        for row, settles in zip(picture.queue.row, picture.queue.settles, strict=True):
            if len(found) >= count:
                break
            name = fold(picture.texts[row])
            if name not in answered and (name, int(picture.identity[row])) not in self._skipped:
                found.append(question_of(picture, int(row)) | {"settles": int(settles)})
        return self.questions(count, wait=True) if is_behind and not found and not wait else found

    def question_at(self, place: Json) -> Json:
        """The same for any mention, without `settles`. A span that is no mention gets the KB's matches for its text."""
        picture, span = self._current(), completing.checked_place(place, self._by_id)
        if (row := self._row(picture, span)) is not None:
            return question_of(picture, row)
        passage = passage_in(self._by_id[str(span["document"])][0], span["start"], span["end"])
        return passage | {
            "answer": None,
            "candidates": self.search(passage["text"]),
            "nil_probability": None,
        }

    def skip(self, place: Json) -> None:
        """Ask no more about this mention, or those that it would settle, until `unskip` or the next session."""
        picture = self._picture
        if (row := self._row(picture, completing.checked_place(place, self._by_id))) is not None:
            self._skipped.add((fold(picture.texts[row]), int(picture.identity[row])))

    def unskip(self) -> None:
        self._skipped.clear()

    def search(self, query: str, limit: int = 10) -> list[Json]:
        """The KB's entities by name or id, and then the mentioned ones and the clusters, shaped like candidates."""
        picture, ids = self._picture, list[str]()
        if self.model is not None and (query := " ".join(query.split())[:200]):
            document = {"text": query, "mentions": [{"start": 0, "end": len(query)}]}
            ranking = self.model._link([document], Request(top=limit)).documents[0]["mentions"][0]["ranking"]
            ids = [each["entity"] for each in ranking]
            ids = [query, *ids] if self.model.entity(query) else ids
        met = [each["id"] for each in matching(picture, query) if each["id"] not in ids] if query.strip() else []
        met = met[: max(limit - len(ids), limit // 3)]
        numbers = picture.verdicts.follow(picture.identities.numbers([*ids[: limit - len(met)], *met]))
        return [candidate_of(picture, number, None) for number in dict.fromkeys(numbers.tolist())]

    # Decisions

    @property
    def version(self) -> int:
        """How many lines the file has. A page passes the one that it was drawn from as `seen`."""
        return len(self._read())

    def decide(self, decision: Json, *, seen: int | None = None) -> Json:
        """Check a decision, add it to the file, and return it as written, with its `id`.

        It replaces the earlier decisions that it contradicts. With `seen`, it does not replace those that were added
        since that version by someone else: both stay, and `problems` reports the conflict.
        """
        check_appendable(self.path)
        with self._writing:
            record = completing.completed(editing.tied(self._picture, decision, in_force(self._read())), self._by_id)
            with appending(self.path) as stream:
                known = self._read()
                if replaced := completing.contradicted(record, in_force(known), known[:seen], self._by_id):
                    record["replaces"] = replaced
                self._append(stream, record := {"id": secrets.token_hex(6)} | record)
            self._own.append(record["id"])
        self._follow()
        return record

    def undo(self, id: str | None = None) -> Json | None:
        """Take back a decision, by default this session's last, and wait for the collection. Returns the decision, or
        None if there is none in force."""
        with self._writing:
            standing = {each.id: each for each in in_force(self._read())}
            id = id or next((each for each in reversed(self._own) if each in standing), None)
            if id not in standing:
                return None
            check_appendable(self.path)
            with appending(self.path) as stream:
                self._append(stream, {"undo": id})
        self._current()
        return dict(standing[id].record) | {"id": id}

    def create(
        self,
        subject: Json,
        label: str,
        type: str | None = None,
        description: str | None = None,
        *,
        seen: int | None = None,
    ) -> Json:
        """Make a new entity for a place, `{"mentions": [place, ...]}` or `{"name": ...}`. Its id is the `cluster`."""
        return self.decide(editing.creation(subject, label, type, description), seen=seen)

    def merge(self, ids: Sequence[str], into: str, *, seen: int | None = None) -> Json:
        """These are that entity or cluster. It may be any entity of the KB."""
        return self.decide(editing.merger(self._current(), ids, into), seen=seen)

    def split(
        self, places: Sequence[Json], label: str | None = None, into: str | None = None, *, seen: int | None = None
    ) -> Json:
        """These mentions are someone else than the others of their entity or cluster: `into`, or a new cluster."""
        picture = self._current()
        rows = {self._row(picture, completing.checked_place(place, self._by_id)) for place in places}
        return self.decide(editing.split(picture, places, rows, label, into), seen=seen)

    def rename(self, id: str, label: str | None = None, type: str | None = None, *, seen: int | None = None) -> Json:
        """Give an entity or a cluster a name, a type or both."""
        return self.decide(editing.renaming(self._current(), id, label, type), seen=seen)

    def decisions(self) -> list[Json]:
        """Those in force, oldest first, each with an `id`."""
        return [dict(each.record) | {"id": each.id} for each in in_force(self._read())]

    def problems(self) -> list[Json]:
        """Each has a `message`, the ids of its `decisions`, and a `kind`: stale, moved, unmarked, conflict, absent or
        unknown."""
        return [problem._asdict() for problem in self._current().amended.rules.problems]

    def report(self) -> None:
        """Warn of the problems."""
        self._current().amended.rules.report()

    # The collection, as the functions of `showing` describe it

    def entities(self, query: str = "", type: str | None = None, *, doubtful: bool = False) -> list[Json]:
        return showing.entities(self._current(), query, type, doubtful)

    def entity(self, id: str, limit: int = 100) -> Json:
        return showing.entity(self._current(), id, limit)

    def documents(self) -> list[Json]:
        return showing.documents(self._current())

    def document(self, id: str | int) -> Document:
        if str(id) not in self._numbers:
            raise InputError(f"There is no document {id!r}.")
        return showing.document(self._current(), self._numbers[str(id)])

    def results(self) -> Iterator[Document]:
        return showing.results(self._current())

    def progress(self) -> Json:
        return showing.progress(self._current())

    def _read(self) -> list[Decision]:
        with self._writing:
            if (stamp := file_stamp(self.path)) != self._stamp:
                self._decisions, self._stamp = read_decisions(self.path if stamp else ()), stamp
            return self._decisions

    def _append(self, stream: BinaryIO, record: Json) -> None:
        """The file is locked, so it need not be read again."""
        known, line = self._read(), append(stream, record)
        self._decisions = [*known, parse_decision(record, f"{self.path}, line {line}")]
        self._stamp = file_stamp(self.path)

    def _current(self) -> Picture:
        with self._drawing:
            if (decisions := self._read()) is not self._drawn:
                self._picture, self._drawn = self._draw(decisions), decisions
            return self._picture

    def _follow(self) -> None:
        def follow() -> None:
            with contextlib.suppress(HomonymError):  # the next caller meets it too
                self._current()

        threading.Thread(target=follow, daemon=True).start()

    def _draw(self, decisions: list[Decision]) -> Picture:
        rules = Rules(decisions, self._by_id)
        rules.problems += unknown_entities(rules, self.model) if self.model else list[Problem]()
        amended = self._draft.amend(rules)
        picture = Picture(Verdicts(self._draft, amended, self._draft.lesson(amended)), self._clusters)
        _ = picture.queue, picture.texts
        return picture

    def _clusters_in(self, documents: Sequence[Document]) -> Clusters:
        mentions: list[Mention] = [mention for document in documents for mention in document["mentions"]]
        rows = [row for row, mention in enumerate(mentions) if mention.get("entity") is None]
        number = np.full(len(mentions), NIL)
        number[rows] = self._draft.identities.numbers([mentions[row]["cluster"] for row in rows])
        scores, types = [m.get("cluster_score", 1.0) for m in mentions], [m.get("type") for m in mentions]
        return Clusters(number, np.array(scores), types, find_lookalikes(self._draft.sheet, self._draft.layout.texts))

    def _row(self, picture: Picture, place: Json) -> int | None:
        rows = np.flatnonzero((picture.amended.document == self._numbers[str(place["document"])]) & picture.kept)
        spans = ((row, picture.amended.mentions[row]) for row in rows.tolist())
        return next((row for row, m in spans if (m["start"], m["end"]) == (place["start"], place["end"])), None)


def _unlinked(documents: Sequence[Document], request: Request) -> Linked:
    return Linked(list(documents), [])
