import bz2
import gzip
import lzma
import pickle
import random

import pytest

from homonym.errors import InputError
from homonym.example import WIKI
from homonym.formats.mediawiki import dump, parts
from homonym.formats.mediawiki.articles import resolve_documents
from homonym.formats.mediawiki.dump import Link, Page, is_dump, read_pages, read_part, read_site, split_dump
from tests.formats.mediawiki.dumps import FOOTER, header, multistream, page, plain

NOISE = [random.Random(number).randbytes(100).hex() for number in range(60)]
PAGES = [page(f"Pâge {number}", f"{noise} [[Vellin]]") for number, noise in enumerate(NOISE)]
EXPECTED = [
    Page(f"Pâge {n}", f"{noise} Vellin", [Link(201, 207, "Vellin")], None, False) for n, noise in enumerate(NOISE)
]
XML = plain(PAGES)
FORMS = {
    "plain": XML,
    "multistream": multistream(PAGES),
    "bzip2": bz2.compress(XML),
    "parallel bzip2": b"".join(bz2.compress(XML[start : start + 999]) for start in range(0, len(XML), 999)),
    "gzip": gzip.compress(XML),
    "xz": lzma.compress(XML),
    "windows": b"\xef\xbb\xbf" + XML.replace(b"\n", b"\r\n"),
    "utf-16": XML.decode().encode("utf-16"),
    "latin-1": b'<?xml version="1.0" encoding="ISO-8859-1"?><!-- <b> -->' + XML.decode().encode("latin-1"),
}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 2000)

    def save(content):
        (tmp_path / "dump").write_bytes(content)
        return tmp_path / "dump"

    return save


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_every_page_once_in_parts_that_cover_the_file(saved, form):
    path = saved(FORMS[form])
    pieces = pickle.loads(pickle.dumps(list(split_dump(path))))
    assert is_dump(path)
    assert [page for piece in pieces for page in read_part(piece)] == EXPECTED
    assert len(pieces) > 3
    assert sum(piece.size for piece in pieces) == path.stat().st_size
    assert all(piece.xml is None for piece in pieces) == (form in ("plain", "multistream", "windows"))


@pytest.mark.parametrize("write", [plain, multistream])
def test_reading_goes_on_past_a_stretch_with_no_place_to_cut(saved, monkeypatch, write):
    monkeypatch.setattr(parts, "_LONGEST_SEARCH", 3000)
    monkeypatch.setattr(parts, "_SEARCH_BYTES", 100)
    path = saved(write([*PAGES[:30], page("Long", "".join(NOISE)), *PAGES[30:]]))
    assert {piece.xml is None for piece in split_dump(path)} == {True, False}
    assert [page for page in read_pages(path) if page.title != "Long"] == EXPECTED


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kept", [0.005, 0.5, 0.999])
def test_a_dump_cut_short_is_called_truncated(saved, form, kept):
    with pytest.raises(InputError, match="truncated"):
        list(read_pages(saved(FORMS[form][: max(90, int(len(FORMS[form]) * kept))])))


def test_a_cut_between_streams_is_noticed_before_any_work(saved):
    with pytest.raises(InputError, match="truncated"):
        next(split_dump(saved(FORMS["multistream"].removesuffix(bz2.compress(FOOTER.encode(), 1)))))


