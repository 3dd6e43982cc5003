"""Which spans are mentions once the decisions are in, and which decision holds for each."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import UNSET

from homonym.kernels.compiled import Bools, Ints, Longs
from homonym.records import Document, Mention
from homonym.reviewing.rules import Rules, Ruling, Rulings, fold
from homonym.reviewing.searching import Searcher
from homonym.storage.tables import bounds_of, owners

_WORTH_AN_INDEX = 100  # spellings to seek


class Added(NamedTuple):
    document: int
    start: int
    end: int


class Edit(NamedTuple):
    """The arrays have the documents' own mentions, and then the added ones."""

    added: list[Added]
    kept: Bools
    is_attested: Bools  # whether its spelling was accepted as a name elsewhere
    ruling: Longs  # a place in `rulings`, or -1
    rulings: list[Ruling]


class Layout:
    """Documents with their mentions. The `searched` ones came without, or with only some."""

    def __init__(self, documents: Sequence[Document], searched: Sequence[bool]) -> None:
        self.documents, self.searched = documents, np.array(searched, bool)
        self.mentions: list[Mention] = [mention for document in documents for mention in document["mentions"]]
        self.bounds = bounds_of([len(document["mentions"]) for document in documents])
        self.document = owners(self.bounds)
        self.texts = [d["text"][m["start"] : m["end"]] for d in documents for m in d["mentions"]]
        self._by_spelling: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(self.texts):
            self._by_spelling[text].append(row)
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for text, rows in self._by_spelling.items():
            self._by_name[fold(text)] += rows
        self._occurrences: dict[tuple[str, bool], list[tuple[Added, list[int]]]] = {}

    def edit(self, rules: Rules) -> Edit:
        count = len(self.mentions)
        edit = Edit([], np.ones(count, bool), np.zeros(count, bool), np.full(count, -1), list(rules.names.values()))
        for spelling in rules.rejected():
            for row in self._by_spelling.get(spelling, ()):
                edit.kept[row] = not self.searched[self.document[row]] or bool(self.mentions[row].get("kept"))
        of_name = {name: number for number, name in enumerate(rules.names)}
        for name in of_name.keys() & self._by_name.keys():
            edit.kept[self._by_name[name]], edit.ruling[self._by_name[name]] = rules.names[name].is_name, of_name[name]
        decided = {number: rules.rulings_in(each) for number, each in enumerate(self.documents) if rules.cites(each)}
        added: dict[Added, int] = {}
        for number, rulings in decided.items():
            added |= self._decide(edit, number, rulings, of_name)
        added |= self._seek(edit, rules.sought() if self.searched.any() else {}, decided, of_name)
        kept, attested = (np.append(each, np.ones(len(added), bool)) for each in (edit.kept, edit.is_attested))
        return Edit(
            list(added), kept, attested, np.append(edit.ruling, np.fromiter(added.values(), np.int64)), edit.rulings
        )

    def _decide(self, edit: Edit, number: int, decided: Rulings, of_name: dict[str, int]) -> dict[Added, int]:
        """Apply one document's rulings. Returns the spans that it lacks, each with its ruling."""
        own: dict[tuple[int, int], list[int]] = defaultdict(list)
        for row in range(self.bounds[number], self.bounds[number + 1]):
            own[self.mentions[row]["start"], self.mentions[row]["end"]].append(row)
        added = {}
        for (start, end), ruling in decided.items():
            which = of_name.get(fold(self.documents[number]["text"][start:end]), -1)
            if ruling.target is not UNSET or which < 0 or not edit.rulings[which].is_name:
                which = len(edit.rulings)
                edit.rulings.append(ruling)
            if (start, end) in own:
                edit.kept[own[start, end]], edit.ruling[own[start, end]] = ruling.is_name, which
            elif ruling.is_name:
                added[Added(number, start, end)] = which
        if added and self.searched[number]:
            taken = bytearray(len(self.documents[number]["text"]))
            for _, start, end in added:
                _take(taken, start, end)
            for span, rows in own.items():
                if span not in decided and taken.find(1, *span) >= 0:
                    edit.kept[rows] = False
        return added

    def _seek(
        self, edit: Edit, sought: dict[str, bool], decided: dict[int, Rulings], of_name: dict[str, int]
    ) -> dict[Added, int]:
        """The further spans that decided spellings have in raw text. Decided spans, then longer ones, come first."""
        if not sought:
            return {}
        searcher, starts, _ = self._raw
        if len(sought) >= _WORTH_AN_INDEX:
            searcher.index()
        taken, added = bytearray(len(searcher.text)), {}
        for number, rulings in decided.items():
            for (start, end), ruling in rulings.items():
                if ruling.is_name and self.searched[number]:
                    _take(taken, starts[number] + start, starts[number] + end)
        for spelling in sorted(sought, key=lambda each: (not sought[each], -len(each))):
            if (which := of_name.get(fold(spelling), -1)) >= 0 and not edit.rulings[which].is_name:
                continue
            edit.is_attested[self._by_spelling.get(spelling, [])] = True
            for span, inner in self._find(spelling, sought[spelling]):
                number, start, end = span
                # A name that was decided for itself is not swallowed by a mere suggestion.
                if (start, end) in decided.get(number, ()) or (
                    not sought[spelling] and (edit.ruling[inner] >= 0).any()
                ):
                    continue
                if taken.find(1, starts[number] + start, starts[number] + end) < 0:
                    _take(taken, starts[number] + start, starts[number] + end)
                    edit.kept[inner], added[span] = False, which
        return added

    @cached_property
    def _raw(self) -> tuple[Searcher, list[int], Ints]:
        """The searched texts as one, where each document starts in it, and the mention at each place."""
        texts = [
            d["text"] + "\0" if searched else "" for d, searched in zip(self.documents, self.searched, strict=True)
        ]
        starts = bounds_of(list(map(len, texts))).tolist()
        holder = np.full(starts[-1], -1, np.int32)
        for row in np.flatnonzero(self.searched[self.document]).tolist():
            offset, mention = starts[self.document[row]], self.mentions[row]
            holder[offset + mention["start"] : offset + mention["end"]] = row
        return Searcher("".join(texts)), starts, holder

    def _find(self, spelling: str, is_decided: bool) -> list[tuple[Added, list[int]]]:
        if (spelling, is_decided) not in self._occurrences:
            self._occurrences[spelling, is_decided] = list(self._search(spelling, is_decided))
        return self._occurrences[spelling, is_decided]

    def _search(self, spelling: str, is_decided: bool) -> Iterator[tuple[Added, list[int]]]:
        """Where a spelling stands unmarked, and the shorter mentions inside it."""
        searcher, starts, holder = self._raw
        places = list(searcher.places(spelling.strip() if is_decided else spelling, loosely=is_decided))
        in_lower_case = set()  # the documents that also have it so
        if places and not is_decided and spelling.lower() != spelling:
            in_lower_case = {bisect.bisect_right(starts, at) - 1 for at, _ in searcher.places(spelling.lower())}
        for start, end in places:
            number = bisect.bisect_right(starts, start) - 1
            span = Added(number, start - starts[number], end - starts[number])
            inner = list(set(holder[start:end].tolist()) - {-1})
            if number not in in_lower_case and all(_is_inside(self.mentions[row], span) for row in inner):
                yield span, inner


