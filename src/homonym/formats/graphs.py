"""An undirected, weighted graph as GEXF 1.2 or GraphML, written node by node and edge by edge."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from homonym.formats.xml_text import DECLARATION, NOT_IN_XML, attribute_value


class Node(NamedTuple):
    id: str
    label: str
    values: Sequence[object]  # one for each attribute, or None


class Edge(NamedTuple):
    source: str
    target: str
    weight: int
    documents: int
    source_name: str
    target_name: str


def gexf(attributes: Mapping[str, type], nodes: Iterable[Node], edges: Iterable[Edge]) -> Iterator[str]:
    yield DECLARATION + '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield '<graph mode="static" defaultedgetype="undirected">\n<attributes class="node">\n'
    for number, (name, kind) in enumerate(attributes.items()):
        yield f'<attribute id="n{number}" title="{_text(name)}" type="{_type(kind)}"/>\n'
    yield '</attributes>\n<attributes class="edge">\n<attribute id="documents" title="documents" type="long"/>\n'
    yield "</attributes>\n<nodes>\n"
    for node in nodes:
        values = "".join(f'<attvalue for="n{number}" value="{value}"/>' for number, value in _values(node))
        yield f'<node id="{_text(node.id)}" label="{_text(node.label)}"><attvalues>{values}</attvalues></node>\n'
    yield "</nodes>\n<edges>\n"
    for number, edge in enumerate(edges):
        yield (
            f'<edge id="{number}" {_ends(edge)} weight="{edge.weight}">'
            f'<attvalues><attvalue for="documents" value="{edge.documents}"/></attvalues></edge>\n'
        )
    yield "</edges>\n</graph>\n</gexf>\n"


def graphml(attributes: Mapping[str, type], nodes: Iterable[Node], edges: Iterable[Edge]) -> Iterator[str]:
    yield DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
    for number, (name, kind) in enumerate(attributes.items()):
        yield f'<key id="n{number}" for="node" attr.name="{_text(name)}" attr.type="{_type(kind)}"/>\n'
    yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
    yield '<key id="documents" for="edge" attr.name="documents" attr.type="long"/>\n<graph edgedefault="undirected">\n'
    for node in nodes:
        values = "".join(f'<data key="n{number}">{value}</data>' for number, value in _values(node))
        yield f'<node id="{_text(node.id)}"><data key="label">{_text(node.label)}</data>{values}</node>\n'
    for edge in edges:
        values = f'<data key="weight">{edge.weight}</data><data key="documents">{edge.documents}</data>'
        yield f"<edge {_ends(edge)}>{values}</edge>\n"
    yield "</graph>\n</graphml>\n"


def _type(kind: type) -> str:
    return "long" if kind is int else "string"


def _values(node: Node) -> Iterator[tuple[int, str]]:
    return ((number, _text(str(value))) for number, value in enumerate(node.values) if value is not None)


def _ends(edge: Edge) -> str:
    return f'source="{_text(edge.source)}" target="{_text(edge.target)}"'


def _text(text: str) -> str:
    """XML cannot hold control characters. They are spelled out, so that ids which differ in one stay apart."""
    return attribute_value(NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
