"""E-mail: a message, or a mailbox of them. Python's `email` parses each."""

import base64
import codecs
import contextlib
import email
import email.policy
import email.utils
import io
import re
from collections.abc import Iterator
from email.message import Message
from typing import NamedTuple

from homonym.errors import InputError
from homonym.formats.prose.html import declared_charset, from_html
from homonym.formats.prose.parts import MAX_ENCLOSING, Enclosed, Names, Parts, day, handed_down, known, too_deep
from homonym.formats.prose.typeset import unwrapped
from homonym.formats.rejects import Unreadable, unreadable
from homonym.formats.source import MAX_RECORD, MEGABYTE, WIDE_MARKS, Source, decoded, too_long
from homonym.records import Located

_MAX_HEADER = 1 << 16  # characters of one header that are read
_MAX_PARTS_DEEP = 100
_SEPARATOR = re.compile(rb"From \S.{0,200}\d:\d\d.*\d{4}|From (-|\S+@\S+|MAILER-DAEMON)?\s*$")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.M)
_HEADERS = re.compile(rb"(?>[!-9;-~]+:.*\n(?>[ \t].*\n)*+)++")
_HEADER_NAME = re.compile(rb"^([!-9;-~]+):", re.M)
_OF_MAIL_PROGRAMS = {b"mime-version", b"message-id", b"received", b"content-type", b"content-transfer-encoding"}
_QUOTE_MARKS = re.compile(r"^>[> ]*", re.M)
_SOFT_BREAK = re.compile(r"(?<!^--) \n(?!\n)", re.M)
_WRAPPED_AT = range(55, 81)  # characters in a line that a mail program broke
_WORD = re.compile(r"(?<!\S)[^\W\d_]+[.,]?(?!\S)")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_BOOKKEEPING = re.compile(r".*-signature|.*/pgp-keys|.*/applefile|message/.*(status|notification)|text/rfc822-headers")


class _Attachment(NamedTuple):
    part: Message
    name: str


class _Policy(email.policy.Compat32):
    """It parses a header only on demand, but then in quadratic time."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_MAX_HEADER]


def mail_format(source: Source) -> str | None:
    """A memo that was typed into a text file is no mail: it lacks the headers that programs add."""
    head = b"\n".join(source.ascii_head.lstrip().splitlines()) + b"\n"
    first, _, rest = head.partition(b"\n")
    if _SEPARATOR.match(first) and _HEADERS.match(rest):
        return "eml" if source.suffix == ".eml" else "mbox"
    headers = _HEADERS.match(head)
    names = {name.lower() for name in _HEADER_NAME.findall(headers[0])} if headers else set()
    is_addressed = {b"from", b"date", b"subject"} <= names and source.suffix not in (".txt", ".md")
    if is_addressed or (names & _OF_MAIL_PROGRAMS and len(names) > 1):
        return "eml"
    return {".eml": "eml", ".mbox": "mbox"}.get(source.suffix)


def read_eml(source: Source, identifier: str) -> Parts:
    content = source.content(MAX_RECORD)
    if content.startswith(WIDE_MARKS):  # saved again by an editor
        content = decoded(content, source.name).encode()
    return _read_message(content, source.name, identifier, source.options.encoding)


def read_mbox(source: Source, identifier: str) -> Parts:
    for number, content in enumerate(_messages(source), 1):
        place = f"{source.name}, message {number}"
        try:
            if len(content) > MAX_RECORD:
                raise too_long(place, MAX_RECORD)
            unescaped = _ESCAPED_FROM.sub(rb"\1", content)
            yield from _read_message(unescaped, place, f"{identifier}#{number}", source.options.encoding)
        except InputError as error:
            yield unreadable(place, error)


def _messages(source: Source) -> Iterator[bytes]:
    """Python's `mailbox` cannot read a compressed file or a pipe, and splits at any line that starts with From."""
    message = bytearray()
    lines = io.TextIOWrapper(source.stream, "latin-1", newline="")  # for any kind of line end
    while line := lines.readline(MEGABYTE).encode("latin-1"):
        line = line if message else line.removeprefix(codecs.BOM_UTF8).lstrip()
        if line.startswith(b"From ") and _SEPARATOR.match(line[:1000]):
            if message:
                yield bytes(message)
            message.clear()
        elif len(message) <= MAX_RECORD:
            message += line
    if message:
        yield bytes(message)


def _read_message(content: bytes, place: str, identifier: str, encoding: str | None) -> Parts:
    try:
        message = _parsed(content.removeprefix(codecs.BOM_UTF8).lstrip())
        if not message.keys():
            raise InputError(f"{place}: is no e-mail: it has no headers. If it is text, pass --input-format text.")
        return iter(list(_Mail(place, identifier, encoding).parts(message)))
    except RecursionError:
        raise too_deep(place, _MAX_PARTS_DEEP) from None
    except (TypeError, ValueError, LookupError) as error:  # `email` lets these through
        raise InputError(f"{place}: has a malformed header ({error}). Save it again from a mail program.") from error


def _parsed(content: bytes) -> Message:
    return email.message_from_bytes(content, policy=_Policy())


