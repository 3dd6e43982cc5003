"""Inputs of any size, in each format. The names are invented, and the prose around them is a novel's."""

import csv
import gzip
import itertools
import json
import random
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl

import homonym
from benchmarks.matching import invented_names, misspelled
from benchmarks.measure import blind
from tests.formats.prose import making

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_TEI = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader/><text><body>{}</body></text></TEI>'
_PER_LETTER = 10


class Inputs:
    """Each public method writes the input that has its name, to `path`."""

    def __init__(self, data: Path, folder: Path, size: int) -> None:
        self._data, self._folder, self._size = data, folder, size
        novel = gzip.decompress((data / "lists/pride-and-prejudice.txt.gz").read_bytes()).decode()
        paragraphs = (" ".join(re.sub(r"[^ -~\n]|[()\\<>&]", "", each).split()) for each in novel.split("\n\n"))
        self._novel = [each for each in paragraphs if len(each) > 40]

    def made(self, name: str) -> Path:
        """`list.csv` is made by `list_csv`, once."""
        if not (path := self._folder / f"{self._size}-{name}").exists():
            getattr(self, name.replace(".", "_"))(path)
        return path

    # A collection of `size` mentions, of a fifth as many entities, by Zipf's law. The model lacks every fifth.

    def results_jsonl(self, path: Path) -> None:
        _write_lines(path, self._letters(_PER_LETTER))

    def book_jsonl(self, path: Path) -> None:
        _write_lines(path, self._letters(self._size))

    def letters_jsonl(self, path: Path) -> None:
        blind(self.made("results.jsonl"), path)

    def raw_jsonl(self, path: Path) -> None:
        blind(self.made("results.jsonl"), path, mentions=False)

    def novel_jsonl(self, path: Path) -> None:
        blind(self.made("book.jsonl"), path)

    def decisions_jsonl(self, path: Path) -> None:
        """On one mention in twenty."""
        decisions = (
            {"document": each["id"], "start": m["start"], "end": m["end"], "text": m["text"], "asked": True}
            | {key: m[key] for key in ("entity", "cluster") if key in m}
            for each in self._letters(_PER_LETTER)
            for m in each["mentions"]
        )
        _write_lines(path, itertools.islice(decisions, 0, None, 20))

    def model(self, path: Path) -> None:
        names = enumerate(self._names(self._size // 5))
        homonym.train([], path, entities=[{"id": f"p{n}", "name": name} for n, name in names if n % 5 != 4], workers=1)

    def rows_csv(self, path: Path) -> None:
        rng = random.Random(0)
        names = rng.choices(self._names(self._size // 5), k=self._size)
        _write_csv(path, [["name"], *([rng.choice([name, name.upper(), misspelled(name, rng)])] for name in names)])

    def edition_xml(self, path: Path) -> None:
        homonym.convert(self.made("results.jsonl"), path)

    def book_xml(self, path: Path) -> None:
        homonym.convert(self.made("book.jsonl"), path)

    # Documents of `size` pages, messages or files

    def text_pdf(self, path: Path) -> None:
        path.write_bytes(making.pdf(["\n".join(textwrap.wrap(" ".join(page), 90)[:55]) for page in self._pages()]))

    def text_docx(self, path: Path) -> None:
        """Word cuts a paragraph into many runs."""
        runs = ("".join(map(making.run, re.findall(".{1,60}", text))) for page in self._pages() for text in page)
        path.write_bytes(making.docx("".join(map(making.paragraph, runs))))

    def text_html(self, path: Path) -> None:
        body = "\n".join(f"<p>{text}</p>" for page in self._pages() for text in page)
        path.write_text("<html><body>" + re.sub(r"Mrs?\. \w+", r'<a href="#">\g<0></a>', body))

    def mail_mbox(self, path: Path) -> None:
        path.write_bytes(b"".join(b"From orsa@example.org Fri Jun 28 23:30:00 2019\n" + m for m in self._mails()))

    def mails(self, path: Path) -> None:
        path.mkdir()
        for number, mail in enumerate(self._mails()):
            (path / f"{number}.eml").write_bytes(mail)

    def texts_zip(self, path: Path) -> None:
        path.write_bytes(making.zipped({f"{n}.txt": "\n\n".join(page) for n, page in enumerate(self._pages())}))

    # Lists of `size` entities

    def list_csv(self, path: Path) -> None:
        _write_csv(path, self._people())

    def list_xlsx(self, path: Path) -> None:
        book = openpyxl.Workbook()
        for row in self._people():
            book.active.append(row)
        book.save(path)

    def list_ttl(self, path: Path) -> None:
        concepts = (
            f':c{n} a skos:Concept; skos:prefLabel "{name}"@en; skos:altLabel "{name.upper()}"@de; '
            f'skos:broader :c{n // 10}; skos:definition "{note}"@en .\n'
            for n, name, note in self._terms()
        )
        path.write_text(f"@prefix skos: <{_SKOS}> .\n@prefix : <urn:x:> .\n" + "".join(concepts), "utf-8")

    def list_rdf(self, path: Path) -> None:
        concepts = (
            f'<Concept rdf:about="urn:x:c{n}"><prefLabel xml:lang="en">{name}</prefLabel>'
            f'<altLabel xml:lang="de">{name.upper()}</altLabel><broader rdf:resource="urn:x:c{n // 10}"/>'
            f'<definition xml:lang="en">{note}</definition></Concept>\n'
            for n, name, note in self._terms()
        )
        root = f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{_SKOS}">'
        path.write_text(f"{root}{''.join(concepts)}</rdf:RDF>", "utf-8")

    def list_obo(self, path: Path) -> None:
        terms = (
            f'[Term]\nid: X:{n}\nname: {name}\nsynonym: "{name.upper()}" EXACT []\n'
            f'is_a: X:{n // 10}\ndef: "{note}" []\n'
            for n, name, note in self._terms()
        )
        path.write_text("format-version: 1.2\n\n" + "\n".join(terms), "utf-8")

    def list_xml(self, path: Path) -> None:
        persons = (
            f'<person xml:id="p{n}"><persName>{name}</persName><birth when="1850"/><note>{note}</note></person>\n'
            for n, name, note in self._terms()
        )
        path.write_text(_TEI.format(f"<listPerson>{''.join(persons)}</listPerson>"), "utf-8")

    def _names(self, count: int) -> list[str]:
        return list(itertools.islice(invented_names(self._data, random.Random(0)), count))

    def _letters(self, length: int) -> Iterator[dict]:
        rng, names, prose = random.Random(0), self._names(self._size // 5), itertools.cycle(self._novel)
        for number in range(self._size // length):
            pieces, mentions, start = [], [], 0
            for _ in range(length):
                name = names[n := int(len(names) ** rng.random())]
                written = name.split()[-1] if rng.random() < 0.2 else name
                answer = {"cluster": f"c{n}"} if n % 5 == 4 else {"entity": f"p{n}", "entity_name": name}
                mentions.append({"start": start, "end": start + len(written), "text": written, **answer})
                pieces.append(f"{written} wrote: {next(prose)[:80].strip()}\n\n")
                start += len(pieces[-1])
            yield {"id": f"letter-{number}", "text": "".join(pieces), "mentions": mentions}

    def _pages(self) -> Iterator[list[str]]:
        """Of about 3,000 characters."""
        prose = itertools.cycle(self._novel)
        return (list(itertools.islice(prose, 9)) for _ in range(self._size))

    def _mails(self) -> Iterator[bytes]:
        """Every tenth has an attachment."""
        for number, page in enumerate(self._pages()):
            attached = [] if number % 10 else [("note.docx", making.docx(making.paragraph(page[0])))]
            yield making.mail("\n\n".join(page), *attached)

    def _terms(self) -> Iterator[tuple[int, str, str]]:
        for number, (name, note) in enumerate(zip(self._names(self._size), itertools.cycle(self._novel))):
            yield number, escape(name.replace('"', "")), note[:80].replace('"', "")

    def _people(self) -> Iterator[Sequence[object]]:
        yield "Staff No", "First name", "Last name", "Born", "Notes", "Office"
        for number, name, note in self._terms():
            yield f"S{number}", *name.rsplit(" ", 1), f"{1800 + number % 200}-04-28", note, f"Room {number % 90}"


def _write_lines(path: Path, records: Iterable[dict]) -> None:
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps(record) + "\n" for record in records)


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
