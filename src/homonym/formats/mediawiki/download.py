"""Find a Wikimedia wiki's newest complete dump, and keep a checked copy in the cache folder."""

import datetime
import functools
import os
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from homonym.errors import HomonymWarning, InputError, SettingsError
from homonym.runtime.progress import say
from homonym.storage.files import write_atomically

DEFAULT_MIRROR = "https://dumps.wikimedia.org"

_WIKI_NAME = re.compile(r"[a-z][a-z0-9_]+(?:wiki(?:books|news|quote|source|versity|voyage)?|wiktionary)")
_LISTED_DATE = re.compile(r"""href=["'](?:[^"']*/)?(\d{4}-?\d\d-?\d\d)/?["']""")
# Names come from the server and go into a path, so they are plain.
_XML_FILE = re.compile(r"\w[\w.-]*\.xml[\w-]*\.bz2", re.ASCII)
_CHECKSUM_LINE = re.compile(r"^([0-9a-fA-F]{64}) [ *]?(?:\./)?(\S+)", re.MULTILINE)
# Multistream files come first, since workers can share them out.
_JOBS = ("articlesmultistreamdump", "articlesmultistreamdumprecombine", "articlesdump", "articlesdumprecombine")
_TABLE_JOB, _TABLE_FILE = "pagepropstable", re.compile(r"\w[\w.-]*-page_props\.sql\.gz", re.ASCII)
_FILE_LIST = "files.txt"

_FetchText = Callable[[str], str | None]


class _Run(NamedTuple):
    """One dump of one wiki, which may be unfinished. Runs sort from the least wanted to the most."""

    date: datetime.date
    legacy: bool  # the older layout holds articles alone, so it is the smaller download
    url: str


class _Checksums(msgspec.Struct):
    sha1: str = ""
    md5: str = ""


class _Job(msgspec.Struct):
    status: str = ""
    files: dict[str, _Checksums] = {}


class _Status(msgspec.Struct):
    jobs: dict[str, _Job]


def is_wiki_name(source: str) -> bool:
    """Whether a source is a name such as `simplewiki`, and no file or folder has that name."""
    return bool(_WIKI_NAME.fullmatch(source)) and not Path(source).exists()


def fetch_dump(name: str, *, mirror: str | None = None, date: str | None = None) -> list[Path]:
    """The files of the wiki's dump of `date`, or of its newest complete one. Only what the cache lacks is fetched.

    The last is its `page_props` table, if that can be had.
    """
    # Imported late: training on local files never pays for httpx.
    from homonym.formats.mediawiki.transfer import RemoteFile, UnreachableError, fetch_file, fetch_text, open_client

    if not _WIKI_NAME.fullmatch(name):
        raise SettingsError(f"{name} is not a wiki's name. Names look like simplewiki, dewiki or enwikinews.")
    mirror = (mirror or os.environ.get("HOMONYM_MIRROR") or DEFAULT_MIRROR).rstrip("/")
    if not re.match(r"https?://[^/]", mirror):
        raise SettingsError(f"The mirror must be an address that starts with https:// or http://; found {mirror}.")
    wanted = _parse_date(date) if date else None
    if date and not wanted:
        raise SettingsError(f"--date must be a day such as 2026-11-01 or 20261101; found {date}.")
    cache = _cache_folder() / name
    if wanted and (files := _cached(cache / wanted.isoformat())):
        return files
    with open_client() as client:
        fetch = functools.cache(functools.partial(fetch_text, client))
        try:
            run, checksums = _choose(fetch, mirror, name, wanted)
        except UnreachableError:
            held = [files for folder in sorted(cache.glob("*")) if (files := _cached(folder))]
            if wanted or not held:
                raise
            message = f"{mirror} cannot be reached, so the cached dump of {held[-1][0].parent.name} is used."
            warnings.warn(message, HomonymWarning, stacklevel=2)
            return held[-1]
        folder = cache / run.date.isoformat()
        names = [file.name for file in _cached(folder)]
        if not names:
            # In page order, so that p10 comes after p9.
            names = sorted(checksums, key=lambda file: [int(number) for number in re.findall(r"\d+", file)])
            for file in names:
                if not (folder / file).exists():
                    fetch_file(client, RemoteFile(run.url + file, *checksums[file]), folder / file)
        elif _TABLE_FILE.fullmatch(names[-1]):
            return [folder / file for file in names]
        try:
            url, file, checksum = _find_table(fetch, mirror, name, run.date)
            if not (folder / file).exists():
                fetch_file(client, RemoteFile(url + file, *checksum), folder / file)
            names.append(file)
        except InputError as error:
            say(f"Going on without a page_props table. {error}")
    with write_atomically(folder / _FILE_LIST) as stream:
        stream.write("\n".join(names).encode())
    return [folder / file for file in names]


