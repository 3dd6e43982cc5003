import json

import numba

from homonym.apps.cli import compiling
from homonym.kernels import cache


def test_processes_compile_the_listed_kernels_for_the_types_that_they_are_called_with(tmp_path, monkeypatch, request):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    cache._roots.cache_clear()
    request.addfinalizer(cache._roots.cache_clear)
    rows = json.loads(compiling.SIGNATURES.read_text(encoding="utf-8"))
    few = [row for row in rows if row[1].endswith((":_greatest", ":_take"))]
    (tmp_path / "few.json").write_text(json.dumps(few))
    monkeypatch.setattr(compiling, "SIGNATURES", tmp_path / "few.json")
    monkeypatch.setattr(compiling, "cores", lambda: 2)
    listed = compiling._listed(compiling.SIGNATURES, "demo")
    assert len(listed) == 2 and not any(kernel._cache.has(types) for _, kernel, types in listed)
    compiling.compile_ahead("demo")
    assert all(kernel._cache.has(types) for _, kernel, types in listed)
    floats, longs = numba.float32[::1], numba.int64[::1]
    assert (floats, longs, floats) in [types for *_, types in listed]
