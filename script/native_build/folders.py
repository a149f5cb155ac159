"""Chooses the C files of a build, by the table in ext/folders."""

import sys
from pathlib import Path


def sources(*tops: str, sampler: bool) -> list[str]:
    """Those under the given folders that a build for this system compiles."""
    lines = Path("ext/folders").read_text(encoding="utf-8").splitlines()
    rows = (line.split() for line in lines if line and not line.startswith("#"))
    conditions = {Path("ext", folder): condition for condition, folder in rows}
    met = {"always", sys.platform, "sampler" if sampler else "no_sampler"}
    files = (path for top in tops for path in Path(top).rglob("*.c"))
    return sorted(str(path) for path in files if conditions.get(path.parent, "sampler") in met)
