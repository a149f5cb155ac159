"""A use of `run` or `start` that would profile nothing does not pass in silence."""

import pytest

import inprof


@pytest.mark.parametrize("misuse", [inprof.run, inprof.start, lambda body: inprof.run()(body)])
def test_a_function_is_refused(misuse):
    with pytest.raises(inprof.UsageError, match=r"call that inside `with inprof\.run\(\)"):
        misuse(print)
    assert not inprof.running()


def test_a_run_that_is_never_entered_warns_at_its_line():
    with pytest.warns(RuntimeWarning, match="never entered") as warnings:
        inprof.run()
    assert [each.filename for each in warnings] == [__file__]
