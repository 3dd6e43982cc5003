"""Workers that read pieces of the inputs give what one reader gives: batches, ids, messages and bad records."""

import contextlib
import gzip
import json
import tempfile
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homonym
from homonym.formats.batches import pieces
from homonym.formats.batches.reading import read_documents, read_entity_batches
from homonym.runtime import outputs
from homonym.runtime.threads import Threads
from tests.formats.prose.making import mail, pdf
from tests.runtime.scale.runs import counting_writes


class Remote(Threads):
    remote = True


DOCUMENT_LINES = [
    *(b'{"text": "Sarn \xc3\xa9"}', b'{"id": 4, "text": "Vellin"}', b'{"text": "%s"}' % (b"long " * 60)),
    b'{"text": "Sarn", "mentions": [{"start": 0, "end": 2, "text": "Ve"}]}',
    b'{"text": "Sarn", "spans": [], "answer": "reject", "_task_hash": 1}',
    *(b"", b"  ", b'\xef\xbb\xbf{"text": "joined"}', b'{"id": [1], "text": "x"}', b'{"text": 3}', b'{"t\xe9xt', b"[{"),
]
ENTITY_LINES = [
    *(b'{"id": "%d", "name": "Sarn", "aliases": "a|b"}' % number for number in range(9)),
    *(b'{"label": "Vellin", "Title": "The Vellin"}', b'{"id": "3"}', b"", b"{"),
]


def files(lines):
    content = st.tuples(st.lists(st.sampled_from(lines), max_size=12), st.sampled_from([b"\n", b"\r\n"]))
    kinds = st.sampled_from(["relative", "absolute", "gzip", "utf-16", "record"])
    return st.lists(st.tuples(content.map(lambda drawn: drawn[1].join(drawn[0])), kinds), min_size=1, max_size=3)


def saved(drawn):
    for number, (content, kind) in enumerate(drawn):
        path = Path(f"{number}.jsonl")
        wide = content.decode(errors="replace").encode("utf-16")
        path.write_bytes({"gzip": gzip.compress(content), "utf-16": wide}.get(kind, content))
        yield {"record": {"text": "given", "name": "Given"}, "absolute": path.absolute()}.get(kind, path)


def outcome(read, executor, skip):
    bad = Path("bad")
    bad.unlink(missing_ok=True)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            result = [batch.open() for batch in read(executor, homonym.ReadOptions(skip_bad=bad if skip else None))]
        except homonym.InputError as error:
            result = str(error)
    return result, [str(warning.message) for warning in said], bad.exists() and bad.read_bytes()


@contextlib.contextmanager
def small_pieces(size):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(pieces, "PIECE_BYTES", size)
        patch.setattr(pieces, "_FILE_BYTES", 1)
        patch.setattr(pieces, "CHUNK_CHARACTERS", 250)
        yield Path(folder, "scratch")


def documents(folder, inputs):
    return lambda executor, options: read_documents(executor, folder, inputs, options, 400)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(files(DOCUMENT_LINES), st.sampled_from([17, 64, 1000]), st.booleans())
def test_documents(drawn, size, skip):
    with small_pieces(size) as folder:
        read = documents(folder, list(saved(drawn)))
        assert outcome(read, Remote(1), skip) == outcome(read, Threads(1), skip)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(files(ENTITY_LINES), st.sampled_from([17, 100, 1000]), st.booleans(), st.sampled_from([None, {"name": "Title"}]))
def test_entities(drawn, size, skip, columns):
    def read(executor, options):
        return read_entity_batches(executor, folder, inputs, options, columns, 300, lambda _: None, lambda _: 100)

    with small_pieces(size) as folder:
        inputs = list(saved(drawn))
        assert outcome(read, Remote(1), skip) == outcome(read, Threads(1), skip)


def test_folders_of_every_format():
    contents = {
        **{"a/x.txt": b"Sarn", "a/x.ann": b"T1\tPlace 0 4\tSarn", "a/y.txt": b"caf\xe9 au lait", "b/y.txt": b"Vellin"},
        **{"b/lone.ann": b"", "b/rows.csv": b'id,text\n1,"two\nlines"\n', "b/z.pdf": b"%PDF-1.4"},
        "b/array.json": json.dumps([{"text": "Sarn"}] * 9, indent=1).encode(),
    }
    with small_pieces(30) as folder:
        for name, content in contents.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(content)
        Path("b/quoting.jsonl").write_text(json.dumps({"text": [str(Path("a").absolute())]}))
        read = documents(folder, ["./a", "b", "a/x.ann"])
        batches, said, bad = outcome(read, Remote(1), True)
        assert (batches, said, bad) == outcome(read, Threads(1), True)
    assert [record["id"] for batch in batches for _, record in batch if "txt" in str(record["id"])] == [
        *("x.txt", "y.txt", "b/y.txt")
    ]
    assert (len(said), len(bad.splitlines())) == (2, 3)


def test_files_that_are_left_out_and_duplicate_ids_are_named_as_on_threads():
    with small_pieces(30) as folder:
        Path("a").mkdir()
        Path("a/m.eml").write_bytes(mail("Sarn", ("r.pdf", pdf(["Vellin"])), ("x.png", b"\x89PNG")))
        Path("a/p.png").write_bytes(b"\x89PNG")
        Path("a/rows.jsonl").write_text('{"id": "m.eml", "text": "Sarn"}\n{"text": "Sarn"}\n' * 2)
        read = documents(folder, "a")
        batches, said, _ = outcome(read, Remote(1), False)
        assert (batches, said, False) == outcome(read, Threads(1), False)
    assert sum(map(len, batches)) == 6
    assert said[0].startswith("Left out 2 files (a/m.eml/x.png; a/p.png).")
    assert said[1].startswith("Found 1 duplicate document id: 'm.eml'.")


def test_only_what_a_stopped_run_lost_is_parsed_again():
    with small_pieces(100) as folder:
        Path("in.jsonl").write_text('{"text": "Sarn"}\n{\n' * 30)
        read = documents(folder, "in.jsonl")
        whole = outcome(read, Remote(1), True)
        (folder / "0-2.1").unlink()
        with counting_writes() as written:
            assert outcome(read, Remote(1), True) == whole
    assert {path.stem for path in written} == {"0-2"}


def test_the_client_steps_in_where_workers_cannot_reach():
    class Blind(Remote):
        def unseen(self, files):
            return files[0]

        def check_shared(self, folder):
            raise homonym.SettingsError

        def map(self, function, items):
            raise AssertionError

    with small_pieces(100) as folder:
        Path("in.jsonl").write_text('{"text": "Sarn"}\n' * 30)
        read = documents(folder, "in.jsonl")
        assert outcome(read, Blind(1), False) == outcome(read, Threads(1), False)
        outputs.write_in_task(Blind(1), "out", lambda path: Path(path).write_text("Sarn"))
        assert Path("out").read_text() == "Sarn"
