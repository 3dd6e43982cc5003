"""What a run warns of at its end: the files that it left out or was unsure of, and ids that several documents have."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from homonym.formats.rejects import counted, warn
from homonym.storage.files import scratch_error

if TYPE_CHECKING:
    import sqlite3

_NAMED = 20
_CAUSES = 100
_IDS_HELD = 20_000


class FileNotes:
    """Files by what there is to say of them, so that a thousand photos do not hide one encrypted report."""

    def __init__(self) -> None:
        self.by_cause: dict[str, Any] = {}  # how many, and the first names

    def add(self, cause: str, names: Sequence[str], count: int = 1) -> None:
        if cause not in self.by_cause and len(self.by_cause) >= _CAUSES:
            cause = "cannot be read. With --skip-bad FILE, each cause is written there."
        before, named = self.by_cause.get(cause, (0, []))
        self.by_cause[cause] = before + count, [*named, *names][:_NAMED]

    def add_all(self, by_cause: dict[str, Any]) -> None:
        for cause, (count, names) in by_cause.items():
            self.add(cause, names, count)

    def messages(self) -> list[str]:
        return [
            f"{names[0]}: {cause}"
            if count == 1
            else f"{counted(count, 'file')} ({_listed(names, count)}). Each: {cause}"
            for cause, (count, names) in self.by_cause.items()
        ]


class DocumentIds:
    """There may be more than memory holds. A database without a name spills to a temporary file."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._database: sqlite3.Connection | None = None

    def add(self, ids: Iterable[str]) -> None:
        self._held += ids
        if len(self._held) >= _IDS_HELD:
            with _in_scratch_space():
                self._store()

    def warn_of_duplicates(self) -> None:
        if self._database is None and len(set(self._held)) == len(self._held):
            return
        with _in_scratch_space(), contextlib.closing(self._store()) as database:
            rows = database.execute("SELECT id FROM ids GROUP BY id HAVING count(*) > 1")
            named = [repr(identifier.decode(errors="replace")[:80]) for (identifier,) in rows.fetchmany(_NAMED)]
            count = len(named) + sum(1 for _ in rows)
        if count:
            warn(
                f"Found {counted(count, 'duplicate document id')}: {_listed(named, count)}. All the documents are "
                "read, but results cannot tell those with one id apart. Give each its own id."
            )

    def _store(self) -> "sqlite3.Connection":
        import sqlite3  # a short run starts faster without it

        if self._database is None:
            self._database = sqlite3.connect("", check_same_thread=False)
            self._database.text_factory = bytes
            self._database.execute("CREATE TABLE ids (id)")
        self._database.execute("INSERT INTO ids SELECT value FROM json_each(?)", [json.dumps(self._held)])
        self._held.clear()
        return self._database


@contextlib.contextmanager
def _in_scratch_space() -> Iterator[None]:
    import sqlite3

    try:
        yield
    except sqlite3.OperationalError as error:
        raise scratch_error(error) from error


def _listed(names: Sequence[str], count: int) -> str:
    return "; ".join(names) + (f"; and {count - len(names):,} more" if count > len(names) else "")
