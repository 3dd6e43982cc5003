"""Several files in one `teiCorpus`, where an xml:id may stand only once."""

from homonym.formats.tei.marking import Edit, changed_attribute, edited
from homonym.formats.tei.markup import attributes
from homonym.formats.tei.tree import Tree, parse

_ENTRIES = ("person", "personGrp", "place", "org", "bibl", "biblStruct", "event", "object", "item")


def as_member(xml: bytes, number: int, used: set[str]) -> bytes:
    """The root element. A repeated entry of a register points to the first; any other repeated id gets a number."""
    tree = parse(xml, f"member {number}")
    elements = [tree.root, *tree.root.below()]
    own = {element.get("xml:id") for element in elements} - {""}
    edits: list[Edit] = []
    renamed: dict[str, str] = {}
    for element in elements:
        if (old := element.get("xml:id")) not in used:
            continue
        if element.name in _ENTRIES and "sameAs" not in element.attributes:
            edits.append(changed_attribute(tree, element, "xml:id", attributes({"sameAs": f"#{old}"})))
            continue
        new = f"{old}-{number}"
        while new in used or new in own:
            new += "_"
        own.add(new)
        renamed |= {} if element.name in _ENTRIES else {f"#{old}": f"#{new}"}
        edits.append(changed_attribute(tree, element, "xml:id", attributes({"xml:id": new})))
    used |= own
    return edited(xml, edits + _repointed(tree, renamed), tree.root.start, tree.root.end) + b"\n"


def _repointed(tree: Tree, renamed: dict[str, str]) -> list[Edit]:
    return [
        changed_attribute(tree, element, name, attributes({name: " ".join(renamed.get(p, p) for p in value.split())}))
        for element in ((tree.root, *tree.root.below()) if renamed else ())
        for name, value in element.attributes.items()
        if not renamed.keys().isdisjoint(value.split())
    ]
