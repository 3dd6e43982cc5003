"""Lists in SKOS and OBO. The first byte picks the file's name."""

import contextlib

from homonym.errors import HomonymError
from homonym.formats.documents import ReadOptions
from homonym.formats.entities import read_entities
from tests.formats.test_lists import ONTOLOGY, THESAURUS
from tools.fuzz.mutation import mutate as mutate
from tools.fuzz.mutation import save

LONGEST = 6000

_NAMES = ("input.ttl", "input.obo", "input.rdf", "input")
_IN_XML = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
xmlns:skos="http://www.w3.org/2004/02/skos/core#"><skos:Concept rdf:about="urn:a">
<skos:prefLabel xml:lang="en">Ferry</skos:prefLabel><skos:broader rdf:resource="urn:b"/></skos:Concept></rdf:RDF>"""


def seeds() -> list[bytes]:
    return [bytes([number]) + text.encode() for number, text in enumerate((THESAURUS, ONTOLOGY, _IN_XML))]


def attempt(data: bytes) -> None:
    path = save(_NAMES[data[:1].ljust(1, b"\0")[0] % len(_NAMES)], data[1:])
    with contextlib.suppress(HomonymError):
        for _, entity in read_entities(path, ReadOptions()):
            assert isinstance(entity["id"], str)
