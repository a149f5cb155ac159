"""An exception may interrupt any call of inprof, and any call may find little stack left."""

import json
import sys

import pytest

import inprof
from applicable import only_on_python, only_where, python_alone

# Each has an action, a call, and the stride of a quick pass in Python and in Ruby.
INTERRUPTIONS = [
    ("raise", "run", 7, 1),
    ("raise", "start", 13, 3),
    ("raise", "stop", 5, None),  # Ruby runs no Ruby code in it.
    ("raise", "snapshot", 7, None),
    ("raise", "first", 89, 149),
    ("raise", "tags", 1, 1),
    ("kill", "run", None, 7),
    ("reenter", "run", 67, 13),
    ("reenter", "first", 293, 499),
]


def has_stride(ruby, python_stride, ruby_stride, **_):
    return bool(ruby_stride if ruby else python_stride)


@only_where(has_stride)
@pytest.mark.parametrize(
    "is_thorough",
    [pytest.param(False, marks=pytest.mark.once), pytest.param(True, marks=pytest.mark.release)],
)
@pytest.mark.parametrize(("action", "call", "python_stride", "ruby_stride"), INTERRUPTIONS)
def test_an_interruption_leaves_nothing_half_done(
    workload, interpreter, action, call, python_stride, ruby_stride, is_thorough
):
    stride = ruby_stride if interpreter.language == "ruby" else python_stride
    ran = workload("interrupted", action, call, 1 if is_thorough else stride, timeout=900)
    result = json.loads(ran.stdout)
    assert result["faults"] == []
    assert result["tried"] >= 4
    assert ran.stderr == ""


SIGNALS_IN_BLOCKS = """
    import signal, inprof

    class Timeout(Exception):
        pass

    def expire(*_):
        raise Timeout

    signal.signal(signal.SIGALRM, expire)
    for make in (lambda: inprof.tag(number=1), lambda: inprof.tag_process(key="value")):
        block = make()
        for turn in range(100):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-4)
                for _ in range(20_000_000):
                    with make() if turn % 2 else block:
                        pass
                print("swallowed")
                break
            except Timeout:
                assert not inprof.current_tags()
"""


@pytest.mark.exact
@python_alone
def test_a_real_signal_gets_through_a_tag_block_and_ends_it(python):
    """3.14 runs handlers between __enter__ and the block, and `str` runs them in every version."""
    assert python(SIGNALS_IN_BLOCKS).stdout == ""


SIGNALS_IN_CALLBACKS = """
    import functools, signal, inprof, inprof.wsgi

    class Timeout(Exception):
        def expire(self, _number, _frame):
            raise self

    def expire(*_):
        raise Timeout

    def hang(_):
        calls.append(1)
        signal.raise_signal(signal.SIGALRM)

    def serve(tags):
        inprof.wsgi.Middleware(lambda *_: [], tags=tags)({}, None)

    value = type("Row", (), {"__str__": hang})()
    handlers = expire, Timeout().expire, functools.partial(expire, 1), signal.default_int_handler
    for handler in handlers:
        signal.signal(signal.SIGALRM, handler)
        for call in (
            lambda: inprof.tag(key=value),
            lambda: serve(hang),
            lambda: serve(lambda _: {"key": value}),
        ):
            calls = []
            try:
                call()
            except (Timeout, KeyboardInterrupt):
                print(len(calls), end="")
"""


@pytest.mark.exact
@python_alone
def test_a_signal_ends_a_hanging_callback_at_once(python):
    ran = python(SIGNALS_IN_CALLBACKS)
    assert (ran.stdout, ran.stderr) == ("1" * 12, "")


@pytest.mark.once
@pytest.mark.parametrize("stack", ["small", "deep"])
def test_every_call_works_with_little_stack(workload, tmp_path, stack):
    assert json.loads(workload("little_stack", stack).stdout) == []
    assert (tmp_path / "exit.html").stat().st_size > 0
    assert inprof.load(tmp_path / "saved.pb.gz").stats["samples"] > 0


@pytest.mark.once
@only_on_python(sys.version_info < (3, 14))  # Later ones allow no thread this small.
def test_a_start_that_the_c_stack_has_no_room_for_raises(python):
    program = """
        import threading, inprof

        def dive():
            try:
                inprof.start()
            except RecursionError:
                return print("refused", inprof.running())
            inprof.stop()
            return list(map(lambda _: list(map(lambda _: dive(), [0])), [0]))

        threading.stack_size(32768)
        threading.Thread(target=dive).start()
    """
    assert python(program).stdout == "refused False\n"


@pytest.mark.once
@only_on_python(sys.version_info < (3, 14))  # Later ones refuse to go past the first limit.
def test_a_stack_that_can_grow_has_room(python):
    """Here the limit is raised. With musl, the main thread's stack seems to end early anyway."""
    program = """
        import resource, inprof

        def dive(depth):
            inprof.stats()
            return depth and list(map(dive, [depth - 1]))

        limits = resource.getrlimit(resource.RLIMIT_STACK)
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, limits[1]))
        inprof.stats()
        resource.setrlimit(resource.RLIMIT_STACK, limits)
        dive(700)
        print("done")
    """
    assert python(program).stdout == "done\n"
