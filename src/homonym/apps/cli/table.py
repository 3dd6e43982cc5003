"""Results as a table, for people."""

import itertools
from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from homonym.records import Document, Mention

_NOT_PLAIN = ("small signs", "detection", "closest_cluster")


def print_mentions(documents: Iterable[Document]) -> None:
    mentions = [mention for document in documents for mention in document["mentions"]]
    columns = ["span", "mention", "entity", "score"]
    columns += [
        name for key, name in (("ranking", "candidates"), ("explanation", "why")) if any(key in m for m in mentions)
    ]
    table = Table(*columns, box=None, pad_edge=False, header_style="bold")
    for mention in mentions:
        table.add_row(*map(_literal, _cells(mention)))
    Console().print(table if mentions else "No mentions were found.")


def _cells(mention: Mention) -> list[str]:
    entity = f"NIL, cluster {mention['cluster']}" if mention.get("cluster") else "NIL"
    if mention["entity"]:
        entity = _named(mention["entity"], mention.get("entity_name"))
    cells = [
        f"{mention['start']}..{mention['end']}",
        " ".join(mention["text"].split()),
        entity,
        f"{mention['score']:.2f}",
    ]
    if "ranking" in mention:
        cells.append("\n".join(f"{score:.2f} {name}" for score, name in _shares(mention)))
    if "explanation" in mention:
        cells.append("\n".join(map(_reason, _main_reasons(mention["explanation"]))))
    return cells


def _named(id_: str, name: str | None) -> str:
    return id_ if name in (None, id_) else f"{name} [{id_}]"


def _shares(mention: Mention) -> list[tuple[float, str]]:
    named = itertools.zip_longest(mention["ranking"], mention.get("ranking_names", ()))
    shares = [(candidate["score"], _named(candidate["entity"], name)) for candidate, name in named]
    if "nil_score" in mention:
        shares.append((mention["nil_score"], "NIL"))
    rest = 1 - sum(score for score, _ in shares)
    return shares + [(rest, "anything else")] * (rest >= 0.005)


def _main_reasons(explanation: list[Mention]) -> list[Mention]:
    """As the pages choose them: the two best for the answer, and the weightiest of the rest."""
    plain = [each for each in explanation if each["signal"] not in _NOT_PLAIN] or explanation[:1]
    main = [each for each in plain if each["weight"] >= 0][:2]
    return main + [each for each in plain if each not in main][:1]


def _reason(reason: Mention) -> str:
    words = ", ".join(word["word"] for word in reason.get("words", ()))
    sign = "-" if reason["weight"] < 0 else "+"
    return f"{sign} {reason.get('detail') or reason['signal']}" + f": {words}" * bool(words)


def _literal(cell: str) -> Text:
    """Neither markup nor a terminal's escape codes."""
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in cell))
