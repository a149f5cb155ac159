import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def native_library(tmp_path_factory):
    """The C helpers of native/library, for a workload to load with ctypes."""
    library = tmp_path_factory.mktemp("native") / "libhelpers.so"
    sources = sorted((HERE / "native" / "library").glob("*.c"))
    flags = ["-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-pthread", "-Wall", "-Werror"]
    subprocess.run(["cc", *flags, "-o", library, *sources], check=True)
    return library


@pytest.fixture
def python(tmp_path, native_library):
    """Runs a file of workloads/, or else source text, in a new interpreter, in tmp_path."""

    def run(program, *arguments, env=(), status=0, timeout=120, flags=()):
        if program.endswith(".py"):
            script = HERE / "workloads" / program
        else:
            script = tmp_path / "program.py"
            script.write_text(textwrap.dedent(program))
        environment = {k: v for k, v in os.environ.items() if not k.startswith("INPROF_")}
        environment |= {"PYTHONPATH": str(HERE / "workloads"), "HELPERS": str(native_library)}
        result = subprocess.run(
            [sys.executable, *flags, script, *map(str, arguments)],
            cwd=tmp_path,
            env=environment | dict(env),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
