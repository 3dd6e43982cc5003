from concurrent.futures import ThreadPoolExecutor

import pytest

from homonym import HomonymWarning, InputError, read
from homonym.formats.prose import pdf as pdf_reader
from homonym.formats.prose.typeset import is_garbled, running_text
from tests.formats.prose.making import SCAN, locked_pdf, pdf
from tests.formats.saving import save


def test_pages_keep_their_printed_labels_and_the_file_its_date():
    labels = b"/PageLabels<</Nums[0<</S/r>>1<</S/D>>]>>"
    info = b"<</Title(Minutes)/CreationDate(D:20190628120000Z)>>"
    content = pdf(["Preface", "Söhne", "", "Vellin"], labels, b"/Info 4 0 R", more=[info])
    assert list(read(save("nameless", content))) == [
        {
            "id": "nameless",
            "text": "Preface\n\nSöhne\n\nVellin",
            "pages": [{"start": 0, "page": "i"}, {"start": 9, "page": 1}, {"start": 16, "page": 3}],
            "title": "Minutes",
            "date": "2019-06-28",
        }
    ]


def test_prose_is_unwrapped_but_headings_and_lists_are_not():
    page = (
        "Kestrel Works\nThe board met on Monday, and heard from Dorn\nHalvik about the new ferry, which leaves Vel-\n"
        "lin at noon. It was built to plans by Ysolde Brack-\nTamm.\nOrsa Tamm\nLumen Ferry"
    )
    assert next(read(save("a.pdf", pdf([page]))))["text"] == (
        "Kestrel Works\nThe board met on Monday, and heard from Dorn Halvik about the new ferry, which leaves Vellin "
        "at noon. It was built to plans by Ysolde Brack-Tamm.\nOrsa Tamm\nLumen Ferry"
    )


@pytest.mark.parametrize(
    ("printed", "written"),
    [
        ("Gri\ufb03n", "Griffin"),
        ("S¨ohne and Ren´e´s", "Söhne and René´s"),
        ("VEL\ufffeLIN", "VELLIN"),
        ("co\ufffeop, a co-op", "co-op, a co-op"),
        ("Vel\xad\r\nlin", "Vellin"),
        ("1914-\r\n1918", "1914-\n1918"),
        ("我" * 20 + "维\r\n林", "我" * 20 + "维林"),
    ],
)
def test_typesetting_is_undone(printed, written):
    assert running_text([printed]) == [written]


def test_glyph_numbers_are_not_taken_for_text():
    assert is_garbled("\x03\x11H\x0f\x0f\x15 \x04Q")
    assert not is_garbled("\uf0b7 Vellin")


def test_forms_and_attachments_are_read():
    field = b"/Annots[<</Subtype/Widget/FT/Tx/T(n)/V(Dorn Halvik)/Rect[0 0 9 9]>>]"
    names = b"/Names<</EmbeddedFiles<</Names[(n.txt)<</Type/Filespec/F(n.txt)/EF<</F 4 0 R>>>>]>>>>"
    content = pdf(["Name:"], names, on_page=field, more=[b"<</Length 6>>\nstream\nVellin\nendstream"])
    form, note = read(save("a.pdf", content))
    assert form["text"] == "Name:\n\nDorn Halvik"
    assert note == {"id": "a.pdf/n.txt", "text": "Vellin", "attached_to": "a.pdf"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pdf([SCAN]), "is scanned.*OCR"),
        (pdf([SCAN + b" BT /F 9 Tf (CASE-0001) Tj ET"]), "is scanned.*OCR"),
        (pdf([""]), "has no text"),
        (locked_pdf(), "is encrypted"),
        (pdf(["Vellin"])[:100], "is a damaged or truncated PDF"),
        (pdf([b" " * (9 << 20)]), "expands to over 250 times"),
        (pdf(["a"] * 4), "has over 3 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_pdf_says_why(content, message, monkeypatch):
    monkeypatch.setattr(pdf_reader, "MAX_PAGES", 3)
    with pytest.raises(InputError, match=f"a.pdf: {message}"):
        list(read(save("a.pdf", content)))


def test_scanned_pages_among_others_are_listed():
    with pytest.warns(HomonymWarning, match=r"a.pdf: has 2 scanned pages \(1, 3\)"):
        (document,) = read(save("a.pdf", pdf([SCAN, "Vellin", SCAN])))
    assert document["pages"] == [{"start": 0, "page": 2}]


def test_threads_may_read_pdfs_at_once():
    files = [save(f"{number}.pdf", pdf([f"Vellin {number}"] * 3)) for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda file: next(read(file))["text"], files))
    assert texts == ["\n\n".join([f"Vellin {number}"] * 3) for number in range(16)]
