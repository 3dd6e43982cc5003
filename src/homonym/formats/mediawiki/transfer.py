"""Fetch files over HTTP politely: one connection, a descriptive User-Agent, patient retries and resuming."""

import email.utils
import hashlib
import os
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import httpx

from homonym._version import VERSION
from homonym.errors import HomonymWarning, InputError
from homonym.runtime.progress import progress, say
from homonym.storage.files import write_error

T = TypeVar("T")

TIMEOUT_SECONDS = 60.0
FIRST_PAUSE_SECONDS = 1.0
ATTEMPTS = 6  # in a row without a new byte
_LONGEST_PAUSE_SECONDS = 3600
_LONGEST_LISTING = 32 << 20
_TEMPORARY_STATUSES = {408, 429, 500, 502, 503, 504}
_SET_CONTACT = "Set HOMONYM_CONTACT to your email address"


class RemoteFile(NamedTuple):
    """A file on a server, and the checksum that it must have."""

    url: str
    algorithm: str  # as hashlib names it
    digest: str


class UnreachableError(InputError):
    """The server kept failing, so trying later may help."""


def open_client() -> httpx.Client:
    if not _contact():
        message = f"Wikimedia asks for a contact with each download, and may refuse one without. {_SET_CONTACT}."
        warnings.warn(message, HomonymWarning, stacklevel=3)
    agent = f"homonym/{VERSION} ({_contact() or 'open-source entity linker'}) httpx/{httpx.__version__}"
    return httpx.Client(
        headers={"User-Agent": agent, "Accept-Encoding": "identity"}, timeout=TIMEOUT_SECONDS, follow_redirects=True
    )


def _contact() -> str:
    return re.sub(r"[^ -~]|[()]", "", os.environ.get("HOMONYM_CONTACT", "")).strip()


def fetch_text(client: httpx.Client, url: str) -> str | None:
    """A listing or a status file, or None if the server has none."""

    def attempt() -> str | None:
        with client.stream("GET", url) as response:
            if response.status_code in (404, 410):
                return None
            response.raise_for_status()
            body = bytearray()
            for block in response.iter_bytes():
                body += block
                if len(body) > _LONGEST_LISTING:
                    raise InputError(f"{url}: is far too long for a listing. Check the mirror's address.")
            return body.decode(errors="replace")

    return _persevere(url, attempt, lambda: 0)


def fetch_file(client: httpx.Client, remote: RemoteFile, target: Path) -> None:
    """Go on from where an earlier download stopped. `target` appears only once its checksum is right."""
    partial = target.with_name(target.name + ".part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for _ in range(2):
            partial.touch()
            # Not in append mode: two processes that fetch the same file then write the same bytes to the same places.
            with partial.open("r+b") as file:
                file.seek(0, os.SEEK_END)
                _persevere(remote.url, lambda: _receive(client, remote.url, file), file.tell)
                file.seek(0)
                intact = hashlib.file_digest(file, remote.algorithm).hexdigest() == remote.digest.lower()
                os.fsync(file.fileno())
            if intact:
                if not target.exists():
                    partial.replace(target)
                return
            partial.unlink(missing_ok=True)
            say(f"{target.name} arrived damaged")
    except OSError as error:
        raise write_error(target, error) from error
    raise InputError(f"{remote.url}: twice arrived with a wrong checksum. Try again later, or use another --mirror.")


def _receive(client: httpx.Client, url: str, file: BinaryIO) -> None:
    held = file.tell()
    with client.stream("GET", url, headers={"Range": f"bytes={held}-"} if held else {}) as response:
        if response.status_code == 416:  # nothing lies beyond what we hold
            return
        response.raise_for_status()
        span = re.match(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        start, total = (int(span[1]), int(span[2])) if span else (0, int(response.headers.get("Content-Length", 0)))
        file.seek(start)
        with progress(f"Downloading {url.rpartition('/')[2]}", total - start if total else None) as advance:
            for block in response.iter_raw():
                file.write(block)
                advance(len(block))
        if file.tell() < total:
            raise httpx.ReadError("the answer ended early")
        file.truncate()


def _persevere(url: str, attempt: Callable[[], T], received: Callable[[], int]) -> T:
    """Retry with growing pauses, for as long as attempts bring new bytes."""
    failures, most = 0, received()
    while True:
        pause = None
        try:
            return attempt()
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            cause = f"the server answered {status} {error.response.reason_phrase}"
            if status not in _TEMPORARY_STATUSES:
                remedy = _SET_CONTACT if status == 403 else "Try another --date"
                raise InputError(f"{url}: {cause}. {remedy}, or use another --mirror.") from error
            pause = _retry_after(error.response.headers.get("Retry-After", ""))
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
        except httpx.InvalidURL as error:
            raise InputError(f"{url}: is not a valid address ({error}). Check --mirror.") from error
        failures, most = (0 if received() > most else failures + 1), max(most, received())
        pause = FIRST_PAUSE_SECONDS * 2 ** max(0, failures - 1) if pause is None else pause
        if failures >= ATTEMPTS or pause > _LONGEST_PAUSE_SECONDS:
            raise UnreachableError(
                f"{url}: cannot be fetched: {cause}.\n"
                "Run the command again later, and it resumes; or use another --mirror."
            )
        say(f"{url}: {cause}; trying again in {pause:.0f} s")
        time.sleep(pause)


def _retry_after(header: str) -> float | None:
    """The header holds seconds or a date."""
    if header.isdecimal():
        return float(header)
    date = email.utils.parsedate_tz(header)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None
