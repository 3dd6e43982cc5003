"""Codes such as tickers link only where a text uses them as codes: `ALL`, `IT` and `NOW` are words too."""

import itertools
import re
from typing import NamedTuple

import numpy as np

from homonym.kb.codes import ANY_CODE, AS_CODE, EVERYDAY_WORD, UNIQUE, codes_of, without_wordlike_codes, wordlikeness
from homonym.kernels.compiled import Longs
from homonym.kernels.hashing import hash_ranges
from homonym.linking.batch import Batch, Explanation, Found, Mentions, Ranking
from homonym.linking.detection.spotting import without_overlaps
from homonym.linking.features.declaration import NAME_MATCH
from homonym.linking.lexicon import Lexicon
from homonym.linking.linker import Method
from homonym.records import Entity
from homonym.storage.tables import bounds_of, concatenate, owners, positions
from homonym.text.names import without_qualifier

_SURE = 0.97  # by rule, not fitted
_MOST_TOKENS = 5  # of one code, as in `BRK.B`
_MOST_BEARERS = 8
_NEGLIGIBLE = 0.01
_REACH, _FAR = 80, 5000  # characters
_EXCHANGES = "nyse|nasdaq|amex|arca|otc|lse|lon|tsx|tse|asx|nse|bse|jse|hkex|sehk|six|fwb|xetra|etr|epa|euronext"
_LABELS = "tickers?|symbols?|isin|iata|icao"
_LABELLED = re.compile(
    rf"""(?:(?<![\w$])\$|\b(?:(?:{_EXCHANGES}|code)\w{{0,2}} ?:|(?:{_LABELS})(?: code| is)? ?[:=]?)\s*["'“‘]?)\Z""",
    re.IGNORECASE,
)
_WITH_EXCHANGE = re.compile(r"\.(?:N|O|OQ|L|TO|AX|DE|PA|HK|NS)\b(?!\.\w)| [A-Z]{2} Equity\b")
_IN_BRACKETS = re.compile(r"\s*[)\],:;]|\.[A-Z]{1,2}\b")
_OF_SHARES = re.compile(r"\b(?:shares? (?:of|in)|stock in) \Z", re.IGNORECASE), re.compile(r" (?:shares?|stock)\b")
_IN_A_LIST = re.compile(r"\s*(?:[,;/&]|,? and|,? or)\s*")
_WORD = re.compile(r"[^\W_]+")


class _Use(NamedTuple):
    document: int
    start: int
    end: int
    entities: list[int]
    reason: str = ""  # why it is a code here


def has_codes(lexicon: Lexicon) -> bool:
    return any(found[0] >= 0 for found in lexicon.aliases(np.array([ANY_CODE])))


