"""`inprof doctor` as `python -m inprof`, and as the gem's command."""

import re
import sys

from paths import ROOT


def test_it_tests_the_interpreter_that_it_runs_in(interpreter, launch):
    language = interpreter.language
    gem_command = ROOT / "exe" / "inprof"
    command = [*interpreter.command, *([gem_command] if language == "ruby" else ["-m", "inprof"])]
    text = launch(command, "doctor", env={"PATH": ""}).stdout
    version = interpreter.description.split()[1].split("p")[0]
    path = re.escape(sys.executable) if language == "python" else ".*ruby.*"
    assert re.search(rf"ok +{language} +{version}t? at {path} is supported, and has inprof", text)
    assert re.search(f"{language} test +sampled", text) and re.search("C test +sampled", text)
