import pytest

import homonym
from homonym import HomonymWarning, InputError
from homonym.formats.entities import read_entities
from tests.formats.tei.letters import NAMESPACE, labels, read, save, tei

pytestmark = pytest.mark.usefixtures("scratch_folder")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<head>One</head>\n <p>two\n   three &amp; f<hi>ou</hi>r</p>", "One\ntwo three & four"),
        ("<p><choice>\n<abbr>V.</abbr> <expan>Vellin</expan>\n</choice>s</p>", "Vellins"),
        ("<p><choice><corr>Tamm</corr><sic>Tam</sic></choice> <expan>D<am>.</am><ex>orn</ex></expan></p>", "Tamm Dorn"),
        ("<p>Ta<subst> <del>nn</del> <add>mm</add> </subst> <del>no</del> left</p>", "Tamm left"),
        ("<p><app><rdg>Vollin</rdg><lem>Vellin</lem></app> <app><rdg>a</rdg><rdg>b</rdg></app></p>", "Vellin a"),
        ("<p>Orsa<note>Our <hi>aunt</hi>.</note> Tamm left.</p><p>Yes</p>", "Orsa Tamm left.\nOur aunt.\nYes"),
        ('<p>Vel-\n <lb break="no"/>lin, Hal <pb break="no"/> vik, Orsa<lb/>Tamm</p>', "Vellin, Halvik, Orsa Tamm"),
        ("<p>Vel-<lb/>lin, Brack-<lb/>Tamm, Ost-<lb/>und West</p>", "Vellin, Brack-Tamm, Ost- und West"),
        ("<p>Orsa <fw>7</fw><pb/>Tamm<!-- x --></p><closer>Yours<lb/>Dorn</closer>", "Orsa Tamm\nYours\nDorn"),
        ("<p><persName><forename>Orsa</forename><surname>Tamm</surname></persName>s</p>", "Orsa Tamms"),
        ("<p><w>Orsa</w><w>left</w><pc>.</pc><space/>A<![CDATA[<&]]></p>", "Orsa left. A<&"),
    ],
)
def test_the_text_is_what_an_editor_would_read_out(body, text):
    assert read(tei(body))["text"] == text


def test_a_letter_has_its_title_date_sender_and_pages():
    header = """<fileDesc><titleStmt><title level="s">Series</title><title level="a">To Dorn</title></titleStmt>
        <publicationStmt><date when="2020"/></publicationStmt></fileDesc><profileDesc><correspDesc>
        <correspAction type="sent"><persName>Orsa Tamm</persName><date notBefore="1911-03-02"/></correspAction>
        <correspAction type="received"><persName>Dorn</persName></correspAction></correspDesc></profileDesc>"""
    document = read(tei('<p><pb n="1r"/>a<note>n</note> <pb n="2"/>b</p><p>c</p>', header))
    facts = [document[key] for key in ("id", "title", "date", "sender", "recipients", "text")]
    assert facts == ["a.xml", "To Dorn", "1911-03-02", "Orsa Tamm", ["Dorn"], "a b\nn\nc"]
    assert [(page["start"], page["page"]) for page in document["pages"]] == [(0, "1r"), (2, 2), (4, "1r"), (6, 2)]
    assert "date" not in read(tei("<p>a</p>", '<publicationStmt><date when="2020"/></publicationStmt>'))


@pytest.mark.parametrize(
    ("pointer", "entity"),
    [
        *((f'ref="{ref}"', "tamm") for ref in ("#tamm", "tamm", "../p.xml#tamm", "p/tamm.xml", "psn:tamm", "#tamm #b")),
        *((f'key="{key}"', "tamm") for key in ("tamm", "#tamm", "p/tamm.xml")),
        ('ref="gnd:12"', "https://example.org/gnd/12"),
        ('ref="https://example.org/1" key="tamm"', "tamm"),
        ('ref="https://example.org/1" key="Tamm, Orsa"', "https://example.org/1"),
        ('ref="https://edition.example/persons/tamm.html"', "tamm"),
        ('key="MESH:D1"', "MESH:D1"),
        ('ref="#"', None),
    ],
)
def test_a_pointer_gives_the_id(pointer, entity):
    header = '<prefixDef ident="gnd" matchPattern="(.+)" replacementPattern="https://example.org/gnd/$1"/>'
    header += "<publicationStmt><idno>https://edition.example/letters/1</idno></publicationStmt>"
    assert labels(read(tei(f"<p>To <persName {pointer}> Orsa </persName>.</p>", header))) == [("Orsa", entity)]


def test_parts_of_names_and_plain_links_are_no_mentions():
    body = """<p><persName key="p/a.xml">Lord of <placeName>Vellin</placeName></persName>, <rs>it</rs>,
        <placeName><settlement ref="#v">Vellin</settlement></placeName>, <ref target="p/b.xml">Dorn</ref>,
        <ref target="letters/c.xml">a letter</ref> <del><persName ref="#x">gone</persName></del></p>"""
    assert labels(read(tei(body))) == [("Lord of Vellin", "a"), ("Vellin", "v"), ("Dorn", "b")]
    assert "mentions" not in read(tei(body), tei_names="ignore")


