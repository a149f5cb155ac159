"""Stops while a spawned child is sampled. Prints two variables that it changed while sampling."""

import json
import os
import subprocess
import sys
import time

import inprof

if sys.argv[1:] == ["child"]:
    print(int(inprof.running()), flush=True)
    deadline = time.monotonic() + 60
    while inprof.running() and time.monotonic() < deadline:
        time.sleep(0.01)
    sys.exit(inprof.running())

before = dict(os.environ)
inprof.start()
during = dict(os.environ)
with subprocess.Popen([sys.executable, __file__, "child"], stdout=subprocess.PIPE) as child:
    assert child.stdout.readline() == b"1\n"
    inprof.stop()
assert child.returncode == 0
assert subprocess.check_output([sys.executable, __file__, "child"], env=during) == b"0\n"
assert dict(os.environ) == before

inprof.start()
os.environ["PYTHONPATH"] = "first:" + os.environ["PYTHONPATH"]
os.environ["RUBYOPT"] += " -w"
inprof.stop()
print(json.dumps([os.environ["PYTHONPATH"], os.environ["RUBYOPT"]]))
