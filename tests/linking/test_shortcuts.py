"""What spares the linker work must not change its answers."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import homonym
from homonym.example import DOCUMENTS, LIST
from homonym.kb.names import ENTITY_BITS, have_common_bearer
from homonym.linking import memo, parsed
from homonym.linking.ranking import verifier
from homonym.storage.tables import Ragged, bounds_of


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 12)), min_size=1))
def test_two_parts_have_a_common_bearer_if_their_sets_meet(rows):
    index = np.array(sorted(key << ENTITY_BITS | entity for key, entity in rows))
    one, other = np.divmod(np.arange(36), 6)
    bearers = [{entity for key, entity in rows if key == wanted} for wanted in range(6)]
    expected = [bool(bearers[a] & bearers[b]) for a, b in zip(one, other, strict=True)]
    assert have_common_bearer(index, one, other).tolist() == expected


def test_remembered_names_give_the_answers_of_fresh_ones(tmp_path, monkeypatch):
    folder, documents = homonym.train([], tmp_path / "model", entities=LIST).folder, list(homonym.read(DOCUMENTS))
    fresh = [homonym.load(folder).link_batch([each], top=3) for each in documents]
    for most in (4, 10**6):
        monkeypatch.setattr(parsed, "_MOST_WORDS", most)
        monkeypatch.setattr(memo, "_MOST_BYTES", most)
        with ThreadPoolExecutor(3) as pool:
            model = homonym.load(folder)
            assert list(pool.map(lambda each, model=model: model.link_batch([each], top=3), documents * 2)) == fresh * 2


@given(st.lists(st.lists(st.integers(0, 5), unique=True)))
def test_a_memo_finds_each_row_once(batches):
    remembered, asked = memo.Memo(), []
    for keys in batches:

        def find(new, keys=keys):
            asked.extend(wanted := [keys[place] for place in new])
            return Ragged(bounds_of(wanted), np.repeat(np.int32(wanted), wanted))

        bounds, values = remembered.recall(keys, np.dtype(np.int32), find)
        assert [values[start:stop].tolist() for start, stop in pairwise(bounds)] == [[key] * key for key in keys]
    assert sorted(asked) == sorted({key for keys in batches for key in keys})


def test_the_screen_drops_everyday_words_and_keeps_every_link(tmp_path, monkeypatch):
    names = ["Orsa Tamm", "Vellin", "school of the river", "water board", "town council meeting", "glass fever"]
    model = homonym.train([], tmp_path / "model", entities=[{"id": name, "name": name} for name in names])
    text = "At a meeting by the water, Orsa Tamm left school for the town. Tamm had a fever, and a glass in Vellin."
    judge, judged = verifier.judge_spans, []
    monkeypatch.setattr(verifier, "judge_spans", lambda *given: judged.append(len(given[2].first)) or judge(*given))
    screened = model.link(text)["mentions"]
    monkeypatch.setattr(verifier, "_LEAST_ODDS", 1e-30)
    assert [(m["text"], m["entity"]) for m in screened] == [
        (m["text"], m["entity"]) for m in model.link(text)["mentions"]
    ]
    assert len(screened) == 3 and judged[0] <= judged[1] / 2
