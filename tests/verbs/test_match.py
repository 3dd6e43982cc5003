import csv
import io
import json
import shutil

import openpyxl
import pandas
import pyarrow.parquet
import pytest

import homonym

ENTITIES = [
    {"id": "glass", "name": "Halvik Glass Ltd", "codes": ["HGL"]},
    {"id": "chemist", "name": "Ysolde Brack", "fields": {"town": "Vellin"}},
    {"id": "singer", "name": "Ysolde Brack", "fields": {"town": "Ostermunde"}},
    {"id": "big", "name": "Tarnholm", "popularity": 900},
    {"id": "small", "name": "Tarnholm", "popularity": 3},
]
TABLE = 'no,Name,note\n007,HALVIK GLASS,-12.5\n2,,"two\nlines"\n,,\n4,Nobody Known,=1+1\n'


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    noted = {"text": "The Works closed.", "mentions": [{"start": 0, "end": 9, "entity": "glass"}]}
    return homonym.train([noted], tmp_path_factory.mktemp("match") / "model", entities=ENTITIES, method="prior").folder


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE, encoding="utf-8")
    return tmp_path / "table.csv"


def entities(model, *rows, **settings):
    rows = [{"name": row} if isinstance(row, str) else row for row in rows]
    return [row["entity"] for row in homonym.match(model, rows, column="name", **settings)]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("Halvik Glass,1\nTarnholm,2\n", "1"),
        ("1,Halvik Glass\n2,Tarnholm\n", "2"),
        ("2,Halvik Glass\n1,Tarnholm\n", "2"),
        ("0,1\n7,Halvik Glass\n8,Tarnholm\n", "1"),  # as pandas heads its columns
    ],
)
def test_a_number_is_a_heading_only_above_names(model, table, content, column):
    table.write_text(content, encoding="utf-8")
    assert [row["entity"] for row in homonym.match(model, table, column=column)] == ["glass", "big"]


def test_rows_come_back_in_order_with_their_cells_and_formulas_as_text(model, table, cli):
    rows = list(csv.reader(io.StringIO(cli("match", model, table, "--column", "name").out)))
    assert [row[:5] for row in rows] == [
        ["no", "Name", "note", "entity", "entity_name"],
        ["007", "HALVIK GLASS", "-12.5", "glass", "Halvik Glass Ltd"],
        ["2", "", "two\nlines", "", ""],
        ["", "", "", "", ""],
        ["4", "Nobody Known", "'=1+1", "", ""],
    ]
    assert rows[0][5] == "score" and float(rows[1][5]) > 0.9 and rows[2][5] == ""


@pytest.mark.parametrize("suffix", ["tsv", "csv.gz", "xlsx", "parquet", "jsonl", "json"])
def test_every_format_is_written_and_read_again(model, table, tmp_path, suffix):
    homonym.match(model, table, tmp_path / f"out.{suffix}", column="Name")
    with pytest.warns(homonym.HomonymWarning, match="already"):
        rows = homonym.match(model, tmp_path / f"out.{suffix}", column="Name")
    assert [row["note"] or None for row in rows] == ["-12.5", "two\nlines", None, "=1+1"]
    assert (rows[0]["no"], rows[0]["entity"], rows[0]["entity_2"]) == ("007", "glass", "glass")


def test_numbers_stay_numbers_and_text_stays_text(model, tmp_path):
    frame = pandas.DataFrame({"n": [1, 2], "x": [None, 0.5], "name": ["=A1", "Halvik Glass"]})
    for name in ("out.parquet", "out.xlsx"):
        homonym.match(model, frame, tmp_path / name, column="name")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").select(["n", "x"]).to_pydict() == {
        "n": [1, 2],
        "x": [None, 0.5],
    }
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["A2"].value, sheet["C2"].value, sheet["C2"].data_type) == (1, "=A1", "s")


