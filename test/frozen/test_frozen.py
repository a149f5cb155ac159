"""Programs that real PyInstaller builds, with other Pythons than the command's own."""

import collections
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import inprof
from paths import COMMAND

HERE = Path(__file__).parent
BUILD = HERE.parents[1] / "build"
VERSIONS = "3.12", "3.14"
# The programs never import these. Leaving them out halves the time of a build.
UNUSED = "_hashlib bz2 csv ctypes decimal email lzma ssl statistics tarfile tracemalloc xmlrpc"
QUICKLY = [f"--exclude-module={name}" for name in UNUSED.split()]
HOT_LINE = (HERE / "app.py").read_text().split("\n").index(
    "        sum(range(100_000))  # the hot line"
) + 1


@pytest.fixture(scope="session")
def frozen(tmp_path_factory):
    """Gives an executable, which is built at its first use."""

    @functools.cache
    def freeze(version, kind, name="app"):
        place = tmp_path_factory.mktemp(f"frozen-{version}-{kind}-{name}")
        command = [BUILD / f"python/{version}/bin/python", "-m", "PyInstaller", f"--{kind}"]
        settings = {"PYINSTALLER_CONFIG_DIR": str(place), "PYINSTALLER_ZLIB_COMPRESSION_LEVEL": "1"}
        subprocess.run(
            [*command, *QUICKLY, "--log-level=ERROR", HERE / f"{name}.py"],
            cwd=place,
            env=os.environ | settings,
            check=True,
        )
        path = place / "dist" / name
        return path / name if kind == "onedir" else path

    return freeze


def outcome(*command, cwd):
    ended = subprocess.run(command, cwd=cwd, input="in", capture_output=True, text=True, timeout=60)
    return ended.returncode, ended.stdout, ended.stderr.partition("inprof: wrote")[0]


def at_work(profile):
    return [s for s in profile.samples() if any(f.name.endswith(".leaf") for f in s.stack)]


@pytest.mark.parametrize(
    ("version", "kind"),
    [
        ("3.12", "onefile"),
        ("3.14", "onedir"),
        pytest.param("3.12", "onedir", marks=pytest.mark.release),
        pytest.param("3.14", "onefile", marks=pytest.mark.release),
    ],
)
def test_a_program_without_inprof_is_sampled_whole(frozen, tmp_path, version, kind):
    program = frozen(version, kind), "a b"
    plain = outcome(*program, cwd=tmp_path)
    assert plain[:2] == (3, "out: ['a b'] in\n")
    assert outcome(COMMAND, "run", "-r1000", "-o", "out.inprof", *program, cwd=tmp_path) == plain

    profile, pids = inprof.load(tmp_path / "out.inprof"), collections.defaultdict(set)
    began, pid = (tmp_path / "began").read_text().split()
    working = at_work(profile)
    for sample in working:
        stack = [frame for frame in sample.stack if frame.name != "(garbage collection)"]
        caller = stack[-2].name.rpartition(".")[2]
        pids[caller].add(sample.pid)
        assert stack[-1].file.endswith("app.py")
        if caller == "at_once":
            assert [f.name for f in stack] == [
                f"__main__.{n}" for n in ("<module>", "main", caller, "leaf")
            ]
        if caller == "on_thread":
            assert (stack[0].name, sample.thread_name) == ("threading.Thread._bootstrap", "helper")
    assert pids["at_once"] == pids["on_thread"] == {int(pid)}
    assert len(pids["in_child"] - {int(pid)}) == 2
    assert sum(sample.stack[-1].line == HOT_LINE for sample in working) > 0.7 * len(working)
    first = next(iter(profile.samples())).time - float(began)
    print(f"first sample at {first * 1000:.0f} ms", len(working), profile.stats["lost"])
    assert first < 0, "sampling begins before the program does"
    assert profile.stats["missed"] == 0


def test_the_gem_reaches_one_through_a_shell_and_in_wall_mode(frozen, tmp_path):
    command = [BUILD / "ruby/3.1/bin/inprof", "run", "--mode=wall", "-r1000", "-o", "out.inprof"]
    status, *_ = outcome(*command, "sh", "-c", f"{frozen('3.14', 'onedir')}; exit $?", cwd=tmp_path)
    assert status == 3
    waiting = inprof.load(tmp_path / "out.inprof").filter(tags={"thread_state": "waiting"})
    assert any(frame.name == "__main__.main" for s in waiting.samples() for frame in s.stack)


