"""JSON, text files and folders, as people save them."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.errors import HomonymWarning, InputError, SettingsError
from homonym.formats import jsonl, source
from homonym.formats.documents import ReadOptions, read, read_located, total_size
from homonym.storage.files import check_input, refuse_to_overwrite
from tests.formats.saving import save

DOCUMENTS = [
    {"id": "007", "text": "Café in Vellin, für Söhne", "mentions": [{"start": 8, "end": 14, "entity": "V"}], "x": [1]},
    {"id": 2, "text": "Orsa Tamm rowed."},
]
LINES = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS)

SAVED = {
    "clean": LINES.encode(),
    "bom": LINES.encode("utf-8-sig"),
    "joined with boms": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(keepends=True)),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 without a bom": LINES.encode("utf-16-be"),
    "utf-32": LINES.encode("utf-32"),
    "crlf and empty lines": LINES.replace("\n", "\r\n \r\n").encode(),
    "cr": LINES.replace("\n", "\r").encode(),
    "array": json.dumps(DOCUMENTS).encode(),
    "indented array": json.dumps(DOCUMENTS, indent=2).encode("utf-16"),
    "indented objects": "\n".join(json.dumps(document, indent=2) for document in DOCUMENTS).encode(),
    "offsets as text and floats": LINES.replace(": 8", ': "8"').replace(": 14", ": 14.0").encode(),
    "gzip": gzip.compress(LINES.encode()),
    "bzip2": bz2.compress(LINES.encode()),
    "xz": lzma.compress(LINES.encode("utf-16")),
}


pytestmark = pytest.mark.usefixtures("scratch_folder")


@pytest.mark.parametrize("way", SAVED)
def test_json_reads_the_same_however_it_was_saved(way):
    assert list(read(save("nameless", SAVED[way]))) == DOCUMENTS


@pytest.mark.parametrize("way", ["clean", "utf-16", "array", "gzip"])
def test_standard_input_is_read_like_a_file(way, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(SAVED[way]))))
    assert list(read(Path("-"))) == DOCUMENTS


def test_windows_1252_is_read_with_a_warning():
    with pytest.warns(HomonymWarning, match="Windows-1252.*--encoding"):
        assert list(read(save("a.jsonl", LINES.encode("cp1252")))) == DOCUMENTS


def test_a_named_encoding_is_used():
    (document,) = read(save("a.txt", "Веллин".encode("cp1251")), options=ReadOptions(encoding="cp1251"))
    assert document["text"] == "Веллин"


def test_a_stray_byte_in_utf8_spoils_only_its_record():
    with pytest.raises(InputError, match=r"line 3: the text is not valid UTF-8.*--encoding"):
        list(read(save("a.jsonl", LINES.encode() + b'{"text": "\xe9"}\n')))


def test_utf16_may_have_a_character_across_the_end_of_the_sample():
    text = "a" * (source.MEGABYTE // 2 - 2) + "🚀 Vellin"
    assert next(read(save("a.txt", text.encode("utf-16"))))["text"] == text


def test_nan_is_a_missing_value():
    assert next(read(save("a.jsonl", '{"id": "a", "text": "NaN", "year": NaN}'))) == {
        "id": "a",
        "text": "NaN",
        "year": None,
    }


@pytest.mark.parametrize(
    "text",
    ["a\r\nb\r\nVellin", "[1] Vellin won.", "{Vellin} won", "Hello, text, and more\nof it.", "<b>Vellin</b>", ""],
)
def test_a_text_file_is_one_unchanged_document(text):
    assert list(read(save("note.txt", text))) == [{"id": "note.txt", "text": text}]


def test_lines_can_be_documents():
    documents = read(save("a.txt", "one\r\n\r\ntwo"), options=ReadOptions(input_format="lines"))
    assert [document["text"] for document in documents] == ["one", "two"]


def test_folders_are_read_in_order_and_files_of_one_name_get_two_ids():
    for name in ("x/b.txt", "x/a/c.txt", "x/.hidden", "x/Thumbs.db", "y/b.txt"):
        save(name, "Vellin")
    Path("x/a/circle").symlink_to(Path("x").resolve())
    assert [document["id"] for document in read(["x", "y"])] == ["a/c.txt", "b.txt", "y/b.txt"]


def test_made_up_ids_are_distinct_and_do_not_depend_on_the_file():
    records = [{"text": "Vellin"}, {"text": "Vellin"}]
    ids = [document["id"] for document in read(records)]
    assert len(set(ids)) == 2
    assert ids == [document["id"] for document in read(save("a.json", json.dumps(records)))]
    assert next(read({"text": "another run"}))["id"] not in ids
    assert records[0] == {"text": "Vellin"}


def test_keys_can_be_named():
    options = ReadOptions(text_column="body", id_column="n")
    assert list(read(save("a.jsonl", '{"n": "1", "body": "x"}'), options=options)) == [{"id": "1", "text": "x"}]
    with pytest.raises(InputError, match="--text-column"):
        list(read("a.jsonl"))


def test_numpy_offsets_become_whole_numbers():
    (document,) = read({"text": "Vellin", "mentions": [{"start": np.int64(0), "end": np.int32(6)}]})
    assert json.dumps(document["mentions"]) == '[{"start": 0, "end": 6}]'


@given(st.text(), st.text(min_size=1), st.sampled_from([("utf-16", "utf-16-le", 2), ("utf-8", "utf-8", 1)]))
def test_offsets_in_other_units_become_code_points(before, name, unit):
    flag, codec, size = unit
    start, end = (len(text.encode(codec)) // size for text in (before, before + name))
    (document,) = read(
        {"text": before + name, "mentions": [{"start": start, "end": end}]}, options=ReadOptions(offsets=flag)
    )
    assert document["mentions"] == [{"start": len(before), "end": len(before + name)}]


def test_offsets_in_the_wrong_unit_are_noticed():
    document = {"text": "🚀🚀 Vellin won", "mentions": [{"start": 5, "end": 11, "text": "Vellin"}]}
    with pytest.warns(HomonymWarning, match="1 mention .*'llin w', not 'Vellin'.*--offsets"):
        list(read(document))
    with pytest.raises(InputError, match="inside a character"):
        list(read(document, options=ReadOptions(offsets="utf-8")))


def test_progress_adds_up_to_the_stored_size():
    inputs = [save("a.gz", SAVED["gzip"]), save("big.jsonl", LINES * 9000), Path(save("x/a.txt", "Vellin")).parent]
    steps = []
    for _ in read_located(inputs, None, steps.append):
        pass
    assert sum(steps) == total_size(inputs) == len(SAVED["gzip"]) + 9000 * len(SAVED["clean"]) + 6
    assert len(steps) > 3


def test_total_size_leaves_an_iterator_unread():
    documents = iter(DOCUMENTS)
    assert total_size(documents) is None
    assert list(documents) == DOCUMENTS


BAD_LINES = [
    "{broken",
    "[1]",
    '{"text": 3}',
    '{"text": "a", "id": []}',
    '{"text": "a", "mentions": [{"start": 0, "end": 9}]}',
    '{"text": "\\ud83d"}',
    '{"x": ' + "[" * 100_000,
]


@pytest.mark.parametrize("line", BAD_LINES, ids=lambda line: line[:20])
def test_a_bad_record_is_one_message_and_leaves_the_output_alone(line, cli):
    outcome = cli("convert", save("a.jsonl", LINES + line), "-o", save("out.jsonl", "old"))
    assert outcome.code == 2
    assert outcome.err.startswith("Error: a.jsonl, line 3: ")
    assert "--skip-bad" in outcome.err
    assert Path("out.jsonl").read_text() == "old"


def test_skip_bad_sets_records_aside_with_a_count(cli):
    outcome = cli("convert", save("a.jsonl", "\n".join([*BAD_LINES, LINES])), "--skip-bad", "bad.jsonl")
    assert [json.loads(line) for line in outcome.out.splitlines()] == DOCUMENTS
    assert "Set 7 bad records aside in bad.jsonl" in outcome.err
    aside = [json.loads(line) for line in Path("bad.jsonl").read_bytes().splitlines()]
    assert [record["place"] for record in aside] == [f"a.jsonl, line {number}" for number in range(1, 8)]
    assert (aside[0]["record"], aside[2]["record"]) == ("{broken", {"text": 3})


def test_reads_of_one_run_share_the_file_and_the_next_run_replaces_it():
    options = ReadOptions(skip_bad="bad")
    with pytest.warns(HomonymWarning):
        for name in ("a.jsonl", "b.jsonl", "a.jsonl"):
            list(read(save(name, "{broken"), options=options))
    assert len(Path("bad").read_bytes().splitlines()) == 2
    list(read(DOCUMENTS, options=ReadOptions(skip_bad="bad")))
    assert Path("bad").read_bytes() == b""


def test_skip_bad_goes_past_a_file_that_is_not_text():
    save("x/a.png", b"\x89PNG")
    save("x/b.txt", "Vellin")
    with pytest.warns(HomonymWarning, match="a.png: is not text"):
        assert [document["id"] for document in read("x", options=ReadOptions(skip_bad="bad"))] == ["b.txt"]


def test_no_flag_replaces_an_input(cli):
    save("a.jsonl", LINES)
    save("b.jsonl", LINES)
    assert cli("convert", "--skip-bad", "a.jsonl", "b.jsonl").code == 2
    assert cli("convert", "a.jsonl", "-o", "a.jsonl").code == 2
    assert cli("convert", "a.jsonl", "-o", "new", "--skip-bad", "new").code == 2
    assert Path("a.jsonl").read_bytes() == SAVED["clean"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAVED["gzip"][:-20], "truncated"),
        (SAVED["array"][:-20], "truncated"),
        (b'[\n{"text": "a"},\n{"text" "b"}]', "line 3: the JSON is malformed"),
        (gzip.compress(b"\n" * 10) + bytes(5) + b"junk", "damaged"),
    ],
)
def test_a_broken_file_names_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        list(read(save("a.json", content)))


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_RECORD", 1000)
    with pytest.raises(InputError, match="line 3: is longer than the limit"):
        list(read(save("a.jsonl", LINES + json.dumps({"text": "a" * 1000}))))


def test_a_file_that_expands_without_measure_is_refused():
    with pytest.raises(InputError, match="expands to over 1,000 times"):
        list(read(save("a.jsonl.bz2", bz2.compress(b" " * (4 << 20)) * 100)))


@pytest.mark.parametrize(
    "setting", [{"encoding": "hex"}, {"delimiter": ";;"}, {"offsets": "words"}, {"input_format": "png"}]
)
def test_settings_that_cannot_work_name_their_flag(setting):
    with pytest.raises(SettingsError, match="--" + next(iter(setting)).replace("_", "-")):
        ReadOptions(**setting)


def test_json_lines_import_no_heavy_library():
    heavy = {"chardet", "openpyxl", "rdflib", "pyarrow", "spacy", "pandas", "defusedxml", "jinja2", "lxml", "pypdfium2"}
    program = "import sys; from homonym.formats.documents import *; write(read('a.jsonl'), 'b'); print(*sys.modules)"
    save("a.jsonl", LINES)
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert heavy & set(imported.split()) == set()


@pytest.mark.parametrize("text", ["Anna wrote to Carl.", "x" * 300, "A\0 b"])
def test_a_text_in_place_of_a_path_is_recognised(text):
    with pytest.raises(InputError, match="pass --text"):
        check_input(text)
    with pytest.raises(InputError, match="Check the path"):
        check_input("my letters.txt")
    refuse_to_overwrite(save("out", ""), [text])
