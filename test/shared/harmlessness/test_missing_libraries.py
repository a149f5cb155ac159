"""A library that is loaded later fails only what needs it, and its package is named."""

import pytest

from paths import SUPPORT

pytestmark = pytest.mark.once

SLIM = SUPPORT / "without_libraries", "libcurl* libunwind* libdw*"

START = {
    "python": """
import inprof
try:
    inprof.start()
except inprof.Error as error:
    print(error)
print(inprof.running())
""",
    "ruby": """
require "inprof"
begin
  Inprof.start
rescue Inprof::Error => e
  puts e.message
end
puts Inprof.running?.to_s.capitalize
""",
}
AUTO = {
    "python": "import inprof.auto; print('booted')",
    "ruby": 'require "inprof/auto"; puts "booted"',
}


@pytest.fixture
def run(interpreter, launch, tmp_path):
    def run(programs, hiding=SLIM, status=0, **options):
        (tmp_path / "program").write_text(programs[interpreter.language])
        env = {f"INPROF_{name.upper()}": value for name, value in options.items()}
        command = *hiding, *interpreter.command, "program"
        return launch(command, env=env | {"TMPDIR": str(tmp_path)}, status=status)

    return run


def test_plain_sampling_needs_none_of_them(run):
    assert run(START).stdout == "True\n"


def test_native_frames_name_libunwind(run):
    refusal, is_running = run(START, native="1").stdout.splitlines()
    assert "libunwind8" in refusal and is_running == "False"


def test_pushing_names_libcurl(run, receiver):
    refusal, is_running = run(START, server=receiver.url, service="a").stdout.splitlines()
    assert "libcurl4" in refusal and is_running == "False"


@pytest.mark.parametrize("where", ["a push", "out.html"])
def test_libdw_is_named_where_native_names_would_be_lost(run, receiver, tmp_path, where):
    options = {"server": receiver.url, "service": "a"} if where == "a push" else {"output": where}
    refusal, is_running = run(START, (SLIM[0], "libdw*"), native="1", **options).stdout.splitlines()
    assert "libdw1" in refusal and is_running == "False"
    assert [path.name for path in tmp_path.iterdir()] == ["program"]


def test_a_recording_of_native_frames_needs_no_libdw(run):
    assert run(START, (SLIM[0], "libdw*"), native="1", output="out.inprof").stdout == "True\n"


def test_auto_says_what_is_missing_and_the_program_goes_on(run):
    result = run(AUTO, native="1")
    assert result.stdout == "booted\n"
    assert result.stderr.count("not sampled") == result.stderr.count("libunwind8") == 1


def test_auto_raises_for_a_bad_option(run):
    assert "INPROF_RATE" in run(AUTO, hiding=(), status=1, rate="often").stderr
