"""NIF 2 in Turtle, as GERBIL speaks it. No other RDF syntax is parsed, so nothing is ever fetched."""

import collections
import math
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, unquote

from homonym.errors import InputError
from homonym.formats import rdf
from homonym.formats.iris import NOT_IN_KB, entity_iri, escaped, is_iri, known_id
from homonym.formats.jsonl import to_json
from homonym.formats.offsets import realigned
from homonym.formats.rejects import Bad, Records
from homonym.formats.source import MAX_WHOLE_FILE, Source
from homonym.records import Document, Located, Mention, check_document

_NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
_ITS = "http://www.w3.org/2005/11/its/rdf#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_DOCUMENT = "urn:homonym:document:"
_PREFIXES = f"@prefix nif: <{_NIF}> .\n@prefix itsrdf: <{_ITS}> .\n@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
_STRUCTURE = {f"{_NIF}{kind}" for kind in ("Context", "Sentence", "Paragraph", "Section", "Title", "Word")}
_RANGE = re.compile(r"#(?:char=|offset_)([0-9]+)[,_]([0-9]+)$")

Properties = dict[str, list[str]]


def is_nif(source: Source) -> bool:
    return source.suffix in (".ttl", ".nif") or (_NIF in source.sample and rdf.TURTLE.match(source.sample) is not None)


def read_nif(source: Source) -> Records:
    contexts = list(_contexts(source.text(MAX_WHOLE_FILE), source.name))
    # In an annotated corpus, a text without spans has no mentions.
    annotated = any(isinstance(item, Located) and "mentions" in item.record for item in contexts)
    for item in contexts:
        if annotated and isinstance(item, Located):
            item.record.setdefault("mentions", [])
        yield item


def parse_turtle(turtle: str, name: str = "the NIF") -> list[Document]:
    """A checked document per context, with the context's IRI under `uri`, and `mentions` only if it has spans."""
    documents = []
    for item in _contexts(turtle, name):
        if isinstance(item, Bad):
            raise InputError(f"{item.place}: {item.cause}")
        documents.append(check_document(item.record, item.place))
    return documents


def to_turtle(documents: Iterable[Document], iri: Callable[[str], str] = entity_iri) -> str:
    """`iri` gives an entity id's IRI. A document's `uri` is repeated as its context."""
    return "".join(turtle_parts(documents, iri))


def turtle_parts(documents: Iterable[Document], iri: Callable[[str], str] = entity_iri) -> Iterator[str]:
    yield _PREFIXES
    for number, document in enumerate(documents, 1):
        text, context = document["text"], _context_iri(document, number)
        yield _resource(context, "nif:Context", 0, len(text), [f"nif:isString {to_json(text)}"])
        whole = f"#char=0,{len(text)}"
        stem = context.removesuffix(whole)
        stem += ";" if "#" in stem else "#"
        used = collections.Counter([context])
        for mention in document.get("mentions") or ():
            start, end = mention["start"], mention["end"]
            subject = f"{stem}char={start},{end}"
            used[subject] += 1
            subject += f";{used[subject]}" if used[subject] > 1 else ""
            said = [f"nif:referenceContext <{context}>", f"nif:anchorOf {to_json(text[start:end])}"]
            yield _resource(subject, "nif:Phrase", start, end, [*said, *_identity(mention, subject, iri)])


def _context_iri(document: Document, number: int) -> str:
    uri, identifier = document.get("uri"), str(document.get("id", number))
    if isinstance(uri, str) and re.match(r"[A-Za-z][\w+.-]*:", uri):
        return escaped(uri)
    base = escaped(identifier) if is_iri(identifier) else _DOCUMENT + quote(identifier, safe="")
    return base if "#" in base else f"{base}#char=0,{len(document['text'])}"


def _resource(subject: str, kind: str, start: int, end: int, statements: list[str]) -> str:
    indices = [f'nif:{name}Index "{at}"^^xsd:nonNegativeInteger' for name, at in (("begin", start), ("end", end))]
    return " ;\n  ".join([f"\n<{subject}> a {kind}, nif:String, nif:RFC5147String", *indices, *statements]) + " .\n"


