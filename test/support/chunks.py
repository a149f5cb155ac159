"""Reads recordings with msgpack alone, which checks a million deep stacks in seconds."""

import collections
from pathlib import Path

import msgpack

Node = collections.namedtuple("Node", "caller name file line")


class Chunk:
    def __init__(self, process):
        self.process = process
        self.functions, self.flat_stacks, self.tags = [None], [], [{}]
        self.flat_samples, self.gaps = [], []

    def extend(self, body):
        self.functions += body.get("functions", ())
        for *renamed, function in body.get("renames", ()):
            self.functions[function] = renamed
        self.flat_stacks += body.get("stacks", ())
        self.tags += body.get("tags", ())
        self.flat_samples += body.get("samples", ())
        self.gaps += body.get("gaps", ())

    def nodes(self):
        """Stack N is item N; each comes after its caller."""
        flat = self.flat_stacks
        triples = zip(flat[::3], flat[1::3], flat[2::3], strict=True)
        return [None, *(Node(c, *self.functions[f][:2], line) for c, f, line in triples)]

    def samples(self):
        """How many there are of each pair of a stack and a tag set."""
        flat = self.flat_samples
        return collections.Counter(zip(flat[2::5], flat[3::5], strict=True))

    def empty_samples_of_interpreter_threads(self, program):
        """Counts those `amid` a thread's samples in the stacks of `program`, and at its `ends`."""
        marks, counts = collections.defaultdict(list), collections.Counter()
        for thread, stack in zip(self.flat_samples[1::5], self.flat_samples[2::5], strict=True):
            if not stack or stack in program:
                marks[thread].append("x" if stack else " ")
        for line in map("".join, marks.values()):
            if middle := line.strip():
                counts.update(amid=middle.count(" "), ends=len(line) - len(middle))
        return counts

    def lost(self):
        return sum(gap[3] for gap in self.gaps)


def read_chunks(directory):
    for path in Path(directory).glob("*.inprof"):
        chunk = None
        with path.open("rb") as file:
            for *_, body in msgpack.Unpacker(file):
                if "process" in body:
                    if chunk:
                        yield chunk
                    chunk = Chunk(body["process"])
                chunk.extend(body)
        yield chunk
