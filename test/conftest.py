"""Runs programs under test. Those of test/shared run on this Python, or on each --ruby given."""

import contextlib
import functools
import itertools
import os
import re
import shlex
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import applicable
from paths import PYTHON_WORKLOADS, SUPPORT, workload_path
from receiver import Receiver

HERE = Path(__file__).parent

pytest.register_assert_rewrite("attaching", "pushing", "scripted_host")


def pytest_addoption(parser):
    parser.addoption(
        "--ruby",
        action="append",
        default=[],
        metavar="COMMAND",
        help="run test/shared on this Ruby, such as 'build/ruby/3.4/bin/ruby --yjit'; repeatable",
    )
    parser.addoption(
        "--exact-or",
        metavar="FILES",
        help="run only the tests that are marked `exact` or are in these files",
    )


@pytest.hookimpl(tryfirst=True)  # so that -m sees the marks
def pytest_collection_modifyitems(config, items):
    applicable.pick(items)
    if files := config.getoption("--exact-or"):
        paths = {Path(file).resolve(strict=True) for file in files.split()}
        items[:] = [i for i in items if i.get_closest_marker("exact") or i.path in paths]


def refuse_skip(report):
    """In CI, a test that did not run must not pass for one that did."""
    if report.skipped and os.environ.get("CI") == "true":
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in (HERE / "skips.txt").read_text().splitlines():
            report.outcome = "failed"
            report.longrepr = f"skipped for a reason that is not in test/skips.txt: {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skip((yield))


def pytest_configure():
    # A shell has its background jobs ignore Ctrl-C, and programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def cause_of(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    text = f"{crash.path}:{crash.lineno}: {crash.message}" if crash else str(report.longrepr)
    return text if len(text) < 1500 else f"{text[:1000]}\n...\n{text[-500:]}"


def pytest_terminal_summary(terminalreporter):
    """script/test repeats these at its end, where a log that has been cut short still has them."""
    if path := os.environ.get("FAILURES_FILE"):
        with open(path, "a", errors="backslashreplace") as file:
            for outcome in "failed", "error":
                for report in terminalreporter.getreports(outcome):
                    print(report.nodeid, cause_of(report), sep="\n", file=file)


def pytest_generate_tests(metafunc):
    rubies = metafunc.config.getoption("--ruby")
    if rubies and "interpreter" in metafunc.fixturenames:
        names = ["".join(Path(c).parts[-3:-2]) + "".join(c.split()[1:]) for c in rubies]
        metafunc.parametrize("interpreter", rubies, ids=names, indirect=True)


@pytest.fixture(scope="session")
def native_library(tmp_path_factory):
    """The C helpers of support/native, for a workload to load."""
    library = tmp_path_factory.mktemp("native") / "libhelpers.so"
    compiler = shlex.split(os.environ.get("CC", "cc"))
    compiler += ["-O2", "-D_GNU_SOURCE", "-fPIC", "-pthread", "-Wall", "-Werror"]
    objects = []
    for source in sorted((SUPPORT / "native").glob("*.c")):  # one at a time, as ccache needs
        objects.append(library.with_name(f"{source.stem}.o"))
        subprocess.run([*compiler, "-c", source, "-o", objects[-1]], check=True)
    subprocess.run([*compiler, "-shared", "-o", library, *objects], check=True)
    return library


@pytest.fixture
def environment(native_library):
    """The variables of a program under test. It has none of the caller's options or proxies."""
    return {
        **{k: v for k, v in os.environ.items() if not re.match("INPROF_|(?i:.*_proxy$)", k)},
        "PYTHONPATH": str(PYTHON_WORKLOADS),
        "PYTHONDONTWRITEBYTECODE": "1",  # Tests list and rewrite the files of their programs.
        "HELPERS": str(native_library),
    }


@pytest.fixture
def launch(tmp_path, environment):
    """Runs a command in tmp_path, and checks its exit status."""

    def run(command, *arguments, env=(), status=0, timeout=120):
        result = subprocess.run(
            [str(word) for word in (*command, *arguments)],
            cwd=tmp_path,
            env=environment | dict(env),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        assert result.returncode == status, result.stdout + result.stderr[:5000]
        return result

    return run


@pytest.fixture
def python(tmp_path, launch):
    """Runs a file of python/workloads, or else source text, in a new interpreter."""

    def run(program, *arguments, flags=(), **options):
        if program.endswith(".py"):
            script = workload_path(program)
        else:
            script = tmp_path / "program.py"
            script.write_text(textwrap.dedent(program))
        return launch([sys.executable, *flags, script], *arguments, **options)

    return run


class Interpreter:
    def __init__(self, ruby):
        self.language = "ruby" if ruby else "python"
        self.command = [sys.executable]
        if ruby:
            program, *flags = shlex.split(ruby)
            self.command = [os.path.abspath(program) if "/" in program else program, *flags]

    def command_for(self, workload):
        suffix = {"python": ".py", "ruby": ".rb"}[self.language]
        return [*self.command, workload_path(workload + suffix)]

    @functools.cached_property
    def description(self):
        flag = "--version" if self.language == "ruby" else "-VV"
        return subprocess.check_output([*self.command, flag], text=True)


@pytest.fixture
def interpreter(request):
    return Interpreter(getattr(request, "param", None))


@pytest.fixture
def workload(interpreter, launch):
    """Runs the workload of that name, without its suffix, in the language under test."""
    return lambda name, *args, **options: launch(interpreter.command_for(name), *args, **options)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server.listen()


@pytest.fixture
def host(interpreter, environment, tmp_path):
    """Starts the workload `pushes` in a directory of its own."""
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:

        def start(server, *arguments, output="out/", **env):
            directory = tmp_path / str(next(numbers))
            (directory / "tmp").mkdir(parents=True)
            options = {"SERVER": server.url, "SERVICE": "shop", "OUTPUT": output, "RATE": "1000"}
            process = subprocess.Popen(
                [*interpreter.command_for("pushes"), *map(str, arguments)],
                cwd=directory,
                env=environment
                | {f"INPROF_{name}": value for name, value in options.items()}
                | {"TMPDIR": str(directory / "tmp"), **env},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            cleanup.callback(process.kill)
            process.directory, process.output = directory, directory / output
            return process

        yield start
