"""Reads what a profiler has left in a directory, and holds it against the known call graph."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import inprof

warnings.filterwarnings("ignore", ".*has sample types that were left out")

LANDMARK = re.compile(r"\b(take_turn|both_routes|(?:cart|search)_\d+)\b")

# How each tool that does so tells of failed samples.
FAILURES = [
    r"Samples: (?P<all>\d+) Errors: (?P<bad>\d+)",
    r"Captured (?P<all>\d+) samples(?s:.*)Error rate: (?P<percent>[\d.]+)",
    r"Error rate : \S*?m(?P<bad>\d+)/(?P<all>\d+)",
    r"(?:missed|Dropped) (?P<bad>\d+)(?: of |/)(?P<all>\d+)",
]


class Stack(NamedTuple):
    landmarks: list[str]  # from the root
    samples: float
    route: str | None = None

    def is_whole(self) -> bool:
        calls = self.landmarks[2:]
        route = calls[0].partition("_")[0] if calls else ""
        chain = ["take_turn", "both_routes", *(f"{route}_{level}" for level in range(len(calls)))]
        return self.landmarks == chain[: len(self.landmarks)]

    def has_wrong_tag(self) -> bool:
        return self.landmarks[-1].partition("_")[0] != self.route

    def is_in_route(self) -> bool:
        return self.landmarks[-1][-1].isdigit()


def landmarks(text: str) -> list[str]:
    """A Ruby block has the name of its method, and counts as one with it."""
    if text.startswith("(garbage collection)"):
        return ["take_turn"]  # stackprof gives these samples no stack
    found = LANDMARK.findall(text)
    return [name for i, name in enumerate(found) if name[-1].isdigit() or name not in found[:i]]


def read(path: Path, rate: int) -> Iterator[Stack]:
    if path.suffix in (".folded", ".austin"):
        for line in path.read_text(errors="replace").splitlines():
            frames, _, count = line.rpartition(" ")
            yield Stack(landmarks(frames), int(count) if path.suffix == ".folded" else 1)
    elif path.suffix == ".pb" or path.name == "recording":
        for sample in inprof.load(path).samples():
            names = ";".join(frame.name for frame in sample.stack)
            count = sample.values.get("samples") or sample.values["cpu"] * rate / 1e9
            yield Stack(landmarks(names), count, sample.tags.get("route"))


def stacks_at_work(directory: Path, rate: int) -> list[Stack]:
    stacks = (stack for path in directory.iterdir() for stack in read(path, rate))
    return [stack for stack in stacks if stack.landmarks]


def samples_lost(directory: Path) -> float | None:
    """How many the tool itself owns up to."""
    if (directory / "recording").exists():
        return sum(inprof.load(directory / "recording").stats["lost"].values())
    said = "".join(path.read_text(errors="replace") for path in directory.glob("log"))
    for pattern in FAILURES:
        if found := re.search(pattern, said):
            told = {name: float(number) for name, number in found.groupdict().items()}
            return told["bad"] if "bad" in told else told["all"] * told["percent"] / 100
    return None
