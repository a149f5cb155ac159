"""The `inprof` command of the wheel and of the gem, and `python -m inprof`, which is the same."""

import gzip
import re
import sys
from pathlib import Path

import pytest

import inprof
from paths import ROOT


@pytest.fixture
def command(interpreter, launch):
    """Runs the command in each form that the language has, and checks that they agree."""
    if interpreter.language == "ruby":
        forms = [[*interpreter.command, ROOT / "exe" / "inprof"]]
    else:
        forms = [[Path(sys.executable).with_name("inprof")], [sys.executable, "-m", "inprof"]]

    def run(*arguments, status=0):
        results = [launch(form, *arguments, status=status) for form in forms]
        assert len({(result.stdout, result.stderr) for result in results}) == 1
        return results[0]

    return run


@pytest.fixture
def profile(workload, tmp_path):
    workload("routes", "out/")
    return inprof.load(tmp_path / "out")


def test_version_and_help(command):
    assert command("--version").stdout == f"inprof {inprof.__version__}\n"
    assert "inprof export" in command("--help").stdout
    assert "--by KEY" in command("report", "--help").stdout


@pytest.mark.once
def test_report_is_that_of_the_package(command, profile):
    assert command("report", "out").stdout == profile.report()
    assert command("report", "out", "--by", "route").stdout == profile.report(by="route")


@pytest.mark.once
def test_export_writes_what_save_does(command, profile, tmp_path):
    for suffix, decode in (".inprof", bytes), (".folded", bytes), (".pb.gz", gzip.decompress):
        command("export", "out", "-o", f"exported\udcff{suffix}")
        profile.save(tmp_path / f"saved{suffix}")
        exported = (tmp_path / f"exported\udcff{suffix}").read_bytes()
        assert decode(exported) == decode((tmp_path / f"saved{suffix}").read_bytes())


@pytest.mark.once
def test_a_cut_recording_is_reported_with_a_warning(command, profile, tmp_path):
    (file,) = (tmp_path / "out").iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    result = command("report", file)
    assert re.search(r"support\.burn|Object#burn", result.stdout)
    assert "inprof: warning:" in result.stderr


@pytest.mark.once
@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "a command is needed"),
        ("dance", 2, "unknown command 'dance'"),
        ("report", 2, "PROFILE is needed"),
        ("report a --by", 2, "--by needs a value"),
        ("report a --loud", 2, "unknown option '--loud'"),
        ("export a", 2, "-o FILE is needed"),
        ("export a -o a.txt", 2, ".pb.gz"),
        ("report missing.inprof", 1, "missing.inprof"),
    ],
)
def test_failures(command, arguments, status, message):
    result = command(*arguments.split(), status=status)
    assert result.stdout == "" and message in result.stderr