class _Mail:
    """Reads one message."""

    def __init__(self, place: str, identifier: str, encoding: str | None, depth: int = 0) -> None:
        self._place, self._id, self._encoding, self._depth = place, identifier, encoding, depth
        self._attachments: list[_Attachment] = []
        self._is_encrypted = False
        self._charset: str | None = None

    def parts(self, message: Message) -> Parts:
        self._charset = _charset(message)
        body = self._body(message, 0)
        subject = _unencoded(self._header(message, "subject"))
        senders, to, copied = (self._people(message, *names) for names in (["from"], ["to"], ["cc", "bcc"]))
        heading = [
            f"{role}: {'; '.join(names)}"
            for role, people in (("From", senders), ("To", to), ("Cc", copied))
            if (names := [name for name, _ in people if name])
        ]
        keys = known(
            subject=subject,
            sender=", ".join(map(_shown, senders)),
            recipients=list(map(_shown, to + copied)),
            date=_day(self._header(message, "date")),
        )
        document = {"id": self._id, "text": "\n\n".join(filter(None, [*heading, subject, body])), **keys}
        yield Located(self._place, document)
        if self._is_encrypted or "-----BEGIN PGP MESSAGE-----" in body:
            yield Unreadable(f"{self._place}, body", "is encrypted, or sealed with S/MIME. Save it decrypted.")
        file_names = Names()
        for part, given in self._attachments:
            name = file_names.new(given)
            place, identifier = f"{self._place}/{name}", f"{self._id}/{name}"
            if not part.is_multipart():
                yield Enclosed(place, identifier, _content(part), handed_down(document), _charset(part))
            elif self._depth >= MAX_ENCLOSING:
                yield unreadable(place, too_deep(place, MAX_ENCLOSING))
            else:
                for item in _Mail(place, identifier, self._encoding, self._depth + 1).parts(_forwarded(part)):
                    if isinstance(item, Located):
                        item.record.setdefault("attached_to", self._id)
                    yield item

    def _body(self, part: Message, depth: int) -> str:
        """The text that a mail program shows. Attachments are noted on the way."""
        kind = part.get_content_type()
        if depth > _MAX_PARTS_DEEP:
            raise too_deep(self._place, _MAX_PARTS_DEEP)
        if kind in _ENCRYPTED:
            self._is_encrypted = True
            return ""
        if kind.startswith("multipart/") and part.is_multipart():
            texts = [self._body(inner, depth + 1) for inner in _inner(part)]
            if kind == "multipart/alternative":  # either may be only a note that points to the other
                return max(texts, key=lambda text: len(_WORD.findall(text)), default="")
            return "\n\n".join(filter(None, texts))
        name = _unencoded(self._decoded(part.get_filename() or ""))
        is_attached = part.get_content_disposition() == "attachment"
        if not (name or is_attached) and kind.startswith(("text/plain", "text/html", "text/enriched", "multipart/")):
            return self._text(part)
        is_decoration = (
            kind.startswith("image/") and not is_attached and ("content-id" in part or "content-location" in part)
        )
        if not (is_decoration or _BOOKKEEPING.fullmatch(kind)):
            suffix = ".eml" if part.is_multipart() else ".html" if kind == "text/html" else ""
            self._attachments.append(_Attachment(part, name or f"attachment{suffix}"))
        return ""

    def _text(self, part: Message) -> str:
        content, is_html = _content(part), part.get_content_subtype() == "html"
        charset = _charset(part) or (declared_charset(content) if is_html else None)
        text = decoded(content, self._place, charset, None if charset else self._encoding)
        if is_html:
            return str(from_html(text, self._place)["text"])
        text = _QUOTE_MARKS.sub("", re.sub("\r\n?", "\n", text).replace("\xa0", " "))
        if str(part.get_param("format")).lower() == "flowed":
            return _SOFT_BREAK.sub("" if str(part.get_param("delsp")).lower() == "yes" else " ", text).strip()
        return unwrapped(text.strip(), _WRAPPED_AT)

    def _header(self, message: Message, *names: str) -> str:
        values = (value for name, value in message.raw_items() if name.lower() in names)
        return " ".join(self._decoded(", ".join(values)).split())

    def _decoded(self, header: str) -> str:
        """Bytes that stand in a header as they are."""
        if header.isascii():
            return header
        return decoded(header.encode(errors="surrogateescape"), self._place, self._charset, self._encoding)

    def _people(self, message: Message, *names: str) -> list[tuple[str, str]]:
        """Names and addresses. An archive may have only the names."""
        header = self._header(message, *names)
        with contextlib.suppress(RecursionError):
            people = [(_unencoded(name).strip("'"), address) for name, address in email.utils.getaddresses([header])]
            if people and all("@" in address for _, address in people):
                return [("" if name == address else name, address) for name, address in people]
        return [(_unencoded(header), "")] if header and not header.endswith(":;") else []


def _inner(part: Message) -> list[Message]:
    return [inner for inner in part.get_payload() if isinstance(inner, Message)]


def _forwarded(part: Message) -> Message:
    """Against the standard, some programs encode an attached message."""
    message = _inner(part)[0]
    if str(part["content-transfer-encoding"]).strip().lower() == "base64" and not message.keys():
        with contextlib.suppress(ValueError, RecursionError):
            return _parsed(base64.b64decode(_content(message)))
    return message


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _charset(part: Message) -> str | None:
    """ASCII is what programs declare when they do not know."""
    charset = part.get_content_charset()
    return None if charset in ("us-ascii", "ascii") else charset


def _unencoded(header: str) -> str:
    if "=?" in header:
        with contextlib.suppress(ValueError):
            header = str(email.policy.default.header_factory("subject", header))
    return " ".join(header.split())


def _shown(person: tuple[str, str]) -> str:
    name, address = person
    return f"{name} <{address}>" if name and address else name or address


def _day(header: str) -> str | None:
    """In the sender's time zone."""
    try:
        return email.utils.parsedate_to_datetime(header).date().isoformat()
    except (ValueError, OverflowError):
        return day(header)
