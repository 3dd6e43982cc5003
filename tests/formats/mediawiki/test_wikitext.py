import re

import mwparserfromhell
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.formats.mediawiki.dump import Site, parse_pages, read_site, split_dump
from homonym.formats.mediawiki.names import SIGN_TEMPLATES
from homonym.formats.mediawiki.wikitext.pages import to_plain_text

GERMAN = Site(namespaces=((6, "Datei"), (14, "Kategorie"), (2, "Benutzer")))
RUSSIAN = Site(namespaces=((6, "Файл"), (14, "Категория"), (10, "Шаблон")))


def shown(wikitext, site=None):
    """The text, with each link as ‹label→target›."""
    text, links, *_ = to_plain_text([wikitext], site or Site())[0]
    for start, end, target in reversed(links):
        text = f"{text[:start]}‹{text[start:end]}→{target}›{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("🚀 [[Vellin]] won", "🚀 ‹Vellin→Vellin› won"),
        ("[[vellin_ (city)#Old town| the ''city'' ]].", "‹the city→Vellin (city)› ."),
        (
            "[[ferry]]boats, [[Vellin]]'s, [[Vellin]]<nowiki/>s",
            "‹ferryboats→Ferry›, ‹Vellin→Vellin›'s, ‹Vellin→Vellin›s",
        ),
        ("[[гавань|гаван]]ью [[Haus|Häus]]er", "‹гаванью→Гавань› ‹Häuser→Haus›"),
        ("我住在[[维林]]附近 [[벨린]]에서", "我住在‹维林→维林›附近 ‹벨린→벨린›에서"),
        ("[[ველინი]] [[ßeta]]", "‹ველინი→ველინი› ‹ßeta→ßeta›"),
        ("[[#History|above]] [[a%00b|c]]", "above c"),
        ("[[Port\u00a0Vellin]] [[Port&nbsp;Vellin]]", "‹Port Vellin→Port Vellin› ‹Port Vellin→Port Vellin›"),
        (
            "[[Caf&eacute;]] [[Caf%C3%A9|a]] [[Cafe\u0301|b]] [[Caf&#233;#x|c]]",
            "‹Café→Café› ‹a→Café› ‹b→Café› ‹c→Café›",
        ),
        ('[["Vellin?" 50% A+B/C & Söhne|x]]', '‹x→"Vellin?" 50% A+B/C & Söhne›'),
        ("[[Vellin: The Film]]", "‹Vellin: The Film→Vellin: The Film›"),
        ("[[Immagine:X.jpg]] [[Image:X.jpg]] [[en:Vellin]] [[wikt:vellin]]", "wikt:vellin"),
        (
            "[[:Category:Ports|ports]] [[:de:Vellin|de]] [[ourwiki:Vellin|ours]] [[:Vellin]]",
            "ports de ours ‹Vellin→Vellin›",
        ),
        ("[[{{PAGENAME}} (band)|band]] [[a&#91;|b]] [[]]", "band b"),
        ("Talks in {{w|Vellin (city)|Vellin}} ended.", "Talks in ‹Vellin→Vellin (city)› ended."),
        ("{{W|Orsa Tamm}} {{w|Vellin|sort=V}}", "‹Orsa Tamm→Orsa Tamm› ‹Vellin→Vellin›"),
        ("{{lang|de|[[Hafen]]|italic=no}} {{convert|5|km|mi}} {{nowrap|1=a=b}}", "‹Hafen→Hafen› 5 km a=b"),
        ("a {{b|{{c|{{{1|d}}}}}|e}} f", "a f"),
        ("{{Infobox|size=3|mayor={{list|[[Orlo]]}}|map=[[File:X.png]]}}A town.", "A town.\n\n‹Orlo→Orlo›"),
        ("[[File:X.jpg|thumb|By [[Orlo]] [http://a.example b]]] A town.", "A town.\n\nBy ‹Orlo→Orlo› b"),
        (
            '{| class="x"\n|+ Crew\n|-\n! a !! b\n|-\n| align=left | [[O|P]] || c\n|}\nText',
            "Text\n\nCrew\n\na\nb\n\n‹P→O›\nc",
        ),
        ("{|\n| 1 || 2\n|}\nText", "Text"),
        ('a<ref name="x">[[B]] }}</REF> b<ref name=x/> c<!-- [[D]] --> <math>{{</math>d', "a b c d"),
        ("<nowiki>[[a]] ''b'' &amp;</nowiki>", "[[a]] ''b'' &"),
        ("<span id=a>b</span><br/>c, 1 < 2 > 0, <unknown>", "b\nc, 1 < 2 > 0, <unknown>"),
        ("&lt;&nbsp;&#x1F680;&Eacute;&eacute; &#xD800; &#0; &no; &", "< 🚀Éé &#xD800; &#0; &no; &"),
        ("== A = B ==\n* one\n#: two\n----\n'''''three''''' __NOTOC__ __init__", "A = B\none\ntwo\n\nthree __init__"),
        ("[https://a.example/x?a=b the site] [https://a.example] [sic]", "the site [sic]"),
        ("{{open [[Vellin]] <ref>text [[open", "{{open ‹Vellin→Vellin› text [[open"),
        ("a <!-- open [[Vellin]]", "a"),
    ],
)
def test_wikitext_shows_what_a_reader_sees(wikitext, expected):
    assert shown(wikitext) == expected


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("Route{{nbsp}}66 ran north{{snd}}once", "Route 66 ran north – once"),
        ("1890{{ndash}}1950, a{{·}}b, Hawai{{okina}}i, ferry{{shy}}boat", "1890–1950, a · b, Hawaiʻi, ferryboat"),
        ("''Lumen''{{'s}} a{{=}}b", "Lumen's a=b"),
        ("a{{x}}{{y}}b{{x}}''é''{{x}}&eacute;{{x}}[[c]]{{x}}d{{x}}, e", "a b é é ‹c→C› d, e"),
        ("порт{{x}}река 서울{{x}}부산 東京{{efn|注}}は", "порт река 서울 부산 東京は"),
        ("{{convert|5|to|7|km|mi}}, {{cvt|5|to(-)|7|km|0|abbr=on}}", "5 to 7 km, 5 to 7 km"),
        ("{{convert|5|ft|6|in|m}}, {{convert|2|x|3|x|4|m|ft}}", "5 ft 6 in, 2 x 3 x 4 m"),
        ("{{convert|-6|C|0}}, {{convert|9|abbr=on|m|0|sp=us}}, {{convert|9|m|ft|1}}", "-6 C, 9 m, 9 m"),
        ("{{formatnum:12000}} {{FORMATNUM: 7|R}} {{#if:a|b}} {{DEFAULTSORT:c}}", "12000 7"),
        ("{{Template:nowrap|a}} {{lang-de|Hafen|harbour}}", "a Hafen"),
        ("{{sortname|Dorn|Halvik}}", "‹Dorn Halvik→Dorn Halvik›"),
        ("{{sortname|Dorn|Halvik|D. Halvik|Halvik}}", "‹Dorn Halvik→D. Halvik›"),
        ("{{sortname|Dorn|Halvik||Halvik|dab=judge}} sat", "‹Dorn Halvik→Dorn Halvik (judge)› sat"),
        ("{{sortname|Dorn|Halvik|nolink=1}}", "Dorn Halvik"),
        ("{{ill|Sarn Bridge|de|Sarnbrücke}}", "‹Sarn Bridge→Sarn Bridge›"),
        ("{{ill|Sarn (river)|de|lt=Sarn}} {{ill|de|Sarn|Sarne}}", "‹Sarn→Sarn (river)› ‹Sarn→Sarn›"),
        ("{{仮リンク|サルン橋|de|Sarnbrücke|label=橋}} {{link-en|萨恩|Sarn}}", "‹橋→サルン橋› ‹萨恩→萨恩›"),
        (
            "{{нп|Сарн|Сарну|de|Sarn}} {{нп|Сарн||de}} {{не перекладено|є=Sarn|треба=Сарн}}",
            "‹Сарну→Сарн› ‹Сарн→Сарн› ‹Сарн→Сарн›",
        ),
        ("{{flag|France}} {{flag|France|1830|name=Gaul}} {{flag|FRA}}", "‹France→France› ‹Gaul→France› FRA"),
        ("{{link-en|萨恩|Sarn|河}} {{tsl|en|Sarn|萨恩}} {{Tsl|en|Sarn|萨恩|河}}", "‹河→萨恩› ‹萨恩→萨恩› ‹河→萨恩›"),
        ("{{임시링크|사른|de|Sarn}} {{link-interwiki|Sarn|tekst=Sarnu|Q=Q1}}", "‹사른→사른› ‹Sarnu→Sarn›"),
        ("{{sort|Halvik|[[Dorn Halvik]]}} of {{flagu|France}}", "‹Dorn Halvik→Dorn Halvik› of France"),
        ("{{lang|fr|text=Port}} {{langue|de|Hafen}} {{unité|5|km|2}} {{nombre|12|ponts}}", "Port Hafen 5 km 12 ponts"),
        ("a{{nowrap|}}b{{ill}}c{{convert}}d{{lien|Sarn}}e", "a b c d e"),
        ("{{ill|Help:Links|de}} {{w|:de:Sarn|Sarn}}", "Help:Links Sarn"),
        ("[[H:IPA]] [[P:Art]] [[CAT:X|x]] [[MOS:DP]] [[Ш:Карта]]", "H:IPA P:Art x MOS:DP Ш:Карта"),
        ("[[T: A Magazine]] [[SQL:2003]]", "‹T: A Magazine→T: A Magazine› ‹SQL:2003→SQL:2003›"),
    ],
)
def test_templates_and_shortcuts_keep_their_words_and_links(wikitext, expected):
    assert shown(wikitext) == expected


