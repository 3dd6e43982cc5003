"""What a file of decisions comes to, once undone, stale and conflicting ones are sorted out."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec import UNSET, UnsetType

from homonym.formats.rejects import counted, remark, warn
from homonym.records import Document, needs_search
from homonym.reviewing.decisions import Decision, Span
from homonym.reviewing.searching import cuts_a_word

K = TypeVar("K")

STALE, MOVED, UNMARKED, CONFLICT, ABSENT, UNKNOWN = "stale", "moved", "unmarked", "conflict", "absent", "unknown"

_SHOWN = 20
_REJECTIONS = 2  # after as many, a spelling that nobody accepted is no longer found
_PLAIN = str.maketrans("’‘ʼ‐‑–", "'''---", "\xad")


class Ruling(NamedTuple):
    """What holds for a span or a name."""

    is_name: bool
    target: str | UnsetType | None
    decision: Decision


class Problem(NamedTuple):
    kind: str
    message: str
    decisions: list[str]  # their ids


Rulings = dict[tuple[int, int], Ruling]


def fold(name: str) -> str:
    """Two names are one if they differ only in case, spacing, accents' encoding and the style of their quotes."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(_PLAIN).split())


def cited_documents(decisions: Iterable[Decision]) -> set[str]:
    return {str(span.document) for each in decisions for span in (*each.spans, *each.apart_from)}


def in_force(decisions: Sequence[Decision]) -> list[Decision]:
    undone = {decision.undo for decision in decisions}
    return [decision for decision in decisions if decision.undo is None and decision.id not in undone]


