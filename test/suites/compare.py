"""Runs an interpreter's own tests without inprof and under it, and lists those that differ.

    compare.py RESULTS INPROF PYTHON MODULE...   a CPython that has its `test` package
    compare.py RESULTS INPROF RUBY FILE...       from the top of that Ruby's source

A test that differs is run twice more on its own, with and without, so that its own flakiness is not
taken for ours. RESULTS is a directory for the logs. What has been run there is not run again.
IGNORE names, between spaces, tests of CPython's that crash it even without inprof.
"""

import collections
import concurrent.futures
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

MODES = {"plain": None, "cpu": [], "wall": ["--mode", "wall"], "native": ["--native"]}
JOBS = int(os.environ.get("JOBS", "4"))  # Most of these tests wait much.
PATIENCE = 600
RESULTS, INPROF, INTERPRETER, *PARTS = sys.argv[1:]
IS_RUBY = "ruby" in Path(INTERPRETER).name


def command_for(part, test, report):
    if IS_RUBY:
        only = ["--name", "/\\b" + test.partition("#")[2] + "\\b/"] if test else []
        return [
            INTERPRETER,
            "test/runner.rb",
            "--tty=no",
            "--verbose",
            "--show-skip",
            "--seed=1",
            *only,
            part,
        ]
    only = ["--match", test] if test else []
    only += [f"--ignore={name}" for name in os.environ.get("IGNORE", "").split()]
    return [INTERPRETER, "-m", "test", "--verbose3", "--junit-xml", report, *only, part]


def read_outcomes(log, report):
    if IS_RUBY:
        outcomes = dict.fromkeys(re.findall(r"\[ *\d+/\d+\] (\S+#\w+)", log), "passed")
        for kind, name in re.findall(r"\d+\) (Failure|Error|Skipped):\n(\S+#\w+)", log):
            outcomes[name] = "skipped" if kind == "Skipped" else "failed"
        return outcomes
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        kinds = {child.tag for child in case}
        outcome = (
            "failed"
            if kinds & {"error", "failure"}
            else "skipped"
            if "skipped" in kinds
            else "passed"
        )
        name = case.get("name", "(loading)").partition(" ")[0]
        outcomes[name] = "failed" if outcomes.get(name) == "failed" else outcome
    return outcomes


def run(part, mode, test="", turn=0):
    stem = Path(RESULTS, re.sub(r"[^\w.-]", "_", f"{part}-{test}"[-180:] + f"-{mode}-{turn}"))
    log, kept = Path(f"{stem}.log"), Path(f"{stem}.json")
    if kept.exists():
        return json.loads(kept.read_text())
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        report = Path(scratch, "report.xml")
        flags = MODES[mode]
        runner = [] if flags is None else [INPROF, "run", "-r1000", *flags, f"-o{scratch}/", "--"]
        process = subprocess.Popen(
            [*runner, *command_for(part, test, report)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        outcomes = read_outcomes(log.read_text(errors="replace"), report)
    if process.wait() < 0:
        outcomes["(the run)"] = f"killed by signal {-process.returncode}"
    kept.write_text(json.dumps(outcomes))
    return outcomes


def persists(part, mode, test):
    return all(run(part, "plain", test, turn) != run(part, mode, test, turn) for turn in (1, 2))


def compare(part):
    plain, counts = run(part, "plain"), collections.Counter()
    if "(the run)" in plain:
        print(f"{part}: not compared, as it was {plain['(the run)']} without inprof", flush=True)
        return collections.Counter(uncompared=1)
    counts.update(plain.values())
    for mode in [*MODES][1:]:
        outcomes = run(part, mode)
        if "(the run)" in outcomes.keys() - plain.keys() or len(outcomes) < len(plain) / 2:
            print(f"{part}, {mode}: ended early, {outcomes.get('(the run)', '')}", flush=True)
            counts["differences"] += 1
            continue
        for test in sorted(plain.keys() | outcomes.keys()):
            if plain.get(test) != outcomes.get(test):
                kind = "differences" if persists(part, mode, test) else "flakes"
                counts[kind] += 1
                print(
                    f"{kind[:-1]}: {mode}: {test}: {plain.get(test)}, then {outcomes.get(test)}",
                    flush=True,
                )
    return counts


if __name__ == "__main__":
    Path(RESULTS).mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # or the tests would inherit SIG_IGN
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    with concurrent.futures.ThreadPoolExecutor(JOBS) as pool:
        total = sum(pool.map(compare, PARTS), collections.Counter())
    print(dict(total))
    sys.exit(total["differences"] + total["uncompared"] > 0)
