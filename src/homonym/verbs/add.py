"""Change a model's entities without retraining."""

from collections.abc import Mapping

from homonym.errors import SettingsError
from homonym.formats.documents import Inputs, ReadOptions, each_input
from homonym.formats.entities import read_entities, with_id_column
from homonym.formats.jsonl import write_lines
from homonym.formats.writers import output_format
from homonym.kb.knowledge import Knowledge
from homonym.linking.lexicon import Lexicon
from homonym.model.edits import read_journal, record_edits
from homonym.model.format import MODEL, open_tables
from homonym.model.model import Model, load
from homonym.model.overlay import OVERLAY, build_overlay
from homonym.storage.files import PathLike, open_output, refuse_to_overwrite
from homonym.storage.store import locked, open_store, update_store
from homonym.storage.tables import flatten


def add(
    model: PathLike | Model,
    entities: Inputs = (),
    *,
    export: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    options: ReadOptions | None = None,
) -> Model:
    """Add, correct, merge and remove entities, all or nothing, and return the changed model.

    A record is an entity, `{"id", "merge_into"}` or `{"id", "remove": True}`. `export` is a file to write all the
    model's edits to; adding that file to a retrained model makes them again.
    """
    folder, inputs = load(model).folder, list(each_input(entities))
    if not inputs and export is None:
        raise SettingsError("There is nothing to do. Give --entities FILE to add, or --export FILE.")
    if export is not None and output_format(export) != "jsonl":  # a table would not keep every value as it is
        raise SettingsError(f"--export writes JSON Lines, so {export} is the wrong name for it. End it in .jsonl.")
    refuse_to_overwrite(export, [*inputs, folder])
    edits = list(read_entities(inputs, options, with_id_column(columns, options), edits=True))
    with locked(folder):
        stored = open_store(folder, MODEL)
        stored.verify("journal.")  # or a damaged one would be stored again, under a fresh checksum
        with stored.reading():
            journal, trained = read_journal(stored.arrays), Knowledge(open_tables(stored))
            record_edits(journal, Lexicon(trained), edits)
            arrays = flatten(build_overlay(journal, trained)) if edits else {}
        if export is not None:
            with open_output(export) as stream:
                write_lines(journal.values(), stream)
        if edits:
            kept = {name: array for name, array in stored.arrays.items() if not name.startswith(OVERLAY)}
            update_store(stored, MODEL, stored.metadata | {"edits": len(journal)}, kept | arrays)
    return Model(folder)
