"""Held-out documents as training examples for the ranker and the detector."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from homonym.kb.corpus import Corpus, draws
from homonym.kb.shards import NIL, UNLABELLED, WIKI_PAGE
from homonym.kernels.compiled import Ints, Longs
from homonym.learn.weights import Weights
from homonym.linking.batch import Batch, Mentions, mentions_at
from homonym.linking.candidates.rows import Rows
from homonym.linking.detection.detector import CONTINUES, OUTSIDE, UNSURE
from homonym.linking.detection.lattice import LONGEST, NO_NAME, Lattice, covered
from homonym.linking.detection.spotting import is_everyday_word
from homonym.linking.features.passes import first_pass, second_pass
from homonym.linking.features.scene import Scene
from homonym.linking.features.sparse import SparseFeatures
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking.ranker import Lists, Ranker, score_rows
from homonym.linking.training.misspellings import with_misspellings
from homonym.storage.tables import Ragged, Table, bounds_of, concatenate, distinct, load, look_up, select, take
from homonym.text.context import token_spans
from homonym.text.tokens import AFTER_PARAGRAPH, AFTER_SPACE, AFTER_STOP, CAPITALISED, Texts

_SHARE_OF_SENTENCES = 0.05
_ENOUGH_NILS = 0.02


def ranking_examples(lexicon: Lexicon, batch: Batch, corpus: Corpus, local: Ranker | None) -> Table:
    """Examples for the local ranker or, given that, for the collective one. `lexicon` never saw the documents."""
    present = np.append(lexicon.trained["usage"]["present"], [True, False])  # UNLABELLED stays, NIL stays
    corpus = corpus._replace(entity=np.where(present[corpus.entity], corpus.entity, NIL))
    return concatenate([examples_of(lexicon, *each, local) for each in _variations(lexicon, batch, corpus)])  # type: ignore[no-any-return]


def examples_of(lexicon: Lexicon, batch: Batch, mentions: Mentions, gold: Longs, local: Ranker | None) -> Table:
    scene = Scene(lexicon, Weights(**lexicon.trained["weights"]), batch, mentions)
    rows, features, start = scene.rows, first_pass(scene), np.zeros(len(scene.rows.key), np.float32)
    if local is not None:
        start = score_rows(local, features)
        kept, rows, features, _ = second_pass(scene, features, rows.softmax(start))
        start = start[kept]
    chosen = np.flatnonzero(gold != UNLABELLED)
    bounds, places = select(rows.bounds, chosen, len(rows.key))
    features = features.take(places)
    return {
        "rows": np.diff(bounds),
        "gold": _gold_rows(rows, gold)[chosen],
        "feature": Ragged(features.bounds, features.feature),
        "value": features.value,
        "start": start[places],
    }


def join_examples(paths: Sequence[Path], chosen: Sequence[Longs]) -> Lists:
    """The chosen mentions of each file's `ranking`. One file is mapped at a time."""
    room = 0
    for path, mentions in zip(paths, chosen, strict=True):
        table = load(path, "ranking")
        room += np.diff(table["feature"].bounds[bounds_of(table["rows"])])[mentions].sum()
    feature, value, pieces, filled = np.empty(room, np.uint16), np.empty(room, np.float32), [], 0
    for path, mentions in zip(paths, chosen, strict=True):
        table = load(path, "ranking")
        places = select(bounds_of(table["rows"]), mentions, len(table["start"])).values
        taken = SparseFeatures(table["feature"].bounds, table["feature"].values, table["value"]).take(places)
        part = slice(filled, filled := filled + len(taken.value))
        feature[part], value[part] = taken.feature, taken.value
        piece = {"start": table["start"][places], "features": np.diff(taken.bounds).astype(np.uint8)}
        pieces.append(piece | {name: table[name][mentions] for name in ("rows", "gold")})
    table = concatenate(pieces)
    features = SparseFeatures(bounds_of(table["features"]), feature, value)
    return Lists(bounds_of(table["rows"]), features, table["start"], table["gold"])


def marked_mentions(batch: Batch, corpus: Corpus, lists: Ragged | None = None) -> Mentions:
    return mentions_at(batch, corpus.document, corpus.start, corpus.end, lists)._replace(kind=corpus.mention_kind)


def _variations(lexicon: Lexicon, batch: Batch, corpus: Corpus) -> Iterator[tuple[Batch, Mentions, Longs]]:
    """The documents, then some of their sentences alone; each without and with the mentions' own candidates."""
    sentences = _some_sentences(batch, corpus)
    # Without real unknown names beside them, misspellings would teach that every near match is right.
    if corpus.kind == WIKI_PAGE and (corpus.entity == NIL).sum() > _ENOUGH_NILS * len(corpus.entity):
        sentences = with_misspellings(sentences)
    for varied in (corpus, sentences):
        if not len(varied.start):
            continue
        texts = batch if varied is corpus else Batch(lexicon, varied.texts, varied.fields, varied.year)
        yield texts, marked_mentions(texts, varied), varied.entity
        if len(varied.candidates.values):
            listed = marked_mentions(texts, varied, varied.candidates)
            yield texts, listed, np.where(listed.has_list, varied.entity, UNLABELLED)


