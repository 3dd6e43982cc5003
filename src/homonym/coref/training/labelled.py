"""Fitting the factor weights to the user's labelled documents."""

import numpy as np

from homonym.coref.mentions.spans import open_mentions
from homonym.coref.scoring.factors import Weights
from homonym.coref.spool import Spool
from homonym.coref.training.fitting import adapt, labelled_collection
from homonym.errors import InputError
from homonym.formats.documents import Inputs, ReadOptions, read_located
from homonym.runtime.progress import progress
from homonym.runtime.threads import Threads
from homonym.runtime.workspace import Workspace


def learn(
    start: Weights, labelled: Inputs, paths: list[object], options: ReadOptions | None, space: Workspace
) -> Weights:
    """A label is a mention's `cluster`. Where there are none at all, it is its `entity`."""
    documents = [item.record for item in read_located(labelled, options)]
    mentions = [mention for document in documents for mention in document.get("mentions") or ()]
    if all(mention.get("cluster") is None for mention in mentions):
        documents = [
            d | {"mentions": [m | {"entity": None, "cluster": m.get("entity")} for m in d.get("mentions") or ()]}
            for d in documents
        ]
    documents = [document for document in documents if document.get("mentions")]
    labels = [mention.get("cluster") for document in documents for mention in open_mentions(document)]
    numbers = {label: n for n, label in enumerate(dict.fromkeys(repr(label) for label in labels if label is not None))}
    truth = np.array([numbers.get(repr(label), -1) for label in labels], np.int64)
    if (truth >= 0).sum() < 2:
        source = ", ".join(map(str, paths)) or "--learn-from"
        raise InputError(f'{source}: fewer than two mentions have a "cluster" or an "entity". Give labelled documents.')
    if space.executor.remote:  # the fit runs in this process, and looks at every pair that is scored
        space = Workspace(Threads(1), space.folder)
    with progress("Learning"):
        return adapt(start, labelled_collection(Spool(space, in_memory=True).read(documents), truth, space), space)
