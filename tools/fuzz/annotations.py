"""The formats of annotated corpora. The first byte picks the file's name, and the second the options and the output."""

import contextlib
import json
import os
import zlib
from pathlib import Path

from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from homonym.apps.report.summary import Summary
from homonym.errors import HomonymError
from homonym.formats.documents import ReadOptions, read, write
from homonym.formats.results import Results
from tests.formats import test_annotations, test_documents, test_writers
from tools.fuzz.mutation import mutate as mutate
from tools.fuzz.mutation import save

LONGEST = 6000

_NAMES = ("input", "input.jsonl", "input.ttl", "pair.ann", "input.spacy")
_OPTIONS = ({}, {"offsets": "utf-16"}, {"offsets": "utf-8"}, {"skip_bad": "bad"}, {"text_column": "body"})
_OUTPUTS = ("jsonl", "csv", "nif", "neleval")


def seeds() -> list[bytes]:
    for name in ("RawText/a", "pair.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        save(name, b"Tamm in\r\nVellin")
    doc = Doc(Vocab(), words=["🚀", "Tamm", "in", "Vellin"], user_data={"id": "a"})
    doc.ents, doc.spans["links"] = [Span(doc, 1, 2, "PER", kb_id="NIL")], [Span(doc, 3, 4, "GPE", kb_id="Q1")]
    task = {"text": "Vellin", "spans": [{"start": 0, "end": 6, "label": "P"}], "accept": ["Q1"], "answer": "accept"}
    zelda = {"text": "a", "index": [[0, 1]], "wikipedia_titles": ["A"]}
    texts = [getattr(test_annotations, name) for name in ("AIDA", "PUBTATOR", "NIF", "WNED")]
    return [
        *(b"\0\0" + text.encode() for text in (*texts, *map(json.dumps, (test_writers.DOCUMENTS, task, zelda)))),
        *(b"\0\0" + content for content in test_documents.SAVED.values()),
        b"\3\0" + test_annotations.BRAT.encode(),
        b"\4\0" + zlib.decompress(DocBin(docs=[doc], store_user_data=True).to_bytes()),
    ]


def attempt(data: bytes) -> None:
    number, choice = data[:2].ljust(2, b"\0")
    name = _NAMES[number % len(_NAMES)]
    path = save(name, zlib.compress(data[2:], 0) if name.endswith(".spacy") else data[2:])
    use(path, ReadOptions(**_OPTIONS[choice % len(_OPTIONS)]), _OUTPUTS[choice % len(_OUTPUTS)])


def use(path: Path, options: ReadOptions, output: str) -> None:
    with contextlib.suppress(HomonymError):
        documents = Results(read(path, options=options))
        if any(document.get("mentions") for document in documents):
            write(documents, os.devnull, format=output)
            documents._repr_html_()
            summary = Summary()
            for document in documents:
                summary.add(document)
            summary.data()
