"""Models and clustering states: damage the manifest, headers, sizes or contents, then link, add or cluster.

Half of the time the checksums are made to agree with the damage. Nonsense that passes for whole may raise any
exception from Python or a checked kernel, but must not read out of bounds, crash or hang.
"""

import contextlib
import functools
import hashlib
import json
from pathlib import Path

import atheris
import numpy as np

from homonym.storage.store import MANIFEST
from tests.robustness import damage
from tests.stored.samples import VERSIONS, unpack
from tools.fuzz.mutation import edit

LONGEST = 80

_SAMPLES = ["full", "full", "list", "packed", "tsrl", "pac", "signhash", "mtrl", "prior"]
_SAMPLES += ["state", "segmented-state", "pairwise-state"]
_ODD_VALUES = [None, True, -1, 0, 2, 0.5, 1e300, 10**30, float("nan"), "", "full", "../a", "\ud83d", [], {}, [[1]]]
_DTYPES = ["i8", "i4", "u4", "u1", "f4", "f8", "b1", ">i8", "U1", "V8"]

damage.tell_unchecked_reads()


@functools.cache
def _copy(sample: str) -> damage.Copy:
    return damage.Copy(Path("samples", sample), sample)


def seeds() -> list[bytes]:
    unpack(VERSIONS[-1], "samples")
    for sample in set(_SAMPLES):
        damage.use(_copy(sample).folder, is_state="state" in sample, edit=True)
    return [np.random.default_rng(number).bytes(40) for number in range(len(_SAMPLES))]


def attempt(data: bytes) -> None:
    provider = atheris.FuzzedDataProvider(data)
    sample, signed, edited = provider.PickValueInList(_SAMPLES), provider.ConsumeBool(), provider.ConsumeBool()
    copy, random = _copy(sample), np.random.default_rng(list(hashlib.sha256(data).digest()))
    copy.restore()
    harm = provider.PickValueInList([_contents, _contents, _contents, _contents, _size, _header, _manifest])
    harm(copy, provider, random)
    if signed:
        copy.sign()
    elif harm is _manifest:
        copy.write(MANIFEST, edit(json.dumps(copy.manifest).encode(), provider))
    nonsense = signed and harm in (_contents, _size) and "state" not in sample
    with contextlib.suppress(*([ValueError, LookupError, TypeError, ArithmeticError] if nonsense else [])):
        damage.use(copy.folder, is_state="state" in sample, edit=edited)


def _contents(copy: damage.Copy, provider: atheris.FuzzedDataProvider, random: np.random.Generator) -> None:
    for _ in range(provider.ConsumeIntInRange(1, 3)):
        name = provider.PickValueInList(list(copy.arrays))
        copy.replace(name, damage.spoiled(copy.arrays[name], provider.PickValueInList(list(damage.KINDS)), random))


def _size(copy: damage.Copy, provider: atheris.FuzzedDataProvider, random: np.random.Generator) -> None:
    name = provider.PickValueInList(list(copy.arrays))
    array = copy.arrays[name]
    rows = provider.PickValueInList([0, 1, 2, len(array) // 2, max(len(array) - 1, 0), len(array) + 1])
    changes = [
        lambda: np.resize(array, (rows, *array.shape[1:])),
        lambda: np.resize(array, (rows, *array.shape[1:])),
        lambda: np.zeros(array.shape, provider.PickValueInList(_DTYPES)),
        lambda: array.reshape(provider.PickValueInList([(array.size,), (array.size, 1), (1, array.size)])),
    ]
    copy.replace(name, provider.PickValueInList(changes)())


def _header(copy: damage.Copy, provider: atheris.FuzzedDataProvider, random: np.random.Generator) -> None:
    entry = provider.PickValueInList(list(copy.manifest["arrays"].values()))
    content = (copy.folder / entry["file"]).read_bytes()
    copy.write(entry["file"], content := edit(content[:128], provider) + content[128:])
    entry.update(bytes=len(content), sha256=hashlib.sha256(content).hexdigest())


def _manifest(copy: damage.Copy, provider: atheris.FuzzedDataProvider, random: np.random.Generator) -> None:
    node = copy.manifest
    while True:
        key = provider.PickValueInList(list(node) if isinstance(node, dict) else list(range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and random.random() < 0.8):
            break
        node = node[key]
    if random.random() < 0.2:
        del node[key]
    else:
        node[key] = provider.PickValueInList(_ODD_VALUES)
