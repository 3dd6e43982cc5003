"""Wikidata's JSON dump, and a wiki's table of page properties."""

import contextlib

from homonym.errors import InputError
from homonym.formats.mediawiki.site import Site
from homonym.formats.mediawiki.wikidata import is_wikidata, read_items
from tools.fuzz.mutation import mutate as mutate
from tools.fuzz.mutation import save

LONGEST = 6000


def seeds() -> list[bytes]:
    return [
        b"-- Host: a Database: enwiki\nINSERT INTO `page_props` VALUES (1,'wikibase_item','Q1',NULL),"
        b"(2,'disambiguation','',NULL);\n",
        b'[\n{"type":"item","id":"Q1","sitelinks":{"enwiki":{"title":"A"}},'
        b'"claims":{"P31":[{"rank":"normal","mainsnak":{"datavalue":{"value":{"id":"Q5"}}}}],'
        b'"P569":[{"mainsnak":{"datavalue":{"value":{"time":"+1890-03-02T00:00:00Z","precision":11}}}}],'
        b'"P625":[{"mainsnak":{"datavalue":{"value":{"latitude":51.5,"longitude":0,"globe":"/Q2"}}}}]}}\n]\n',
    ]


def attempt(data: bytes) -> None:
    path = save("input", data)
    with contextlib.suppress(InputError):
        is_wikidata(path)
        list(read_items(path, Site(database="enwiki")))
