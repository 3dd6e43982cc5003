"""The start of a run that links, with or without decisions."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from homonym.formats.documents import Inputs, ReadOptions
from homonym.linking.linker import Request
from homonym.linking.runs.batches import Linker
from homonym.model.handle import Handle
from homonym.model.model import Model

if TYPE_CHECKING:
    from homonym.reviewing.rules import Rules


class Run(NamedTuple):
    linker: Linker
    inputs: Inputs
    options: ReadOptions | None
    rules: "Rules | None" = None


@contextlib.contextmanager
def deciding(
    model: Model, decisions: Inputs | None, inputs: Inputs, options: ReadOptions | None, request: Request
) -> Iterator[Run]:
    if decisions is None:
        yield Run(Handle(model), inputs, options)
        return
    from homonym.reviewing.decisions import read_decisions
    from homonym.reviewing.runs import linker_for, read_ahead

    with read_ahead(read_decisions(decisions), inputs, options) as reading:
        yield Run(linker_for(model, reading, request), reading.inputs, reading.options, reading.rules)
