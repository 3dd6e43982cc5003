import gzip
import json

import pytest

from homonym.errors import InputError
from homonym.formats.mediawiki.dump import Site
from homonym.formats.mediawiki.wikidata import Item, is_wikidata, read_items
from homonym.text.kinds import PERSON, PLACE, kind_of

SITE = Site(database="enwiki")
TABLE = r"""-- MySQL dump
-- Host: db    Database: enwiki
CREATE TABLE `page_props` (`pp_page` int);
INSERT INTO `page_props` VALUES (1,'title','(9,\'wikibase_item\',\'Q9\',',NULL),(1,'wikibase_item','Q11',NULL);
INSERT INTO `page_props` VALUES
(2,'wikibase_item','Q22',NULL),(9999,'disambiguation','',NULL);
"""


def statement(value, rank="normal"):
    return {"rank": rank, "mainsnak": {"datavalue": {"value": value}} if value else {"snaktype": "novalue"}}


TYPES = [
    statement({"id": "Q5"}),
    statement({"numeric-id": 6}),
    statement({"id": "Q7"}, "deprecated"),
    statement(None),
]
LIFE = {
    "P569": [
        statement({"time": "+1889-01-01T00:00:00Z", "precision": 11}),
        statement({"time": "+1890-03-02T00:00:00Z", "precision": 11}, "preferred"),
    ],
    "P570": [
        statement({"time": "+2000-00-00T00:00:00Z", "precision": 7}),
        statement({"time": "+00000001950-01-01T00:00:00Z", "precision": 9}),
    ],
}
CITY = {"P625": [statement({"latitude": 51, "longitude": -0.25, "globe": "http://www.wikidata.org/entity/Q2"})]}
CRATER = {"P625": [statement({"latitude": 5, "longitude": 6, "globe": "http://www.wikidata.org/entity/Q405"})]}
ENTITIES = [
    {"type": "item", "id": "Q11", "claims": {"P31": TYPES} | LIFE, "sitelinks": {"enwiki": {"title": "Orsa Tamm"}}},
    {"type": "item", "id": "Q22", "claims": CITY, "sitelinks": {"enwiki": {"title": "Vellin"}}},
    {"type": "item", "id": "Q33", "labels": {"en": "enwiki"}, "sitelinks": []},
    {"type": "item", "id": "Q44", "sitelinks": {"enwikinews": {"title": "Vellin"}}},
    {"type": "item", "id": "Q55", "claims": CRATER, "sitelinks": {"enwiki": {"title": "Brack"}}},
    {"type": "item", "id": "Q66", "claims": [], "sitelinks": {"enwiki": {"title": "Sarn"}}},
]
LINES = [json.dumps(entity) for entity in ENTITIES]
ARRAY = "[\n" + ",\n".join(LINES) + "\n]\n"
ITEMS = [
    Item(None, "Orsa Tamm", {"qid": "Q11", "type": ["Q5", "Q6"], "born": "1890-03-02", "died": "1950"}),
    Item(None, "Vellin", {"qid": "Q22", "lat": 51, "lon": -0.25}),
    Item(None, "Brack", {"qid": "Q55"}),
    Item(None, "Sarn", {"qid": "Q66"}),
]
ROWS = [Item(1, None, {"qid": "Q11"}), Item(2, None, {"qid": "Q22"}), Item(9999, None, {}, True)]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "items").write_bytes(gzip.compress(text.encode()))
        return tmp_path / "items"

    return save


@pytest.mark.parametrize(
    ("text", "items"),
    [(TABLE, ROWS), (ARRAY, ITEMS), ("\n".join(LINES), ITEMS)],
    ids=["table", "array", "lines"],
)
def test_items_are_read_however_the_file_was_saved(saved, text, items):
    for variant in (text, "\ufeff" + text.replace("\n", "\r\n")):
        assert is_wikidata(saved(variant))
        assert list(read_items(saved(variant), SITE)) == items


def test_common_classes_are_understood_wherever_they_stand():
    assert [kind_of(types) for types in (["Q5", "Q6"], ["Q515", "Q6"], ["Q6"])] == [PERSON, PLACE, 0]


@pytest.mark.parametrize(
    ("text", "site", "message"),
    [
        (TABLE, Site(database="dewiki"), "table of enwiki, but the dump is of dewiki"),
        (TABLE[:-9], SITE, "truncated"),
        (ARRAY[:-2], SITE, "truncated"),
        (ARRAY[:-9], SITE, "line 7"),
        (ARRAY.replace('"Vellin"', "7"), SITE, "line 3"),
        (ARRAY, Site(), "dbname"),
        pytest.param(ARRAY + "\n" * 1_100_000, SITE, "blank lines", id="blank"),
    ],
)
def test_a_broken_or_mismatched_file_is_refused(saved, text, site, message):
    with pytest.raises(InputError, match=message):
        list(read_items(saved(text), site))


@pytest.mark.parametrize("text", ["", '{"id": "Q1", "type": "item", "name": "Vellin"}', "CREATE TABLE `page` ();"])
def test_other_files_are_not_wikidata(saved, text):
    assert not is_wikidata(saved(text))


def test_real_files_read(data):
    folder, site = data / "formats" / "wikidata", Site(database="rmwiki")
    items = {path.name: list(read_items(path, site)) for path in folder.iterdir() if is_wikidata(path)}
    assert items["rmwiki-20240301-page_props.sql.gz"][1] == Item(799, None, {"qid": "Q72"})
    assert items["sample_wikidata_items.json.bz2"][0].title == "Belgia"
    assert items["sample_wikidata_items.json.bz2"][0].facts.items() >= {"qid": "Q31", "lat": 51, "lon": 5}.items()
    assert items["sample-dump-20150815.json.gz"] == []  # its entities have no sitelinks
