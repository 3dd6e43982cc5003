import gzip
import json

import pytest

from homonym.errors import InputError
from homonym.formats.mediawiki.dump import Site
from homonym.formats.mediawiki.wikidata import Item, is_wikidata, read_items

SITE = Site(database="enwiki")
TABLE = r"""-- MySQL dump
-- Host: db    Database: enwiki
CREATE TABLE `page_props` (`pp_page` int);
INSERT INTO `page_props` VALUES (1,'title','(9,\'wikibase_item\',\'Q9\',',NULL),(1,'wikibase_item','Q11',NULL);
INSERT INTO `page_props` VALUES
(2,'wikibase_item','Q22',NULL);
"""


def instance_of(value, rank="normal"):
    return {"rank": rank, "mainsnak": {"datavalue": {"value": value}} if value else {"snaktype": "novalue"}}


TYPES = [
    instance_of({"id": "Q5"}),
    instance_of({"numeric-id": 6}),
    instance_of({"id": "Q7"}, "deprecated"),
    instance_of(None),
]
ENTITIES = [
    {"type": "item", "id": "Q11", "claims": {"P31": TYPES}, "sitelinks": {"enwiki": {"title": "Orsa Tamm"}}},
    {"type": "item", "id": "Q22", "claims": [], "sitelinks": {"enwiki": {"title": "Vellin"}}},
    {"type": "item", "id": "Q33", "labels": {"en": "enwiki"}, "sitelinks": []},
    {"type": "item", "id": "Q44", "sitelinks": {"enwikinews": {"title": "Vellin"}}},
]
LINES = [json.dumps(entity) for entity in ENTITIES]
ARRAY = "[\n" + ",\n".join(LINES) + "\n]\n"
ITEMS = [Item(None, "Orsa Tamm", "Q11", ["Q5", "Q6"]), Item(None, "Vellin", "Q22", [])]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "items").write_bytes(gzip.compress(text.encode()))
        return tmp_path / "items"

    return save


@pytest.mark.parametrize(
    ("text", "items"),
    [(TABLE, [Item(1, None, "Q11", []), Item(2, None, "Q22", [])]), (ARRAY, ITEMS), ("\n".join(LINES), ITEMS)],
    ids=["table", "array", "lines"],
)
def test_items_are_read_however_the_file_was_saved(saved, text, items):
    for variant in (text, "\ufeff" + text.replace("\n", "\r\n")):
        assert is_wikidata(saved(variant))
        assert list(read_items(saved(variant), SITE)) == items


def test_an_old_dump_is_matched_by_its_address(saved):
    assert list(read_items(saved(ARRAY), Site(url_prefix="http://en.wikipedia.org/wiki/"))) == ITEMS


@pytest.mark.parametrize(
    ("text", "site", "message"),
    [
        (TABLE, Site(database="dewiki"), "table of enwiki, but the dump is of dewiki"),
        (TABLE[:-9], SITE, "truncated"),
        (ARRAY[:-2], SITE, "truncated"),
        (ARRAY[:-9], SITE, "line 5"),
        (ARRAY.replace('"Vellin"', "7"), SITE, "line 3"),
        (ARRAY, Site(), "dbname"),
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
    assert items["rmwiki-20240301-page_props.sql.gz"][1] == Item(799, None, "Q72", [])
    assert items["sample_wikidata_items.json.bz2"][0][1:3] == ("Belgia", "Q31")
    assert items["sample-dump-20150815.json.gz"] == []  # its entities have no sitelinks
