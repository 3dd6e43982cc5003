"""Files within files: attachments and the members of archives are read like any other file, within limits."""

import dataclasses
from collections.abc import Callable, Iterable

from homonym.errors import InputError
from homonym.formats.prose.parts import MAX_ENCLOSING, Enclosed, too_deep
from homonym.formats.readers import detect_among_others
from homonym.formats.rejects import Bad, Records, Unreadable, unreadable
from homonym.formats.source import Source, check_expansion, declared_encoding, open_bytes
from homonym.records import Located

Found = Iterable[Located | Bad | Enclosed]

_NEED_A_DISK = ("brat", "wned", "mediawiki")  # they open other files, by names that the sender chose


class Enclosures:
    """Of one file. All that comes out of it, at any depth, counts against one limit."""

    def __init__(self, source: Source, read: Callable[[str, Source, str], Found]) -> None:
        self._source, self._read = source, read
        self._unpacked = 0

    def opened(self, found: Found, depth: int = 0) -> Records:
        """The records, with those of each enclosed file in its place."""
        for item in found:
            if not isinstance(item, Enclosed):
                yield item
                continue
            try:
                yield from self._records(item, depth + 1)
            except InputError as error:
                self._count(0)  # past the limit, the rest is not tried
                yield unreadable(item.place, error)

    def _records(self, file: Enclosed, depth: int) -> Records:
        self._count(len(file.content))
        if depth > MAX_ENCLOSING:
            raise too_deep(file.place, MAX_ENCLOSING)
        encoding = declared_encoding(file.content, file.encoding) or self._source.options.encoding
        options = dataclasses.replace(self._source.options, input_format=None, encoding=encoding)
        if file.inherited:  # the flags describe the user's own files
            options = dataclasses.replace(options, text_column=None, id_column=None, delimiter=None)
        with open_bytes(file.place, file.content, options, self._count) as source:
            if (format := detect_among_others(source)) in _NEED_A_DISK:
                raise InputError(f"{file.place}: is in the format {format}, which is read only from a folder.")
            for item in self.opened(self._read(format, source, file.id), depth):
                if isinstance(item, Bad):
                    yield Unreadable(*item)
                    continue
                if isinstance(item.record, dict):
                    self._count(len(str(item.record.get("text"))))
                    item.record.update(file.inherited | item.record)
                yield item

    def _count(self, size: float) -> None:
        self._unpacked += int(size)
        check_expansion(self._source.name, self._source.consumed, self._unpacked)
