"""brat: a text file, and its annotations in a `.ann` file beside it."""

import os
import re
from pathlib import Path

from homonym.errors import InputError
from homonym.formats.offsets import realigned
from homonym.formats.source import Source, open_source
from homonym.records import Document, Mention

_SPAN = re.compile(r"(T\S*)\t(\S+) ([0-9]{1,18} [0-9]{1,18}(?:;[0-9]{1,18} [0-9]{1,18})*)(?:\t(.*))?")
_REFERENCE = re.compile(r"N\S*\t\S+ (\S+) [^:\t]+:([^\t]+)(?:\t.*)?")
_OTHER = re.compile(r"[ERAM#*]\S*\t")


def is_brat(path: Path) -> bool:
    return path.suffix == ".ann" or (path.suffix == ".txt" and os.path.isfile(path.with_suffix(".ann")))  # noqa: PTH113


def read_brat(source: Source) -> Document:
    """Either file of the pair may be the source."""
    given_text = source.path.suffix != ".ann"
    other = Path(source.name).with_suffix(".ann" if given_text else ".txt")
    if not other.is_file():
        raise InputError(f"{source.name}: brat needs {other.name} beside this file, and it is not there.")
    with open_source(other, source.options) as sibling:
        text_file, annotations = (source, sibling) if given_text else (sibling, source)
        text = text_file.text()
        return {"text": text, "mentions": realigned(text, _mentions(annotations))}


def _mentions(source: Source) -> list[Mention]:
    mentions: dict[str, Mention] = {}
    references: list[tuple[str, str]] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", source.text()), 1):
        if span := _SPAN.fullmatch(line.rstrip()):
            if span[1] in mentions:
                raise InputError(f"{source.line(number)}: {span[1]} is defined twice. Give each span its own id.")
            # A span in several pieces becomes one, from the first to the last.
            offsets = [int(offset) for offset in re.split("[ ;]", span[3])]
            quoted = {"text": span[4]} if span[4] and len(offsets) == 2 else {}
            mentions[span[1]] = {"start": min(offsets), "end": max(offsets), **quoted, "type": span[2]}
        elif reference := _REFERENCE.fullmatch(line):
            references.append((reference[1], reference[2].strip()))
        elif line.strip() and not _OTHER.match(line):
            raise InputError(
                f"{source.line(number)}: expected an annotation such as T1<tab>Place 4 10<tab>Vellin; "
                f"found {line[:80]!r}."
            )
    for target, entity in references:
        if target in mentions and mentions[target].setdefault("entity", entity) != entity:
            mentions[target].setdefault("accept", []).append(entity)
    return sorted(mentions.values(), key=lambda mention: (mention["start"], mention["end"]))
