"""The files that the manual's examples take their reader to have. All the text is invented."""

import bz2
import gzip
import json
import shutil

import homonym
from homonym.example import WIKI
from tests.coref.notes import HALVIK, note
from tests.formats.mediawiki.test_wikidata import ARRAY, TABLE

LETTERS = {
    "1911-03.txt": "The glazier Dorn Halvik cut the glass for our windows. We met Ysolde Brack, the chemist.\n",
    "1911-06.txt": "More glass for the windows came from Dorn Halvik, the glazier. Vellin elected a mayor.\n",
}
ANNOTATED = {"id": "a", "text": "Vellin toured.", "mentions": [{"start": 0, "end": 6, "entity": "band"}]}


def make_files(folder, model):
    shutil.copytree(model, folder / "model")
    shutil.copytree(WIKI.parent, folder / "src" / "homonym" / "example")
    (folder / "letters").mkdir()
    for name, text in LETTERS.items():
        (folder / "letters" / name).write_text(text, encoding="utf-8")

    dump = WIKI.read_bytes().replace(b"</sitename>", b"</sitename><dbname>enwiki</dbname>")
    (folder / "dump.xml.bz2").write_bytes(bz2.compress(dump))
    (folder / "page_props.sql.gz").write_bytes(gzip.compress(TABLE.encode()))
    (folder / "latest-all.json.gz").write_bytes(gzip.compress(ARRAY.encode()))

    notes = [note(text, id=f"note-{number}") for number, (text, _) in enumerate(HALVIK, 17)]
    labelled = [
        each | {"mentions": [each["mentions"][0] | {"cluster": who}]}
        for each, (_, who) in zip(notes, HALVIK, strict=True)
    ]
    linked = homonym.link(model, folder / "letters")
    pair = [{"document": each["id"], "start": each["mentions"][0]["start"]} for each in notes[1:3]]
    for names, records in {
        "notes papers more": notes,
        "monday": notes[:3],
        "tuesday": notes[3:],
        "labelled": labelled,
        "pairs": [{"cannot_link": pair}],
        "articles linked gold predicted": linked,
        "annotated": [ANNOTATED],
    }.items():
        for name in names.split():
            (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records), "utf-8")
