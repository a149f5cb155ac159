"""Standing by harms no host, whatever reaches its socket or takes that away."""

import contextlib
import random
import socket

import pytest

from applicable import about_the_core, python_alone
from attaching import end, roles, seen, tell
from paths import SUPPORT
from running import address_of, is_armed


@pytest.mark.once
@python_alone
def test_standing_by_keeps_no_child_alive_and_outlasts_a_start_and_a_stop(python):
    program = """
        import os, threading, inprof
        from running import holdings, wait_until

        def fork():
            go.wait()
            if pid := os.fork():
                print(os.waitpid(pid, 0)[1])

        go = threading.Event()
        older = threading.Thread(target=fork)
        older.start()
        inprof.start(standby=True)
        go.set()
        older.join()
        inprof.start()
        for left in ["inprof-standby"], []:
            inprof.stop()
            wait_until(lambda: holdings(os.getpid())[0] == left, left)
    """
    assert python(program, env={"PYTHONPATH": str(SUPPORT)}).stdout == "0\n"


@about_the_core
def test_garbage_and_silence_do_no_harm(host, attach):
    process, pick = host("standby"), random.Random(1)
    requests = [pick.randbytes(size) for size in (1, 100, 70_000)]
    requests += [b"host " + pick.randbytes(500), b"host ", b"host family=1&host=1&directory=/"]
    requests += [b"host family=1&host=1&guest=1&kind=2&directory=/nowhere/inprof-attach-1/uid-0"]
    with contextlib.ExitStack() as cleanup:
        for request in [*requests, None, None, None]:
            caller = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            caller.connect(address_of(process.pid))
            with contextlib.suppress(ConnectionError):
                if request:
                    caller.send(request)
                    assert caller.recv(2048)[:8] in (b"", b"refused ")
        assert not is_armed(process.pid)
        tell(process, "fork")
        assert roles(attach(process.pid, until=seen(process.pid)))["main"] == {process.pid}
    assert end(process) == "None"


@pytest.mark.once
@about_the_core
@pytest.mark.parametrize("listens", [False, True])
def test_one_who_takes_the_sockets_name_first_blocks_nothing(begin, interpreter, attach, listens):
    gate = "sh", "-c", 'read line; exec "$@"', "sh"
    process = begin(*gate, *interpreter.command_for("standing_by"), "standby")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as squatter:
        squatter.bind(address_of(process.pid))
        if listens:
            squatter.listen(0)
        print(file=process.stdin, flush=True)
        assert process.stdout.readline(), process.stderr.read()
        tell(process, "fork")  # which has it give up its socket, and take another
        assert roles(attach(process.pid, until=seen(process.pid)))["main"] == {process.pid}
    end(process)


@pytest.mark.once
@python_alone
def test_it_says_so_when_it_cannot_stand_by_again(python):
    program = """
        import ctypes, os, platform, struct, sys, inprof
        inprof.start(standby=True)
        bind = {"x86_64": 49, "aarch64": 200}[platform.machine()]
        refuse = [(0x20, 0, 0, 0), (0x15, 0, 1, bind), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *op) for op in refuse))
        assert ctypes.CDLL(None).prctl(38, 1, 0, 0, 0) == 0
        assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code))) == 0
        if os.fork() == 0:
            while len(os.listdir("/proc/self/task")) > 1:
                os.sched_yield()
            os._exit(0)
        os.wait()
    """
    assert "no longer stands by: Operation not permitted" in python(program).stderr
