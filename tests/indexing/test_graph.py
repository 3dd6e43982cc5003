import itertools
from collections import Counter

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homonym
from tests.indexing.marked import PERSON, marked, of_one

READERS = {"gexf": nx.read_gexf, "graphml": nx.read_graphml}
FILLER = "Nothing happens here.\n\n" * 200


def weights(documents, **settings):
    return {edge["source"] + edge["target"]: edge["weight"] for edge in homonym.graph(documents, **settings)}


@settings(max_examples=25)
@given(st.lists(st.lists(st.text("abcde", min_size=1), min_size=1, max_size=4), min_size=1, max_size=4))
def test_a_weight_counts_the_paragraphs_that_mention_both(books):
    documents = [marked("same id", "\n\n".join("".join(f"[x|{n}]" for n in p) for p in book)) for book in books]
    pairs = [[pair for p in book for pair in itertools.combinations(sorted(set(p)), 2)] for book in books]
    shared, in_documents = Counter(itertools.chain(*pairs)), Counter(itertools.chain(*map(set, pairs)))
    edges = homonym.graph(documents, within="paragraph")
    assert {(e["source"], e["target"]): (e["weight"], e["documents"]) for e in edges} == {
        pair: (count, in_documents[pair]) for pair, count in shared.items()
    }
    assert [edge["weight"] for edge in edges] == sorted(shared.values(), reverse=True)


def test_a_letter_is_one_passage_and_a_book_has_many():
    assert weights(marked("letter", f"Dear [A|a],\f{FILLER}Yours, [B|b]")) == {"ab": 1}
    for filler in (FILLER, FILLER.replace("\n", " "), "字" * 5000):
        book = marked("book", filler.join(["[A|a] met [B|b].", "[A|a], [B|b], [A|a].", "[C|c] left."]))
        assert weights(book) == {"ab": 2}
    assert weights(book, within="document") == {"ab": 1, "ac": 1, "bc": 1}


def test_the_passages_of_a_long_document_are_its_pages():
    report = marked("a.pdf", f"[A|a]{FILLER}[B|b]\f[C|c]{FILLER}[B|b]\f[C|c], [B|b]")
    assert weights(report) == weights(report, within="page") == {"bc": 2, "ab": 1}
    assert weights(report, min_weight=2) == {"bc": 2}
    with pytest.raises(homonym.SettingsError, match="Choose from passage"):
        weights(report, within="chapter")


@pytest.mark.parametrize("format", READERS)
def test_networkx_reads_the_graph_back(tmp_path, format):
    about = {"b": {"entity_name": "Ysolde Brack", **PERSON, "entity_fields": {"label": "x"}}, "+b": PERSON}
    about["v"] = {"type": "city"}
    documents = [marked("1", "[Brack|b] [Dorn Halvik|+b] [Vellin|v]", about), marked("2", "[B.|b] [H.|+b]", about)]
    documents.append(of_one("Orsa Tamm", **PERSON))
    homonym.graph(documents, path := tmp_path / f"a.{format}", type="person")
    read = READERS[format](path)
    assert type(read) is nx.Graph and set(read) == {"b", "b (new)", "Orsa Tamm"}
    counts = {"mentions": 2, "documents": 2}
    assert read.nodes["b"] == {"label": "Ysolde Brack", **PERSON, "status": "linked", **counts, "entity_label": "x"}
    assert [(data["weight"], data["documents"]) for *_, data in read.edges(data=True)] == [(2, 2)]


@pytest.mark.parametrize("format", READERS)
def test_text_stays_text_in_a_graph(tmp_path, format):
    ids = ['<a b="c">&amp;]]>', "x\ty\r\n", "x\x00", "x\x01", "🚀\uffff"]
    mentions = [{"start": 0, "end": 1, "entity": id, "entity_name": id, "entity_fields": {id: id}} for id in ids]
    homonym.graph({"text": "a", "mentions": mentions}, path := tmp_path / f"a.{format}")
    read = READERS[format](path)
    assert set(read) == {*ids[:2], r"x\u0000", r"x\u0001", r"🚀\uffff"} and len(read.edges) == 10
    assert all(data["label"] == data[id] == id for id, data in read.nodes(data=True))


def test_a_table_of_edges_has_names_and_no_formula(tmp_path):
    homonym.graph(marked("1", "[=Brack|b] [Halvik|+h]"), tmp_path / "edges.csv")
    assert pd.read_csv(tmp_path / "edges.csv").to_dict("records") == [
        {"source": "b", "target": "h", "weight": 1, "documents": 1, "source_name": "'=Brack", "target_name": "Halvik"}
    ]
