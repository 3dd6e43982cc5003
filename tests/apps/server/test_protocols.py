from urllib.parse import quote_plus, unquote
from xml.etree import ElementTree

import pytest
import spacy
import spotlight
from hypothesis import given, settings
from hypothesis import strategies as st
from pynif import NIFCollection

from homonym.apps.server.catalogue import Catalogue
from tests.apps.server.running import ODD_ID, running

WIKI = "https://wiki.example/wiki/"
TEXT = "🚀🚀 Vellin released an album on Moth Records."
FERRY = "Orsa Tamm rowed past Lumen Ferry, which sailed to Ansk Island."


def annotate(client, text, **parameters):
    return client.post("/rest/annotate", data={"text": text, **parameters}).json()


def names(reply):
    return [resource["@surfaceForm"] for resource in reply.get("Resources", [])]


def test_pyspotlight_gets_utf16_offsets_and_candidates(client):
    found = spotlight.annotate(f"{client.url}/rest/annotate", TEXT, confidence=0.4)
    assert [(each["URI"], each["offset"]) for each in found] == [
        (f"{WIKI}Vellin_(band)", 5),
        (f"{WIKI}Moth_Records", 33),
    ]
    forms = spotlight.candidates(f"{client.url}/rest/candidates", "Vellin released an album.")
    assert [each["uri"] for each in forms[0]["resource"]][:2] == ["Vellin_(band)", "Vellin_(city)"]


@pytest.mark.parametrize("process", ["annotate", "candidates", "spot"])
def test_spacy_dbpedia_spotlight_with_code_points_and_a_key_in_its_url(model, process):
    prefix = "http://dbpedia.org/resource/"
    with running(model, spotlight_offsets="code-points", iri_prefix=prefix, api_key="sesame") as client:
        nlp, endpoint = spacy.blank("en"), f"{client.url}/rest".replace("//", "//any:sesame@")
        nlp.add_pipe("dbpedia_spotlight", config={"dbpedia_rest_endpoint": endpoint, "process": process})
        ents = nlp(TEXT).ents
    assert [ent.text for ent in ents] == ["Vellin", "Moth Records"]
    assert ents[0].kb_id_ == ("" if process == "spot" else f"{prefix}Vellin_(band)")


def test_spotlight_replies_have_its_peculiar_shapes(client):
    reply = client.get("/rest/annotate", params={"text": TEXT, "confidence": ".4"})
    assert reply.headers["access-control-allow-origin"] == "*"
    resources = reply.json()["Resources"]
    assert all(isinstance(value, str) for resource in resources for value in resource.values())
    assert resources[0]["@types"] == "organization" and reply.json()["@confidence"] == "0.4"
    assert "Resources" not in annotate(client, "nothing here")

    def spots(text):
        return client.post("/rest/spot", data={"text": text}).json()["annotation"]

    assert spots("") == {"@text": ""}
    assert spots("See Moth Records.")["surfaceForm"] == {"@name": "Moth Records", "@offset": "4"}
    assert len(spots(TEXT)["surfaceForm"]) == 2


@pytest.mark.parametrize("charset", ["ISO-8859-1", '"windows-1252"', "UTF-8"])
def test_a_form_is_read_in_the_charset_that_it_declares(client, charset):
    text = "A café at Moth Records."
    form = "text=" + quote_plus(text, encoding=charset.strip('"'))
    headers = {"content-type": f"application/x-www-form-urlencoded; charset={charset}"}
    reply = client.post("/rest/annotate", content=form, headers=headers).json()
    assert reply == annotate(client, text) and reply["@text"] == text


def test_spotlight_filters(client):
    assert names(annotate(client, FERRY, confidence=0.2, types="DBpedia:Ship")) == ["Lumen Ferry"]
    others = ["Orsa Tamm", "Ansk Island"]
    assert names(annotate(client, FERRY, confidence=0.2, types="ship", policy="blacklist")) == others
    assert names(annotate(client, FERRY, confidence=0.2, support=1)) == others
    assert names(annotate(client, FERRY, confidence=1)) == []


def test_spotlight_answers_in_xml_and_nif(client):
    reply = client.post("/rest/annotate", data={"text": f"{TEXT} <&\x01>"}, headers={"accept": "text/xml"})
    root = ElementTree.fromstring(reply.content)
    assert root.get("text") == f"{TEXT} <&\ufffd>"
    assert [each.get("offset") for each in root.findall("Resources/Resource")] == ["5", "33"]
    reply = client.post("/rest/annotate", data={"text": TEXT}, headers={"accept": "text/turtle"})
    assert phrases(reply.text)[0] == (3, 9, f"{WIKI}Vellin_(band)")


