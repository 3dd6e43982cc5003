"""Linking from a list alone: forms of names, what the records say, and what the collection teaches."""

import pandas as pd
import pytest

import homonym
from tests.linking.world import annotated, answer

NAMES = {
    "oracle": "Oracle Corporation",
    "works": "Kestrel Works GmbH",
    "kraus": "Kraus, Karl (1874-1936)",
    "daniel": "Daniel Halvik",
    "william": "William Orrey",
    "tamm": "Orsa Tamm",
    "senior": "Edmund Sarnley Sr.",
    "mueller": "Jörg Müllerhof",
    "wilmot": "Ysolde Wilmot",
    "east": "College of East Vellin",
    "one": "Type 1 Brack fever",
    "two": "Type 2 Brack fever",
    "solar": "First Solar",
    "apple": "Apple Inc.",
    "sheer": "Ulrich Sheer",
    "ansk": "Ansk Technologies",
    "tolmex": "Tolmex",
    "moran": "James P. Moran",
}


@pytest.fixture
def train(tmp_path):
    return lambda entities, documents=(): homonym.train(list(documents), tmp_path / "model", entities=entities)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    entities = [{"id": id_, "name": name} for id_, name in NAMES.items()]
    return homonym.train([], tmp_path_factory.mktemp("list") / "model", entities=entities)


def linked(model, text):
    return [(each["text"], each["entity"]) for each in model.link(text)["mentions"] if each["entity"]]


@pytest.mark.parametrize(
    ("form", "entity"),
    [
        ("Oracle Corp.", "oracle"),
        ("Tolmex Corp.", "tolmex"),
        ("Tolmex Systems", "tolmex"),
        ("Ansk", "ansk"),
        ("Kestrel Works", "works"),
        ("Kestrel Works G.m.b.H.", "works"),
        ("Kraus", "kraus"),
        ("K. Kraus", "kraus"),
        ("D. Halvik", "daniel"),
        ("Daniel P. Halvik", "daniel"),
        ("Halvik, Daniel", "daniel"),
        ("Bill Orrey", "william"),
        ("Орса Тамм", "tamm"),
        ("Orsa Tamms", "tamm"),
        ("Joerg Muellerhof", "mueller"),
        ("Ysolde Wi1mot", "wilmot"),
        ("Ysolde Wil-\nmot", "wilmot"),
        ("type II Brack fever", "two"),
        ("Brack fever type 1", "one"),
    ],
)
def test_a_form_of_a_listed_name_is_found_and_linked(model, form, entity):
    assert linked(model, f"They wrote about {form} last week.") == [(form, entity)]


@pytest.mark.parametrize(
    "name",
    [
        "Danielle Halvik",
        "Peter Halvik",
        "P. Halvik",
        "Mrs. Daniel Halvik",
        "Edmund Sarnley Jr.",
        "College of West Vellin",
        "US",
    ],
)
def test_a_name_that_conflicts_with_a_listed_one_is_nil(model, name):
    text = f"They wrote about the {name} affair." if name == "US" else f"They wrote about {name} last week."
    assert answer(model, text, name)["entity"] is None
    assert linked(model, text) == []


def test_a_name_with_another_number_is_nil_and_a_word_of_it_is_no_likely_link(model):
    text = "They wrote about Type 3 Brack fever last week."
    assert answer(model, text, "Type 3 Brack fever")["entity"] is None
    assert not any(each["entity"] for each in model.link(text, threshold=0.4)["mentions"])


@pytest.mark.parametrize("address", ["https://example.org/Orsa-Tamm/index", "Orsa.Tamm@example.org"])
def test_an_address_has_no_mention(model, address):
    assert model.link(f"see {address} for more")["mentions"] == []


def test_an_everyday_word_is_no_mention_of_its_namesake(model):
    assert linked(model, "First, she ate an apple. It was her first.") == []
    assert linked(model, "Shares of Apple rose.") == [("Apple", "apple")]


def test_the_dot_that_ends_a_sentence_does_not_count_against_a_short_name(model):
    with_dot, without = (model.link(f"They met Orsa Tamm{end}")["mentions"][0] for end in (".", "!"))
    assert with_dot["text"] == "Orsa Tamm" and with_dot["score"] == pytest.approx(without["score"], abs=0.02)


def test_a_firm_that_opens_a_sentence_is_found_with_its_legal_form(model):
    assert linked(model, "Tolmex Corp. has launched a new engine.") == [("Tolmex Corp.", "tolmex")]


def test_a_name_is_found_beside_german_nouns(model):
    assert linked(model, "Im Mai hat der Maler Daniel Halvik Bilder von der See verkauft.") == [
        ("Daniel Halvik", "daniel")
    ]


