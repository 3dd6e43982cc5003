"""TEI as documents and as a register. Marking a word and reading the file again must give the same text."""

import contextlib
import re

from homonym.errors import HomonymError
from homonym.formats.documents import ReadOptions, read, write
from homonym.formats.entities import read_entities
from homonym.formats.options import TEI_NAMES
from tests.formats.tei.letters import tei
from tests.formats.tei.test_tei_reading import REGISTER
from tools.fuzz.mutation import mutate as mutate
from tools.fuzz.mutation import save

LONGEST = 6000

_HEADER = """<fileDesc><titleStmt><title>A letter</title></titleStmt></fileDesc><profileDesc><correspDesc>
<correspAction type="sent"><persName ref="#tamm">Orsa Tamm</persName><date when="1911-05-02"/></correspAction>
</correspDesc></profileDesc><encodingDesc><listPrefixDef>
<prefixDef ident="p" matchPattern="(.+)" replacementPattern="people.xml#$1"/></listPrefixDef></encodingDesc>"""
_BODY = """<div type="letter" n="1"><pb n="3"/><p>Dear <persName ref="p:brack #tamm"><forename>Ysolde</forename>
</persName>, <choice><abbr>O.</abbr><expan>Orsa Tamm</expan></choice> left Vel-<lb break="no"/>lin&#233;
<note>See <rs key="a">him</rs>.</note><del>x</del><![CDATA[<a>]]><app><lem>one</lem><rdg>two</rdg></app></p></div>"""


def seeds() -> list[bytes]:
    letter = tei(_BODY, _HEADER)
    corpus = f'<teiCorpus xmlns="http://www.tei-c.org/ns/1.0"><teiHeader/>{letter}{letter}</teiCorpus>'
    return [b"\0" + each.encode() for each in (letter, corpus, tei(REGISTER))]


def attempt(data: bytes) -> None:
    choice, path = data[:1].ljust(1, b"\0")[0], save("input.xml", data[1:])
    with contextlib.suppress(HomonymError):
        list(read_entities(path, ReadOptions()))
    options = ReadOptions(input_format="tei", tei_names=TEI_NAMES[choice % len(TEI_NAMES)])
    try:
        documents = list(read(path, options=options))
        for document in documents:
            words = list(re.finditer(r"\w+(?: \w+)?", document["text"]))[choice % 5 :: 3]
            document["mentions"] = [{"start": each.start(), "end": each.end(), "entity": "a&b"} for each in words]
        if len(documents) != 1:
            return
        write(documents, "output.xml")
    except HomonymError:
        return
    assert [each["text"] for each in read("output.xml", options=options)] == [documents[0]["text"]]
