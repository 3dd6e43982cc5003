"""The formats of annotation tools and benchmarks."""

import json
from pathlib import Path

import pytest

from homonym.errors import HomonymWarning, InputError
from homonym.formats.annotations.nif import parse_turtle
from homonym.formats.documents import ReadOptions, read
from homonym.formats.entities import read_entities
from tests.formats.saving import save

pytestmark = pytest.mark.usefixtures("scratch_folder")

AIDA = (
    "-DOCSTART- (1 a)\nOrsa\tB\tOrsa Tamm\t--NME--\nTamm\tI\tOrsa Tamm\t--NME--\nleft\n\n"
    "Vellin\tB\tVellin\tVellin_\\u0028city\\u0029\thttp://x\t7\n.\n\n-DOCSTART- (2 b)\nNo\n"
)
PUBTATOR = (
    "\n1|t|Café Vellin.\n1|a|Tamm rowed.\n1\t5\t11\tVellin\tPlace\t D1|D2\n1\t13\t17\tTamm\tPerson\t-1\t\n"
    "1\tCID\tD1\tD2\n\n2|t|No\n2|a|\n"
)
NIF = """# A comment.
@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
@prefix its: <http://www.w3.org/2005/11/its/rdf#> .
@prefix : <http://example.org/> .
<http://example.org/d#char=10,16> nif:referenceContext <http://example.org/d#char=0,22> ; its:taIdentRef :city .
:city <http://www.w3.org/2002/07/owl#sameAs> <http://dbpedia.org/resource/Vellin_%28city%29> .
<http://example.org/d#char=0,22> a nif:Context ; nif:isString "\\uD83D\\uDE80 Tamm in Vellin today"@en .
:tamm nif:referenceContext <http://example.org/d#char=0,22> ; nif:beginIndex 2 ; nif:endIndex "6" ;
  its:taIdentRef <http://aksw.org/notInWiki/Orsa_Tamm> .
:sentence a nif:Sentence ; nif:referenceContext <http://example.org/d#char=0,22> ; nif:beginIndex 0 ; nif:endIndex 22 .
"""
WNED = """<?xml version="1.0" encoding="UTF-8"?>
<x.entityAnnotation><document docName="a">
<annotation><mention>Tamm</mention><wikiName>NIL</wikiName><offset>0</offset><length>4</length></annotation>
<annotation><mention>Vellin</mention><wikiName>Vellin &amp; Co</wikiName>
<offset>8</offset><length>6</length></annotation>
</document></x.entityAnnotation>"""
BRAT = "T2\tPlace 8 14\tVellin\nT1\tPerson 0 2;3 4\tTa m\nR1\tIn Arg1:T1 Arg2:T2\nN1\tReference T2 KB:D:1\tVellin\n"


def spans(inputs):
    return [
        [(document["text"][m["start"] : m["end"]], m.get("entity", "unlabelled")) for m in document["mentions"]]
        for document in read(inputs)
    ]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r\n")])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (AIDA, [[("Orsa Tamm", None), ("Vellin", "Vellin (city)")], []]),
        (PUBTATOR, [[("Vellin", "D1"), ("Tamm", None)], []]),
        (NIF, [[("Tamm", None), ("Vellin", "Vellin (city)")]]),
        (WNED, [[("Tamm", None), ("Vellin", "Vellin & Co")]]),
    ],
    ids=["aida", "pubtator", "nif", "wned"],
)
def test_a_format_is_told_from_its_content(content, expected, encoding, end):
    save("RawText/a", "Tamm in Vellin")
    assert spans(save("nameless", content.replace("\n", end).encode(encoding))) == expected


def test_what_a_format_says_beyond_the_entity_is_kept():
    assert next(read(save("a", AIDA)))["text"] == "Orsa Tamm left\nVellin ."
    assert next(read(save("b", PUBTATOR)))["mentions"][0]["accept"] == ["D2"]
    (document,) = parse_turtle(NIF)
    assert (document["id"], document["uri"]) == ("http://example.org/d", "http://example.org/d#char=0,22")
    assert document["mentions"][0]["cluster"] == "Orsa_Tamm"