class WithCodes:
    """A method, overruled where a code is used as one."""

    def __init__(self, lexicon: Lexicon, method: Method) -> None:
        self._lexicon, self._method = lexicon, method

    def find(self, batch: Batch, strictness: float, *, guess_unknown: bool = True) -> Found:
        found = self._method.find(batch, strictness, guess_unknown=guess_unknown)
        if not (uses := self._uses(batch)):
            return found
        first, stop = np.searchsorted(batch.tokens.start, [(use.start, use.end) for use in uses]).T
        spans = Found(**concatenate([Found(first, stop, np.ones(len(uses), np.float32))._asdict(), found._asdict()]))
        # A code gives way to a longer name around it, but not to a guess such as `NYSE: ALL`.
        is_alias = np.isin(
            spans.first << 32 | spans.stop, batch.matches.first.astype(np.int64) << 32 | batch.matches.stop
        )
        is_code = np.arange(len(spans.first)) < len(uses)
        return without_overlaps(batch, spans, np.lexsort((~is_code, spans.first - spans.stop, ~(is_alias | is_code))))

    def rank(self, batch: Batch, mentions: Mentions) -> Ranking:
        ranking, uses = self._method.rank(batch, mentions), self._uses(batch)
        at = {(use.start - (batch.text[use.start - 1] == "$") * sign, use.end): use for use in uses for sign in (0, 1)}
        spans = enumerate(zip(mentions.start.tolist(), mentions.end.tolist(), strict=True))
        used = {mention: at[span] for mention, span in spans if span in at and not mentions.has_list[mention]}
        ranking = self._without_guesses(batch, mentions, ranking)
        return _overruled(ranking, used) if used else ranking

    def _without_guesses(self, batch: Batch, mentions: Mentions, ranking: Ranking) -> Ranking:
        """Nor may a code come in as initials: `IP` is International Paper only in a text that names it."""
        is_wordlike = [name.isupper() and wordlikeness(name) == EVERYDAY_WORD for name in mentions.names]
        mention, probability = owners(ranking.bounds), ranking.probability.copy()
        is_open = np.array(is_wordlike, bool) & ~mentions.has_list
        for row in np.flatnonzero(is_open[mention] & (ranking.entity >= 0) & (probability > _NEGLIGIBLE)).tolist():
            record, number = self._lexicon.describe(int(ranking.entity[row])), mention[row]
            low, high = batch.texts.bounds[mentions.spans.document[number] :][:2].tolist()
            near = batch.text[max(low, mentions.start[number] - _FAR) : min(high, mentions.end[number] + _FAR)]
            if codes_of(record) and not _is_named(record, near, 2):
                probability[ranking.bounds[number + 1] - 1] += probability[row]
                probability[row] = 0
        return ranking._replace(probability=probability)

    def _uses(self, batch: Batch) -> list[_Use]:
        uses = []
        for _, group in itertools.groupby(self._occurrences(batch), lambda each: each.document):
            uses += _spread(batch.text, [use._replace(reason=self._reason(batch, use)) for use in group])
        return uses

    def _occurrences(self, batch: Batch) -> list[_Use]:
        """Wherever a code is spelled exactly, the longest first."""
        tokens, document = batch.tokens, owners(batch.tokens.bounds)
        joins = np.append((tokens.end[:-1] == tokens.start[1:]) & (np.diff(document) == 0), False)
        runs = [np.arange(len(document))]
        for length in range(1, _MOST_TOKENS):
            runs.append(runs[-1][joins[runs[-1] + length - 1]])
        first, last = np.concatenate(runs), np.concatenate([run + extra for extra, run in enumerate(runs)])
        start, end = tokens.start[first], tokens.end[last]
        keys = hash_ranges(batch.texts.characters[positions(start, end)], bounds_of(end - start)) ^ AS_CODE
        senses, bearers = self._lexicon.senses(self._lexicon.aliases(keys), _MOST_BEARERS), dict[int, list[int]]()
        for span, entity in dict.fromkeys(zip(senses.query.tolist(), senses.entity.tolist(), strict=True)):
            bearers.setdefault(span, []).append(entity)
        uses: list[_Use] = []
        for span in sorted(bearers, key=lambda each: (start[each], -end[each])):
            if not uses or uses[-1].end <= start[span]:
                uses.append(_Use(int(document[first[span]]), int(start[span]), int(end[span]), bearers[span]))
        return uses

    def _reason(self, batch: Batch, use: _Use) -> str:
        low, high = batch.texts.bounds[use.document : use.document + 2].tolist()
        before = batch.text[max(low, use.start - _REACH) : use.start]
        code, after = batch.text[use.start : use.end], batch.text[use.end : min(high, use.end + _REACH)]
        if not before.strip() and not after.strip():
            return "it stands alone"
        if re.match(r"[-&'’.]\w", after) and not _WITH_EXCHANGE.match(after) and not re.match(r"['’]s\b", after):
            return ""  # as in `A-list`
        is_amount = before.endswith("$") and code[0].isdigit()
        if (_LABELLED.search(before) and not is_amount) or (len(code) > 1 and _WITH_EXCHANGE.match(after)):
            return "it is marked as a code"
        if before.rstrip().endswith(("(", "[")) and _IN_BRACKETS.match(after):
            last_words = " ".join(before.split()[-6:])
            if any(_is_named(record, last_words, 1) for record in map(self._lexicon.describe, use.entities)):
                return "it follows the name in brackets"
        likeness = wordlikeness(code)
        if likeness == UNIQUE:
            return "it is no word"
        if likeness != EVERYDAY_WORD and (_OF_SHARES[0].search(before) or _OF_SHARES[1].match(after)):
            return "its shares are spoken of"
        return ""


