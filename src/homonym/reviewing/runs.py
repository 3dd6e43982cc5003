"""Decisions in a run. The documents that they cite are read first, so that what they teach reaches every batch."""

import contextlib
import dataclasses
import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from homonym.errors import InputError, ModelError
from homonym.formats.batches.chunks import document_size, in_batches
from homonym.formats.documents import Inputs, ReadOptions, read, read_located, total_size
from homonym.formats.inputs import each_input, paths_among
from homonym.formats.jsonl import to_json, write_lines
from homonym.formats.rejects import listener, warn
from homonym.linking.linker import Linked, Request
from homonym.linking.runs.batches import BATCH_CHARACTERS
from homonym.model.handle import Handle
from homonym.model.model import Model
from homonym.records import Document, Entity, Located, needs_search
from homonym.reviewing.decisions import Decision, file_stamp, read_decisions
from homonym.reviewing.draft import Draft, Verdicts
from homonym.reviewing.identities import Identities
from homonym.reviewing.rules import ABSENT, UNKNOWN, Problem, Rules, cited_documents, in_force
from homonym.reviewing.sheet import Sheet, join_sheets, read_sheet
from homonym.reviewing.spans import Layout
from homonym.runtime.executor import Executor
from homonym.runtime.progress import progress
from homonym.runtime.threads import Threads
from homonym.storage.files import STANDARD_STREAM, is_stream
from homonym.text.tokens import hash_strings

Cited = dict[str, list[Document]]


@dataclasses.dataclass
class Reading:
    """A run's inputs, ready to be read again, and its decisions."""

    inputs: Inputs
    options: ReadOptions | None
    rules: Rules
    cited: Cited


@contextlib.contextmanager
def read_ahead(decisions: Sequence[Decision], inputs: Inputs, options: ReadOptions | None) -> Iterator[Reading]:
    """What can be read only once waits in a temporary file."""
    wanted, cited = cited_documents(in_force(decisions)), defaultdict[str, list[Document]](list)

    def noted(documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            if str(document["id"]) in wanted:
                cited[str(document["id"])].append(document)
            yield document

    with contextlib.ExitStack() as stack:
        if wanted and _can_be_read_twice(inputs := each_input(inputs)):
            silenced = listener.set(lambda *_: None)  # the second reading has the same to say
            try:
                with progress("Finding the decided mentions", total_size(inputs)) as advance:
                    for _ in noted(located.record for located in read_located(inputs, options, advance)):
                        pass
            finally:
                listener.reset(silenced)
        elif wanted:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="homonym-"))) / "input.jsonl"
            with path.open("wb") as stream:
                write_lines(noted(read(inputs, options=options)), stream)
            inputs, options = read(path), None
        yield Reading(inputs, options, Rules(decisions, cited), dict(cited))


def _can_be_read_twice(inputs: Inputs) -> bool:
    streams = (
        str(path) == STANDARD_STREAM or (is_stream(path) and not Path(path).is_dir()) for path in paths_among(inputs)
    )
    return isinstance(inputs, list | tuple) and not any(streams)


def read_rules(sources: Inputs) -> Rules:
    """Without the documents."""
    return Rules(read_decisions(sources), {})


def make_draft(
    model: Model, documents: Sequence[Document], request: Request, executor: Executor | None = None
) -> Draft:
    asked = dataclasses.replace(request, outcomes=True)

    def link(batch: list[Located]) -> tuple[list[Document], Sheet]:
        linked = model._link([document for _, document in batch], asked).documents
        return linked, read_sheet(linked)

    linked, sheets = [], [read_sheet([])]
    batches = in_batches((Located("", document) for document in documents), document_size, BATCH_CHARACTERS)
    with progress("Linking", len(documents)) as advance:
        for some, sheet in (executor or Threads(1)).map(link, batches):
            linked += some
            sheets.append(sheet)
            advance(len(some))
    layout = Layout(linked, list(map(needs_search, documents)))
    return Draft(layout, join_sheets(sheets), model._link, request, Identities(model._lexicon))