def test_nif_without_spans_asks_for_them_and_keeps_its_line_ends():
    (document,) = parse_turtle(NIF.partition("<http://example.org/d")[0] + ':d nif:isString """a\r\nb\rc""" .')
    assert document["text"] == "a\r\nb\rc"
    assert "mentions" not in document


def test_nif_literals_are_not_evaluated():
    huge = ':x :y "1e999999999"^^<http://www.w3.org/2001/XMLSchema#decimal>, (1 2.5 true), [ :z 1e3 ] .'
    assert parse_turtle(NIF + huge) == parse_turtle(NIF)


@pytest.mark.parametrize("inputs", ["x", "x/a.ann", "x/a.txt", ["x/a.ann", "x/a.txt"]])
@pytest.mark.parametrize("text", ["Tamm in\nVellin", "Tamm in\r\nVellin"])
def test_a_brat_pair_is_one_document(inputs, text):
    for name, content in (("a.txt", text), ("a.ann", BRAT), ("annotation.conf", "[entities]")):
        save(f"x/{name}", content)
    assert spans(inputs) == [[("Tamm", "unlabelled"), ("Vellin", "D:1")]]
    assert [(document["id"], document["text"]) for document in read(inputs)] == [("a.txt", text)]


def test_a_wned_folder_gives_each_text_once():
    save("x/RawText/a", "Tamm in Vellin")
    save("x/x.xml", WNED)
    assert len(spans("x")) == 1


def test_zelda():
    record = {"id": 1, "text": "In Vellin", "index": [[3, 9]], "wikipedia_titles": ["Vellin"], "wikipedia_ids": [5]}
    assert spans(save("a", json.dumps(record))) == [[("Vellin", "Vellin")]]


def test_prodigy_answers():
    task = {"text": "In Vellin", "spans": [{"start": 3, "end": 9, "label": "GPE"}], "answer": "accept"}
    changes = [{"accept": ["Q1"]}, {"accept": ["NIL_otherLink"]}, {"accept": ["NIL_ambiguous"]}, {"answer": "reject"}]
    save("a", "\n".join(json.dumps(task | change) for change in changes))
    with pytest.warns(HomonymWarning, match="left out 1 task"):
        assert spans("a") == [[("Vellin", "Q1")], [("Vellin", None)], [("Vellin", "unlabelled")]]


def test_prodigy_rejections_of_a_bare_task_and_of_one_span():
    both = [{"start": 0, "end": 2, "kb_id": "Q2", "answer": "reject"}, {"start": 3, "end": 9, "kb_id": "Q1"}]
    tasks = [{"answer": "reject"}, {"answer": "accept", "spans": both}]
    save("a", "\n".join(json.dumps({"text": "In Vellin", "_task_hash": 1} | task) for task in tasks))
    with pytest.warns(HomonymWarning, match="left out 1 task"):
        assert spans("a") == [[("Vellin", "Q1")]]


def test_docbin():
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    labelled, plain = (Doc(Vocab(), words=["🚀", "Tamm", "in", "Vellin"]) for _ in range(2))
    labelled.ents = [Span(labelled, 1, 2, "PER", kb_id="NIL"), Span(labelled, 3, 4, "GPE", kb_id="Q1")]
    content = DocBin(docs=[labelled, plain]).to_bytes()
    first, second = read(save("nameless", content))
    assert spans(first) == [[("Tamm", None), ("Vellin", "Q1")]]
    assert "mentions" not in second
    with pytest.raises(InputError, match="DocBin"):
        list(read(save("cut.spacy", content[:-9])))


