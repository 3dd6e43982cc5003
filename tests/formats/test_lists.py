"""Lists as people keep them: names in several columns, columns without a field, SKOS and OBO."""

import re
import shlex

import openpyxl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from homonym.apps.cli.reading import parse_columns
from homonym.errors import InputError, SettingsError
from tests.formats.saving import save
from tests.formats.test_tables import entities, table

pytestmark = pytest.mark.usefixtures("scratch_folder")


def names(entity):
    return [entity["name"], *entity["aliases"]]


def test_a_title_beside_first_and_last_names_is_the_persons(capsys, monkeypatch):
    monkeypatch.setattr("homonym.runtime.progress._enabled", True)
    save("a.csv", "Staff No;Title;First name;Last name;Unit\n07;Mr;Dorn;Halvik;Sales\n08;Ms;Orsa;Tamm;\n")
    first, second = entities("a.csv")
    assert (first["id"], first["name"], first["type"]) == ("07", "Dorn Halvik", "person")
    assert (first["fields"], second["fields"]) == ({"Title": "Mr", "Unit": "Sales"}, {"Title": "Ms"})
    said = "id='Staff No', title='Title', first_name='First name', last_name='Last name'; context: 'Unit'"
    assert said in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"Name": "Tamm", "Vorname": "Orsa"}, ["Orsa Tamm"]),
        ({"Name": "Orsa", "Surname": "Tamm"}, ["Orsa Tamm"]),
        ({"Name": "Orsa Tamm", "First name": "Orsa"}, ["Orsa Tamm"]),
        ({"first": "Orsa", "last": "Tamm"}, ["Orsa Tamm"]),
        ({"Surname": "Tamm"}, ["Tamm"]),
        ({"Title": "The Dyes", "Suffix": "b"}, ["The Dyes"]),
        ({"name": "Kestrel Works", "first_name": "Orsa", "last_name": "Tamm"}, ["Kestrel Works"]),
        ({"full_name": "O. Tamm", "first_name": "Orsa", "last_name": "Tamm"}, ["O. Tamm", "Orsa Tamm"]),
        (
            {"full_name": "", "first_name": "Ysolde", "last_name": "Brack", "nickname": "Izzy"},
            ["Ysolde Brack", "Izzy Brack"],
        ),
        (
            {"forename": "J.", "middle name": "Dorn", "surname": "Halvik"},
            ["J. Dorn Halvik", "J. Halvik", "Dorn Halvik"],
        ),
        ({"forename": "Dorn", "surname": "Halvik", "suffix": "Jr."}, ["Dorn Halvik Jr.", "Dorn Halvik"]),
    ],
)
def test_a_name_is_put_together_from_its_parts(record, expected):
    save("a.csv", table([list(record), list(record.values())]))
    assert names(entities("a.csv")[0]) == names(entities(record)[0]) == expected


@settings(max_examples=20)
@given(st.permutations(range(6)))
def test_the_order_of_columns_does_not_matter(order):
    rows = [
        ["last_name", "first_name", "birthday", "twitter_id", "member_id", "party"],
        ["Tamm", "Orsa", "1901-02-03", "", "T1", "Green"],
        ["Tamm", "Orsa", "1950-02-03", "9", "T2", "Labour"],
    ]
    read = entities(save("a.csv", table([[row[column] for column in order] for row in rows])))
    assert [(e["id"], e["name"], e["born"][:4], e["fields"]["party"]) for e in read] == [
        ("T1", "Orsa Tamm", "1901", "Green"),
        ("T2", "Orsa Tamm", "1950", "Labour"),
    ]


def test_any_columns_can_be_joined_into_the_name():
    (entity,) = entities(save("a.csv", "Genus,Species,Range\nBufo,vellinus,coast\n"), {"name": "Genus+Species"})
    assert (entity["name"], entity["fields"]) == ("Bufo vellinus", {"Range": "coast"})


