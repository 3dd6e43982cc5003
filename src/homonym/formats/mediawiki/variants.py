"""The markup by which a wiki with several scripts spells a word in each: `-{zh-hans:悉尼;zh-hant:雪梨}-`."""

import re
from collections.abc import Iterable, Sequence

from homonym.formats.mediawiki import names
from homonym.formats.mediawiki.wikitext.pages import Link

_DEEPEST = 10  # as in MediaWiki
_MOST_SPELLINGS, _LONGEST_SPELLING = 10, 100

# Innermost first. `-{{` opens a template, and `-{{{` a rule that starts with one.
_OPENS = r"\{(?!\{[^{])"
_RULE = re.compile(rf"<(?:nowiki|pre)>[^<]*+|-{_OPENS}((?>[^-}}]++|-(?!{_OPENS})|\}}(?!-))*+)\}}-")
_FLAGS = re.compile(r"([A-Za-z;\s-]*+)\|")
_VARIANT = re.compile(rf"(?:^|;)\s*+(?:([^;:=]++)=>\s*+)?(?:{'|'.join(names.WITH_VARIANTS)}|ike)(?>-[A-Za-z]++)*+\s*+:")
_PAGE_RULES = re.compile(r"\{\{\s*+(?:[Nn]ote)?TA\s*+\|([^{}]*+)")
_HIDING_FLAGS = frozenset("HT-ND")


def choose_variants(wikitext: str) -> tuple[str, list[list[str]]]:
    """The wikitext with the first spelling of each rule in its place, and the spellings of the rules."""
    rules = [_spellings(rule.partition("=")[2]) for found in _PAGE_RULES.findall(wikitext) for rule in found.split("|")]

    def choose(found: re.Match[str]) -> str:
        if (rule := found[1]) is None:
            return found[0]
        flags = set()
        if flagged := _FLAGS.match(rule):
            flags, rule = {flag.strip() for flag in flagged[1].split(";")}, rule[flagged.end() :]
        if "R" in flags:
            return rule
        rules.append(_spellings(rule))
        return "" if flags & _HIDING_FLAGS else next(iter(rules[-1]), rule)

    for _ in range(_DEEPEST):
        before = len(wikitext)
        if "-{" not in wikitext or len(wikitext := _RULE.sub(choose, wikitext)) == before:
            break
    return wikitext, rules


def other_names(rules: Iterable[Sequence[str]], title: str, text: str, links: Iterable[Link]) -> list[tuple[str, str]]:
    """Names, each with a title: a spelling names what another spelling links to, or else is the title of."""
    targets = {text[start:end]: target for start, end, target in links} | {title.partition(" (")[0]: title}
    found = set()
    for rule in rules:
        spellings = {each.strip("'") for each in rule[:_MOST_SPELLINGS] if len(each) <= _LONGEST_SPELLING}
        spellings = {each for each in spellings if each and not re.search(r"[\[\]{}<>|\n]", each)}
        found |= {(other, targets.get(each, each)) for each in spellings for other in spellings - {each}}
    return sorted(found)


def _spellings(rule: str) -> list[str]:
    """Of `zh-cn:A;zh-tw:B` and `A=>zh-tw:B`. Anything else is plain text, and has none."""
    before, *pieces = _VARIANT.split(rule.replace("=&gt;", "=>").strip().removesuffix(";"))
    return [] if before else [piece.strip() for piece in pieces if piece and piece.strip()]
