"""Telling a file's format from its content, and handing it to that format's reader."""

import re
from collections.abc import Callable, Iterator

from homonym.errors import InputError
from homonym.formats.annotations import aida, brat, docbin, neleval, nif, pubtator, wned
from homonym.formats.jsonl import is_json
from homonym.formats.options import TABLE_FORMATS, ReadOptions
from homonym.formats.prose import archive, docx, html, mail, pdf
from homonym.formats.prose.parts import Parts
from homonym.formats.rejects import Bad, Records, unreadable
from homonym.formats.source import Source, is_undecoded
from homonym.formats.tabular import parquet, xlsx
from homonym.formats.tabular.columns import Schema
from homonym.formats.tabular.delimited import read_delimited
from homonym.formats.tabular.documents import document_schema, is_table, read_document_table
from homonym.formats.tabular.records import Sheet
from homonym.formats.tei.documents import read_tei
from homonym.formats.tei.tree import is_tei
from homonym.records import Document, Located

# Their offsets are our own count, whatever --offsets says.
WITHOUT_OFFSETS = ("aida", "docbin", "mediawiki", "tei")

PROSE: dict[str, Callable[[Source, str], Parts]] = {
    "pdf": pdf.read_pdf,
    "docx": docx.read_docx,
    "html": html.read_html,
    "eml": mail.read_eml,
    "mbox": mail.read_mbox,
    "zip": archive.read_zip,
}

# Text, but for machines. A saved web page brings a folder of these.
_CODE = (".css", ".js", ".mjs", ".download", ".svg", ".ps", ".eps")
_CALLED = {
    "pdf": "a PDF",
    "docx": "a Word file",
    "html": "a web page",
    "eml": "an e-mail",
    "mbox": "a mailbox",
    "zip": "a zip archive",
    "tei": "TEI",
}
_DUMP = re.compile(r"\s*<(?:.*?<)??(?:\w+:)?mediawiki[\s>]", re.DOTALL)


def detect(source: Source) -> str:
    if source.head.startswith(xlsx.MAGIC):
        return archive.zip_format(source)
    if pdf.is_pdf(source):
        return "pdf"
    if source.head.startswith(parquet.MAGIC):
        return "parquet"
    if docbin.is_docbin(source):
        return "docbin"
    is_brat = brat.is_brat(source.path)
    if not is_brat and is_tei(source):
        return "tei"
    if not is_brat and (format := mail.mail_format(source) or ("html" if html.is_html(source) else None)):
        return format
    source.require_text()
    if is_brat:
        return "brat"
    if _DUMP.match(source.sample[:2000]):
        return "mediawiki"
    if neleval.is_neleval(source):
        raise InputError(
            f"{source.name}: is in neleval's format, which has no texts and spells ids in its own way, so homonym "
            "cannot read it. Write the output as JSON Lines; `evaluate` also takes CSV, TSV, xlsx and Parquet."
        )
    for name, recognises in (
        ("jsonl", is_json),
        ("aida", aida.is_aida),
        ("pubtator", pubtator.is_pubtator),
        ("wned", wned.is_wned),
        ("nif", nif.is_nif),
        ("csv", is_table),
    ):
        if recognises(source):
            return name
    if source.suffix in (".xml", ".xlsx", ".parquet", ".pdf", ".docx"):
        raise InputError(
            f"{source.name}: its content is in none of the formats that homonym reads. "
            "To read it as it stands, markup and all, pass --input-format text."
        )
    return "text" if source.head or source.suffix == ".txt" else "lines"


def detect_among_others(source: Source) -> str:
    """For a file that the user did not name."""
    if source.suffix in _CODE:
        raise InputError(f"{source.name}: is code or a drawing, and not a document.")
    return detect(source)


def table_format(source: Source) -> str:
    """`xlsx`, `parquet` or `csv`, for a file that should hold a table. One that is a document is refused as such."""
    if source.head.startswith(xlsx.MAGIC):
        format = archive.zip_format(source)
    elif source.head.startswith(parquet.MAGIC):
        format = "parquet"
    elif pdf.is_pdf(source):
        format = "pdf"
    elif source.suffix in (".csv", ".tsv") or source.options.delimiter or source.options.input_format:
        format = "csv"
    else:
        format = "tei" if is_tei(source) else mail.mail_format(source) or ("html" if html.is_html(source) else "csv")
    if format not in TABLE_FORMATS:
        remedy = "Unpack it" if format == "zip" else "Copy its table into a spreadsheet, and save that as xlsx or CSV"
        raise InputError(f"{source.name}: is {_CALLED[format]}, and not a table. {remedy}.")
    if format == "csv":
        source.require_text()
    return format


def read_format(format: str, source: Source, identifier: str) -> Records:
    """Records of any format but JSON, yet to be checked. A file that is one document gets `identifier`."""
    match format:
        case "text" | "brat":
            return _one_document(format, source, identifier)
        case "tei":
            return read_tei(source, identifier)
        case "lines":
            return _line_documents(source)
        case _ if format in TABLE_FORMATS:
            return read_document_table(sheets_of(format, source, document_schema(source.options)), source.options)
    return {
        "aida": aida.read_aida,
        "docbin": docbin.read_docbin,
        "mediawiki": _articles,
        "nif": nif.read_nif,
        "pubtator": pubtator.read_pubtator,
        "wned": wned.read_wned,
    }[format](source)


def sheets_of(format: str, source: Source, schema: Schema) -> Iterator[Sheet]:
    if format == "xlsx":
        return xlsx.read_xlsx(source)
    return parquet.read_parquet(source) if format == "parquet" else read_delimited(source, schema)


def whole_file(source: Source, error: InputError) -> Bad:
    """One unreadable file need not stop a folder."""
    return unreadable(source.name, error)


def renamed(record: Document, options: ReadOptions) -> Document:
    for name, key in (("text", options.text_column), ("id", options.id_column)):
        if key is not None and key != name:
            if key not in record:
                raise InputError(f"there is no key {key!r} for the {name}; the keys are {list(record)[:20]}.")
            record = {name if old == key else old: value for old, value in record.items() if old != name}
    return record


def _one_document(format: str, source: Source, identifier: str) -> Records:
    try:
        document = brat.read_brat(source) if format == "brat" else {"text": source.text()}
    except InputError as error:
        yield whole_file(source, error)
    else:
        yield Located(source.name, {"id": identifier, **document})


def _line_documents(source: Source) -> Records:
    for number, line in enumerate(source.lines(), 1):
        if is_undecoded(line):
            yield Bad(source.line(number), source.encoding_problem, line)
        elif line.strip():
            yield Located(source.line(number), {"text": line.rstrip("\r\n")})


def _articles(source: Source) -> Records:
    from homonym.formats.mediawiki.articles import resolve_documents

    if not source.path.is_file():
        raise InputError(f"{source.name}: a MediaWiki dump is read twice, so it cannot be a pipe. Name its file.")
    for document in resolve_documents(source.path):
        yield Located(f"{source.name}, page {document['id']!r}", document)
