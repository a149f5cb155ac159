"""`%%inprof` and a displayed Profile, in a real kernel."""

import json
import os
import re

import pytest
from jupyter_client.manager import KernelManager
from shop_profile import share

SETUP = """\
%load_ext inprof
import inprof

def burn(samples):
    wanted = inprof.stats()["samples"] + samples
    while inprof.stats()["samples"] < wanted:
        sum(range(50_000))
"""
# Prints the cell's line and the CPU time of each sample.
LINES = """\
import json
def line_of(stack):
    return next((frame.line for frame in stack[::-1] if frame.name == "__main__.<module>"), 0)
print(json.dumps([[line_of(s.stack), s.values["cpu"]] for s in kept.samples()]), end="")
"""


@pytest.fixture(scope="module")
def execute(tmp_path_factory):
    """Runs a cell, and gives the content of each kind of message that it sent."""
    home = tmp_path_factory.mktemp("kernel")
    kernel = KernelManager(transport="ipc", ip=str(home / "socket"))
    kernel.start_kernel(cwd=home, env=os.environ | {"IPYTHONDIR": str(home)})
    client = kernel.client()
    client.start_channels()

    def run(cell):
        sent = {}
        client.execute_interactive(
            cell, output_hook=lambda m: sent.update({m["msg_type"]: m["content"]}), timeout=60
        )
        return sent

    try:
        client.wait_for_ready(timeout=60)
        assert "error" not in run(SETUP)
        yield run
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def test_a_cell_shows_its_lines_and_keeps_its_variables(execute):
    sent = execute("%%inprof --name kept\n\nburn(50)\nx = burn(150) or 6\nx * 7")
    text = sent["display_data"]["data"]["text/plain"]
    shares = {line: shown for shown, line in re.findall(r"([\d.]+%) +(\d+  \S.*)", text)}
    samples = json.loads(execute(LINES)["stream"]["text"])
    for number, source in (3, "burn(50)"), (4, "x = burn(150) or 6"):
        under = sum(cpu for line, cpu in samples if line == number)
        assert shares[f"{number}  {source}"] == share(under, sum(cpu for _, cpu in samples))
    lines = [line for line, _ in samples if line in (3, 4)]
    assert lines == sorted(lines)
    assert "sum(range(50_000))" in text, "the source of an earlier cell"
    assert "the source file" not in text
    assert sent["execute_result"]["data"]["text/plain"] == "42"
    roots = "{s.stack[0].name for s in kept.samples() if s.stack[-1].name.endswith('burn')}, x"
    assert execute(roots)["execute_result"]["data"]["text/plain"] == "({'__main__.<module>'}, 6)"


def test_the_flame_graph_works_inline_and_text_stays_text(execute, page):
    odd = "</pre></iframe><img src=x>\"'&amp;"
    sent = execute(f"%%inprof\nwith inprof.tag(route={odd!r}):\n    burn(20)")
    page.set_content(sent["display_data"]["data"]["text/html"])
    assert repr(odd) in page.locator("pre").inner_text()
    assert page.locator("img").count() == 0
    page.frame_locator("iframe").get_by_text(odd).first.wait_for(state="attached")


def test_a_profile_displays_itself(execute):
    sent = execute("with inprof.run(rate=1000) as profile:\n    burn(20)\nprofile")
    shown = sent["execute_result"]["data"]
    assert "__main__.burn" in shown["text/plain"]
    assert shown["text/html"].startswith("<iframe")
    assert "sum(range(50_000))" in shown["text/html"]
    assert "error" not in execute("inprof.Profile()")


def test_a_cell_that_fails_is_still_shown(execute):
    sent = execute("%%inprof\nburn(20)\nraise KeyboardInterrupt")
    assert sent["error"]["ename"] == "KeyboardInterrupt"
    assert "burn(20)" in sent["display_data"]["data"]["text/plain"]
    assert execute("inprof.running()")["execute_result"]["data"]["text/plain"] == "False"


def test_an_idle_cell_and_a_bad_flag_say_so(execute):
    shown = execute("%%inprof --rate 1\npass")["display_data"]["data"]
    assert "too little CPU time" in shown["text/plain"]
    assert "unrecognized arguments: --nope" in execute("%%inprof --nope\npass")["stream"]["text"]
    assert "rate must be" in execute("%%inprof --rate 0\npass")["error"]["evalue"]
