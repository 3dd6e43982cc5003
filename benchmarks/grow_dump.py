"""Write a multistream dump N times the size of the sample, in which words, aliases and entities grow as real ones do.

Plain copies would add nothing new. By Heaps' law, n occurrences hold K * n^beta distinct things. Beta is fitted on the
sample, for each of the three kinds. Every further copy then renames as many of the rarest things as the law says are
new in it, while the frequent ones recur.
"""

import bz2
import itertools
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np

from benchmarks.measure import arguments, print_table
from homonym.formats.mediawiki.dump import Page, Site, parse_pages, read_pages, read_site, split_dump
from homonym.formats.mediawiki.header import read_head
from homonym.storage.files import refuse_to_overwrite, write_atomically

KINDS = ("words", "aliases", "entities")
PAGES_PER_STREAM = 100

_WORD = re.compile(r"[^\W\d_]+")
_LINK = re.compile(r"\[\[([^\[\]|]*)(?:\|([^\[\]]*))?\]\]([a-z]*)")
# A simple link, or a word that does not name a tag, an entity or a template.
_PIECE = re.compile(r"(\[\[[^\[\]]*\]\][a-z]*|(?<![\w<&{#])(?<!</)[^\W\d_]+)")


class Growth(NamedTuple):
    """How one kind of thing grows."""

    rarest_first: list[str]
    beta: float

    def expected(self, times: int) -> int:
        return round(len(self.rarest_first) * times**self.beta)

    def new_in(self, copy: int) -> int:
        return self.expected(copy + 1) - self.expected(copy)


class Renamed(NamedTuple):
    """What is new in one copy, and the letters that make it so."""

    words: set[str]
    aliases: set[str]
    entities: set[str]
    mark: str


def things(page: Page) -> tuple[list[str], list[str], list[str]]:
    """A page's words outside links, its links' aliases, and the titles that it has or links to."""
    edges = [0, *(edge for link in page.links for edge in link[:2]), len(page.text)]
    prose = " ".join(page.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    aliases = [page.text[start:end].lower() for start, end, _ in page.links]
    return _WORD.findall(prose.lower()), aliases, [page.title, *(link.target for link in page.links)]


def fit(found: Iterable[list[str]], rng: random.Random) -> Growth:
    """Fit on the last three quarters of the pages, since the curve's start is steeper than its continuation."""
    counts: Counter[str] = Counter()
    curve, total = [], 0
    for on_page in found:
        counts.update(on_page)
        total += len(on_page)
        curve.append((total, len(counts)))
    occurrences, distinct = np.log(curve[len(curve) // 4 :]).T
    rarest_first = sorted(rng.sample(list(counts), len(counts)), key=counts.__getitem__)
    return Growth(rarest_first, float(np.polyfit(occurrences, distinct, 1)[0]))


def choose_renamed(growths: Sequence[Growth], titles: set[str], copy: int) -> Renamed:
    """Every copy of a page needs a title of its own, so titles use up some of the new entities."""
    words, aliases, entities = growths
    others = [title for title in entities.rarest_first if title not in titles]
    rare_titles = titles.intersection(entities.rarest_first[: entities.new_in(copy)])
    return Renamed(
        set(words.rarest_first[: words.new_in(copy)]),
        set(aliases.rarest_first[: aliases.new_in(copy)]),
        rare_titles.union(others[: max(0, entities.new_in(copy) - len(titles))]),
        "q" + "".join(chr(ord("a") + int(digit)) for digit in str(copy)),
    )


def rewrite(wikitext: str, renamed: Renamed, site: Site, replacements: dict[str, str]) -> str:
    pieces = _PIECE.split(wikitext)
    for piece in set(pieces[1::2]).difference(replacements):
        replacements[piece] = _rewrite_piece(piece, renamed, site)
    pieces[1::2] = map(replacements.__getitem__, pieces[1::2])
    return "".join(pieces)


def _rewrite_piece(piece: str, renamed: Renamed, site: Site) -> str:
    link = _LINK.fullmatch(piece)
    if link is None:
        return piece + renamed.mark if piece.lower() in renamed.words else piece
    target, label = site.normalise(link[1]), (link[2] or link[1]) + link[3]
    new_entity, new_alias = target in renamed.entities, label.lower() in renamed.aliases
    if not (new_entity or new_alias):
        return piece
    # The mark is a word of its own here, so that new names do not add to the vocabulary too.
    return f"[[{target}{f' {renamed.mark}' * new_entity}|{label}{f' {renamed.mark}' * new_alias}]]"


def grown_pages(sample: Path, times: int, limit: int | None, pages: list[Page], growths: list[Growth]) -> Iterator[str]:
    site, titles, numbers = read_site(sample), {page.title for page in pages}, itertools.count(1)
    for copy in range(times):
        renamed, replacements = choose_renamed(growths, titles, copy), dict[str, str]()
        elements = (element for part in split_dump(sample) for element in parse_pages(part))
        articles = (element for element in elements if element.findtext("title") in titles)
        for element in itertools.islice(articles, limit):
            title, text = element.findtext("title", ""), element.findtext("revision/text", "")
            if copy:
                title, text = f"{title} {renamed.mark}", rewrite(text, renamed, site, replacements)
            yield (
                f"  <page>\n    <title>{escape(title)}</title>\n    <id>{next(numbers)}</id>\n    <revision>\n"
                f'      <text xml:space="preserve">{escape(text)}</text>\n    </revision>\n  </page>\n'
            )


def grow(sample: Path, output: Path, times: int, limit: int | None = None) -> list[Growth]:
    """Write the dump, from the sample's first `limit` pages or from all, and return the fitted laws."""
    refuse_to_overwrite(output, [sample])
    pages = list(itertools.islice(read_pages(sample), limit))
    rng = random.Random(0)
    rng.shuffle(pages)
    growths = [fit((things(page)[kind] for page in pages), rng) for kind in range(len(KINDS))]
    grown = grown_pages(sample, times, limit, pages, growths)
    streams = iter(lambda: "".join(itertools.islice(grown, PAGES_PER_STREAM)), "")
    with write_atomically(output) as file:
        for stream in itertools.chain([read_head(sample).text.partition("<page>")[0]], streams, ["</mediawiki>\n"]):
            file.write(bz2.compress(stream.encode()))
    return growths


def count_distinct(pages: Iterable[Page]) -> list[int]:
    seen: list[set[str]] = [set() for _ in KINDS]
    for page in pages:
        for distinct, found in zip(seen, things(page), strict=True):
            distinct.update(found)
    return [len(distinct) for distinct in seen]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--pages", type=int, help="use only the sample's first pages")
    parser.add_argument("--check", action="store_true", help="read the dump back, and count what is in it")
    options = parser.parse_args()
    growths = grow(options.data / "wiki" / "train.xml.bz2", options.output, options.times, options.pages)
    counted = count_distinct(read_pages(options.output)) if options.check else ["not counted"] * len(KINDS)
    print_table(
        ["distinct", "in the sample", "beta", f"by the law at {options.times} times", "in the written dump"],
        [
            [kind, len(growth.rarest_first), f"{growth.beta:.2f}", growth.expected(options.times), found]
            for kind, growth, found in zip(KINDS, growths, counted, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
