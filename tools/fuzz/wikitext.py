"""Pages of wikitext. A byte above 127 stands for a piece of markup, and 255 starts another page."""

import json

from homonym.formats.mediawiki.facts import read_facts
from homonym.formats.mediawiki.site import Site
from homonym.formats.mediawiki.variants import choose_variants
from homonym.formats.mediawiki.wikitext.pages import to_plain_text

LONGEST = 300

_SITE = Site(database="trwiki", language="tr")
_MARKUP = (
    "[[,]],{{,}},{{{,}}},{|,|},|-,|+,||,!!,{{w|,{{lang|,{{convert|,{{dab}},<ref>,</ref>,<ref/>,<nowiki>,</nowiki>,"
    "<pre>,</pre>,<br>,<!--,-->,[//,File:,en:,.jpg,'',==,__,&amp;,&#10;,&#32;,&#x,&#1114111;,%0A,1=,é,维,🚀,"
    "{{sortname|,|dab=,{{ill|,|lt=,{{flag|,{{formatnum:,{{snd}},{{·}},{{x}},(-),5|,्,क,i,-{,}-,zh-cn:,;zh-tw:,"
    "{{infobox ,|birth_date=,{{coord|,|N|,|display=title,[[Category:1 births]],"
    "[[a]],\n,\n,\n{|,\n|},\n|,|,|,[[,]],{{,}},], ,a,\u00a0,\u200e"
)
_SIGNS = _MARKUP.split(",")
_PIECES = [chr(byte) if byte < 128 else _SIGNS[byte % len(_SIGNS)] for byte in range(256)]


def seeds() -> list[bytes]:
    return [b"[[a|b]]s {{c|[[d]]}} <ref>e</ref>\n{|\n| f || [[g]]\n|}", bytes(range(128, 256))]


def attempt(data: bytes) -> None:
    pages = [choose_variants(page.decode("latin-1").translate(_PIECES))[0] for page in data.split(b"\xff")]
    together = to_plain_text(pages, _SITE)
    assert len(pages) == 1 or together[-1:] == to_plain_text(pages[-1:], _SITE)
    for text, links, *_, clues in together:
        json.dumps(read_facts(clues), allow_nan=False)
        offsets = [0, *(offset for link in links for offset in link[:2]), len(text)]
        assert offsets == sorted(offsets)
        assert all(start < end and target and "\n" not in target for start, end, target in links)
