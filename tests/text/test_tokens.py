import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.kernels.hashing import combine
from homonym.text.abbreviations import find_abbreviations
from homonym.text.dates import is_date_or_number
from homonym.text.names import spell, uninverted, without_legal_form, without_qualifier
from homonym.text.tokens import AFTER_PARAGRAPH, hash_strings, name_keys, pack, tokenize

MASK = (1 << 64) - 1


def words(text):
    tokens = tokenize(pack([text]))
    return [text[start:end] for start, end in zip(tokens.start, tokens.end, strict=True)]


def key(name):
    return int(name_keys(tokenize(pack([name])))[0])


def plain_combine(first, second):
    x = (first * 0x9E3779B97F4A7C15 + second + 0x2545F4914F6CDD1D) & MASK
    x = ((x ^ x >> 30) * 0xBF58476D1CE4E5B9) & MASK
    x = ((x ^ x >> 27) * 0x94D049BB133111EB) & MASK
    return (x ^ x >> 31) >> 1


def plain_key(name):
    """The alias key of ASCII words."""
    result = 0
    for word in name.lower().split():
        letters = 0
        for letter in word:
            letters = ((letters ^ ord(letter)) * 0x100000001B3) & MASK
        result = plain_combine(result, plain_combine(letters, 0))
    return result


@given(st.integers(0, 2**63 - 1), st.integers(0, 2**63 - 1))
def test_the_hash_equals_its_plain_twin(first, second):
    assert combine(first, second) == plain_combine(first, second)


@given(st.text("abcXYZ019 ", max_size=30))
def test_alias_keys_equal_their_plain_twin(name):
    assert key(name) == plain_key(name)


def test_keys_that_stored_models_depend_on_never_change():
    assert [key(name) for name in ("Vellin", "Café Söhne", "维林", "हिन्दी", "C++")] == [
        5300154388704060462,
        6167964470415725945,
        2919024854312910618,
        2630112355750206654,
        4702269085231572523,
    ]
    assert hash_strings(["Vellin (city)"]).tolist() == [1676880025907672796]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("O'Hara's co-op, 1990s.", ["O", "'", "Hara", "'", "s", "co", "-", "op", ",", "1990s", "."]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("我住在Vellin", ["我", "住", "在", "Vellin"]),
        ("Vel\u00adlin\u00a0İstanbul\u200bx", ["Vel\u00adlin", "İstanbul", "x"]),
        ("ที่นี่", ["ที่", "นี่"]),
    ],
)
def test_words_of_any_script_stay_whole(text, expected):
    assert words(text) == expected


@given(st.lists(st.text(st.characters(), max_size=25), max_size=4))
def test_tokens_are_ordered_inside_their_text_and_cover_every_letter(texts):
    packed = pack(texts)
    tokens = tokenize(packed)
    covered = np.zeros(packed.bounds[-1], int)
    for number in range(len(texts)):
        for token in range(tokens.bounds[number], tokens.bounds[number + 1]):
            assert packed.bounds[number] <= tokens.start[token] < tokens.end[token] <= packed.bounds[number + 1]
            covered[tokens.start[token] : tokens.end[token]] += 1
    assert (np.diff(tokens.start) > 0).all()
    for character, times in zip("".join(texts), covered, strict=True):
        assert times == 1 if character.isalnum() else times <= 1


@given(st.text(st.characters(categories=["Lu", "Ll", "Mn", "Zs"], max_codepoint=0x52F, exclude_characters="\u0345")))
def test_unicode_forms_of_a_name_have_one_key(name):
    assert key(unicodedata.normalize("NFC", name)) == key(unicodedata.normalize("NFD", name))


@pytest.mark.parametrize(
    ("one", "other"), [("STRASSE", "Straße"), ("O’Hara", "o'hara"), ("한국", "\u1112\u1161\u11ab국")]
)
def test_case_and_look_alikes_do_not_change_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(("one", "other"), [("Vellin", "Véllin"), ("C", "C++"), ("Port Vellin", "Vellin Port")])
def test_accents_symbols_and_order_do(one, other):
    assert key(one) != key(other)


def test_only_an_empty_line_starts_a_paragraph():
    assert (tokenize(pack(["a\r\nb\r\n\r\nc\n \nd"])).gap & AFTER_PARAGRAPH != 0).tolist() == [True, False, True, True]


def test_a_spelling_has_neither_case_nor_accents_nor_punctuation():
    texts = pack(["Søren-Łukasz, CAFÉ"])
    assert "".join(map(chr, spell(texts.characters, tokenize(texts)).values)) == "soren lukasz cafe "


@pytest.mark.parametrize("heading", ["Brack, Ysolde (1890-1950)", "Brack, Ysolde, 1890-1950", "Brack, Ysolde, 1890-"])
def test_a_catalogue_heading_gives_the_name_as_written(heading):
    assert uninverted(without_qualifier(heading)) == "Ysolde Brack"


@pytest.mark.parametrize("form", [", Inc.", " Corp", " & Co.", " GmbH & Co. KG", " S.A.", " Group Holdings plc"])
def test_a_firm_is_named_without_its_legal_form(form):
    assert without_legal_form(f"Kestrel Works{form}") == "Kestrel Works"


@pytest.mark.parametrize("name", ["The Company", "Group", "Orsa Teo", "Vellin Cobalt", "Company of Glaziers"])
def test_a_name_without_a_legal_form_stays_whole(name):
    assert without_legal_form(name) == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She joined the Kestrel Works (KW).", {"KW": "Kestrel Works"}),
        ("with attenuated sea fever ( ASF ; rare)", {"ASF": "attenuated sea fever"}),
        ("a case of myotonic dystrophy (DM)", {"DM": "myotonic dystrophy"}),
        ("lack of phosphoribosyltransferase (PRT)", {"PRT": "phosphoribosyltransferase"}),
        ("Orsa Tamm (GER) won (again) in Vellin (Sarn)", {}),
    ],
)
def test_abbreviations_and_their_long_forms(text, expected):
    assert {short: found.long for short, found in find_abbreviations(text, 0, len(text)).items()} == expected


def test_dates_and_numbers_are_told_from_names():
    assert all(
        map(is_date_or_number, ["07", "3.5", "April 3", "19th century", "1990s", "June", "3. März 1990", "1990年"])
    )
    assert not any(map(is_date_or_number, ["Apollo 13", "Mars", "B52", "3M", "May Halvik", "维林"]))