def test_two_capitals_do_not_make_a_name_of_the_commonest_words(model):
    assert model.link("It rained all day. But I left. And I stayed away.")["mentions"] == []


def test_the_words_of_one_document_are_not_tied_to_those_of_the_next(model):
    texts = ["Halvik spoke with Daniel", "Halvik spoke with Daniel Halvik"]
    assert list(model.link_batch(texts)) == [model.link(text) for text in texts]


def test_what_is_named_after_a_person_is_not_that_person(model):
    assert linked(model, "They met at Daniel Halvik Sports Centre.") == []


def test_a_title_chooses_between_the_full_names_before_it(train):
    model = train([{"id": name, "name": f"{name} Tamm"} for name in ("Peter", "Anna")])
    found = linked(model, "Peter Tamm and Anna Tamm came. Mr. Tamm rowed, and Mrs. Tamm steered.")
    assert [entity for _, entity in found] == ["Peter", "Anna"] * 2


def test_the_first_word_of_a_sentence_is_no_forename(model):
    assert linked(model, "Orsa Tamm won. Afterwards Tamm left.") == [("Orsa Tamm", "tamm"), ("Tamm", "tamm")]


def test_each_of_a_hundred_namesakes_can_be_reached(train):
    trades = ["baker", "saddler", "tailor", "glazier", "cooper", "mason", "weaver", "brewer", "tanner", "potter"]
    towns = ["Leeds", "York", "Hull", "Bath", "Derby", "Exeter", "Dover", "Ripon", "Truro", "Wells"]
    lives = [f"a {trade} in {town}" for trade in trades for town in towns]
    model = train([{"id": life, "name": "John Smith", "description": life} for life in lives])
    assert [
        answer(model, f"John Smith was {life}.", "John Smith", top=1)["ranking"][0]["entity"] for life in lives
    ] == lives


@pytest.mark.parametrize(("date", "entity"), [(1790, "old"), ("1995-04-01", "young"), ("3 May 1801", "old")])
def test_the_documents_date_chooses_among_namesakes(train, date, entity):
    old, young = (
        {"id": "old", "name": "Tamm, Orsa (1750-1820)"},
        {"id": "young", "name": "Orsa Tamm", "born": "1961-02-03"},
    )
    [mention] = train([old, young]).link({"text": "We met Orsa Tamm there.", "date": date})["mentions"]
    assert mention["entity"] == entity


def test_the_dead_are_mentioned_and_the_unborn_are_not(train):
    model = train([{"id": "tamm", "name": "Orsa Tamm", "born": 1850, "died": 1900}])
    document = annotated("We spoke of {Orsa Tamm}.", Orsa_Tamm=None)
    assert [model.link(document | {"date": year})["mentions"][0]["entity"] for year in (1800, 1930)] == [None, "tamm"]


def test_an_unreadable_date_still_links(model):
    with pytest.warns(homonym.HomonymWarning, match="Whitsun"):
        [document] = homonym.link(model, [{"text": "We met Orsa Tamm.", "date": "Whitsun"}])
    assert document["mentions"][0]["entity"] == "tamm"


@pytest.mark.parametrize(("other", "entity"), [("Sarnby", "north"), ("Kestrelton", "south")])
def test_a_place_is_the_one_near_the_documents_other_places(train, other, entity):
    places = {
        "north": ("Linby", 53, -1),
        "south": ("Linby", -33, 151),
        "a": ("Sarnby", 53.1, -1),
        "b": ("Kestrelton", -33, 151.1),
    }
    model = train(
        [{"id": id_, "name": name, "Latitude": lat, "Longitude": lon} for id_, (name, lat, lon) in places.items()]
    )
    assert linked(model, f"We drove from {other} to Linby.")[1] == ("Linby", entity)


@pytest.mark.parametrize(("type_", "entity"), [("PER", "person"), ("GPE", "town")])
def test_a_mentions_type_is_evidence(train, type_, entity):
    model = train(
        [{"id": "person", "name": "Vellin", "type": "Person"}, {"id": "town", "name": "Vellin", "type": "city"}]
    )
    document = {"text": "It was Vellin.", "mentions": [{"start": 7, "end": 13, "type": type_}]}
    assert model.link(document)["mentions"][0]["entity"] == entity


@pytest.mark.parametrize("usual", ["Orsa", "Dorn"])
def test_unlabelled_documents_teach_whom_a_surname_usually_means(train, usual):
    people = [{"id": name, "name": f"{name} Tamm"} for name in ("Orsa", "Dorn", "Ysolde")]
    model = train(people, [{"text": f"On day {day} we met {usual} Tamm again."} for day in range(30)])
    assert answer(model, "A letter from Tamm came.", "Tamm")["entity"] == usual


