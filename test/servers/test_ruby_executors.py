"""A job has its submitter's tags in concurrent-ruby's executors, in Rails's, and in parallel's."""

import json

import pytest
from ruby_support import APPS, RUBY


@pytest.mark.parametrize("order", ["inprof first", "inprof last"])
def test_tenants_that_share_pools_are_billed_for_their_own_jobs(launch, order):
    found = json.loads(launch([RUBY, APPS / "executors.rb", order]).stdout)
    assert [(kind, owner, seen) for kind, owner, seen in found["seen"] if owner != seen] == []
    assert {tuple(pair) for pair in found["sampled"]} == {(n, n) for n in ("a", "b", "nobody")}
    assert found["periodic"] == ["a", "a", None]
    assert found["idle"] == [{}]
