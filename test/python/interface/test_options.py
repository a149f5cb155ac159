"""Options, as keywords and as INPROF_* variables."""

import json

import pytest

import inprof

pytestmark = pytest.mark.once

TRY_TO_START = """
    import ast, sys, inprof
    try:
        inprof.start(**ast.literal_eval(sys.argv[1]))
    except inprof.UsageError as error:
        print(error)
    assert not inprof.running()
"""

REFUSED = [
    ("output", "a.txt", ".pb.gz"),
    ("mode", "fast", "cpu"),
    ("rate", 0, "1 to 10000"),
    ("rate", 10001, "1 to 10000"),
    ("rate", -1, "1 to 10000"),
    ("rate", 2.5, "whole number"),
    ("rate", True, "whole number"),
    ("rate", 2**64 + 100, "1 to 10000"),
    ("tags", "route", "KEY=VALUE"),
    ("tags", "pid=1", "reserved"),
    ("native", "maybe", "false"),
    ("subprocesses", "maybe", "true or false"),
    ("max_depth", 0, "3 to 65535"),
    ("timer", "clock", "auto, perf, thread or itimer"),
    ("signal", "SIGKILL", "SIGPROF"),
    ("signal", 11, "SIGPROF"),
    ("max_size", "lots", "MiB"),
    ("standby", "maybe", "false"),
    ("speed", 1, "output, mode, rate"),
]


@pytest.mark.parametrize(("name", "value", "allowed"), REFUSED)
def test_a_refusal_says_what_is_allowed(python, tmp_path, name, value, allowed):
    variable = f"INPROF_{name.upper()}"
    by_keyword = python(TRY_TO_START, {name: value}).stdout
    by_variable = python(TRY_TO_START, {}, env={variable: str(value)}).stdout
    assert allowed in by_keyword and allowed in by_variable
    if name != "output":
        assert name in by_keyword and variable in by_variable
    assert [path.name for path in tmp_path.iterdir()] == ["program.py"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": ""}, "output must be"),
        ({"output": "a\0.inprof"}, "NUL"),
        ({"output": ["a/"]}, "output must be"),
        ({"timer": "\ud800"}, "timer must be"),
        ({"output": 3}, "output must be"),
        ({"tags": {"pid": 1}}, "reserved"),
        ({"tags": ["a=b"]}, "tags must be"),
        ({"speed": None}, "unknown option"),
    ],
    ids=ascii,
)
def test_a_keyword_of_the_wrong_kind_is_refused(python, options, message):
    assert message in python(TRY_TO_START, ascii(options)).stdout


DEEP = """
    import ast, json, sys, inprof
    from sampled import burn_until_sampled

    def descend(depth):
        return descend(depth - 1) if depth else burn_until_sampled(5)

    inprof.start(**ast.literal_eval(sys.argv[1]))
    descend(50)
    profile = inprof.stop()
    sample = next(s for s in profile.samples() if s.stack[-1].name == "sampled.burn_until_sampled")
    with open("/proc/self/status") as status:
        caught = int(next(line for line in status if "SigCgt" in line).split()[1], 16)
    print(json.dumps(profile.stats | {
        "tags": sample.tags,
        "stack": [frame.name for frame in sample.stack],
        "signals": [number for number in (12, 27) if caught >> number - 1 & 1],
    }))
"""

OPTIONS = {
    "output": "out.inprof",
    "mode": "cpu",
    "rate": 200,
    "tags": "a=1, b=x=y",
    "native": False,
    "subprocesses": False,
    "max_depth": 9,
    "timer": "thread",
    "signal": "SIGUSR2",
    "max_size": "1MiB",
    "standby": False,
}
VARIABLES = {f"INPROF_{name.upper()}": str(value) for name, value in OPTIONS.items()}


def test_defaults(python):
    result = json.loads(python(DEEP, {}, env={"INPROF_RATE": ""}).stdout)
    assert (result["requested_rate"], result["tags"], result["signals"]) == (100, {}, [27])
    assert len(result["stack"]) == 53


@pytest.mark.parametrize(
    ("keywords", "variables"),
    [
        (OPTIONS, {}),
        ({}, VARIABLES),
        (dict.fromkeys(OPTIONS), VARIABLES),
        (OPTIONS | {"tags": {"a": 1, "b": "x=y"}}, dict.fromkeys(VARIABLES, "overridden")),
    ],
    ids=["keywords", "variables", "none_defers", "keywords_win"],
)
def test_every_option_takes_effect(python, tmp_path, keywords, variables):
    result = json.loads(python(DEEP, keywords, env=variables).stdout)
    assert (result["requested_rate"], result["timer"], result["signals"]) == (200, "thread", [12])
    assert result["tags"] == {"a": "1", "b": "x=y"}
    stack = result["stack"]
    assert len(stack) == 9 and stack[0] == "__main__.<module>" and "(truncated)" in stack
    assert inprof.load(tmp_path / "out.inprof").stats["truncated"] == result["truncated"] > 0