@pytest.mark.parametrize(
    ("language", "wikitext", "expected"),
    [
        ("tr", "[[ilçe]] [[ırmak]] [[il]]i [[:il]]", "‹ilçe→İlçe› ‹ırmak→Irmak› ‹ili→İl› ‹il→İl›"),
        ("az", "[[il]]", "‹il→İl›"),
        ("en", "[[ilçe]] [[il]]", "‹ilçe→Ilçe› ‹il→Il›"),
        ("ta", "[[இந்தியா]]வின் x", "‹இந்தியாவின்→இந்தியா› x"),
        ("gu", "[[ભારત]]ના x", "‹ભારતના→ભારત› x"),
        ("bn", "[[ভারত]]ের।", "‹ভারতের→ভারত›।"),
        ("te", "[[భారత]]దేశం.", "‹భారతదేశం→భారత›."),
        ("fa", "[[کتاب]]\u200cها x", "‹کتاب\u200cها→کتاب› x"),
        ("kn", "[[ಭಾರತ]]ದಲ್ಲಿ [[ಭಾರತ]]ೀಯ", "‹ಭಾರತ→ಭಾರತ›ದಲ್ಲಿ ‹ಭಾರತೀ→ಭಾರತ›ಯ"),
        ("ne", "[[अ|सम्]]पर्क", "‹सम्प→अ›र्क"),
        ("si", "[[අ|ශ්]]\u200dරී [[අ|ශ්\u200d]]රීය", "‹ශ්\u200dරී→අ› ‹ශ්\u200dරී→අ›ය"),
        ("th", "[[น]]้ำตก [[ไทย]]ใน", "‹น้ำ→น›ตก ‹ไทย→ไทย›ใน"),
        ("zh", "[[维林]]abc", "‹维林→维林›abc"),
        ("ja", "[[Java]]script[[橋]]は", "‹Javascript→Java›‹橋→橋›は"),
        ("en", "[[Cafe]]\u0301 x", "‹Cafe\u0301→Cafe› x"),
    ],
)
def test_capitals_and_link_trails_follow_the_language(language, wikitext, expected):
    assert shown(wikitext, Site(language=language)) == expected


