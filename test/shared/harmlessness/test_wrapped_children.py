"""A child runs as it would have, whatever stands between it and the process that is sampled."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import inprof
from applicable import as_root
from paths import ROOT, workload_path
from running import NOBODY

RUBY = ROOT / "build/ruby/3.1/bin/ruby"
RUBY_RELAY = workload_path("relay.rb")
RUN = [Path(sys.executable).with_name("inprof"), "run", "-r1000", "-o", "out.inprof"]
ENVIRONMENT = {"INPROF_OUTPUT": "out.inprof", "INPROF_RATE": "1000"}


@pytest.fixture
def ruby(interpreter):
    return interpreter.command if interpreter.language == "ruby" else [RUBY]


@pytest.fixture
def parent(interpreter, launch):
    """Has a sampled process of the language under test run a command, and gives what that said."""

    def run(how, *command, way="spawn", env=()):
        prefix = RUN if how == "run" else []
        program = interpreter.command_for("relay" if how == "run" else "starts_then_relays")
        ended = launch([*prefix, *program, way, *command], env=ENVIRONMENT | dict(env))
        return ended.stdout.partition("\n")[2], ended.stderr

    return run


def wrapper_in(directory, mode):
    wrapper = Path(shutil.copy("/usr/bin/env", directory))
    os.chown(wrapper, NOBODY, NOBODY)
    wrapper.chmod(mode)
    return wrapper


def sampled_pids(tmp_path):
    return {sample.pid for sample in inprof.load(tmp_path / "out.inprof").samples()}


@as_root
@pytest.mark.once
@pytest.mark.parametrize("how", ["start", "run"])
@pytest.mark.parametrize(("mode", "way"), [(0o4755, "spawn"), (0o2755, "system")])
def test_ruby_runs_behind_a_set_id_wrapper(parent, how, mode, way):
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        script = Path(directory, "child.rb")
        script.write_text("p [Process.euid, Process.egid].max, defined?(Inprof)")
        out, err = parent(how, wrapper_in(directory, mode), "/usr/bin/ruby", script, way=way)
    assert out == f"{NOBODY}\nnil\n"
    assert all(line.startswith("inprof: ") for line in err.splitlines() if how == "start")
    if mode == 0o2755:  # The user is still one who may write to the output.
        assert "missed 1 process: /usr/bin/ruby" in err
        assert "setuid or setgid" in err


@as_root
@pytest.mark.once
@pytest.mark.parametrize("how", ["start", "run"])
def test_a_ruby_that_ignores_rubyopt_hands_none_of_ours_to_a_wrapper(parent, ruby, tmp_path, how):
    (tmp_path / "child.rb").write_text("p Process.egid")
    child = wrapper_in(tmp_path, 0o2755), "/usr/bin/ruby", "child.rb"
    relay = *ruby, "--disable=all", "-e", "exec(*ARGV)"
    assert parent(how, *relay, *child)[0] == f"{NOBODY}\n"
    # The loader, as a command, is a program that the library is not handed on through.
    loader = next(Path("/lib").glob("*/ld-linux-*"))
    assert parent(how, *relay, loader, "/usr/bin/env", "-u", "_INPROF_RUBY_SHIMS", *child)[0] == (
        f"{NOBODY}\n"
    )


@as_root
@pytest.mark.once
def test_python_runs_behind_a_set_id_wrapper_and_is_counted(parent, tmp_path):
    out, err = parent("start", wrapper_in(tmp_path, 0o2755), sys.executable, "-c", "print(1)")
    assert out == "1\n"
    assert f"missed 1 process: {sys.executable}: it is setuid or setgid" in err


@pytest.mark.parametrize("how", ["start", "run"])
def test_a_ruby_joins_after_its_libraries_and_keeps_no_trace_of_the_shim(
    parent, ruby, tmp_path, how
):
    own = tmp_path / "own/rubygems/defaults"
    own.mkdir(parents=True)
    (own / "ruby.rb").write_text("puts 'hidden'")
    (tmp_path / "own/early.rb").write_text("p defined?(Inprof)")
    program = "p Inprof.running?, ENV['RUBYOPT'], $LOAD_PATH.grep(/boot.ruby/)"
    add_own = 'export RUBYLIB=$RUBYLIB:own RUBYOPT="-w -rearly"; exec "$@"'
    out, err = parent(how, "sh", "-c", add_own, "-", *ruby, "-e", program)
    assert out.splitlines() == ["hidden", "nil", "true", '"-w -rearly"', "[]"]
    assert "warning" not in err


@pytest.mark.parametrize(
    ("how", "way", "child"),
    [
        ("run", "system", "--disable-gems"),
        ("run", "system", "--disable=all -rrubygems"),
        ("run", "system", "RUBYLIB"),
        ("start", "spawn", "--disable-gems"),
        ("start", "exec", "--disable-gems"),
        ("start", "system", "RUBYLIB"),
    ],
)
def test_a_ruby_that_passes_over_the_shim_is_followed(parent, ruby, tmp_path, how, way, child):
    command = ["env", "RUBYLIB=", *ruby] if child == "RUBYLIB" else [*ruby, *child.split()]
    out, _ = parent(how, *command, RUBY_RELAY, way=way)
    assert json.loads(out.splitlines()[0])["least"] > 0
    assert json.loads(out.splitlines()[0])["pid"] in sampled_pids(tmp_path)


def test_start_counts_a_ruby_that_has_neither_rubygems_nor_inprof(parent):
    command = "/usr/bin/ruby", "--disable-gems", "-e", "p 1"
    out, err = parent("start", "env", "RUBYLIB=", *command)
    assert out == "1\n"
    assert "missed 1 process: /usr/bin/ruby" in err


def test_start_gives_the_library_to_none_but_rubies_and_launchers(parent):
    script = "grep -c inprof-preload /proc/self/maps /proc/$$/maps; printenv RUBYOPT LD_PRELOAD; :"
    own, shell = parent("start", "sh", "-c", script)[0].splitlines()
    assert own.endswith(":0")
    assert not shell.endswith(":0")


def test_a_ruby_whose_script_does_not_compile_is_in_the_profile(launch, ruby, tmp_path):
    assert "syntax error" in launch([*RUN, *ruby, "-e", "def"], status=1).stderr
    assert inprof.load(tmp_path / "out.inprof").stats["processes"] == 1


def test_a_ruby_that_loads_rubygems_late_joins_then(parent, ruby):
    program = "require 'rubygems'; p Inprof.running?"
    assert parent("start", *ruby, "--disable-gems", "-e", program) == ("true\n", "")


@pytest.mark.once
@pytest.mark.parametrize("way", ["spawn", "system"])
def test_run_counts_an_interpreter_whose_environment_is_cleared(parent, way):
    out, err = parent("run", "env", "-i", sys.executable, "-c", "print(1)", way=way)
    assert out == "1\n"
    assert f"missed 1 process: {sys.executable}: it was given an environment without" in err


@pytest.mark.once
def test_under_run_the_itimer_kills_no_program_that_c_code_execs(launch, interpreter):
    busy = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; echo survived"
    python = "import ctypes, sys; ctypes.CDLL(None).execl(b'/bin/sh', b'sh', b'-c', "
    python += "sys.argv[1].encode(), None)"
    ruby = "require 'fiddle'; pointer = Fiddle::TYPE_VOIDP; "
    ruby += "list = ['sh', '-c', ARGV[0], nil].pack('p*'); "
    ruby += "Fiddle::Function.new(Fiddle::Handle::DEFAULT['execv'], [pointer] * 2, pointer)"
    ruby += ".call('/bin/sh', list)"
    program = ["-e", ruby] if interpreter.language == "ruby" else ["-c", python]
    ended = launch([*RUN, "--timer=itimer", *interpreter.command, *program, busy])
    assert ended.stdout == "survived\n"
