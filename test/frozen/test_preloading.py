"""Under `inprof run`, each program gets the preloaded library if it can load it, and else none."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inprof
from applicable import as_root
from paths import COMMAND
from running import NOBODY

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
HOOKED = "execve execv execvp execvpe execl execle execlp fexecve posix_spawn posix_spawnp"
HOOKED = [*HOOKED.split(), "system", "popen", "vfork", "handler", "thread", "signal-stack"]
GREETING = '#include <stdio.h>\nint main(void) { puts("out"); fputs("err\\n", stderr); return 7; }'
OWN_OPTIONS = 'const char *__asan_default_options(void) { return "detect_leaks=0"; }'
EXIT_7 = '__asm__(".globl _start; _start: mov $1, %eax; mov $7, %ebx; int $0x80");'
IS_PRELOADED = "#!/bin/sh\ngrep -q libinprof-preload /proc/$$/maps && echo yes || echo no\n"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """A directory of launchers, and of programs that cannot load the library."""
    place = tmp_path_factory.mktemp("programs")

    def build(name, source, *command):
        command = [*command, "-D_GNU_SOURCE", "-xc", "-", "-o", place / name]
        subprocess.run(command, input=source, text=True, check=True)

    build("launcher", (HERE / "launcher.c").read_text(), "cc", "-pthread")
    build("static-launcher", (HERE / "launcher.c").read_text(), "musl-gcc", "-static")
    build("musl", GREETING, "musl-gcc")
    build("asan", f"{GREETING}\n{OWN_OPTIONS}", "cc", "-fsanitize=address")
    if platform.machine() == "x86_64":
        build("32-bit", EXIT_7, "cc", "-m32", "-nostdlib", "-pie")
    (place / "script").write_text(f"#!{place}/musl\n")
    (place / "is-preloaded").write_text(IS_PRELOADED)
    for name in "script", "is-preloaded":
        (place / name).chmod(0o755)
    return place


@pytest.fixture
def private_command(tmp_path):
    """Copies the command to where no other user can read, under a directory of the name given."""

    def install(name="tools"):
        home = tmp_path / "private" / name
        shutil.copytree(COMMAND.parents[1] / "share/inprof", home / "share/inprof")
        home.parent.chmod(0o700)
        (home / "bin").mkdir()
        return Path(shutil.copy(COMMAND, home / "bin"))

    return install


@pytest.fixture
def unharmed(tmp_path, environment):
    """Checks that a command has the same outcome under `inprof run` as without, and gives it."""

    def outcome(*command, env):
        ended = subprocess.run(
            ["setarch", "-R", *command],  # An old ASan needs that.
            cwd=tmp_path,
            env=environment | dict(env),
            capture_output=True,
            text=True,
            timeout=60,
        )
        return ended.returncode, ended.stdout, re.sub(r"(?m)^inprof: .*\n", "", ended.stderr)

    def compare(*command, inprof=COMMAND, env=()):
        plain = outcome(*command, env=env)
        assert outcome(inprof, "run", "--", *command, env=env) == plain
        return plain

    return compare


@pytest.mark.parametrize(
    "name", ["musl", "asan", "script", *["32-bit"] * (platform.machine() == "x86_64")]
)
def test_a_foreign_program_runs_however_it_is_started(programs, unharmed, name):
    program, ways = programs / name, [*HOOKED, "syscall"]
    assert unharmed(program)[0] == 7
    assert unharmed(programs / "static-launcher", "execv", program, "-")[0] == 7
    script = f"""
        for way in {" ".join(ways)}; do {programs}/launcher $way {program} -; echo $?; done
        {programs}/static-launcher execv {program} -; echo $?
        PATH={programs}:$PATH env {name}; echo $?
        bash -c {program}; echo $?
    """
    assert unharmed("sh", "-c", script)[1].split().count("7") == len(ways) + 3


@pytest.mark.parametrize("home", ["tools", "my tools"])
def test_the_library_is_handed_on_in_every_way(programs, launch, private_command, tmp_path, home):
    (tmp_path / "bare").write_text(IS_PRELOADED.partition("\n")[2])
    (tmp_path / "bare").chmod(0o755)
    script = f"""
        for way in {" ".join(HOOKED)}; do {programs}/launcher $way {programs}/is-preloaded -; done
        PATH=/nowhere:{programs}:$PATH {programs}/launcher posix_spawnp is-preloaded -
        env ./bare
    """
    ended = launch([private_command(home), "run", "bash", "-c", script])
    assert ended.stdout.split() == ["yes"] * (len(HOOKED) + 2)


@pytest.mark.parametrize("home", ["tools", "my tools"])
@pytest.mark.parametrize("own", [{}, {"LD_PRELOAD": "libm.so.6", "LD_LIBRARY_PATH": "/own"}])
def test_a_program_sees_only_its_own_libraries(unharmed, private_command, home, own):
    script = (
        "env | grep ^LD_ | sort; grep -ac 'LD_.*inprof-preload' /proc/self/environ; ldd /bin/sh"
    )
    listed = unharmed("sh", "-c", script, inprof=private_command(home), env=own)[1]
    assert all(f"{name}={value}\n" in listed for name, value in own.items())


def test_the_kernels_copy_of_the_environment_has_no_empty_entry(unharmed):
    assert unharmed("grep", "-zc", "^$", "/proc/self/environ")[1] == "0\n"


@pytest.mark.parametrize("way", ["thread", "signal-stack"])
def test_a_small_stack_is_not_overrun_by_a_large_environment(programs, unharmed, way):
    many = {f"V{number}": "" for number in range(4000)}
    assert unharmed(programs / "launcher", way, "/bin/echo", "ran", env=many) == (0, "ran\n", "")


def test_system_takes_its_command_as_it_would_have(unharmed):
    lines = [
        "echo \"$0\" $# 'a  b' \\' \"'\"",
        "no-such-program",
        "if",
        "kill $$",
        "-x",
        ": " + "'" * 60000,
    ]
    program = "import os, sys; print([os.system(line) for line in sys.argv[1:]])"
    assert unharmed(sys.executable, "-S", "-c", program, *lines)[1].startswith("sh 0 a  b ' '\n")


def test_a_failed_exec_fails_as_it_would_have(unharmed, tmp_path):
    os.mkfifo(tmp_path / "fifo", 0o755)
    for name, text in ("loop", "#!./loop\n"), ("torn", "\x7fELF\x02"), ("lost", "#!/nowhere\n"):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    script = f"for name in ./fifo ./loop ./torn ./lost / '' {'x' * 5000}; do env \"$name\"; done"
    assert len(unharmed("sh", "-c", script)[2].splitlines()) == 7


@as_root
@pytest.mark.parametrize(
    "change",
    [
        f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups",
        f"chroot --userspec={NOBODY}:{NOBODY} /",
        "runuser -u nobody --",
        "su -m -s /usr/bin/env -- nobody",
        "./set-uid",
        f"{shlex.quote(sys.executable)} -S -c 'import subprocess, sys; "
        f"sys.exit(subprocess.call(sys.argv[1:], user={NOBODY}))'",
    ],
    ids=["setpriv", "chroot", "runuser", "su", "set-uid", "subprocess"],
)
@pytest.mark.parametrize("home", ["tools", "my tools"])
def test_a_user_who_may_not_read_the_library(unharmed, private_command, tmp_path, change, home):
    os.chown(shutil.copy("/usr/bin/env", tmp_path / "set-uid"), NOBODY, NOBODY)
    (tmp_path / "set-uid").chmod(0o4755)
    command, inprof = [*shlex.split(change), "id", "-u"], private_command(home)
    assert unharmed(*command, inprof=inprof) == (0, f"{NOBODY}\n", "")
    assert unharmed("env", *command, inprof=inprof) == (0, f"{NOBODY}\n", "")


@as_root
@pytest.mark.parametrize(
    "change",
    [
        "mount -t tmpfs none private; exec",
        "mount --bind -o noexec private private; exec",
        "mount --bind /bin/true private/tools/share/inprof/libinprof-preload.so; exec",
        "mkdir -p root; mount --rbind / root; mount -t tmpfs none root$PWD; chroot root",
        f"chown {NOBODY} private; setpriv --bounding-set=-all",
    ],
    ids=["hidden", "noexec", "replaced", "chroot", "no capabilities"],
)
def test_a_library_that_is_out_of_reach(unharmed, private_command, change):
    command = "unshare", "--mount", "sh", "-ec", f"{change} /bin/echo ran"
    assert unharmed(*command, inprof=private_command()) == (0, "ran\n", "")


def test_a_library_that_is_removed_meanwhile(unharmed, private_command):
    script = '[ -z "$_INPROF_FAMILY" ] || rm -r private; /bin/echo ran'
    assert unharmed("sh", "-c", script, inprof=private_command()) == (0, "ran\n", "")


def test_a_python_behind_a_static_command_is_sampled(programs, launch, tmp_path):
    (tmp_path / "work.py").write_text("import sampled; sampled.burn_until_sampled()")
    command = programs / "static-launcher", "execv", sys.executable, "work.py"
    ended = launch([COMMAND, "run", "-o", "out.inprof", *command])
    assert "is a static binary" in ended.stderr
    assert inprof.load(tmp_path / "out.inprof").stats["samples"] > 0


@pytest.mark.parametrize("flag", ["-S", "-I", "-E"])
def test_a_python_that_passes_over_the_shim_is_sampled_or_counted(launch, flag):
    python = ROOT / "build/conda/python-3.12/bin/python", flag, "-c", "print(1)"
    counted = launch([COMMAND, "run", "-o", "out.inprof", *python])
    assert re.search("missed 1 process: .*add --preload", counted.stderr)
    sampled = launch([COMMAND, "run", "--preload", "-o", "out.inprof", *python])
    assert "wrote out.inprof" in sampled.stderr
    assert "missed" not in sampled.stderr
    assert counted.stdout == sampled.stdout == "1\n"


def test_the_hooks_call_only_what_is_async_signal_safe(launch, tmp_path):
    flags = (ROOT / "ext/core/cflags").read_text().split()
    sources = (ROOT / "ext/preload/capture").glob("*.c")
    launch(["cc", *flags, "-U_FORTIFY_SOURCE", f"-I{ROOT}/ext/core", "-r", "-o", "all.o", *sources])
    called = launch(["nm", "--format=just-symbols", "--undefined-only", "all.o"]).stdout.split()
    safe = "get(e?[ug]|p)id|mem(cpy|set)|str(n?cmp|r?chr|len|str|c?spn|pbrk)|sigaction|syscall"
    data = "environ|inp_self|__ehdr_start|__errno_location|__stack_chk_fail|_GLOBAL_OFFSET_TABLE_"
    assert "syscall" in called
    assert [name for name in called if not re.fullmatch(f"{safe}|{data}", name)] == []
