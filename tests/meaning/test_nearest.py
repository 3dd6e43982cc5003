import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homonym.kb.meaning import fit_projection, project
from homonym.meaning.nearest import Nearest, build_graph, cosines, from_codes, to_codes


@settings(max_examples=20)
@given(st.integers(0, 300), st.integers(0, 70), st.sampled_from([100, 384]), st.integers(0, 99))
def test_the_index_finds_what_comparing_with_all_finds(rows, asked, width, seed):
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(rows, width))
    queries = (vectors[random.integers(rows, size=asked)] if rows else 0) + random.normal(0, 0.3, (asked, width))
    codes, queries = to_codes(vectors), to_codes(queries)
    found, cosine = Nearest(codes, build_graph(codes)).search(queries, 3)
    every = from_codes(queries) @ from_codes(codes).T
    assert found.shape == (asked, 3) and ((found >= 0).sum(axis=1) == min(rows, 3)).all()
    assert (np.diff(cosine) <= 0).all()
    if rows:
        assert found[:, 0].tolist() == every.argmax(axis=1).tolist()
        assert cosine[:, 0] == pytest.approx(every.max(axis=1), abs=1e-5)


def test_the_projection_discounts_how_synonyms_differ():
    random, entity = np.random.default_rng(0), np.repeat(np.arange(2000), 3)
    noise = random.normal(size=(len(entity), 32)) * np.where(np.arange(32) < 2, 5, 0.1)
    codes = to_codes(random.normal(size=(2000, 32))[entity] + noise)
    projected = project(codes, fit_projection(codes, entity))
    assert cosines(projected[::3], projected[1::3]).mean() > cosines(codes[::3], codes[1::3]).mean() + 0.2


def test_without_synonyms_the_projection_changes_nothing():
    codes = to_codes(np.random.default_rng(0).normal(size=(5, 16)))
    for count in (0, 5):
        assert np.array_equal(project(codes, fit_projection(codes[:count], np.arange(count))), codes)


def test_the_order_of_sums_leaves_no_trace_in_the_projection():
    codes, entity = to_codes(np.random.default_rng(0).normal(size=(12, 384))), np.arange(12) // 3
    assert fit_projection(codes, entity).tobytes() == fit_projection(codes[::-1], entity).tobytes()
