"""PDF, through PDFium. Its build has no JavaScript, and no page is rendered."""

import contextlib
import ctypes
import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from homonym.errors import InputError
from homonym.formats.prose.parts import Enclosed, Names, Parts, Text, day, handed_down, known
from homonym.formats.prose.typeset import is_garbled, running_text
from homonym.formats.rejects import Unreadable, counted, warn
from homonym.formats.source import MAX_RECORD, MEGABYTE, PACKAGE_EXPANSION, Source, check_expansion, too_long
from homonym.records import Document, Located

MAX_PAGES = 20_000

_START = re.compile(rb"\s*%PDF-")
_STREAM = re.compile(rb">>\s*stream\r?\n")
_IMAGE = re.compile(rb"/Subtype\s*/Image\b")
_BLOCK = 1 << 14
_STAMP = 80  # characters that may be printed on a scan, such as a case number
_PAGES_NAMED = 10
_OCR = "Run OCR on it first, for example with ocrmypdf."

# PDFium must not be called from two threads at once, even for different files.
_lock = threading.Lock()


class _Page(NamedTuple):
    label: int | str
    text: str
    is_scan: bool


def is_pdf(source: Source) -> bool:
    return _START.match(source.head) is not None or (source.suffix == ".pdf" and b"%PDF-" in source.head[:1024])


def read_pdf(source: Source, identifier: str) -> Parts:
    place = source.name
    _check_streams(whole := source.content(), place)
    with _opened(whole, place) as pdf:
        with _lock:
            count, attachments = len(pdf), pdf.count_attachments()
            title, date = _metadata(pdf, "Title"), day(_metadata(pdf, "CreationDate"))
        if count > MAX_PAGES:
            raise InputError(f"{place}: has over {MAX_PAGES:,} pages, which is the limit. Split it into smaller parts.")
        pages = list(_pages(pdf, count, place))
        document = {"id": identifier, **_joined(pages, place), **known(title=title, date=date)}
        scans = [str(page.label) for page in pages if page.is_scan]
        if not any(page.text for page in pages if not page.is_scan):
            cause = "is scanned: its pages are pictures" if scans else "has no text: it is blank, drawn or scanned"
            yield Unreadable(place, f"{cause}. {_OCR}")
        elif is_garbled("".join(page.text for page in pages)):
            yield Unreadable(place, f"its fonts do not say which letters they show. {_OCR}")
        else:
            if scans:
                named = ", ".join(scans[:_PAGES_NAMED]) + ", ..." * (len(scans) > _PAGES_NAMED)
                warn(f"{place}: has {counted(len(scans), 'scanned page')} ({named}), which cannot be read. {_OCR}")
            yield Located(place, document)
        names = Names()
        for number in range(attachments):
            with _lock:
                attachment = pdf.get_attachment(number)
                name, content = names.new(attachment.get_name() or "attachment"), bytes(attachment.get_data())
            yield Enclosed(f"{place}/{name}", f"{identifier}/{name}", content, handed_down(document))


def _check_streams(content: bytes, place: str) -> None:
    """PDFium inflates a stream whole, and cannot be given a limit. It leaves images alone."""
    expanded = 0
    for stream in _STREAM.finditer(content):
        dictionary = content[max(0, stream.start() - 1000) : stream.start()].rpartition(b"obj")[2]
        if _IMAGE.search(dictionary) or not (filters := dictionary.count(b"/FlateDecode")):
            continue
        blocks: Iterable[bytes] = (content[at : at + _BLOCK] for at in range(stream.end(), len(content), _BLOCK))
        for _ in range(filters):
            blocks = _inflated(blocks)
        for block in blocks:
            check_expansion(place, len(content), expanded := expanded + len(block), PACKAGE_EXPANSION)


def _inflated(blocks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    with contextlib.suppress(zlib.error):
        for block in blocks:
            while block and not inflater.eof:
                yield inflater.decompress(block, MEGABYTE)
                block = inflater.unconsumed_tail
            if inflater.eof:
                return


@contextlib.contextmanager
def _opened(content: bytes, place: str) -> Iterator[Any]:
    import pypdfium2 as pdfium

    try:
        with _lock:
            pdf = pdfium.PdfDocument(content)
        try:
            yield pdf
        finally:
            with _lock:
                pdf.close()
    except (pdfium.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{place}: is encrypted. Open it with its password, and save a copy without.") from error
        raise InputError(f"{place}: is a damaged or truncated PDF. Download or copy it again.") from error


def _metadata(pdf: Any, key: str) -> str:
    with contextlib.suppress(UnicodeError):
        return str(pdf.get_metadata_value(key)).strip("\0 ")
    return ""


def _pages(pdf: Any, count: int, place: str) -> Iterator[_Page]:
    length = 0
    for index in range(count):
        with _lock, contextlib.closing(pdf[index]) as page:
            with contextlib.closing(page.get_textpage()) as characters:
                text = characters.get_text_range().strip()
            is_scan = len(text) <= _STAMP and _is_picture(page)
            text = "\r\n\r\n".join([text, *_annotations(page)]).strip()
            label = pdf.get_page_label(index).strip() or str(index + 1)
        if (length := length + len(text)) > MAX_RECORD:
            raise too_long(place, MAX_RECORD)
        yield _Page(int(label) if re.fullmatch("[1-9][0-9]{0,8}", label) else label, text, is_scan)


def _is_picture(page: Any) -> bool:
    """Whether images cover half of it."""
    from pypdfium2 import raw

    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(2 * covered > page.get_width() * page.get_height())


def _annotations(page: Any) -> Iterator[str]:
    """Comments, and what was typed into forms."""
    from pypdfium2 import raw

    keys = {raw.FPDF_ANNOT_TEXT: b"Contents", raw.FPDF_ANNOT_FREETEXT: b"Contents", raw.FPDF_ANNOT_WIDGET: b"V"}
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        key = keys.get(raw.FPDFAnnot_GetSubtype(annotation))
        if key and raw.FPDFAnnot_GetValueType(annotation, key) == raw.FPDF_OBJECT_STRING:
            size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
            buffer = (ctypes.c_ushort * (size // 2))()
            raw.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
            yield bytes(buffer)[:-2].decode("utf-16-le", "ignore")
        raw.FPDFPage_CloseAnnot(annotation)


def _joined(pages: list[_Page], place: str) -> Document:
    """A page without text has no entry."""
    text, starts = Text(place), []
    for page, words in zip(pages, running_text([page.text for page in pages]), strict=True):
        if words:
            text.gap(Text.PARAGRAPH)
            text.add(words)
            starts.append({"start": text.last_start, "page": page.label})
    return {"text": str(text), "pages": starts}
