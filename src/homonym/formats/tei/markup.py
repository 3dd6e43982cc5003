"""New TEI: tags, a file for a plain text, and a register."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from xml.sax.saxutils import escape

from homonym.formats.locators import pages_of
from homonym.formats.tei.header import OWN_ID
from homonym.formats.tei.pointers import is_xml_id, to_xml_id
from homonym.formats.tei.tree import NAMESPACE
from homonym.formats.xml_text import DECLARATION, NOT_IN_XML, attribute_value
from homonym.records import Document
from homonym.text.kinds import ORGANIZATION, PERSON, PLACE, kind_of
from homonym.text.years import date_of

NAME_ELEMENTS = {PERSON: "persName", PLACE: "placeName", ORGANIZATION: "orgName"}

_LISTS = {PERSON: ("listPerson", "person"), PLACE: ("listPlace", "place"), ORGANIZATION: ("listOrg", "org")}
_BETWEEN_PARAGRAPHS = re.compile(r"\r?\n(?:[ \t]*\r?\n)+")
_ISO_DATE = re.compile(r"(?!0000)\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?(?=$|[T ])")


def in_xml(text: str) -> str:
    """A control character, which XML cannot hold, becomes a space, so that offsets stay."""
    return NOT_IN_XML.sub(" ", text)


def escaped(text: object) -> str:
    return escape(in_xml(str(text)), {"\r": "&#13;"})


def attributes(values: Mapping[str, object]) -> str:
    return "".join(f' {name}="{attribute_value(in_xml(str(value)))}"' for name, value in values.items())


def header(title: object, source: str = "<p>Made by homonym.</p>", profile: str = "") -> str:
    return (
        f"<teiHeader>\n<fileDesc>\n<titleStmt><title>{escaped(title)}</title></titleStmt>\n"
        f"<publicationStmt><p>Unpublished.</p></publicationStmt>\n<sourceDesc>{source}</sourceDesc>\n</fileDesc>\n"
        f"{profile and f'<profileDesc>{profile}</profileDesc>'}</teiHeader>\n"
    )


def plain_file(document: Document) -> str:
    """Without its names. It reads back with the same text, id, date and pages."""
    identifier = document.get("id", "")
    profile = ""
    if (date := date_of(document)) is not None:
        when = {"when": found[0]} if (found := _ISO_DATE.match(str(date))) else {}
        profile = f"<creation><date{attributes(when)}>{escaped(date)}</date></creation>"
    actions = [
        f'<correspAction type="{kind}"><name>{escaped(name)}</name></correspAction>'
        for key, kind in (("sender", "sent"), ("recipients", "received"))
        if (value := document.get(key))
        for name in (value if isinstance(value, list) else [value])
    ]
    profile += f"<correspDesc>{''.join(actions)}</correspDesc>" if actions else ""
    source = f"<bibl><idno{attributes({'type': OWN_ID, 'n': identifier})}>{escaped(identifier)}</idno></bibl>"
    head = header(document.get("title") or document.get("subject") or identifier, source, profile)
    body = f'<body xml:space="preserve"><p>{"".join(_paragraphs(document))}</p></body>'
    return f'{DECLARATION}<TEI xmlns="{NAMESPACE}">\n{head}<text>\n{body}\n</text>\n</TEI>\n'


def _paragraphs(document: Document) -> Iterator[str]:
    text, pages = document["text"], zip(*pages_of(document), strict=True)
    tags = [(start, f"<pb{attributes({'n': label})}/>") for start, label in pages if 0 <= start <= len(text)]
    for gap in _BETWEEN_PARAGRAPHS.finditer(text):
        tags += [(gap.start(), "</p>"), (gap.end(), "<p>")] * (gap.start() > 0 and gap.end() < len(text))
    position = 0
    for place, tag in sorted(tags, key=lambda each: each[0]):
        yield escaped(text[position:place]) + tag
        position = place
    yield escaped(text[position:])


def register(entities: Iterable[Mapping[str, Any]], prefix: str = "") -> str:
    """A `standOff` with a list for each kind. It takes entities, and the clusters of `cluster`."""
    entries: dict[int, list[str]] = {kind: [] for kind in (*_LISTS, 0)}
    for entity in entities:
        kind = kind if (kind := kind_of(entity.get("type"))) in _LISTS else 0
        entries[kind].append(_entry(entity, kind))
    lists = [
        f"<{name}>\n{''.join(found)}</{name}>\n"
        for kind, found in entries.items()
        if found and (name := _LISTS[kind][0] if kind else "list")
    ]
    xml = f"<standOff>\n{''.join(lists) or '<list><item/></list>'}</standOff>\n"
    return re.sub("<(/?)", rf"<\g<1>{prefix}", xml)


def register_file(entities: Iterable[Mapping[str, Any]]) -> str:
    return f'<TEI xmlns="{NAMESPACE}">\n{header("New entities")}{register(entities)}</TEI>\n'


def _entry(entity: Mapping[str, Any], kind: int) -> str:
    element, tag = (_LISTS[kind][1], NAME_ELEMENTS[kind]) if kind else ("item", "name")
    identifier, name = to_xml_id(str(entity["id"])), entity.get("name") or entity["id"]
    variants = [each for each in entity.get("aliases") or entity.get("names") or () if each != name]
    content = f"<{tag}>{escaped(name)}</{tag}>"
    content += "".join(f'<{tag} type="variant">{escaped(variant)}</{tag}>' for variant in variants)
    if description := entity.get("description") or ", ".join(entity.get("words") or ()):
        content += f"<note>{escaped(description)}</note>"
    named = attributes({"xml:id" if is_xml_id(identifier) else "n": identifier})
    return f"<{element}{named}>{content}</{element}>\n"