@pytest.mark.parametrize(
    ("language", "wikitext", "expected"),
    [
        ("fr", "{{Lien|Sarn}} {{Lien|langue=de|trad=Sarnbrücke|fr=Pont|texte=le pont}}", "‹Sarn→Sarn› ‹le pont→Pont›"),
        ("pl", "{{link-interwiki|Most|fr=Pont}}", "‹Most→Most›"),
        ("zh", "{{le|萨恩|Sarn}}", "‹萨恩→萨恩›"),
        ("en", "1{{le}}2", "1 2"),
    ],
)
def test_some_templates_are_links_only_in_their_language(language, wikitext, expected):
    assert shown(wikitext, Site(language=language)) == expected


def test_every_sign_fits_in_the_room_of_its_template():
    for sign, templates in SIGN_TEMPLATES.items():
        for name in templates:
            assert shown("[[A|1]]{{" + name + "}}2") == f"‹1→A›{sign}2"


def test_namespaces_come_from_the_header():
    wikitext = "[[Datei:X.jpg|mini|Hafen von [[Vellin]]]] [[Kategorie:Ort]] [[benutzer: A|B]]"
    assert shown(wikitext, GERMAN) == "B\n\nHafen von ‹Vellin→Vellin›"
    assert shown("[[категория:Порты]] [[ФАЙЛ:Карта]] [[шАблон:А|б]]", RUSSIAN) == "б"


