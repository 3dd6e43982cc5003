"""The local signals: what speaks for each candidate of a mention, before the other mentions are considered."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.aliases import (
    ANY_CASE,
    IN_ANNOTATIONS,
    IN_UPPER_CASE,
    LISTING,
    NAME,
    SHORTENED,
    SYNONYM,
    all_links,
)
from homonym.kb.index import decode_counts
from homonym.kb.likeness import LIKENESS
from homonym.kb.profiles import Profiles
from homonym.kb.shards import LISTED, NIL
from homonym.kernels.compiled import Bools, Floats, Longs
from homonym.kernels.hashing import hash_ranges
from homonym.learn.weights import Weights
from homonym.linking.batch import MISSED, Batch, Mentions
from homonym.linking.candidates.proposals import ABBREVIATION, FIRST_NAME, SURNAME, Proposals, propose
from homonym.linking.candidates.rows import Rows, make_rows
from homonym.linking.features.classifier import Classified
from homonym.linking.features.overlap import context_overlap
from homonym.linking.features.sparse import Columns, SparseSignals, pack_signals
from homonym.linking.lexicon import Lexicon
from homonym.storage.tables import Table, bounds_of, group_sums, positions
from homonym.text.tokens import AFTER_LINE, CAPITALISED, MIXED_CASE, NUMBER, PUNCTUATION, pack

_MOST = 0.6
_SHORT_DOCUMENT = 80  # tokens
_FACTS = {
    "entities": ["key", "flags", "popularity"],
    "usage": ["links", "defined"],
    "profiles": [*Profiles._fields, "title_key", "synonyms"],
}


class Evidence(NamedTuple):
    rows: Rows
    signals: SparseSignals
    columns: Columns  # the same by name, for each row
    facts: Columns  # and those that are the same for all rows, for each mention
    proposals: Proposals
    classified: Classified
    profile: Longs  # each row's place in `profiles`, or -1
    profiles: Profiles


def gather_evidence(lexicon: Lexicon, weights: Weights, batch: Batch, mentions: Mentions) -> Evidence:
    proposals = propose(lexicon, batch, mentions)
    classified = Classified(weights, batch, mentions, proposals.aliases[0], proposals.exact)
    rows = make_rows(lexicon, mentions, proposals.pairs(classified.probability))
    real = np.flatnonzero((rows.entity >= 0) & (rows.entity < lexicon.size))
    profile = np.full(len(rows.key), -1)
    entities, profile[real] = np.unique(rows.entity[real], return_inverse=True)
    known = lexicon.facts(entities, _FACTS)
    profiles = Profiles(*(known[name] for name in Profiles._fields))

    facts = _of_mentions(lexicon, batch, mentions, proposals)
    named = facts["with_capitals"][rows.mention]
    columns = _of_outcomes(rows, facts) | _of_senses(rows, proposals, classified, mentions)
    columns |= _of_variants(rows, proposals, columns["exact"], facts["has_exact"][rows.mention], named)
    columns |= _of_context(batch, mentions, rows, profile, profiles, named)
    columns |= _of_entities(rows, mentions, proposals, known, profile, columns, named)
    signals = pack_signals(columns, pack_signals(facts), rows.mention)
    return Evidence(rows, signals, columns, facts, proposals, classified, profile, profiles)


def gap(rows: Rows, values: NDArray[Any]) -> NDArray[Any]:
    """How far each candidate is behind its mention's best."""
    return (rows.mention_max(values) - values) * (rows.entity >= 0)  # type: ignore[no-any-return]


def _log1p(values: NDArray[Any]) -> Floats:
    """NumPy vectorises the plain logarithm of single precision on more processors than any other."""
    return np.log(np.add(values, 1, dtype=np.float32))  # type: ignore[no-any-return]


