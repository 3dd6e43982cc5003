import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import homonym
from homonym.kb.index import decode_counts, encode_counts
from homonym.kb.likeness import LIKENESS
from homonym.kb.matching import match_aliases
from homonym.kb.spelling import Spelling, nearest_aliases
from homonym.storage.tables import Ragged, look_up
from homonym.text.names import spell
from homonym.text.tokens import hash_strings, name_keys, pack, tokenize
from tests.linking.world import annotated, answer, dump, links

PAGES = {
    "Vellin (city)": "A city on the [[Sarn]].",
    "Vellin (band)": "A band.",
    "Vellin (film)": "A film.",
    "Sarn": "A river past [[Vellin (city)|Vellin]] and more water.",
    "Vellin": "{{disambig}}\n* [[Vellin (city)]]\n* [[Vellin (band)]], from [[Sarn]]\n* [[Old Town]]",
    "Old Town": "[[Vellin (city)|Vellin]] has [[water]]. So has [[Vellin (city)|vellin]].",
    "Tour": "[[Vellin (band)|Vellin]] drank water in [[Vellin]].",
    "Water": "It is wet. The water flows.",
    "Sarne": "#REDIRECT [[Sarn]]",
}


@pytest.fixture(scope="module")
def priors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("priors")
    return homonym.train(dump(folder / "wiki.xml", PAGES), folder / "model", method="prior")


def alias_of(model, name):
    aliases = model._lexicon.trained.aliases
    return aliases, int(look_up(aliases.index.keys, name_keys(tokenize(pack([name]))))[0])


def test_senses_come_from_links_titles_and_disambiguation_pages_in_the_order_of_their_use(priors):
    ranking = answer(priors, "Vellin", "Vellin", top=9)["ranking"]
    assert [each["entity"] for each in ranking[:2]] == ["Vellin (city)", "Vellin (band)"]
    assert {each["entity"] for each in ranking[2:]} == {"Vellin (film)", "Old Town"}
    assert ranking[0]["score"] / ranking[1]["score"] == pytest.approx(3.1 / 1.1, rel=0.01)


def test_a_disambiguation_page_is_no_entity_and_a_redirect_is_an_alias(priors):
    assert priors.entity("Vellin") is None
    assert answer(priors, "Sarne", "Sarne")["entity"] == "Sarn"


def test_link_probability_counts_documents(priors):
    aliases, water = alias_of(priors, "water")
    assert aliases.seen[water] == 4
    assert aliases.link_probability[water, 3] / 255 == pytest.approx((1 + 0.85) / (4 + 1), abs=0.005)
    assert links(priors, "some water in the Sarn") == [(18, 22, "Sarn")]


@pytest.mark.parametrize(
    ("missing", "flag", "is_entity"), [(1, None, False), (5, None, True), (1, True, True), (5, False, False)]
)
def test_targets_without_a_page_are_entities_only_in_a_partial_dump(tmp_path, missing, flag, is_entity):
    wiki = dump(tmp_path / "wiki.xml", {"Sarn": "[[Sarn]] " * 3 + "[[Skerry]] " * missing})
    assert (homonym.train(wiki, tmp_path / "m", method="prior", partial=flag).entity("Skerry") is not None) == is_entity


def test_an_id_in_an_entity_file_stands_where_the_dump_redirects_it(tmp_path):
    listed = {"id": "Sarne", "name": "Sarne", "type": "village"}
    model = homonym.train(dump(tmp_path / "wiki.xml", PAGES), tmp_path / "m", entities=listed, method="prior")
    assert model.entity("Sarne")["type"] == "village"


def test_only_the_thirty_most_frequent_senses_are_kept(tmp_path):
    documents = [annotated("{X}", X=f"e{number}") for number in range(35) for _ in range(1 + (number >= 5))]
    ranking = answer(homonym.train(documents, tmp_path / "m", method="prior"), "X", "X", top=99)["ranking"]
    assert {each["entity"] for each in ranking} == {f"e{number}" for number in range(5, 35)}


def test_a_minimum_count_trims_rare_anchors_but_no_titles(tmp_path):
    wiki = dump(tmp_path / "wiki.xml", {"Sarn": "[[Sarn|the river]] [[Sarn|the river]] [[Sarn|a stream]]", "Tour": "."})
    model = homonym.train(wiki, tmp_path / "m", method="prior", min_count=2)
    assert [answer(model, name, name)["entity"] for name in ("the river", "a stream", "Tour")] == ["Sarn", None, "Tour"]


@given(st.integers(0, 2**46))
def test_stored_counts_are_exact_when_small_and_close_when_huge(count):
    decoded = decode_counts(encode_counts(np.array([count])))[0]
    assert decoded == (count if count <= 32768 else pytest.approx(count, rel=1e-3))


