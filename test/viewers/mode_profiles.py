"""Recordings of wall and alloc mode, written from docs/format.md, so their figures are known."""

import struct
import zlib

import msgpack

import inprof

START = 1_700_000_000_000_000
SECOND = 1_000_000
RUNNING, WAITING, LOCK, AWAIT = range(1, 5)
TYPES = {
    "wall": ["samples", "cpu", "wall", "await"],
    "alloc": ["samples", "alloc_objects", "alloc_space"],
}
TYPES["wall,alloc"] = [*TYPES["wall"], "allocation_samples", *TYPES["alloc"][1:]]


def write(path, mode, seconds, events, **process):
    """An event is its second, its thread's name, "root;leaf", its route, and the row's rest."""
    threads, functions, stacks, routes = {}, {}, {}, {}
    rows, last = {"spans": [], "allocations": []}, {"spans": 0, "allocations": 0}

    def number(table, key):
        return table.setdefault(key, len(table) + 1)

    for second, thread, names, route, *rest in events:
        stack, time = 0, START + round(second * SECOND)
        for name in names.split(";"):
            stack = number(stacks, (stack, number(functions, name), 2))
        key = "spans" if len(rest) == 3 else "allocations"
        rows[key] += [time - last[key], number(threads, thread), stack, number(routes, route)]
        rows[key] += rest
        last[key] = time
    process |= {"id": "0" * 16, "pid": 42, "start": START, "mode": mode, "types": TYPES[mode]}
    process |= {"rate": 100, "timer": "perf"} if "wall" in mode else {"rate": 0, "timer": "none"}
    body = msgpack.packb(
        {
            "process": process,
            "time": START + seconds * SECOND,
            "functions": [[name, "/srv/app.py", 1] for name in functions],
            "stacks": [item for stack in stacks for item in stack],
            "tags": [{"route": route} for route in routes],
            "threads": [[serial, 100 + serial, name] for name, serial in threads.items()],
            **rows,
        }
    )
    path.write_bytes(
        b"\x95\xa6inprof\x01" + struct.pack(">BIBI", 0xCE, len(body), 0xCE, zlib.crc32(body)) + body
    )
    return inprof.load(path)


def span(start, end, thread, names, route, state):
    samples = 0 if state == AWAIT else round((end - start) * 100)
    return (start, thread, names, route, state, round((end - start) * SECOND), samples)


def running(start, end, thread, names, route):
    """Four fifths of it are CPU time."""
    ticks = range(start * 100, end * 100)
    return [(tick / 100, thread, names, route, RUNNING, 10_000, 8_000) for tick in ticks]


def wall(directory, worker="worker", **process):
    events = [
        *running(0, 2, "main", "serve;cart", "/cart"),
        span(2, 10, "main", "serve;cart;query", "/cart", WAITING),
        span(0, 2, worker, "serve;search", "/search", LOCK),
        *running(2, 5, worker, "serve;search", "/search"),
        span(1, 7, "main", "feed;fetch", "/feed", AWAIT),
    ]
    return write(directory / "wall.inprof", "wall", 10, events, **process)


def alloc(directory, small=4):
    events = [(0.5, "main", "serve;large", "/search", 1, 1 << 19)] * 12
    events += [(1.5, "main", "serve;small", "/cart", 1000, 1 << 19)] * small
    return write(directory / "alloc.inprof", "alloc", 2, events)


def wall_and_alloc(directory):
    events = [span(0, 2, "main", "serve;query", "/cart", WAITING)]
    events += [(0.5, "main", "serve;large", "/search", 1, 1 << 19)] * 2
    return write(directory / "both.inprof", "wall,alloc", 2, events)
