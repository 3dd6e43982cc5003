"""Make the tiny models and clustering states that every later release must open, and record their answers.

    python -m tools.stored_samples

It writes tests/stored/version-N.tar.xz and version-N.json for the present format version. Once a release has that
version, its two files must never be made again. All the text is invented. It downloads an encoder.
"""

import json
import random
import tarfile
import tempfile
from pathlib import Path
from unittest import mock

import homonym
from homonym.coref.state import excerpt, segments, stored
from homonym.coref.state.stored import STATE
from homonym.example import WIKI
from homonym.model.format import MODEL
from homonym.storage import packing
from tests.stored.samples import FOLDER, answers_of_model, answers_of_state

METHODS = ("full", "tsrl", "pac", "signhash", "mtrl", "prior")
PLACES = ("Dunmarrow", "Ansk", "Hollin", "Greywater")

# Synonyms that differ in one word, from which `full` learns a rewrite.
ENTITIES = [{"id": f"quay:{place}", "name": f"{place} Quay", "aliases": [f"{place} Wharf"]} for place in PLACES] + [
    {"id": "quay:Tolm", "name": "Tolm Quay", "description": "A landing for ferries.", "links": ["Port Vellin"]}
]
EDITS = [
    {"id": "halvik", "name": "Dorn Halvik", "aliases": ["Halvik"], "description": "A glazier.", "links": ["Estmark"]},
    {"id": "smithy", "name": "Þórný Forge", "aliases": ["维林工坊"], "popularity": 3},
    {"id": "Orsa Tamm", "name": "Orsa Tamm", "aliases": ["Captain Tamm"]},
    {"id": "Slow Comet", "merge_into": "Nine Lanterns"},
    {"id": "Quill Prize", "remove": True},
]
ENCODER = "Xenova/all-MiniLM-L6-v2"
REGISTER = [
    {"id": "elder", "name": "Tamm, Orsa (1750-1820)", "type": "person", "description": "A ship's captain."},
    {"id": "younger", "name": "Orsa Tamm", "type": "person", "born": 1961, "description": "A dentist."},
    {"id": "works", "name": "Kestrel Works, Inc.", "type": "company", "popularity": 40, "links": ["north"]},
    {"id": "north", "name": "Linby", "type": "town", "latitude": 61.2, "longitude": 8.1},
    {"id": "south", "name": "Linby", "type": "town", "latitude": -35.0, "longitude": 140.3},
    {"id": "sarnby", "name": "Sarnby", "type": "town", "latitude": 61.4, "longitude": 8.0},
    {"id": "brack", "name": "Ysolde Brack", "aliases": ["Изольда Брак"], "other_ids": ["Velin"]},
]
LETTERS = [
    {"id": "l0", "text": "Captain Orsa Tamm sailed from Sarnby to Linby, and wrote to Aunt Izzy.", "date": "1791"},
    {"id": "l1", "text": "Kestrel Works Corp. paid the dentist, O. Tamm, and Y. Brack.", "date": "2004-05-01"},
    {"id": "l2", "text": "Gestern wurden Ysolde Bracks Bilder in Sarnby verkauft."},
]
SENTENCES = [
    ("The council of [] raised the taxes on trams and housing.", "Vellin", "Vellin (city)"),
    ("On their tour, [] played songs from the new album.", "Vellin", "Vellin (band)"),
    ("Rowers raced down the [] below the bridge.", "Sarn", "Sarn (river)"),
    ("Her novel [] won a prize for its last chapter.", "Sarn", "Sarn (novel)"),
    ("The ferry to [] left at noon.", "Ansk Island", "Ansk Island"),
    ("A neighbour, [], saw nothing.", "Wim Tarrow", None),
]
TRADES = {
    "glazier": "glass windows panes lead chapel stained cutter putty",
    "judge": "court trial appeal sentence smuggler verdict jury bench",
    "baker": "bread oven loaves flour yeast rye dough crust",
}


def marked(text: str, *names: str, **more: object) -> dict:
    mentions = [{"start": text.index(name), "end": text.index(name) + len(name)} for name in names]
    return {"text": text, "mentions": mentions, **more}


def annotated() -> list[dict]:
    """Enough mentions for `full` to fit its rankers and its detector."""
    draw, documents = random.Random(0), []
    for number in range(400):
        text, mentions = f"Notice {number}. ", []
        for sentence, name, entity in draw.sample(SENTENCES, 3):
            start = len(text) + sentence.index("[]")
            mentions.append({"start": start, "end": start + len(name), "entity": entity})
            text += sentence.replace("[]", name) + " "
        documents.append({"id": number, "text": text, "mentions": mentions})
    return documents