@pytest.mark.parametrize("encode", [str, quote_plus])
def test_spotlight_disambiguates_given_spans_also_as_gerbil_encodes_them(client, encode):
    spots = '<surfaceForm name="Vellin" offset="5"/>'
    xml = f'<?xml version="1.0" encoding="UTF-8"?><annotation text="{encode(TEXT)}">{spots}</annotation>'
    reply = client.post("/rest/disambiguate", data={"text": xml}).json()
    assert reply["@text"] == TEXT
    assert [(each["@URI"], each["@offset"]) for each in reply["Resources"]] == [(f"{WIKI}Vellin_(band)", "5")]
    assert client.post("/rest/disambiguate", data={"text": xml.replace('"5"', '"3"')}).status_code == 400


@settings(max_examples=25)
@given(st.text(st.sampled_from("🚀é\u0301 \r\n&+%维."), max_size=12))
def test_spotlight_offsets_index_the_text_as_java_holds_it(client, before):
    text = f"{before} The rower Orsa Tamm won."
    (found,) = [each for each in annotate(client, text)["Resources"] if each["@surfaceForm"] == "Orsa Tamm"]
    assert text.encode("utf-16-le")[2 * int(found["@offset"]) :].decode("utf-16-le") == "Orsa Tamm won."


def test_rel_finds_or_takes_spans_as_start_and_length(client):
    text = f"&amp; {TEXT} Zzyx Qwop"
    found = client.post("/", json={"text": text, "spans": []}).json()
    assert [row[:4] for row in found] == [[9, 6, "Vellin", "Vellin_(band)"], [37, 12, "Moth Records", "Moth_Records"]]
    for spans in ([[9, 6], [51, 9]], [{"start": 9, "length": 6}]):
        (row,) = client.post("/", json={"text": text, "spans": spans}).json()
        assert row == [9, 6, "Vellin", "Vellin_(band)", row[4], 0.0, "NULL"] and 0 < row[4] <= 1
    assert client.post("/", json={"text": ""}).json() == []


def test_rel_status_badge_shares_its_address_with_the_page(client):
    badge = client.get("/", headers={"accept": "application/json"}).json()
    assert badge == {"schemaVersion": 1, "label": "status", "message": "up", "color": "green"}
    assert client.get("/").headers["content-type"].startswith("text/html")


def nif(text, *spans):
    collection = NIFCollection(uri="http://example.org/collection")
    context = collection.add_context(uri=f"http://example.org/request_1#char=0,{len(text)}", mention=text)
    for start, end in spans:
        context.add_phrase(beginIndex=start, endIndex=end)
    return collection.dumps(format="turtle")


def phrases(turtle):
    (context,) = NIFCollection.loads(turtle, format="turtle").contexts
    return sorted((phrase.beginIndex, phrase.endIndex, phrase.taIdentRef) for phrase in context.phrases)


def test_pynif_reads_a2kb_and_d2kb_replies(client):
    def ask(path, turtle):
        return client.post(path, content=turtle, headers={"content-type": "application/x-turtle"}).text

    band, label = (3, 9, f"{WIKI}Vellin_(band)"), (31, 43, f"{WIKI}Moth_Records")
    assert phrases(ask("/nif", nif(TEXT))) == phrases(ask("/nif/a2kb", nif(TEXT, (3, 9)))) == [band, label]
    assert phrases(ask("/nif", nif(TEXT, (3, 9)))) == [band]
    assert phrases(ask("/nif/d2kb", nif(TEXT))) == []
    assert f"<http://example.org/request_1#char=0,{len(TEXT)}> a nif:Context" in ask("/nif/d2kb", nif(TEXT))
    odd, nil = phrases(ask("/nif", nif("Brindle Sons, rope makers, and Zzyx Qwop", (0, 12), (31, 40))))
    assert unquote(odd[2]) == f"urn:homonym:entity:{ODD_ID}" and "/notInWiki/" in nil[2]


@pytest.mark.parametrize(("wiki", "host"), [("en", "dbpedia.org"), ("de", "de.dbpedia.org")])
def test_a_wikipedia_is_named_as_dbpedia_names_it(model, monkeypatch, wiki, host):
    info = model.info() | {"url_prefix": f"https://{wiki}.wikipedia.org/wiki/"}
    monkeypatch.setattr(model, "info", lambda: info)
    assert Catalogue(model, None).iri("A+B 50%") == f"http://{host}/resource/A+B_50%25"
