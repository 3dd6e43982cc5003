import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin

import homonym

BAND, CITY = "🚀 Vellin released an album on Moth Records.", "Vellin elected a mayor."


def pipeline(model, patterns=None, **config):
    nlp = spacy.blank("en")
    if patterns is not None:
        nlp.add_pipe("entity_ruler").add_patterns(
            [{"label": label, "pattern": name} for name, label in patterns.items()]
        )
    nlp.add_pipe("homonym", config={"model": str(model), **config})
    return nlp


def links(doc):
    return [(ent.text, ent.label_, ent.kb_id_) for ent in doc.ents]


def details(doc):
    return [(ent.kb_id_, ent._.kb_score, [tuple(pair) for pair in ent._.kb_ents]) for ent in doc.ents]


def test_without_a_recogniser_it_finds_its_own_mentions(example_model):
    doc = pipeline(example_model, top=2)(BAND)
    assert links(doc) == [("Vellin", "organization", "Vellin (band)"), ("Moth Records", "ENTITY", "Moth Records")]
    assert [span.text for span in doc.spans["homonym"]] == ["Vellin", "Moth Records"]
    assert [id_ for id_, _ in doc.ents[0]._.kb_ents] == ["Vellin (band)", "Vellin (city)"]
    assert doc.ents[0]._.kb_score == homonym.load(example_model).link(BAND)["mentions"][0]["score"]
    assert links(pipeline(example_model)("")) == []


def test_it_links_exactly_the_recognisers_entities(example_model):
    nlp = pipeline(example_model, {"Vellin": "ORG", "Zzyx Qwop": "PERSON", "album": "THING"}, labels_discard=["THING"])
    doc = nlp(f"{BAND} Zzyx Qwop sang.")
    assert links(doc) == [("Vellin", "ORG", "Vellin (band)"), ("album", "THING", ""), ("Zzyx Qwop", "PERSON", "NIL")]
    assert doc.ents[0]._.kb_score > 0.5 and doc.ents[1]._.kb_score is None
    assert links(nlp("Orsa Tamm rowed.")) == []


def test_found_mentions_leave_the_recognisers_entities_alone(example_model):
    doc = pipeline(example_model, {"Records": "THING"}, find=True)(BAND)
    assert links(doc) == [("Vellin", "organization", "Vellin (band)"), ("Records", "THING", "")]
    assert [span.kb_id_ for span in doc.spans["homonym"]] == ["Vellin (band)", "Moth Records"]


def test_a_mention_inside_a_token_is_widened_to_it(example_model):
    nlp = pipeline(example_model)
    doc = nlp(spacy.tokens.Doc(nlp.vocab, words=["The", "rower", "Orsa", "Tamm's", "boat"]))
    assert links(doc) == [("Orsa Tamm's", "ENTITY", "Orsa Tamm")]


@pytest.mark.parametrize(("overwrite", "expected"), [(True, "Vellin (city)"), (False, "Q1")])
def test_overwrite(example_model, overwrite, expected):
    nlp = pipeline(example_model, overwrite=overwrite)
    doc = nlp.make_doc(CITY)
    doc.ents = [doc.char_span(0, 6, "GPE", "Q1")]
    assert links(nlp(doc)) == [("Vellin", "GPE", expected)]


@pytest.mark.parametrize("patterns", [None, {"Vellin": "NAME"}])
def test_results_survive_docbin_and_other_processes(example_model, patterns):
    nlp, texts = pipeline(example_model, patterns), [BAND, CITY] * 3
    docs = [nlp(text) for text in texts]
    expected = list(map(details, docs))
    assert expected[1][0][0] == expected[1][0][2][0][0] == "Vellin (city)"
    stored = DocBin(store_user_data=True).from_bytes(DocBin(docs=docs, store_user_data=True).to_bytes())
    assert list(map(details, stored.get_docs(spacy.blank("en").vocab))) == expected
    assert list(map(details, nlp.pipe(texts, n_process=2, batch_size=2))) == expected


def test_a_saved_pipeline_holds_its_model_and_loads_with_no_import(example_model, tmp_path):
    original = shutil.copytree(example_model, tmp_path / "model")
    pipeline(original).to_disk(tmp_path / "saved")
    shutil.rmtree(original)
    moved = (tmp_path / "saved").rename(tmp_path / "moved")
    spacy.load(moved).to_disk(moved)
    script = (
        "import sys, spacy; spacy.blank('en'); assert 'numba' not in sys.modules;"
        f"print(spacy.load(sys.argv[1])({CITY!r}).ents[0].kb_id_)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, moved], text=True) == "Vellin (city)\n"


def test_a_missing_model_is_explained(tmp_path):
    with pytest.raises(homonym.SettingsError, match="needs a model"):
        spacy.blank("en").add_pipe("homonym")
    with pytest.raises(homonym.ModelError, match="no such folder"):
        pipeline(tmp_path / "absent")(CITY)
