"""SKOS and SKOS-XL thesauri, in RDF/XML, Turtle or N-Triples."""

import re
import sys
from collections import Counter

from homonym.errors import InputError
from homonym.formats.rdf import BASE, RDF, TURTLE, parse_rdf_xml, parse_turtle
from homonym.formats.rejects import Records, counted, remark
from homonym.formats.source import MAX_WHOLE_FILE, Source
from homonym.records import Entity, Located

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_LABELS = ("prefLabel", "altLabel", "hiddenLabel")
_RELATIONS = ("broader", "narrower", "related")
_PROPERTIES = {
    **{_SKOS + name: name for name in (*_LABELS, *_RELATIONS, "definition", "scopeNote", "notation")},
    **{_XL + name: f"xl:{name}" for name in (*_LABELS, "literalForm")},
    **{f"http://www.w3.org/2003/01/geo/wgs84_pos#{name}": name for name in ("lat", "long")},
    "http://www.w3.org/2002/07/owl#deprecated": "deprecated",
    f"{RDF}type": "type",
    f"{RDF}value": "value",
}
_NO_CONCEPTS = {f"{_SKOS}{kind}" for kind in ("ConceptScheme", "Collection", "OrderedCollection")}
_XML = re.compile(r"\s*<(?:[?!]|[\w.:-]+\s+[\w:]+\s*=)")

Values = list[tuple[str, str]]  # each with its language
Resources = dict[str, dict[str, Values]]


def is_rdf(source: Source) -> bool:
    is_xml = _XML.match(source.sample) and RDF in source.sample
    return source.suffix in (".ttl", ".nt", ".rdf") or bool(is_xml or TURTLE.match(source.sample))


def read_skos(source: Source, chosen: str = "") -> Records:
    """`chosen` may be `prefLabel@de`, to take one language only."""
    resources = _parse(source)
    labelled = {
        iri: said
        for iri, said in resources.items()
        if any(_labels(said, kind, resources) for kind in _LABELS)
        and _NO_CONCEPTS.isdisjoint(kind for kind, _ in said.get("type", ()))
    }
    if not labelled:
        raise InputError(f"{source.name}: has no concept with a skos:prefLabel. Of RDF, only SKOS is read as a list.")
    preferred = (label for said in labelled.values() for label in _labels(said, "prefLabel", resources))
    languages = Counter(language for _, language in preferred if language)
    label, _, only = chosen.lower().partition("@")
    only = only if label.endswith("preflabel") else ""
    if only and not any(_is_in(language, only) for language in languages):
        found = ", ".join(sorted(languages)) or "none"
        raise InputError(f"{source.name}: has no prefLabel in the language {only!r}. Its languages are {found}.")
    main = only or max(sorted(languages), key=lambda each: (languages[each], _is_in(each, "en")), default="")

    def in_order(values: Values) -> list[str]:
        kept = [each for each in values if not only or not each[1] or _is_in(each[1], only)]
        return [text for text, _ in sorted(kept, key=lambda each: (not _is_in(each[1], main), each[1]))]

    names = {
        iri: texts
        for iri, said in labelled.items()
        if (texts := [name for kind in _LABELS for name in in_order(_labels(said, kind, resources))])
        and not _is_deprecated(said)
    }
    remark(f"{source.name}: {_summary(main, len(languages) > 1 and not only, len(labelled) - len(names))}")
    for iri, (name, *aliases) in names.items():
        said = resources[iri]
        entity: Entity = {"id": iri.removeprefix(BASE), "name": name}
        entity["aliases"] = [alias for alias in dict.fromkeys(aliases) if alias != name]
        related = {relation: [to for to, _ in said.get(relation, ()) if to in names] for relation in _RELATIONS}
        entity["links"] = [to.removeprefix(BASE) for relation in _RELATIONS for to in related[relation]]
        notes = [_note(note, resources) for kind in ("definition", "scopeNote") for note in said.get(kind, ())]
        entity["description"] = " ".join(text for text, language in notes if not language or _is_in(language, main))
        entity |= {field: said[key][0][0] for field, key in (("lat", "lat"), ("lon", "long")) if key in said}
        notations = [text for text, _ in said.get("notation", ())]
        entity["fields"] = {"broader": [names[to][0] for to in related["broader"]], "notation": notations}
        yield Located(f"{source.name}, <{entity['id']}>", entity)


def _parse(source: Source) -> Resources:
    resources: Resources = {}

    def keep(subject: str, predicate: str, value: str, language: str) -> None:
        if (name := _PROPERTIES.get(predicate)) and (text := " ".join(value.split())):
            text = sys.intern(text) if name == "type" else text  # nearly every concept repeats these two
            resources.setdefault(subject, {}).setdefault(name, []).append((text, sys.intern(language.lower())))

    if _XML.match(source.sample):
        parse_rdf_xml(source.content(), source.name, keep)
    else:
        parse_turtle(source.text(MAX_WHOLE_FILE), source.name, keep)
    return resources


def _labels(said: dict[str, Values], kind: str, resources: Resources) -> Values:
    forms = [
        form for label, _ in said.get(f"xl:{kind}", ()) for form in resources.get(label, {}).get("xl:literalForm", ())
    ]
    return [*said.get(kind, ()), *forms]


def _note(note: tuple[str, str], resources: Resources) -> tuple[str, str]:
    """A note is a text, or a resource that has one as its value."""
    return resources.get(note[0], {}).get("value", [note])[0]


def _is_in(language: str, wanted: str) -> bool:
    return language == wanted or language.startswith(f"{wanted}-")


def _is_deprecated(said: dict[str, Values]) -> bool:
    return any(value.lower() in ("true", "1") for value, _ in said.get("deprecated", ()))


def _summary(language: str, has_others: bool, left_out: int) -> str:
    said = f"SKOS, with id=the IRI, name=prefLabel{language and '@'}{language}, aliases=the other labels."
    if has_others:
        said += f" To use one language only, pass --columns name=prefLabel@{language}."
    return said + (f" Left out as deprecated or unnamed: {counted(left_out, 'concept')}." if left_out else "")
