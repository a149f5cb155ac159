"""The profilers that are compared, and the interpreters that they run on."""

import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path

from measuring import HERE

BUILD = HERE.parent / "build"
PYTHON = Path(sys.executable)
NEWEST_PYTHON = BUILD / "python/3.15/bin/python"
RUBY = BUILD / "ruby/3.1/bin/ruby"
PROGRAMS = {"python": ["django", "richards", "deltablue", "raytrace"], "ruby": ["erb", "rdoc"]}


@dataclass(frozen=True)
class Tool:
    name: str
    interpreter: Path
    inside: str = "none"  # its name in inside.py or inside.rb
    program: Path | None = None  # if it samples from outside
    arguments: str = ""
    module: str | None = None  # that it needs
    follows_cpu: bool = False  # it does nothing while its process waits

    @property
    def language(self) -> str:
        return self.interpreter.name

    def is_installed(self) -> bool:
        paths = self.interpreter, self.program or self.interpreter
        return all(map(Path.exists, paths)) and bool(importlib.util.find_spec(self.module or "os"))

    def command(self, pid: int, rate: int) -> list[str]:
        arguments = self.arguments.format(pid=pid, rate=rate, interval=1_000_000 // rate)
        return [str(self.program), *arguments.split()]


def outside(name: str, interpreter: Path, program: Path, arguments: str, flag: str) -> list[Tool]:
    return [
        Tool(f"{name} {way}".strip(), interpreter, program=program, arguments=arguments % way)
        for way in dict.fromkeys(("", flag))
    ]


def ours(interpreter: Path) -> list[Tool]:
    return [
        Tool("an empty handler", interpreter, "empty", follows_cpu=True),
        Tool("inprof", interpreter, "inprof", follows_cpu=True),
    ]


TOOLS = [
    *ours(PYTHON),
    *outside(
        "py-spy",
        PYTHON,
        PYTHON.with_name("py-spy"),
        "record %s -p {pid} -r {rate} -f raw -o out.folded",
        "--nonblocking",
    ),
    *outside(
        "profiling.sampling",
        NEWEST_PYTHON,
        NEWEST_PYTHON,
        "-m profiling.sampling attach %s -r {rate} --collapsed -o out.folded {pid}",
        "--blocking",
    ),
    *outside(
        "austin",
        PYTHON,
        BUILD / "conda/austin/bin/austin",
        "%s -i {interval} -o out.austin -p {pid}",
        "",
    ),
    Tool("pyinstrument", PYTHON, "pyinstrument", module="pyinstrument", follows_cpu=True),
    Tool("pyroscope-io", PYTHON, "pyroscope", module="pyroscope"),
    Tool("pyroscope-io, `Stack`", PYTHON, "pyroscope_stack", module="pyroscope"),
    Tool("ddtrace", PYTHON, "ddtrace", module="ddtrace"),
    *ours(RUBY),
    Tool("inprof, `itimer`", RUBY, "inprof_itimer", follows_cpu=True),
    Tool("stackprof", RUBY, "stackprof", follows_cpu=True),
    *outside(
        "rbspy",
        RUBY,
        BUILD / "conda/rbspy/bin/rbspy",
        "record %s -p {pid} -r {rate} -o collapsed -f out.folded --raw-file out.raw --silent",
        "--nonblocking",
    ),
]
