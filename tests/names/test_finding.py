import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homonym
from homonym.names.finding.documents import read_documents, with_names
from homonym.names.finding.network import WEIGHTS
from tests.coref.notes import note

BENNETS = "Mr. Bennet told Mrs. Bennet that I saw Miss Bennet in the U.K. with Mr. Darcy."
GERMAN = (
    "Sie sagte, dass die Regierung den Verkauf von Saab erlaubt. Die Fabrik von Saab steht in Schweden. "
    "Saabs Arbeiter warten auf eine Antwort aus Stockholm."
)


def mentions_of(text, **options):
    return homonym.cluster([{"text": text}], **options)[0]["mentions"]


def test_titles_belong_to_names_and_keep_a_family_apart():
    mentions = mentions_of(BENNETS)
    assert [(m["text"].rstrip("."), m["type"]) for m in mentions] == [
        ("Mr. Bennet", "person"),
        ("Mrs. Bennet", "person"),
        ("Miss Bennet", "person"),
        ("U.K", "place"),
        ("Mr. Darcy", "person"),
    ]
    assert len({mention["cluster"] for mention in mentions}) == 5


def test_german_nouns_are_no_names():
    assert {mention["text"] for mention in mentions_of(GERMAN)} - {"Saab", "Saabs"} == {"Schweden", "Stockholm"}


@pytest.mark.xfail(strict=True, reason="among German nouns, the finder misses firms that the word lists know")
def test_a_firm_is_found_among_german_nouns():
    assert {"Saab", "Saabs"} <= {mention["text"] for mention in mentions_of(GERMAN)}


def test_a_genitive_joins_its_name():
    assert len(homonym.cluster([note(GERMAN, "Saab", "Saab", "Saabs")]).clusters) == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("She called on Miss de Bourgh at noon.", ["Miss de Bourgh"]),
        ("Yes, Sir, I told the Colonel and Madam so.", []),
        ("Write to Orsa Tamm at Orsa.Tamm@example.org or see https://example.org/Orsa_Tamm today.", ["Orsa Tamm"]),
        ("Вчера Иван Петров приехал в Москву.", ["Иван Петров", "Москву"]),
    ],
)
def test_what_is_a_name(text, names):
    assert [mention["text"] for mention in mentions_of(text)] == names


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from([*BENNETS.split(), "de", "Sir", "J.", "Jr.", "\n\n", "東京", "."])), max_size=4)
)
def test_found_spans_lie_in_order_within_their_own_document(texts):
    documents = [{"text": " ".join(words)} for words in texts]
    for document in with_names(documents, read_documents(documents)):
        edges = [0, *(m[key] for m in document["mentions"] for key in ("start", "end")), len(document["text"])]
        assert edges == sorted(edges) and all(m["start"] < m["end"] for m in document["mentions"])


def test_given_spans_and_types_are_kept():
    spans = [{"start": 0, "end": 2}, {"start": 4, "end": 10, "type": "ship"}, {"start": 72, "end": 77, "type": "LOC"}]
    result = homonym.cluster([{"text": BENNETS, "mentions": spans}, {"text": BENNETS, "mentions": []}])
    assert [m["text"] for m in result[0]["mentions"]] == ["Mr", "Bennet", "Darcy"] and not result[1]["mentions"]
    assert [m["type"] for m in result[0]["mentions"][1:]] == ["ship", "LOC"]
    assert {("Bennet", "ship"), ("Darcy", "place")} < {(c["name"], c["type"]) for c in result.clusters}


def test_annotations_teach_what_to_find_and_the_weights_keep_it(tmp_path):
    def log(vessel):
        return {"text": f"At dawn the barge {vessel} left London with coal."}

    vessels = ["heron", "lark", "otter", "swift", "marten", "plover", "teal", "wren"] * 4
    labelled = [log(name) | {"mentions": [{"start": 18, "end": 18 + len(name), "type": "org"}]} for name in vessels]
    assert [mention["text"] for mention in mentions_of(log("finch")["text"])] == ["London"]
    learned = mentions_of(log("finch")["text"], learn_from=labelled, save_weights=(path := tmp_path / "weights.json"))
    assert [(mention["text"], mention["type"]) for mention in learned] == [("finch", "organization")]
    assert mentions_of(log("finch")["text"], weights=path) == learned
    stored = json.loads(path.read_text())
    stored["finder"]["keys"].reverse()
    path.write_text(json.dumps(stored))
    with pytest.raises(homonym.ModelError, match="damaged"):
        mentions_of(BENNETS, weights=path)


def test_resolve_links_the_list_and_finds_the_other_names(tmp_path):
    model = homonym.train([], tmp_path / "model", entities=[{"id": "se", "name": "Schweden"}])
    text = "Die Fabrik von Orsa Tamm steht in Schweden. Die Arbeiter warten auf eine Antwort aus Stockholm."
    result = homonym.resolve(model, [{"text": text}], new_entities=tmp_path / "new.jsonl")
    found = [(mention["text"], mention["entity"]) for mention in result[0]["mentions"]]
    assert found == [("Orsa Tamm", None), ("Schweden", "se"), ("Stockholm", None)]
    new = {
        entity["name"]: entity["type"] for entity in map(json.loads, (tmp_path / "new.jsonl").read_text().splitlines())
    }
    assert new["Stockholm"] == "place"


def test_the_finder_is_small():
    assert WEIGHTS.stat().st_size < 10**7
