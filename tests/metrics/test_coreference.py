import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from homonym.metrics.matching import heaviest_matching
from homonym.verbs.evaluate import evaluate


def document(clusters):
    spans = [(number, *map(int, span.split("-"))) for number, cluster in enumerate(clusters) for span in cluster]
    return {"id": "d", "text": "x" * 100, "mentions": [{"start": a, "end": b + 1, "cluster": n} for n, a, b in spans]}


def labelled(labels):
    mentions = [{"start": i, "end": i + 1, "cluster": label} for i, label in enumerate(labels)]
    return {"id": "d", "text": "x" * len(labels), "mentions": mentions}


def test_measures_agree_with_the_reference_scorers(data):
    cases = json.loads((data / "coref" / "scorer-cases.json").read_text())
    assert len(cases) == 36
    for case in cases:
        figures = evaluate(document(case["key"]), document(case["response"]))
        for measure in case["expected"].keys() - {"blanc"}:
            for part, value in case["expected"][measure].items():
                assert figures[f"{measure}_{part}"] == pytest.approx(100 * value, abs=0.015), (case["name"], measure)


def test_a_worked_example():
    # Gold {a b c} {d e}; predicted {a b} {c d e}.
    figures = evaluate(labelled([0, 0, 0, 1, 1]), labelled([0, 0, 1, 1, 1]))
    assert figures["b3_recall"] == figures["bcub_recall"] == round(100 * (2 / 3 + 2 / 3 + 1 / 3 + 1 + 1) / 5, 2)
    assert figures["muc_f1"] == 66.67
    assert figures["ceafm_f1"] == figures["ceafe_f1"] == 80.0
    assert figures["lea_recall"] == 100 * (3 * 1 / 3 + 2 * 1) / 5
    assert figures["pairwise_f1"] == 50.0


def test_spurious_mentions_count_only_in_the_conll_measures():
    figures = evaluate(labelled([0, 0]), labelled([0, 0, 0]))
    assert (figures["b3_precision"], figures["bcub_precision"], figures["muc_precision"]) == (100.0, 44.44, 50.0)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=20))
def test_b_cubed_and_pairwise_follow_their_definitions(pairs):
    gold, found = zip(*pairs, strict=True)
    figures = evaluate(labelled(gold), labelled(found))
    precision = np.mean([pairs.count(pair) / found.count(pair[1]) for pair in pairs])
    assert figures["b3_precision"] == pytest.approx(100 * precision, abs=0.006)
    kept = [a[1] == b[1] for a, b in itertools.combinations(pairs, 2) if a[0] == b[0]]
    assert figures["pairwise_recall"] == (pytest.approx(100 * np.mean(kept), abs=0.006) if kept else None)


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 40), st.sampled_from([0.05, 0.2, 1]), st.booleans())
def test_matching_equals_the_dense_optimum(seed, height, width, density, ties):
    random = np.random.default_rng(seed)
    weights = random.integers(1, 4, (height, width)) if ties else random.random((height, width))
    weights = weights * (random.random((height, width)) < density) * 1.0
    rows, columns = np.nonzero(weights)
    optimum = weights[linear_sum_assignment(weights, maximize=True)].sum()
    assert heaviest_matching(rows, columns, weights[rows, columns]) == pytest.approx(optimum)
