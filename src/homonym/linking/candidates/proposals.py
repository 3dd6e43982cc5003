"""Candidates beyond the exact alias: by parts, by near spellings, by long forms, by full names and by meaning."""

import itertools
import re
from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import (
    IN_LOWER_CASE,
    NAME,
    SYNONYM,
    WITH_CAPITALS,
    Names,
    all_links,
    identify,
    sense_weights,
)
from homonym.kb.likeness import LIKENESS
from homonym.kb.rewrites import rewrite
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import Batch, Mentions
from homonym.linking.candidates.allowance import FOR_NAMES, allot
from homonym.linking.candidates.bearers import Bearers, Named, find_bearers, parse_mentions
from homonym.linking.candidates.crowds import choose_bearers
from homonym.linking.candidates.synonyms import Synonyms, find_synonyms, is_symbol, may_have_synonyms
from homonym.linking.candidates.variants import Variants, find_variants, rows_of
from homonym.linking.lexicon import LIKELY_SENSES, Lexicon, Senses
from homonym.names.lexicon import ADDRESS
from homonym.names.spans import token_facts
from homonym.storage.tables import concatenate, distinct, group_rows, group_sums, look_up, owners
from homonym.text.kinds import NO_NAME
from homonym.text.names import without_legal_form
from homonym.text.tokens import CAPITALISED, LOWER_CASE, PUNCTUATION, Tokens, pack, tokenize, tokenize_ranges

# How a mention relates to its antecedent.
UNRELATED, SURNAME, FIRST_NAME, ABBREVIATION = range(4)

_WELL_KNOWN = 3  # links; an alias with as many is not searched for near spellings
_SENSES_ALWAYS_RANKED, _HOPELESS, _RARE_SENSE = 4, 0.003, 0.04
_HOPELESS_IF_ESTABLISHED = 0.01
# A proper name is seldom a loose variant of another. Only an alias that no link attests may lack its usual spellings.
_LEAST_LIKE_A_NAME, _LEAST_TO_ALIGN = 0.55, 0.3
_NO_BEARERS = Bearers(*(np.zeros(0, dtype) for dtype in ("i8", "i8", "f4", "u1")))
_TRUST_IN_A_REWRITE = 0.85
_WORD = re.compile(r"\w+(?:[-/&]\w+)*")


class Proposals(NamedTuple):
    tokens: Tokens  # of the mentions' own text
    names: Names
    aliases: list[Longs]
    exact: Senses
    variants: Variants
    ranked: Bools  # the variants that are candidates themselves
    long_forms: dict[int, str]
    antecedent: Longs  # a fuller mention in the same document, or -1
    relation: Longs
    inherited: tuple[Longs, Longs]  # pairs of a mention and a candidate of its antecedent
    named: Named | None  # if the KB has the names to align them with
    bearers: Bearers
    established: Bools  # links say what such a name means better than its parts do
    encoded: Bools  # the mentions whose synonyms were sought
    synonyms: Synonyms | None  # with an encoder

    def pairs(self, probability: Doubles) -> list[tuple[Longs, Longs]]:
        """Pairs of a mention and a candidate, given the classifier's probabilities of the exact senses."""
        exact = (probability > _HOPELESS) | (self.exact.rank < _SENSES_ALWAYS_RANKED)
        exact &= ~self.established[self.exact.query] | (probability > _HOPELESS_IF_ESTABLISHED) | (self.exact.rank < 1)
        pairs = [
            (self.exact.query[exact], self.exact.entity[exact]),
            (self.variants.mention[self.ranked], self.variants.entity[self.ranked]),
            self.inherited,
            (self.bearers.owner, self.bearers.entity),
        ]
        if found := self.synonyms:
            pairs.append((found.owner[found.ranked], found.entity[found.ranked]))
        return pairs