@given(st.lists(st.sampled_from(["Vellin", "port", "(", "city", ")", "Old", "town", "Sarn", "x"]), max_size=14))
def test_matching_equals_trying_every_span(priors, pieces):
    aliases = priors._lexicon.trained.aliases
    matches = match_aliases(aliases, tokenize(pack([" ".join(pieces)])))
    spans = [(first, stop) for first in range(len(pieces)) for stop in range(first + 1, len(pieces) + 1)]
    expected = [(*span, alias) for span in spans if (alias := alias_of(priors, " ".join(pieces[slice(*span)]))[1]) >= 0]
    assert list(zip(matches.first, matches.stop, matches.alias, strict=True)) == expected


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    random = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
    names = sorted({" ".join("".join(random.choice(syllables, 3)) for _ in range(2)) for _ in range(3000)})
    entities = [{"id": name, "name": name} for name in names]
    return homonym.train([], tmp_path_factory.mktemp("many") / "m", entities=entities), names


@given(st.integers(0, 2900), st.integers(0, 12), st.sampled_from(["", "x", "ee"]), st.booleans())
def test_the_index_finds_a_name_through_a_misspelling_and_a_change_of_order(many, number, place, typo, swap):
    model, names = many
    place += place == 6  # not the space
    written = names[number][:place] + typo + names[number][place + 1 :]
    texts = pack([" ".join(written.split()[::-1]) if swap else written])
    nearest = nearest_aliases(model._lexicon.trained.spelling, spell(texts.characters, tokenize(texts)))
    assert nearest.alias[0, 0] == alias_of(model, names[number])[1]
    assert (np.diff(nearest.measures[0, :, LIKENESS]) <= 0).all()


@pytest.mark.parametrize(
    "text",
    [
        "The scan showed a renal abscess on the left.",
        pytest.param("renal abscess", marks=pytest.mark.xfail(strict=True, reason="with no context, NIL is likelier")),
    ],
)
def test_words_that_stand_for_each_other_are_learned_from_synonyms(text, tmp_path):
    troubles = ["stones", "failure", "cysts", "injury"]
    synonyms = [{"id": each, "name": f"kidney {each}", "aliases": [f"renal {each}"]} for each in troubles]
    entities = [{"id": organ, "name": f"{organ} abscess"} for organ in ("kidney", "liver", "brain", "rectal")]
    without, taught = (
        answer(homonym.train([], tmp_path / "m", entities=each), text, "renal abscess")["entity"]
        for each in (entities, synonyms + entities)
    )
    assert without != taught == "kidney"


def test_an_alias_without_letters_may_share_a_bucket_with_any_name():
    texts = pack(["!!!", "Vellin"])
    spelled = spell(texts.characters, tokenize(texts))
    everywhere = Ragged(np.arange(0, 17, 2), np.tile(np.array([0, 1], np.int32), 8))
    nearest = nearest_aliases(Spelling(spelled, everywhere, np.full(8, 200, np.uint8)), spelled)
    assert nearest.alias[:, :2].tolist() == [[-1, -1], [1, -1]]


def test_very_many_red_links_are_kept_in_less_detail_and_are_still_found(tmp_path, monkeypatch):
    words = "granite harbour lantern meadow orchard quarry saddle timber valley walnut"
    towns = [f"Port {first}{second}ven" for first in ("Ka", "Mo", "Tu", "Zi") for second in "bdfglmnprs"]
    pages = {f"Trip {number}": f"Past {words} lies [[{town}]]." for number, town in enumerate(towns)}
    pages |= {"Port Vellin": f"A port with {words}.", "Tour": f"By {words}, [[Port Kabven|Port Vellin]] plays."}
    source = dump(tmp_path / "wiki.xml", pages | {f"Stub {number}": "It is short." for number in range(100)})
    monkeypatch.setattr("homonym.kb.build.aliases._COMMON_GRAM", 20)
    whole = homonym.train(source, tmp_path / "whole")
    monkeypatch.setattr("homonym.kb.entities._MANY_RED_LINKS", 30)
    spare = homonym.train(source, tmp_path / "spare")

    def words_of(model, id_):
        lexicon = model._lexicon
        return len(lexicon.columns(lexicon.find(hash_strings([id_])), {"profiles": ["words"]})["words"].values)

    assert words_of(spare, "Port Molven") == 2 < words_of(whole, "Port Molven")
    assert words_of(spare, "Port Kabven") >= 10  # it shares a name
    assert words_of(spare, "Port Vellin") == words_of(whole, "Port Vellin")
    postings = [len(model._lexicon.trained["spelling"]["postings"].values) for model in (spare, whole)]
    assert postings[1] - postings[0] >= len("Port") * len(towns)
    assert answer(spare, "Port Mollven", "Port Mollven", top=1, threshold=0)["entity"] == "Port Molven"
