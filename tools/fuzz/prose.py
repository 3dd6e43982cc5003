"""Web pages, mail, Word files, PDFs and zip archives. The first byte picks how the rest is wrapped."""

import contextlib

from homonym.errors import HomonymError
from homonym.formats.documents import ReadOptions, read
from tests.formats.prose import making
from tools.fuzz.mutation import mutate as mutate
from tools.fuzz.mutation import save

LONGEST = 6000

# A compressed part would fail its checksum, so those are changed before they are packed.
_WRAPPINGS = (
    lambda content: ("input", content),
    lambda content: ("input.html", content),
    lambda content: ("input.eml", content),
    lambda content: ("input.mbox", content),
    lambda content: ("input.docx", making.docx("", {"word/document.xml": content, **_NOTES})),
    lambda content: ("input.pdf", making.pdf([content])),
    lambda content: ("input.zip", making.zipped({"a/inner": content, "b.txt": "Vellin"})),
)
_NOTE = f'<w:footnote w:id="2">{making.paragraph("Note")}</w:footnote>'
_NOTES = {"word/footnotes.xml": making.part("footnotes", _NOTE)}
_PAGE = """<!DOCTYPE html><html><head><meta charset="utf-8"><title>Ferry</title><meta name="date" content="2019-06-28">
<script>let a;</script></head><body><nav>Home</nav><main><h1>Orsa&nbsp;Tamm</h1><p hidden>x</p><pre>a
b</pre><table><tr><td>Söhne<br>Vellin<td><ruby>港<rt>みなと</rt></ruby></table></main></body></html>"""
_LETTER = """From: =?utf-8?q?S=C3=B6hne?= <orsa@example.org>
Date: Fri, 28 Jun 2019 23:30:00 -0800
Subject: Ferry
Content-Type: multipart/alternative; boundary="b"

--b
Content-Type: text/plain; charset="latin1"; format=flowed; delsp=yes
Content-Transfer-Encoding: quoted-printable

> Dorn Hal=20
> vik
--b
Content-Type: text/html

<p>Dorn Halvik</p>
--b--
"""


def seeds() -> list[bytes]:
    changes = f'<w:ins>{making.run("Dorn")}</w:ins><w:r><w:footnoteReference w:id="2"/><w:br w:type="page"/></w:r>'
    body = making.paragraph(changes) + f"<w:tbl><w:tr><w:tc>{making.paragraph('Vellin')}</w:tc></w:tr></w:tbl>"
    labels = b"/PageLabels<</Nums[0<</S/r>>1<</S/D/St 4>>]>>"
    info = b"<</Title(Minutes)/CreationDate(D:20190628120000Z)>>"
    return [
        b"\0" + making.pdf(["Preface", "Vel-\nlin", making.SCAN], labels, b"/Info 4 0 R", more=[info]),
        b"\0" + making.docx(body),
        b"\0" + making.zipped({"a.txt": "Vellin", "b.html": _PAGE}),
        b"\1" + _PAGE.encode(),
        b"\2" + _LETTER.encode(),
        b"\2" + making.mail("Orsa Tamm", ("note.txt", b"Vellin")),
        b"\3" + (b"From orsa@example.org Fri Jun 28 23:30:00 2019\n" + _LETTER.encode() + b"\n") * 2,
        b"\4" + making.part("document", f"<w:body>{body}</w:body>").encode(),
        b"\5BT /F 10 Tf 12 TL 50 750 Td (Orsa Tamm left Vel-) Tj T* [(lin) -250 (at noon.)] TJ ET",
        b"\6" + _PAGE.encode(),
    ]


def attempt(data: bytes) -> None:
    path = save(*_WRAPPINGS[data[:1].ljust(1, b"\0")[0] % len(_WRAPPINGS)](data[1:]))
    with contextlib.suppress(HomonymError):
        for document in read(path, options=ReadOptions()):
            assert all(0 <= page["start"] <= len(document["text"]) for page in document.get("pages", ()))
