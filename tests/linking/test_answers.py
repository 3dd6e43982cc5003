"""The contract of `link`, for every default kind of model."""

import copy
import json
from unittest import mock

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import homonym
from homonym.example import WIKI
from tests.linking.world import ENTITIES, annotated, answer, links

CITY, BAND = "Vellin (city)", "Vellin (band)"
ALBUM = "Vellin released an album."


@pytest.fixture(scope="module", params=["full", "tsrl", "prior"])
def model(request, tmp_path_factory):
    return homonym.train(WIKI, tmp_path_factory.mktemp("answers") / "model", method=request.param)


texts = st.lists(st.text(st.characters(), max_size=6) | st.sampled_from([" Vellin ", "Orsa Tamm", " (OT) ", "\n\n"]))


@given(texts)
@example(["🚀\n\n", ALBUM])
def test_found_spans_slice_the_callers_text(model, pieces):
    text = "".join(pieces)
    mentions = model.link(text, top=2, explain=True)["mentions"]
    assert all(m["text"] == text[m["start"] : m["end"]] != "" and 0 <= m["score"] <= 1 for m in mentions)
    assert all(one["end"] <= other["start"] for one, other in zip(mentions, mentions[1:], strict=False))  # noqa: RUF007
    # Among stray letters a name may go unfound, but not in a sentence.
    assert ALBUM not in pieces or [m["text"] for m in mentions] == ["Vellin"]


@given(texts, st.data())
def test_given_spans_are_answered_in_their_order_whatever_they_cover(model, pieces, data):
    text = "x" + "".join(pieces)
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), max_size=5))
    spans = [{"start": start, "end": data.draw(st.integers(start + 1, len(text)))} for start in starts]
    mentions = model.link({"text": text, "mentions": spans}, top=2, explain=True)["mentions"]
    assert [{"start": m["start"], "end": m["end"]} for m in mentions] == spans
    assert all(0 <= m["score"] <= 1 and m["explanation"] for m in mentions)


def test_a_document_gets_the_same_answers_alone_and_in_a_batch(model):
    documents = [
        ALBUM,
        "",
        {"text": "Orsa Tamm", "mentions": []},
        annotated("{Tamm} rows", Tamm=None),
        "orsa tamm",
        ".",
    ]
    assert model.link_batch(documents) == [model.link(document) for document in documents]


def test_unknown_keys_pass_through_and_the_input_is_neither_changed_nor_believed(model):
    document = {
        "id": 7,
        "text": "Orsa Tamm",
        "shelf": "A",
        "mentions": [{"start": 0, "end": 9, "entity": "X", "by": "me"}],
    }
    before, linked = copy.deepcopy(document), model.link(document)
    assert document == before
    assert (linked["id"], linked["shelf"], linked["mentions"][0]["by"]) == (7, "A", "me")
    assert linked["mentions"][0]["entity"] == "Orsa Tamm"


def test_an_unknown_name_is_nil(model):
    assert answer(model, "Dorn Halvik sang.", "Dorn Halvik")["entity"] is None


def test_own_candidates_replace_the_models_and_keep_their_spelling(model):
    assert answer(model, ALBUM, "Vellin", ["Velin"])["entity"] == "Velin"
    assert answer(model, ALBUM, "Vellin", [])["entity"] is None
    for order in (["Q1", "Q2"], ["Q2", "Q1"]):
        assert [each["entity"] for each in answer(model, "Xyz", "Xyz", order, top=5)["ranking"]] == order
        assert answer(model, "Xyz", "Xyz", order)["entity"] == order[0]


def test_a_lists_order_decides_between_namesakes_unless_the_context_tells(example_model):
    model = homonym.load(example_model)
    assert [answer(model, "Vellin", "Vellin", each)["entity"] for each in ([BAND, CITY], [CITY, BAND])] == [BAND, CITY]
    assert answer(model, ALBUM, "Vellin", [CITY, BAND])["entity"] == BAND


