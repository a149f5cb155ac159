"""The table of offsets is right, and an interpreter that differs from it is refused."""

import re
import shutil
import struct
import subprocess
import sysconfig
from pathlib import Path

import pytest

import inprof
from paths import ROOT

BINDING = ROOT / "ext" / "python"


def compile_and_run(tmp_path, source):
    includes = [f"-I{BINDING}", f"-I{BINDING.parent}/core", f"-I{sysconfig.get_path('include')}"]
    program = tmp_path / "program"
    subprocess.run(
        ["cc", "-Werror", *includes, "-o", program, source, BINDING / "layout.c"], check=True
    )
    return subprocess.run([program], check=True, capture_output=True, text=True).stdout


def test_offsets_match_the_real_headers(tmp_path):
    assert compile_and_run(tmp_path, ROOT / "test/python/native/check_layout.c") == ""


def offsets():
    rows = re.findall(r"ROW\((\w+),(.*)\)", (BINDING / "offsets.h").read_text())
    return {name: [int(cell) for cell in cells.split(",")] for name, cells in rows}


@pytest.mark.parametrize(
    "field",
    [
        "thread_context",
        "thread_chunk",
        "frame_code",
        "frame_instruction",
        "code_lines",
        "code_name",
    ],
)
def test_a_layout_that_does_not_check_out_is_refused(python, tmp_path, field):
    """It shifts one offset in a copy of the extension, as a patch release of Python might."""
    package = shutil.copytree(Path(inprof.__file__).parent, tmp_path / "inprof")
    (extension,) = package.glob("_native*.so")
    index = list(offsets()).index(field)
    binary = extension.read_bytes()
    for column in zip(*offsets().values(), strict=True):
        shifted = [value + 8 * (i == index) for i, value in enumerate(column)]
        right, wrong = (struct.pack(f"{len(column)}H", *values) for values in (column, shifted))
        assert right in binary
        binary = binary.replace(right, wrong)
    extension.write_bytes(binary)

    printed = python("""
        import inprof
        try:
            inprof.start()
        except inprof.Error as error:
            print(inprof.running(), error)
    """).stdout
    assert printed.startswith("False inprof")
    assert "its layout" in printed
    assert "Install a newer inprof" in printed
