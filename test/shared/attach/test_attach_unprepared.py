"""From Python 3.14, `inprof attach` samples a process that does not stand by."""

import os
import signal
import sys

import pytest

from applicable import only_on_python
from attaching import end, seen, wait_for_samples, wait_for_work_directory
from paths import COMMAND
from running import holdings, is_armed, is_asleep, wait_until, work_directory_of

with_pep_768 = only_on_python(sys.version_info >= (3, 14))


UNPREPARED = """
import gc, os, select, sys
def spin(): sum(range(100_000))
print(flush=True)
while not select.select([0], [], [], 0.005)[0]: spin()
print(gc.callbacks, [name for name in os.environ if "INPROF" in name])
"""


@pytest.fixture
def unprepared(begin):
    def start(*flags, prelude=""):
        process = begin(sys.executable, *flags, "-c", prelude + UNPREPARED)
        process.stdout.readline()
        return process

    return start


@pytest.mark.exact
@with_pep_768
def test_python_3_14_needs_no_preparation(unprepared, attach, launch):
    process = unprepared()
    for _ in range(2):
        assert "__main__.spin" in attach(process.pid, until=seen(process.pid)).report()
        assert not is_armed(process.pid)
    forbidding = "import os, sys, support; support.helpers.forbid(b'process_vm_readv'); "
    forbidding += "os.execv(sys.argv[1], sys.argv[1:])"
    said = launch([sys.executable, "-c", forbidding, COMMAND, "attach", process.pid], status=1)
    assert "no ptrace permission" in said.stderr
    wait_until(lambda: holdings(process.pid)[0] == [], "its thread's end")
    assert end(process) == "[] []"

    without = unprepared("-S")
    assert "not installed there" in launch([COMMAND, "attach", without.pid], status=1).stderr
    assert end(without) == "[] []"


@pytest.mark.exact
@with_pep_768
def test_a_python_that_is_exiting_is_let_go(unprepared, begin):
    lingering = """if True:
        import atexit, os, time
        def linger():
            for _ in range(150): time.sleep(0.01)  # Meanwhile attach looks again, twice.
            while len(os.listdir("/proc/self/task")) > 1: time.sleep(0.01)
            print("alone")
        atexit.register(linger)
    """
    exiting = unprepared(prelude=lingering.rstrip())
    attacher = begin(COMMAND, "attach", exiting.pid, "-o", "exiting.inprof")
    wait_for_samples(wait_for_work_directory(attacher), seen(exiting.pid))
    assert end(exiting).endswith("\nalone")
    assert "missed" not in attacher.communicate(timeout=60)[1]


@pytest.mark.exact
@with_pep_768
def test_a_call_to_a_sleeping_python_is_withdrawn_and_swallows_no_ctrl_c(begin):
    program = """if True:
        import ctypes
        ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
        print(ctypes.pythonapi.PyThreadState_Get(), flush=True)
        open(0).read()
    """
    asleep = begin(sys.executable, "-c", program)
    thread_state = int(asleep.stdout.readline())
    wait_until(lambda: is_asleep(asleep.pid), "its sleep")
    attacher = begin(COMMAND, "attach", asleep.pid)
    assert "is asleep" in attacher.stderr.readline()
    withdrawn = bytes(4) + bytes(
        work_directory_of(attacher.pid)
    )  # The flag lies before the script's path.
    with open(f"/proc/{asleep.pid}/mem", "rb") as memory:
        wait_until(lambda: withdrawn in os.pread(memory.fileno(), 1024, thread_state), "its end")
    attacher.send_signal(signal.SIGSTOP)  # Or it might ask again as the process wakes to exit.
    os.waitid(os.P_PID, attacher.pid, os.WSTOPPED)
    asleep.send_signal(signal.SIGINT)
    assert asleep.wait(60) == -signal.SIGINT
    attacher.send_signal(signal.SIGCONT)
    assert "has not woken" in attacher.stderr.read()
