"""Entity ids as IRIs, and back."""

import re
from urllib.parse import quote, unquote

NOT_IN_KB = "http://aksw.org/notInWiki/"

_OWN = "urn:homonym:entity:"
_WIKIDATA = "http://www.wikidata.org/entity/"
_ABSOLUTE = re.compile(r"(https?://|urn:)\S+")
_TITLE = re.compile(r"https?://(?:[\w-]+\.)?(?:dbpedia\.org/(?:resource|page)|wikipedia\.org/wiki)/(.+)")
_ITEM = re.compile(r"https?://(?:www\.)?wikidata\.org/(?:entity|wiki)/(Q[0-9]+)")
_DBPEDIA = re.compile(r"(https?://(?:[\w-]+\.)?dbpedia\.org/.*)?")  # or no prefix, as in Spotlight's candidates
_ESCAPED_BY_DBPEDIA = re.compile(r'[\x00-\x1f"#%<>?\[\\\]^`{|}\x7f-\x9f]')
_FORBIDDEN = re.compile(r'[\x00-\x20<>"{}|^`\\\x7f-\x9f]')


def is_iri(text: str) -> bool:
    return _ABSOLUTE.fullmatch(text) is not None


def escaped(iri: str) -> str:
    """Percent-encode what Turtle does not allow in an IRI."""
    return _FORBIDDEN.sub(lambda found: quote(found[0]), iri)


def entity_iri(entity: str, prefix: str | None = None) -> str:
    """An id that is an IRI stays. Under a `prefix`, others are spelled as DBpedia or a wiki spells a title."""
    if is_iri(entity):
        return entity
    if prefix is not None and _DBPEDIA.fullmatch(prefix):
        return prefix + _ESCAPED_BY_DBPEDIA.sub(lambda found: quote(found[0]), entity.replace(" ", "_"))
    if prefix is not None:
        return prefix + quote(entity.replace(" ", "_"), safe="/:,()'!*&;@$")
    return _WIKIDATA + entity if _ITEM.fullmatch(_WIKIDATA + entity) else _OWN + quote(entity, safe="")


def known_id(iri: str) -> str | None:
    """The title in a Wikipedia or DBpedia IRI, the Q number in Wikidata's, or the id in our own."""
    if title := _TITLE.fullmatch(iri):
        return unquote(title[1]).replace("_", " ")
    if item := _ITEM.fullmatch(iri):
        return item[1]
    return unquote(iri.removeprefix(_OWN)) if iri.startswith(_OWN) else None