def _is_named(entity: Entity, text: str, words: int) -> bool:
    """Whether the text has the first words of one of the entity's names."""
    names = entity["name"], *without_wordlike_codes(entity).get("aliases", ())
    openings = [_WORD.findall(without_qualifier(name).casefold().removeprefix("the "))[:words] for name in names]
    # `HP Inc.` is named by `HP` alone.
    openings += [[word.casefold()] for name in names for word in _WORD.findall(name)[:1] if word.isupper() and word[1:]]
    spaced = f" {' '.join(_WORD.findall(text.casefold()))} "
    return any(f" {' '.join(opening)} " in spaced for opening in openings if opening)


def _spread(text: str, uses: list[_Use]) -> list[_Use]:
    """Those of one document's occurrences that are codes: by themselves, in a list with one, or as they were before."""
    pairs = list(itertools.pairwise(range(len(uses))))
    for left, right in pairs + pairs[::-1]:
        if bool(uses[left].reason) != bool(uses[right].reason):
            other = right if uses[left].reason else left
            is_letter = uses[other].end - uses[other].start == 1
            if not is_letter and _IN_A_LIST.fullmatch(text, uses[left].end, uses[right].start):
                uses[other] = uses[other]._replace(reason="it stands in a list of codes")
    known = {code for use in uses if use.reason and wordlikeness(code := text[use.start : use.end]) != EVERYDAY_WORD}
    return [
        use._replace(reason=use.reason or "the document uses it as a code")
        for use in uses
        if use.reason or text[use.start : use.end] in known
    ]


def _overruled(ranking: Ranking, used: dict[int, _Use]) -> Ranking:
    """Each used code's entities get rows of their own before the mention's others, and nearly all the probability."""
    mention = np.repeat(list(used), [len(use.entities) for use in used.values()])
    entity: Longs = np.array([each for use in used.values() for each in use.entities], np.int64)
    owner = owners(ranking.bounds)
    scaled = ranking.probability * np.where(np.isin(owner, mention), 1 - _SURE, 1)
    # The method's own row for such an entity is replaced. Its probability goes along, and so chooses among bearers.
    pairs, own = mention << 32 | entity, np.where(ranking.entity >= 0, owner << 32 | ranking.entity, -1)
    replaced = np.isin(own, pairs)
    before = dict(zip(own[replaced].tolist(), scaled[replaced].tolist(), strict=True))
    share = _SURE / np.bincount(mention)[mention] + np.array([before.get(pair, 0.0) for pair in pairs.tolist()])
    source = np.append(np.full(len(entity), -1), np.flatnonzero(~replaced))
    order = np.argsort(np.append(mention, owner[~replaced]), kind="stable")
    source = source[order]

    def explain(number: int, best: int, rival: int) -> Explanation:
        if number not in used:
            return ranking.explain(number, int(source[best]), int(source[rival]))
        weight = round(float(np.log(_SURE / (1 - _SURE))), 2)
        return [
            {"signal": NAME_MATCH, "weight": weight, "detail": f"it is the entity's code, and {used[number].reason}"}
        ]

    return Ranking(
        bounds_of(np.bincount(np.append(mention, owner[~replaced]))),
        np.append(entity, ranking.entity[~replaced])[order],
        np.append(np.full(len(entity), -1), ranking.place[~replaced])[order],
        np.append(share, scaled[~replaced])[order],
        explain,
    )