def test_a_corpus_is_several_documents_and_a_register_is_none():
    members = tei("<p>a</p>").replace("<TEI", '<TEI xml:id="one"') + tei("<p>b</p>")
    save(f"<teiCorpus {NAMESPACE}><teiHeader/>{members}</teiCorpus>", "in/c.xml")
    save(tei("<head>Index</head><listPerson><person><persName>Orsa Tamm</persName></person></listPerson>"), "in/p.xml")
    with pytest.warns(HomonymWarning, match="register"):
        assert [(d["id"], d["text"]) for d in homonym.read("in")] == [("c.xml#one", "a"), ("c.xml#2", "b")]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<!DOCTYPE TEI [<!ENTITY a "b">]>' + tei("<p>&a;</p>"), "never expanded"),
        ('<!DOCTYPE TEI [<!ENTITY a SYSTEM "a.xml">]>' + tei("<p>&a;</p>"), "never expanded"),
        ('<!DOCTYPE TEI SYSTEM "tei.dtd">' + tei("<p>&a;</p>"), "never expanded"),
        ("<TEI>Vellin</TEI>", "without a <text>"),
        (tei("\n<p>"), "line 2: the XML is malformed"),
        (tei("<hi>" * 200 + "</hi>" * 200), "nested over"),
        ('<?xml version="1.0" encoding="rot13"?>' + tei(""), "cannot be read as"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(xml, cause):
    with pytest.raises(InputError, match=cause):
        read(xml)


REGISTER = """<listPerson><person xml:id="brack">
  <persName type="pseudonym">Izzy</persName>
  <persName><surname>Brack</surname>, <forename>Ysolde</forename><surname type="married">Tamm</surname></persName>
  <birth><date when-iso="1874-04-28"/><placeName>Vellin 1900</placeName></birth><death notAfter="1936"/>
  <occupation>chemist</occupation><idno>https://example.org/7</idno>
  <listBibl><bibl>A source</bibl></listBibl></person><person/></listPerson>
<listPlace><place xml:id="vellin"><placeName>Vellin</placeName><location><geo>48,5 -16,25</geo></location>
  <place xml:id="quay"><settlement>Old Quay</settlement><country>Norland</country>
    <location><placeName ref="#vellin"/><geo>1 2</geo></location></place></place></listPlace>
<listOrg><org xml:id="works"><orgName>Glass Works</orgName></org></listOrg>
<listBibl><biblStruct xml:id="salts"><analytic><title>On Salts</title></analytic>
  <monogr><title>Gazette</title></monogr></biblStruct></listBibl>"""


def test_a_register_gives_entities_with_variants_dates_and_coordinates():
    found = {each.record["id"]: each.record for each in read_entities(save(tei(REGISTER)))}
    assert {id_: (each["name"], each["type"], each["aliases"]) for id_, each in found.items()} == {
        "brack": ("Ysolde Brack", "person", ["Ysolde Tamm", "Izzy"]),
        "vellin": ("Vellin", "place", []),
        "quay": ("Old Quay", "place", []),
        "works": ("Glass Works", "organization", []),
        "salts": ("On Salts", "work", []),
    }
    assert [found["brack"][key] for key in ("born", "died", "description")] == ["1874-04-28", "1936", "chemist"]
    assert (found["vellin"]["lat"], found["vellin"]["lon"], found["quay"].get("lat")) == (48.5, -16.25, None)


@pytest.mark.parametrize("geo", ["48.5 -16.25", "48.5, -16.25", "48.5,-16.25", "48,5, -16,25", "48.5°N 16.25°W"])
def test_coordinates_in_each_spelling(geo):
    (place,) = read_entities(
        save(f"<place {NAMESPACE}><placeName>V</placeName><location><geo>{geo}</geo></location></place>")
    )
    assert [place.record[key] for key in ("id", "lat", "lon")] == ["a", 48.5, -16.25]


def test_a_register_counts_before_a_letter_s_copy_of_its_entry():
    copy = '<listPerson><person xml:id="brack"><persName>Ysolde Brack</persName></person></listPerson>'
    save(tei("<p>a</p>", copy), "in/a.xml"), save(tei(REGISTER), "in/z.xml")
    assert [each.record["aliases"] for each in read_entities("in") if each.record["id"] == "brack"] == [
        ["Ysolde Tamm", "Izzy"]
    ]


def test_editors_answers_stand_and_the_other_names_are_found():
    save(tei('<p><persName ref="https://example.org/7">Auntie</persName> came.</p>'), "train.xml")
    model = homonym.train("train.xml", "model", entities=save(tei(REGISTER), "kb.xml"), method="prior")
    assert model.info()["entities"] == 5 and model.entity("https://example.org/7")["id"] == "brack"

    save(tei('<p><rs ref="#works">Vellin</rs> and <persName>Auntie</persName> left Old Quay.</p>'))
    kept, anew, plain = (
        homonym.link(model, "a.xml", options=homonym.ReadOptions(tei_names=how))[0]
        for how in ("keep", "relink", "ignore")
    )
    assert labels(kept) == [("Vellin", "works"), ("Auntie", "brack"), ("Old Quay", "quay")]
    assert kept["mentions"][0]["entity_name"] == "Glass Works" and "partly_marked" not in kept
    assert labels(anew) == [("Vellin", "vellin"), ("Auntie", "brack")]
    assert labels(plain) == [*labels(anew), ("Old Quay", "quay")]
    (unidentified,) = homonym.link(model, save(tei("<p><name>Auntie</name> left Old Quay.</p>"), "b.xml"))
    assert labels(unidentified) == labels(kept)[1:]
    with pytest.warns(HomonymWarning, match="1 of the answers are the editors' own"):
        homonym.evaluate("a.xml", [kept])


def test_cluster_finds_the_names_that_editors_left_unmarked():
    save(tei('<p><persName ref="#tamm">Orsa Tamm</persName> met the glazier Dorn Halvik on Monday.</p>'))
    (document,) = homonym.cluster("a.xml")
    (first, entity), (second, cluster) = labels(document)
    assert (first, entity, second) == ("Orsa Tamm", "tamm", "Dorn Halvik") and cluster.startswith("new:")