def _take(taken: bytearray, start: int, end: int) -> None:
    taken[start:end] = b"\1" * (end - start)


def _is_inside(mention: Mention, span: Added) -> bool:
    is_shorter = mention["end"] - mention["start"] < span.end - span.start
    return is_shorter and span.start <= mention["start"] and mention["end"] <= span.end and not mention.get("kept")


def edited(
    documents: Sequence[Document], searched: Sequence[bool], rules: Rules
) -> Iterator[tuple[Document, list[Ruling | None]]]:
    """Each document with copies of the mentions that it now has, and the ruling on each."""
    layout = Layout(documents, searched)
    edit = layout.edit(rules)
    mentions = [*layout.mentions, *({"start": span.start, "end": span.end} for span in edit.added)]
    for document, rows in zip(noting_removals(layout, edit), rows_by_document(layout, edit), strict=True):
        rulings = [edit.rulings[which] if which >= 0 else None for which in edit.ruling[rows].tolist()]
        yield document | {"mentions": [dict(mentions[row]) for row in rows]}, rulings


def noting_removals(layout: Layout, edit: Edit) -> list[Document]:
    """The TEI writer starts from the source file, so it must be told which of the marks there are no names."""
    documents = list(layout.documents)
    for row in np.flatnonzero(~edit.kept & (edit.ruling >= 0)).tolist():
        document, mention = documents[number := layout.document[row]], layout.mentions[row]
        if isinstance(origin := document.get("tei"), dict) and not edit.rulings[edit.ruling[row]].is_name:
            spans = [*origin.get("no_names", ()), [mention["start"], mention["end"]]]
            documents[number] = document | {"tei": origin | {"no_names": spans}}
    return documents


def rows_by_document(layout: Layout, edit: Edit) -> list[list[int]]:
    """Mentions keep their order, and an added one comes before the first that starts after it."""
    kept = np.flatnonzero(edit.kept[: len(layout.mentions)])
    bounds, listed = np.searchsorted(kept, layout.bounds).tolist(), kept.tolist()
    rows = [listed[bounds[i] : bounds[i + 1]] for i in range(len(layout.documents))]
    if edit.added:
        starts = [mention["start"] for mention in layout.mentions] + [span.start for span in edit.added]
        for row, span in enumerate(edit.added, len(layout.mentions)):
            bisect.insort(rows[span.document], row, key=starts.__getitem__)
    return rows
