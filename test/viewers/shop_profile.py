"""Real profiles for the tests of the page and the SVG, and what their samples add up to."""

import subprocess
import sys
from collections import Counter

import inprof

# Each must come out as text, in a name and in a tag.
AWKWARD = [
    "</script><script>window.injected=1</script>",
    "<!--<script>",
    "<img src=x onerror=window.injected=1>",
    "a\"b'c;d&amp;]]>{{facts}}",
    "one\ntwo\x1b[31m\uffff",
]

PROGRAM = """\
import difflib, sys, time
import inprof

SECRET = "far from any line that runs"



def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(50_000))


def descend(depth, seconds):
    return descend(depth - 1, seconds) if depth else spin(seconds)


def cart(seconds):
    descend(3, seconds)


def search(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        for _ in range(20):
            difflib.SequenceMatcher(None, "kettel" * 30, "steel kettle" * 15).quick_ratio()


def is_sampled(text):
    samples = inprof.snapshot().samples()
    return any(text in s.tags and s.stack[-1].name.endswith("spin") for s in samples)


def awkward(text):
    code = cart.__code__.replace(co_name=text, co_qualname=text, co_filename=text)
    while True:
        with inprof.tag({text: text}):
            type(cart)(code, globals())(0.03)
        if is_sampled(text):
            break


def main(output, cart_seconds, search_seconds, *texts):
    with inprof.run(output, rate=1000):
        # Each ends at its own point on the clock, so that their overruns do not add up.
        began = time.thread_time()
        for user in range(40):
            with inprof.tag(route="/cart", user=f"u{user}", tenant="ab"[user % 2]):
                cart(began + float(cart_seconds) * (user + 1) / 40 - time.thread_time())
        with inprof.tag(route="/search", tenant="a"):
            search(float(search_seconds))
        for text in texts:
            awkward(text)


main(*sys.argv[1:])
"""


def record(directory, cart=0.3, search=0.2, texts=()):
    """Writes shop.py and shop.inprof into `directory`.

    It seldom reads its CPU clock, since the kernel's tick may miss a thread that does.
    """
    (directory / "shop.py").write_text(PROGRAM)
    command = [sys.executable, directory / "shop.py", "shop.inprof", str(cart), str(search), *texts]
    subprocess.run(command, cwd=directory, check=True, timeout=60)
    return inprof.load(directory / "shop.inprof")


def cpu(profile, wanted=lambda sample: True):
    return sum(sample.values["cpu"] for sample in profile.samples() if wanted(sample))


def names(sample):
    return [frame.name for frame in sample.stack]


def share(part, whole):
    return f"{int(part / whole * 1000 + 0.5) / 10:.1f}%"


def cpu_by_path(profile):
    """For each run of calls from the root, the CPU time of the stacks that begin with it."""
    totals = Counter()
    for sample in profile.samples():
        for depth in range(len(sample.stack) + 1):
            totals[tuple(names(sample)[:depth])] += sample.values["cpu"]
    return totals
