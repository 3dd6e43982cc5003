import csv
import json
import re
from html.parser import HTMLParser

import openpyxl
import pandas as pd
import pytest

import homonym
from homonym.indexing import register
from tests.indexing.marked import PERSON, marked, of_one

ABOUT = {
    "b": {"entity_name": "Ysolde Brack", "type": "person", "entity_fields": {"Trade": "chemist", "Name": "YB"}},
    "+b": PERSON,
    "v": {"entity_name": "Vellin", "type": "GPE", "entity_type": "city"},
}
RESULTS = [
    marked("a.pdf", "[Brack|b]\f[Izzy|b]\f[Brack|b], [Brack|b]\f[Vellin|v]\f[Brack|b] [Halvik|+b]", ABOUT),
    marked("b.txt", "[Dorn\nHalvik|+b], [Halvik|+b], [Tamm|] and [Miss Brack|b]", ABOUT),
]


def headings(documents):
    return [entry["heading"] for entry in homonym.index(documents)]


@pytest.mark.parametrize("buffered", [0, 1000])
def test_an_entry_has_its_type_variants_counts_documents_and_pages(monkeypatch, buffered):
    monkeypatch.setattr(register, "_BUFFERED", buffered)
    brack, halvik, vellin = homonym.index(RESULTS)
    assert brack == {
        "id": "b",
        "name": "Ysolde Brack",
        "heading": "Brack, Ysolde",
        "type": "person",
        "status": "linked",
        "mentions": 6,
        "documents": 2,
        "variants": ["Brack", "Izzy", "Miss Brack"],
        "found_in": [{"document": "a.pdf", "mentions": 5, "pages": "1–3, 5"}, {"document": "b.txt", "mentions": 1}],
        "fields": {"Trade": "chemist", "Name": "YB"},
    }
    assert [halvik[key] for key in ("id", "name", "status", "mentions")] == ["b", "Dorn Halvik", "new", 3]
    assert vellin["type"] == "city"


def test_new_entities_have_the_names_of_their_clusters():
    texts = ["The [Glass Makers Union|] ([GMU|]) met.", "[GMU|] " * 9, "[Miss Brack|], [Ysolde Brack|], [Brack|]."]
    clustered = homonym.cluster(marked("a", " ".join(texts)), workers=1)
    expected = {cluster["id"]: (cluster["name"], cluster["names"], cluster["size"]) for cluster in clustered.clusters}
    assert {e["id"]: (e["name"], e["variants"], e["mentions"]) for e in homonym.index(clustered)} == expected
    assert "Glass Makers Union" in headings(clustered)


def test_a_link_that_was_corrected_by_hand_does_not_rename_its_entity():
    documents = [of_one("b", entity_name=name) for name in ("Aldo Tamm", "Ysolde Brack", "Ysolde Brack")]
    assert [entry["name"] for entry in homonym.index(documents)] == ["Ysolde Brack"]


def test_persons_are_filed_by_surname():
    expected = {
        "Ludwig van Beethoven": "Beethoven, Ludwig van",
        "Mr. Bennet": "Bennet, Mr.",
        "Ysolde Brack (chemist)": "Brack, Ysolde (chemist)",
        "Henry VIII": "Henry VIII",
        "Joan of Arc": "Joan of Arc",
        "Martin Luther King, Jr.": "King, Martin Luther, Jr.",
        "Kraus, Karl (1874-1936)": "Kraus, Karl (1874-1936)",
        "Sir William Lucas": "Lucas, Sir William",
        "Orsa T.": "Orsa T.",
        "Henry St. John": "St. John, Henry",
        "Martin Van Buren": "Van Buren, Martin",
        "Duke of York": "York, Duke of",
        "Лев Толстой": "Толстой, Лев",
        "毛泽东": "毛泽东",
    }
    assert headings([of_one(name, **PERSON) for name in sorted(expected)]) == list(expected.values())
    double = marked("a", "[Gabriel García Márquez|g] and [García Márquez|g]", {"g": PERSON})
    assert headings(double) == ["García Márquez, Gabriel"]
    untyped = [of_one("Mary Halvik"), of_one("Vellin Glass Company"), of_one("John Lewis", type="company")]
    assert headings(untyped) == ["Halvik, Mary", "John Lewis", "Vellin Glass Company"]
    firms = [of_one(f"Vellin {number} Company") for number in range(100)]
    assert "Lockheed Martin" in headings([*firms, of_one("Lockheed Martin")])