def test_an_installation_with_a_space_in_its_path(frozen, tmp_path):
    home = tmp_path / "my tools"
    shutil.copytree(COMMAND.parents[1] / "share/inprof", home / "share/inprof")
    (home / "bin").mkdir()
    command = shutil.copy(COMMAND, home / "bin")
    outcome(command, "run", "-r1000", "-o", "out.inprof", frozen("3.12", "onefile"), cwd=tmp_path)
    assert at_work(inprof.load(tmp_path / "out.inprof"))


@pytest.mark.parametrize("how", ["by itself", "under run"])
def test_a_program_that_bundles_inprof(frozen, launch, tmp_path, how):
    program = frozen("3.12", "onedir", "bundling_app")
    assert list(program.parent.rglob("libinprof-preload.so")), "its execs go through that"
    if how == "by itself":
        assert launch([program], env={"OWN_OUTPUT": "out.inprof"}).stderr == ""
    else:
        launch([COMMAND, "run", "-r1000", "-o", "out.inprof", program])
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    working = at_work(inprof.load(tmp_path / "out.inprof"))
    assert len({sample.pid for sample in working}) == 3
    assert {sample.tags.get("job") for sample in working} == {"resize"}
    assert 0.2 < sum(sample.values["cpu"] for sample in working) / 1e9 < 0.45, "and only once"


def test_an_unsupported_version_is_refused_before_it_runs(frozen, launch, tmp_path):
    binary = frozen("3.12", "onefile").read_bytes()
    version = binary.rindex(b"MEI\x0c\x0b\x0a\x0b\x0e") + 20
    old = tmp_path / "old"
    old.write_bytes(binary[:version] + (309).to_bytes(4, "big") + binary[version + 4 :])
    old.chmod(0o755)
    assert "frozen with Python 3.9" in launch([COMMAND, "run", old], status=1).stderr


def test_one_for_another_c_library_is_refused_or_counted(frozen, launch, tmp_path):
    binary = frozen("3.12", "onefile").read_bytes()
    loader = re.search(rb"/lib\w*/ld-linux[^\0]+", binary)[0]
    shutil.copy(os.fsdecode(loader), tmp_path / "other-loader")
    other = tmp_path / "other"
    other.write_bytes(binary.replace(loader, b"./other-loader".ljust(len(loader), b"\0"), 1))
    other.chmod(0o755)
    assert "built for another C library" in launch([COMMAND, "run", other], status=1).stderr
    status, out, err = outcome(COMMAND, "run", "env", other, cwd=tmp_path)
    assert (status, out) == (3, "out: [] in\n")
    assert f"missed 1 process: {other}: it is frozen, and cannot load" in err


@pytest.mark.parametrize("version", VERSIONS)
def test_a_program_that_embeds_python(launch, tmp_path, version):
    home = (BUILD / f"conda/python-{version}").resolve()
    launch(["cc", "-o", "embedding", HERE / "embedding.c", "-ldl"])
    source = "def leaf():\n    sum(range(10_000_000))\nleaf()\nprint('done')"
    program = ["./embedding", home / f"lib/libpython{version}.so.1.0", source]
    ended = launch(
        [COMMAND, "run", "-r1000", "-o", "out.inprof", *program], env={"PYTHONHOME": str(home)}
    )
    assert ended.stdout == "done\n"
    profile = inprof.load(tmp_path / "out.inprof")
    assert at_work(profile)
    assert (profile.stats["processes"], profile.stats["missed"]) == (1, 0)


def test_other_programs_do_not_notice_the_preloaded_library(launch, tmp_path):
    (tmp_path / "checked.c").write_text("int main(void) { return 0; }")
    launch(["cc", "-fsanitize=address", "-o", "checked", "checked.c"])
    script = (
        "setarch -R ./checked && ls / >/dev/null && test ! -t 1 && grep -c inprof /proc/self/maps"
    )
    ended = launch([COMMAND, "run", "sh", "-c", script], env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert int(ended.stdout) > 0
    assert ended.stderr == "inprof: the command ran no Python or Ruby, so no profile was written\n"
