"""Entities and documents from CSV, TSV, xlsx and Parquet."""

import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.apps.cli.reading import parse_columns
from homonym.errors import HomonymWarning, InputError, SettingsError
from homonym.formats.documents import ReadOptions, read
from homonym.formats.entities import read_entities
from homonym.formats.source import open_source
from homonym.formats.tabular.xlsx import read_xlsx
from tests.formats.saving import save

pytestmark = pytest.mark.usefixtures("scratch_folder")

ROWS = [
    ["id", "name", "aliases", "description", "popularity", "links", "shelf"],
    ["007", "Vellín", "Vellin City|V; the port", 'A port, "old"\nand wet', "12500", "012", "A"],
    ["012", "Ysolde Brack", "Brack, Y.", "", "", "", ""],
]
ENTITIES = [
    {
        **{"id": "007", "name": "Vellín", "aliases": ["Vellin City", "V; the port"], "links": ["012"]},
        **{"popularity": 12500, "description": 'A port, "old"\nand wet', "fields": {"shelf": "A"}},
    },
    {"id": "012", "name": "Ysolde Brack", "aliases": ["Brack, Y."], "links": [], "popularity": 0},
]


def table(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def entities(inputs, columns=None, edits=False, **options):
    return [located.record for located in read_entities(inputs, ReadOptions(**options), columns, edits=edits)]


SAVED = {
    "clean": table(ROWS),
    "bom": table(ROWS).encode("utf-8-sig"),
    "unicode text": table(ROWS, delimiter="\t").encode("utf-16"),
    "semicolons": table(ROWS, delimiter=";"),
    "excel's hint": "sep=;\r\n" + table(ROWS, delimiter=";"),
    "title and empty rows": table([["Names, as of May"], ["Type", "people"], [], ROWS[0], [""] * 7, *ROWS[1:], []]),
    "own headers": table(
        [[" QID", "Pref. Label ", "Also known as", "BIO", "Frequency", "Related", "shelf"], *ROWS[1:]]
    ),
    "joined files": table([*ROWS[:2], ROWS[0], ROWS[2]]),
    "short rows": table([*ROWS[:2], ROWS[2][:3]]),
    "json": json.dumps(ENTITIES),
}


@pytest.mark.parametrize("way", SAVED)
def test_entities_read_the_same_however_they_were_saved(way):
    assert entities(save("nameless", SAVED[way])) == ENTITIES


def test_a_workbook_reads_as_its_author_saw_it():
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Names")
    for row in [["Our names"], [], ROWS[0], [7, *ROWS[1][1:4], 12500.0, *ROWS[1][5:]], ROWS[2]]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save("a.xlsx")
    with pytest.warns(HomonymWarning, match="A sheet is left out.*'Sheet'"):
        assert entities("a.xlsx") == ENTITIES


def test_parquet_and_data_frames_keep_their_lists():
    frame = pd.DataFrame(ENTITIES)
    frame.to_parquet("a.parquet")
    assert entities("a.parquet") == entities(frame) == entities(pd.read_parquet("a.parquet")) == ENTITIES
    assert entities(save("a.csv", frame.to_csv(index=False))) == ENTITIES


def test_columns_can_be_named_or_numbered():
    save("a.csv", "Kennung,Bezeichnung,name\n1,Vellin,x\n")
    (entity,) = entities("a.csv", parse_columns(["name=bezeichnung", "id=Kennung"]))
    assert (entity["id"], entity["name"], entity["fields"]["name 3"]) == ("1", "Vellin", "x")
    assert [e["name"] for e in entities(save("b.csv", "x,Vellin\ny,Brack\n"), {"name": "2"})] == ["Vellin", "Brack"]
    assert entities({"k": 1, "n": "Vellin"}, {"id": "k", "name": "n"})[0]["id"] == "1"
    with pytest.raises(SettingsError, match="no field 'colour'"):
        entities("a.csv", {"colour": "x"})
    with pytest.raises(InputError, match="no column 'Titel'"):
        entities("a.csv", {"name": "Titel"})


def test_a_column_named_for_json_must_exist():
    with pytest.raises(InputError, match="no record has the key 'nr'"):
        entities(save("a.jsonl", '{"n": 1, "name": "Vellin"}'), {"id": "nr"})


def test_the_name_stands_in_for_a_missing_id():
    assert [entity["id"] for entity in entities(save("a.csv", "Name\nBrack, Ysolde\nVellin\n"))] == [
        "Brack, Ysolde",
        "Vellin",
    ]
    assert entities(save("b.csv", "Company ID,Company name\n1,Kestrel Works\n"))[0]["id"] == "1"


def test_columns_that_were_not_recognised_are_named(capsys, monkeypatch):
    monkeypatch.setattr("homonym.runtime.progress._enabled", True)
    entities(save("a.csv", "Nr,Name,Spellings\n1,Vellin,Velin\n"))
    assert (
        "names serve as ids; context: 'Nr', 'Spellings'. For other ids, pass --columns id=Nr" in capsys.readouterr().err
    )


def test_a_table_without_a_header_keeps_its_first_row():
    with pytest.warns(HomonymWarning, match="no header"):
        first, _ = entities(save("a.csv", '"Q1","Orsa Tamm","A rower"\n"Q22","Vellin","Name"\n'))
    assert (first["id"], first["name"], first["description"]) == ("Q1", "Orsa Tamm", "A rower")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Kennung,Bezeichnung\n1,Vellin\n2,Brack\n", "'Kennung', 'Bezeichnung'.\nPass --columns name="),
        ("id,label,title\n1,a,b\n", "both 'label' and 'title'.*--columns name="),
        ("id,name\n1,Brack, Ysolde\n", "line 2: the row has 3 cells"),
        ('id,name\n1,"Vellin\n2,Brack\n', "line 2: a quote opens a cell"),
        ("id;name;popularity\n1;Vellin;1.234\n", "line 2: .*decimal mark or a thousands"),
        ("id,name,popularity\n1,Vellin,high\n", "line 2: the popularity 'high' must be a number"),
        ("id,name\n1.23457E+11,Vellin\n", "line 2: .*spreadsheet has rounded"),
        (b"PK\x03\x04junk", "is damaged or truncated"),
        (b"PAR1junk", "cannot be read as Parquet"),
        (b"\xd0\xcf\x11\xe0junk", "is not text"),
    ],
)
def test_a_doubtful_table_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        entities(save("a.csv", content))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1,234", "1.234.567"], [1.234, 1234567]),
        (["1 234", "1,234.5", "n/a", "0.125"], [1234, 1234.5, 0, 0.125]),
    ],
)
def test_a_column_gives_its_decimal_mark_away(cells, numbers):
    save("a.csv", table([["name", "popularity"], *enumerate(cells)], delimiter=";"))
    assert [entity["popularity"] for entity in entities("a.csv")] == numbers


