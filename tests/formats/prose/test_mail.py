import base64
import gzip

import pytest

from homonym import HomonymWarning, InputError, read
from homonym.formats.prose import mail as mail_reader
from tests.formats.prose.making import docx, locked_pdf, mail, paragraph, pdf, zipped
from tests.formats.saving import save

KEYS = {"subject": "Ferry", "sender": "Orsa Tamm <orsa@example.org>", "date": "2019-06-28"}
SEPARATOR = b"From orsa@example.org Fri Jun 28 23:30:00 2019\n"


def multipart(kind, *parts):
    inner = "".join(f"--{kind}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={kind}\n\n{inner}--{kind}--\n"


def texts(content):
    return [document["text"] for document in read(save("a.eml", content))]


@pytest.mark.parametrize("name", ["a.eml", "1.", "a.txt"])
@pytest.mark.parametrize("saved", [bytes, lambda m: b"\xef\xbb\xbf" + m.replace(b"\n", b"\r\n"), gzip.compress])
def test_a_mail_is_decoded_and_keeps_its_headers(name, saved):
    text = "From: Orsa Tamm\n\nFerry\n\nDorn Halvik & Söhne"
    assert list(read(save(name, saved(mail("Dorn Halvik & Söhne"))))) == [{"id": name, "text": text, **KEYS}]


def test_a_typed_memo_stays_text():
    memo = "From: Orsa Tamm\nDate: Monday\nSubject: Ferry\n\nVellin"
    assert next(read(save("memo.txt", memo)))["text"] == memo


def test_headers_may_be_encoded_folded_raw_or_wrong():
    (document,) = read(
        save(
            "a.eml",
            "From: =?iso-8859-1?q?S=F6hne=2C_Orsa?= <o@example.org>\nDate: soon\nSubject: =?utf-8?q?Vel?=\n"
            ' =?utf-8?b?bGlu?= café\nTo: "Halvik, Dorn" <d@example.org>, y@example.org\nCc: Ysolde Brack\n\n',
        )
    )
    assert document == {
        "id": "a.eml",
        "text": "From: Söhne, Orsa\n\nTo: Halvik, Dorn\n\nCc: Ysolde Brack\n\nVellin café",
        "subject": "Vellin café",
        "sender": "Söhne, Orsa <o@example.org>",
        "recipients": ["Halvik, Dorn <d@example.org>", "y@example.org", "Ysolde Brack"],
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("message", "text"),
    [
        (multipart("alternative", "\nDorn Halvik", "Content-Type: text/html\n\n<b>Dorn</b> Halvik"), "Dorn Halvik"),
        (multipart("alternative", "\nSee HTML", "Content-Type: text/html\n\nWe met <b>Dorn</b>"), "We met Dorn"),
        (multipart("related", "\nVellin", "Content-Type: image/png\nContent-ID: <logo>\n\nx"), "Vellin"),
        (multipart("signed", "\nVellin", "Content-Type: application/pgp-signature\n\nx"), "Vellin"),
        ("Content-Type: text/plain; charset=koi8-r\nContent-Transfer-Encoding: quoted-printable\n\n=F7=\n=C5", "Ве"),
        ("Content-Type: text/plain; format=flowed\n\n> Dorn \n> Halvik\n-- \nOrsa", "Dorn Halvik\n-- \nOrsa"),
        (f"MIME-Version: 1.0\n\n> {'and so on ' * 6}Dorn\n> Halvik\nOrsa", f"{'and so on ' * 6}Dorn Halvik\nOrsa"),
    ],
    ids=["twice", "stub", "logo", "signed", "koi8", "flowed", "wrapped"],
)
def test_the_body_is_read_once_as_it_was_written(message, text):
    assert texts(message) == [text]


def test_attachments_are_documents_and_a_bad_one_is_named():
    files = [
        ("ö.pdf", pdf(["Vellin"])),
        ("ö.pdf", locked_pdf()),
        ("b.zip", zipped({"c.docx": docx(paragraph("Sarn"))})),
    ]
    with pytest.warns(HomonymWarning, match="Left out a.eml/2/ö.pdf: is encrypted"):
        _, first, second = read(save("a.eml", mail("See these.", *files)))
    keys = {"attached_to": "a.eml", **KEYS}
    assert first == {"id": "a.eml/ö.pdf", "text": "Vellin", "pages": [{"start": 0, "page": 1}], **keys}
    assert second == {"id": "a.eml/b.zip/c.docx", "text": "Sarn", **keys}


@pytest.mark.parametrize("encoded", [False, True])
def test_a_forwarded_message_has_its_own_headers(encoded):
    inner = mail("Vellin")
    inner = b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(inner) if encoded else b"\n" + inner
    outer = "Subject: Fwd\n" + multipart("mixed", "\nLook.", "Content-Type: message/rfc822\n" + inner.decode())
    _, forwarded = read(save("a.eml", outer))
    text = "From: Orsa Tamm\n\nFerry\n\nVellin"
    assert forwarded == {"id": "a.eml/attachment.eml", "text": text, "attached_to": "a.eml", **KEYS}


def test_an_attachment_cannot_name_files_on_the_disk():
    save("RawText/a", "private")
    listing = b'<x><document docName="a"><annotation/></document></x>'
    with pytest.warns(HomonymWarning, match="read only from a folder"):
        assert len(texts(mail("Vellin", ("../x.xml", listing)))) == 1


def test_an_encrypted_mail_says_so():
    with pytest.warns(HomonymWarning, match="a.eml, body: is encrypted"):
        assert texts("Subject: Ferry\n" + multipart("encrypted", "\nx")) == ["Ferry"]


def test_a_mailbox_is_split_only_at_separators_and_outlives_a_bad_message(monkeypatch):
    monkeypatch.setattr(mail_reader, "MAX_RECORD", 1000)
    messages = [b"Subject: a\n\nFrom Vellin\n>From Sarn\n", mail("long " * 300), mail("b", ("n.txt", b"Note"))]
    with pytest.warns(HomonymWarning, match="box.gz, message 2: is longer than the limit"):
        documents = list(read(save("box.gz", gzip.compress(b"\n".join(SEPARATOR + each for each in messages)))))
    assert [document["id"] for document in documents] == ["box.gz#1", "box.gz#3", "box.gz#3/n.txt"]
    assert documents[0]["text"] == "a\n\nFrom Vellin\nFrom Sarn"


@pytest.mark.parametrize("end", [b"\r\n", b"\r"])
def test_a_mailbox_may_have_any_line_ends(end):
    documents = read(save("Inbox", ((SEPARATOR + b"Subject: a\n\nb\nc\n\n") * 2).replace(b"\n", end)))
    assert [document["text"] for document in documents] == ["a\n\nb\nc"] * 2


@pytest.mark.parametrize("parameters", ["name*0*=x''a; name*=b", "charset*=\0''a"])
def test_a_header_that_the_parser_fails_on_is_a_message(parameters):
    with pytest.raises(InputError, match=r"a.eml: has a malformed header"):
        texts(f"Content-Type: text/plain; {parameters}\n\nVellin")


def test_parts_nest_only_so_deep():
    with pytest.raises(InputError, match="nested over 100 levels"):
        texts("".join(f"Content-Type: multipart/mixed; boundary={n}x\n\n--{n}x\n" for n in range(101)))
