import mmap
import sys

import numpy as np
import pytest

import homonym
from homonym.coref.blocking import names, neighbours
from homonym.coref.clusters import explanation
from homonym.coref.mentions import corpus, vectors
from homonym.coref.search import cuts, pairs
from homonym.runtime import pages
from homonym.storage.store import map_array
from homonym.storage.tables import bounds_of
from homonym.verbs import cluster as verb
from tests.coref.notes import note, people


def test_the_result_does_not_depend_on_the_memory_or_on_the_size_of_any_piece(monkeypatch):
    forms = (
        "Ysolde Brack",
        "Y. Brack",
        "Brack",
        "Miss Brack",
        "Bill Tamm",
        "William Tamm",
        "Sarn Harbour Board",
        "SHB",
    )
    documents = [*people(200, 12, names=3), *(note(f"We saw {form} in Vellin.", form, id=form) for form in forms)]
    expected = homonym.cluster(documents, explain=True, workers=1)
    for module, name, size in (
        (names, "_NAMES_AT_A_TIME", 4),
        (neighbours, "_ROWS_PER_TASK", 5),
        (vectors, "_WINDOW_BITS", 10),
        (corpus, "_WORDS_AT_A_TIME", 50),
        (pairs, "_UNITS_PER_GATHERING", 70),
        (cuts, "_MENTIONS_AT_A_TIME", 9),
        (explanation, "_MENTIONS_AT_A_TIME", 64),
        (pages, "_FILLING", 0),
        (pages, "_FULL", 0),
    ):
        monkeypatch.setattr(module, name, size)
    monkeypatch.setattr(verb, "largest_array", lambda memory: 500)
    found = homonym.cluster(documents, explain=True, workers=2, memory="100GB")
    assert (found, found.clusters) == (expected, expected.clusters)


@pytest.mark.parametrize("seed", range(3))
def test_gathered_rows_are_the_plain_ones(seed, monkeypatch):
    monkeypatch.setattr(vectors, "_WINDOW_BITS", 4)
    draw = np.random.default_rng(seed)
    bounds, rows = bounds_of(draw.integers(6, size=40)), draw.integers(40, size=30 * seed)
    bags = vectors.Bags(bounds, draw.integers(99, size=bounds[-1], dtype=np.int32), draw.random(bounds[-1], np.float32))
    found, entries = vectors.gather(bags.as_vectors(), rows), [e for row in rows for e in range(*bounds[row : row + 2])]
    assert np.diff(found.bounds).tolist() == np.diff(bounds)[rows].tolist()
    assert (found.terms == bags.terms[entries]).all() and (found.counts == bags.counts[entries]).all()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells the resident size")
def test_only_the_pages_of_sheddable_arrays_are_given_up(tmp_path, monkeypatch):
    """A change to a mapped array lasts just as long as its page does."""
    np.save(tmp_path / "zeros.npy", np.zeros(mmap.PAGESIZE))
    marked, other = pages.sheddable(map_array(tmp_path / "zeros.npy")), map_array(tmp_path / "zeros.npy")
    marked[0] = other[0] = 1
    with pages.shedding("1000GB"):
        pages.relieve(marked, other)
        assert marked[0] == 1
        monkeypatch.setattr(pages, "_FILLING", 0)
        pages.relieve(marked, other)
    assert (marked[0], other[0]) == (0, 1)
