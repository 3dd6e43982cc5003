"""What the aligner says of pairs of names."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from homonym.names.alignment import MEASURES, align
from homonym.names.comparison import TYPO, compare_words, room_for_distances
from homonym.names.lexicon import word_lists
from homonym.names.parsing import WITH_ALTERNATIVES, parse_strings
from homonym.names.parts import list_parts

CONFLICTS = ("forename_conflict", "lookalike_forename", "gender_conflict", "suffix_conflict", "number_conflict")
FORMS = [
    ("Karl Kraus", "Kraus, Karl (1874-1936)"),
    ("Kraus, Karl", "Karl Kraus"),
    ("K. Kraus", "Kraus, Karl, 1874-1936"),
    ("Kraus", "Kraus, Karl (1874-1936)"),
    ("Dr. Halvik", "Daniel Halvik"),
    ("Daniel P. Halvik", "Daniel Halvik"),
    ("Daniel H.", "Daniel Halvik"),
    ("Bill Halvik", "William Halvik"),
    ("Dorn Halvik Junior", "Halvik, Dorn, Jr."),
    ("Ludwig Tamm", "Ludwig van Tamm"),
    ("Oracle Corp.", "Oracle Corporation"),
    ("Kestrel Works G.m.b.H.", "Kestrel Works GmbH"),
    ("Kestrel Works", "Kestrel Works, Inc."),
    ("KestrelWorks", "Kestrel Works"),
    ("N. Vell. Ztg.", "Neue Velliner Zeitung"),
    ("Vellin, Sarnland", "Vellin (Sarnland)"),
    ("Halviks", "Halvik"),
    ("Orsą Tammową", "Orsa Tammowa"),
    ("Vellinissä", "Vellin"),
    ("Vellin'de", "Vellin"),
    ("Дорном Хальвиком", "Дорн Хальвик"),
    ("Орса Тамм", "Orsa Tamm"),
    ("Joerg Mueller", "Jörg Müller"),
    ("Ysolde Wi1mot", "Ysolde Wilmot"),
    ("Ysolde Wilrnot", "Ysolde Wilmot"),
    ("Ysolde Wil-\nmot", "Ysolde Wilmot"),
    ("type II Halvik fever", "Halvik fever type 2"),
]
names = st.text(st.sampled_from("abcAB .,-()'/1Iéß维\n") | st.characters(), max_size=30)


def measures(mention, name):
    first = np.zeros(1, np.int64)
    found = align(parse_strings([mention]), parse_strings([name]), np.array([0, 1]), first, first)
    return dict(zip(MEASURES, found.measures[0].tolist(), strict=True))


@pytest.mark.parametrize(("mention", "name"), FORMS)
def test_a_form_of_a_name_agrees_with_it(mention, name):
    found = measures(mention, name)
    assert found["agreement"] > 0.6
    assert not [each for each in CONFLICTS if found[each]]


@pytest.mark.parametrize(("mention", "name"), FORMS)
def test_a_form_asks_for_a_part_that_the_name_is_filed_under(mention, name):
    asked, filed = (list_parts(parse_strings([text]), asking=text is mention).key for text in (mention, name))
    assert set(asked) & set(filed)


@pytest.mark.parametrize(
    ("mention", "name", "conflict"),
    [
        ("Peter Halvik", "Daniel Halvik", "forename_conflict"),
        ("P. Halvik", "Daniel Halvik", "forename_conflict"),
        ("Danielle Halvik", "Daniel Halvik", "lookalike_forename"),
        ("Maria Halvik", "Mario Halvik", "gender_conflict"),
        ("Mrs. Daniel Halvik", "Daniel Halvik", "gender_conflict"),
        ("Frau Halvik", "Herr Halvik", "gender_conflict"),
        ("Dorn Halvik Jr.", "Dorn Halvik, Sr.", "suffix_conflict"),
        ("Dorn III", "Dorn IV", "number_conflict"),
        ("Halvik fever type 3", "Type II Halvik fever", "number_conflict"),
    ],
)
def test_a_conflict_costs_more_than_a_missing_part(mention, name, conflict):
    found = measures(mention, name)
    assert found[conflict] == 1
    assert found["agreement"] < 0.45 < measures("Halvik", "Daniel Halvik")["agreement"]


@pytest.mark.parametrize(
    ("mention", "name", "signs"),
    [
        ("Kestrel Systems Inc.", "Kestrel", {"extra_business"}),
        ("Kestrel", "Kestrel Mining International", {"missing_business"}),
        ("Kestrel Motors", "Kestrel Foods", set()),
        ("Global Kestrel", "Kestrel", set()),
        ("Bill Nicholson", "William Nichols", {"lookalike_surname"}),
        ("Daniel Halvi", "Daniel Halvik", {"shorter_surname"}),
        ("Daniel Halviks", "Daniel Halvik", set()),
    ],
)
def test_what_two_names_differ_by_is_told(mention, name, signs):
    found = measures(mention, name)
    assert {each for each in found if found[each] and each.endswith(("_business", "_surname"))} == signs


def test_the_best_of_an_entitys_names_is_measured():
    first, names = np.zeros(1, np.int64), parse_strings(["Vellin Polytechnic", "Sarn Institute", "Sarn"])
    [found] = align(parse_strings(["Sarn Institute"]), names, np.array([0, 3]), first, first).measures
    found = dict(zip(MEASURES, found, strict=True))
    assert (found["identical"], found["main_name"]) == (1, 0)


@given(names, names)
def test_any_two_strings_have_measures_in_range(mention, name):
    found = measures(mention, name)
    assert found.pop("matched_weight") >= 0
    assert all(0 <= value <= 1.0001 for value in found.values())


@given(names)
@example("Halvik Tamm/Halvik")
def test_a_name_agrees_with_itself(name):
    parsed, agreement = parse_strings([name]), measures(name, name)["agreement"]
    if parsed.traits[0] & WITH_ALTERNATIVES and len(set(parsed.words["key"])) < len(parsed.words):
        assert agreement > 0.9  # a word that both alternatives have is paired with its last place
    else:
        assert agreement == (len(parsed.words) > 0)


@given(st.lists(names, max_size=5))
def test_a_name_is_parsed_the_same_whatever_stands_beside_it(texts):
    together, fields = parse_strings(texts), ["key", "flags", "role"]
    for number, text in enumerate(texts):
        alone, words = parse_strings([text]), together.words[together.bounds[number] : together.bounds[number + 1]]
        assert (words[fields].tolist(), together.traits[number]) == (alone.words[fields].tolist(), alone.traits[0])


@pytest.mark.parametrize(("word", "edits"), [("Balvikers", 1), ("Hlavikers", 1), ("Halvkers", 1), ("Hxlvikxrs", 2)])
def test_a_misspelling_costs_its_share_of_edits(word, edits):
    words = parse_strings([word, "Halvikers"])
    score, how = compare_words(word_lists().nicknames, words, 0, words, 1, room_for_distances())
    assert (score, how) == (pytest.approx(0.9 * (1 - edits / 9)), TYPO)


def test_skipping_hopeless_names_changes_no_good_alignment():
    """Each mention against groups of three names, and against each of those names alone."""
    mentions, names = (parse_strings(list(each)) for each in zip(*FORMS, ("KW", "Kestrel Works"), strict=True))
    count = len(mentions.traits)
    mention, name = np.divmod(np.arange(count * count), count)
    alone = align(mentions, names, np.arange(count + 1), mention, name).measures[:, 0].reshape(count, count)
    groups = np.append(np.arange(0, count, 3), count)
    best = np.maximum.reduceat(alone, groups[:-1], axis=1)
    pairs = mentions, names, groups, *np.divmod(np.arange(best.size), len(groups) - 1)
    found, good = align(*pairs).measures[:, 0].reshape(best.shape), best > 0.5
    assert np.array_equal(found[good], best[good]) and (found <= best).all()

    wanted = good & (best >= best.max(axis=1, keepdims=True) - 0.35)
    spared = align(*pairs, 0.25, 0.35).measures[:, 0].reshape(best.shape)
    assert np.array_equal(spared[wanted], best[wanted])
    assert np.count_nonzero(spared) < np.count_nonzero(found)
