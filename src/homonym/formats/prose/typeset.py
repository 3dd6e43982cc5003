"""Undoing what typesetting did to a text: line wraps, hyphenation, ligatures and loose accents."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

_BREAK = "\ufffe"  # PDFium's mark for a hyphen at the end of a line, which it joins to the next
_OTHER_BREAK = re.compile(r"\x02|\xad\n|(?<=[^\W\d_])[-‐]\n(?=[^\W\d_])")
_BROKEN = re.compile(rf"\b(\w++){_BREAK}(?=(\w*))")
_COMPOUND = re.compile(r"\b\w++-\w+")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "˚": "\u030a", "¸": "\u0327"}
# As old TeX sets them. Before other letters, three of them are an apostrophe or a sign.
_LOOSE_ACCENT = re.compile(r"([¨ˇ˚¸]|[´ˆ](?=[aeiouyıE])|˜(?=[nao])) ?([a-zA-Zı])")
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_DROPPED = re.compile("[\x00-\x08\x0e-\x1f\xad\ufffe\uffff]")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_FULL = 0.8  # of a page's long lines
_COLUMN = range(30, 1000)  # characters in a full line of print
_ITEM = re.compile(r"\s*(?:[•*–-]|\d{1,2}[.)]|[A-Z][a-z]+:)\s")


def running_text(pages: Sequence[str]) -> list[str]:
    """A word that is broken at a hyphen keeps it if the document also has it so within a line."""
    compounds = {word.lower() for page in pages if "-" in page for word in _COMPOUND.findall(page)}

    def mended(found: re.Match[str]) -> str:
        first, second = found.groups()
        is_double_name = second[:1].isupper() and not (first.isupper() and second.isupper())
        return first + "-" * (is_double_name or second[:1].isdigit() or f"{first}-{second}".lower() in compounds)

    joined = (unwrapped(_OTHER_BREAK.sub(_BREAK, _plain(page)), _COLUMN) for page in pages)
    return [_DROPPED.sub("", _BROKEN.sub(mended, page)).strip() for page in joined]


def unwrapped(text: str, widths: range) -> str:
    """A line goes on in the next if it is prose that fills the column. Headings, lists and tables keep their lines."""
    lengths = sorted(min(len(line), widths.stop) for line in re.split(f"[\\n{_BREAK}]", text))
    full = range(max(int(_FULL * lengths[len(lengths) * 9 // 10]), widths.start), widths.stop)
    lines, pieces = text.split("\n"), []
    for line, following in itertools.pairwise(lines):
        width = len(line.rpartition(_BREAK)[2])
        if width >= _FULL / 2 * full.start and _UNSPACED.match(line[-1]) and _UNSPACED.match(following):
            pieces.append(line)
        elif width in full and following.strip() and not _ITEM.match(following) and _is_prose(line):
            pieces.append(line.rstrip() + " ")
        else:
            pieces.append(line + "\n")
    return "".join(pieces) + lines[-1]


def is_garbled(text: str) -> bool:
    """A font without a table of characters gives the numbers of its glyphs."""
    return 4 * len(_NO_LETTER.findall(text)) > len(text)


def _plain(page: str) -> str:
    page = "\n".join(line.strip() for line in page.replace("\xa0", " ").splitlines())
    page = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), page)
    return _LOOSE_ACCENT.sub(
        lambda found: unicodedata.normalize("NFC", found[2].replace("ı", "i") + _ACCENTS[found[1]]), page
    )


def _is_prose(line: str) -> bool:
    return sum(word.islower() or word.endswith(",") for word in line.split()) >= 2
