"""What a user may have to say about input files."""

import codecs
from dataclasses import dataclass, field

from homonym.errors import SettingsError
from homonym.storage.files import PathLike

TABLE_FORMATS = ("csv", "tsv", "xlsx", "parquet")
INPUT_FORMATS = (
    *("jsonl", "text", "lines", *TABLE_FORMATS),
    *("pdf", "docx", "html", "eml", "mbox", "zip"),
    *("aida", "wned", "nif", "pubtator", "brat", "docbin", "mediawiki", "tei"),
)
OFFSET_UNITS = ("code-points", "utf-16", "utf-8")
TEI_NAMES = ("keep", "relink", "ignore")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read input files. Whatever is left at None is detected."""

    skip_bad: PathLike | None = None  # the file that bad records are set aside in
    input_format: str | None = None  # of documents
    text_column: str | None = None
    id_column: str | None = None  # of documents
    encoding: str | None = None
    delimiter: str | None = None  # between the cells of a row
    list_separator: str | None = None  # between the aliases or links in one cell
    offsets: str = "code-points"
    tei_names: str = "keep"  # what becomes of the names that a TEI file has marked

    # All reads with these options share one `skip_bad` file, and a file that is read twice adds to it once.
    _set_aside: set[int] = field(default_factory=set, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.input_format is not None:
            check_choice("--input-format", self.input_format, INPUT_FORMATS)
        check_choice("--offsets", self.offsets, OFFSET_UNITS)
        check_choice("--tei-names", self.tei_names, TEI_NAMES)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError) as error:
                raise SettingsError(
                    f"--encoding {self.encoding} is not known. Use a name such as utf-8, utf-16, cp1252 or shift_jis."
                ) from error
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise SettingsError(f"--delimiter {self.delimiter!r} cannot separate cells. Give one character, or tab.")
        if self.list_separator == "":
            raise SettingsError("--list-separator is empty. Give what stands between two aliases, such as '|'.")

    def _for_own_output(self) -> "ReadOptions":
        """For a file that homonym wrote: nothing needs saying, but its bad records go to the same place."""
        options = ReadOptions(skip_bad=self.skip_bad)
        object.__setattr__(options, "_set_aside", self._set_aside)
        return options


def check_choice(flag: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise SettingsError(f"{flag} {value} is not known. Choose from {', '.join(choices)}.")
