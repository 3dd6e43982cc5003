"""Say which mentions are the same entity, with no knowledge base."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from homonym.coref.clusters.answers import answer
from homonym.coref.clusters.constraints import add_requests, parse_requests, read_requests
from homonym.coref.clusters.describe import describe_clusters
from homonym.coref.encoding import Run, encode_run
from homonym.coref.mentions.corpus import vectors_of
from homonym.coref.scoring import factors
from homonym.coref.search.run import search
from homonym.coref.spool import Spool
from homonym.coref.state.earlier import recall
from homonym.coref.state.growth import update
from homonym.coref.state.settings import Choices, settle, settle_encoder, settle_weights, starting_weights, weights_of
from homonym.coref.state.stored import Kept, holding_state, new_state, read_whole, save_last_segment, save_state
from homonym.coref.training.labelled import learn
from homonym.formats.documents import Inputs, ReadOptions, each_input, output_format, total_size
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.formats.results import Results
from homonym.formats.writers import write_records
from homonym.reviewing.clustering import ClusterDecisions
from homonym.reviewing.decisions import read_decisions
from homonym.reviewing.runs import read_ahead
from homonym.runtime.executor import open_executor
from homonym.runtime.memory import largest_array, threads_within
from homonym.runtime.outputs import write_in_task
from homonym.runtime.pages import shedding
from homonym.runtime.progress import progress
from homonym.runtime.scratch import open_workspace
from homonym.runtime.workspace import Shared
from homonym.storage.files import PathLike
from homonym.verbs.checks import check_outputs, check_outside, check_task

_TASK_MEMORY = 150 * 10**6


class Clustering(Results):
    """The clustered documents, as a list, which is empty if they were written to `output`.

    `changes` tells which clusters of the state were merged, split or removed. `score` is the sum of cos - b under the
    poster's methods, and None under `full`.
    """

    changes: list[dict[str, Any]]
    score: float | None
    _describe: Callable[[], Iterable[dict[str, Any]]]

    @functools.cached_property
    def clusters(self) -> list[dict[str, Any]]:
        """Every cluster, the state's earlier ones too, the largest first: id, name, type, size, words and names."""
        clusters, self._describe = list(self._describe()), tuple
        return clusters


