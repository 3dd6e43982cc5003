"""Ontologies in OBO's flat file format, versions 1.0 to 1.4. Published files often bend its grammar."""

import re
from collections.abc import Sequence

from homonym.errors import InputError
from homonym.formats.rejects import Bad, Records, counted, remark
from homonym.formats.source import Source, is_undecoded
from homonym.records import Entity, Located

_START = re.compile(r"(?>\s|!.*+)*+(?:format-version:|\[(?:Term|Typedef|Instance)\]\s)")
_TAGGED = re.compile(r"\s*([\w-]+)\s*:\s*(.*)", re.DOTALL)
_QUOTED = re.compile(r'"((?>[^"\\]|\\.)*+)"(.*)')
_TRAILER = re.compile(r"\s(?:!(?:\s|$)|\{[\w:/.#-]+\s?=)")  # a comment, or qualifiers
_ESCAPE = re.compile(r"\\(.)")
_SYNONYMS = ("synonym", "exact_synonym", "narrow_synonym", "related_synonym")
# A broader term means something else, and a formula is no name.
_NO_ALIAS = re.compile(r"\s*(?:BROAD|\w+\s+(?:InChI|InChIKey|SMILES|FORMULA))\b")


def is_obo(source: Source) -> bool:
    return source.suffix == ".obo" or _START.match(source.sample) is not None


def read_obo(source: Source) -> Records:
    source.require_text()
    namespace, terms, left_out = "", 0, 0
    for (number, opening), *lines in source.blocks(lambda line: line.lstrip().startswith("[")):
        kind, place = opening.partition("!")[0].strip(), source.line(number)
        if not kind.startswith("["):
            namespace = _plain(_tags([(number, opening), *lines]).get("default-namespace", [""])[0])
        if kind not in ("[Term]", "[Instance]"):
            continue
        terms += 1
        tags, stanza = _tags(lines), "\n".join(line for _, line in lines)
        if is_undecoded(stanza):
            yield Bad(place, source.encoding_problem, stanza.encode(errors="surrogateescape"))
        elif len(tags.get("id", ())) != 1:
            yield Bad(place, "a term needs exactly one id. Is a line [Term] missing?", stanza)
        elif "name" not in tags or _plain(tags.get("is_obsolete", [""])[0]).lower() == "true":
            left_out += 1  # a term without a name only stands for one of another ontology
        else:
            yield Located(place, _entity(tags, namespace))
    if not terms:
        raise InputError(f"{source.name}: has no [Term]. Give the ontology in OBO's flat file format.")
    omitted = f" Left out as obsolete or unnamed: {counted(left_out, 'term')}." if left_out else ""
    remark(f"{source.name}: OBO, with aliases=synonym, description=def, type=namespace, links=is_a.{omitted}")


def _tags(lines: Sequence[tuple[int, str]]) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for line in "\n".join(line for _, line in lines).replace("\\\n", "").split("\n"):
        if (tagged := _TAGGED.match(line)) and tagged[2].strip():
            tags.setdefault(tagged[1], []).append(tagged[2])
    return tags


def _entity(tags: dict[str, list[str]], namespace: str) -> Entity:
    synonyms = [_quoted(value) for tag in _SYNONYMS for value in tags.get(tag, ())]
    parents = [_plain(value) for tag in ("is_a", "instance_of") for value in tags.get(tag, ())]
    related = [target for value in tags.get("relationship", ()) for target in _plain(value).split()[1:2]]
    return {
        "id": _plain(tags["id"][0]),
        "name": _plain(tags["name"][0]),
        "aliases": list(dict.fromkeys(text for text, rest in synonyms if not _NO_ALIAS.match(rest))),
        "description": _quoted(tags.get("def", [""])[0])[0],
        "type": _plain(tags.get("namespace", [namespace])[0]),
        "links": list(dict.fromkeys(parents + related)),
        "fields": {
            tag: [each for value in tags.get(tag, ()) for each in _plain(value).split()[:1]]
            for tag in ("alt_id", "xref")
        },
    }


def _plain(value: str) -> str:
    return _unescaped(_TRAILER.split(value, maxsplit=1)[0])


def _quoted(value: str) -> tuple[str, str]:
    """The text, and what follows it."""
    return (_unescaped(found[1]), found[2]) if (found := _QUOTED.match(value)) else (_plain(value), "")


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: " " if found[1] in "nWt" else found[1], text).strip()