def test_names_are_sorted_word_by_word_without_case_or_accents():
    names = ["2 Tone", "10 Downing", "eBay", "Éire", "Ely", "The Hague", "Łódź", "London", "New York", "Newark"]
    names += ["O'Brien", "Ørsted", "Oslo", "Vellin", "Vellin (band)", "Vellin Harbour", "Zug"]
    assert headings([of_one(name, type="place") for name in sorted(names)]) == names


def test_a_range_joins_only_pages_that_follow_each_other():
    labelled = marked("a", "\f".join(["[A|a]"] * 7), labels=["xi", "xii", 1, "2", 7, "7v", "8r"])
    long = marked("b", "\r\n" * 9 + "[A|a]" + "\n" * 30 + "[A|a]" + "\n" * 200 + "[A|a]")
    (entry,) = homonym.index([labelled, long])
    assert [entry["found_in"][0]["pages"], entry["found_in"][1]["lines"]] == ["xi–xii, 1–2, 7–8r", "10–40, 240"]


def test_a_type_takes_in_its_kinds_and_an_unknown_one_gets_a_warning():
    assert [entry["id"] for entry in homonym.index(RESULTS, type="place")] == ["v"]
    assert len(homonym.index(RESULTS, type=["City", "person"])) == 3
    with pytest.warns(homonym.HomonymWarning, match="commonest types are 'person', 'city'"):
        assert homonym.index(RESULTS, type="village") == []


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "parquet"])
def test_every_table_has_a_row_for_each_entity(tmp_path, format):
    homonym.index(RESULTS, path := tmp_path / f"index.{format}")
    frame = {"csv": pd.read_csv, "tsv": pd.read_table, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[format](path)
    assert frame["heading"].tolist() == ["Brack, Ysolde", "Halvik, Dorn", "Vellin"]
    assert list(frame.iloc[0].items())[5:] == [
        ("mentions", 6),
        ("documents", 2),
        ("variants", "Brack | Izzy | Miss Brack"),
        ("found_in", "a.pdf | b.txt"),
        ("pages", "a.pdf: 1–3, 5"),
        ("Trade", "chemist"),
        ("entity_Name", "YB"),
    ]


def test_a_cell_says_how_many_documents_it_has_no_room_for(tmp_path):
    homonym.index([of_one("A") | {"id": f"{number:0997}"} for number in range(50)], tmp_path / "index.csv")
    (cell,) = pd.read_csv(tmp_path / "index.csv")["found_in"]
    assert len(cell) < 32_767 and cell.endswith("0031 | and 18 more")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.text += " " * (tag in ("p", "summary"))

    def handle_data(self, data):
        self.text += data


def test_the_page_reads_like_an_index(tmp_path):
    homonym.index(RESULTS, tmp_path / "index.html")
    page = Page(tmp_path / "index.html")
    assert list(filter(None, page.text.partition("B H I V")[2].splitlines())) == [
        "B",
        "Brack, Ysolde (person, 6 mentions) a.pdf: 1–3, 5; b.txt as Brack; Izzy; Miss Brack Trade chemist; Name YB",
        "H",
        "Halvik, Dorn (person, 3 mentions) a.pdf: 5; b.txt as Halvik",
        "I",
        "Izzy, see Brack, Ysolde",
        "V",
        "Vellin (city, 1 mention) a.pdf: 4",
    ]
    targets = [attributes["href"] for _, attributes in page.tags if "href" in attributes]
    assert len(targets) == 5 and set(targets) <= {f"#{attributes.get('id')}" for _, attributes in page.tags}


def test_the_page_lists_every_document(tmp_path):
    homonym.index([of_one("A") | {"id": f"letter{number}"} for number in range(30)], tmp_path / "index.html")
    assert re.findall(r"letter(\d+)", Page(tmp_path / "index.html").text) == list(map(str, range(30)))


def test_text_stays_text(tmp_path):
    bad = '=1+1"><script src=x>\x00\x1b{style}'
    document = of_one(bad, entity_name=bad, type=bad, entity_fields={bad: bad}) | {"pages": [{"start": 0, "page": bad}]}
    for name in ("index.html", "index.csv", "index.xlsx"):
        homonym.index([document, document | {"text": "@" + bad[1:]}], tmp_path / name)
    page = Page(tmp_path / "index.html")
    assert "script" not in dict(page.tags) and page.text.count('"><script src=x> {style}') >= 8
    with (tmp_path / "index.csv").open(encoding="utf-8", newline="") as stream:
        assert not [cell for row in csv.reader(stream) for cell in row if cell.startswith(("=", "@"))]
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "index.xlsx").active for cell in row} == {*"sn"}


