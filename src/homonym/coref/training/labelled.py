"""Fitting the factor and the name finder to the user's labelled documents."""

import numpy as np

from homonym.coref.blocking.collection import with_meanings
from homonym.coref.encoding import Run, encode
from homonym.coref.mentions.spans import open_mentions
from homonym.coref.scoring.factors import Weights
from homonym.coref.spool import BATCH_CHARACTERS, Spool
from homonym.coref.training.fitting import Labelled, adapt, labelled_collection
from homonym.errors import InputError
from homonym.formats.batches.chunks import in_batches
from homonym.formats.documents import Inputs, ReadOptions, read_located
from homonym.kernels.compiled import Longs
from homonym.meaning.encoder import Encoder
from homonym.names.finding.documents import learn_names
from homonym.records import PARTLY_MARKED, Document, Located, without_guesses
from homonym.runtime.progress import progress
from homonym.runtime.threads import Threads
from homonym.runtime.workspace import Workspace


def learn(
    start: Weights,
    labelled: Inputs,
    paths: list[object],
    options: ReadOptions | None,
    encoder: Encoder | None,
    space: Workspace,
) -> Weights:
    """The finder learns from spans and types, and the factor from labels.

    A label is a mention's `cluster`. Where no mention outside the KB has one, it is its `entity`.
    """
    marked = [
        Located(place, without_guesses(document))
        for place, document in read_located(labelled, options)
        if document.get("mentions") is not None
    ]
    documents, truth = _with_labels(
        [item.record | {PARTLY_MARKED: False} for item in marked if item.record["mentions"]]
    )
    has_labels = (truth >= 0).sum() > 1
    if not has_labels and not any(mention.get("type") for document in documents for mention in document["mentions"]):
        raise InputError(
            f'{", ".join(map(str, paths)) or "--learn-from"}: fewer than two mentions have a "cluster" or an "entity", '
            'and none has a "type". Give labelled documents.'
        )
    if space.executor.remote:  # the fit runs in this process, and looks at every pair that is scored
        space = Workspace(Threads(1), space.folder)
    with progress("Learning"):
        batches = in_batches(marked, lambda document: len(document["text"]), BATCH_CHARACTERS)
        weights = start._replace(finder=learn_names([item.record for item in batch] for batch in batches))
        if not has_labels:
            return weights
        spool = Spool(space, in_memory=True)
        corpus = spool.read(documents, adaptation=weights.finder)
        indexed = labelled_collection(corpus, truth, space).indexed
    if encoder is not None:
        encoded = encode(encoder, weights.bearers, indexed, corpus.mentions, Run(spool.sources()), space)
        indexed = with_meanings(indexed, encoded, corpus.mentions, space)
    with progress("Learning"):
        return adapt(weights, Labelled(indexed, truth), space)


def _with_labels(documents: list[Document]) -> tuple[list[Document], Longs]:
    if all(mention.get("cluster") is None for document in documents for mention in open_mentions(document)):
        documents = [
            d | {"mentions": [m | {"entity": None, "cluster": m.get("entity")} for m in d["mentions"]]}
            for d in documents
        ]
    labels = [mention.get("cluster") for document in documents for mention in open_mentions(document)]
    numbers = {label: n for n, label in enumerate(dict.fromkeys(repr(label) for label in labels if label is not None))}
    return documents, np.array([numbers.get(repr(label), -1) for label in labels], np.int64)