def unknown_entities(rules: Rules, model: Model) -> list[Problem]:
    named = [each for each in rules.decisions if isinstance(each.target, str) and each.target not in rules.clusters]
    known = model._lexicon.find(hash_strings([rules.follow(str(each.target)) for each in named])) >= 0
    unknown: dict[str, list[Decision]] = defaultdict(list)
    for decision, is_known in zip(named, known.tolist(), strict=True):
        if not is_known and (id_ := rules.follow(str(decision.target))) not in rules.clusters:
            unknown[id_].append(decision)
    return [
        Problem(
            UNKNOWN,
            f"{decisions[0].place}: the model has no entity {id_!r}. That does not stop a decision, "
            "but check the id, or add the entity.",
            [each.id for each in decisions],
        )
        for id_, decisions in unknown.items()
    ]


class DecidingLinker:
    """A model with decisions, as a run hands it to its tasks."""

    def __init__(self, model: Model, rules: Rules, cited: Cited, all_names: bool = False) -> None:
        self._handle, self._rules = Handle(model), rules
        documents = [document for id_ in sorted(cited) for document in cited[id_]]
        draft = make_draft(model, documents, Request(all_names=all_names))
        self._lesson, self._foreign = draft.lesson(draft.amend(rules)), draft.identities.foreign
        stamp = to_json([self._handle.digest, [each.record for each in rules.decisions]])
        self.digest = hashlib.sha256(stamp.encode()).hexdigest()

    def link(self, documents: Sequence[Document], request: Request) -> Linked:
        model = self._handle.open()
        linked = model._link(documents, dataclasses.replace(request, outcomes=True))
        identities = Identities(model._lexicon)
        identities.numbers(self._foreign)  # as the lesson numbers them
        layout = Layout(linked.documents, list(map(needs_search, documents)))
        draft = Draft(layout, read_sheet(linked.documents), model._link, request, identities)
        verdicts = Verdicts(draft, draft.amend(self._rules), self._lesson, before_clustering=request.all_names)
        return linked._replace(documents=verdicts.documents())


def linker_for(model: Model, reading: Reading, request: Request) -> Handle | DecidingLinker:
    """Reports on the decisions."""
    if not reading.rules.decisions:
        return Handle(model)
    reading.rules.problems += unknown_entities(reading.rules, model)
    reading.rules.report()
    return DecidingLinker(model, reading.rules, reading.cited, request.all_names)


class ModelWithDecisions(Model):
    """For a server, which meets its documents one by one: decisions teach by the passages that they quote."""

    def __init__(self, model: Model, decisions: Inputs) -> None:
        self.__dict__.update(model.__dict__)
        self._plain, self._sources = model, list(each_input(decisions))
        self._stamps = list(map(file_stamp, paths_among(self._sources)))
        self._rules = read_rules(self._sources)
        self._rules.problems = [each for each in self._rules.problems if each.kind != ABSENT]
        self._linker = linker_for(model, Reading((), None, self._rules, {}), Request())

    def refreshed(self) -> Model:
        model, stamps = self._plain.refreshed(), list(map(file_stamp, paths_among(self._sources)))
        if model is self._plain and stamps == self._stamps:
            return self
        try:
            return ModelWithDecisions(model, self._sources)
        except InputError as error:
            raise ModelError(str(error)) from error

    def for_resolving(self, documents: Sequence[Document]) -> tuple[Model, list[str], Inputs]:
        """The model, ids and decisions to resolve a request with. An id that no decision cites is its place there."""
        cited = cited_documents(self._rules.decisions)
        ids = [str(each["id"]) if str(each.get("id")) in cited else f"#{n}" for n, each in enumerate(documents)]
        return self._plain, ids, [each.record for each in self._rules.lines]

    def entity(self, id: str | int) -> Entity | None:
        entity, said = super().entity(self._rules.follow(str(id))), {}
        if entity is not None:
            said = self._rules.descriptions.get(entity["id"], {})
        return entity and entity | {"name" if key == "label" else key: value for key, value in said.items()}

    def _link(self, documents: Sequence[Document], request: Request) -> Linked:
        problems: list[Problem] = []
        for document in filter(self._rules.cites, documents):
            self._rules.rulings_in(document, problems)
        for problem in problems:
            warn(problem.message)
        return self._linker.link(documents, request)