def test_a_case_sensitive_wiki_keeps_small_letters():
    assert shown("[[ferry]] [[éclair]]", Site(first_letter=False)) == "‹ferry→ferry› ‹éclair→éclair›"


@pytest.mark.parametrize(
    ("language", "wikitext", "marked"),
    [
        ("en", "{{Disambig}}", True),
        ("en", "{{ hndis | Tamm }}", True),
        ("en", "{{Template:Dab}}", True),
        ("de", "{{Begriffsklärung}}", True),
        ("ru", "{{Неоднозначность}}", True),
        ("sv", "{{förgrening}}", True),
        ("uk", "{{DisambigG}}", True),
        ("vi", "{{Trang định hướng}}", True),
        ("bg", "{{пояснение}}", True),
        ("en", "__DISAMBIG__", True),
        ("en", "{{disambiguation needed}} {{&eacute}}", False),
        ("en", "<!-- {{disambig}} -->", False),
        ("ru", "{{значения}} {{пояснение|a}}", False),
        ("uk", "{{Значення|1653 (значення)}}", False),
        ("sv", "{{olika betydelser}}", False),
        ("nb", "{{andre betydninger}}", False),
    ],
)
def test_disambiguation_marks_belong_to_their_own_page_and_language(language, wikitext, marked):
    pages = to_plain_text(["a", wikitext, "b"], Site(language=language))
    assert [page.disambiguation for page in pages] == [False, marked, False]


@pytest.mark.parametrize(
    "unit", ["<ref>", "<ref ", "<nowiki>a</", "{{", "[[", "[[a|", "[http://", "\n{|", "{{a|", "__A", "&", "!!{{nowrap|"]
)
def test_a_megabyte_of_unclosed_or_nested_markup_is_read_to_its_end(unit):
    """In quadratic time, this would never finish."""
    count = 1_000_000 // len(unit)
    for closing in ("", "}}", "]]"):
        page = to_plain_text(["!" + unit * count + closing * count + ">\n[[Vellin]]"], Site())[0]
        assert "Vellin" in [page.text[start:end] for start, end, _ in page.links]


words = st.text(
    st.characters(exclude_categories=["C", "Z"], exclude_characters="!#&'*-:;<=>[]_{|}"), min_size=1, max_size=6
)
wrappings = st.sampled_from(["%s", "''%s''", "<b>%s</b>", "{{nowrap|%s}}", "<ref>[[é]]</ref>%s", "{{x|é}}%s<!--🚀-->"])


