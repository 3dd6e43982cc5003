import numpy as np
import pytest

import homonym
from benchmarks.cluster_sets import SPACE, b3, corpus_of
from homonym.coref.blocking.units import summarise
from homonym.coref.scoring.factors import default_weights
from homonym.coref.search import levels
from homonym.coref.training.fitting import labelled_collection
from tests.coref.notes import halvik_notes, ids_of, note, people, shape


def labelled_of(documents):
    return labelled_collection(corpus_of(documents), np.array([document["person"] for document in documents]), SPACE)


@pytest.fixture(scope="module")
def labelled():
    return labelled_of(people(240, 8))


def revised(labelled, labels, course):
    start = levels.begin(labels, np.ones(len(labels), np.bool_))
    start.confidence[:] = 0
    return levels.climb(labelled.indexed, start, levels.Settings(default_weights(), course=course), SPACE).labels


def test_the_sampler_splits_a_wrong_merge(labelled):
    merged = np.maximum(labelled.truth, 1)
    assert shape(revised(labelled, merged, levels.COURSE).tolist()) == shape(labelled.truth.tolist())
    assert shape(revised(labelled, merged, (levels.MERGE,) * 8).tolist()) == shape(merged.tolist())


def test_the_sampler_moves_misplaced_mentions(labelled):
    misplaced = labelled.truth.copy()
    misplaced[[5, 40, 77]] = (misplaced[[5, 40, 77]] + 1) % 4
    moved, only_merged = (revised(labelled, misplaced, course) for course in (levels.COURSE, (levels.MERGE,) * 8))
    assert b3(labelled.truth, moved) > b3(labelled.truth, misplaced) >= b3(labelled.truth, only_merged)


@pytest.mark.parametrize("seed", range(3))
def test_a_copied_summary_is_the_one_that_would_be_made(labelled, seed):
    draw, profiles = np.random.default_rng(seed), labelled.indexed.profiles
    before = draw.integers(50, size=240)
    after = np.where(draw.random(240) < 0.1, draw.integers(60, size=240), before)
    before, after = (np.unique(labels, return_inverse=True)[1].astype(np.int32) for labels in (before, after))
    copied, made = (
        summarise(profiles, after, SPACE, earlier) for earlier in (summarise(profiles, before, SPACE), None)
    )
    np.testing.assert_equal((*copied.vectors, *copied[3:]), (*made.vectors, *made[3:]))


UNSTABLE = pytest.mark.xfail(strict=True, reason="a borderline pair changes with its company")


@pytest.mark.parametrize("others", [1, 50, pytest.param(3000, marks=UNSTABLE)])
def test_unrelated_documents_do_not_change_the_answer(others):
    ours = halvik_notes() + [d | {"id": f"o{d['id']}"} for d in people(40, 25, names=2)]
    theirs = [
        note(f"Ship{n % 700}x sailed with glass for the court, c{n % 400}.", f"Ship{n % 700}x", id=n)
        for n in range(others)
    ]
    assert shape(ids_of(homonym.cluster(theirs + ours)[others:])) == shape(ids_of(homonym.cluster(ours)))


def test_one_mention_of_a_longer_name_says_little_about_a_frequent_name():
    def rivals(count):
        documents = [note(f"Tamm left, c{n}.", "Tamm", id=n, person=0) for n in range(count)]
        indexed = labelled_of([*documents, note("Orsa Tamm came.", "Orsa Tamm", id="o", person=0)]).indexed
        return indexed.names.features[indexed.profiles.name[0], -2:]

    assert (rivals(1) > 0.6).all() and (rivals(200) < 0.05).all()


def test_a_cannot_link_holds_between_mentions_of_one_name_in_one_document():
    document = note("Dorn Halvik met Dorn Halvik, and Dorn Halvik left.", *["Dorn Halvik"] * 3, id="a")
    apart = {"cannot_link": [{"document": "a", "start": 0}, {"document": "a", "start": 16}]}
    assert len(set(ids_of(homonym.cluster([document])))) == 1
    assert len(set(ids_of(homonym.cluster([document], constraints=[apart]))[:2])) == 2


def test_a_cluster_is_named_by_its_commonest_full_form():
    names = ["Ysolde Brack", *["Miss Brack"] * 3, *["Brack"] * 6, "YSOLDE BRACK"]
    (cluster,) = homonym.cluster([note(" ".join(f"{name} kept bees." for name in names), *names)]).clusters
    assert (cluster["name"], cluster["type"], cluster["names"][:2]) == (
        "Ysolde Brack",
        "person",
        ["Brack", "Miss Brack"],
    )