def _cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "homonym" / "dumps"
    return Path(os.environ.get("HOMONYM_DUMPS") or home).expanduser()


def _cached(folder: Path) -> list[Path]:
    """The files of a dump that was fetched whole, or none."""
    listing = folder / _FILE_LIST
    files = [folder / name for name in listing.read_text().split()] if listing.is_file() else []
    return files if all(file.is_file() for file in files) else []


def _parse_date(text: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        return None


def _choose(
    fetch: _FetchText, mirror: str, name: str, wanted: datetime.date | None
) -> tuple[_Run, dict[str, tuple[str, str]]]:
    """The run to download, and the algorithm and digest for each of its files."""
    runs = sorted(_list_runs(fetch, mirror, name), key=lambda run: (run.date == wanted, run), reverse=True)
    if not runs:
        raise InputError(
            f"{name}: no such file, and {mirror} lists no dumps of such a wiki. "
            "Check the path, or the name: names look like simplewiki, dewiki or enwikinews."
        )
    for run in runs:
        checksums = _legacy_files(fetch, run, _JOBS, _XML_FILE) if run.legacy else _export_files(fetch, run)
        if checksums and wanted in (None, run.date):
            return run, checksums
        if checksums:
            state = "is unfinished" if runs[0].date == wanted else "is gone, or was never made"
            raise InputError(f"The dump of {name} of {wanted} {state}. The newest complete one is --date {run.date}.")
    raise InputError(f"{mirror} has no complete dump of {name}. Try again later, or use another --mirror.")


def _find_table(fetch: _FetchText, mirror: str, name: str, date: datetime.date) -> tuple[str, str, tuple[str, str]]:
    """Its folder, name and checksum. Only the older layout has tables; pages keep their numbers, so a near one does."""
    runs = [run for run in _list_runs(fetch, mirror, name) if run.legacy]
    for run in sorted(runs, key=lambda run: (abs(run.date - date), run)):
        for file, checksum in _legacy_files(fetch, run, [_TABLE_JOB], _TABLE_FILE).items():
            return run.url, file, checksum
    raise InputError(f"{mirror} has none for {name}.")


def _list_runs(fetch: _FetchText, mirror: str, name: str) -> set[_Run]:
    layouts = [(f"{mirror}/{name}/", True), (f"{mirror}/other/mediawiki_content_current/{name}/", False)]
    return {
        _Run(date, legacy, f"{folder}{listed}/" + ("" if legacy else "xml/bzip2/"))
        for folder, legacy in layouts
        for listed in _LISTED_DATE.findall(fetch(folder) or "")
        if (date := _parse_date(listed))
    }


def _legacy_files(
    fetch: _FetchText, run: _Run, wanted: Iterable[str], named: re.Pattern[str]
) -> dict[str, tuple[str, str]]:
    try:
        jobs = msgspec.json.decode(fetch(run.url + "dumpstatus.json") or "", type=_Status).jobs
    except msgspec.DecodeError:  # missing, or being written
        return {}
    for job in (jobs[name] for name in wanted if name in jobs and jobs[name].status == "done"):
        files = {
            file: ("sha1", sums.sha1) if sums.sha1 else ("md5", sums.md5)
            for file, sums in job.files.items()
            if named.fullmatch(file)
        }
        if files and all(digest for _, digest in files.values()):
            return files
    return {}


def _export_files(fetch: _FetchText, run: _Run) -> dict[str, tuple[str, str]]:
    """SHA256SUMS appears only when an export is complete."""
    lines = _CHECKSUM_LINE.findall(fetch(run.url + "SHA256SUMS") or "")
    return {file: ("sha256", digest) for digest, file in lines if _XML_FILE.fullmatch(file)}