def test_another_column_decides_between_namesakes(model):
    rows = [{"name": "Brack, Ysolde", "where": town} for town in ("Ostermunde", "Vellin", "")]
    assert entities(model, *rows) == ["singer", "chemist", None]
    assert entities(model, rows[2], threshold=0.3)[0] in ("singer", "chemist")


def test_a_column_that_nearly_always_agrees_turns_away_a_namesake(tmp_path):
    people = [(f"Dorn {a}{b}vik", f"{a}{b}ton") for a in "BDFGKLMP" for b in ("arra", "endo", "ilsu", "osti", "umpe")]
    listed = [{"id": name, "name": name, "description": town} for name, town in people]
    model = homonym.train([], tmp_path / "model", entities=listed, method="prior")
    rows = [*({"name": name, "town": town} for name, town in people), {"name": "Barravik", "town": "Elsewhere"}]
    assert entities(model, *rows) == [*(name for name, _ in people), None]
    assert entities(model, *(row["name"] for row in rows))[-1] == "Dorn Barravik"


def test_popularity_codes_and_names_from_training_count(model):
    assert entities(model, "Tarnholm", "HGL", "The Works") == ["big", "glass", "glass"]


def test_edits_to_the_model_apply(model, tmp_path):
    edits = [
        {"id": "new", "name": "Orrin Quay"},
        {"id": "big", "remove": True},
        {"id": "singer", "merge_into": "chemist"},
        {"id": "glass", "name": "Vellin Panes"},
    ]
    edited = homonym.add(shutil.copytree(model, tmp_path / "model"), edits)
    names = "Orrin Quay", "Tarnholm", "Ysolde Brack", "Vellin Panes", "Halvik Glass"
    assert entities(edited, *names) == ["new", "small", "chemist", "glass", None]


def test_without_a_model_duplicates_take_their_commonest_spelling(tmp_path, cli):
    path = tmp_path / "staff.csv"
    path.write_text("Staff\n\nfirst;last\nWilliam;Halvik\nYsolde;Brack\nBill;Halvik\nBill;Halvik\n", encoding="utf-8")
    printed = cli("match", path, "--column", "first", "--column", "last", "--format", "json").out
    bill, ysolde = ("group-1", "Bill Halvik"), ("group-2", "Ysolde Brack")
    assert [(row["entity"], row["entity_name"]) for row in json.loads(printed)] == [bill, ysolde, bill, bill]


def test_cells_beyond_the_header_are_kept(model, table):
    table.write_text("name,a,a\nTarnholm\nHalvik Glass,1,2,3\n", encoding="utf-8")
    with pytest.warns(homonym.HomonymWarning, match="line 3"):
        short, long = homonym.match(model, table, column="name")
    assert list(long.values())[:5] == ["Halvik Glass", "1", "2", "3", "glass"] and short["entity"] == "big"


def test_many_batches_keep_their_order_on_any_number_of_workers(model, tmp_path, monkeypatch):
    monkeypatch.setattr("homonym.formats.rows._ROWS_AT_ONCE", 3)
    rows = [{"name": ("Tarnholm", "Halvik Glass", "Other")[n % 3], f"key {n // 20}": n} for n in range(30)]
    homonym.match(model, rows, tmp_path / "out.jsonl", column="name", workers=3)
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert written == homonym.match(model, rows, column="name", workers=1)
    assert [row["entity"] for row in written] == ["big", "glass", None] * 10 and written[29]["key 1"] == 29


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--column", "firm"], "The columns are 'no', 'Name', 'note'"),
        (["--column", "Name", "--threshold", "2"], "from 0 to 1"),
        (["--column", "Name", "--format", "nif"], "--format"),
        (["--column", "Name", "-o", "matched.xls"], "its name gives no format"),
        (["--column", "Name", "-o", "table.csv"], "also an input"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(model, table, cli, monkeypatch, arguments, message):
    monkeypatch.chdir(table.parent)
    outcome = cli("match", model, table, *arguments)
    assert outcome.code and message in outcome.err and table.read_text(encoding="utf-8") == TABLE