def _identity(mention: Mention, subject: str, iri: Callable[[str], str]) -> Iterator[str]:
    if mention.get("entity") is not None:
        yield f"itsrdf:taIdentRef <{escaped(iri(mention['entity']))}>"
    elif mention.get("cluster") is not None:
        yield f"itsrdf:taIdentRef <{NOT_IN_KB}{quote(str(mention['cluster']), safe='')}>"
    elif "entity" in mention:  # an IRI of its own, since it is not known to be the same as any other
        yield f"itsrdf:taIdentRef <{NOT_IN_KB}#{quote(subject, safe='')}>"
    if type(score := mention.get("score")) is int or (isinstance(score, float) and math.isfinite(score)):
        yield f'itsrdf:taConfidence "{score}"^^xsd:double'


def _contexts(turtle: str, name: str) -> Records:
    resources = _parse(turtle, name)
    spans = collections.defaultdict(list)
    for subject, properties in resources.items():
        if f"{_ITS}taIdentRef" in properties or _STRUCTURE.isdisjoint(properties.get(_TYPE, ())):
            for context in properties.get(f"{_NIF}referenceContext", ()):
                spans[context].append(subject)
    contexts = [subject for subject, properties in resources.items() if f"{_NIF}isString" in properties]
    if not contexts and resources:
        raise InputError(f"{name}: has no nif:Context with a nif:isString, so there is no text to read.")
    stems = collections.Counter(_RANGE.sub("", context) for context in contexts)
    for context in contexts:
        place, stem, subjects = f"{name}, <{context}>", _RANGE.sub("", context), spans.pop(context, [])
        identifier = stem if stems[stem] == 1 else context
        if identifier.startswith(_DOCUMENT):
            identifier = unquote(identifier.removeprefix(_DOCUMENT))
        try:
            document: Document = {"id": identifier, "text": _only(resources[context], "isString"), "uri": context}
            if mentions := [_mention(subject, resources) for subject in subjects]:
                mentions.sort(key=lambda mention: (mention["start"], mention["end"]))
                document["mentions"] = realigned(document["text"], mentions)
        except InputError as error:
            yield Bad(place, str(error), {subject: resources[subject] for subject in (context, *subjects)})
        else:
            yield Located(place, document)
    for context, subjects in spans.items():
        cause = f"its nif:referenceContext <{context}> has no nif:isString."
        yield Bad(f"{name}, <{subjects[0]}>", cause, {subject: resources[subject] for subject in subjects})


def _parse(turtle: str, name: str) -> dict[str, Properties]:
    resources: dict[str, Properties] = {}

    def keep(subject: str, predicate: str, value: str, language: str) -> None:
        resources.setdefault(subject, {}).setdefault(predicate, []).append(value)

    rdf.parse_turtle(turtle, name, keep, " NIF is read in that syntax only.")
    return resources


def _only(properties: Properties, name: str) -> str:
    values = set(properties[_NIF + name])
    if len(values) > 1:
        raise InputError(f"one resource has {len(values)} values for nif:{name}. Give each its own IRI.")
    return values.pop()


def _mention(subject: str, resources: dict[str, Properties]) -> Mention:
    properties, in_iri = resources[subject], _RANGE.search(subject)
    mention: Mention = {}
    try:
        for group, (key, name) in enumerate((("start", "beginIndex"), ("end", "endIndex")), 1):
            mention[key] = int(in_iri[group] if in_iri and _NIF + name not in properties else _only(properties, name))
        for confidence in properties.get(f"{_ITS}taConfidence", ())[:1]:
            mention["score"] = float(confidence)
    except (KeyError, ValueError) as error:
        raise InputError(f"<{subject}> needs numbers for nif:beginIndex, nif:endIndex and any confidence.") from error
    if f"{_NIF}anchorOf" in properties:
        mention["text"] = properties[f"{_NIF}anchorOf"][0]
    iris = properties.get(f"{_ITS}taIdentRef", [])
    twins = [twin for iri in iris for twin in resources.get(iri, {}).get(_SAME_AS, ())]
    known = [entity for iri in (*iris, *twins) if (entity := known_id(iri))]
    entities = list(dict.fromkeys(known or [iri for iri in iris if "/notInWiki/" not in iri]))
    if iris:
        mention["entity"] = entities[0] if entities else None
    if entities[1:]:
        mention["accept"] = entities[1:]
    if iris and not entities and (cluster := iris[0].partition("/notInWiki/")[2].partition("#")[0]):
        mention["cluster"] = unquote(cluster)
    return mention