def notes(numbers: range) -> list[dict]:
    documents = []
    for number in numbers:
        trade = list(TRADES)[number % len(TRADES)]
        name = "Ærin Søll" if trade == "baker" else "Dorn Halvik"
        words = " ".join(random.Random(number).sample(TRADES[trade].split(), 6))
        documents.append(marked(f"{name}, the {trade}: {words}.", name, id=f"n{number}", fields={"guild": trade}))
    return documents


def questions() -> dict:
    listed = marked("Corvane sailed from the port with a cargo of ore.", "Corvane", fields={"section": "Shipping"})
    listed["mentions"][0]["candidates"] = ["Corvane (mineral)", "Corvane (ship)", "unheard of"]
    given = ("Orsa Tamm", "Tolm Wharf", "Kestrell Works", "Slow Comet", "Quill Prize", "Captain Tamm", "Tamm.")
    documents = [
        {"text": " ".join(sentence.replace("[]", name) for sentence, name, _ in SENTENCES[::2])},
        {"text": " ".join(sentence.replace("[]", name) for sentence, name, _ in SENTENCES[1::2])},
        marked("Orsa Tamm, Tolm Wharf, Kestrell Works, Slow Comet, Quill Prize, Captain Tamm. So said Tamm.", *given),
        marked("The glazier Halvik works in Estmark at ÞÓRNÝ FORGE, or 维林工坊.", "Halvik", "ÞÓRNÝ FORGE", "维林工坊"),
        listed,
        *LETTERS,
    ]
    ids = ["Velin", "Vellin (band)", "quay:Tolm", *(edit["id"] for edit in EDITS)]
    return {"documents": documents, "ids": ids, "notes": notes(range(12)), "more_notes": notes(range(12, 15))}


def make(folder: Path) -> dict:
    asked = questions()
    for method in METHODS:
        homonym.train([WIKI, *annotated()], folder / method, entities=ENTITIES, method=method, workers=1)
        homonym.add(folder / method, EDITS)
    pairs = {"must_link": (0, 3), "cannot_link": (0, 1)}
    constraints = [{kind: [{"document": f"n{n}", "start": 0} for n in pair]} for kind, pair in pairs.items()]
    homonym.cluster(asked["notes"][:6], state=folder / "state", workers=1)
    homonym.cluster(asked["notes"][6:], state=folder / "state", constraints=constraints, workers=1)
    homonym.cluster(asked["notes"], state=folder / "pairwise-state", method="pairwise", workers=1)
    make_rarer_forms(folder, asked)
    samples = sorted(each.name for each in folder.iterdir())
    return {
        "questions": asked,
        "models": {name: answers_of_model(folder / name, asked) for name in samples if not name.endswith("state")},
        "states": {name: answers_of_state(folder / name, asked) for name in samples if name.endswith("state")},
    }


def make_rarer_forms(folder: Path, asked: dict) -> None:
    """Those that only a list, an encoder or a large size brings about."""
    decisions = [{"name": "Aunt Izzy", "entity": "brack"}]
    homonym.train(LETTERS, folder / "list", entities=REGISTER, decisions=decisions, workers=1)
    homonym.train(LETTERS, folder / "encoder", entities=REGISTER + ENTITIES[:4], encoder=ENCODER, workers=1)
    homonym.cluster(asked["notes"], state=folder / "encoder-state", encoder=ENCODER, workers=1)
    with mock.patch.object(packing, "_LEAST_SAVING", 0):
        homonym.train([WIKI, *annotated()], folder / "packed", entities=ENTITIES, workers=1)
    with (
        mock.patch.object(stored, "_LEAST_INDEXED", 1),
        mock.patch.object(segments, "_LEAST_SIZE", 1),
        mock.patch.object(excerpt, "_LEAST_MENTIONS", 4),
    ):
        for some in (asked["notes"][:11], asked["notes"][11:]):
            homonym.cluster(some, state=folder / "segmented-state", workers=1)


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    name = f"version-{max(MODEL.version, STATE.version)}"
    with tempfile.TemporaryDirectory() as scratch:
        record = make(Path(scratch))
        with tarfile.open(FOLDER / f"{name}.tar.xz", "w:xz") as archive:
            for folder in sorted(Path(scratch).iterdir()):
                archive.add(folder, folder.name, filter=anonymous)
    parts = (f' "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in record.items())
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(parts) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
