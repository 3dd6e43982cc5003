"""Documents as TEI: a file, a corpus, or a folder of files."""

import itertools
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from homonym.errors import InputError, SettingsError, half_a_pair
from homonym.formats.new_entities import NewEntities
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import counted, warn
from homonym.formats.source import open_source
from homonym.formats.tei.corpus import as_member
from homonym.formats.tei.documents import digest_of, parts_of, transcript_of
from homonym.formats.tei.marking import Edit, Marker, edited
from homonym.formats.tei.markup import header, in_xml, plain_file, register, register_file
from homonym.formats.tei.pointers import to_xml_id
from homonym.formats.tei.tree import NAMESPACE, Tree, parse, read_tree
from homonym.formats.xml_text import DECLARATION
from homonym.records import Document
from homonym.storage.files import STANDARD_STREAM, PathLike, is_stream, open_output, write_error

REGISTER = "new-entities.xml"

_UNSAFE = re.compile(r'[\0-\x1f<>:"|?*\\]|^\.+')
_LONGEST_NAME = 50  # characters, of up to four bytes


class _File(NamedTuple):
    """The documents that came from one TEI file, or one that came from none."""

    documents: list[Document]
    origin: dict[str, Any]


def is_folder(output: PathLike | None) -> bool:
    """A folder that exists, or a new name without an extension."""
    if output is None or os.fspath(output) == STANDARD_STREAM:
        return False
    is_new = not (Path(output).suffix or is_stream(output) or Path(output).exists())
    return is_new or Path(output).is_dir() or os.fspath(output).endswith(("/", os.sep))


def write_tei(documents: Iterable[Document], stream: BinaryIO) -> None:
    """One file stays itself, and several become a corpus."""
    writer, files = _Writer(), _files(documents)
    first = list(itertools.islice(files, 2))
    if len(first) == 1:
        tree, edits = writer.marked(first[0])
        stream.write(_encoded(tree, edits + writer.register_in(tree)))
    else:
        stream.write(f'{DECLARATION}<teiCorpus xmlns="{NAMESPACE}">\n{header("Corpus")}'.encode())
        used: set[str] = set()
        for number, file in enumerate(itertools.chain(first, files), 1):
            tree, edits = writer.marked(file)
            stream.write(as_member(edited(tree.xml, edits), number, used))
        if (entities := writer.new_entities(used)) or not first:
            stream.write(register_file(entities).encode())
        stream.write(b"</teiCorpus>\n")
    writer.report()


def write_folder(documents: Iterable[Document], output: PathLike) -> None:
    """The files move in only when all are written."""
    folder, writer, names = Path(output), _Writer(), {REGISTER}
    try:
        with tempfile.TemporaryDirectory(".tmp", ".tei.", folder if folder.is_dir() else folder.parent) as pending:
            for file in _files(documents):
                name = _file_name(file, names)
                if (folder / name).exists() and (folder / name).samefile(file.origin.get("file", pending)):
                    raise SettingsError(f"{folder / name} is also an input, and would be lost. Name another folder.")
                _save(Path(pending, name), _encoded(*writer.marked(file, "../" * name.count("/") + REGISTER)))
            if entities := writer.new_entities():
                _save(Path(pending, REGISTER), (DECLARATION + register_file(entities)).encode())
            folder.mkdir(exist_ok=True)
            for path in [path for path in Path(pending).rglob("*") if path.is_file()]:
                target = folder / path.relative_to(pending)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
    except OSError as error:
        raise write_error(output, error) from error
    except UnicodeEncodeError as error:
        raise InputError(f"Cannot write the output: {half_a_pair(error)}") from error
    writer.report()


def write_register(entities: Iterable[Mapping[str, Any]], stream: BinaryIO) -> None:
    stream.write((DECLARATION + register_file(entities)).encode())


