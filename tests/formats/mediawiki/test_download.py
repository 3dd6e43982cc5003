import gzip
import hashlib
import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import homonym
from homonym.errors import HomonymWarning, InputError, SettingsError
from homonym.formats.mediawiki import transfer
from homonym.formats.mediawiki.download import fetch_dump, is_wiki_name
from tests.formats.mediawiki.dumps import multistream, page

CONTENT = random.Random(0).randbytes(50_000)
EXPORTS = "/other/mediawiki_content_current/toywiki/"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        mirror.requests.append((self.path, self.headers))
        fault = mirror.faults.pop(0) if mirror.faults and self.path.endswith(".bz2") else mirror.lasting_fault
        body = mirror.files.get(self.path)
        if isinstance(fault, tuple):
            return self.answer(*fault)
        if body is None:
            return self.answer(404, {})
        start = 0 if fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        if start >= len(body):
            return self.answer(416, {})
        span = {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"} if start else {}
        body = body[start:]
        self.answer(206 if start else 200, {"Content-Length": len(body), **span})
        self.wfile.write({"stall": body[:1000], "truncate": body[:1000], "corrupt": body[::-1]}.get(fault, body))
        if fault == "stall":
            self.rfile.read()  # until the client gives up

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests, self.faults, self.pauses, self.lasting_fault = {}, [], [], [], None

    def list(self, folder, date):
        self.files[folder] = (
            self.files.get(folder, b'<a href="../">../</a>') + f'<a href="{date}/">{date}/</a>'.encode()
        )

    def add_legacy(self, date, status="done", endings=(".xml.bz2",), dump=CONTENT, table=None):
        self.list("/toywiki/", date)
        names = [f"toywiki-{date}-pages-articles-multistream{ending}" for ending in (*endings, "-index.txt.bz2")]
        files = {name: {"sha1": hashlib.sha1(dump).hexdigest()} for name in names}
        jobs = {"articlesmultistreamdump": {"status": status, "files": files}, "other": {"status": "waiting"}}
        if table:
            name = f"toywiki-{date}-page_props.sql.gz"
            jobs["pagepropstable"] = {"status": "done", "files": {name: {"sha1": hashlib.sha1(table).hexdigest()}}}
            self.files[f"/toywiki/{date}/{name}"] = table
        self.files[f"/toywiki/{date}/dumpstatus.json"] = json.dumps({"jobs": jobs}).encode()
        self.files |= {f"/toywiki/{date}/{name}": dump for name in names}

    def add_export(self, date, names=("toywiki-p10p19.xml.bz2", "toywiki-p9p9.xml.bz2")):
        self.list(EXPORTS, date)
        files = {f"{EXPORTS}{date}/xml/bzip2/{name}": CONTENT for name in names}
        sums = "".join(f"{hashlib.sha256(CONTENT).hexdigest()}  {name}\n" for name in names)
        self.files |= files | ({f"{EXPORTS}{date}/xml/bzip2/SHA256SUMS": sums.encode()} if names else {})

    def ranges(self):
        return [headers.get("Range") for path, headers in self.requests if path.endswith(".bz2")]


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Every test here talks to this server alone."""
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HOMONYM_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HOMONYM_DUMPS", str(tmp_path / "dumps"))
        monkeypatch.setenv("HOMONYM_CONTACT", "me@wiki.example")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=server.pauses.append, time=lambda: 0))
        server.add_legacy("20261001")
        yield server
        server.shutdown()


def test_the_newest_complete_dump_is_fetched_once(mirror):
    mirror.add_legacy("20261101")
    mirror.add_export("2026-11-01")
    mirror.add_legacy("20261120", "in-progress")
    mirror.add_export("2026-12-01", names=())
    (path,) = fetch_dump("toywiki")
    assert (path.name, path.read_bytes()) == ("toywiki-20261101-pages-articles-multistream.xml.bz2", CONTENT)
    assert fetch_dump("toywiki") == [path]
    assert mirror.ranges() == [None]
    assert all(
        h["User-Agent"].startswith("homonym/") and "(me@wiki.example)" in h["User-Agent"] for _, h in mirror.requests
    )


def test_a_missing_contact_is_asked_for_and_not_invented(mirror, monkeypatch):
    monkeypatch.delenv("HOMONYM_CONTACT")
    mirror.lasting_fault = (403, {})
    with pytest.warns(HomonymWarning, match="HOMONYM_CONTACT"), pytest.raises(InputError, match="HOMONYM_CONTACT"):
        fetch_dump("toywiki")
    assert not re.search("@|http:|https:", mirror.requests[0][1]["User-Agent"])


def test_the_nearest_table_joins_a_dump_even_once_that_is_cached(mirror):
    mirror.add_export("2026-12-01")
    files = fetch_dump("toywiki")
    mirror.add_legacy("20261101", table=b"older")
    mirror.add_legacy("20261120", "in-progress", table=b"nearer")
    *dump, table = fetch_dump("toywiki")
    assert (dump, table.read_bytes(), len(mirror.ranges())) == (files, b"nearer", 2)
    assert fetch_dump("toywiki") == fetch_dump("toywiki", date="2026-12-01") == [*dump, table]


def test_a_table_that_cannot_be_had_does_not_stop_the_dump(mirror):
    mirror.add_legacy("20261101", table=b"gone")
    del mirror.files["/toywiki/20261101/toywiki-20261101-page_props.sql.gz"]
    assert [path.suffix for path in fetch_dump("toywiki")] == [".bz2"]


def test_training_on_a_name_uses_the_table(mirror, tmp_path):
    pages = [page("Vellin", "[[Port Vellin]]", extra="<id>1</id>"), page("Port Vellin", "A port.", extra="<id>2</id>")]
    table = b"INSERT INTO `page_props` VALUES (1,'disambiguation','',NULL),(2,'wikibase_item','Q2',NULL);"
    mirror.add_legacy("20261101", dump=multistream(pages), table=gzip.compress(table))
    model = homonym.train("toywiki", tmp_path / "model", method="prior")
    assert (model.entity("Vellin"), model.entity("Port Vellin")["qid"]) == (None, "Q2")


def test_dumps_in_several_files_come_in_page_order(mirror):
    mirror.add_export("2026-12-01")
    mirror.add_legacy("20261101", endings=("10.xml-p90p99.bz2", "2.xml-p5p9.bz2"))
    assert [path.name for path in fetch_dump("toywiki")] == ["toywiki-p9p9.xml.bz2", "toywiki-p10p19.xml.bz2"]
    assert [path.name.rpartition("-")[2] for path in fetch_dump("toywiki", date="2026-11-01")] == [
        "p5p9.bz2",
        "p90p99.bz2",
    ]


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        (["truncate"] * 8, [None, *(f"bytes={n}000-" for n in range(1, 9))]),
        (["stall"], [None, "bytes=1000-"]),
        (["truncate", "no ranges"], [None, "bytes=1000-"]),
        (["corrupt"], [None, None]),
    ],
)
def test_a_download_survives_a_faulty_server(mirror, monkeypatch, faults, ranges):
    monkeypatch.setattr(transfer, "TIMEOUT_SECONDS", 1)
    mirror.faults = list(faults)
    assert fetch_dump("toywiki")[0].read_bytes() == CONTENT
    assert mirror.ranges() == ranges


def test_retry_after_is_obeyed_in_both_forms(mirror):
    mirror.faults = [(429, {"Retry-After": 17}), (503, {"Retry-After": "Thu, 01 Jan 1970 00:01:00 GMT"}), (429, {})]
    assert fetch_dump("toywiki")[0].read_bytes() == CONTENT
    assert mirror.pauses == [17, 60, 4]


def test_a_later_run_resumes_a_failed_one(mirror):
    mirror.faults = ["truncate", *[(503, {})] * transfer.ATTEMPTS]
    with pytest.raises(InputError, match=r"503.*\n.*resumes"):
        fetch_dump("toywiki")
    assert fetch_dump("toywiki")[0].read_bytes() == CONTENT
    assert mirror.ranges()[-1] == "bytes=1000-"


def test_a_whole_file_that_was_never_renamed_is_checked_and_kept(mirror):
    (path,) = fetch_dump("toywiki")
    path.rename(f"{path}.part")
    assert fetch_dump("toywiki")[0].read_bytes() == CONTENT
    assert mirror.ranges() == [None, "bytes=50000-"]


def test_a_file_with_a_wrong_checksum_is_never_kept(mirror, tmp_path):
    mirror.faults = ["corrupt", "corrupt"]
    with pytest.raises(InputError, match="checksum"):
        fetch_dump("toywiki")
    assert not list(tmp_path.rglob("*.bz2*"))


@pytest.mark.parametrize(("date", "state"), [("20250101", "is gone"), ("2026-11-01", "is unfinished")])
def test_an_unusable_date_names_a_usable_one(mirror, date, state):
    mirror.add_legacy("20261101", "waiting")
    with pytest.raises(InputError, match=f"{state}.*--date 2026-10-01"):
        fetch_dump("toywiki", date=date)


def test_the_cache_serves_when_the_server_is_down(mirror):
    files = fetch_dump("toywiki")
    mirror.lasting_fault = (503, {})
    assert fetch_dump("toywiki", date="20261001") == files
    with pytest.warns(HomonymWarning, match="cached dump of 2026-10-01"):
        assert fetch_dump("toywiki") == files


def test_a_listed_name_cannot_leave_the_cache_folder(mirror):
    mirror.add_export("2026-12-01", names=("../../outside.xml.bz2",))
    assert fetch_dump("toywiki")[0].parent.name == "2026-10-01"


def test_mistakes_and_refusals_are_explained(mirror):
    with pytest.raises(InputError, match="no such file"):
        fetch_dump("otherwiki")
    with pytest.raises(SettingsError, match="--date"):
        fetch_dump("toywiki", date="November")
    with pytest.raises(SettingsError, match="https://"):
        fetch_dump("toywiki", mirror="/srv/dumps")


def test_a_local_file_wins_over_a_wiki_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dewiki").touch()
    sources = ["simplewiki", "zh_min_nanwiki", "enwikinews", "dewiki", "enwiki.xml", "dumps/enwiki", "wiki"]
    assert [is_wiki_name(source) for source in sources] == [True] * 3 + [False] * 4
