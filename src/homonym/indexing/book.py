"""The index as one HTML page, laid out as at the back of a book. It has no script, and loads nothing."""

import heapq
import itertools
import operator
import re
from collections.abc import Iterator
from html import escape
from importlib import resources
from typing import BinaryIO

from homonym.formats.locators import on_one_line
from homonym.formats.rejects import counted
from homonym.indexing.entries import Filed, Index, Place, Reference
from homonym.indexing.headings import letter_heading
from homonym.runtime.progress import Advance

_DOCUMENTS_SHOWN = 12  # the rest unfold
_ENTRIES_ON_A_PAGE = 48  # or a reader would scroll far back to the top of the next column
_VARIANTS_SHOWN = 12
_RANGE = re.compile(r"\b\d+–\d+")  # which a line must not break
_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Index</title>
<style>{style}</style>
</head>
<body>
<header><h1>Index</h1><p>{summary}</p></header>
<nav aria-label="Letters">{letters}</nav>
<main>
"""


def write_book(index: Index, stream: BinaryIO, advance: Advance) -> None:
    letters = {letter: number for number, letter in enumerate(dict.fromkeys(map(letter_heading, index.initials())))}
    style = resources.files(__package__).joinpath("book.css").read_text("utf-8")
    links = " ".join(f'<a href="#letter-{number}">{escape(letter)}</a>' for letter, number in letters.items())
    stream.write(_HEAD.format(style=style, summary=_summary(index), letters=links).encode())
    # A reference follows an entry of the same heading.
    lines: Iterator[Filed | Reference] = heapq.merge(
        index.entries(advance), index.references(), key=operator.itemgetter(0)
    )
    for letter, group in itertools.groupby(lines, lambda line: letter_heading(line.filed[:1])):
        anchor = f' id="letter-{letters.pop(letter)}"' if letter in letters else ""
        stream.write(f"<section><h2{anchor}>{escape(letter)}</h2>\n<ul>\n".encode())
        for number, line in enumerate(group):
            if number and not number % _ENTRIES_ON_A_PAGE:
                stream.write(b"</ul>\n<ul>\n")
            stream.writelines(map(str.encode, _entry(index, line) if isinstance(line, Filed) else [_reference(line)]))
        stream.write(b"</ul></section>\n")
    stream.write(b"</main>\n</body>\n</html>\n")


def _summary(index: Index) -> str:
    source = _text(index.only_document) if index.only_document else counted(index.register.documents, "document")
    sentences = [f"{counted(index.size, 'name')}, with {counted(index.mentions, 'mention')} in {source}."]
    if 0 < index.new < index.size:
        sentences.append(f"The {index.size - index.new:,} in <b>bold</b> are in the list, and the rest are new.")
    if "pages" in index.units:
        sentences.append("Numbers are pages" + (", or lines after <i>l.</i>" if "lines" in index.units else "."))
    elif "lines" in index.units:
        sentences.append("Numbers are lines.")
    return " ".join(sentences)


def _entry(index: Index, filed: Filed) -> Iterator[str]:
    entry = filed.entry
    tag = "b" if entry.status == "linked" else "dfn"
    yield f'<li id="entry-{filed.number}"><{tag} title="{escape(on_one_line(entry.id))}">{_text(filed.heading)}</{tag}>'
    facts = [_text(entry.type)] if entry.type else []
    yield f" <small>({', '.join([*facts, counted(entry.mentions, 'mention')])})</small> "
    places = (_place(index, place) for place in index.places(entry))
    yield "; ".join(itertools.islice(places, _DOCUMENTS_SHOWN))
    if entry.documents > _DOCUMENTS_SHOWN:
        yield f"<details><summary>and {entry.documents - _DOCUMENTS_SHOWN:,} more</summary>{next(places)}"
        yield from (f"; {place}" for place in places)
        yield "</details>"
    spellings = {entry.name.casefold(): ""}
    for variant in entry.variants:
        spellings.setdefault(variant.casefold(), variant)
    if variants := list(filter(None, spellings.values())):
        more = f"; and {len(variants) - _VARIANTS_SHOWN:,} more" * (len(variants) > _VARIANTS_SHOWN)
        yield f"<p><i>as</i> {'; '.join(map(_text, variants[:_VARIANTS_SHOWN]))}{more}</p>"
    if fields := [f"<i>{_text(heading)}</i> {_text(value)}" for heading, value in entry.fields.items() if value]:
        yield f"<p>{'; '.join(fields)}</p>"
    yield "</li>\n"


def _place(index: Index, place: Place) -> str:
    ranges = ("<i>l.</i> " if place.unit == "lines" and "pages" in index.units else "") + _RANGE.sub(
        r"<span>\g<0></span>", escape(place.ranges)
    )
    if index.only_document:
        return ranges
    return f"<cite>{_text(place.document)}</cite>" + (f": {ranges}" if ranges else "")


def _reference(reference: Reference) -> str:
    targets = "; ".join(f'<a href="#entry-{number}">{_text(heading)}</a>' for number, heading in reference.targets)
    return f'<li class="see">{_text(reference.heading)}, <i>see</i> {targets}</li>\n'


def _text(text: str) -> str:
    """Text in another direction must not turn the numbers beside it round."""
    escaped = escape(on_one_line(text))
    return escaped if text.isascii() else f"<bdi>{escaped}</bdi>"
