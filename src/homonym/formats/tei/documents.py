"""A TEI file as documents: one for each `TEI` element that has text."""

import hashlib
import os
from typing import Any

from homonym.errors import InputError
from homonym.formats.rejects import NoDocument, Records, unreadable, warn
from homonym.formats.source import Source
from homonym.formats.tei.header import facts_of
from homonym.formats.tei.marks import as_mention, marks_in
from homonym.formats.tei.pointers import Pointers
from homonym.formats.tei.transcript import Transcript, is_read
from homonym.formats.tei.tree import Element, Tree, read_tree
from homonym.records import PARTLY_MARKED, Document, Located
from homonym.storage.files import is_stream

_WHOLE = ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2")
_ENTRIES = ("person", "place", "org", "personGrp", "bibl", "biblStruct")


def read_tei(source: Source, identifier: str) -> Records:
    try:
        tree = read_tree(source)
    except InputError as error:
        yield unreadable(source.name, error)
        return
    warn_of_includes(tree, source.name)
    origin, pointers, parts = _origin(tree, source, identifier), Pointers(tree.root), parts_of(tree)
    for number, part in enumerate(parts):
        transcript, is_root = transcript_of(part), part is tree.root
        if is_root and _is_register(part, transcript):
            yield NoDocument(source.name, "is a TEI register, which is read as --entities and not as a document.")
            continue
        if not transcript.words and not part.children("text"):
            if len(parts) == 1:
                yield NoDocument(source.name, "is TEI without a <text> element, so there is nothing to read.")
            continue
        own_id = identifier if is_root else f"{identifier}#{part.id or number + 1}".removeprefix("#")
        document: Document = {"id": own_id, "text": transcript.text, **facts_of(part)}
        if transcript.pages:
            document["pages"] = transcript.pages
        if source.options.tei_names != "ignore" and (marks := marks_in(part, transcript, pointers)):
            document["mentions"] = [as_mention(mark, transcript.text) for mark in marks]
            if source.options.tei_names == "keep":
                document[PARTLY_MARKED] = True
        document["tei"] = origin | {"part": number}
        origin.pop("xml", None)
        yield Located(source.name if is_root else source.line(part.line), document)


def parts_of(tree: Tree) -> list[Element]:
    """A file that holds just a `div` or the like is one part too."""
    inner = list(tree.root.below(*_WHOLE, outside=("text", "teiHeader"))) if tree.root.name in _WHOLE else []
    return [part for part in (tree.root, *inner) if not part.name.startswith("teiCorpus")]


def transcript_of(part: Element) -> Transcript:
    if part.name not in _WHOLE:
        return Transcript(*([part] if is_read(part) and part.name not in _ENTRIES else []))
    transcript = Transcript(*part.children("text"))
    return transcript if transcript.words else Transcript(*part.children("sourceDoc"))


def digest_of(tree: Tree) -> str:
    return hashlib.blake2b(tree.xml, digest_size=8).hexdigest()


def warn_of_includes(tree: Tree, name: str) -> None:
    if b"/2001/XInclude" in tree.xml:
        for element in tree.root.below(outside=("teiHeader",)):
            if element.name.rpartition(":")[2] == "include":
                warn(f"{name}: XInclude is not followed. Give {element.get('href')!r} and the like as inputs too.")
                return


def _is_register(part: Element, transcript: Transcript) -> bool:
    """It has lists and no text, or lists that fill most of its body."""
    lists = ("listPerson", "listPlace", "listOrg", "listBibl", "list")
    if transcript.words:
        bodies = [body for text in part.children("text") for body in text.children("body")]
        found = [each for body in bodies for each in body.below(*lists[:4], outside=lists)]
        has_names = any(each.name != "listBibl" for each in found)
        return has_names and 2 * sum(each.end - each.start for each in found) > sum(b.end - b.start for b in bodies)
    return part.name in (*_ENTRIES, *lists) or any(part.below(*lists, outside=("sourceDesc",)))


def _origin(tree: Tree, source: Source, identifier: str) -> dict[str, Any]:
    """How the writer gets the file again. One from a pipe or an archive travels with its first document."""
    origin = {"name": identifier, "digest": digest_of(tree), "encoding": tree.encoding}
    path = os.path.abspath(source.path)  # noqa: PTH100 - a link keeps its name
    is_file = os.path.isfile(source.name)  # noqa: PTH113 - never raises
    if not (is_file and _is_unicode(path)) or is_stream(path) or path.startswith("/dev/stdin"):
        return origin | {"xml": tree.xml.decode()}
    return origin | {"file": path}


def _is_unicode(path: str) -> bool:
    return path.encode(errors="replace").decode() == path
