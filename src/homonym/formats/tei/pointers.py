"""From `ref` and `key` to entity ids, and back. An id must come out the same in a letter and in its register."""

import re
from urllib.parse import unquote

from homonym.formats.tei.transcript import text_of
from homonym.formats.tei.tree import Element

_XML_ID = re.compile(r"[^\W\d][\w.-]*")
_ADDRESS = re.compile(r"(?:[a-zA-Z][\w+.-]*://|urn:|info:|ark:|doi:)[^\s<>\"{}|\\^`]+")
_FILE = re.compile(r"(?:.*/)?([^/]+)\.xml", re.IGNORECASE)
_PAGE = re.compile(r"https?://([^/]+)/(?:[^?]*/)?([^/?]+?)(?:\.xml|\.html|/)?")
_CLUSTER = re.compile(r"new[:-]([0-9a-f]{16})")
_RESOLVERS = ("doi.org", "dx.doi.org", "hdl.handle.net", "nbn-resolving.org", "d-nb.info")
_THE_THING_ITSELF = ("this", "id", "me")  # fragments in linked data
_PLACEHOLDER = re.compile(r"[\W_]*")


class Pointers:
    """Knows the prefixes that a file declares, as in `psn:brack`, and the registers that its names point into."""

    def __init__(self, root: Element | None = None) -> None:
        found = list(root.below("prefixDef", "persName", "placeName", "orgName")) if root else []
        self._prefixes = {each.get("ident"): each.get("replacementPattern") for each in found if each.get("ident")}
        self._registers = {_register_of(each.get("ref") or each.get("key")) for each in found} - {""}
        self._sites = _own_sites(root) if root else set()

    def ids(self, element: Element) -> list[str]:
        """Beside the address of an authority file, a `key` is the edition's own id, unless it is a name."""
        if element.name == "ref":  # a link into a register is a name too
            target = element.get("target")
            is_name = _register_of(target) in self._registers and self.id_of(target)
            return [self.id_of(target)] if is_name else []
        refs = [found for pointer in element.get("ref").split() if (found := self.id_of(pointer))]
        key = id_of_key(element.get("key"))
        local = [ref for ref in refs if not is_address(ref)]
        return local or ([key] if key and not (refs and re.search("[ ,]", key)) else refs)

    def id_of(self, pointer: str) -> str:
        prefix, colon, rest = pointer.partition(":")
        if colon and rest and prefix in self._prefixes:
            # A file's own regular expression is not run. Nearly all take the whole of the rest.
            if re.findall(r"\$\d", pattern := self._prefixes[prefix]) == ["$1"]:
                pointer = pattern.replace("$1", rest)
        elif colon and not is_address(pointer) and is_xml_id(rest) and not _CLUSTER.fullmatch(pointer):
            pointer = rest
        path, mark, fragment = pointer.partition("#")
        if (mark and fragment not in _THE_THING_ITSELF) or (mark and not is_address(path)):
            pointer = unquote(fragment)
        elif (page := _PAGE.fullmatch(pointer)) and page[1] in self._sites and is_xml_id(page[2]):
            pointer = page[2]
        elif not is_address(pointer) and (file := _FILE.fullmatch(pointer)):
            pointer = unquote(file[1])
        return "" if _PLACEHOLDER.fullmatch(pointer) else from_xml_id(pointer)


def id_of_key(key: str) -> str:
    """A key is any text, but some editions write a pointer there."""
    if " " not in key and (key.startswith("#") or ".xml#" in key or _FILE.fullmatch(key)):
        return Pointers().id_of(key)
    return "" if _PLACEHOLDER.fullmatch(key) else from_xml_id(key)


def _own_sites(root: Element) -> set[str]:
    """Where the edition is published. A page there is named for its entry."""
    statements = root.below("publicationStmt", outside=("text", "sourceDesc"))
    numbers = (number for statement in statements for number in statement.children("idno"))
    addresses = [root.get("xml:base"), *map(text_of, numbers)]
    return {page[1] for address in addresses if (page := _PAGE.fullmatch(address))} - set(_RESOLVERS)


def _register_of(pointer: str) -> str:
    """The file in `persons.xml#brack`, or the folder in `persons/brack.xml`."""
    if " " in pointer or not ("#" in pointer or _FILE.fullmatch(pointer)):
        return ""
    return pointer.partition("#")[0] if "#" in pointer else pointer.rpartition("/")[0].rstrip(".")


def is_address(text: str) -> bool:
    return _ADDRESS.fullmatch(text) is not None


def is_xml_id(text: str) -> bool:
    return _XML_ID.fullmatch(text) is not None and all(each.isascii() or each.isalpha() for each in text)


def is_cluster_id(identifier: str) -> bool:
    return _CLUSTER.fullmatch(identifier) is not None


def to_xml_id(identifier: str) -> str:
    """An xml:id cannot have the colon of a cluster's id."""
    return identifier.replace(":", "-") if is_cluster_id(identifier) else identifier


def from_xml_id(identifier: str) -> str:
    return identifier.replace("-", ":") if is_cluster_id(identifier) else identifier
