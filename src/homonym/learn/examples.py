"""Training examples as runs: gold mentions by alias, and what is known of each entity apart from any one alias."""

from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import Aliases, identify
from homonym.kb.corpus import Corpus
from homonym.kb.entities import Entities, describe_entities
from homonym.kernels.compiled import Floats, Longs
from homonym.learn.inputs import fold, make_inputs
from homonym.learn.settings import Settings
from homonym.storage.tables import Ragged, Table, bounds_of, group_rows, look_up, owners, ranks
from homonym.text.context import Context, Spans, token_spans
from homonym.text.features import NO_TOKEN
from homonym.text.sparse import TERM_MASK, VALUE_BITS, VALUE_MASK
from homonym.text.tokens import PUNCTUATION, pack, tokenize, tokenize_ranges

_PASSAGE_TOKENS = 70
_PASSAGES = 3  # from the top of a definition page
_PROFILE_MENTIONS = 12  # of one entity, about


class Runs(NamedTuple):
    """Merged over all shards. The key of `gold` is an alias, and that of the other runs an entity."""

    gold: Table
    definitions: Table
    profiles: Table
    entities: Entities


def mention_aliases(corpus: Corpus, aliases: Aliases) -> Longs:
    """The alias of each mention, or -1."""
    names = identify(tokenize_ranges(corpus.texts.characters, corpus.start, corpus.end))
    return look_up(aliases.index.keys, names.key)


def gold_run(corpus: Corpus, context: Context, alias: Longs, tasks: Table, settings: Settings, seed: int) -> Table:
    """A shard's mentions of tasks, keyed by alias. `repeats` counts a mention's like in its document."""
    task = look_up(tasks["alias"], alias)
    chosen = np.flatnonzero((task >= 0) & (corpus.entity >= 0))
    chosen = chosen[corpus.mention_draws(seed)[chosen] * tasks["mentions"][task[chosen]] < settings.task_examples]
    chosen = chosen[np.argsort(task[chosen], kind="stable")]
    features = _features_of_mentions(corpus, context, chosen, settings)
    sense = np.unique(task[chosen] << 32 | corpus.entity[chosen], return_inverse=True)[1]
    same = corpus.document[chosen] << 32 | sense
    _, kind, repeats = np.unique(same, return_inverse=True, return_counts=True)
    return {"key": alias[chosen], "entity": corpus.entity[chosen], "repeats": repeats[kind], "features": features}


def profile_run(corpus: Corpus, context: Context, alias: Longs, links: Floats, settings: Settings, seed: int) -> Table:
    """A few mentions of each entity under any alias, keyed by entity."""
    chosen = np.flatnonzero((corpus.entity >= 0) & (settings.profiles > 0))
    chosen = chosen[corpus.mention_draws(seed)[chosen] * links[corpus.entity[chosen]] < _PROFILE_MENTIONS]
    chosen = chosen[np.argsort(corpus.entity[chosen], kind="stable")]
    features = _features_of_mentions(corpus, context, chosen, settings, shape=False)
    return {"key": corpus.entity[chosen], "alias": alias[chosen], "features": features}


def definition_run(corpus: Corpus, context: Context, settings: Settings) -> Table:
    """The opening passages of a shard's definitions, each as the context of an empty span, keyed by entity."""
    documents = np.flatnonzero((corpus.subject >= 0) & (settings.definitions > 0))
    documents = documents[np.argsort(corpus.subject[documents], kind="stable")]
    lengths = np.diff(context.tokens.bounds)[documents]
    passages = bounds_of(np.minimum(-(-lengths // _PASSAGE_TOKENS), _PASSAGES))
    document = documents[owners(passages)]
    middle = np.minimum(ranks(passages) * _PASSAGE_TOKENS + 10, lengths[owners(passages)] - 1)
    middle += context.tokens.bounds[document]
    features = make_inputs(context, Spans(document, middle, middle), settings.features, settings.noun_phrases)
    return {"key": corpus.subject[document], "features": Ragged(*features[:2])}


def title_features(entities: Entities, rows: Longs, settings: Settings) -> Ragged:
    """The words of each entity's name, as they are spelled among the words of a context."""
    tokens = tokenize(pack([entity["name"].replace("_", " ") for entity in describe_entities(entities, rows)]))
    words = tokens.shape != PUNCTUATION
    terms = (np.maximum(tokens.stem[words] & TERM_MASK, 1) << VALUE_BITS | VALUE_MASK).astype(np.uint32)
    return Ragged(group_rows(owners(tokens.bounds)[words], len(rows)), fold(terms, settings.features))


def _features_of_mentions(
    corpus: Corpus, context: Context, chosen: Longs, settings: Settings, shape: bool = True
) -> Ragged:
    """Without `shape`, only the features that come from the text around: the others say nothing of another alias."""
    spans = token_spans(context.tokens, corpus.document[chosen], corpus.start[chosen], corpus.end[chosen])
    features = make_inputs(context, spans, settings.features, settings.noun_phrases)
    if shape:
        return Ragged(features.bounds, features.terms)
    kept = features.origin != NO_TOKEN
    return Ragged(group_rows(owners(features.bounds)[kept], len(chosen)), features.terms[kept])
