"""off|on|standby|LIBRARY: prints the CPU seconds of work that does little but allocate."""

import ctypes
import json
import sys
import time

import inprof

ROWS = json.dumps([{"id": i + 1000, "name": f"item {i}", "tags": ["a1", "b2"]} for i in range(200)])


def work() -> None:
    for row in json.loads(ROWS):
        row["label"] = f"{row['name']}: {row['id'] * 3}".split()


if sys.argv[1] in ("on", "standby"):
    inprof.start(mode="alloc", standby=sys.argv[1] == "standby")
elif sys.argv[1] != "off":
    ctypes.PyDLL(sys.argv[1]).hook()
start = time.process_time()
for _ in range(1000):
    work()
print(time.process_time() - start)
inprof.stop()