@given(st.lists(st.lists(st.tuples(words, st.booleans(), wrappings), max_size=6), max_size=3))
def test_offsets_count_code_points_in_any_script(pages):
    sources = [
        " ".join(wrapping % (f"[[T{n}|{word}]]" if linked else word) for n, (word, linked, wrapping) in enumerate(page))
        for page in pages
    ]
    for page, (text, links, *_) in zip(pages, to_plain_text(sources, Site()), strict=True):
        starts = [sum(len(word) + 1 for word, _, _ in page[:n]) for n in range(len(page))]
        assert text == " ".join(word for word, _, _ in page)
        assert links == [(starts[n], starts[n] + len(w), f"T{n}") for n, (w, linked, _) in enumerate(page) if linked]


SIGNS = [
    "[[",
    "]]",
    "{{",
    "}}",
    "{{w|",
    "{{tsl|a|",
    "{{sortname|",
    "{{convert|1|",
    "{{snd}}",
    "|dab=",
    "|",
    "\n",
    "{|",
    "|}",
    "<ref>",
    "</ref>",
    "<nowiki>",
    "</nowiki>",
    "[//a ",
    "]",
]
soup = st.lists(st.sampled_from([*SIGNS, "File:", " ", "é", "a", "''", "&#10;"]) | st.text(max_size=2), max_size=40)


@given(st.lists(soup.map("".join), max_size=4))
def test_any_markup_gives_ordered_spans_and_never_affects_another_page(pages):
    together = to_plain_text(pages, Site())
    assert together == [to_plain_text([page], Site())[0] for page in pages]
    for text, links, *_ in together:
        offsets = [0, *(offset for link in links for offset in link[:2]), len(text)]
        assert offsets == sorted(offsets)
        assert all(start < end and target for start, end, target in links)


def oracle(wikitext):
    """The words and links of the running text, according to mwparserfromhell."""
    code = mwparserfromhell.parse(wikitext, skip_style_tags=True)
    code.nodes = [
        node
        for node in code.nodes
        if not (
            isinstance(node, mwparserfromhell.nodes.Tag)
            and str(node.tag).lower() in ("ref", "table", "gallery", "math")
        )
        and not (isinstance(node, mwparserfromhell.nodes.Wikilink) and ":" in node.title)
    ]
    targets = [link.title.strip_code().partition("#")[0] for link in code.filter_wikilinks(recursive=False)]
    return re.findall(r"[^\W_]+", code.strip_code()), [" ".join(t.replace("_", " ").split()) for t in targets if t]


@pytest.mark.parametrize("name", ["enwiki-latest-*", "enwiki-table-*", "bgwiki-*", "fowiki*", "mwtest*"])
def test_real_articles_agree_with_mwparserfromhell(data, name):
    (path,) = (data / "formats" / "mediawiki").glob(name)
    elements = [page for page in parse_pages(next(split_dump(path))) if page.findtext("ns") == "0"]
    sources = [page.findtext("revision/text") for page in elements if page.find("redirect") is None][:8]
    words, targets, our_words, our_targets = set(), set(), set(), set()
    for number, (source, ours) in enumerate(zip(sources, to_plain_text(sources, read_site(path)), strict=True)):
        their_words, their_targets = oracle(source)
        words |= {(number, word) for word in their_words}
        targets |= {(number, target[0].upper() + target[1:]) for target in their_targets}
        our_words |= {(number, word) for word in re.findall(r"[^\W_]+", ours.text)}
        our_targets |= {(number, link.target) for link in ours.links}
        everywhere = mwparserfromhell.parse(source, skip_style_tags=True).filter_wikilinks()
        titles = {
            " ".join(link.title.strip_code().partition("#")[0].replace("_", " ").lower().split()) for link in everywhere
        }
        titles |= {name.lower() for name in re.findall(r"(?i)\{\{(?:flag|flagcountry|ill)\|([^|}]+)", source)}
        assert {link.target.lower() for link in ours.links} <= titles
        assert not re.search(r"\[\[|\]\]|\{\{|\}\}|<ref|'''", ours.text) or "<nowiki>" in source
    assert targets <= our_targets
    assert len(words & our_words) >= 0.99 * len(words) > 0
