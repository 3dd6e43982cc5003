"""Which whole names are taken for the same."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homonym
from homonym.matching.names import Block, NameList


def odds(name, listed):
    pairs = NameList([Block(listed, np.zeros(len(listed), np.uint8), np.arange(len(listed)))]).compare([name])
    return {listed[number]: value for number, value in zip(pairs.listed, pairs.odds, strict=True)}


def groups(*names):
    return [row["entity"] for row in homonym.match(None, [{"n": name} for name in names], column="n")]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Halvik Glass Ltd.", "HALVIK GLASS LIMITED"),
        ("Halvik Systems Inc", "Halvik"),
        ("Halvik Int'l", "Halvik International"),
        ("Nord-Vellin Stores", "Nordvellin"),
        ("HalvikGroup", "Halvik"),
        ("B&T Inc", "B&T"),
        ("李明", "Li Ming"),
        ("Brack, Ysolde", "Ysolde Brack"),
        ("Bill Halvik", "William T. Halvik"),
        ("JOHN HALVIK III", "John Halvik III"),
        ("Ostermunde", "Ostermünde"),
        ("Ostermudne", "Ostermunde"),
        ("Velilnsk", "Vellinsk"),
        ("VHTA", "Vellin Harbour Transport Authority"),
    ],
)
def test_two_forms_of_a_name_match_either_way(one, other):
    assert odds(one, [other])[other] > 0 and odds(other, [one])[one] > 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Halvik Technologies", "Brack Technologies"),
        ("West Vellin", "Vellin"),
        ("Vellin'an", "Vellin'awati"),
        ("Dorn Halvik (1801-1870)", "Dorn Halvik (1874-1936)"),
        ("李明", "黎明"),
        ("AB100017", "AB10017"),
        ("Velgora Corp.", "Ventora Corp."),
        ("John Halvik", "Peter Halvik"),
        ("John A. Halvik", "John B. Halvik"),
        ("John Halvik Jr.", "John Halvik Sr."),
        ("Mrs. Halvik", "John Halvik"),
        ("Halvik, Zorbek", "Abram Halvik"),
        ("Vellin Fund 2", "Vellin Fund 3"),
        ("Vellin, Ohio", "Vellin, Texas"),
        ("Bank of Vellin", "Bank of Ostermunde"),
    ],
)
def test_names_that_share_only_a_part_do_not_match(one, other):
    assert odds(one, [other]).get(other, -1) < 0 and odds(other, [one]).get(one, -1) < 0


def test_a_pair_of_common_words_is_found_among_thousands_that_have_either():
    made = [a + b + c for a in "BDFGKLMP" for b in ("ar", "en", "il", "os", "um") for c in "bdgklmnpst"]
    listed = [*(f"Dorn {each}" for each in made), *(f"{each} Halvik" for each in made), "Dorn Peter Halvik"]
    found = odds("Dorn Halvik", listed)
    assert "Dorn Peter Halvik" in found and len(found) < 30


def test_an_initial_does_not_chain_two_people():
    john, jutta, initial, inverted = groups("John Halvik", "Jutta Halvik", "J. Halvik", "Halvik, John")
    assert john == inverted and len({john, jutta, initial}) == 3


@settings(max_examples=15)
@given(st.lists(st.text(max_size=30) | st.sampled_from(["Halvik Ltd", "Halvik", "A. B.", "x " * 200]), max_size=8))
def test_groups_do_not_depend_on_the_order_of_rows_and_hold_equal_names(names):
    forward, backward = groups(*names, *names), groups(*names[::-1])[::-1]
    assert forward[: len(names)] == forward[len(names) :]
    assert [forward.index(each) for each in forward[: len(names)]] == [backward.index(each) for each in backward]
    assert [each is None for each in backward] == [not name.split() for name in names]
