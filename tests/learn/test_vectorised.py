import platform
import re

import numba
import pytest

import homonym
from homonym.example import WIKI
from homonym.learn import mlp, network

PACKED_MULTIPLY = {"x86_64": r"\bv?(mul|fmadd\d+)ps\b", "aarch64": r"\bfm(la|ul)\s+v\d+\.4s"}


@pytest.mark.skipif(platform.machine() not in PACKED_MULTIPLY, reason="reads x86-64 or AArch64 assembly")
@pytest.mark.parametrize("kernel", [network._epoch, mlp._predict])
def test_the_inner_loops_multiply_whole_vectors(kernel, tmp_path):
    homonym.train(WIKI, tmp_path / "model").link("Vellin released an album.")
    options = {name: value for name, value in kernel.targetoptions.items() if name != "nopython"}
    signature = kernel.signatures[0]
    fresh = numba.njit(signature, **options)(kernel.py_func)  # a cached kernel keeps no assembly
    assert len(re.findall(PACKED_MULTIPLY[platform.machine()], fresh.inspect_asm(signature))) >= 8