class Rules:
    def __init__(self, decisions: Sequence[Decision], documents: Mapping[str, Sequence[Document]]) -> None:
        """`documents` has, by id, those that the decisions cite and that are at hand."""
        self.lines, self.decisions, self.problems = decisions, in_force(decisions), list[Problem]()
        self.clusters = {each.cluster for each in self.decisions if each.cluster and each.cluster == each.target}
        self._merged = self._read_merges()
        self.descriptions = self._read_descriptions()
        self.names = self._settle(
            ((fold(each.name), self._ruling(each)) for each in self.decisions if each.name), self.problems
        )
        self._spans: dict[str, list[tuple[Span, Decision]]] = defaultdict(list)
        for decision in self.decisions:
            for span in decision.spans:
                self._spans[str(span.document)].append((span, decision))

        self.located: dict[str, Rulings] = {}  # a document that is not at hand is taken at the decisions' word
        self.orphans: list[tuple[Span, Ruling]] = []  # of such documents, with their text
        self.spellings: dict[str, list[Ruling]] = defaultdict(list)
        for id_, spans in self._spans.items():
            for document in documents.get(id_, ()):
                self.located[id_] = self.rulings_in(document, self.problems)
                for (start, end), ruling in self.located[id_].items():
                    self.spellings[document["text"][start:end]].append(ruling)
            if id_ not in self.located:
                self._take_at_their_word(id_, spans)
        self.apart = [
            (decision, str(span.document), place)
            for decision in self.decisions
            for span in decision.apart_from
            for place in [_locate(span, each) for each in documents.get(str(span.document), ())]
            or [(span.start, span.end)]
            if place
        ]

    def follow(self, id_: str) -> str:
        """The entity or cluster that an id was merged into, or the id."""
        return self._merged.get(id_, id_)

    @property
    def merged(self) -> Mapping[str, str]:
        return self._merged

    def cites(self, document: Document) -> bool:
        return str(document.get("id")) in self._spans

    def rulings_in(self, document: Document, problems: list[Problem] | None = None) -> Rulings:
        problems, said = [] if problems is None else problems, []
        given = set() if needs_search(document) else {(m["start"], m["end"]) for m in document["mentions"]}
        for span, decision in self._spans.get(str(document.get("id")), ()):
            place = _locate(span, document)
            if place != (span.start, span.end):
                problems.append(_changed(span, decision, document["text"], place))
            elif given and place not in given and span.text is None and not (decision.is_name or decision.instead_of):
                found = document["text"][span.start : span.end][:80]
                message = f"{decision.place}: the document {span.document!r} marks no mention from {span.start} to "
                message += f"{span.end}, where it has {found!r}. If its text has changed, mend the decision."
                problems.append(Problem(UNMARKED, message, [decision.id]))
            if place is not None:
                said += self._said(decision, span, place)
        return self._settle(said, problems)

    def sought(self) -> dict[str, bool]:
        """The spellings to look for in raw text, and whether a decision says so or only suggests it."""
        suggested = {
            spelling: False
            for spelling, rulings in self.spellings.items()
            if all(each.is_name for each in rulings) and len(spelling) > 1 and not spelling.islower()
        }
        ruled = {each.decision.name or "": True for each in self.names.values() if each.is_name}
        return dict(sorted((suggested | ruled).items()))

    def rejected(self) -> set[str]:
        """The spellings that were only ever said to be no name."""
        return {
            spelling
            for spelling, rulings in self.spellings.items()
            if sum(each.decision.is_name is False for each in rulings) == len(rulings) >= _REJECTIONS
        }

    def report(self) -> None:
        problems = [each for each in self.problems if each.kind != ABSENT]
        for problem in problems[:_SHOWN]:
            warn(problem.message)
        for kind, count in Counter(each.kind for each in problems[_SHOWN:]).items():
            warn(f"{counted(count, 'more problem')} of the kind “{kind}” in the decisions. `homonym review` lists all.")
        if absent := [each for each in self.problems if each.kind == ABSENT]:
            remark(f"{absent[0].message} In all, the decisions cite {counted(len(absent), 'such document')}.")

    def _ruling(self, decision: Decision) -> Ruling:
        target = UNSET if decision.is_name is False else decision.target
        return Ruling(
            decision.is_name is not False, self.follow(target) if isinstance(target, str) else target, decision
        )

    def _said(self, decision: Decision, span: Span, place: tuple[int, int]) -> list[tuple[tuple[int, int], Ruling]]:
        said, shift = [(place, self._ruling(decision))], place[0] - span.start
        if (
            span is not decision.like
            and (old := decision.instead_of)
            and (wrong := (max(old[0] + shift, 0), old[1] + shift)) != place
        ):
            said.append((wrong, Ruling(False, UNSET, decision)))
        return said

    def _take_at_their_word(self, id_: str, spans: list[tuple[Span, Decision]]) -> None:
        said = (each for span, decision in spans for each in self._said(decision, span, (span.start, span.end)))
        self.located[id_] = rulings = self._settle(said, self.problems)
        for span, decision in spans:
            if span.text and (ruling := rulings[span.start, span.end]).decision is decision:
                self.orphans.append((span, ruling))
                self.spellings[span.text].append(ruling)
        message = f"{spans[0][1].place}: the document {id_!r} is not in the input."
        self.problems.append(Problem(ABSENT, message, list(dict.fromkeys(each.id for _, each in spans))))

    def _settle(self, said: Iterable[tuple[K, Ruling]], problems: list[Problem]) -> dict[K, Ruling]:
        rivals: dict[K, list[Ruling]] = defaultdict(list)
        for subject, ruling in said:
            rivals[subject].append(ruling)
        settled = {}
        for subject, rulings in rivals.items():
            if len(rulings) > 1:
                replaced = {id_ for each in rulings for id_ in each.decision.replaces}
                rulings = [each for each in rulings if each.decision.id not in replaced] or rulings
            winner = rulings[0]
            for ruling in rulings[1:]:
                if not agree(winner, ruling):
                    problems.append(_conflict(winner.decision, ruling.decision, _subject(ruling.decision, subject)))
                    winner = ruling
                elif _precision(ruling) > _precision(winner):
                    winner = ruling
            settled[subject] = winner
        return settled

    def _read_merges(self) -> dict[str, str]:
        into: dict[str, str] = {}
        by: dict[str, Decision] = {}

        def root(id_: str) -> str:
            while id_ in into:
                id_ = into[id_]
            return id_

        for decision in self.decisions:
            for id_ in decision.merges:
                if root(id_) == root(target := str(decision.target)):
                    continue
                if id_ in by and by[id_].id not in decision.replaces:
                    self.problems.append(_conflict(by[id_], decision, f"what {id_!r} is"))
                into[id_], by[id_] = target, decision
        return {id_: root(id_) for id_ in into}

    def _read_descriptions(self) -> dict[str, dict[str, str]]:
        """The `label`, `type` and `description` by id. A cluster hands its own on to a cluster that has none."""
        by: dict[tuple[str, str], Decision] = {}
        for decision in self.decisions:
            for key in ("label", "type", "description") if isinstance(decision.target, str) else ():
                if not getattr(decision, key):
                    continue
                earlier = by.setdefault(subject := (str(decision.target), key), decision)
                if decision.id in earlier.replaces:
                    continue
                if getattr(earlier, key) != getattr(decision, key) and earlier.id not in decision.replaces:
                    self.problems.append(_conflict(earlier, decision, f"the {key} of {decision.target!r}"))
                by[subject] = decision
        described: dict[str, dict[str, str]] = defaultdict(dict)
        for (id_, key), decision in sorted(by.items(), key=lambda each: each[0][0] not in self._merged):
            if id_ not in self._merged or self.follow(id_) in self.clusters:
                described[self.follow(id_)][key] = getattr(decision, key)
        return dict(described)


