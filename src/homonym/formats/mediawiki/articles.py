"""A dump's articles as documents, whose mentions are their links."""

import contextlib
import functools
import sqlite3
from collections.abc import Iterator

from homonym.errors import HomonymError
from homonym.formats.mediawiki.dump import read_pages
from homonym.formats.mediawiki.site import has_disambiguation_suffix
from homonym.records import Document
from homonym.runtime.progress import say
from homonym.storage.files import PathLike

_CACHED_TITLES = 200_000


def resolve_documents(path: PathLike) -> Iterator[Document]:
    """Stream the articles, with each link's entity after redirects. The dump is read twice.

    Disambiguation pages are left out. Links to them, out of the articles or into a loop are not mentions.
    """
    # A large wiki has millions of redirects. A database without a name spills to a temporary file.
    with contextlib.closing(sqlite3.connect("", check_same_thread=False)) as database:
        try:
            yield from _resolve(path, database)
        except sqlite3.OperationalError as error:
            raise HomonymError(
                f"The redirects of {path} cannot be stored: {error}. Set TMPDIR to a folder with free space."
            ) from error


def _resolve(path: PathLike, database: sqlite3.Connection) -> Iterator[Document]:
    database.execute("CREATE TABLE redirects (title TEXT PRIMARY KEY, target TEXT) WITHOUT ROWID")
    # A disambiguation page leads nowhere.
    rows = ((p.title, p.redirect) for p in read_pages(path) if p.redirect is not None or p.disambiguation)
    database.executemany("REPLACE INTO redirects VALUES (?, ?)", rows)
    (left_out,) = database.execute("SELECT count(*) FROM redirects WHERE target IS NULL").fetchone()
    if left_out:
        say(f"Pages left out as disambiguation pages or lists of name bearers: {left_out:,}.")
    entity_of = functools.lru_cache(_CACHED_TITLES)(functools.partial(_follow, database))
    for page in read_pages(path):
        if page.redirect is None and not page.disambiguation:
            mentions = [
                {"start": start, "end": end, "entity": entity}
                for start, end, target in page.links
                if (entity := entity_of(target))
            ]
            yield {"id": page.title, "text": page.text, "mentions": mentions}


def _follow(database: sqlite3.Connection, title: str | None) -> str | None:
    """The article that a title finally leads to, if any. A chain is shortened, so that it is followed once."""
    chain: set[str] = set()
    while title and (row := database.execute("SELECT target FROM redirects WHERE title = ?", (title,)).fetchone()):
        chain.add(title)
        title = None if row[0] in chain else row[0]
    if len(chain) > 1:
        database.executemany("UPDATE redirects SET target = ? WHERE title = ?", ((title, each) for each in chain))
    return None if title is None or has_disambiguation_suffix(title) else title
