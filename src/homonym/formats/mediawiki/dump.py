"""Read the articles of a MediaWiki XML dump, of any schema and language."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from homonym.errors import InputError
from homonym.formats.mediawiki import names
from homonym.formats.mediawiki.facts import read_facts
from homonym.formats.mediawiki.header import is_dump, read_site
from homonym.formats.mediawiki.parts import USE_CURRENT_PAGES, DumpPart, name_page, read_xml, split_dump
from homonym.formats.mediawiki.site import Site, has_disambiguation_suffix, suffix_of
from homonym.formats.mediawiki.variants import choose_variants, other_names
from homonym.formats.mediawiki.wikitext.pages import Link, PlainText, to_plain_text
from homonym.records import Entity
from homonym.storage.files import PathLike
from homonym.text.names import without_qualifier

__all__ = ["DumpPart", "Link", "Page", "Site", "is_dump", "read_pages", "read_part", "read_site", "split_dump"]

MAX_TAGS = 4_000_000  # in one part, which bounds the nesting of XML too; real parts have under 400,000

_PIECES = 64  # the parser holds the GIL, so other threads get a turn between pieces
_OTHER_WIKIS = names.INTERWIKI_PREFIXES | names.LANGUAGE_PREFIXES
_REDIRECT = re.compile(r"\s*+[#＃]\s*+(\w*+)\s*+:?\s*+\[\[([^\[\]|\n]*+)")


class Page(NamedTuple):
    """The last revision of a page in the article namespace. A redirect has no text and no links."""

    title: str
    text: str
    links: list[Link]
    redirect: str | None  # "" if it leads to no article
    disambiguation: bool  # or a list of a name's bearers
    id: int = 0  # the wiki's number for the page, or 0 if the dump gives none
    facts: Entity | None = None
    names: Sequence[tuple[str, str]] = ()  # spellings in other scripts, each with the title that it names


def read_pages(path: PathLike) -> Iterator[Page]:
    """Stream a dump's articles and redirects."""
    for part in split_dump(path):
        yield from read_part(part)


def read_part(part: DumpPart, disambiguations: Container[int] | None = None) -> list[Page]:
    """The articles and redirects of one part, in order.

    `disambiguations` are the numbers of those pages, as the wiki lists them. Without it, templates and titles tell.
    """
    sources = [page for element in parse_pages(part) if (page := _read_page(element, part))]
    has_variants = part.site.language in names.WITH_VARIANTS
    chosen = [choose_variants(page.text) if has_variants else (page.text, []) for page in sources]
    rendered = to_plain_text([wikitext for wikitext, _ in chosen], part.site)
    return [
        page if page.redirect is not None else _finish(page, plain, rules, disambiguations)
        for page, plain, (_, rules) in zip(sources, rendered, chosen, strict=True)
    ]


def _finish(page: Page, plain: PlainText, rules: list[list[str]], disambiguations: Container[int] | None) -> Page:
    if disambiguations is not None and page.id:
        marked = page.id in disambiguations
    else:
        marked = plain.disambiguation or has_disambiguation_suffix(page.title)
    if plain.name_list or suffix_of(page.title) in names.NAME_LISTS:
        # On some wikis, such a template is the hatnote of one person's article.
        name = without_qualifier(page.title)
        marked = marked or any(name in link.target and not link.target.startswith(f"{name} (") for link in plain.links)
    facts = (read_facts(plain.clues) or None) if plain.clues else None
    others = other_names(rules, page.title, plain.text, plain.links) if rules else ()
    return Page(page.title, plain.text, plain.links, None, marked, page.id, facts, others)


def parse_pages(part: DumpPart) -> list[ElementTree.Element]:
    """The part's `<page>` elements, of every namespace."""
    xml, parser = read_xml(part), ElementTree.XMLParser()
    if len(xml) > 4 * MAX_TAGS and xml.count(b"<") > MAX_TAGS:
        page = name_page(xml, len(xml))
        raise InputError(f"{part.path}: has over {MAX_TAGS:,} XML tags in or before {page}. {USE_CURRENT_PAGES}")
    try:
        # The root is ours, so no DTD can come before it: there are no entities to expand or to fetch.
        parser.feed(b"<pages>\n")
        step = len(xml) // _PIECES + 1
        for start in range(0, len(xml), step):
            parser.feed(xml[start : start + step])
        parser.feed(b"</pages>")
        return list(parser.close().iterfind("page"))
    except ElementTree.ParseError as error:
        line, column = error.position
        position = len(xml) - len(xml.split(b"\n", max(0, line - 2))[-1]) + column
        raise InputError(
            f"{part.path}: the XML is malformed in or after {name_page(xml, position)}: {ErrorString(error.code)}. "
            "Export or download the dump again, and keep it in UTF-8."
        ) from error


def _read_page(element: ElementTree.Element, part: DumpPart) -> Page | None:
    """The page with its wikitext as it stands, or None if it is no article."""
    site = part.site
    title = unicodedata.normalize("NFC", " ".join(element.findtext("title", "").replace("_", " ").split()))
    if not title:
        raise InputError(f"{part.path}: a page has no <title>. Export or download the dump again.")
    namespace = element.findtext("ns")
    if not (site.is_article(title) if namespace is None else namespace.strip() == "0"):
        return None
    revisions = element.findall("revision")
    text = ""
    if revisions:
        # Exports can list the newest first. Among equal times, the last one wins.
        latest = max(reversed(revisions), key=lambda revision: revision.findtext("timestamp", ""))
        if latest.findtext("model", "wikitext") != "wikitext":
            return None
        text = latest.findtext("text", "")
    digits = element.findtext("id", "").strip()
    number = int(digits) if digits.isdecimal() and len(digits) < 19 else 0
    target = _redirect_target(element.find("redirect"), text)
    if target is None:
        return Page(title, text, [], None, False, number)
    target = site.normalise(target)
    prefix = target.partition(":")[0].lower() if ":" in target else ""
    if not target or not site.is_article(target) or prefix in _OTHER_WIKIS:
        target = ""
    return Page(title, "", [], target, False, number)


def _redirect_target(element: ElementTree.Element | None, text: str) -> str | None:
    """Old schemas have no `<redirect>`, or one without a title."""
    if element is not None and element.get("title"):
        return element.get("title")
    found = _REDIRECT.match(text)
    if found and (element is not None or found[1].replace("İ", "i").lower() in names.REDIRECT_WORDS):
        return found[2]
    return None
