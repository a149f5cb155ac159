"""Whatever keeps the extension from loading, a program that never profiles runs as it would."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inprof
from paths import ROOT

pytestmark = pytest.mark.once


PROGRAM = {
    "python": """
import asyncio, inprof, inprof.asgi, inprof.auto, inprof.gunicorn, inprof.wsgi

@inprof.tag(a=1)
def app(environ, start_response):
    with inprof.tag(b=2):
        yield b"part"

async def handle(scope, receive, send):
    await send("sent")

assert list(inprof.wsgi.Middleware(app)({"REQUEST_METHOD": "GET"}, None)) == [b"part"]
asyncio.run(inprof.asgi.Middleware(handle)({"type": "http"}, None, asyncio.Queue().put))
assert (inprof.running(), inprof.stop(), inprof.stats()["samples"]) == (False, None, 0)
for action in inprof.start, inprof.run().__enter__, inprof.snapshot, lambda: inprof.load("a"):
    try:
        action()
    except inprof.Error as error:
        print(error)
""",
    "ruby": f"""
require "inprof"
require "inprof/auto"
require "{ROOT}/test/ruby/otel_stand_in"

app = Inprof::Rack.new(->(_) {{ [200, {{}}, ["part"].each] }}, tags: ->(_) {{ {{ a: 1 }} }})
app.call({{ "REQUEST_METHOD" => "GET" }}).last.each.to_a == ["part"] or raise
Inprof::Sidekiq.new.call(nil, {{ "class" => "Job" }}, "default") {{ 7 }} == 7 or raise
OpenTelemetry::SDK.configure.add_span_processor(Inprof::OTel::SpanProcessor.new)
OpenTelemetry.tracer_provider.in_span("span") {{ Fiber.new {{ 7 }}.resume }} == 7 or raise
[Inprof.running?, Inprof.stop, Inprof.stats[:samples]] == [false, nil, 0] or raise
[[:start], [:run], [:snapshot], [:load, "a"]].each do |call|
  Inprof.public_send(*call) {{ raise }}
rescue Inprof::Error => e
  puts e.message
end
""",
}


def lose_a_library(extension):
    extension.write_bytes(extension.read_bytes().replace(b"libz.so.1", b"libz.so.0"))


def build_for_another_version(extension):
    """Python goes by the file's name. Ruby's is made to read other bytes for Ruby's version."""
    if extension.name == "native.so":
        symbols = b"ruby_api_version", b"ruby_copyright\0\0"
        extension.write_bytes(extension.read_bytes().replace(*symbols))
    else:
        extension.rename(extension.with_name("_native.cpython-39-x86_64-linux-gnu.so"))


DAMAGE = {
    "a missing library": (lose_a_library, r"libz\.so\.0.*zlib1g"),
    "a missing file": (Path.unlink, r"native.*again on this system"),
    "not a library": (lambda path: path.write_text("text"), r"too short.*again on this system"),
    "another version": (build_for_another_version, r"(_native|for Ruby \d).*again on this system"),
}


class Copy:
    """It is an installation that a test may damage."""

    def __init__(self, interpreter, directory):
        if interpreter.language == "python":
            shutil.copytree(Path(inprof.__file__).parent, directory / "inprof")
            self.interpreter = interpreter.command
            self.tool = [*self.interpreter, "-m", "inprof"]
            self.env = {"PYTHONPATH": str(directory)}
        else:
            where = 'puts RbConfig.ruby, $:.resolve_feature_path("inprof/native").last'
            output = subprocess.check_output([*interpreter.command, "-e", where], text=True)
            ruby, extension = output.splitlines()
            shutil.copytree(ROOT / "lib/ruby", directory)
            shutil.copy(extension, directory / "inprof")
            self.interpreter = [ruby, "--disable-gems"]
            self.tool = [*self.interpreter, ROOT / "exe/inprof"]
            self.env = {"RUBYLIB": str(directory)}
        (self.extension,) = directory.glob("inprof/*native*.so")


@pytest.fixture
def copy(interpreter, tmp_path):
    return Copy(interpreter, tmp_path / "copy")


@pytest.mark.parametrize("damage", DAMAGE)
def test_only_what_needs_the_sampler_fails(interpreter, copy, launch, tmp_path, damage):
    how, explanation = DAMAGE[damage]
    how(copy.extension)
    (tmp_path / "program").write_text(PROGRAM[interpreter.language])
    result = launch(copy.interpreter, "program", env=copy.env)
    refusal, *others = result.stdout.splitlines()
    assert re.search(f"extension cannot be loaded .*{explanation}", refusal)
    assert others == [refusal] * 3
    assert result.stderr == f"inprof: this process is not sampled: {refusal}\n"
    assert launch(copy.tool, "report", env=copy.env, status=1).stderr == f"inprof: {refusal}\n"


def test_such_a_child_runs_and_is_shown_as_missed(copy, launch, tmp_path):
    lose_a_library(copy.extension)
    (tmp_path / "program").write_text('print("ran")')
    tool = sys.executable, "-m", "inprof", "run", "-o", "out.inprof"
    ((name, path),) = copy.env.items()
    child = "sh", "-c", f'{name}="${name}:{path}" exec "$@"', "sh", *copy.interpreter, "program"
    result = launch(tool, *child, env={"TMPDIR": str(tmp_path)})
    assert result.stdout.strip() == "ran" and "libz.so.0" in result.stderr
