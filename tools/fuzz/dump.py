"""MediaWiki dumps: plain, gzip and multistream bzip2, damaged before and after compression."""

import bz2
import contextlib
import gzip

import atheris

from homonym.errors import InputError
from homonym.formats.mediawiki import parts
from homonym.formats.mediawiki.articles import resolve_documents
from homonym.formats.mediawiki.dump import is_dump
from homonym.records import check_document
from tools.fuzz.mutation import edit, save

LONGEST = 300

_STREAMS = [
    b'<?xml version="1.0" encoding="utf-8"?><mediawiki xml:lang="zh"><siteinfo><base>http://wiki.example/wiki/A</base>'
    b'<namespaces><namespace key="6">File</namespace></namespaces></siteinfo>',
    b"<page><title>A</title><ns>0</ns><id>1</id><revision><text>[[B|b]] &amp; {{c}}</text></revision></page>",
    b'<page><title>B</title><redirect title="A"/><revision><text>#REDIRECT [[A]]</text></revision></page>',
    b"<page><title>C</title><revision><text>{{Infobox a|birth_date={{b|1890|3|2}}}} [[C D|-{zh-cn:a;zh-tw:b}-]] "
    b"{{coord|1|2|N|3|4|E|display=title}} {{surname}} [[Category:1950 deaths]]</text></revision></page>",
    b"</mediawiki>",
]


def seeds() -> list[bytes]:
    return [b"\0"]


def attempt(data: bytes) -> None:
    provider = atheris.FuzzedDataProvider(data)
    compress = provider.PickValueInList([bytes, gzip.compress, lambda stream: bz2.compress(stream, 1)])
    parts.PART_BYTES = provider.ConsumeIntInRange(20, 500)
    path = save("input", edit(b"".join(compress(edit(stream, provider)) for stream in _STREAMS), provider))
    documents = []
    with contextlib.suppress(InputError):
        documents = list(resolve_documents(path)) if is_dump(path) else []
    for document in documents:
        check_document(document, "fuzzed")
