"""Small TEI files. All the text is invented."""

from pathlib import Path

import homonym

NAMESPACE = 'xmlns="http://www.tei-c.org/ns/1.0"'


def tei(body, header="", text="<text><body>{}</body></text>"):
    return f"<TEI {NAMESPACE}><teiHeader>{header}</teiHeader>{text.format(body)}</TEI>"


def save(xml, name="a.xml", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(xml.encode(encoding))
    return name


def read(xml, **options):
    (document,) = homonym.read(save(xml), options=homonym.ReadOptions(**options))
    return document


def labels(document):
    return [
        (document["text"][m["start"] : m["end"]], m.get("entity") or m.get("cluster")) for m in document["mentions"]
    ]
