import os
import subprocess
import sys

import pytest

# A kernel that calls helpers, as a Numba of the given version would compile or load it.
PROGRAM = """
import sys, numba
numba.__version__ = sys.argv[1]
from homonym.kernels.numba_patches import PATCHED
from homonym.text.tokens import pack, tokenize
print(PATCHED, tokenize(pack(["Orsa Tamm, rower"])).start.tolist())
"""


@pytest.mark.parametrize(("version", "patched"), [("0.68.0", True), ("0.99.0", False)])
def test_kernels_compile_and_load_with_the_patches_and_without(version, patched, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for _ in ("compiled", "loaded"):
        printed = subprocess.check_output([sys.executable, "-c", PROGRAM, version], env=environment, text=True)
        assert printed == f"{patched} [0, 5, 9, 11]\n"
