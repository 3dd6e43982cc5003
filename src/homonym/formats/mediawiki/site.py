"""What a dump's header says about its wiki, and the wiki's rules for titles."""

import functools
import html
import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element

from homonym.formats.mediawiki import names

_ENTITY = re.compile(r"&#?\w{1,10};", re.ASCII)
_SPACES = re.compile(r"[\s_]+")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_FORBIDDEN = re.compile(r"[<>\[\]{}|\x00-\x1f]")
_WIKIMEDIA_HOST = re.compile(r"https?://([a-z-]+)\.(wik[a-z]+)\.org/")
_WIKIMEDIA_DATABASE = re.compile(r"([a-z]{2,3})(?:_\w{1,20}?)?wik[a-z]+")
_BUILT_IN_NAMESPACES = names.FILE_NAMESPACES | names.OTHER_NAMESPACES | {"category"}


@dataclass(frozen=True)
class Site:
    """One wiki. The defaults stand in for a missing header."""

    namespaces: tuple[tuple[int, str], ...] = ()  # number and name, without the articles' own
    first_letter: bool = True  # whether a title's first letter is always a capital
    url_prefix: str | None = None
    database: str | None = None  # such as "simplewiki"
    language: str = ""  # such as "zh", without a script or a region

    def url(self, title: str) -> str | None:
        """The address of a page."""
        return self.url_prefix and self.url_prefix + quote(title.replace(" ", "_"), safe="/:(),!*;@$")

    def normalise(self, target: str) -> str:
        """The title that a link's target names, or "" if no page can have it."""
        target = _ENTITY.sub(lambda entity: html.unescape(entity[0]), unquote(target)).partition("#")[0]
        title = _SPACES.sub(" ", _DIRECTION_MARKS.sub("", target)).strip().removeprefix(":").lstrip()
        if _FORBIDDEN.search(title):
            return ""
        # Unlike upper(), title() leaves Georgian alone.
        capital = "İ" if title[:1] == "i" and self.language in names.WITH_DOTTED_I else title[:1].title()
        if self.first_letter and len(capital) == 1:
            title = capital + title[1:]
        return unicodedata.normalize("NFC", title)

    def is_article(self, title: str) -> bool:
        """Whether the title lies outside every named namespace."""
        prefix, colon, rest = title.partition(":")
        if not colon:
            return True
        prefix = prefix.strip().lower()
        return prefix not in self._prefixes and (prefix not in names.SHORTCUT_PREFIXES or rest.startswith(" "))

    @functools.cached_property
    def _prefixes(self) -> frozenset[str]:
        return _BUILT_IN_NAMESPACES | {name.lower() for _, name in self.namespaces}


def suffix_of(title: str) -> str:
    """The `band` of "Vellin (Band)"."""
    return title[:-1].rpartition("(")[2].lower() if title.endswith(")") else ""


def has_disambiguation_suffix(title: str) -> bool:
    """Whether the title is like "Vellin (disambiguation)", in any language."""
    return suffix_of(title) in names.DISAMBIGUATION_SUFFIXES


def site_from_header(root: Element) -> Site:
    """Read the `<siteinfo>` of a `<mediawiki>` element."""
    namespaces = []
    case = root.findtext("{*}siteinfo/{*}case")
    for namespace in root.iterfind("{*}siteinfo/{*}namespaces/{*}namespace"):
        key = namespace.get("key", "")
        if key == "0":
            case = namespace.get("case", case)
        elif namespace.text and re.fullmatch(r"-?[0-9]{1,9}", key):
            namespaces.append((int(key), namespace.text.strip()))
    url_prefix = _url_prefix(root.findtext("{*}siteinfo/{*}base", "").strip())
    database = root.findtext("{*}siteinfo/{*}dbname")
    if not database and (host := _WIKIMEDIA_HOST.match(url_prefix or "")):  # old dumps give only their address
        database = host[1].replace("-", "_") + host[2].replace("wikipedia", "wiki")
    language = root.get("{http://www.w3.org/XML/1998/namespace}lang", "").partition("-")[0].lower()
    if not language and (named := _WIKIMEDIA_DATABASE.fullmatch(database or "")):
        language = named[1]
    return Site(tuple(namespaces), case != "case-sensitive", url_prefix, database, language)


def _url_prefix(main_page: str) -> str | None:
    """The main page's address without its title, which may itself hold a slash."""
    found = re.match(r"https?://[^/]+(?:.*?[?&]title=|.*?/wiki/|.*?\.php/|.*/)", main_page)
    return found[0] if found else None
