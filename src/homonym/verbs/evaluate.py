"""Score predictions against gold labels."""

import os
from typing import TYPE_CHECKING, Any

from homonym.errors import InputError, SettingsError
from homonym.formats.documents import Inputs, ReadOptions, read_located
from homonym.formats.predictions import read_predictions
from homonym.metrics import bootstrap
from homonym.metrics.answers import Answers, check_ids, collect, rename_entities
from homonym.metrics.linking import add_up, count_documents, linking_figures
from homonym.storage.files import PathLike

if TYPE_CHECKING:
    from homonym.model.model import Model


def evaluate(
    gold: Inputs,
    predicted: Inputs,
    *,
    model: "PathLike | Model | None" = None,
    nil: bool = False,
    intervals: bool = False,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> dict[str, Any]:
    """The linking figures if the gold has entities, and the clustering figures if either side has clusters.

    `model` resolves redirects in the ids of both sides. `nil` gives only the clustering figures of the gold NIL
    mentions. `intervals` adds 95% intervals of the linking figures, by a bootstrap over documents. `options` say how to
    read the gold; only their `skip_bad` also applies to the prediction.
    """
    gold_name, predicted_name = _name(gold, "the gold input"), _name(predicted, "the prediction")
    truths = collect(read_located(gold, options))
    answers = collect(read_predictions(predicted, options and options._for_own_output()), is_prediction=True)
    check_ids(truths, answers, gold_name, predicted_name)
    if not _has_entities(truths) and not _has_clusters(truths):
        raise InputError(
            f'{gold_name}: no mention has an "entity" or a "cluster", so there is nothing to score against.\n'
            "Give the labelled file first, then the prediction."
        )
    if isinstance(model, str | os.PathLike):
        from homonym.model.model import load

        model = load(model)
    if model is not None:
        rename_entities(truths, model._canonical)
        rename_entities(answers, model._canonical)

    figures: dict[str, Any] = {}
    if _has_entities(truths) and not nil:
        documents = count_documents(truths, answers)
        figures = linking_figures(add_up(documents))
        if intervals:
            figures["intervals"] = bootstrap.intervals(documents, linking_figures, seed)
            del figures["intervals"]["mentions"]
    elif intervals:
        raise SettingsError("--intervals applies to linking figures, and none are reported here. Leave it out.")
    if nil or _has_clusters(truths) or _has_clusters(answers):
        from homonym.metrics.clustering import clustering_figures

        clustering = clustering_figures(truths, answers, nil=nil)
        if figures:  # unlabelled mentions count in clustering alone
            figures["clustered_mentions"] = clustering.pop("mentions")
        figures |= clustering
    return figures


def _name(inputs: Inputs, otherwise: str) -> str:
    return str(inputs) if isinstance(inputs, str | os.PathLike) else otherwise


def _has_entities(answers: Answers) -> bool:
    return any(answer.has_entity for found in answers.values() for answer in found)


def _has_clusters(answers: Answers) -> bool:
    return any(answer.cluster is not None for found in answers.values() for answer in found)
