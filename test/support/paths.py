"""Finds the checkout and the programs under test, wherever a test lies."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(sys.executable).with_name("inprof")
SUPPORT = ROOT / "test/support"
# A Python workload imports the modules at the top of this folder, so it goes into PYTHONPATH.
PYTHON_WORKLOADS = ROOT / "test/python/workloads"


def workload_path(name: str) -> Path:
    """Returns the one workload with that file name, such as `relay.rb`, from any subfolder."""
    language = {".py": "python", ".rb": "ruby"}[Path(name).suffix]
    found = list((ROOT / "test" / language / "workloads").rglob(name))
    assert len(found) == 1, f"{len(found)} workloads are called {name}"
    return found[0]