def _of_mentions(lexicon: Lexicon, batch: Batch, mentions: Mentions, proposals: Proposals) -> Columns:
    count, exact, tokens = len(mentions.start), proposals.exact, proposals.tokens
    aliases, alias = lexicon.trained.aliases, proposals.aliases[0]
    known = np.flatnonzero(alias >= 0)
    nil, link_probability = np.zeros((2, count), np.float32)
    nil[known] = decode_counts(aliases.nil[alias[known]])
    link_probability[known] = aliases.link_probability[alias[known], ANY_CASE] / 255
    sense_links = all_links(exact.counts)
    links = np.bincount(exact.query, sense_links, count)
    first, stop = mentions.spans.first, mentions.spans.stop
    rarity = group_sums(batch.context.rarity[positions(first, stop)], bounds_of(stop - first))
    gaps, shapes = np.append(batch.tokens.gap, np.uint8(AFTER_LINE)), np.append(batch.tokens.shape, np.uint8(0))
    return {
        "has_list": mentions.has_list,
        "has_exact": np.bincount(exact.query, minlength=count) > 0,
        "alias_links": _log1p(links),
        "alias_singletons": np.bincount(exact.query, sense_links == 1, count) / (links + 1),
        "alias_nil_share": nil / (nil + links + 1),
        "link_probability": link_probability,
        "name_words": np.log(np.maximum(np.diff(tokens.bounds), 1)),
        "name_rarity": rarity / np.maximum(stop - first, 1),
        "with_capitals": _with_capitals(batch, mentions),
        "in_upper_case": proposals.names.case == IN_UPPER_CASE,
        "has_number": group_sums(tokens.shape == NUMBER, tokens.bounds) > 0,
        "short_document": np.diff(batch.tokens.bounds)[mentions.spans.document] < _SHORT_DOCUMENT,
        "starts_line": gaps[first] & AFTER_LINE != 0,
        "ends_line": gaps[stop] & AFTER_LINE != 0,
        "after_capital": (shapes[first - 1] == CAPITALISED) & (gaps[first] & AFTER_LINE == 0),
        "before_word": (shapes[stop] > PUNCTUATION) & (gaps[stop] & AFTER_LINE == 0),
        "is_abbreviation": proposals.relation == ABBREVIATION,
        "is_surname": proposals.relation == SURNAME,
        "is_first_name": proposals.relation == FIRST_NAME,
    }


def _of_outcomes(rows: Rows, facts: Columns) -> Columns:
    return {
        "is_nil": rows.entity == NIL,
        "marked_nil": (rows.entity == NIL) * (facts["alias_nil_share"] * ~facts["has_list"])[rows.mention],
        "is_missed": rows.entity == MISSED,
        "listed": rows.place >= 0,
        "list_rank": _log1p(np.maximum(rows.place, 0)),
        "list_head": rows.place == 0,
    }


def _with_capitals(batch: Batch, mentions: Mentions) -> NDArray[Any]:
    """Whether the name's last word has a capital, restored or its own: `Port Vellin`, but not `Vellin fever`."""
    shape = np.append(batch.tokens.shape, np.uint8(0))[mentions.spans.stop - 1]
    return (shape >= CAPITALISED) & (shape <= MIXED_CASE)


def _of_senses(rows: Rows, proposals: Proposals, classified: Classified, mentions: Mentions) -> Columns:
    exact, count = proposals.exact, len(mentions.start)
    row = rows.find(exact.query, exact.entity)

    def lift(counts: Floats) -> NDArray[Any]:
        """How some of the alias's counts change the prior, as a log ratio."""
        total = np.bincount(exact.query, counts, count)[exact.query]
        return log_ratio(rows.total(row, (counts + classified.prior) / (total + 1)))

    def log_ratio(probability: NDArray[Any]) -> NDArray[Any]:
        return np.log((probability + 1e-6) / (prior + 1e-6), dtype=np.float32)  # type: ignore[no-any-return]

    prior, probability = rows.total(row, classified.prior), rows.total(row, classified.probability)
    same_case = exact.counts[np.arange(len(row)), proposals.names.case[exact.query]] * ~mentions.recased[exact.query]
    is_name, is_synonym, is_shortened = (
        rows.total(row, exact.origin & origin) > 0 for origin in (NAME, SYNONYM, SHORTENED | LISTING)
    )
    return {
        "exact": prior > 0,
        "log_prior": np.log(prior + (prior == 0), dtype=np.float32),
        "prior": prior,
        "case_lift": lift(same_case),
        "links": _log1p(rows.total(row, all_links(exact.counts))),
        "annotated_links": _log1p(rows.total(row, exact.counts[:, IN_ANNOTATIONS])),
        "annotated_lift": lift(exact.counts[:, IN_ANNOTATIONS]),
        "is_name": is_name,
        "is_synonym": is_synonym & ~is_name,
        "is_shortened": is_shortened & ~is_synonym & ~is_name,
        "lift": log_ratio(probability),
        "classified": probability,
    }