def propose(lexicon: Lexicon, batch: Batch, mentions: Mentions, with_encoder: bool) -> Proposals:
    count = len(mentions.start)
    tokens = tokenize_ranges(batch.texts.characters, mentions.start, mentions.end)
    names = identify(tokens)
    shapes = np.append(batch.tokens.shape, np.uint8(0))
    restored = (shapes[mentions.spans.first] == CAPITALISED) | (shapes[mentions.spans.stop - 1] == CAPITALISED)
    names.case[mentions.recased] = (restored * WITH_CAPITALS)[mentions.recased]
    shortened = _drop_legal_forms(lexicon, mentions, names) if lexicon.has_names else []
    aliases = lexicon.aliases(names.key)
    exact = lexicon.senses(aliases)
    titles = _titles(batch, tokens) if lexicon.has_names else np.zeros(count, np.int64)
    antecedent, relation = _full_names(mentions, tokens, names, titles)
    long_forms = _long_forms(batch, mentions, tokens, antecedent, relation)
    named, bearers, established = None, _NO_BEARERS, np.zeros(count, bool)
    if lexicon.has_names:
        named = parse_mentions(lexicon, batch, mentions, long_forms)
        named.widened[shortened] = True
        established = (np.bincount(exact.query, all_links(exact.counts), count) >= _WELL_KNOWN) & ~named.widened
        established[list(long_forms)] = False
        searched = ~established & ~mentions.has_list & (mentions.kind != NO_NAME)
        found = find_bearers(lexicon, named, distinct(named.number[searched]))
        bearers = choose_bearers(lexicon, batch, mentions, np.where(searched, named.number, -1), found)

    # A number or a date may be the very name of something, but is never a form of a name.
    may_vary = (mentions.kind != NO_NAME) | (named is None)
    support = np.bincount(exact.query, exact.weight + _WELL_KNOWN * (exact.origin & (NAME | SYNONYM) != 0), count)
    searched = (support < _WELL_KNOWN) & may_vary
    searched &= (group_sums(tokens.shape >= LOWER_CASE, tokens.bounds) > 0) | (named is None)
    searched[list(long_forms)] = True
    chosen = np.flatnonzero(searched)
    queries = [long_forms.get(mention) or mentions.names[mention] for mention in chosen.tolist()]
    is_name = (shapes[mentions.spans.stop - 1] == CAPITALISED) & ~mentions.recased
    is_name[list(long_forms)] = False
    encoded, synonyms = np.zeros(count, bool), None
    if with_encoder and named is not None:
        encoded = searched & ~mentions.has_list & may_have_synonyms(named.names)[named.number]
        # Most symbols in raw text, such as `MSH3`, are not of the KB's kind, and to an encoder all look alike.
        encoded &= ~(mentions.is_found & is_symbol(named.names)[named.number])
        is_term = shapes[mentions.spans.stop - 1] == LOWER_CASE  # meaning says more of these than of proper names
        encoded = allot(batch, mentions, names.key, encoded, 1.0 + 2 * is_term, FOR_NAMES) >= 0
        asked = list(itertools.compress(queries, encoded[chosen]))
        synonyms = find_synonyms(lexicon, asked, is_name[encoded], np.flatnonzero(encoded))
    trust = [float(mention in long_forms) for mention in chosen.tolist()]
    if reworded := rewrite(lexicon.trained["spelling"]["rewrites"], queries):
        numbers, wordings, shares = zip(*reworded, strict=True)
        chosen, queries = np.append(chosen, chosen[list(numbers)]), [*queries, *wordings]
        trust += [_TRUST_IN_A_REWRITE + 0.1 * share for share in shares]
    variants = find_variants(lexicon, chosen, queries, np.array(trust, np.float32))
    likeness = variants.measures[:, LIKENESS]
    is_only_listed = (all_links(variants.counts) == 0) & (variants.origin != 0) & lexicon.has_names
    least = np.where(is_only_listed, _LEAST_TO_ALIGN, _LEAST_LIKE_A_NAME)
    ranked = (variants.prior > _RARE_SENSE) & (likeness >= least * is_name[variants.mention])

    first, likely, agreeing = exact.rank < LIKELY_SENSES, likeness > 0.7, bearers.agreement > 0.7
    owner = np.concatenate([exact.query[first], variants.mention[likely], bearers.owner[agreeing]])
    likely_entity = np.concatenate([exact.entity[first], variants.entity[likely], bearers.entity[agreeing]])
    short = np.flatnonzero((antecedent >= 0) & may_vary)
    bounds, rows = rows_of(owner, count, antecedent[short])
    inherited = short[owners(bounds)], likely_entity[rows]
    if named is not None:
        own_text = ~named.widened & (np.bincount(exact.query, minlength=count) > 1)
        own_text[list(long_forms)] = False
        exact = _with_namesakes(exact, bearers, own_text)
    return Proposals(
        tokens,
        names,
        aliases,
        exact,
        variants,
        ranked,
        long_forms,
        antecedent,
        relation,
        inherited,
        named,
        bearers,
        established,
        encoded,
        synonyms,
    )


def _drop_legal_forms(lexicon: Lexicon, mentions: Mentions, names: Names) -> list[int]:
    """`Kestrel Corp.` takes the key of `Kestrel` if only that is an alias. Returns the mentions that did."""
    lacking = np.flatnonzero(np.max(lexicon.aliases(names.key), axis=0) < 0).tolist()
    firms = {
        each: firm for each in lacking if (firm := without_legal_form(mentions.names[each])) != mentions.names[each]
    }
    if not firms:
        return []
    keys = identify(tokenize(pack(list(firms.values())))).key
    known = np.max(lexicon.aliases(keys), axis=0) >= 0
    shortened = list(itertools.compress(firms, known))
    names.key[shortened] = keys[known]
    return shortened