class _Writer:
    def __init__(self) -> None:
        self._new = NewEntities()
        self._unplaced, self._first_unplaced = 0, ""

    def marked(self, file: _File, register: str = "") -> tuple[Tree, list[Edit]]:
        first = file.documents[0]
        tree = _read_again(file) if file.origin else parse(plain_file(first).encode(), f"Document {first.get('id')!r}")
        marker, parts = Marker(tree, register), dict(enumerate(parts_of(tree)))
        for document in file.documents:
            part = parts.get(document["tei"]["part"] if file.origin else 0)
            transcript = None if part is None else transcript_of(part)
            if part is None or transcript is None or (transcript.words and transcript.text != in_xml(document["text"])):
                raise InputError(
                    f"Document {document.get('id')!r}: its text is not that of its TEI file. "
                    'Read the file again, or remove the key "tei" to write a new one.'
                )
            no_names = document["tei"].get("no_names", []) if file.origin else []
            self._new.add(document, marker.mark(part, transcript, document.get("mentions") or [], no_names))
        self._unplaced += marker.unplaced
        self._first_unplaced = self._first_unplaced or (repr(first.get("id")) if marker.unplaced else "")
        return tree, marker.edits

    def new_entities(self, present: Iterable[str] = ()) -> list[dict[str, Any]]:
        left_out = set(present)
        return [entity for entity in self._new if to_xml_id(entity["id"]) not in left_out]

    def register_in(self, tree: Tree) -> list[Edit]:
        """In a corpus, it must come before the members."""
        if not (entities := self.new_entities(element.id for element in tree.root.below())):
            return []
        members = tree.root.children("TEI", "teiCorpus")
        place = members[0].start if members else tree.root.content_end
        return [Edit(place, place, register(entities, tree.prefix).rstrip())]

    def report(self) -> None:
        if self._unplaced:
            warn(
                f"Could not mark {counted(self._unplaced, 'mention')}, first in {self._first_unplaced}: XML has no "
                "tags for spans that cross each other, or that lie in a CDATA section."
            )


def _files(documents: Iterable[Document]) -> Iterator[_File]:
    file = None
    for document in documents:
        origin = document.get("tei")
        origin = origin if isinstance(origin, dict) and "digest" in origin and type(origin.get("part")) is int else {}
        is_same = file and origin and all(file.origin.get(key) == origin.get(key) for key in ("digest", "name"))
        if file and is_same and origin["part"] > file.documents[-1]["tei"]["part"]:
            file.documents.append(document)
            continue
        if file:
            yield file
        file = _File([document], origin)
    if file:
        yield file


def _read_again(file: _File) -> Tree:
    path, xml, options = file.origin.get("file"), file.origin.get("xml"), ReadOptions(encoding=_encoding(file))
    tree = None
    if isinstance(xml, str):
        tree = parse(xml.encode(), "standard input")._replace(encoding=_encoding(file))
    elif isinstance(path, str) and os.path.isfile(path):  # noqa: PTH113 - never raises
        with open_source(path, options) as source:
            tree = read_tree(source)
    if tree is None or digest_of(tree) != file.origin["digest"]:
        raise InputError(
            f"Document {file.documents[0].get('id')!r}: its TEI file {path or ''} has moved or changed since it was "
            'read. Put it back, or remove the key "tei" to write a new file.'
        )
    return tree


def _encoding(file: _File) -> str:
    return str(file.origin.get("encoding", "utf-8"))


def _encoded(tree: Tree, edits: list[Edit]) -> bytes:
    return edited(tree.xml, edits).decode().encode(tree.encoding, "xmlcharrefreplace")


def _file_name(file: _File, used: set[str]) -> str:
    """Below the folder, whatever the id holds, and unlike the others on a disk that ignores case."""
    given = str(file.origin.get("name") or file.documents[0].get("id") or "document")
    is_kept = bool(file.origin.get("name"))
    steps = [_UNSAFE.sub("_", step) for step in given.split("/") if step] or ["document"]
    name = "/".join(step if is_kept else step[:_LONGEST_NAME] for step in steps)
    stem, suffix = os.path.splitext(name) if is_kept else (name.removesuffix(".txt"), ".xml")  # noqa: PTH122
    numbered = itertools.chain([stem + suffix], (f"{stem}-{number}{suffix}" for number in itertools.count(len(used))))
    used.add((name := next(each for each in numbered if each.casefold() not in used)).casefold())
    return name


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_output(path) as stream:
        stream.write(content)
