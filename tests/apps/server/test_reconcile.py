"""The Reconciliation API, asked as OpenRefine's source asks it."""

import html
import json
import shutil
from typing import Annotated
from urllib.parse import quote, quote_plus

import msgspec
import pytest
from msgspec import Meta, Struct

import homonym
from homonym.apps.server import limits
from tests.apps.server.running import ODD_ID, running
from tests.browser import browser  # noqa: F401

KEY = "a&b+%41"
IDS = ["AT&T", "AT", "C++", "C", "C#", "A B", "a%20b", "x&end", "Zürich/1?a=b;", "http://example.org/a#b#c", ODD_ID]
FIRMS = [
    {"id": id_, "name": f"Firm {number}.", "type": "company", "aliases": []} for number, id_ in enumerate(IDS[:-1])
]
FIRMS[0] |= {"aliases": ["Ma Bell", "Bell"], "lat": 32.5, "born": 1885, "Head office": "Dallas", "<b>Size": "007"}

# What the JSON schemas of version 0.2 (reconciliation-api/specs, 0.2/schemas) require of each reply.
Template = Annotated[str, Meta(pattern=r"\{\{id\}\}")]


class Named(Struct):
    id: str
    name: str
    description: str = ""


class Address(Struct):
    service_url: str
    service_path: str


class View(Struct):
    url: Template


class Preview(View):
    width: int
    height: int


class Extend(Struct):
    propose_properties: Address
    property_settings: list[dict]


class Manifest(Struct, rename="camel"):
    versions: list[str]
    name: str
    identifier_space: str
    schema_space: str
    default_types: list[Named]
    view: View
    preview: Preview
    suggest: dict[str, Address]
    extend: Extend


class Feature(Struct):
    id: str
    value: bool | float


class Candidate(Named, kw_only=True):
    score: float
    match: bool
    type: list[Named]
    features: tuple[Feature, ...] = ()


class Results(Struct):
    result: list[Candidate]


class Suggestions(Struct):
    result: list[Named]


class Extended(Struct):
    meta: list[Named]
    rows: dict[str, dict[str, list[Annotated[dict[str, str | int | float], Meta(max_length=1)]]]]


@pytest.fixture(scope="module")
def keyed(model, tmp_path_factory):
    """A client that sends no key of its own, and the manifest that it was given."""
    firms = homonym.add(shutil.copytree(model.folder, tmp_path_factory.mktemp("firms") / "model"), FIRMS)
    with running(firms, api_key=KEY) as client:
        yield client, msgspec.convert(client.get("/reconcile", params={"api_key": KEY}).json(), Manifest)


def as_openrefine(template, id_):
    """JavaScript's encodeURI, of the whole address."""
    return quote(template.replace("{{id}}", id_), safe=";/?:@&=+$,#!*'()")


def name_of(id_):
    return next((firm["name"] for firm in FIRMS if firm["id"] == id_), "Brindle Sons")


def reconcile(client, **queries):
    reply = client.post("/reconcile", data={"queries": json.dumps(queries)}).json()
    assert reply == client.get("/reconcile", params={"queries": json.dumps(queries)}).json()
    msgspec.convert(reply, dict[str, Results])
    return {key: value["result"] for key, value in reply.items()}


def test_reconciliation_uses_properties_ids_types_and_limits(client):
    results = reconcile(
        client,
        band={"query": "Vellin", "properties": [{"pid": "note", "v": ["rock band album", 1999, True]}]},
        city={"query": "Vellin", "properties": [{"pid": "in", "v": {"id": "Q1", "name": "city mayor council"}}]},
        one={"query": " Vellin ", "limit": 1, "type": "entity", "type_strict": "should"},
        misspelt={"query": "Kestrell Works"},
        id={"query": "E7"},
        odd={"query": ODD_ID},
        iri={"query": "http://dbpedia.org/resource/Vellin_%28city%29"},
        ship={"query": "Lumen Ferry", "type": ["ship"]},
        company={"query": "Lumen Ferry", "type": "company"},
        empty={"query": ""},
    )
    ids = {key: [candidate["id"] for candidate in result] for key, result in results.items()}
    best = {"band": "Vellin (band)", "city": "Vellin (city)", "misspelt": "Kestrel Works", "odd": ODD_ID, "ship": "E7"}
    assert {key: ids[key][0] for key in best} == best
    assert ids["iri"] == ["Vellin (city)"]
    assert len(ids["one"]) == 1 and not results["one"][0]["match"]
    assert "E7" not in ids["company"] and ids["empty"] == []
    assert [(each["name"], each["match"]) for each in results["id"]] == [("Lumen Ferry", True)]
    assert results["band"][0]["features"] and results["band"][0]["description"].startswith("Vellin is a rock band")