def _with_namesakes(exact: Senses, bearers: Bearers, asking: Bools) -> Senses:
    """An alias keeps only so many senses. Other bearers of the very name join them."""
    rows = np.flatnonzero((bearers.sameness > 0) & asking[bearers.owner])
    rows = rows[
        look_up(np.sort(exact.query << 32 | exact.entity), bearers.owner[rows] << 32 | bearers.entity[rows]) < 0
    ]
    origin, counts = (
        np.where(bearers.sameness[rows] > 1, NAME, SYNONYM).astype(np.uint8),
        np.zeros((len(rows), 4), "f4"),
    )
    weight = sense_weights(all_links(counts), origin)
    joining = Senses(bearers.owner[rows], bearers.entity[rows], np.full(len(rows), -1), counts, origin, weight)
    return Senses(**concatenate([exact._asdict(), joining._asdict()]))


def _titles(batch: Batch, tokens: Tokens) -> Longs:
    """How many of each mention's tokens are a form of address and its dot."""
    first, lengths = tokens.bounds[:-1], np.diff(tokens.bounds)
    titled = (lengths > 1) & (token_facts(batch.texts.characters, tokens, first) & ADDRESS != 0)
    dotted = np.append(tokens.shape, [0, 0])[first + 1] == PUNCTUATION
    return np.minimum(titled * (1 + dotted), np.maximum(lengths - 1, 0))  # type: ignore[no-any-return]


def _full_names(mentions: Mentions, tokens: Tokens, names: Names, titles: Longs) -> tuple[Longs, Longs]:
    """For each name of one word, the nearest longer name before it, or else after it, that ends or starts with it."""
    count, starts = len(mentions.start), tokens.bounds[:-1] + titles
    lengths = tokens.bounds[1:] - starts
    antecedent, relation = np.full(count, -1), np.full(count, UNRELATED)
    capitalised = names.case != IN_LOWER_CASE
    short, full = np.flatnonzero(capitalised & (lengths == 1)), np.flatnonzero(capitalised & (lengths > 1))
    document = mentions.spans.document
    for kind, token in ((FIRST_NAME, starts[full]), (SURNAME, tokens.bounds[full + 1] - 1)):
        words, word = np.unique(tokens.word[token] ^ document[full], return_inverse=True)
        wanted = look_up(words, tokens.word[starts[short]] ^ document[short])
        asking, wanted = short[wanted >= 0], wanted[wanted >= 0]
        events = np.sort(word * count + full)
        place = np.searchsorted(events, wanted * count + asking)
        place -= (place > 0) & (events[place - 1] // max(count, 1) == wanted)
        antecedent[asking], relation[asking] = events[place] % max(count, 1), kind
    return antecedent, relation


def _long_forms(batch: Batch, mentions: Mentions, tokens: Tokens, antecedent: Longs, relation: Longs) -> dict[int, str]:
    """Spell out the abbreviations in the mentions, and make the mention that defines one its antecedent."""
    long_forms = {}
    bounds = group_rows(mentions.spans.document, len(batch.abbreviations)).tolist()
    holder = owners(tokens.bounds)
    suspect = np.zeros(len(relation), bool)
    short_forms = np.sort(batch.word_in_document[batch.definitions])
    suspect[holder[look_up(short_forms, tokens.word ^ mentions.spans.document[holder]) >= 0]] = True
    for document, defined in enumerate(batch.abbreviations):
        if not defined:
            continue
        own = range(bounds[document], bounds[document + 1])
        ending_at = dict(zip(mentions.end[own.start : own.stop].tolist()[::-1], reversed(own), strict=True))
        spelled_out = {}
        for short, abbreviation in defined.items():
            definer = ending_at.get(abbreviation.long_end, -1)
            # The annotated or detected span knows best where the long form starts, if it is about as long.
            fits = definer >= 0 and len(mentions.names[definer]) >= 0.7 * len(abbreviation.long)
            spelled_out[short] = (mentions.names[definer], definer) if fits else (abbreviation.long, -1)
        for mention in (own.start + np.flatnonzero(suspect[own.start : own.stop])).tolist():
            name = mentions.names[mention]
            if name in spelled_out:
                long_forms[mention], antecedent[mention] = spelled_out[name]
                relation[mention] = ABBREVIATION
            elif not name.islower() and any(word in spelled_out for word in _WORD.findall(name)):
                long_forms[mention] = _spell_out(name, spelled_out)
    return long_forms


def _spell_out(name: str, spelled_out: dict[str, tuple[str, int]]) -> str:
    def long_form(word: re.Match[str]) -> str:
        long = spelled_out[word[0]][0] if word[0] in spelled_out else word[0]
        return "" if long != word[0] and long in name else long

    return _WORD.sub(long_form, name)
