"""What a table of mentions says beyond the mentions' own keys."""

import csv

import homonym
from homonym.formats.results import Results
from tests.indexing.marked import PERSON, marked

ABOUT = {"+h": PERSON, "b": {"entity_name": "Brack, Y.", "decided": True}, "v": {"kept": True}}
RESULTS = [
    marked("a", "[Mr. Halvik|+h], [Mr. Halvik|+h], [Brack|b], [Vellin|v], [Orsa|] and [Tamm|+t]", ABOUT),
    marked("b", "[Dorn Halvik|+h] of [Kestrel Works|+k] ([KW|+k]): [KW|+k] " + "[KW|+k] " * 9, ABOUT),
    marked("c", "[Tamm|+t]", {"+t": {"entity_name": "The Elder"}}),
]


def rows(folder):
    homonym.convert(RESULTS, folder / "mentions.csv")
    return list(csv.DictReader((folder / "mentions.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_a_new_entity_has_the_name_that_the_index_gives_it(tmp_path):
    expected = {("h", "Dorn Halvik"), ("k", "Kestrel Works"), ("t", "The Elder")}
    assert {(row["cluster"], row["entity_name"]) for row in rows(tmp_path) if row["cluster"]} == expected
    assert {(each["id"], each["name"]) for each in homonym.index(RESULTS) if each["status"] == "new"} == expected
    frame = Results(RESULTS).to_pandas().dropna(subset="cluster")
    assert set(zip(frame.cluster, frame.entity_name, strict=True)) == expected
    assert [row["entity_name"] for row in rows(tmp_path) if not row["cluster"]] == ["Brack, Y.", "", ""]


def test_the_rows_that_a_person_answered_are_marked(tmp_path):
    found = [(row["text"], row["decided"], row["kept"]) for row in rows(tmp_path) if row["decided"] or row["kept"]]
    assert found == [("Brack", "true", ""), ("Vellin", "", "true")]