def test_the_manifest_names_the_protocol_and_any_site_may_read_it(keyed):
    client, manifest = keyed
    assert manifest.versions == ["0.2"] and manifest.identifier_space == "https://wiki.example/wiki/"
    for reply in (client.options("/reconcile"), client.get("/reconcile"), client.get("/reconcile/suggest/type")):
        assert reply.headers["access-control-allow-origin"] == "*"


@pytest.mark.parametrize("id_", IDS)
def test_a_preview_shows_its_entity_however_the_client_encodes_the_id(keyed, id_):
    client, manifest = keyed
    for template in (manifest.view.url, manifest.preview.url):
        addresses = [template.replace("{{id}}", encoded) for encoded in (quote(id_, safe=""), quote_plus(id_))]
        addresses += [f"/reconcile/preview?id={quote_plus(id_)}&api_key={quote_plus(KEY)}"]
        addresses += [] if "#" in id_ else [as_openrefine(template, id_)]
        for address in addresses:
            assert f"<title>{name_of(id_)}</title>" in html.unescape(client.get(address).text), address


def test_an_unknown_id_is_not_taken_for_its_start(keyed):
    client, manifest = keyed
    assert client.get(as_openrefine(manifest.preview.url, "AT&U")).status_code == 404
    assert "Firm" not in client.get(as_openrefine(manifest.preview.url, "C#")).text


def test_a_browser_recovers_an_id_with_a_hash(keyed, browser):  # noqa: F811
    page = browser.new_page()
    for id_ in ("C#", "http://example.org/a#b#c"):
        page.goto(as_openrefine(keyed[1].view.url, id_))
        assert page.wait_for_selector("b").inner_text() == name_of(id_)


@pytest.mark.parametrize(
    ("kind", "typed", "expected"),
    [
        ("entity", "Orsa Tamm", ["Orsa Tamm"]),
        ("type", "COMP", ["company"]),
        ("type", "enti", ["entity"]),
        ("property", "office", ["Head office", "office"]),
        ("property", "lat", ["lat"]),
        ("property", "my column", ["my column"]),
    ],
)
def test_suggestions(keyed, kind, typed, expected):
    client, manifest = keyed
    address = manifest.suggest[kind].service_url + manifest.suggest[kind].service_path
    found = msgspec.convert(client.get(f"{address}&prefix={quote_plus(typed)}&spell=always").json(), Suggestions).result
    assert [each.id for each in found[: 1 if kind == "entity" else None]] == expected


def test_proposed_properties_can_be_fetched_and_every_row_has_every_column(keyed):
    client, manifest = keyed
    address = manifest.extend.propose_properties
    proposed = client.get(f"{address.service_url}{address.service_path}?type=entity").json()["properties"]
    names = {each.id: each.name for each in msgspec.convert(proposed, list[Named])}
    assert {"name", "description", "url", "Head office"} < set(names) and names["<b>Size"] == "< b>Size"

    ids, wanted = ["AT&T", "Vellin (band)", "nobody"], [*names, "nothing"]
    query = {"extend": json.dumps({"ids": ids, "properties": [{"id": name, "settings": {}} for name in wanted]})}
    reply = client.post("/reconcile", params={"api_key": KEY}, data=query).json()
    assert reply == client.get("/reconcile", params=query | {"api_key": KEY}).json()
    extended = msgspec.convert(reply, Extended)
    assert [each.id for each in extended.meta] == wanted and [list(extended.rows[id_]) for id_ in ids] == [wanted] * 3
    assert {name: cells for name, cells in extended.rows["AT&T"].items() if cells} == {
        "id": [{"str": "AT&T"}],
        "name": [{"str": "Firm 0."}],
        "type": [{"str": "company"}],
        "aliases": [{"str": "Ma Bell"}, {"str": "Bell"}],
        "lat": [{"float": 32.5}],
        "born": [{"int": 1885}],
        "Head office": [{"str": "Dallas"}],
        "<b>Size": [{"str": "007"}],
    }
    assert extended.rows["Vellin (band)"]["url"] == [{"str": "https://wiki.example/wiki/Vellin_(band)"}]
    assert not any(extended.rows["nobody"].values())


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"ids": ["a"]}, 400),
        ({"ids": ["a"] * (limits.DOCUMENTS + 1), "properties": []}, 413),
        ({"ids": [], "properties": [{"id": "a"}] * (limits.PROPERTIES + 1)}, 413),
        ({"ids": ["a"] * 1000, "properties": [{"id": "a" * 3000}]}, 413),
    ],
)
def test_a_bad_extension_is_refused(client, query, status):
    assert client.post("/reconcile", data={"extend": json.dumps(query)}).status_code == status