@pytest.mark.parametrize(
    "content",
    [
        "Lfd Kennung,Art,Bezeichnung\n1,Firma A,Kestrel Works\n2,Firma A,Lumen Ferry\n",
        "Ref,Company name,First name,Last name\n1,Kestrel Works,Orsa,Tamm\n2,Lumen Ferry,Dorn,Halvik\n",
        "Nr,Person,Company\n1,Kestrel Works,X\n2,Lumen Ferry,X\n",
    ],
)
def test_the_guess_for_an_ambiguous_table_can_be_copied(content):
    with pytest.raises(InputError, match="A guess: ") as raised:
        entities(save("a.csv", content))
    columns = parse_columns(shlex.split(re.search("A guess: (.*)", str(raised.value))[1])[1::2])
    assert [(e["id"], e["name"]) for e in entities("a.csv", columns)] == [("1", "Kestrel Works"), ("2", "Lumen Ferry")]


@pytest.mark.parametrize("first", ["Orsa Tamm", "Kestrel Works Ltd,Vellin", "Orsa Tamm,1"])
def test_the_guess_for_a_table_without_a_header_keeps_its_first_row(first):
    with pytest.raises(InputError, match="A guess: --columns name=1\n"):
        entities(save("a.csv", f"{first}\nYsolde Brack{',2' * (',' in first)}\n"))
    assert [each["name"] for each in entities("a.csv", {"name": "1"})] == [first.split(",")[0], "Ysolde Brack"]


def test_a_first_row_of_one_word_may_be_a_header_or_not():
    with pytest.raises(InputError, match=r"A guess: --columns name=Vellin\n.*no header: --columns name=1"):
        entities(save("a.csv", "Vellin\nSarn\n"))


@pytest.mark.parametrize("part", ["surname", "first name"])
@pytest.mark.parametrize("heading", ["title", "name"])
def test_the_column_that_the_user_calls_the_name_is_the_whole_name(heading, part):
    record = {heading: "Dyes of Vellin", part: "Brack"}
    save("a.csv", table([list(record), list(record.values())]))
    for source in ("a.csv", record):
        (entity,) = entities(source, {"name": heading})
        assert (entity["id"], names(entity), entity.get("type")) == ("Dyes of Vellin", ["Dyes of Vellin"], None)


def test_an_inverted_name_is_one_alias_and_no_cause_for_a_warning(recwarn):
    (entity,) = entities(save("a.csv", 'name,aliases\nOrsa Tamm,"Tamm, Orsa"\n'))
    assert (entity["aliases"], list(recwarn)) == (["Tamm, Orsa"], [])


def test_two_lists_have_their_own_columns():
    files = [save("Firms.csv", "A,B\nKestrel Works,x\n"), save("boats.csv", "A,B\nx,Lumen Ferry\n")]
    for pairs in (["Firms.csv:name=A", "boats.csv:Name=B"], ["name=A", "boats.csv:name=B"]):
        assert [entity["name"] for entity in entities(files, parse_columns(pairs))] == ["Kestrel Works", "Lumen Ferry"]
    with pytest.raises(SettingsError, match=r"the file boat\.csv"):
        entities(files, {"name": "A", "boat.csv:name": "B"})


@pytest.mark.parametrize("number", [12345678901234567890, 1e19, 1234567890123450])
def test_an_id_that_a_workbook_rounded_is_refused(number):
    book = openpyxl.Workbook()
    for row in (["id", "name"], [123456789012345, "Vellin"], [number, "Sarn"]):
        book.active.append(row)
    book.save("a.xlsx")
    with pytest.raises(InputError, match=r"(?s)row 3: .*spreadsheet has rounded.*1 bad record"):
        entities("a.xlsx")


def test_a_long_float_gets_no_invented_digits():
    with pytest.raises(InputError, match=r"1\.23456789012346E\+19 is a number"):
        entities({"id": 1.2345678901234567e19, "name": "Vellin"})


THESAURUS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix : <http://terms.example/> .
:all a skos:ConceptScheme ; skos:prefLabel "Boats"@en .
:ferry a skos:Concept ; skos:prefLabel "Fähre"@de, "ferry"@en ; skos:altLabel "ferry, small"@en ;
    skos:definition "Carries cars."@en, "Trägt Autos."@de ; skos:broader :boat ; skos:notation "7.1" .
