"""Damage a stored model or state, then really use it. The loader's fuzzer shares this.

    python -m tests.robustness.damage FOLDER SEED

damages each array of FOLDER in turn. It names each case before it tries it, so that a crash can be told apart.
"""

import contextlib
import hashlib
import io
import json
import math
import os
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import homonym
from homonym.storage.store import MANIFEST, _digest
from tests.stored.samples import VERSIONS, record_of

KINDS = ("extreme", "negative", "random", "near", "shuffled", "zero")
QUESTIONS = record_of(VERSIONS[-1])["questions"]
EDITS = [
    {"id": "Estmark", "name": "Estmark", "aliases": ["the Mark"], "description": "A country.", "links": ["halvik"]},
    {"id": "Velin", "remove": True},
    {"id": "smithy", "merge_into": "Vellin (city)"},
]


def tell_unchecked_reads():
    """NUMBA_BOUNDSCHECK=1 turns a stray read into an IndexError, which would pass for a kernel's own check.

    So make it an AssertionError, in kernels that are cached apart. Call this before any is imported.
    """
    cache = os.environ.get("NUMBA_CACHE_DIR") or Path.home() / ".cache" / "homonym"
    os.environ["NUMBA_CACHE_DIR"] = str(Path(cache) / "damage")
    import numba
    from numba.core import cgutils

    def check(context, builder, index, length, axis=None):
        error = IndexError if context._boundscheck else AssertionError
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, length)):
            context.call_conv.return_user_exc(builder, error, (f"out of bounds in {builder.module.name}",))

    cgutils.do_boundscheck = check
    with contextlib.suppress(AssertionError):
        numba.njit(lambda array: array[1])(np.zeros(1))
        raise SystemExit("Stray reads go unnoticed.")


def spoiled(array, kind, random):
    """A copy with one, some or all of its values replaced."""
    values = array.reshape(-1).view(np.uint8 if array.dtype == bool else array.dtype).copy()
    if not len(values):
        return array
    if values.dtype.kind == "f":
        extremes = [np.nan, np.inf, -np.inf, np.finfo(values.dtype).max, np.finfo(values.dtype).min]
    else:
        limits = np.iinfo(values.dtype)
        extremes = [limits.max, limits.min, limits.max // 2, min(limits.max, 2**31), min(limits.max, 2**20)]
    count = len(values)
    with np.errstate(all="ignore"):
        others = {
            "extreme": lambda: np.full(count, extremes[random.integers(len(extremes))]),
            "negative": lambda: -random.integers(1, 2 * count + 2, count),
            "random": lambda: np.frombuffer(random.bytes(values.nbytes), values.dtype),
            "near": lambda: values + random.integers(-3, 60, count).astype(values.dtype),
            "shuffled": lambda: random.permutation(values),
            "zero": lambda: np.zeros(count),
        }[kind]().astype(values.dtype)
    chosen = random.random(count) < random.choice([0.1, 0.5, 1])
    chosen[random.integers(count)] = True
    values[chosen] = others[chosen]
    return values.view(array.dtype).reshape(array.shape)


class Copy:
    """A folder that can be damaged and put right again cheaply: its files are links to the original's."""

    def __init__(self, original, folder):
        self.original, self.folder = Path(original), Path(folder)
        homonym.info(original, verify=True)  # or every case would be refused, and prove nothing
        self._text = (self.original / MANIFEST).read_bytes()
        self.arrays = {
            name: np.load(self.original / entry["file"]) for name, entry in json.loads(self._text)["arrays"].items()
        }
        self._files = {path.name for path in self.original.iterdir()}
        shutil.copytree(self.original, self.folder, copy_function=os.link)
        self.restore()

    def restore(self):
        self.manifest = json.loads(self._text)
        for entry in list(os.scandir(self.folder)):
            if entry.name not in self._files or entry.stat().st_nlink == 1:
                Path(entry.path).unlink()
        for name in self._files - set(os.listdir(self.folder)):  # noqa: PTH208 - names are enough
            os.link(self.original / name, self.folder / name)

    def write(self, name, content):
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).write_bytes(content)

    def replace(self, name, array):
        """Change an array, and note it in `manifest`, which `sign` writes."""
        stream, entry = io.BytesIO(), self.manifest["arrays"][name]
        np.save(stream, array)
        self.write(entry["file"], content := stream.getvalue())
        checksum = hashlib.sha256(content).hexdigest()
        entry.update(dtype=array.dtype.str, shape=list(array.shape), bytes=len(content), sha256=checksum)

    def sign(self):
        """Make the checksums agree with the damage, as a faulty program that edits models would."""
        self.manifest.pop("sha256", None)
        self.write(MANIFEST, json.dumps(self.manifest | {"sha256": _digest(self.manifest)}).encode())


def use(folder, *, is_state, edit):
    """Do what a user would. Each step may refuse, but what it answers must be sound."""
    with contextlib.suppress(homonym.HomonymError):
        if is_state:
            homonym.info(folder)
            notes = QUESTIONS["notes"][1:2] + QUESTIONS["more_notes"]
            clustering = homonym.cluster(notes, state=folder, withdraw=["n2"] if edit else [], workers=1)
            assert all(0 <= mention["cluster_score"] <= 1 for note in clustering for mention in note["mentions"])
            assert clustering.clusters
            return
        model = homonym.load(folder)
        model.info()
        for document in model.link_batch(QUESTIONS["documents"], top=2, explain=True):
            assert all(math.isfinite(mention["score"]) for mention in document["mentions"]), "a score is no number"
        for id_ in QUESTIONS["ids"][:5]:
            model.entity(id_)
    if edit and not is_state:
        with contextlib.suppress(homonym.HomonymError):
            homonym.add(folder, EDITS).link_batch(QUESTIONS["documents"][:1])


def main(original, seed, kinds=2, prefixes=""):
    if os.environ.get("NUMBA_BOUNDSCHECK") == "1":
        tell_unchecked_reads()
    warnings.simplefilter("ignore")
    random, failures = np.random.default_rng(seed), 0
    with tempfile.TemporaryDirectory(dir=Path(original).parent) as scratch:
        copy = Copy(original, Path(scratch) / "copy")
        is_state = "state" in copy.manifest["format"]
        for name, array in copy.arrays.items():
            for kind in random.choice(KINDS, kinds * name.startswith(prefixes), replace=False):
                print(name, kind, flush=True)
                copy.restore()
                copy.replace(name, spoiled(array, kind, random))
                if is_state:  # otherwise its checksums, which every run compares, would stop it before any kernel
                    copy.sign()
                try:
                    use(copy.folder, is_state=is_state, edit=random.random() < 0.1 * kinds)
                except Exception as error:
                    failures += 1
                    print(f"FAILED {name} {kind}: {error.__cause__ or error!r}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1], *map(int, sys.argv[2:]))))
