"""A job carries its submitter's tags through the pools of other packages too."""

import pytest

from tenants import check_tenants

USUAL = ["joblib_loky", "joblib_threading", "billiard", "gevent", "anyio", "asgiref"]
OTHERS = [
    "joblib_multiprocessing",
    "loky",
    "multiprocess",
    "pebble_ProcessPool",
    "pebble_ThreadPool",
]


@pytest.mark.parametrize("kinds", [USUAL, pytest.param(OTHERS, marks=pytest.mark.release)])
def test_two_tenants_share_a_pool(python, kinds):
    check_tenants(python("pools.py", 3, *kinds).stdout, kinds)


@pytest.mark.release
def test_the_workers_that_joblib_keeps_are_sampled_in_each_block(python):
    program = """
        import os, inprof
        from joblib import Parallel, delayed
        from support import burn_until_sampled

        def job():
            burn_until_sampled(5)
            return os.getpid()

        Parallel(2)(delayed(int)() for _ in range(4))
        for tenant in "ann", "bob":
            with inprof.run(rate=1000) as profile, inprof.tag(tenant=tenant):
                pids = set(Parallel(2)(delayed(job)() for _ in range(8)))
            working = [s for s in profile.samples() if s.stack[-1].name.startswith("support.burn")]
            assert {(s.pid, s.tags["tenant"]) for s in working} == {(p, tenant) for p in pids}
    """
    python(program)