@pytest.mark.parametrize("command", ["index", "graph"])
def test_the_commands_say_what_is_wrong_and_lose_nothing(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, RESULTS)))
    (tmp_path / "bad.jsonl").write_text(json.dumps(RESULTS[0]) + '\n{"text": 1}')
    (tmp_path / "raw.txt").write_text("Brack")
    (tmp_path / "old.csv").write_text("old")
    done = cli(command, "a.jsonl")
    assert len(done.out.splitlines()) == 4 and "Left out 1 mention" in done.err
    assert "its name gives no format" in cli(command, "a.jsonl", "-o", "out.pdf").err
    assert "also an input" in cli(command, "a.jsonl", "-o", "a.jsonl").err
    assert "output of link" in cli(command, "raw.txt", "-o", "empty.csv").err
    assert cli(command, "bad.jsonl", "-o", "old.csv").code == 2 and (tmp_path / "old.csv").read_text() == "old"


def test_a_signed_number_in_the_list_comes_back_as_it_was(tmp_path):
    fields = {"Seat": "-1", "Change": "+2,5%", "Sum": "-1+A1"}
    results = [of_one("Vellin", entity_name="Vellin", entity_fields=fields)]
    for write in (homonym.index, homonym.convert):
        write(results, tmp_path / "out.csv")
        (row,) = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
        assert [row[heading] for heading in fields] == ["-1", "+2,5%", "'-1+A1"]


def test_an_entity_that_is_known_by_a_code_alone_is_named_by_its_mentions():
    ids = ("pmb21", "Brack_Y", "Vellin (city)", "3M")
    about = {id: {"entity_name": id} for id in ids}
    text = "[Orsa Tamm|pmb21] [Ysolde Brack|Brack_Y] [Vellin|Vellin (city)] [3M|3M] [Minnesota Mining|3M]"
    names = {entry["id"]: entry["name"] for entry in homonym.index([marked("a", text, about)])}
    assert [names[id] for id in ids] == ["Orsa Tamm", "Ysolde Brack", "Vellin (city)", "3M"]


def test_a_few_names_show_that_a_type_is_of_persons():
    names = ("James Gamble", "Thomas Cornell", "Trinidad Romero", "John Wales")
    filed = headings([of_one(name, type="sen") for name in names])
    assert filed == ["Cornell, Thomas", "Gamble, James", "Romero, Trinidad", "Wales, John"]


def test_partners_are_not_turned_round():
    names = ("Halvik & Tamm", "Mr. & Mrs. Brack")
    assert headings([of_one(name, **PERSON) for name in names]) == ["Brack, Mr. & Mrs.", "Halvik & Tamm"]
