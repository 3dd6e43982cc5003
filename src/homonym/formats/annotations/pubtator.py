"""PubTator: `id|t|title`, `id|a|abstract`, then a line per mention. Offsets count one space between the two."""

import re

from homonym.formats.offsets import misquoted
from homonym.formats.rejects import Bad, Records
from homonym.formats.source import Source, is_undecoded
from homonym.records import Located, Mention

_PASSAGE = re.compile(r"([^\s|]{1,100})\|([ta])\|(.*)", re.DOTALL)
_OFFSET = re.compile(r"[0-9]{1,18}")
# A variant is one id, whatever separators it holds: `c|DEL|93+1_93+2|`, `p|SUB|V|600|E,K`, `HGVS:c.93+1G>A`.
_CHANGE = r"(?:SUB|DEL|INS|INDEL|DUP|FS|Allele|AAChange)\|"
_AT_A_LEVEL = rf"[cgmnpr]\|(?:{_CHANGE}|[A-Z]{{2,}}\|)"
_CONCEPT = re.compile(
    rf"\s*(?:tmVar:)?(?:\w{{0,4}}\|{_CHANGE}|{_AT_A_LEVEL})(?:(?!\|{_AT_A_LEVEL})[^;,]|,(?=[A-Z*]+(?:[;,]|$)))*"
    r"|\s*(?:HGVS:|(?:[\w.]+:)?[cgmnpr]\.)(?:\[[^][]*\]|[^|;,])+"
    r"|[^|+;,]+"
)
# What tmVar lists after a variant, though it is not the variant.
_ABOUT_A_VARIANT = ("VariantGroup:", "CorrespondingGene:", "CorrespondingSpecies:")
_NIL = ("-1", "-", "None", "NIL")


def is_pubtator(source: Source) -> bool:
    return _starts_document(source.sample.lstrip())


def read_pubtator(source: Source) -> Records:
    for block in source.blocks(_starts_document):
        yield _document(block, source)


def _starts_document(line: str) -> bool:
    passage = _PASSAGE.match(line)
    return passage is not None and passage[2] == "t"


def _document(block: list[tuple[int, str]], source: Source) -> Located | Bad:
    identifier, passages, mentions = None, [], []
    for number, line in block:
        cells = [cell.strip() for cell in line.split("\t")]
        passage = _PASSAGE.match(line)
        cause = None
        if is_undecoded(line):
            cause = source.encoding_problem
        elif passage and identifier in (None, passage[1]):
            identifier = passage[1]
            passages.append(passage[3])
        elif cells[0] != identifier or len(cells) < 4:
            cause = "expected ID|t|title, ID|a|abstract, or the same ID with start, end and text, separated by tabs."
        elif _OFFSET.fullmatch(cells[1]) and _OFFSET.fullmatch(cells[2]):
            mentions.append(_mention(cells))
        elif not cells[1][:1].isalpha():  # otherwise a relation
            cause = f"a mention's start and end must be whole numbers; found {cells[1]!r} and {cells[2]!r}."
        if cause:
            return Bad(source.line(number), cause, "\n".join(line for _, line in block))
    # Spaces at the end of a line are text if the offsets count them.
    texts = (" ".join(passages), " ".join(passage.rstrip() for passage in passages))
    text = min(reversed(texts), key=lambda text: len(misquoted(text, mentions)))
    return Located(source.line(block[0][0]), {"id": identifier, "text": text, "mentions": mentions})


def _mention(cells: list[str]) -> Mention:
    _, start, end, text, kind, concepts, *_ = *cells, "", ""
    mention: Mention = {"start": int(start), "end": int(end), "text": text}
    if kind:
        mention["type"] = kind
    if concepts:
        parts = dict.fromkeys(part.strip() for part in _CONCEPT.findall(concepts))
        known = [part for part in parts if part and part not in _NIL and not part.startswith(_ABOUT_A_VARIANT)]
        mention["entity"] = known[0] if known else None
        if known[1:]:
            mention["accept"] = known[1:]
    return mention
