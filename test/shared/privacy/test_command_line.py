"""A process's arguments stay out of all that inprof writes, unless `command_line` is set."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from applicable import about_the_core, as_root, python_alone, ruby_alone
from chunks import read_chunks
from paths import COMMAND
from running import wait_until, work_directory_of

SECRET = "hunter2hunter2"
ARGUMENTS = ["--db", f"postgres://me:{SECRET}@db/shop", f"--token={SECRET}"]

# Each forks a child and spawns one, and is then killed, so that its live file stays.
FAMILY = {
    "python": """
import os, subprocess, sys
if sys.argv[1] != "child":
    if not os.fork():
        sys.exit()
    os.wait()
    subprocess.run([sys.executable, __file__, "child", *sys.argv[1:]])
    os.kill(os.getpid(), 9)
""",
    "ruby": """
require "rbconfig"
exit if ARGV[0] == "child"
Process.wait(fork {})
system(RbConfig.ruby, __FILE__, "child", *ARGV)
Process.kill(9, $$)
""",
}
STARTS = {
    "python": "import inprof; inprof.start('out.inprof', {}); inprof.stop()  # ",
    "ruby": "require 'inprof'; Inprof.start('out.inprof', {}); Inprof.stop # ",
}


def commands_in(directory):
    return list({c.process["id"]: c.process["command"] for c in read_chunks(directory)}.values())


def files_with_secret(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    assert files
    return [path.name for path in files if SECRET.encode() in path.read_bytes()]


@pytest.fixture
def run_family(launch, interpreter, tmp_path):
    def run(*flags, arguments=ARGUMENTS, env=()):
        (tmp_path / "app").write_text(FAMILY[interpreter.language])
        program = [*interpreter.command, "app", *arguments]
        said = launch([COMMAND, "run", "-o", "out/", *flags, "--", *program], env=env, status=-9)
        assert SECRET not in said.stderr
        launch([COMMAND, "export", "out/", "-o", "all.inprof"])
        return commands_in(tmp_path)

    return run


def test_a_tree_keeps_only_programs_and_scripts(run_family, tmp_path):
    commands = run_family()
    assert [[Path(word).name for word in command[1:]] for command in commands] == [["app"]] * 3
    assert files_with_secret(tmp_path) == []


def test_the_flag_reaches_every_child_and_masks_inprofs_own_credentials(run_family):
    arguments = [*ARGUMENTS, "x" * 5000, "own-password"]
    env = {"INPROF_AUTH": "me:own-password"}
    commands = run_family("--command-line", arguments=arguments, env=env)
    assert [command[-5:] for command in commands] == [[*arguments[:-1], "*" * 12]] * 3


@pytest.mark.parametrize("way", ["default", "keyword", "variable"])
def test_code_in_the_command_line_is_kept_only_if_asked(launch, interpreter, tmp_path, way):
    is_ruby = interpreter.language == "ruby"
    keyword = "command_line: true" if is_ruby else "command_line=True"
    code = STARTS[interpreter.language].format(keyword if way == "keyword" else "") + SECRET
    flag = "-e" if is_ruby else "-c"
    env = {"INPROF_COMMAND_LINE": "1"} if way == "variable" else {}
    launch(interpreter.command, flag, code, *ARGUMENTS[1:], env=env)
    [command] = commands_in(tmp_path)
    if way == "default":
        assert (command[1:], files_with_secret(tmp_path)) == ([flag], [])
    else:
        assert command[-4:] == [flag, code, *ARGUMENTS[1:]]


@ruby_alone
def test_a_title_keeps_its_name_alone(launch, interpreter, tmp_path):
    code = f"$0 = 'bin/rake db:seed PASSWORD={SECRET}'; " + STARTS["ruby"].format("")
    launch(interpreter.command, "-e", code)
    assert commands_in(tmp_path) == [["bin/rake"]]


@about_the_core
@pytest.mark.parametrize("flags", [[], ["--command-line"]], ids=["default", "asked"])
def test_attach_keeps_arguments_only_if_asked(interpreter, environment, tmp_path, flags):
    program = [*map(str, interpreter.command_for("standing_by")), "standby"]
    if interpreter.language == "python":
        program[1:1] = ["-X", SECRET]
    else:
        program[1:1] = ["-I", SECRET]
    options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE}
    with subprocess.Popen(program, stdin=subprocess.PIPE, **options) as host:
        host.stdout.readline()
        command = [COMMAND, "attach", str(host.pid), "--no-subprocesses", "-o", "out.inprof"]
        with subprocess.Popen([*command, *flags], **options) as attacher:
            try:
                site = wait_until(lambda: work_directory_of(attacher.pid), "its directory")
                wait_until(lambda: any(map(os.path.getsize, site.glob("*/*.inprof"))), "a block")
            finally:
                attacher.send_signal(signal.SIGINT)
    [command] = commands_in(tmp_path)
    assert (SECRET in command, command[-1]) == (
        (True, "standby") if flags else (False, program[-2])
    )


@python_alone
@as_root
def test_credentials_leave_the_command_line_where_proc_gives_no_addresses(launch):
    """gVisor has 0 for every address in /proc/PID/stat."""
    sandbox = """
        awk '{ $48 = $49 = 0; print }' /proc/$$/stat > stat &&
        mount --bind stat /proc/$$/stat && exec "$@"
    """
    show = ["sh", "-c", 'tr "\\0" " " < /proc/$PPID/cmdline']
    run = [COMMAND, "run", "--no-preload", "--auth", f"me:{SECRET}", "--", *show]
    said = launch(["unshare", "--mount", "sh", "-c", sandbox, "sh"], *run)
    assert f"--auth {'*' * 17} --" in said.stdout
