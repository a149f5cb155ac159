"""Compiles the programs in extensions/ as a release would be compiled."""

import subprocess
from pathlib import Path

EXTENSIONS = Path(__file__).parent / "extensions"
ALLOCATORS = "libjemalloc.so.2", "libtcmalloc_minimal.so.4"  # for LD_PRELOAD


def build(source, output, *flags):
    compiler = "c++" if source.endswith(".cpp") else "cc"
    usual = ["-O2", "-fomit-frame-pointer", "-shared", "-fPIC", "-pthread", "-Wl,--build-id"]
    subprocess.run([compiler, *usual, "-o", output, EXTENSIONS / source, *flags], check=True)
    return output
