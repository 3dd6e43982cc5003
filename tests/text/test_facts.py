"""Dates, coordinates, types and addresses, as people write them."""

import datetime
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.text.degrees import degrees_of
from homonym.text.kinds import NO_NAME, ORGANIZATION, PERSON, PLACE, kind_of
from homonym.text.web import find_addresses
from homonym.text.years import NO_YEAR, date_warning, life_in_heading, year_of, years_of

anything = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("0123456789-.: bc°'N")


@given(st.dates(datetime.date(1000, 1, 1), datetime.date(2100, 1, 1)))
def test_every_spelling_of_a_date_has_its_year(date):
    patterns = ("%Y", "%Y-%m-%d", "%Y-%m-%dT10:30:00+0100", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "c. %Y")
    spellings = [date, date.year, float(date.year), *map(date.strftime, patterns)]
    assert set(map(year_of, spellings)) == {date.year}


@pytest.mark.parametrize(
    ("date", "year"),
    [("44 BC", -44), (-44, -44), ("AD 79", 79), ("c. 800", 800), ("800-12-25", 800), ("+1745-03-02T00:00:00Z", 1745)],
)
def test_early_years_and_signs(date, year):
    assert year_of(date) == year


@pytest.mark.parametrize(
    "date", ["soon", "3/4/21", "04-12-25", "Jun-19", "March 12", "Q3", 19, "28 Jun 04 10:00 -0500"]
)
def test_a_date_without_its_whole_year_is_unreadable(date):
    assert year_of(date) == NO_YEAR


@pytest.mark.parametrize("gap", [None, "", math.nan, pd.NA, pd.NaT])
def test_a_gap_is_no_date_and_needs_no_warning(gap):
    assert (years_of([{"date": gap}]).tolist(), date_warning({"date": gap}, "here")) == ([NO_YEAR], "")


@given(anything)
def test_any_value_gives_a_year_and_degrees_that_can_be_stored(value):
    assert abs(year_of(value)) < 2**15
    assert not abs(degrees_of(value, 90)) > 90


@pytest.mark.parametrize(
    ("heading", "life"),
    [
        ("Kraus, Karl (1874-1936)", (1874, 1936)),
        ("Kraus, Karl, 1874–1936.", (1874, 1936)),
        ("Tamm, Orsa (1971-)", (1971, NO_YEAR)),
        ("Tamm, Orsa (d. 1702)", (NO_YEAR, 1702)),
        ("Vellin (1999 film)", (NO_YEAR, NO_YEAR)),
    ],
)
def test_life_dates_in_a_heading(heading, life):
    assert life_in_heading(heading) == life


@pytest.mark.parametrize(
    ("value", "degrees"),
    [
        (-3.5, -3.5),
        ("-3,5", -3.5),
        ("5.3e+01", 53),
        ("5E", 5),
        ("-.5", -0.5),
        ("52°30′N", 52.5),
        ("0° 0' 36\" W", -0.01),
    ],
)
def test_degrees(value, degrees):
    assert degrees_of(value, 90) == pytest.approx(degrees)


def test_a_latitude_beyond_the_pole_is_none():
    assert math.isnan(degrees_of("91", 90))


def test_common_spellings_of_types():
    kinds = [kind_of(each) for each in ("PER", "Person", "org", "city", "GPE", "ORDINAL", "rower", None)]
    assert kinds == [PERSON, PERSON, ORGANIZATION, PLACE, PLACE, NO_NAME, 0, 0]


def test_the_last_word_of_a_phrase_gives_its_kind():
    types = (
        "country singer",
        "Head of State",
        "Human gene",
        "city in Sarnland",
        "Geographic Entity, Organization",
        "loc.adm",
    )
    assert list(map(kind_of, types)) == [0, 0, 0, PLACE, PLACE | ORGANIZATION, PLACE]


def test_addresses_end_with_their_document():
    first, second = "See https://example.org/Orsa-Tamm or ask Orsa.Tamm@example.org", "Vellin and @Vellin"
    starts, ends = find_addresses(first + second, np.array([0, len(first), len(first + second)]))
    found = [(first + second)[start:end] for start, end in zip(starts, ends, strict=True)]
    assert found == ["https://example.org/Orsa-Tamm", "Orsa.Tamm@example.org"]
