"""Make a Person-X test set from any corpus."""

from collections.abc import Sequence

from homonym.coref.mentions.personx import frequent_names, hidden_windows, shuffled_sample
from homonym.errors import SettingsError
from homonym.formats.documents import Inputs, ReadOptions, each_input, read, write
from homonym.formats.inputs import paths_among
from homonym.formats.results import Results
from homonym.storage.files import PathLike, refuse_to_overwrite


def hide_names(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    names: int | Sequence[str] = 50,
    mentions: int | None = 25_000,
    window: int = 300,
    seed: int = 0,
    format: str | None = None,
    options: ReadOptions | None = None,
) -> Results:
    """A document for each use of a name, in which the name is `X` and the mention's `cluster` is the name.

    `names` lists them, or says how many of the most frequent to take. At most `mentions` are kept, at random.
    """
    sources = list(each_input(inputs))
    refuse_to_overwrite(output, paths_among(sources))
    if window < 1 or (mentions is not None and mentions < 1) or (isinstance(names, int) and names < 1):
        raise SettingsError("The number of names to hide, of mentions and of characters must each be at least 1.")
    if isinstance(names, int):
        if any(str(source) == "-" for source in sources if not isinstance(source, dict)):
            sources = list(read(sources, options=options))  # a pipe cannot be read twice
        names = frequent_names(read(sources, options=options), names)
    listed = [names] if isinstance(names, str) else names
    documents = shuffled_sample(hidden_windows(read(sources, options=options), listed, window), mentions, seed)
    if output is None:
        return Results(documents)
    write(documents, output, format=format)
    return Results()