def _some_sentences(batch: Batch, corpus: Corpus) -> Corpus:
    """Sentences as documents of their own: users link short texts too, whatever they trained on."""
    tokens, opening = batch.tokens, AFTER_STOP | AFTER_SPACE
    _, first, stop = token_spans(tokens, corpus.document, corpus.start, corpus.end)
    cut = (tokens.gap & opening == opening) & (tokens.shape == CAPITALISED)
    cut &= ~covered(np.minimum(first + 1, stop), stop, len(cut))
    bounds = distinct(np.append(corpus.texts.bounds, tokens.start[cut]))
    sentence = np.searchsorted(bounds, corpus.start, side="right") - 1
    chosen = np.flatnonzero((draws(bounds[sentence], 0) < _SHARE_OF_SENTENCES) & (corpus.end <= bounds[sentence + 1]))
    chosen = chosen[np.argsort(sentence[chosen], kind="stable")]
    kept, example, document = np.unique(sentence[chosen], return_index=True, return_inverse=True)
    new_bounds, characters = take(Ragged(bounds, corpus.texts.characters), kept)
    shift, whole = (new_bounds[:-1] - bounds[kept])[document], corpus.document[chosen[example]]
    return corpus._replace(
        texts=Texts(characters, new_bounds),
        document=document,
        start=corpus.start[chosen] + shift,
        end=corpus.end[chosen] + shift,
        **{
            name: take(getattr(corpus, name), whole)
            for name in ("key", "subject", "fields", "related", "year", "marked")
        },
        **{name: take(getattr(corpus, name), chosen) for name in ("entity", "candidates", "mention_kind")},
    )


def _gold_rows(rows: Rows, gold: Longs) -> Longs:
    """Each mention's right row, counted within it. MISSED is the last but one."""
    row = rows.find(np.arange(len(gold)), gold)
    return np.where(row >= 0, row, rows.bounds[1:] - 2) - rows.bounds[:-1]


def detection_labels(batch: Batch, corpus: Corpus, lattice: Lattice) -> Ints:
    """Annotated documents are taken to mark every mention. Wiki pages need more care."""
    tokens = batch.tokens
    _, first, stop = token_spans(tokens, corpus.document, corpus.start, corpus.end)
    labels = np.full(len(tokens.start), OUTSIDE, np.int32)
    if corpus.kind == WIKI_PAGE:
        first, stop = _complete_links(batch, lattice, first, stop, labels)
    labels[covered(first, stop, len(labels))] = UNSURE
    # Only a span that the detector could propose is demanded of it.
    overlaps = bounds_of(covered(first, stop, len(labels), 2))
    breaks = bounds_of(tokens.gap & AFTER_PARAGRAPH != 0)
    short = (first < stop) & (stop - first <= LONGEST)
    first, stop = first[short], stop[short]
    plain = (overlaps[stop] == overlaps[first]) & (breaks[stop] == breaks[first + 1])
    labels[covered(first[plain], stop[plain], len(labels))] = CONTINUES
    labels[first[plain]] = (stop - first)[plain]
    return labels


def _complete_links(batch: Batch, lattice: Lattice, first: Longs, stop: Longs, labels: Ints) -> tuple[Longs, Longs]:
    """A wiki links a name once a page at most, and links everyday words, which nobody wants proposed.

    So its mentions are its links, less those words, plus the repeats of linked names. Whatever else looks like a name
    is marked UNSURE in `labels`.
    """
    matches, hints, count = batch.matches, lattice.hints, len(labels)
    name_like = np.append(lattice.name_like != NO_NAME, False)
    named = name_like[hints.first] & name_like[hints.first + hints.length - 1] & (hints.score > 0)
    labels[name_like[:-1] | covered(hints.first[named], (hints.first + hints.length)[named], count)] = UNSURE

    use = (np.searchsorted(batch.tokens.bounds, matches.first, side="right") << 32) + matches.alias
    linked = look_up(np.sort(first << 32 | stop), matches.first.astype(np.int64) << 32 | matches.stop) >= 0
    repeats = np.flatnonzero(~linked & (look_up(distinct(use[linked]), use) >= 0))
    first, stop = np.append(first, matches.first[repeats]), np.append(stop, matches.stop[repeats])
    is_link = np.arange(len(first)) < len(first) - len(repeats)
    wanted = (stop - first != 1) | ~is_everyday_word(batch, np.minimum(first, count - 1))
    labels[covered(first[wanted], stop[wanted], count)] = UNSURE
    in_links = bounds_of(covered(first[is_link], stop[is_link], count))
    alone = name_like[first] & ~name_like[first - 1] & ~name_like[stop] & (in_links[stop] == in_links[first])
    return first[wanted & (is_link | alone)], stop[wanted & (is_link | alone)]
