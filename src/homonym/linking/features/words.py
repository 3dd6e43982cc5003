"""Features of the words in and beside a mention, by the word lists. All its rows share them."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.kb.vocabulary import ALWAYS_CAPITALISED, UNSEEN
from homonym.kernels.compiled import Longs
from homonym.learn.features import EITHER
from homonym.linking.features.declaration import UNKNOWN, Columns, declare
from homonym.linking.features.scene import Scene, log1p
from homonym.names.lexicon import EVERYDAY, FAMILY_NAME, FREQUENCY_SHIFT, GIVEN_NAME, MOST_FREQUENT, PROPER
from homonym.names.parsing import CORE, PERSONAL, TITLED
from homonym.names.words import CASELESS
from homonym.storage.tables import group_sums, look_up, owners
from homonym.text.kinds import NO_NAME
from homonym.text.tokens import AFTER_LINE, AFTER_STOP, pack, tokenize

FEATURES = declare(
    UNKNOWN,
    looks_personal=(EITHER, "the mention looks like a person's name"),
    has_title=(EITHER, "it has a title, or follows one"),
    one_word=(EITHER, "it has one word, beside titles, initials and the like"),
    short_name=(EITHER, "its words have few letters in all"),
    given_names=(EITHER, "the share of its words that are given names"),
    family_names=(EITHER, "that are family names"),
    everyday_words=(EITHER, "that are mostly written in lower case"),
    proper_words=(EITHER, "that are mostly written with a capital"),
    caseless=(EITHER, "that are in a script without case"),
    unborne_words=(EITHER, "that no name in the KB has"),
    word_frequency=(EITHER, "how common its rarest word is in the language"),
    word_bearers=(EITHER, "log of the entities that bear its rarest word"),
    seen_in_lower_case=(EITHER, "how often the training text has its first word in lower case"),
    opens_sentence=(EITHER, "it opens a sentence"),
    recased=(EITHER, "the text around is all in one case"),
    apposition=(EITHER, "a comma and an indefinite article follow, as in `Orsa Tamm, a dentist`"),
    typed_as_no_name=(EITHER, "its given type is a number, a date or the like"),
)
_ARTICLES = "a an ein eine einem einen einer un une uno una um uma een"


def measure(scene: Scene) -> Columns:
    batch, mentions, (names, number, _, bearers, _) = scene.batch, scene.mentions, scene.named
    flags, core = names.words["flags"], names.words["role"] == CORE
    words = np.maximum(group_sums(core, names.bounds), 1)

    def share(marked: NDArray[Any]) -> NDArray[Any]:
        return np.take(group_sums(core & (marked != 0), names.bounds) / words, number)

    def least(values: NDArray[Any]) -> NDArray[Any]:
        found = np.full(len(words), np.inf)
        np.minimum.at(found, owners(names.bounds)[core], values[core].astype(np.float64))
        return np.where(found < np.inf, found, 0)[number]

    first, stop = mentions.spans.first, mentions.spans.stop
    capitals, gaps = np.append(batch.capitals, np.uint8(UNSEEN))[first], np.append(batch.tokens.gap, np.uint8(0))
    comma = np.flatnonzero(stop + 1 < batch.tokens.bounds[mentions.spans.document + 1])
    comma = comma[batch.texts.characters[batch.tokens.start[stop[comma]]] == ord(",")]
    apposition = np.zeros(len(first), bool)
    apposition[comma] = look_up(_articles(), batch.tokens.word[stop[comma] + 1]) >= 0
    return {
        "looks_personal": names.traits[number] & PERSONAL != 0,
        "has_title": names.traits[number] & TITLED != 0,
        "one_word": words[number] == 1,
        "short_name": np.maximum(1 - group_sums(names.words["length"] * core, names.bounds) / 6, 0)[number],
        "given_names": share(flags & GIVEN_NAME),
        "family_names": share(flags & FAMILY_NAME),
        "everyday_words": share(flags & EVERYDAY),
        "proper_words": share(flags & PROPER),
        "caseless": share(flags & CASELESS),
        "unborne_words": share(bearers == 0),
        "word_frequency": least(flags >> FREQUENCY_SHIFT & MOST_FREQUENT) / MOST_FREQUENT,
        "word_bearers": log1p(least(bearers)),
        "seen_in_lower_case": np.maximum(1 - capitals / ALWAYS_CAPITALISED, 0) * (first < stop),
        "opens_sentence": gaps[first] & (AFTER_STOP | AFTER_LINE) != 0,
        "recased": mentions.recased,
        "apposition": apposition,
        "typed_as_no_name": mentions.kind == NO_NAME,
    }


@functools.cache
def _articles() -> Longs:
    return np.sort(tokenize(pack([_ARTICLES])).word)