def test_commas_separate_aliases_only_where_nothing_else_does():
    save("a.csv", table([["name", "aliases"], ["Kestrel Works", "KW, Kestrel"], ["Ysolde Brack", "Brack, Ysolde"]]))
    with pytest.warns(HomonymWarning, match="--list-separator"):
        assert [entity["aliases"] for entity in entities("a.csv")] == [["KW", "Kestrel"], ["Brack, Ysolde"]]
    assert entities("a.csv", list_separator="|")[0]["aliases"] == ["KW, Kestrel"]


def test_duplicates_and_nameless_rows_are_counted_with_their_lines():
    save("a.csv", 'id,name\n1,"Port\nVellin"\n2,\n1,Brack\n3,Tamm\n')
    with pytest.raises(InputError, match=r"(?s)line 4: .*no name.*line 5: duplicate id '1'.*line 2.*2 bad records"):
        entities("a.csv")
    with pytest.warns(HomonymWarning, match="2 bad records"):
        assert [entity["id"] for entity in entities("a.csv", skip_bad="bad")] == ["1", "3"]
    assert len(Path("bad").read_bytes().splitlines()) == 2


def test_edits_need_no_name():
    expected = [{"id": "1", "remove": True}, {"id": "2", "merge_into": "3"}]
    assert entities(save("a.csv", "ID,Remove,Merge into\n1,TRUE,\n2,,3\n"), edits=True) == expected
    assert entities(expected, edits=True) == expected
    with pytest.raises(InputError, match="no name"):
        entities(expected)
    with pytest.raises(InputError, match="merged into itself"):
        entities({"id": "1", "merge_into": "1"}, edits=True)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_row_is_a_document(name):
    save(name, 'Export\n\nDoc ID;Body;Year\n001;"a\r\nb; Vellin";1950\n002;;\n')
    assert list(read(name)) == [{"id": "001", "text": "a\r\nb; Vellin", "Year": "1950"}, {"id": "002", "text": ""}]


def test_the_text_column_can_be_named():
    save("a.csv", "abstract,body\nx,y\n")
    with pytest.raises(InputError, match="--text-column"):
        list(read("a.csv"))
    assert next(read("a.csv", options=ReadOptions(text_column="Abstract")))["text"] == "x"


