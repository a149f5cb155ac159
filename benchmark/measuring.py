"""What the benchmarks share: the library of floors and clocks, deep stacks, and tables."""

import ctypes
import statistics
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

HERE = Path(__file__).parent.resolve()
RATE = 1000


def build_instruments() -> Path:
    command = ["make", "--silent", "--no-print-directory", "instruments"]
    subprocess.run(command, cwd=HERE.parent, check=True)
    return HERE.parent / "build" / "instruments.so"


def load_instruments() -> ctypes.CDLL:
    return ctypes.CDLL(str(build_instruments()))


def at_depth(depth: int, leaf: Callable[[], float]) -> float:
    """Call `leaf` from under that many frames, each of a different function."""
    source = "".join(f"def f{i}(): return f{i + 1}()\n" for i in range(depth))
    scope = {"__name__": "deep", f"f{depth}": leaf}
    exec(source, scope)
    return float(eval("f0()", scope))


def cells(*texts: str) -> None:
    print("|", " | ".join(texts), "|", flush=True)


def heading(*titles: str) -> None:
    cells(*titles)
    cells(*["---"] * len(titles))


def spread(values: Iterable[float], form: str = ".2f", unit: str = "x") -> str:
    """The median, and the quartiles in brackets."""
    low, middle, high = statistics.quantiles(values, method="inclusive")
    return f"{middle:{form}}{unit} ({low:{form}} to {high:{form}})"


def row(
    what: str, pairs: list[tuple[float, float]], unit: str, target: str, *, is_ratio: bool = True
) -> None:
    ours, floor = (statistics.median(side) for side in zip(*pairs, strict=True))
    if is_ratio:
        result = spread(a / b for a, b in pairs)
    else:
        result = spread((a - b for a, b in pairs), "+.2f", f" {unit}")
    cells(what, f"{ours:.4g} {unit}", f"{floor:.4g} {unit}", result, target)