def cluster(
    inputs: Inputs | None = None,
    output: PathLike | None = None,
    *,
    clusters: PathLike | None = None,
    changes: PathLike | None = None,
    state: PathLike | None = None,
    constraints: Inputs | None = (),
    decisions: Inputs | None = None,
    withdraw: str | int | Iterable[str | int] | None = (),
    learn_from: Inputs | None = None,
    weights: PathLike | None = None,
    save_weights: PathLike | None = None,
    method: str | None = None,
    bias: float | None = None,
    proposals: int | None = None,
    time: float | None = None,
    tasks: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    work_dir: PathLike | None = None,
    memory: str | int | None = None,
    format: str | None = None,
    options: ReadOptions | None = None,
    explain: bool = False,
    encoder: PathLike | None = None,
) -> Clustering:
    """Write `cluster`, `cluster_score` and `type` on every mention that has no entity. docs/clustering.md has more.

    The inputs are read once. With an `output` (`-` is standard output), the documents are not held in memory.
    `clusters` and `changes` are files for the result's lists of those names. `encoder` is a sentence encoder's folder,
    or its name on the Hugging Face hub.
    """
    choices, largest = (
        Choices(method, None if bias is None else float(bias), tasks, seed, proposals, time),
        largest_array(memory),
    )
    withdrawn = [str(withdraw)] if isinstance(withdraw, str | int) else [str(document) for document in withdraw or ()]
    check_task(inputs, output, state, save_weights, withdrawn)
    check_outside(state, [output, clusters, changes, save_weights, work_dir])
    constraints = list(each_input(constraints or ()))
    inputs = with_paths_listed(() if inputs is None else inputs)
    learn_from = None if learn_from is None else with_paths_listed(learn_from)
    labelled: list[object] = [*paths_among(learn_from)]
    if output is not None:
        format = output_format(output, format)
    decided = decisions if isinstance(decisions, ClusterDecisions) else None  # from resolve
    sources = [*paths_among(inputs), *paths_among(None if decided else decisions), *labelled, *constraints, state]
    check_outputs([output, clusters, changes], save_weights, sources, weights, format)
    requests = parse_requests(read_requests(constraints))
    given = None if weights is None else factors.load_weights(weights)

    with contextlib.ExitStack() as stack:
        stack.enter_context(shedding(None if scheduler else memory))
        executor = stack.enter_context(open_executor(threads_within(memory, workers, _TASK_MEMORY), scheduler))
        kept = None if state is None else stack.enter_context(holding_state(state))
        weighted = any(option is not None for option in (learn_from, weights, save_weights))
        settings = settle(choices, kept and kept.settings, state, weighted)
        settings, opened = settle_encoder(settings, encoder, kept and state)
        given = given and starting_weights(settings, given, weights)
        space, checkpoint = stack.enter_context(open_workspace(executor, state or output, work_dir, largest))
        if learn_from is not None:
            given = learn(starting_weights(settings, given, weights), learn_from, labelled, options, opened, space)
        settings = settle_weights(settings, given, state, learned=learn_from is not None)
        if save_weights is not None:
            factors.save_weights(factors.weights_from_json(settings["weights"], state or ""), save_weights)

        if decisions is not None and decided is None:
            reading = stack.enter_context(read_ahead(read_decisions(decisions), inputs, options))
            reading.rules.report()
            inputs, options, decided = reading.inputs, reading.options, ClusterDecisions(reading.rules)
        spool, used = Spool(space, in_memory=output is None, editor=decided), weights_of(settings, state)
        with progress("Reading", total_size(inputs)) as advance:
            now = new_state(spool.read(inputs, options, advance, used and used.finder), settings, space)
        rows = doubtful = earlier = None
        if kept is not None:
            earlier = recall(kept, now, space, whole=bool(withdrawn or requests or decided))
            now, rows, doubtful = update(earlier.state, now, withdrawn, space)
        mentions = now.corpus.mentions
        if requests:
            now = now._replace(constraints=space.call(add_requests, now.constraints, requests, mentions))
        vectors, lengths, corpus = vectors_of(now.corpus, space, by_name=settings["method"] == "full")
        vocabulary = corpus.vocabularies[0].open()
        if state is None:
            corpus.bags.clear()
        now = now._replace(corpus=corpus)
        if opened and used:
            run = Run(spool.sources(), rows, now.encoded, checkpoint and checkpoint.parent)
            now = now._replace(encoded=encode_run(opened, used.bearers, mentions, (vectors, lengths), run, space))
        # A state does not keep the decisions' constraints: each run reads them from their file.
        labelled_by = decided and space.call(decided.constrain, now.constraints, mentions)
        bound = now._replace(constraints=labelled_by.constraints) if labelled_by else now
        found = search(bound, doubtful, vectors, lengths, choices, space, checkpoint)

        sizes = earlier and earlier.true_sizes(now, found.labels)
        ids, answers = answer(bound, found, rows, sizes, (vectors, lengths) if explain else None, space)
        if decided and labelled_by:
            ids, answers = space.call(decided.relabel, ids, labelled_by.label, mentions, answers, rows)
        verdicts = now.verdicts._replace(cluster=ids, confidence=found.confidence, best=found.best)
        settings = settings | {"bias": found.bias or settings["bias"]}
        final = now._replace(verdicts=verdicts, settings=settings, generation=now.generation + 1)
        changed, grown = earlier.outcome(now, final, space) if earlier else ([], None)

        # The outputs come first: if one fails, the state is as it was.
        result = Clustering(spool.labelled(answers) if output is None else ())
        result.score, result.changes = found.score, decided.rename(changed) if decided else changed
        result._describe = functools.partial(_describe, decided, ids, mentions, vectors, vocabulary)
        if grown is not None:
            result._describe = functools.partial(_describe_state, grown, work_dir, memory)
        if output is not None:
            spool.write(answers, output, format or "")
        if clusters is not None and grown is not None:
            grown.stored.verify()
            write_records(result._describe(), clusters)
        elif clusters is not None:
            shared = space.share((ids, mentions, vectors, vocabulary))
            write_in_task(executor, clusters, functools.partial(_write_clusters, decided, shared))
        if changes is not None:
            write_records(result.changes, changes)
        if grown is not None:
            save_last_segment(grown, final, space)
        elif state is not None:
            save_state(state, final, space)
        return result


def _describe(decided: ClusterDecisions | None, *clustering: Any) -> Iterable[dict[str, Any]]:
    return decided.describe(describe_clusters(*clustering)) if decided else describe_clusters(*clustering)


def _describe_state(kept: Kept, work_dir: PathLike | None, memory: str | int | None) -> Iterator[dict[str, Any]]:
    """After a run that read only an excerpt."""
    with open_executor(1) as executor, open_workspace(executor, None, work_dir, largest_array(memory)) as (space, _):
        whole = read_whole(kept, space)
        vectors, _, corpus = vectors_of(whole.corpus, space)
        yield from describe_clusters(whole.verdicts.cluster, corpus.mentions, vectors, corpus.vocabularies[0].open())


def _write_clusters(decided: ClusterDecisions | None, shared: Shared[tuple[Any, ...]], path: PathLike) -> None:
    write_records(_describe(decided, *shared.open()), path)