@pytest.mark.parametrize("form", ["multistream", "bzip2", "gzip"])
def test_damaged_compression_is_named(saved, form):
    content = bytearray(FORMS[form])
    content[len(content) // 2] ^= 0xFF
    with pytest.raises(InputError, match=r"damaged|malformed"):
        list(read_pages(saved(content)))


@pytest.mark.parametrize("flaw", [b"<b>", b"&nbsp;", b"\xff", b"\0", b"<!DOCTYPE a>"])
def test_malformed_xml_names_its_page(saved, flaw):
    with pytest.raises(InputError, match='malformed in or after the page "Pâge 33"'):
        list(read_pages(saved(XML.replace(NOISE[33].encode(), flaw))))


def test_entities_are_never_expanded(saved, tmp_path):
    (tmp_path / "other").write_text("other text")
    doctype = f'<!DOCTYPE mediawiki [<!ENTITY a SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    path = saved(doctype.encode() + XML.replace(b"Vellin", b"&a;"))
    assert is_dump(path)
    with pytest.raises(InputError, match="DOCTYPE"):
        list(read_pages(path))


@pytest.mark.parametrize(
    ("module", "limit", "content", "message"),
    [
        (parts, "MAX_PAGE_BYTES", gzip.compress(plain([page("Long", "a" * 50_000)])), 'page "Long" is over'),
        (parts, "MAX_PART_BYTES", multistream([page("Long", "a" * 50_000)]), "expands to over"),
        (dump, "MAX_TAGS", plain([page("Deep", "", extra="<a>" * 6000 + "</a>" * 6000)]), "XML tags"),
    ],
    ids=["page", "decompression", "nesting"],
)
def test_input_past_a_limit_is_refused(saved, monkeypatch, module, limit, content, message):
    assert len(list(read_pages(saved(content)))) == 1
    monkeypatch.setattr(module, limit, 10_000)
    with pytest.raises(InputError, match=message):
        list(read_pages(saved(content)))


@pytest.mark.parametrize("content", [b"", b'{"text": "<mediawiki>"}', b"<html><mediawiki>", b"\xff\xfe\0", b"BZh"])
def test_other_files_are_not_dumps(saved, content):
    assert not is_dump(saved(content))
    assert not is_dump(saved(content).parent)


def test_a_dump_may_have_no_pages(saved):
    assert list(read_pages(saved(plain([])))) == []


def test_old_and_new_schemas_give_the_same_pages(saved):
    def revision(year, text):
        return f"<revision><id>9</id><timestamp>{year}-01-01T00:00:00Z</timestamp><text>{text}</text></revision>"

    old = [
        page("Vellin", "first", "last", extra="<id>4</id>"),
        page("Velin", "#redirect: [[vellin#History]]"),
        page("Welin", "#WEITERLEITUNG [[Vellin]]"),
        page("Talk:Vellin", "talk"),
        page("Vellin: The Film", "# [[Vellin]]"),
    ]
    new = [
        page("Vellin", extra="<ns>0</ns><id>4</id>" + revision(2020, "last") + revision(2010, "first")),
        page("Velin", "", extra='<ns>0</ns><redirect title="Vellin"/>'),
        page("Welin", "#ANYWORD [[Vellin]]", extra="<ns>0</ns><redirect/>"),
        page("Kjak:Vellin", "talk", extra="<ns>1</ns>"),
        page("Vellin: The Film", "# [[Vellin]]", extra="<ns>0</ns>"),
    ]
    expected = [
        Page("Vellin", "last", [], None, False, 4),
        Page("Velin", "", [], "Vellin", False),
        Page("Welin", "", [], "Vellin", False),
        Page("Vellin: The Film", "Vellin", [Link(0, 6, "Vellin")], None, False),
    ]
    assert list(read_pages(saved(f"<mediawiki>{''.join(old)}</mediawiki>".encode()))) == expected
    assert list(read_pages(saved(plain(new)))) == expected


@pytest.mark.parametrize(
    ("base", "prefix"),
    [
        ("https://wiki.example/wiki/Project:Main/Page", "https://wiki.example/wiki/"),
        ("http://wiki.example/w/index.php?title=Main_Page", "http://wiki.example/w/index.php?title="),
        ("http://wiki.example/index.php/Main_Page", "http://wiki.example/index.php/"),
        ("https://wiki.example/Main_Page", "https://wiki.example/"),
        ("javascript:alert(1)//", None),
    ],
)
def test_page_addresses_follow_the_main_page(saved, base, prefix):
    site = read_site(saved((header({6: "Datei"}, "de", "case-sensitive", base) + FOOTER).encode()))
    assert (site.first_letter, site.namespaces) == (False, ((6, "Datei"),))
    assert site.url('"Vellin?" 50% A+B/C & Söhne') == (
        prefix and prefix + "%22Vellin%3F%22_50%25_A%2BB/C_%26_S%C3%B6hne"
    )


@pytest.mark.parametrize(
    ("site", "database", "language"),
    [
        ({"language": "zh-Hant"}, None, "zh"),
        ({"language": "", "base": "http://tr.wikipedia.org/wiki/Ana_Sayfa"}, "trwiki", "tr"),
    ],
)
def test_an_old_header_is_completed_from_its_address(saved, site, database, language):
    site = read_site(saved(plain([], **site)))
    assert (site.database, site.language) == (database, language)


@pytest.mark.parametrize(
    ("language", "wikitext", "text"),
    [
        ("zh", "在-{zh-hans:悉尼;zh-hant:雪梨}-。", "在悉尼。"),
        ("zh", "-{A|zh-cn:悉尼; zh-tw:雪梨;}- -{悉尼=>zh-tw:雪梨}-", "悉尼 悉尼"),
        ("zh", "-{H|zh-cn:悉尼;zh-tw:雪梨}--{T|zh-cn:悉尼;zh-tw:雪梨}-在-{}-此", "在此"),
        ("zh", "-{zh-cn:-{悉}-尼;zh-tw:雪梨}- -{R|zh-cn:a}- -{zh;zh-hans|b}-", "悉尼 zh-cn:a b"),
        ("sr", "-{sr-ec:Сиднеј;sr-el:Sidnej}- -{Note: [[a|b]]}- -{{{lang|en|c}}}-", "Сиднеј Note: b c"),
        ("sr", "a-{{lang|en|b}}-c <nowiki>-{d}-</nowiki> -{open", "a-b-c -{d}- -{open"),
        ("en", "-{x}-", "-{x}-"),
    ],
)
def test_one_variant_is_the_text(saved, language, wikitext, text):
    assert [each.text for each in read_pages(saved(plain([page("A", wikitext)], language=language)))] == [text]


@pytest.mark.parametrize(
    ("wikitext", "facts"),
    [
        ("[[Category:1890 births|Brack]] [[Category:1950_deaths]]", {"born": "1890", "died": "1950"}),
        ("[[Category:63 BC births]] [[Category:14 deaths]]", {"born": "63 BC", "died": "AD 14"}),
        ("[[Catégorie:Naissance en mars 1890]] [[Category:1950年没]]", {"born": "1890", "died": "1950"}),
        (
            "{{Infobox scientist\n| birth_date = {{Birth date|df=y|1890|3|2}}\n| death_date = 4 May 1950\n}}"
            "[[Category:1890 births]]",
            {"born": "1890-03-02", "died": "1950"},
        ),
        ("{{Infobox person|death_date={{death date and age|1950|5|4|1890|3|2}}}}", {"died": "1950-05-04"}),
        ("[[Category:1890 births]] [[Category:1892 births]] [[:Category:1950 deaths]]", None),
        ("{{birth date|1890|3|2}} <!-- [[Category:1890 births]] --> [[Category:1890s births]]", None),
        (
            "{{Infobox settlement <!-- a -->\n|coordinates={{coord|51.5|-0.25}}}} {{Infobox river}}",
            {"type": "settlement", "lat": 51.5, "lon": -0.25},
        ),
        ("{{Infobox spaceflight|landing_site={{coord|8|-165}}}}", None),
        ("[[Category:AD 9 births]]", {"born": "AD 9"}),
        ("{{coord|1|2|display=Inline,Title}}", {"lat": 1, "lon": 2}),
        ("{{Infobox football club}}", {"type": "organization"}),
        ("{{Coord|12|30|S|18|15|36|E|display=title}}", {"lat": -12.5, "lon": 18.26}),
        ("{{coor title dm|51|30|N|0|15|W|type:city}}", {"lat": 51.5, "lon": -0.25}),
        ("{{Coordinate|NS=52/30//N|EW=13/15/0/E|type=city}}", {"lat": 52.5, "lon": 13.25}),
        ("{{coord|1|2}} {{coord|1|2|globe:moon|display=title}} {{coord|91|2|display=title}}", None),
    ],
)
def test_a_page_states_its_facts(saved, wikitext, facts):
    person = {"type": "person"} if facts and {"born", "died"} & set(facts) else {}
    assert [each.facts for each in read_pages(saved(plain([page("A", wikitext)])))] == [facts and facts | person]


@pytest.mark.parametrize("unit", ["-{{{", "-{zh-cn:a;", "{{TA|", "|birth_date={{a|", "|coord={{coor_a", "{{infobox|"])
def test_long_runs_of_variants_or_facts_are_read_to_their_end(saved, unit):
    """In quadratic time, this would never finish."""
    wikitext = "{{Infobox a|" + unit * 50_000 + "}}" * 50_001 + " [[Vellin]]"
    (found,) = read_pages(saved(plain([page("A", wikitext)], language="zh")))
    assert "Vellin" in [link.target for link in found.links]


def test_documents_follow_redirects_and_skip_loops_and_disambiguation_pages(saved):
    redirects = {"Velin": "Old Vellin", "Old Vellin": "Vellin (city)", "In": "A", "A": "B", "B": "A", "V": "Vellin"}
    pages = [
        page("Ferry", "[[Velin]] [[In]] [[V]] [[Tamm (disambiguation)]] [[Missing]] [[Aid]]"),
        page("Aid", "#REDIRECT [[Help:Links]]"),
        page("Vellin", "[[Vellin (city)]] {{disambig}}"),
        *(page(title, f"#REDIRECT [[{target}]]") for title, target in redirects.items()),
    ]
    mentions = [{"start": 0, "end": 5, "entity": "Vellin (city)"}, {"start": 33, "end": 40, "entity": "Missing"}]
    expected = [{"id": "Ferry", "text": "Velin In V Tamm (disambiguation) Missing Aid", "mentions": mentions}]
    assert list(resolve_documents(saved(plain(pages)))) == expected
    assert list(resolve_documents(saved(plain(pages[::-1])))) == expected


def test_the_example_wiki_is_complete_and_has_many_links_to_each_vellin():
    documents = list(resolve_documents(WIKI))
    entities = [mention["entity"] for document in documents for mention in document["mentions"]]
    assert set(entities) <= {document["id"] for document in documents}
    assert min(entities.count("Vellin (city)"), entities.count("Vellin (band)")) >= 12


def test_real_dumps_give_as_many_pages_as_they_hold_articles(data):
    for path in (data / "formats" / "mediawiki").iterdir():
        xml = bz2.decompress(path.read_bytes()) if path.suffix == ".bz2" else path.read_bytes()
        articles = xml.replace(b"\0", b"").count(b"<ns>0</ns>")
        assert is_dump(path)
        assert len(list(read_pages(path))) == articles, path.name
