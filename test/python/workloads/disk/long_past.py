"""Samples with no output, beside a child's made-up past, and prints what a slice has to read."""

import json
import os
import struct
import time
import zlib
from pathlib import Path

import msgpack

import inprof

MINUTES, PER_MINUTE = 300, 6000
CHILD = "00000000000000aa"


def block(body):
    packed = msgpack.packb(body)
    head = struct.pack(">BBIBI", 1, 0xCE, len(packed), 0xCE, zlib.crc32(packed))
    return b"\x95\xa6inprof" + head + packed


def write_past(path, parent):
    start = int(time.time() - 60 * (MINUTES + 1)) * 10**6
    process = {"id": CHILD, "parent_id": parent, "start": start, "mode": "cpu", "rate": 100}
    tables = {"functions": [["past", "past.py", 1]], "stacks": [0, 1, 1], "threads": [[1, 1, "a"]]}
    samples = [10_000, 1, 1, 0, 10_000] * PER_MINUTE
    with path.open("wb") as file:
        for minute in range(MINUTES):
            samples[0] = begin = start + minute * 60 * 10**6
            end = begin + 60 * 10**6
            file.write(block({"process": process, "time": end, **tables, "samples": samples}))


def bytes_read():
    return int(Path("/proc/thread-self/io").read_text().split()[1])


inprof.start()
(segment,) = Path(os.environ["TMPDIR"]).glob("inprof-*/*.inprof")
past = segment.with_name(f"1-{CHILD}.0.inprof")
write_past(past, segment.name.split("-")[1][:16])
before = bytes_read()
with inprof.run() as profile:
    pass
cost = bytes_read() - before
names = [sample.stack[-1].name for sample in profile.samples()]
print(
    json.dumps(
        {"size": past.stat().st_size, "inode": past.stat().st_ino, "cost": cost, "names": names}
    )
)
