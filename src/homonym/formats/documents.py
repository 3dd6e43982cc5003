"""Read and write documents, whatever the format."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from homonym.errors import InputError
from homonym.formats.annotations import brat, prodigy, zelda
from homonym.formats.enclosures import Enclosures, Found
from homonym.formats.inputs import File, Given, Inputs, Reader, each_input, total_size
from homonym.formats.jsonl import Span, read_json
from homonym.formats.offsets import in_code_points, misquoted, with_whole_offsets
from homonym.formats.omissions import DocumentIds, FileNotes
from homonym.formats.options import ReadOptions
from homonym.formats.readers import (
    PROSE,
    WITHOUT_OFFSETS,
    detect,
    detect_among_others,
    read_format,
    renamed,
    whole_file,
)
from homonym.formats.rejects import Bad, NoDocument, Records, Unreadable, counted, unreadable, warn, without_bad
from homonym.formats.source import Source
from homonym.formats.tabular.documents import IF_ENTITIES
from homonym.formats.writers import output_format, write
from homonym.records import Document, Located, check_document
from homonym.runtime.progress import Advance
from homonym.text.years import date_warning

__all__ = ["Inputs", "ReadOptions", "each_input", "output_format", "read", "read_located", "total_size", "write"]

_PLAIN_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst")
_MOST_STRAY_RECORDS = 1000


def read(inputs: Inputs, *, options: ReadOptions | None = None) -> Iterator[Document]:
    """Stream the documents of files, folders and dicts."""
    return (located.record for located in read_located(inputs, options))


def read_located(
    inputs: Inputs, options: ReadOptions | None = None, advance: Advance | None = None
) -> Iterator[Located]:
    """Stream checked documents, each with an id. `advance` is told how many bytes of the files were consumed."""
    options = options or ReadOptions()
    return without_bad(DocumentReader(options).records(inputs, advance), options)


def made_up_id(number: int, digest: str) -> str:
    """The number is for texts that repeat, and the digest for runs that share a clustering state."""
    return f"{number}-{digest}"


class DocumentReader(Reader):
    """A reader of a part does not know how many documents came before. It leaves the ids that it makes up as a list
    of number and digest, for `made_up_id`."""

    def __init__(self, options: ReadOptions, *, of_part: bool = False) -> None:
        super().__init__(options)
        self._of_part = of_part
        self.documents = self._turned_down = 0
        self._misquoted, self._first_misquoted = 0, ""
        self._date_warning = ""
        self._left_out, self._taken_for_text = FileNotes(), FileNotes()
        self.ids = DocumentIds()

    def items(self, inputs: Inputs) -> Iterator[File | Given]:
        """A file is named as its document would be: by its path if another file had its name."""
        paths: dict[str, str] = {}
        pairs: set[Path] = set()
        for item in super().items(inputs):
            if isinstance(item, Given):
                yield item
                continue
            path, name = Path(item.path), item.name
            if self._is_brat(path):  # `*` names both files of a pair
                text, name = (each.removesuffix(".ann").removesuffix(".txt") + ".txt" for each in item[:2])
                if (path := Path(text)) in pairs:
                    continue
                pairs.add(path)
            name = name if paths.setdefault(name, str(path)) == str(path) else path.as_posix()
            yield item._replace(name="" if item.path == "-" else os.fsencode(name).decode(errors="backslashreplace"))

    def read(self, item: File | Given, advance: Advance | None = None, span: Span | None = None) -> Records:
        """What cannot be read is left out, unless it is a file that the user named."""
        if isinstance(item, Given):
            yield from self.read_given(item)
            return
        for record in self._read_file(item, advance, span):
            if isinstance(record, Unreadable) and self.options.skip_bad is None:
                is_named = not item.in_folder and record.place in (item.path, "standard input")
                if not is_named or isinstance(record, NoDocument):
                    self._left_out.add(record.cause, [record.place])
                    continue
            yield record

    def _read_file(self, file: File, advance: Advance | None, span: Span | None) -> Records:
        """A fault after the first record stops the run: what was read cannot be taken back."""
        has_begun = span is not None
        try:
            for record in super().read(file, advance, span):
                has_begun = True
                yield record
        except InputError as error:
            if has_begun or not file.in_folder:
                raise
            yield unreadable(file.path, error)

    def is_json(self, source: Source) -> bool:
        return (self.options.input_format or detect(source)) == "jsonl"

    def read_given(self, given: Given) -> Records:
        return self._checked([Located(f"document {given.number}", given.record)], "jsonl")

    def read_source(self, source: Source, file: File, span: Span | None) -> Records:
        try:
            format = self.options.input_format or (detect_among_others if file.in_folder else detect)(source)
        except InputError as error:
            return iter([whole_file(source, error)])
        if format in PROSE:
            return self._checked(self._with_enclosures(format, source, file.name), format)
        records = self._checked(self._read_format(format, source, file.name, span), format)
        may_be_stray = format == "jsonl" and file.in_folder and span is None and self.options.skip_bad is None
        return self._unless_stray(records, source) if may_be_stray else records

    def tally(self) -> Any:
        files = self._left_out.by_cause, self._taken_for_text.by_cause
        return self.documents, self._turned_down, self._misquoted, self._first_misquoted, self._date_warning, files

    def add_tally(self, tally: Any) -> None:
        documents, turned_down, misquoted, first, of_dates, (left_out, taken_for_text) = tally
        self._left_out.add_all(left_out)
        self._taken_for_text.add_all(taken_for_text)
        self._date_warning = self._date_warning or of_dates
        self.documents += documents
        self._turned_down += turned_down
        self._misquoted, self._first_misquoted = self._misquoted + misquoted, self._first_misquoted or first

    def end_file(self, name: str) -> None:
        if self._turned_down:
            warn(f"{name}: left out {counted(self._turned_down, 'task')} that the annotator rejected or ignored.")
            self._turned_down = 0

    def end(self) -> None:
        if self._left_out.by_cause and not self.documents:
            raise InputError("\n".join(["No document could be read.", *self._left_out.messages()]))
        for message in self._left_out.messages():
            warn(f"Left out {message}")
        for message in self._taken_for_text.messages():
            warn(message)
        self.ids.warn_of_duplicates()
        if self._date_warning:
            warn(self._date_warning)
        if self._misquoted:
            warn(
                f"The offsets of {counted(self._misquoted, 'mention')} do not cover the text given with them, as in "
                f"{self._first_misquoted}. If they count UTF-16 units or bytes, pass --offsets."
            )

    def _read_format(self, format: str, source: Source, identifier: str, span: Span | None = None) -> Records:
        if format == "jsonl":
            return self._from_json(read_json(source, span))
        is_unknown = source.suffix[1:].isalpha() and source.suffix not in _PLAIN_SUFFIXES
        if format == "text" and is_unknown and not self.options.input_format:
            self._taken_for_text.add("is of an unknown kind, and was read as plain text.", [source.name])
        return read_format(format, source, identifier)

    def _with_enclosures(self, format: str, source: Source, identifier: str) -> Records:
        def read(format: str, source: Source, identifier: str) -> Found:
            if format in PROSE:
                return PROSE[format](source, identifier)
            return self._read_format(format, source, identifier)

        try:
            yield from Enclosures(source, read).opened(read(format, source, identifier))
        except InputError as error:
            yield whole_file(source, error)

    def _unless_stray(self, records: Records, source: Source) -> Records:
        """JSON in which no record has a text, such as some program's settings, is unreadable as a whole."""
        key = self.options.text_column or "text"
        textless: list[Bad] = []
        for item in records:
            if not isinstance(item, Bad) or _has_key(item.record, key) or len(textless) == _MOST_STRAY_RECORDS:
                yield from (*textless, item)
                yield from records
                return
            textless.append(item)
        if textless:
            yield Unreadable(source.name, textless[0].cause)

    def _is_brat(self, path: Path) -> bool:
        return self.options.input_format == "brat" if self.options.input_format else brat.is_brat(path)

    def _from_json(self, records: Records) -> Records:
        for item in records:
            if isinstance(item, Bad) or "mentions" in item.record:
                yield item
            elif prodigy.is_turned_down(item.record):
                self._turned_down += 1
            elif (is_prodigy := prodigy.is_prodigy(item.record)) or zelda.is_zelda(item.record):
                try:
                    yield Located(item.place, (prodigy.from_prodigy if is_prodigy else zelda.from_zelda)(item.record))
                except InputError as error:
                    yield Bad(item.place, str(error), item.record)
            else:
                yield item

    def _checked(self, records: Iterable[Located | Bad], format: str) -> Records:
        options = self.options
        rename = format == "jsonl" and (options.text_column or options.id_column)
        convert = options.offsets != "code-points" and format not in WITHOUT_OFFSETS
        for item in records:
            if isinstance(item, Bad):
                yield item
                continue
            place, document = item
            try:
                if isinstance(document, dict):
                    document = with_whole_offsets(renamed(document, options) if rename else document)
                    document = in_code_points(document, options.offsets) if convert else document
                document = self._identified(check_document(document, place))
            except InputError as error:
                cause = str(error).removeprefix(f"{place}: ")
                if isinstance(document, dict) and "text" not in document and not rename:
                    cause += f" If the text is under another key, name it with --text-column. {IF_ENTITIES}"
                yield (Unreadable if format in PROSE else Bad)(place, cause, item.record)
                continue
            self._date_warning = self._date_warning or date_warning(document, place)
            if document.get("mentions"):
                self._note_misquoted(document, place)
            yield item if document is item.record else Located(place, document)

    def _identified(self, document: Document) -> Document:
        self.documents += 1
        identifier = document.get("id")
        if identifier is None or identifier == "":
            digest = hashlib.blake2b(document["text"].encode(errors="surrogatepass"), digest_size=4).hexdigest()
            made_up = [self.documents, digest] if self._of_part else made_up_id(self.documents, digest)
            return {"id": None} | document | {"id": made_up}
        if type(identifier) is not int and not isinstance(identifier, str):
            raise InputError(f'"id" must be a string or a whole number; found {repr(identifier)[:80]}.')
        if not self._of_part:
            self.ids.add([str(identifier)])
        return document

    def _note_misquoted(self, document: Document, place: str) -> None:
        if wrong := misquoted(document["text"], document["mentions"]):
            start, end, quoted = (wrong[0][key] for key in ("start", "end", "text"))
            found = f"{place}: {start} to {end} is {document['text'][start:end][:80]!r}, not {quoted[:80]!r}"
            self._misquoted, self._first_misquoted = self._misquoted + len(wrong), self._first_misquoted or found


def _has_key(record: object, key: str) -> bool:
    """A line that is no valid JSON is still its bytes."""
    return key in record if isinstance(record, dict) else isinstance(record, bytes) and key.encode() in record
