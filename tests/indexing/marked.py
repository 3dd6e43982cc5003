"""Results, written as text in which `[Brack|b]` is a linked mention and `[Brack|+b]` a clustered one."""

import re

PERSON = {"type": "person"}


def marked(id, text, about=None, **keys):
    """A form feed starts a page. `about` has further keys for each id's mentions."""
    plain, mentions = "", []
    for before, name, who in re.findall(r"([^\[]*)(?:\[([^|]*)\|([^\]]*)\])?", text):
        plain += before
        if name:
            identity = {"entity": None, "cluster": who[1:]} if who[:1] == "+" else {"entity": who or None}
            mentions.append({"start": len(plain), "end": len(plain + name), **identity, **(about or {}).get(who, {})})
            plain += name
    if "\f" in plain:
        starts = [0, *(found.end() for found in re.finditer("\f", plain))]
        labels = keys.pop("labels", range(1, len(starts) + 1))
        keys["pages"] = [{"start": start, "page": label} for start, label in zip(starts, labels, strict=True)]
    return {"id": id, "text": plain, "mentions": mentions, **keys}


def of_one(name, **keys):
    """A document that is one mention."""
    return {"id": name, "text": name, "mentions": [{"start": 0, "end": len(name), "entity": name, **keys}]}
