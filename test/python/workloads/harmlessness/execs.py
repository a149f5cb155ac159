"""TIMER ROUNDS: runs a busy shell in every way, and prints its statuses. Then becomes one."""

import json
import os
import subprocess
import sys

from support import burn, helpers

import inprof

# It has to outlast a tick of the kernel's, for a timer that was left running to hit it.
SCRIPT = "i=0; while [ $i -lt 4000 ]; do i=$((i+1)); done; exit 7"
SHELL = ["/bin/sh", "-c", SCRIPT]


def forked(replace):
    pid = os.fork()
    if pid == 0:
        burn(0.002)
        replace()
        os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


ways = {
    "execv": lambda: forked(lambda: os.execv(SHELL[0], SHELL)),
    "execvpe": lambda: forked(lambda: os.execvpe("sh", SHELL, {"PATH": "/nowhere:/bin"})),
    "c_execve": lambda: forked(lambda: helpers.exec_shell_from_c(SCRIPT.encode())),
    "subprocess": lambda: subprocess.call(SHELL),
    "preexec_fn": lambda: subprocess.call(SHELL, preexec_fn=lambda: burn(0.002)),
    "system": lambda: os.waitstatus_to_exitcode(os.system(SCRIPT)),
    "posix_spawn": lambda: os.waitstatus_to_exitcode(
        os.waitpid(os.posix_spawn(SHELL[0], SHELL, {}), 0)[1]
    ),
}
timer, rounds = sys.argv[1], int(sys.argv[2])
if timer == "itimer":
    del ways["c_execve"]
inprof.start("out/", timer=timer, rate=10000)
print(json.dumps({name: [way() for _ in range(rounds)] for name, way in ways.items()}), flush=True)
os.execv(SHELL[0], SHELL)
