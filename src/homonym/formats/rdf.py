"""The triples of Turtle and RDF/XML, in the file's order. JSON-LD is not parsed, so nothing is ever fetched."""

import contextlib
import io
import re
import xml.sax
from collections.abc import Callable
from typing import Any
from xml.parsers import expat

from homonym.errors import InputError, import_extra

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
BASE = "http://document.invalid/"  # of relative IRIs
# A directive, or a first triple, whose subject may be a blank node or a relative IRI.
TURTLE = re.compile(
    r"(?>\s|#.*+)*+(?:@prefix|@base|PREFIX\s|BASE\s|(?i:prefix\s++[\w.-]*+:|base)\s*+<[^\s>]*+>"
    r"|(?:_:[^\s<]++|<[^\s>]*+>|\[)\s*+<[A-Za-z][\w+.-]*+:[^\s>]*+>|<[a-z]+:[^\s>]*>)"
)

_LONGEST_ENTITY = 200

# Is told each subject, predicate and value, and the value's language or "".
Sink = Callable[[str, str, str, str], None]


class _Tagged(str):
    language = ""


class _PrologRead(Exception):
    pass


def parse_turtle(turtle: str, name: str, sink: Sink, advice: str = "") -> None:
    """N-Triples is Turtle too."""
    rdflib = import_extra("rdflib", "nif")
    notation3 = import_extra("rdflib.plugins.parsers.notation3", "nif")

    class Collector(notation3.RDFSink):  # type: ignore[name-defined,misc]
        """Keeps terms as strings. rdflib would write out a decimal such as 1e999999999."""

        def newLiteral(self, text: str, datatype: object = None, language: str | None = None) -> str:
            literal = _Tagged(text)
            literal.language = language or ""
            return literal

        def newSymbol(self, text: str, *_: object) -> str:
            return text

        def makeStatement(self, quadruple: tuple[Any, ...], why: object = None) -> None:
            terms = (str(term[1] if isinstance(term, tuple) else term) for term in quadruple[1:])
            # Java may escape a character as two UTF-16 units.
            predicate, subject, value = (term.encode("utf-16", "surrogatepass").decode("utf-16") for term in terms)
            sink(subject, predicate, value, getattr(quadruple[3], "language", ""))

    try:
        notation3.SinkParser(Collector(rdflib.Graph()), baseURI=BASE, turtle=True).loadBuf(turtle + "\n")
    except Exception as error:  # rdflib lets many kinds through, down to a bare Exception
        line = f", line {error.lines + 1}" if hasattr(error, "lines") else ""
        cause = getattr(error, "_why", "it is cut short or malformed")
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else cause
        raise InputError(f"{name}{line}: is not valid Turtle: {cause}.{advice}") from error


def parse_rdf_xml(content: bytes, name: str, sink: Sink) -> None:
    rdflib = import_extra("rdflib", "nif")

    class Collector(rdflib.Graph):  # type: ignore[name-defined,misc]
        def add(self, triple: tuple[Any, Any, Any]) -> None:
            subject, predicate, value = triple
            sink(str(subject), str(predicate), str(value), getattr(value, "language", None) or "")

    try:
        _check_entities(content, name)
        Collector().parse(io.BytesIO(content), format="xml", publicID=BASE)
    except InputError:
        raise
    except xml.sax.SAXParseException as error:
        place = f"{name}, line {error.getLineNumber()}"
        raise InputError(f"{place}: is not valid XML: {error.getMessage()}. Export it again.") from error
    except Exception as error:  # as above
        raise InputError(f"{name}: is not valid RDF/XML ({str(error)[:200]}). Export it again.") from error


def _check_entities(content: bytes, name: str) -> None:
    """Ontology editors shorten namespaces with XML entities. Any other could read a file, or grow without bound."""

    def declared(entity: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if is_parameter or value is None or len(value) > _LONGEST_ENTITY or "&" in value or "<" in value:
            raise InputError(f"{name}: the XML entity {entity!r} is more than a namespace. Export the file as Turtle.")

    def started(*_: object) -> None:
        raise _PrologRead

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.StartElementHandler = declared, started
    with contextlib.suppress(_PrologRead):
        parser.Parse(content, True)
