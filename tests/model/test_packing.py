"""Packed arrays give what the plain ones would, and so does a model that has them."""

import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import homonym
from homonym.example import WIKI
from homonym.kb.plain_names import with_ids, without_ids
from homonym.kb.spelling import nearest_aliases
from homonym.model.layout import PACKED
from homonym.storage import packing
from homonym.storage.packing import Coded, Stepped, pack, unpack, whole
from homonym.storage.tables import bounds_of, from_strings, take, to_strings
from homonym.text.names import spell
from homonym.text.tokens import pack as pack_texts
from homonym.text.tokens import tokenize
from tests.robustness.damage import EDITS, QUESTIONS, Copy

# More letters than a byte has codes.
FOREIGN = [{"id": f"f{n}", "name": "".join(chr(0x4E00 + 5 * n + i) for i in range(5))} for n in range(80)]


@given(
    st.integers(0, 2**32),
    st.sampled_from([("?", ()), ("u2", ()), ("u2", (4,)), ("i2", (2,)), ("f4", ()), ("f4", (2,)), ("f4", (8,))]),
    st.sampled_from([0, 0.01, 0.5, 1]),
    st.sampled_from([3, 1000]),
)
def test_coded_rows_are_the_plain_ones(seed, kind, share, values):
    random, (dtype, row) = np.random.default_rng(seed), kind
    array = random.integers(values, size=(random.integers(1, 900), *row)).astype(dtype)
    array[random.random(len(array)) >= share] = np.nan if dtype == "f4" else 1
    with mock.patch.multiple(packing, _BLOCK_ROWS=256, _SAMPLE_ROWS=500):
        coded = Coded.of(array)
    rows = random.integers(-len(array), len(array), random.integers(50))
    assert (coded.dtype, coded.shape, coded[rows].shape) == (array.dtype, array.shape, array[rows].shape)
    assert coded[rows].tobytes() == array[rows].tobytes()
    assert whole(coded).tobytes() == array.tobytes()


@given(st.integers(0, 2**32), st.integers(0, 700))
def test_stepped_bounds_are_the_plain_ones(seed, count):
    bounds = 2**40 + bounds_of(np.random.default_rng(seed).integers(513, size=count))
    with mock.patch.object(packing, "_BLOCK_ROWS", 256):
        assert whole(Stepped.of(bounds)).tolist() == bounds.tolist()


def test_an_array_stays_plain_unless_its_form_fits_and_is_much_smaller():
    arrays = {
        "long": bounds_of(np.full(50_000, 600)),
        "small": np.arange(100),
        "varied": np.arange(200_000).astype(np.uint16),
        "rising": np.arange(50_000),
        "empty": np.zeros(50_000, np.float32),
    }
    forms = {"long": Stepped, "small": Stepped, "varied": Coded, "rising": Stepped, "empty": Coded}
    packed = pack(arrays, forms)
    assert packed.keys() & arrays.keys() == {"long", "small", "varied"}
    assert packed["empty.codes"].nbytes == 0
    assert all((whole(array) == arrays[name]).all() for name, array in unpack(packed, forms).items())


@given(st.lists(st.tuples(st.text("ab é", max_size=2), st.text("ab é\n", max_size=2)), max_size=8))
def test_a_name_that_is_the_id_is_left_out_and_put_back(entities):
    ids, names = from_strings(id_ for id_, _ in entities), [name + "\n" for _, name in entities]
    stored = without_ids(from_strings(names), ids)
    empty = np.flatnonzero(np.diff(stored.bounds) == 0)
    assert empty.tolist() == [number for number, (id_, name) in enumerate(entities) if id_ == name]
    assert to_strings(with_ids(stored, empty, take(ids, empty))) == names


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packing")
    plain = homonym.train(WIKI, folder / "plain", entities=FOREIGN, workers=1)
    with mock.patch.object(packing, "_LEAST_SAVING", -(10**9)):
        return plain, homonym.train(WIKI, folder / "packed", entities=FOREIGN, workers=1)


@pytest.mark.filterwarnings("ignore::homonym.HomonymWarning")
def test_a_packed_model_gives_the_same_answers_before_and_after_edits(models, tmp_path):
    assert PACKED.keys() & models[1]._stored.arrays.keys() == set()
    for edits in ((), EDITS):
        plain, packed = (
            homonym.add(Copy(each.folder, tmp_path / each.folder.name).folder, edits) if edits else each
            for each in models
        )
        answers = [each.link_batch(QUESTIONS["documents"], top=3, explain=True) for each in (plain, packed)]
        assert answers[0] == answers[1]
        assert [plain.entity(id_) for id_ in QUESTIONS["ids"]] == [packed.entity(id_) for id_ in QUESTIONS["ids"]]


def test_the_search_reads_rare_letters(models):
    texts = pack_texts([each["name"][:-1] for each in FOREIGN])
    plain, packed = (each._lexicon.trained.spelling for each in models)
    assert len(packed.aliases.values.rare) > 100
    rows = np.arange(len(plain.aliases.bounds) - 1)[::-1]
    assert take(packed.aliases, rows).values.tolist() == take(plain.aliases, rows).values.tolist()
    expected, found = (nearest_aliases(each, spell(texts.characters, tokenize(texts))) for each in (plain, packed))
    assert (expected.alias[:, 0] >= 0).all()
    assert (found.alias == expected.alias).all() and (found.measures == expected.measures).all()


@pytest.mark.parametrize("name", ["aliases.spelling.values.common", "names.text.bounds.steps", "usage.links.codes"])
def test_parts_that_do_not_fit_together_are_refused_on_opening(models, name, tmp_path):
    model = Copy(models[1].folder, tmp_path / "model")
    model.replace(name, model.arrays[name][:-1])
    model.sign()
    with pytest.raises(homonym.ModelError, match=r"damaged: .* not fit"):
        homonym.load(model.folder)


def test_damage_to_packed_arrays_gives_an_error_or_an_answer(models):
    prefixes = ("aliases.spelling.", "spelling.postings.bounds")  # a kernel reads them
    script = f"from tests.robustness.damage import main; exit(main({str(models[1].folder)!r}, 0, 1, {prefixes}))"
    command = [sys.executable, "-c", script]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=900)
    lines = run.stdout.splitlines()
    assert run.returncode == 0, ([line for line in lines if line.startswith("FAILED")], lines[-1:], run.stderr)
    assert len(lines) == 8


def test_a_model_whose_names_are_nearly_all_one_letter_is_searched(tmp_path):
    entities = [{"id": f"e{n}", "name": "0" * 100 + f"{n}"} for n in range(20)]
    with mock.patch.object(packing, "_LEAST_SAVING", -(10**9)):
        model = homonym.train([], tmp_path / "model", entities=entities, workers=1)
    assert model._stored.arrays["aliases.spelling.values.codes"].size == 0
    texts = pack_texts(["0" * 99 + "17"])
    assert nearest_aliases(model._lexicon.trained.spelling, spell(texts.characters, tokenize(texts))).alias.max() >= 0
