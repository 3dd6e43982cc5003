"""Accuracy on the public data sets stays within a point of the best that a release has had."""

import os

import pytest

from benchmarks import cluster_accuracy, finding
from benchmarks.linking_accuracy import Bench
from benchmarks.linking_lists import Collection

pytestmark = [
    pytest.mark.filterwarnings("ignore::homonym.HomonymWarning"),
    pytest.mark.skipif("NUMBA_BOUNDSCHECK" in os.environ, reason="checking bounds changes no answer"),
]
BELOW_THE_FIRST_RELEASE = pytest.mark.xfail(strict=True, reason="the first release did over a point better on this set")


@pytest.fixture(scope="module")
def bench(data, tmp_path_factory):
    return Bench(data, tmp_path_factory.mktemp("models"), tmp_path_factory.mktemp("scratch"))


@pytest.mark.parametrize(
    ("model", "file", "given", "expected"),
    [
        ("full", "wiki/dev", {}, {"ambiguous": 88.3, "all_accuracy": 88.1, "nil_f1": 88.5}),
        ("aida", "news/aida-testa", {}, {"in_kb": 95.2}),
        pytest.param("names", "disease/dev", {}, {"all_accuracy": 80.8}, marks=BELOW_THE_FIRST_RELEASE),
        ("names", "disease/dev", {}, {"all_accuracy": 79.7}),
        ("disease", "disease/dev", {}, {"all_accuracy": 89.1}),
        ("disease", "disease/dev", {"mentions": False}, {"strong_f1": 77.7}),
    ],
)
def test_linking(bench, model, file, given, expected):
    figures = bench.run(model, file, **given)
    assert not {name: figures[name] for name in expected if figures[name] < expected[name] - 1}


@pytest.mark.parametrize(("name", "expected"), [("mitford", 74.8), ("bsnlp-pl", 95.1), ("hipe-de", 87.8)])
def test_linking_to_a_list_without_labels(data, tmp_path, name, expected):
    collection = Collection(data, name, tmp_path)
    assert collection.figures(collection.text(spans=True))["all_accuracy"] >= expected - 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("coref/john-smith", 89.1),
        pytest.param("coref/person-x", 39.8, marks=BELOW_THE_FIRST_RELEASE),
        pytest.param("coref/authors-dev", 90.8, marks=BELOW_THE_FIRST_RELEASE),
        ("coref/ecb-dev", 69.1),
        pytest.param("disease/dev-partial", 78.9, marks=BELOW_THE_FIRST_RELEASE),
        ("wiki/dev", 98.7),
        ("own/bsnlp-pl/dev", 91.3),
    ],
)
def test_clustering(data, name, expected):
    assert cluster_accuracy.figures_of(data, name)["B³ F1"] >= expected - 1


def test_clustering_with_an_encoder(data, minilm):
    assert cluster_accuracy.figures_of(data, "disease/dev-partial", encoder=minilm)["B³ F1"] >= 84.6 - 1


@pytest.mark.parametrize(("name", "expected"), [("en", 77.1), ("de", 74.8), ("novels", 89.8)])
def test_finding_names(data, name, expected):
    assert finding.figures_of(data, f"names/{name}-dev")[0] >= expected - 1
