"""Small files that would take huge memory or time, each with the refusal that it must get.

    python -m tests.robustness.excess FOLDER

tries them all with the command line, under caps on memory and on CPU time.
"""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import resource
import sys
import time
import zipfile
import zlib
from pathlib import Path

MEGABYTE = 1 << 20
MEMORY_CAP = 1024 * MEGABYTE  # beyond what the imported libraries take
SECONDS_EACH = 5
DEEP = 200_000
PAGE = b"<mediawiki><page><title>A</title><ns>0</ns><revision><text>"
NIF = b"@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .\n"


def repeated(compress, megabytes, start=b'{"text": "'):
    """Streams can be joined, so a megabyte is compressed only once."""
    return compress(start) + compress(b"a" * MEGABYTE) * megabytes


def thinly_gzipped(start, unit, megabytes):
    """It expands less than the limit allows."""
    return gzip.compress(start) + gzip.compress(unit * (MEGABYTE // len(unit)), 1) * megabytes


def workbook(cell):
    import openpyxl

    empty, filled = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(empty)
    with zipfile.ZipFile(empty) as source, zipfile.ZipFile(filled, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<sheetData>", b"<sheetData>" + cell))
    return filled.getvalue()


def parquet(rows, length):
    """Every row points to the one value of a dictionary."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    stream = io.BytesIO()
    column = pa.DictionaryArray.from_arrays(pa.array([0] * rows, pa.int32()), ["a" * length])
    pq.write_table(pa.table({"text": column}), stream, compression="zstd", store_schema=False, write_statistics=False)
    return stream.getvalue()


def docbin():
    compressor = zlib.compressobj()
    start = compressor.compress(b"\x81\xa7version") + compressor.flush(zlib.Z_FULL_FLUSH)
    return start + (compressor.compress(bytes(4 * MEGABYTE)) + compressor.flush(zlib.Z_FULL_FLUSH)) * 1000


# A name, its content, and a part of the error, or None if it is harmless.
CASES = [
    ("a.jsonl.gz", lambda: repeated(gzip.compress, 4000), "limit"),
    ("a.jsonl.bz2", lambda: repeated(bz2.compress, 4000), "expands to over 1,000 times"),
    ("a.jsonl.xz", lambda: repeated(lambda data: lzma.compress(data, preset=0), 4000), "expands to over 1,000 times"),
    ("a.xlsx", lambda: workbook(b"<a>" * 4 * MEGABYTE), "expands to over 250 times"),
    ("a.parquet", lambda: parquet(4000, MEGABYTE), "expands to over 1,000 times"),
    ("a.spacy", docbin, "expands to over 250 times"),
    ("line.jsonl.gz", lambda: thinly_gzipped(b'{"text": "', b"a", 2000), "line 1: is longer than the limit of 128 MB"),
    ("line.txt.gz", lambda: thinly_gzipped(b"", b"a", 2000), "longer than the limit of 128 MB"),
    ("quote.csv.gz", lambda: thinly_gzipped(b'id,text\n1,"', b"a\n", 2000), "line 2: is longer than the limit"),
    ("blank.csv.gz", lambda: thinly_gzipped(b"id,text\n", b"\n", 30), "blank lines"),
    ("blank.jsonl.gz", lambda: thinly_gzipped(b"", b" \r\n" * 1000 + b"{}\r\n", 100), "blank lines"),
    ("blank.txt.bz2", lambda: bz2.compress(("\r" * 2 * MEGABYTE).encode("utf-16")), "blank lines"),
    ("wide.csv", lambda: b"id,text\n1,a" + b"," * MEGABYTE, "over 20,000 cells"),
    ("aida.gz", lambda: thinly_gzipped(b"-DOCSTART- (1)\n", b"a" * 99 + b"\n", 2000), "longer than the limit"),
    ("page.xml.gz", lambda: thinly_gzipped(PAGE, b"a", 2000), '"A" is over 64 MB long'),
    ("tags.xml", lambda: PAGE + b"<abc>" * 5_000_000 + b"</mediawiki>", "over 4,000,000 XML tags"),
    ("nested.xml", lambda: PAGE + b"{{a|[[b|\n{|" * DEEP + b"</text></revision></page></mediawiki>", None),
    ("closed.xml", lambda: PAGE + b"{{a|[[b|" * DEEP + b"]]}}" * DEEP + b"</text></revision></page></mediawiki>", None),
    ("deep.jsonl", lambda: b'{"text": "a", "x": ' + b"[" * DEEP + b"]" * DEEP + b"}", "nested too deeply"),
    ("deep.json", lambda: b'[{"text": "a", "x": ' + b"[" * DEEP + b"]" * DEEP + b"}]", "nested too deeply"),
    ("deep.ttl", lambda: NIF + b"nif:a nif:b " + b"[ nif:c " * DEEP, "nested too deeply"),
    ("wned.xml", lambda: b'<x><document docName="a">' + b"<a>" * 5_000_000, "nested over 100 levels"),
    ("variables.uai", lambda: b"MARKOV 2000000000 2 2", "the file ends"),
    ("table.uai", lambda: b"MARKOV 2 40000 40000 1 2 0 1 1600000000 1 1", "the file ends"),
    ("product.uai", lambda: b"MARKOV 3 2000000000 2000000000 9 1 3 0 1 2 8 1", "too many to hold"),
    ("line.uai.gz", lambda: thinly_gzipped(b"MARKOV ", b"2 ", 2000), "longer than the limit of 128 MB"),
    ("nodes.edges", lambda: b"0 99999999999 1.0", "has only 1 edges"),
]


def outcome(name):
    from homonym.apps.cli import main

    arguments = ["solve", name] if ".uai" in name or ".edges" in name else ["convert", name, "-o", os.devnull]
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            main(arguments)
        except SystemExit as stopped:
            return stopped.code, errors.getvalue()


def try_all():
    import psutil

    Path("warm.xml").write_bytes(PAGE + b"a</text></revision></page></mediawiki>")
    Path("warm.uai").write_bytes(b"")
    for name in ("warm.xml", "warm.uai"):  # compile and import before the caps
        outcome(name)
    for name, content, _ in CASES:
        Path(name).write_bytes(content())
    cap = psutil.Process().memory_info().data + MEMORY_CAP
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    for name, _, message in CASES:
        # CPU time, which a busy machine does not stretch. Past it, the process is killed.
        seconds = int(time.process_time()) + SECONDS_EACH + 1
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, resource.getrlimit(resource.RLIMIT_CPU)[1]))
        print(name, flush=True)
        code, error = outcome(name)
        assert code == 0 if message is None else (code == 2 and message in error), (code, error)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    try_all()