def _of_variants(rows: Rows, proposals: Proposals, exact: Bools, has_exact: Bools, named: Bools) -> Columns:
    """A row is described by its best variant. One that the mention's own alias proposes needs none."""
    variants, size = proposals.variants, len(rows.key)
    row, likeness = rows.find(variants.mention, variants.entity), variants.measures[:, LIKENESS]
    best = np.full(size + 1, -1)
    order = np.argsort(likeness + 0.03 * np.log(variants.prior) + 0.005 * np.log(variants.weight), kind="stable")
    best[row[order]] = order
    rewritten = np.zeros(len(proposals.relation), bool)
    rewritten[list(proposals.long_forms)] = True
    rewritten = rewritten[rows.mention]
    is_variant = (best[:size] >= 0) & (rewritten | ~exact)
    chosen, source = np.flatnonzero(is_variant), best[:size][is_variant]

    def spread(values: NDArray[Any]) -> Floats:
        column = np.zeros(size, np.float32)
        column[chosen] = values[source]
        return column

    names: tuple[str, ...] = ("likeness", "trigrams", "name_covered", "alias_covered", "last_word", "same_words")
    names += ("same_start", "variant_length", "codes_differ")
    measures = {name: spread(variants.measures[:, number]) for number, name in enumerate(names)}
    same_case = variants.counts[np.arange(len(row)), proposals.names.case[variants.mention]]
    inherited = rows.total(rows.find(*proposals.inherited), np.ones(len(proposals.inherited[0]))) > 0
    best_likeness = rows.mention_max(measures["likeness"])
    return measures | {
        "variant": is_variant,
        "head_of_name": (measures["alias_covered"] > 0.75) & (measures["last_word"] > 0.6),
        "variant_prior": spread(np.log(variants.prior)),
        "variant_links": spread(_log1p(variants.weight)),
        "variant_case": spread((same_case + 0.5) / (all_links(variants.counts) + 1)),
        "variant_is_name": spread(variants.origin & NAME),
        "variant_votes": _log1p(rows.total(row, np.square(likeness**2) * variants.prior)),
        "likeness_gap": (best_likeness - measures["likeness"]) * is_variant,
        "best_likeness": best_likeness,
        "variant_beside_exact": is_variant * has_exact * ~rewritten,
        "other_proper_name": is_variant
        * named
        * (1 - measures["name_covered"] * np.sqrt(measures["alias_covered"]))
        * ~rewritten,
        "inherited": inherited,
        "inherited_only": inherited & ~is_variant & ~exact,
    }


def _of_context(
    batch: Batch, mentions: Mentions, rows: Rows, profile: Longs, profiles: Profiles, named: Bools
) -> Columns:
    overlap = context_overlap(batch.context, mentions.spans, rows.bounds, profile, profiles)
    close, window, document = np.sqrt(overlap[:3])
    # A lack of common words says something only if the profile and the context both have words to share.
    expected = overlap.profile_norm / (overlap.profile_norm + 1) * overlap.context_norm / (overlap.context_norm + 0.7)
    return {
        "close": close,
        "window": window,
        "document": document,
        "best_word": overlap.best_word,
        "window_gap": gap(rows, window),
        "document_gap": gap(rows, document),
        "profile_size": _log1p(overlap.profile_norm),
        "context_size": _log1p(overlap.context_norm),
        "unsupported": 2 * expected * np.exp(-25 * (overlap.close + overlap.window + overlap.document)) * named,
        "title_in_name": overlap.title_in_name,
        "name_in_title": overlap.name_in_title,
        "title_in_window": overlap.title_in_window,
        "title_in_document": overlap.title_in_document,
    }


def _as_titles(names: list[str]) -> Longs:
    """The key of each name as a wiki's id, whose first letter is a capital."""
    characters, bounds = pack(names)
    starts = bounds[:-1][np.diff(bounds) > 0]
    letters, letter = np.unique(characters[starts], return_inverse=True)
    capitals = [chr(code).upper() for code in letters.tolist()]
    characters[starts] = np.where([len(each) == 1 for each in capitals], [ord(each[0]) for each in capitals], letters)[
        letter
    ]
    return hash_ranges(characters, bounds)


def _of_entities(
    rows: Rows, mentions: Mentions, proposals: Proposals, known: Table, profile: Longs, columns: Columns, named: Bools
) -> Columns:
    def fact(name: str) -> NDArray[Any]:
        return np.append(known[name], known[name].dtype.type(0))[profile]

    links, popularity = _log1p(np.abs(fact("links"))), _log1p(np.abs(fact("popularity")))
    # Popularity compares candidates only if most of them have one.
    comparable = rows.mention_sum((popularity > 0) - _MOST * (rows.entity >= 0)) >= 0
    popularity *= comparable
    titled = columns["is_name"] | columns["is_synonym"] | columns["is_shortened"]
    as_id = _as_titles(mentions.names)
    lone = columns["exact"] & ~titled & (columns["links"] < np.log(2.5))
    return {
        "is_title": fact("title_key") == proposals.names.key[rows.mention],
        "is_id": np.where(mentions.recased[rows.mention], columns["is_name"], fact("key") == as_id[rows.mention]),
        "never_linked": (fact("flags") & LISTED != 0) & (links == 0) & (columns["exact"] | (columns["same_words"] > 0)),
        "stray": lone * (1 - columns["name_in_title"]) * named,
        "share_of_entity": (columns["links"] - links) * columns["exact"],
        "entity_pages": _log1p(np.append(np.diff(known["pages"].bounds), 0)[profile]),
        "entity_links": links,
        "entity_links_gap": gap(rows, links),
        "listed_without_popularity": columns["listed"] & ~comparable,
        "popularity": popularity,
        "popularity_gap": gap(rows, popularity),
        "synonyms": _log1p(fact("synonyms")),
        "is_defined": fact("defined"),
    }
