"""Turn wikitext into plain text with the exact spans of its links, many pages at a time."""

import contextlib
import gc
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple, cast

import numpy as np

from homonym.formats.mediawiki.site import Site
from homonym.formats.mediawiki.wikitext.letters import letters_of
from homonym.formats.mediawiki.wikitext.pairs import PADDING, Markup, pair_up
from homonym.formats.mediawiki.wikitext.render import render
from homonym.formats.mediawiki.wikitext.vocabulary import DISAMBIGUATION, NAME_LIST, SLOTS, vocabulary_of
from homonym.formats.mediawiki.wikitext.writing import CLUES, MARGIN, TARGETS, Output, new_writer
from homonym.kernels.compiled import Ints


class Link(NamedTuple):
    """A span of code points, and the title that it links to. Redirects are not resolved."""

    start: int
    end: int
    target: str


class PlainText(NamedTuple):
    """What one page shows."""

    text: str
    links: list[Link]
    disambiguation: bool
    name_list: bool
    clues: list[str]  # the wikitext of its first infobox, its coordinates, and its categories that hold a digit


def to_plain_text(pages: Sequence[str], site: Site) -> list[PlainText]:
    """Render pages in time linear in their length. The kernels release the GIL."""
    encoded = [page.replace("\0", " ").replace("\u00a0", " ").encode() for page in pages]
    bounds = np.cumsum([0, *(len(page) + len(PADDING) for page in encoded)], dtype=np.int32)
    text = np.frombuffer(bytearray(PADDING.encode()).join([*encoded, b""]), np.uint8)
    markup = Markup(text, np.zeros(len(text), np.int32))
    vocabulary = vocabulary_of(site)
    scratch = np.empty(max(map(len, encoded), default=0) + 2, np.int32)  # the stack of one pass, the queue of the next
    writer = new_writer(len(text), len(pages), scratch, letters_of(site))
    pair_up(markup, vocabulary, bounds, scratch, np.full(SLOTS, -1, np.int32))
    render(writer, markup, vocabulary, bounds)
    targets = str(writer.output.targets[: writer.counts[TARGETS]].data, "utf-8").split("\n")[:-1]
    with _collector_paused():
        clues = _clues(encoded, bounds, writer.output.clues[: 2 * writer.counts[CLUES]].reshape(-1, 2))
        return _collect(writer.output, targets, clues, site)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Making a part's links would set off the garbage collector fifty times, which costs more than the links do."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _clues(pages: list[bytes], bounds: Ints, ranges: Ints) -> list[list[str]]:
    """From the pages themselves, since rendering overwrites parts of their copy."""
    clues: list[list[str]] = [[] for _ in pages]
    owners = np.searchsorted(bounds, ranges[:, 0], side="right") - 1
    for page, (start, end) in zip(owners.tolist(), (ranges - bounds[owners, None]).tolist(), strict=True):
        clues[page].append(pages[page][start:end].decode(errors="ignore"))
    return clues


def _collect(output: Output, targets: list[str], clues: list[list[str]], site: Site) -> list[PlainText]:
    all_valid = True
    for index in np.flatnonzero(output.unfinished[: len(targets)]).tolist():
        title = site.normalise(targets[index])
        targets[index] = title if site.is_article(title) else ""
        all_valid &= bool(targets[index])
    spans = output.spans[: 2 * len(targets)]
    fields = zip(spans[::2].tolist(), spans[1::2].tolist(), targets, strict=True)
    links = cast(list[Link], list(map(tuple.__new__, repeat(Link), fields)))  # no Python code runs for a link
    shown, results, start, first_link = output.text.data, [], MARGIN, 0
    for end, last_link, marks, own_clues in zip(
        output.page_ends.tolist(), output.link_ends.tolist(), output.marks.tolist(), clues, strict=True
    ):
        own = links[first_link:last_link]
        own = own if all_valid else [link for link in own if link.target]
        text = str(shown[start : end - MARGIN], "utf-8")
        results.append(PlainText(text, own, bool(marks & DISAMBIGUATION), bool(marks & NAME_LIST), own_clues))
        start, first_link = end, last_link
    return results
