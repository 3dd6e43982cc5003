import pytest

from homonym import InputError, read
from tests.formats.prose.making import docx, paragraph, part, run
from tests.formats.saving import save

RENDERED, FORCED = "<w:r><w:lastRenderedPageBreak/></w:r>", '<w:r><w:br w:type="page"/></w:r>'


def document(body, parts=None):
    return next(read(save("a.docx", docx(body, parts))))


def table(*cells):
    return f"<w:tbl><w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in cells)}</w:tr></w:tbl>"


def test_tracked_changes_are_accepted_and_field_codes_left_out():
    changed = (
        f"{run('Dorn Hal')}<w:del><w:r><w:delText>berg</w:delText></w:r></w:del><w:ins>{run('vik')}</w:ins>"
        f"<w:moveFrom>{run(' gone')}</w:moveFrom><w:r><w:instrText>PAGEREF x</w:instrText></w:r>"
        f"<w:sdt><w:sdtContent>{run(' &amp; Brack')}<w:r><w:noBreakHyphen/></w:r>{run('Tamm')}</w:sdtContent></w:sdt>"
    )
    assert document(paragraph(changed))["text"] == "Dorn Halvik & Brack-Tamm"


def test_notes_boxes_tables_and_margins_have_their_places():
    box = f"<w:txbxContent>{paragraph('Box')}</w:txbxContent>"
    box = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    body = paragraph(f'{run("Dorn")}<w:r><w:footnoteReference w:id="2"/>{box}</w:r>{run(" Halvik")}') + table("A", "B")
    parts = {
        "word/footnotes.xml": part("footnotes", f'<w:footnote w:id="2">{paragraph("Note")}</w:footnote>'),
        **{f"word/header{number}.xml": part("hdr", paragraph("Head")) for number in (1, 2)},
        "word/footer1.xml": part("ftr", paragraph("Foot")),
        "docProps/core.xml": "<p><title>Minutes</title><created>2019-06-28T10:00:00Z</created></p>",
    }
    text = "Head\n\nDorn Halvik\n\nNote\n\nBox\n\nA\n\nB\n\nFoot"
    assert document(body, parts) == {"id": "a.docx", "text": text, "title": "Minutes", "date": "2019-06-28"}


@pytest.mark.parametrize(
    ("body", "pages"),
    [
        (paragraph(run("a ") + RENDERED + run("b")), {1: "a", 2: "b"}),
        (paragraph(run("a") + FORCED) + paragraph(RENDERED + run("b")), {1: "a", 2: "b"}),
        (paragraph(run("a") + FORCED + FORCED + run("b")), {1: "a", 3: "b"}),
        (paragraph("a") + table(RENDERED + run("b"), RENDERED + run("c")), {1: "a", 2: "b"}),
        (paragraph(run("a" * 7000) + FORCED + run("b")), {}),
    ],
    ids=["rendered", "both marks", "empty page", "row", "never laid out"],
)
def test_pages_are_given_where_the_file_tells_them(body, pages):
    found = document(body)
    assert {page["page"]: found["text"][page["start"]] for page in found.get("pages", [])} == pages


ENTITY = '<!DOCTYPE d [<!ENTITY e SYSTEM "other.txt">]>' + part("document", paragraph("&e;"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (docx("", {"word/document.xml": ENTITY}), "declares XML entities"),
        (docx("<w:p>" * 2001), "is nested over 2,000 levels"),
        (docx(" " * (9 << 20)), "expands to over 250 times"),
        (docx("<w:p>"), "is damaged"),
        (docx(paragraph("Vellin"))[:-30], "is damaged or truncated"),
        (docx("", {"word/media/scan.png": "x"}), "holds only pictures"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_word_file_says_why(content, message):
    with pytest.raises(InputError, match=f"a.docx: {message}"):
        list(read(save("a.docx", content)))