def agree(first: Ruling, second: Ruling) -> bool:
    """Saying only that it is a name agrees with any answer, and NIL agrees with any cluster."""
    vague, precise = sorted((first, second), key=_precision)
    if vague.is_name != precise.is_name:
        return False
    is_cluster = precise.decision.cluster is not None and precise.decision.cluster == precise.decision.target
    return vague.target is UNSET or vague.target == precise.target or (vague.target is None and is_cluster)


def _precision(ruling: Ruling) -> int:
    return 0 if ruling.target is UNSET else 1 if ruling.target is None else 2


def _locate(span: Span, document: Document) -> tuple[int, int] | None:
    """Where the span is now. It is followed only if its text and that on both sides stand in just one place."""
    text, start, end = document["text"], span.start, span.end
    if span.text is None:
        # It may end inside a word, as `Vellin` does in `Vellins`.
        fits = end <= len(text) and text[start:end] == text[start:end].strip() and not cuts_a_word(text, start)
        is_marked = ((mention["start"], mention["end"]) == (start, end) for mention in document.get("mentions") or ())
        return (start, end) if fits or any(is_marked) else None
    passage = span.before + span.text + span.after
    if (
        start >= len(span.before)
        and text.startswith(passage, start - len(span.before))
        and len(span.text) == end - start
    ):
        return start, end
    if passage != span.text and (found := text.find(passage)) >= 0 and text.find(passage, found + 1) < 0:
        return found + len(span.before), found + len(span.before) + len(span.text)
    return (start, end) if text[start:end] == span.text and end <= len(text) else None


def _changed(span: Span, decision: Decision, text: str, place: tuple[int, int] | None) -> Problem:
    where = f"{decision.place}: the text of the document {span.document!r} has changed, or the offsets are wrong:"
    if place is not None:
        message = f"{where} {span.text!r} is now at {place[0]}, not {span.start}. The decision is applied there."
        return Problem(MOVED, message, [decision.id])
    found = repr(text[span.start : span.end][:80]) if span.end <= len(text) else "beyond its end"
    wanted = "" if span.text is None else f", not {span.text[:80]!r}"
    message = f"{where} {span.start} to {span.end} is {found}{wanted}. The decision is stale, and is not applied."
    return Problem(STALE, message, [decision.id])


def _subject(decision: Decision, subject: Any) -> str:
    if decision.name:
        return f"the name {decision.name!r}"
    where = f" in the document {decision.mentions[0].document!r}" if len(decision.mentions) == 1 else ""
    return f"the mention at {subject[0]} to {subject[1]}{where}"


def _conflict(earlier: Decision, later: Decision, subject: str) -> Problem:
    message = f"{later.place} conflicts with {earlier.place} about {subject}. The later one holds; remove one of them."
    return Problem(CONFLICT, message, [earlier.id, later.id])
