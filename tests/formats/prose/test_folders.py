import gzip
import json
import random
import warnings
from pathlib import Path

import pytest

from homonym import InputError, ReadOptions, match, read
from homonym.formats import omissions
from homonym.formats.entities import read_entities
from tests.formats.prose.making import SCAN, docx, mail, paragraph, pdf, zipped
from tests.formats.saving import save

GOOD = {
    "a.pdf": pdf(["Vellin"]),
    "b.docx": docx(paragraph("Vellin")),
    "c.html": b"<p>Vellin",
    "d.eml": mail("Vellin", ("e.txt", b"Vellin")),
}
BAD = {
    "0.jpg": b"\xff\xd8\xff",
    "1.bin": random.Random(0).randbytes(3000),
    "cut.txt.gz": gzip.compress(b"Vellin" * 99)[:-9],
    "list.csv": b"name,party\nOrsa Tamm,Green\n",
    "mentions.csv": b"document,start,end,text,entity,score,cluster,cluster_score\na,0,4,Tamm,x,1,,\na,5,9,Orsa,x,1,,\n",
    "numbers.json": b"[1, 2]",
    "page_files/a.js": b"var Vellin",
    "scan.pdf": pdf([SCAN]),
    "settings.json": b'{"theme": "dark"}',
    "slides.pptx": zipped({"[Content_Types].xml": "", "ppt/presentation.xml": ""}),
}


def said(inputs, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        documents = list(read(inputs, options=ReadOptions(**options)))
    return documents, "\n".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("holder", ["x", "x.zip"])
def test_every_file_is_read_or_named(holder):
    save("x.zip", zipped(GOOD | BAD | {"__MACOSX/._a.pdf": b"\0\0"}))
    for name, content in (GOOD | BAD).items():
        save(f"x/{name}", content)
    documents, warned = said(holder)
    assert [document["id"].removeprefix("x.zip/") for document in documents] == [*GOOD, "d.eml/e.txt"]
    assert all(document["text"].endswith("Vellin") for document in documents)
    assert [name for name in BAD if f"{holder}/{name}" not in warned] == []
    assert "MACOSX" not in warned
    said(holder, skip_bad="bad")
    places = [json.loads(line)["place"].split(",")[0] for line in Path("bad").read_text().splitlines()]
    assert places == [f"{holder}/{name}" for name in BAD]


@pytest.mark.parametrize("content", ['{"id": 1}\n{"text": "Vellin"}', '{"text": 7}', '{"text": "Vel'])
def test_a_bad_record_among_documents_still_stops_a_folder(content):
    save("x/a.txt", "Vellin")
    save("x/b.jsonl", content)
    with pytest.raises(InputError, match=r"x/b.jsonl, line 1"):
        list(read("x"))


@pytest.mark.parametrize("name", GOOD)
def test_a_compressed_file_reads_the_same(name):
    plain, packed = read(save(name, GOOD[name])), read(save(f"{name}.gz", gzip.compress(GOOD[name])))
    assert [document["text"] for document in plain] == [document["text"] for document in packed]


def test_a_folder_without_a_readable_file_is_an_error():
    save("x/scan.pdf", BAD["scan.pdf"])
    with pytest.raises(InputError, match=r"No document could be read.\nx/scan.pdf: is scanned"):
        list(read("x"))


def test_many_files_of_one_kind_share_a_warning():
    for number in range(25):
        save(f"x/{number}.jpg", BAD["0.jpg"])
    save("x/card.vcf", "FN:Orsa Tamm")
    photos, card = said("x")[1].splitlines()
    assert photos.startswith("Left out 25 files (x/0.jpg; ") and "and 5 more" in photos
    assert card == "x/card.vcf: is of an unknown kind, and was read as plain text."


@pytest.mark.parametrize("held", [2, 100])
def test_duplicate_ids_are_named_and_kept(held, monkeypatch):
    monkeypatch.setattr(omissions, "_IDS_HELD", held)
    documents, warned = said(
        [{"id": identifier, "text": "Vellin"} for identifier in ("ö", 7, "b", None, None, "7", "ö")]
    )
    assert len(documents) == 7
    assert warned.startswith("Found 2 duplicate document ids: '7'; 'ö'.")
    assert said([{"id": number, "text": "Vellin"} for number in range(5)])[1] == ""


def test_files_nest_only_so_deep():
    content = b"Vellin"
    for _ in range(11):
        content = zipped({"a": content})
    with pytest.raises(InputError, match="nested over 10 levels"):
        list(read(save("a.zip", content)))


def test_archives_within_archives_share_one_limit():
    inner = zipped({"a.png": b"\x89PNG" + bytes(7 << 20)})
    with pytest.raises(InputError, match=r"a.zip: expands to over 1,000 times"):
        list(read(save("a.zip", zipped({f"{number}.zip": inner for number in range(5)}))))


@pytest.mark.parametrize("name", GOOD)
def test_damage_anywhere_never_stops_a_folder(name):
    chance = random.Random(0)
    for number in range(30):
        content = bytearray(GOOD[name])
        for _ in range(3):
            content[chance.randrange(len(content))] = chance.randrange(256)
        save(f"x/{number}{name}", bytes(content))
    save("x/z.txt", "Vellin")
    documents, warned = said("x")
    assert documents[-1] == {"id": "z.txt", "text": "Vellin"}
    assert len(documents) > 30 or "Left out" in warned


@pytest.mark.parametrize("name", [*GOOD, "e.zip"])
def test_a_document_is_not_taken_for_a_table(name):
    path = save(name, GOOD.get(name) or zipped(GOOD))
    with pytest.raises(InputError, match=f"{name}: is .*, and not a table"):
        list(read_entities(path))
    with pytest.raises(InputError, match=f"{name}: is .*, and not a table"):
        match(None, path, column="1")
