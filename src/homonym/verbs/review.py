"""The questions that are most worth a person's time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from homonym.errors import SettingsError
from homonym.formats.documents import Inputs, ReadOptions, read
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.formats.rejects import listener
from homonym.meaning.files import Identity, check_same, read_encoder
from homonym.model.model import Model, load
from homonym.records import Document
from homonym.reviewing.decisions import read_decisions
from homonym.reviewing.session import Session
from homonym.runtime.executor import open_executor
from homonym.storage.files import PathLike


def review(
    model: PathLike | Model | None,
    inputs: Inputs,
    *,
    decisions: PathLike,
    questions: int,
    options: ReadOptions | None = None,
    workers: int | None = None,
    encoder: PathLike | None = None,
) -> list[dict[str, Any]]:
    """The most useful open questions. With an `entity` added, each is a line for the `decisions` file.

    With None for a model, the questions are about clusters, and an `encoder` helps to make them. A model uses its own.
    """
    if questions < 1:
        raise SettingsError(f"--questions must be at least 1; found {questions}.")
    session = open_session(
        model, inputs, decisions, options=options, workers=workers, clusters=model is None, encoder=encoder
    )
    return session.questions(questions)


def open_session(
    model: PathLike | Model | None,
    inputs: Inputs,
    decisions: PathLike,
    *,
    options: ReadOptions | None = None,
    workers: int | None = None,
    clusters: bool = True,
    encoder: PathLike | None = None,
) -> Session:
    """Link and cluster the documents, which are held in memory, and warn of stale and conflicting decisions."""
    opened, inputs = None if model is None else load(model), with_paths_listed(inputs)
    for path in [*paths_among(inputs), *([opened.folder] if opened else ())]:
        if Path(decisions).resolve().is_relative_to(Path(path).resolve()):
            raise SettingsError(f"--decisions {decisions} would be read as part of {path}. Keep it somewhere else.")
    if Path(decisions).exists():
        silenced = listener.set(lambda *_: None)  # the session's reading has the same to say
        try:
            read_decisions(decisions)  # a fault in it shows before the long work
        finally:
            listener.reset(silenced)
    chosen: Any = encoder if opened is None else _encoder_of(opened, encoder)

    def cluster(documents: Sequence[Document]) -> Sequence[Document]:
        from homonym.verbs.cluster import cluster

        return cluster(documents, workers=workers, encoder=chosen)

    documents = list(read(inputs, options=options))
    with open_executor(workers) as executor:
        session = Session(opened, documents, decisions, cluster if clusters else None, executor)
    session.report()
    return session


def _encoder_of(model: Model, given: PathLike | None) -> Identity | None:
    if given is not None:
        if model._encoder is None:
            raise SettingsError(
                f"{model.folder} was trained without an encoder. Leave --encoder out, or train it again with one."
            )
        check_same(model._encoder, read_encoder(given).identity, "Leave --encoder out: a model uses its own.")
    return model._encoder
