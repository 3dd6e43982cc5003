"""Small files of each kind, written without the libraries that read them."""

import io
import zipfile
import zlib
from email.message import EmailMessage

SCAN = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
NAMESPACES = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:mc"'


def pdf(pages, catalog=b"", trailer=b"", on_page=b"", more=()):
    """A page is its lines, or its content stream. Objects in `more` are numbered from 4."""
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects, kids = [b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog, b"", font, *more], []
    for page in pages:
        if isinstance(page, str):
            lines = b"".join(b"(%s) Tj T* " % line.encode("cp1252") for line in page.split("\n"))
            page = b"BT /F 10 Tf 12 TL 50 750 Td %s ET" % lines
        packed = zlib.compress(page)
        objects.append(b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(packed), packed))
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R%s>>"
            % (len(objects), on_page)
        )
        kids.append(b"%d 0 R" % len(objects))
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(kids), b" ".join(kids))
    content, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(content)
        content += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    end = b"trailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, trailer, len(content))
    return content + table + end


def locked_pdf():
    keys = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>/ID[(a)(a)]" % (b"o" * 32, b"u" * 32)
    return pdf(["Vellin"], trailer=keys)


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text):
    return f"<w:p>{text if text.startswith('<') else run(text)}</w:p>"


def part(root, inner):
    return f"<w:{root} {NAMESPACES}>{inner}</w:{root}>"


def docx(body, parts=None):
    main = {"[Content_Types].xml": "<Types/>", "word/document.xml": part("document", f"<w:body>{body}</w:body>")}
    return zipped(main | (parts or {}))


def mail(body, *attachments, subject="Ferry"):
    message = EmailMessage()
    message["From"], message["Subject"] = "Orsa Tamm <orsa@example.org>", subject
    message["Date"] = "Fri, 28 Jun 2019 23:30:00 -0800"
    message.set_content(body, cte="base64")
    for name, content in attachments:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()