def test_one_label_teaches_a_nickname(train):
    people = [{"id": name, "name": f"{name} Tamm", "description": "A rower."} for name in ("Orsa", "Dorn")]
    model = train(people, [annotated("Then {Bunny} came.", Bunny="Orsa")])
    assert answer(model, "They wrote about Bunny last week.", "Bunny")["entity"] == "Orsa"


def test_a_collection_of_strangers_makes_a_weak_match_less_sure(train):
    people = [{"id": name, "name": name} for name in ("Orsa Tamm", "Dorn Halvik", "Ysolde Brack")]

    def score_after(*names):
        model = train(people, [{"text": f"On day {day} we met {name}."} for day in range(100) for name in names])
        return answer(model, "A letter from Orsa came.", "Orsa", top=1)["ranking"][0]["score"]

    assert score_after("Dorn Halvik", "Ysolde Brack") > score_after("Peter Orrey", "Anna Wilmot") + 0.05


def test_an_entity_added_after_training_on_annotations_is_found(train):
    fevers = [{"id": str(n), "name": f"{name} fever"} for n, name in enumerate(("halvik", "sarn", "brack"))]
    labels = {each["name"].replace(" ", "_"): each["id"] for each in fevers}
    notes = [f"Case {n} at Port Vellin had {{{fevers[n % 3]['name']}}}, and then {{sarn fever}}." for n in range(600)]
    model = homonym.add(
        train(fevers, [annotated(note, **labels) for note in notes]).folder, {"id": "new", "name": "Vellin Polytechnic"}
    )
    assert ("Vellin Polytechnic", "new") in linked(model, "He had sarn fever and was treated at Vellin Polytechnic.")


def test_an_ordinal_is_no_form_of_a_name(model):
    document = {
        "text": "First Solar came first",
        "mentions": [{"start": 0, "end": 11}, {"start": 17, "end": 22, "type": "ORDINAL"}],
    }
    assert [each["entity"] for each in model.link(document)["mentions"]] == ["solar", None]


def test_the_forms_of_a_merged_entitys_name_lead_to_the_survivor(train):
    people = [
        {"id": "a", "name": "Samuel Orrey"},
        {"id": "b", "name": "Mark Vellacott"},
        {"id": "c", "name": "Orsa Tamm"},
    ]
    model = homonym.add(train(people).folder, {"id": "a", "merge_into": "b"})
    found = [
        answer(model, f"We read {name} today.", name)["entity"] for name in ("S. Orrey", "M. Vellacott", "O. Tamm")
    ]
    assert found == ["b", "b", "c"]


def test_a_year_in_the_next_document_changes_nothing(train):
    model = train([{"id": "old", "name": "Tamm, Orsa (1700-1760)"}, {"id": "young", "name": "Tamm, Orsa (1900-1980)"}])
    document = annotated("In 1720 the town saw the trial of {Orsa Tamm}", Orsa_Tamm=None)
    [alone] = model.link(document)["mentions"]
    assert alone["entity"] == "old"
    assert model.link_batch([document, "1950 was a good year."])[0]["mentions"] == [alone]


def test_a_dataframes_dates_are_life_dates(train):
    born = pd.to_datetime(["1750-01-01", "1950-01-01", None])
    model = train(pd.DataFrame({"id": ["old", "young", "x"], "name": ["Orsa Tamm", "Orsa Tamm", "Sarn"], "born": born}))
    assert (
        model.link({"text": "We met Orsa Tamm.", "date": pd.Timestamp("1790-05-01")})["mentions"][0]["entity"] == "old"
    )
    assert homonym.add(model.folder, {"id": "y", "name": "Vellin", "born": born[0]}).entity("y")["born"][:4] == "1750"


def test_a_column_that_only_looks_like_a_fact_keeps_its_name(train):
    with pytest.warns(homonym.HomonymWarning, match="Birth 'Leeds'"):
        model = train([{"id": "a", "name": "Orsa Tamm", "Birth": "Leeds"}])
    assert "born" not in model.entity("a")


def test_one_document_that_leaves_a_name_unmarked_does_not_hide_it(train):
    model = train([{"id": "tamm", "name": "Orsa Tamm"}], [{"text": "Orsa Tamm", "mentions": []}])
    assert linked(model, "We met Orsa Tamm.") == [("Orsa Tamm", "tamm")]


@pytest.mark.parametrize("number", ["73211008", "7321100", "73-211-008"])
def test_a_number_is_no_misspelling_of_another(tmp_path, number):
    model = homonym.train([], tmp_path / "model", entities=[{"id": "fever", "name": "Fever", "aliases": ["73211009"]}])
    documents = [{"text": each, "mentions": [{"start": 0, "end": len(each)}]} for each in (number, "73211009")]
    assert [each["mentions"][0]["entity"] for each in model.link_batch(documents)] == [None, "fever"]
