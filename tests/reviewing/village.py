"""An invented list and some letters."""

import json
import re

ENTITIES = [
    {"id": "city", "name": "Vellin", "description": "A city with a mayor and a harbour.", "type": "place"},
    {"id": "band", "name": "Vellin", "description": "A rock band with an album.", "type": "organization"},
    {"id": "port", "name": "Port Vellin", "description": "A ferry terminal.", "type": "place"},
    {"id": "brack", "name": "Ysolde Brack", "description": "A chemist.", "type": "person"},
    {"id": "tamm", "name": "Orsa Tamm", "description": "A rower.", "type": "person"},
]


def marked(id, text):
    """The mentions are in square brackets."""
    spans = [(m.start() - 2 * n, m.end() - 2 * n - 2) for n, m in enumerate(re.finditer(r"\[.*?\]", text))]
    return {"id": id, "text": re.sub(r"[\[\]]", "", text), "mentions": [{"start": a, "end": b} for a, b in spans]}


LETTERS = [
    marked("a", "The mayor of [Vellin] met [Aunt Izzy] at the harbour."),
    marked("b", "We had tea with [Aunt Izzy] and [Orsa Tamm], the rower."),
    marked("c", "A letter came from [Aunt Izzy] today."),
    marked("d", "The glazier [Dorn Halvik] cut the glass for our windows."),
    marked("e", "More glass for the windows came from [Dorn Halvik], the glazier."),
    marked("f", "Our glazier [Dorn Halvik] mended the glass in two windows."),
    marked("g", "We paid [Edda Marn] for the flour."),
]
RAW = [{"id": each["id"], "text": each["text"]} for each in LETTERS]


def place(id, text):
    (start,) = [each["text"].index(text) for each in LETTERS if each["id"] == id]
    return {"document": id, "start": start, "end": start + len(text)}


def answers(documents):
    return {
        (each["id"], each["text"][m["start"] : m["end"]]): m.get("entity") or m.get("cluster")
        for each in documents
        for m in each["mentions"]
    }


def saved(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path
