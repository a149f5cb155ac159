"""The very text of docs/traces.md runs, with the SDK enabled and disabled."""

import re

import pytest
from ruby_support import RUBY

from paths import ROOT

DISABLED = pytest.mark.parametrize(("disabled", "name"), [("false", "cart"), ("true", "none")])


def snippet(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/traces.md").read_text(), re.S)[1]


@pytest.fixture
def ruby(launch):
    command = RUBY, "-r", ROOT / "test/ruby/otel_stand_in", "-e"
    use = """OpenTelemetry.tracer_provider.tracer("a").in_span("cart") do
        puts Inprof.current_tags.fetch("span_name", "none")
    end"""
    return lambda before, **env: launch(command, f"{before}\n{snippet('ruby')}{use}", env=env)


@DISABLED
def test_in_python(python, disabled, name):
    use = """with provider.get_tracer("a").start_as_current_span("cart"):
        print(inprof.current_tags().get("span_name", "none"))"""
    result = python(snippet("python") + use, env={"OTEL_SDK_DISABLED": disabled})
    assert (result.stdout, result.stderr) == (f"{name}\n", "")


@DISABLED
def test_in_ruby(ruby, disabled, name):
    result = ruby("OpenTelemetry::SDK.configure", OTEL_SDK_DISABLED=disabled)
    assert (result.stdout, result.stderr) == (f"{name}\n", "")


def test_in_ruby_before_the_sdk_is_configured_it_says_so(ruby):
    assert "add the processor after OpenTelemetry::SDK.configure" in ruby("").stderr
