"""NumPy's time is in its own native functions, and in those of its BLAS."""

import collections
import re

import inprof


def test_sort_and_matmul_show_their_functions(python, tmp_path):
    python("""
        import inprof, numpy as np

        def repeat(work):
            wanted = inprof.stats()["samples"] + 1500
            while inprof.stats()["samples"] < wanted:
                work()

        values = np.random.default_rng(1).random((600, 600))
        inprof.start("profiles/", rate=4000, native=True)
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
        print(found, profile.filter({"job": job}).report(limit=4))
        assert found[True] > 0.8 * found.total()