:boat xl:prefLabel [ xl:literalForm "boat"@en ] .
:old skos:prefLabel "wherry"@en ; <http://www.w3.org/2002/07/owl#deprecated> true .
"""


@pytest.mark.parametrize("syntax", ["turtle", "nt", "xml", "pretty-xml"])
def test_skos_reads_the_same_in_every_syntax(syntax):
    save("terms", rdflib.Graph().parse(data=THESAURUS).serialize(format=syntax))
    boat, ferry = sorted(entities("terms"), key=lambda entity: entity["id"])
    assert (boat["id"], names(boat)) == ("http://terms.example/boat", ["boat"])
    assert (names(ferry), ferry["description"]) == (["ferry", "Fähre", "ferry, small"], "Carries cars.")
    assert (ferry["links"], ferry["fields"]) == ([boat["id"]], {"broader": "boat", "notation": "7.1"})


def test_triples_are_recognised_whichever_comes_first():
    lines = sorted(rdflib.Graph().parse(data=THESAURUS).serialize(format="nt").strip().splitlines())
    others = ["<#a> <urn:x:b> 1 .", "[ <urn:x:b> 1 ] .", "<X-1:a> <urn:x:b> 1 .", "prefix x: <urn:x:>", "base <urn:x:>"]
    for first in [*lines, *others]:
        save("terms", "\n".join([first, *(line for line in lines if line != first)]))
        assert sorted(entity["name"] for entity in entities("terms")) == ["boat", "ferry"], first


def test_skos_in_one_language():
    (ferry,) = entities(save("a.ttl", THESAURUS), {"name": "prefLabel@de"})
    assert (names(ferry), ferry["description"]) == (["Fähre"], "Trägt Autos.")
    with pytest.raises(InputError, match="languages are de, en"):
        entities("a.ttl", {"name": "prefLabel@fr"})


def rdf_xml(declarations):
    return f"""<!DOCTYPE rdf:RDF [{declarations}]>
<rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns:skos="{rdflib.SKOS}">
<skos:Concept rdf:about="&t;boat"><skos:prefLabel>boat</skos:prefLabel></skos:Concept></rdf:RDF>"""


def test_xml_entities_may_only_shorten_namespaces():
    assert entities(save("a.rdf", rdf_xml('<!ENTITY t "urn:terms:">')))[0]["id"] == "urn:terms:boat"
    for declarations in ('<!ENTITY t SYSTEM "a.txt">', '<!ENTITY s "urn:"><!ENTITY t "&s;&s;">'):
        with pytest.raises(InputError, match="more than a namespace"):
            entities(save("a.rdf", rdf_xml(declarations)))


ONTOLOGY = r"""format-version: 1.2
default-namespace: illness

[Term]
id: X:1
name: Brack fever {source="a"} ! a comment
def: "A \"slow\" fever! Rare." [X:ref]
synonym: "dye fever, chronic" EXACT []
synonym: "fever" BROAD []
exact_synonym: "BF" []
is_a: X:2 ! fever
relationship: part_of X:3 ! dye illness
xref: Y:9 "elsewhere"

[Term]
id: X:4
name: old fever
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""


def test_obo_terms_are_entities():
    assert entities(save("terms", ONTOLOGY.replace("\n", "\r\n"))) == [
        {
            **{"id": "X:1", "name": "Brack fever", "aliases": ["dye fever, chronic", "BF"], "links": ["X:2", "X:3"]},
            **{"popularity": 0, "description": 'A "slow" fever! Rare.', "type": "illness", "fields": {"xref": "Y:9"}},
        }
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", THESAURUS[:-30], "not valid Turtle"),
        ("a.ttl", "<urn:a> <urn:b> <urn:c> .", "only SKOS"),
        ("a.rdf", rdf_xml('<!ENTITY t "urn:">')[:-9], "line 3: is not valid XML"),
        ("a.json", '{"@context": {}, "@graph": []}', "JSON-LD"),
        ("a.obo", "format-version: 1.2\n", r"has no \[Term\]"),
        ("a.obo", "[Term]\nid: X:1\nname: a\nid: X:2\nname: b\n", "line 1: a term needs exactly one id"),
    ],
)
def test_a_faulty_vocabulary_names_the_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        entities(save(name, content))
