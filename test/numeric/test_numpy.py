"""NumPy's time is in its own native functions, and in those of its BLAS."""

import collections
import re

import pytest

import inprof



def test_sort_and_matmul_show_their_functions(python, tmp_path):
    python("""
        import time, inprof, numpy as np

        def repeat(work):
            end = time.monotonic() + 0.7
            while time.monotonic() < end:
                work()

        values = np.random.default_rng(1).random((600, 600))
        inprof.start("profiles/", rate=1000, native=True)
        with inprof.tag(job="sort"):
            repeat(lambda: np.sort(values, axis=None))
        with inprof.tag(job="matmul"):
            repeat(lambda: values @ values)
    """)
    profile = inprof.load(tmp_path / "profiles")
    for job, function in ("sort", "sort"), ("matmul", "gemm"):
        found = collections.Counter()
        for sample in profile.filter({"job": job}).samples():
            native = [frame.name for frame in sample.stack if not frame.file.endswith(".py")]
            assert sample.stack[0].name == "__main__.<module>"
            found[any(re.search(function, name, re.IGNORECASE) for name in native)] += 1
        print(profile.filter({"job": job}).report(limit=4))
        assert found[True] > 0.8 * found.total()
