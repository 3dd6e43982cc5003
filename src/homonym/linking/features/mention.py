"""Features of a mention itself. All its rows share them, so they act only through the hidden layer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.kb.aliases import (
    ANY_CASE,
    IN_UPPER_CASE,
    all_links,
)
from homonym.kb.index import decode_counts
from homonym.learn.features import EITHER
from homonym.linking.batch import Batch, Mentions
from homonym.linking.candidates.proposals import ABBREVIATION, FIRST_NAME, SURNAME
from homonym.linking.features.declaration import UNKNOWN, Columns, declare
from homonym.linking.features.scene import Scene, log1p
from homonym.storage.tables import bounds_of, group_sums, positions
from homonym.text.tokens import AFTER_LINE, CAPITALISED, MIXED_CASE, NUMBER, PUNCTUATION

FEATURES = declare(
    UNKNOWN,
    has_list=(EITHER, "the mention brings its own candidates"),
    has_exact=(EITHER, "its text is an alias"),
    alias_links=(EITHER, "log of that alias's links"),
    alias_singletons=(EITHER, "the share of them whose sense was seen once"),
    alias_nil_share=(EITHER, "the share of the alias's mentions that are marked NIL"),
    link_probability=(EITHER, "how often the alias is a link"),
    name_words=(EITHER, "log of the mention's tokens"),
    name_rarity=(EITHER, "their mean rarity"),
    with_capitals=(EITHER, "its last word has a capital"),
    in_upper_case=(EITHER, "it is all in capitals"),
    has_number=(EITHER, "it has a number"),
    short_document=(EITHER, "its document is a sentence or two"),
    starts_line=(EITHER, "it starts a line"),
    ends_line=(EITHER, "it ends a line"),
    after_capital=(EITHER, "a capitalised word comes before it"),
    before_word=(EITHER, "a word comes after it"),
    is_abbreviation=(EITHER, "its document defines it as an abbreviation"),
    is_surname=(EITHER, "it is the last word of another mention"),
    is_first_name=(EITHER, "it is the first word of another mention"),
)
_SHORT_DOCUMENT = 80  # tokens


def measure(scene: Scene) -> Columns:
    lexicon, batch, mentions, proposals = scene.lexicon, scene.batch, scene.mentions, scene.proposals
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
        "alias_links": log1p(links),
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


def _with_capitals(batch: Batch, mentions: Mentions) -> NDArray[Any]:
    """Whether the name's last word has a capital, restored or its own: `Port Vellin`, but not `Vellin fever`."""
    shape = np.append(batch.tokens.shape, np.uint8(0))[mentions.spans.stop - 1]
    return (shape >= CAPITALISED) & (shape <= MIXED_CASE)
