"""Output formats, read back by other libraries."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pynif
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.errors import InputError, SettingsError
from homonym.formats.annotations.nif import parse_turtle, to_turtle
from homonym.formats.documents import read, write
from homonym.formats.entities import read_entities
from homonym.formats.locators import context, on_one_line
from homonym.formats.predictions import read_predictions
from homonym.formats.results import Results
from homonym.formats.writers import write_records
from homonym.verbs.convert import convert
from homonym.verbs.evaluate import evaluate
from tests.formats.saving import save

pytestmark = pytest.mark.usefixtures("scratch_folder")

TITLE = '"Vellin?" 50% A+B/C & Söhne'
RANKING = [{"entity": TITLE, "score": 0.75}, {"entity": None, "score": 0.25}]
EXPLANATION = [{"signal": "context", "weight": 1.5, "words": [{"word": "port", "weight": 1.5}]}]
DOCUMENTS = [
    {
        "id": "a 1",
        "text": "🚀 Vellin\r\n=1+1 <b>Tamm",
        "mentions": [
            {"start": 2, "end": 8, "entity": TITLE, "score": 0.75, "ranking": RANKING, "explanation": EXPLANATION},
            {"start": 10, "end": 14, "entity": None, "score": 0.5},
            {"start": 15, "end": 22, "entity": None, "score": 1, "cluster": "new:1", "cluster_score": 0.25},
        ],
    },
    {"id": 2, "text": "NILFS", "mentions": [{"start": 0, "end": 5, "entity": "NILFS"}]},
    {"id": "empty", "text": "", "mentions": []},
]
ROWS = [
    ["a 1", 2, 8, "Vellin", TITLE, 0.75, None, None],
    ["a 1", 10, 14, "=1+1", None, 0.5, None, None],
    ["a 1", 15, 22, "<b>Tamm", None, 1.0, "new:1", 0.25],
    ["2", 0, 5, "NILFS", "NILFS", None, None, None],
]
HEADER = ["document", "start", "end", "text", "entity", "score", "cluster", "cluster_score"]


def rows_of(frame):
    return frame[HEADER].astype(object).where(frame[HEADER].notna(), None).to_numpy().tolist()


def test_the_name_chooses_the_format_unless_it_is_given():
    for name, format in (("a.jsonl.gz", None), ("a.JSON", None), ("a.csv", "jsonl")):
        convert(DOCUMENTS, name, format=format)
    assert gzip.decompress(Path("a.jsonl.gz").read_bytes()) == Path("a.csv").read_bytes()
    assert [json.loads(line) for line in Path("a.csv").read_bytes().splitlines()] == DOCUMENTS
    assert json.loads(Path("a.JSON").read_bytes()) == DOCUMENTS
    with pytest.raises(SettingsError, match="--format pdf"):
        write(DOCUMENTS, "a", format="pdf")


def test_csv_has_a_row_per_mention_and_no_formula():
    write(DOCUMENTS, "a.csv")
    with Path("a.csv").open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    assert header == [*HEADER, "ranking", "explanation", "entity_name", "context"]
    assert rows[0][:8] == ["a 1", "2", "8", "Vellin", TITLE, "0.75", "", ""]
    assert [json.loads(cell) for cell in rows[0][8:10]] == [RANKING, EXPLANATION]
    assert [row[3] for row in rows] == ["Vellin", "'=1+1", "<b>Tamm", "NILFS"]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_a_table_has_the_entity_the_place_and_columns_that_only_a_late_mention_brings(name):
    text = "word " * 30 + "met\x00\nOrsa Tamm there. " + "more " * 30
    fields = {"Party": "=1+1", "ID": "7", "Score": "high", "entity_Score": "low"}
    linked = {"start": 155, "end": 164, "entity": "t", "entity_name": "Tamm, Orsa", "entity_fields": fields}
    pages = [{"start": 0, "page": 4}, {"start": 155, "page": 5}, {"start": 160, "page": 6}]
    late = {"id": "z", "text": text, "pages": pages, "subject": "Re: glass"}
    late["mentions"] = [linked | {"type": "PER", "entity_type": "senator"}]
    write([*[DOCUMENTS[2]] * 1001, DOCUMENTS[1] | {"pages": "12-15"}, late], name)
    frame = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[name[2:]](name)
    assert list(frame)[:8] == HEADER
    assert {key: str(cell).removesuffix(".0") for key, cell in list(frame.iloc[1].items())[8:]} == {
        "type": "PER",
        "entity_name": "Tamm, Orsa",
        "entity_type": "senator",
        "page": "5",
        "context": "…" + "word " * 10 + "met Orsa Tamm there. " + "more " * 9 + "more…",
        "subject": "Re: glass",
        "Party": "'=1+1" if name == "a.csv" else "=1+1",
        "entity_ID": "7",
        "entity_entity_Score": "high",
        "entity_Score": "low",
    }
    *_, read_back = read_predictions(name)
    assert read_back.record["mentions"] == [{"start": 155, "end": 164, "entity": "t", "score": None, "cluster": None}]
    assert Results([late]).to_pandas().iloc[0][["page", "Party"]].tolist() == [5, "=1+1"]


@given(st.text("ab 字\n\x00", min_size=1, max_size=200), st.data())
def test_a_context_holds_its_mention(text, data):
    text = "a few words " * data.draw(st.integers(0, 7)) + text + " and more" * data.draw(st.integers(0, 9))
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, min(len(text), start + 200)))
    assert on_one_line(text[start:end]) in context(text, start, end)


def test_a_table_of_mentions_is_not_mistaken_for_documents():
    write(DOCUMENTS, "a.csv")
    with pytest.raises(InputError, match="only the mentions"):
        list(read("a.csv"))


TABLES = ["a.csv", "a.tsv", "a.xlsx", "a.parquet", "a.csv.gz"]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_of_mentions_is_read_back_as_a_prediction(name):
    odd = {"id": "-7", "text": "a\tb", "mentions": [{"start": 0, "end": 3, "entity": "'=x", "score": 0.125}]}
    write([*DOCUMENTS, odd], name)
    keys = ("start", "end", "entity", "score", "cluster")
    assert [located.record for located in read_predictions(name)] == [
        {"id": str(document["id"]), "mentions": [{key: m.get(key) for key in keys} for m in document["mentions"]]}
        for document in (*DOCUMENTS[:2], odd)
    ]


def test_a_prediction_may_be_sorted_in_a_spreadsheet_or_hold_whole_documents():
    save("a.csv", "My links\ndocument;start;end;text;entity;score\na;0;1;x;X;0,125\nb;0;1;x;;1\na;2;3;y;Y;1\n")
    first, _ = (located.record for located in read_predictions("a.csv"))
    assert [(mention["entity"], mention["score"]) for mention in first["mentions"]] == [("X", 0.125), ("Y", 1)]
    save("b.csv", "id,text,start,end,entity\na,In Vellin,3,9,V\n")
    assert [located.record for located in read_predictions("b.csv")] == list(read("b.csv"))
    with pytest.raises(InputError, match="line 2: a mention needs"):
        list(read_predictions(save("c.csv", "document,start,end,entity\na,4,2,V\n")))


def test_neleval_is_refused_as_input_with_the_reason():
    write(DOCUMENTS, "a.tsv", format="neleval")
    with pytest.raises(InputError, match="neleval's format, which has no texts"):
        list(read_predictions("a.tsv"))


@pytest.mark.parametrize("name", [*TABLES, "a.json", "a.jsonl"])
def test_records_are_written_as_the_name_says_and_read_back(name):
    first = {"id": "-1", "name": "@tamm", "aliases": ["Tamm, O.", "a|b"], "links": [], "popularity": 2}
    records = [first, {"id": "007", "remove": True}, {"id": "x", "merge_into": "-1"}]
    write_records(records, name)
    assert [located.record for located in read_entities(name, edits=True)] == records
    assert Path(name).read_bytes().startswith(b'{"') == (name == "a.jsonl")


def test_a_workbook_has_no_formula():
    write(DOCUMENTS, "a.xlsx")
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert [list(row[:8]) for row in sheet.values] == [HEADER, *ROWS]
    assert sheet["D3"].data_type == "s"


@pytest.mark.parametrize("name", ["a.parquet", "a.parquet.gz"])
def test_parquet_has_a_row_per_mention(name):
    write(DOCUMENTS, name)
    with (gzip.open if name.endswith("gz") else open)(name, "rb") as stream:
        assert rows_of(pd.read_parquet(stream)) == ROWS


def test_neleval_has_inclusive_ends_and_a_nil_id_per_cluster(cli):
    write(DOCUMENTS, "a.jsonl")
    assert cli("convert", "a.jsonl", "--format", "neleval").out.splitlines() == [
        'a_1\t2\t7\t"Vellin?"_50%_A+B/C_&_Söhne\t0.75\tNA',
        "a_1\t10\t13\tNIL2\t0.5\tNA",
        "a_1\t15\t21\tNIL_new:1\t1\tNA",
        "2\t0\t4\tkb:NILFS\t1.0\tNA",
    ]


def test_another_library_reads_our_nif():
    write(DOCUMENTS[:1], "a.ttl", iri_prefix="http://dbpedia.org/resource/")
    (context,) = pynif.NIFCollection.loads(Path("a.ttl").read_text("utf-8"), format="turtle").contexts
    assert context.mention == DOCUMENTS[0]["text"]
    first = min(context.phrases, key=lambda phrase: phrase.beginIndex)
    assert (first.beginIndex, first.endIndex, first.mention, first.score) == (2, 8, "Vellin", 0.75)
    assert first.taIdentRef == "http://dbpedia.org/resource/%22Vellin%3F%22_50%25_A+B/C_&_Söhne"


def test_nif_repeats_the_context_that_it_was_given():
    document = {"uri": "http://example.org/request_1#char=0,5", **DOCUMENTS[1]}
    (back,) = parse_turtle(to_turtle([document], lambda entity: f"http://example.org/kb/{entity}"))
    assert back["uri"] == document["uri"]
    assert back["mentions"] == [{"start": 0, "end": 5, "text": "NILFS", "entity": "http://example.org/kb/NILFS"}]


@given(st.text(min_size=1), st.text(min_size=1), st.text(min_size=1), st.data())
def test_nif_keeps_any_text_id_and_span(identifier, text, entity, data):
    labels = [{"entity": entity}, {"entity": None}, {"entity": None, "cluster": entity}, {}]
    starts = sorted(data.draw(st.lists(st.integers(0, len(text) - 1), min_size=4, max_size=4)))
    mentions = [{"start": at, "end": len(text), "text": text[at:], **labels[n]} for n, at in enumerate(starts)]
    (back,) = parse_turtle(to_turtle([{"id": identifier, "text": text, "mentions": mentions}]))
    assert (back["id"], back["text"], back["mentions"]) == (identifier, text, mentions)


def test_numpy_numbers_are_written_as_numbers():
    write([{"text": "a", "weight": np.float32(0.5)}], "a")
    assert Path("a").read_text() == '{"text":"a","weight":0.5}\n'


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet", "a.ttl"])
def test_a_failed_write_leaves_the_old_file(name):
    with pytest.raises(InputError, match="surrogate"):
        write([*DOCUMENTS, {"id": "x", "text": "\ud83d", "mentions": [{"start": 0, "end": 1}]}], save(name, "old"))
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_results_become_a_data_frame():
    frame = Results(DOCUMENTS).to_pandas()
    assert rows_of(frame) == [*ROWS[:3], [2, *ROWS[3][1:]]]
    assert frame["ranking"][0] == RANKING
    assert list(Results().to_pandas().columns) == HEADER


def test_results_show_markup_as_text_and_stay_short():
    html = Results(DOCUMENTS * 1000)._repr_html_()
    assert "&lt;b&gt;Tamm" in html
    assert "<b>Tamm" not in html
    assert "3,000 documents, 4,000 mentions" in html
    assert html.count("<mark") == 15


def test_results_show_names_and_keep_ids_for_the_tooltip():
    mentions = [{"entity": "p7", "entity_name": "Orsa Tamm"}, {"entity": None, "cluster": "new:1f"}]
    html = Results([{"text": "Tamm", "mentions": [{"start": 0, "end": 4} | each for each in mentions]}])._repr_html_()
    assert "<b>Orsa Tamm</b>" in html and "<b>new</b>" in html and 'title="p7"' in html and 'title="new:1f"' in html


def test_a_dash_is_standard_output_as_a_path_too(capsys):
    write_records([{"id": "a"}], Path("-"))
    assert (capsys.readouterr().out, list(Path().iterdir())) == ('{"id":"a"}\n', [])


def test_a_score_too_large_for_a_float_breaks_nothing():
    huge = [{"id": "a", "text": "V", "mentions": [{"start": 0, "end": 1, "entity": "V", "score": 10**400}]}]
    assert "<mark" in Results(huge)._repr_html_()
    for refuse in (lambda: write(huge, "a.csv"), lambda: evaluate(huge, huge)):
        with pytest.raises(InputError, match="must be a number"):
            refuse()
