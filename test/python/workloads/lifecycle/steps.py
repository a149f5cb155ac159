"""Takes the steps that its arguments name, in order. `work` prints what relay.py does."""

import json
import os
import signal
import subprocess
import sys
import time

from sampled import burn_until_sampled

import inprof

SLOWLY = 'echo {}; until [ -e ../go ]; do :; done; exec "$@"'


def work():
    burn_until_sampled()


def count():
    return inprof.stats()["samples"]


for index, step in enumerate(sys.argv[1:], 2):
    if step == "start":
        inprof.start()
    elif step == "work":
        before = count()
        work()
        print(json.dumps({"pid": os.getpid(), "least": 1, "most": count() - before}), flush=True)
    elif step == "stop":
        print(json.dumps({"stopped": inprof.stop().stats["processes"]}), flush=True)
    elif step == "wait":
        os.read(0, 1)
    elif step == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif step == "fork_and_exit" and os.fork():
        sys.exit()
    elif step == "fork_and_vanish" and os.fork():
        os._exit(0)
    elif step == "spawn_and_exit":
        subprocess.Popen([sys.executable, __file__, *sys.argv[index:]])
        sys.exit()
    elif step == "spawn_and_go_on":
        subprocess.Popen([sys.executable, __file__, "work", "until_stopped"])
    elif step == "fork_a_waiter" and not os.fork():
        print(json.dumps({"waiter": os.getpid()}), flush=True)
        os.read(0, 1)
        sys.exit()
    elif step == "grow_old":
        time.sleep(6)
    elif step == "exec_slowly":
        os.execvp("sh", ["sh", "-c", SLOWLY, "-", sys.executable, __file__, *sys.argv[index:]])
    elif step == "exec_true":
        os.execvp("true", ["true"])
    elif step == "drop":
        os.setuid(65534)
    elif step == "until_stopped":
        while inprof.running():
            signal.sigtimedwait([signal.SIGUSR1], 0.01)
        print(json.dumps({"running": False}), flush=True)
