"""What a list's codes and other columns do in linking."""

import shutil

import pytest

import homonym

FIRMS = """Symbol,Security,Sector
ALL,Alder Insurance,Insurance
IT,Ivo Tarn Research,Consulting
NOW,Norwick Software,Software
KSTW,Kestrel Works,Engines
LF.B,Lumen Ferry,Shipping
"""
MEMBERS = """No,Title,First name,Last name,Party,State
1,Mr,Dorn,Halvik,Labour,OR
2,Dr,Dorn,Halvik,Conservative,TX
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    (folder / "firms.csv").write_text(FIRMS)
    (folder / "members.csv").write_text(MEMBERS)
    return homonym.train([], folder / "model", entities=[folder / "firms.csv", folder / "members.csv"])


def linked(model, text):
    return [(each["text"], each["entity"]) for each in model.link(text)["mentions"] if each["entity"]]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("We need ALL of the IT staff here NOW.", []),
        ("BUY IT ALL NOW", []),
        ("The rules of information technology (IT) changed, and IT shares fell.", []),
        ("Alder Insurance (ALL) said that ALL claims were paid.", ["ALL"]),
        ("The insurer (NYSE: ALL) rose, and so did $NOW and LF.B.N today.", ["ALL", "NOW", "LF.B"]),
        ("She sold KSTW, IT and NOW in May.", ["KSTW", "IT", "NOW"]),
        ("IT", ["IT"]),
    ],
)
def test_a_code_links_only_where_it_is_used_as_one(model, text, codes):
    assert [each for each in linked(model, text) if each[0].isupper()] == [(code, code) for code in codes]


def test_a_code_is_ranked_and_explained(model):
    (mention,) = model.link({"text": "Sell $IT", "mentions": [{"start": 5, "end": 8}]}, top=5, explain=True)["mentions"]
    assert [each["entity"] for each in mention["ranking"]].count("IT") == 1
    assert mention["entity"] == "IT"
    assert "code" in mention["explanation"][0]["detail"]


@pytest.mark.parametrize(
    ("document", "entity"),
    [
        ("Dorn Halvik spoke for Labour.", "1"),
        ("The Conservative member Dorn Halvik spoke.", "2"),
        ("Dorn Halvik (TX) may speak or not.", "2"),
        ("Dorn Halvik (OR) spoke.", "1"),
        ("We met Dr Halvik. Dorn Halvik spoke.", "2"),
        ({"text": "Dorn Halvik spoke.", "fields": {"party": "Conservative"}}, "2"),
        ({"text": "Dorn Halvik spoke.", "fields": {"party": "Labour"}}, "1"),
    ],
)
def test_other_columns_choose_among_namesakes(model, document, entity):
    assert linked(model, document)[-1] == ("Dorn Halvik", entity)


def test_fields_and_codes_follow_edits(model, tmp_path):
    assert model.entity("1")["fields"] == {"Title": "Mr", "Party": "Labour", "State": "OR"}
    edits = [
        {"id": "1", "name": "Dorn Halvik", "Party": "Green", "Seats": 2},
        {"id": "v", "name": "Vellin Mills", "ticker": "VM"},
        {"id": "NOW", "merge_into": "KSTW"},
        {"id": "ALL", "remove": True},
    ]
    edited = homonym.add(shutil.copytree(model.folder, tmp_path / "model"), edits)
    assert edited.entity("1")["fields"] == {"Title": "Mr", "Party": "Green", "State": "OR", "Seats": "2"}
    assert (edited.entity("1")["Party"], edited.entity("1")["Seats"]) == ("Green", 2)
    assert linked(edited, "Buy $VM or $NOW, not $ALL.") == [("VM", "v"), ("NOW", "KSTW")]
