"""Match a column of a table to a model's entities, or group its duplicates."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from homonym.errors import SettingsError
from homonym.formats.documents import Inputs, ReadOptions
from homonym.formats.inputs import paths_among
from homonym.formats.rejects import counted, remark, warn
from homonym.formats.rows import Cells, UserTable, as_records, open_table, row_format, write_rows
from homonym.matching.duplicates import group_names
from homonym.matching.matcher import Matcher, Rows
from homonym.model.model import Model, load
from homonym.reviewing.rows import RowDecisions
from homonym.reviewing.runs import read_rules
from homonym.runtime.executor import Executor, open_executor
from homonym.runtime.progress import progress
from homonym.storage.files import PathLike, refuse_to_overwrite

_ADDED = {"entity": str, "entity_name": str, "score": float}
_ROWS_SAMPLED = 4096


def match(
    model: PathLike | Model | None,
    table: Inputs,
    output: PathLike | None = None,
    *,
    column: str | Sequence[str],
    decisions: Inputs | None = None,
    threshold: float = 0.5,
    format: str | None = None,
    options: ReadOptions | None = None,
    workers: int | None = None,
) -> list[dict[str, Any]]:
    """Give each row of a file, a DataFrame or a list of dicts its `entity`, `entity_name` and `score`.

    `column` holds the names; several are joined. With None for a model, the entities are the groups of duplicates.
    With an `output` (`-` is standard output) the rows are streamed to it, and the result is empty.
    """
    wanted = [str(column)] if isinstance(column, str | int) else list(map(str, column))
    if not wanted:
        raise SettingsError("--column must name the column that holds the names.")
    if not 0 <= threshold <= 1:
        raise SettingsError(f"--threshold is a probability, from 0 to 1; found {threshold}.")
    format, opened = row_format(output, format), None if model is None else load(model)
    refuse_to_overwrite(output, [table, *paths_among(decisions), opened and opened.folder])
    if opened:
        opened._open_encoder()
    decided = None if decisions is None else RowDecisions(read_rules(decisions), opened, threshold)
    with (
        open_executor(workers) as executor,
        open_table(table, wanted, options or ReadOptions(), in_memory=output is None) as given,
    ):
        header = [*given.header, *_added_columns(given.header)]
        how = given, threshold, decided, executor
        rows = _grouped(*how) if opened is None else _matched(opened, *how)
        if output is None:
            return list(as_records(header, rows))
        write_rows(header, [*given.types(), *_ADDED.values()], rows, output, format)
    return []


def _matched(
    model: Model, table: UserTable, threshold: float, decided: RowDecisions | None, executor: Executor
) -> Iterator[Cells]:
    if not table.size:
        return
    others = [column for column in range(len(table.header)) if column not in table.chosen]

    def rows_of(batch: list[Cells]) -> Rows:
        return Rows(_names(table, batch), [[_text(row[column]) for row in batch] for column in others])

    def answered(batch: list[Cells]) -> list[Cells]:
        rows = rows_of(batch)
        answers: Iterable[Sequence[object]] = matcher.match(rows, threshold)
        answers = map(decided.answer, rows.names, answers) if decided else answers
        return [[*row, *answer] for row, answer in zip(batch, answers, strict=True)]

    linked = 0
    with model._stored.reading():
        with progress("Indexing the names", model._lexicon.size) as advance:
            matcher = Matcher(model._lexicon, model._link, advance)
        every = itertools.chain.from_iterable(table.batches())
        trust = matcher.learn(rows_of(list(itertools.islice(every, 0, None, -(-table.size // _ROWS_SAMPLED)))))
    with progress("Matching", table.size) as advance:
        for batch in executor.map(answered, table.batches()):
            linked += sum(row[-3] is not None for row in batch)
            yield from batch
            advance(len(batch))
    helpful = [table.header[column] for column, each in zip(others, trust, strict=True) if each.is_helpful]
    agreeing = f" These columns agree with the entities too: {', '.join(map(repr, helpful))}." if helpful else ""
    remark(f"Matched {linked:,} of {counted(table.size, 'row')}.{agreeing}")


def _grouped(table: UserTable, threshold: float, decided: RowDecisions | None, executor: Executor) -> Iterator[Cells]:
    counts = Counter(name for batch in table.batches() for name in _names(table, batch) if name)
    with progress("Grouping", len(counts)) as advance:
        groups: Mapping[str, Sequence[object]] = group_names(counts, threshold, executor, advance)
    groups = decided.adopt(groups) if decided else groups
    with progress("Writing", table.size) as advance:
        for batch in table.batches():
            for row, name in zip(batch, _names(table, batch), strict=True):
                yield [*row, *groups.get(name, (None, None, None))]
            advance(len(batch))
    remark(f"Found {counted(len({each[0] for each in groups.values()}), 'group')} in {counted(table.size, 'row')}.")


def _names(table: UserTable, batch: list[Cells]) -> list[str]:
    return [" ".join(" ".join([_text(row[column]) for column in table.chosen]).split()) for row in batch]


def _text(cell: object) -> str:
    """Spreadsheets and pandas turn 12 into 12.0, and an empty cell into NaN."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def _added_columns(header: Sequence[str]) -> list[str]:
    """The user's own columns keep their headings."""
    taken = set(header)
    added = []
    for name in _ADDED:
        added.append(next(f for n in itertools.count(1) if (f := f"{name}_{n}" if n > 1 else name) not in taken))
        if added[-1] != name:
            warn(f"The table has a column {name!r} already, so the new one is {added[-1]!r}.")
    return added