def test_unknown_candidates_are_reported_with_their_line_and_a_count(model, tmp_path):
    lines = [{"text": ALBUM}, {"text": ALBUM, "mentions": [{"start": 0, "end": 6, "candidates": [BAND, "Q1", "Q2"]}]}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.warns(homonym.HomonymWarning, match=r"line 2: the candidate 'Q1'.* 2 candidates"):
        homonym.link(model, tmp_path / "in.jsonl")


def test_the_ranking_is_sorted_and_starts_with_the_answer(model):
    mention = answer(model, ALBUM, "Vellin", top=2)
    assert mention["ranking"][0] == {"entity": mention["entity"], "score": mention["score"]}
    assert mention["ranking"][0]["score"] >= mention["ranking"][1]["score"]


def test_a_threshold_trades_recall_for_precision(model):
    score = answer(model, "Vellin", "Vellin")["score"]
    assert answer(model, "Vellin", "Vellin", threshold=score - 0.01)["entity"] is not None
    assert answer(model, "Vellin", "Vellin", threshold=score + 0.01)["entity"] is None
    with pytest.raises(homonym.SettingsError, match="from 0 to 1"):
        model.link(ALBUM, threshold=50)


@pytest.mark.parametrize("method", ["full", "tsrl"])
def test_the_explanation_names_the_words_that_decided(tmp_path, method):
    reasons = answer(homonym.train(WIKI, tmp_path / "m", method=method), ALBUM, "Vellin", explain=True)["explanation"]
    [strongest] = [reason for reason in reasons if reason["signal"] == "context classifier"]
    assert strongest["weight"] > 0
    assert {word["word"] for word in strongest["words"][:2]} == {"released", "album"}


def test_each_kind_of_reason_is_put_in_words(example_model):
    model = homonym.load(example_model)
    assert "matches Kestrel Works in another spelling" in str(
        answer(model, "Kestrell Works", "Kestrell Works", explain=True)
    )
    assert "may be short for “Ysolde Brack”" in str(model.link("Ysolde Brack came. So Brack left.", explain=True))
    assert "Vellin (city) comes before Vellin (band) among the given" in str(
        answer(model, "Vellin", "Vellin", [CITY, BAND], explain=True)
    )
    assert "no name in the knowledge base is like" in str(answer(model, "Xyz", "Xyz", explain=True))


def test_the_other_entities_of_a_document_break_a_tie(tmp_path):
    entities = [
        {"id": "band", "name": "Vellin", "links": ["label"]},
        {"id": "city", "name": "Vellin", "links": ["river"]},
    ]
    entities += [{"id": "label", "name": "Moth Records"}, {"id": "river", "name": "Sarn"}]
    model = homonym.train([], tmp_path / "m", entities=entities)
    assert links(model, "On Vellin and Moth Records")[0][2] == "band"
    assert links(model, "On Vellin and Sarn")[0][2] == "city"


def test_popularity_breaks_a_tie(tmp_path):
    entities = [{"id": str(n), "name": "Vellin", "popularity": popularity} for n, popularity in enumerate([3, 900, 0])]
    assert answer(homonym.train([], tmp_path / "m", entities=entities), "Vellin", "Vellin")["entity"] == "1"


@pytest.mark.parametrize("method", ["full", "tsrl"])
def test_fields_are_context(tmp_path, method):
    documents = [annotated("By {Halvik}", Halvik=who) | {"fields": {"venue": who}} for who in ["optics", "law"] * 5]
    model = homonym.train(documents, tmp_path / "m", method=method)
    for venue in ("optics", "law"):
        assert model.link(documents[0] | {"fields": {"venue": [venue]}})["mentions"][0]["entity"] == venue


def test_a_stream_keeps_its_order_on_several_workers(model):
    documents = [{"id": number, "text": ALBUM + " " * 30_000} for number in range(60)]
    assert [document["id"] for document in homonym.link(model, iter(documents), workers=2)] == list(range(60))


def test_annotations_teach_the_detector_which_spans_are_wanted(tmp_path):
    """Lower-case ailments are mentions here, known or not, and capitalised places are not."""
    stems = [
        first + last for first in ("bar", "cor", "dul", "fen", "gal", "hom") for last in ("an", "ic", "ol", "ur", "ex")
    ]
    documents = [
        annotated(
            f"In Port {stem.title()} a patient had {{{stem}{n % 9} fever}} twice.", **{f"{stem}{n % 9}_fever": None}
        )
        | {"id": f"{stem}{n}"}
        for stem in stems
        for n in range(40)
    ]
    model = homonym.train(documents, tmp_path / "m", entities=ENTITIES)
    assert links(model, "In Port Skerry a patient had marsh fever twice.") == [(29, 40, None)]


@given(st.integers(30, 90), st.data())
def test_a_long_document_is_linked_in_passages_with_its_own_offsets(model, longest, data):
    text = "Orsa Tamm left Port Vellin.\n" * 8
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), max_size=6))
    spans = [{"start": start, "end": data.draw(st.integers(start + 1, len(text))), "note": start} for start in starts]
    whole = model.link(text)["mentions"]
    with mock.patch("homonym.linking.passages.LONGEST_PASSAGE", 2 * longest):
        short, found, given_ = model.link_batch([ALBUM, text, {"text": text, "mentions": spans}])
    assert short["text"] == ALBUM
    assert [(m["start"], m["entity"]) for m in found["mentions"]] == [(m["start"], m["entity"]) for m in whole]
    assert [(m["start"], m["end"], m["note"], m["text"]) for m in given_["mentions"]] == [
        (*span.values(), text[span["start"] : span["end"]]) for span in spans
    ]


@given(
    st.lists(st.lists(st.sampled_from(["Sir", "Mr", ".", "A", "Orsa Tamm", "Vellin", "5"])).map(" ".join), max_size=4)
)
def test_an_answer_does_not_depend_on_the_rest_of_its_batch(model, texts):
    def spans(document):
        return [(m["start"], m["end"], m["entity"]) for m in document["mentions"]]

    assert list(map(spans, model.link_batch(texts))) == [spans(model.link(text)) for text in texts]