def test_quotes_in_unquoted_tsv_are_text():
    assert next(read(save("a.tsv", 'id\ttext\n1\t"Vellin?" he said\n')))["text"] == '"Vellin?" he said'


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")).filter(str.strip), min_size=1))
def test_any_text_survives_csv(texts):
    for delimiter in ",;\t":
        save("a.csv", table([["id", "text"], *enumerate(texts)], delimiter=delimiter))
        assert [document["text"] for document in read("a.csv")] == texts


def test_rows_with_spans_are_a_documents_mentions():
    save("a.csv", "id,text,start,end,entity\na,Tamm in Vellin,0,4,NIL\na,Tamm in Vellin,8,14,V\nb,Tamm,0,4,\nc,No,,,\n")
    assert [document["mentions"] for document in read("a.csv")] == [
        [{"start": 0, "end": 4, "entity": None}, {"start": 8, "end": 14, "entity": "V"}],
        [{"start": 0, "end": 4}],
        [],
    ]
    assert "mentions" not in next(read(save("b.csv", "text,start,end\nTamm rowed,0,4\n")))


def test_nested_columns_and_fields():
    document = {"id": "a", "text": "Vellin", "mentions": [{"start": 0, "end": 6}], "fields": {"venue": "x"}}
    pd.DataFrame([document] * 2).to_parquet("a.parquet")
    save("a.csv", table([list(document), ["a", "Vellin", json.dumps(document["mentions"]), '{"venue": "x"}']]))
    assert list(read(["a.parquet", "a.csv"])) == [document] * 3


def test_a_workbook_expands_no_xml_entity():
    pd.DataFrame({"text": ["SLOT"]}).to_excel("plain.xlsx", index=False)
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("a.xlsx", "w") as changed:
        for name in plain.namelist():
            content = plain.read(name)
            declaration = b'<!DOCTYPE x [<!ENTITY e "Vellin">]>' if b"SLOT" in content else b""
            changed.writestr(name, declaration + content.replace(b"SLOT", b"&e;"))
    with pytest.raises(InputError, match="cannot be read as an xlsx"):
        list(read("a.xlsx"))


def test_a_cluster_column_labels_each_mention():
    save("a.csv", "id,text,start,end,Cluster\na,Tamm in Vellin,0,4,01\na,Tamm in Vellin,8,14,\n")
    mentions = [{"start": 0, "end": 4, "cluster": "01"}, {"start": 8, "end": 14}]
    assert list(read("a.csv")) == [{"id": "a", "text": "Tamm in Vellin", "mentions": mentions}]


def test_parquet_with_unmarked_strings_and_a_frame_read_from_it():
    mentions = [{"start": 0, "end": 3, "candidates": ["Z"]}]
    document = {"id": "a", "text": "Zoë", "mentions": mentions, "fields": {"authors": ["x", "y"]}}
    pd.DataFrame([document]).to_parquet("a.parquet")
    pd.DataFrame([document | {"text": "Zoë".encode()}]).to_parquet("b.parquet")
    assert list(read("b.parquet")) == list(read(pd.read_parquet("a.parquet"))) == [document]


@pytest.mark.parametrize("field", ["id", "name", "aliases", "description", "shelf"])
def test_an_entity_with_half_a_surrogate_pair_is_refused(field):
    with pytest.raises(InputError, match=r"entity 1: .* half of a surrogate pair"):
        list(read_entities({"name": "Vellin", field: "Sarn \ud83d"}))


@pytest.mark.parametrize("stray", ["XFD1", "XFD2", "KA3", "XFD1048576"])
def test_a_stray_cell_far_from_the_table_is_left_out_with_a_warning(stray):
    book = openpyxl.Workbook()
    for number, row in enumerate(ROWS, 1):
        book.active.append(row)
        book.active[f"XFC{number}"].number_format = "0.00"
    book.active[stray] = "x"
    book.save("a.xlsx")
    with pytest.warns(HomonymWarning, match=f"cell {stray} "):
        assert [each.record for each in read_entities("a.xlsx")] == ENTITIES
    with pytest.warns(HomonymWarning), open_source("a.xlsx", ReadOptions()) as source:
        assert sum(1 + len(row.cells) for sheet in read_xlsx(source) for row in sheet.rows) < 11_000


def test_a_wide_table_is_read_whole():
    book = openpyxl.Workbook()
    book.active.append([*(f"c{column}" for column in range(600)), "text"])
    book.active.append([*[None] * 600, "Vellin"])
    book.save("a.xlsx")
    assert [document["text"] for document in read("a.xlsx")] == ["Vellin"]