def test_a_dump_gives_its_articles():
    page = "<page><title>Orsa Tamm</title><ns>0</ns><revision><text>She left [[Vellin]].</text></revision></page>"
    assert spans(save("nameless", f'<?xml version="1.0"?>\n<mediawiki>{page}</mediawiki>')) == [[("Vellin", "Vellin")]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", AIDA.replace("Orsa\tB", "Orsa\tI"), "a, line 2: after a token"),
        ("a", PUBTATOR.replace("\t5\t", "\t5.5\t"), "a, line 4: a mention's start and end"),
        ("a", PUBTATOR.replace("\t17\t", "\t170\t"), "a, line 2: mention 2 ends at 170"),
        ("a", NIF[:-9], "not valid Turtle"),
        ("a", NIF.replace("nif:beginIndex 2 ;", ""), "tamm> needs numbers"),
        ("a.ttl", '{"@context": "context.json"}', 'needs a "text"'),
        ("a", WNED[:-9], "malformed or truncated"),
        ("a", WNED.replace('"a"', '"../a"'), "RawText has no file of that name"),
        ("a", WNED.replace("?>", '?><!DOCTYPE x [<!ENTITY e SYSTEM "RawText/a">]>'), "never expanded"),
        ("a.ann", BRAT, "brat needs a.txt"),
        ("a.xml", "<letter>Vellin</letter>", "--input-format text"),
        ("a", '{"text": "a", "index": [[0]], "wikipedia_titles": ["A"]}', r"line 1: .*\[start, end\]"),
    ],
    ids=range(12),
)
def test_a_fault_is_named_with_its_place(name, content, message):
    save("RawText/a", "Tamm in Vellin")
    with pytest.raises(InputError, match=message):
        list(read(save(name, content)))


def test_skip_bad_keeps_the_other_documents_of_a_file():
    with pytest.warns(HomonymWarning, match="1 bad record"):
        (document,) = read(save("a", AIDA.replace("Orsa\tB", "Orsa\tI")), options=ReadOptions(skip_bad="bad"))
    assert document["id"] == "2 b"
    assert "Orsa Tamm" in Path("bad").read_text()


@pytest.mark.filterwarnings("error:The offsets", "ignore:Left out")
@pytest.mark.parametrize(
    ("name", "documents", "mentions"),
    [
        ("CDR_sample.txt", 50, 925),
        ("NCBIdevelopset_corpus.txt", 100, 787),
        ("KORE50.tsv", 50, 148),
        ("Reuters-128.ttl", 128, 880),
        ("oke-task1.ttl", 3, 12),
        ("brat", 1, 7),
        ("wned-ace2004", 36, 306),
        ("zelda-tweeki.jsonl", 500, 860),
        ("emerson_annotated_text.jsonl", 30, 30),
    ],
)
def test_public_files_have_their_counts_and_offsets(data, name, documents, mentions):
    found = spans(data / "formats" / "annotations" / name)
    assert (len(found), sum(map(len, found))) == (documents, mentions)


def test_a_public_entity_table_without_a_header(data):
    with pytest.warns(HomonymWarning, match="no header"):
        assert len(list(read_entities(data / "formats" / "annotations" / "emerson_entities.csv"))) == 3


@pytest.mark.parametrize(
    ("concept", "ids"),
    [
        ("p|SUB|V|600|E", None),
        ("|SUB|G|1763|A", None),
        ("c|DEL|993+1_993+2|", None),
        ("c|INDEL|2153_2155|TCCTGGTTTA", None),
        ("p|FS|R|97|P|23", None),
        ("p|SUB|V|600|E,K", None),
        ("c|DELINS|12_13|AG", None),
        ("p|SUB|V|600|E|p|SUB|V|600|K", ["p|SUB|V|600|E", "p|SUB|V|600|K"]),
        ("c.993+1G>A", None),
        ("NM_004333.4:c.[76A>C;83G>C]", None),
        ("c|SUB|G|94|C, c|DEL|95|T,rs671", ["c|SUB|G|94|C", "c|DEL|95|T", "rs671"]),
        (
            "tmVar:c|SUB|G|93+1|A;HGVS:c.93+1G>A;VariantGroup:0;CorrespondingGene:673;RS#:113;CorrespondingSpecies:9606",
            ["tmVar:c|SUB|G|93+1|A", "HGVS:c.93+1G>A", "RS#:113"],
        ),
        ("D1|D2+OMIM:3;4,-1", ["D1", "D2", "OMIM:3", "4"]),
    ],
)
def test_a_variant_in_pubtator_is_one_id(concept, ids):
    (document,) = read(save("a.txt", f"1|t|V600E\n1\t0\t5\tV600E\tMutation\t{concept}\n"))
    (mention,) = document["mentions"]
    assert [mention["entity"], *mention.get("accept", ())] == (ids or [concept])
