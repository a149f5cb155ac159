"""`%%inprof` and a displayed Profile, in a real kernel."""

import re

import pytest
from jupyter_client.manager import KernelManager

SETUP = """\
%load_ext inprof
import inprof, time

def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(5000))
"""


@pytest.fixture(scope="module")
def execute(tmp_path_factory):
    """Runs a cell, and gives the content of each kind of message that it sent."""
    home = tmp_path_factory.mktemp("kernel")
    kernel = KernelManager(transport="ipc", ip=str(home / "socket"))
    kernel.start_kernel(cwd=home)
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
    sent = execute("%%inprof --name kept\n\nburn(0.2)\nx = burn(0.6) or 6\nx * 7")
    text = sent["display_data"]["data"]["text/plain"]
    shares = {line: float(share) for share, line in re.findall(r"([\d.]+)% +(\d+  \S.*)", text)}
    assert shares["3  burn(0.2)"] == pytest.approx(25, abs=3)
    assert shares["4  x = burn(0.6) or 6"] == pytest.approx(75, abs=3)
    assert "sum(range(5000))" in text, "the source of an earlier cell"
    assert "the source file" not in text
    assert sent["execute_result"]["data"]["text/plain"] == "42"
    roots = "{s.stack[0].name for s in kept.samples() if s.stack[-1].name.endswith('burn')}, x"
    assert execute(roots)["execute_result"]["data"]["text/plain"] == "({'__main__.<module>'}, 6)"


def test_the_flame_graph_works_inline_and_text_stays_text(execute, page):
    odd = "</pre></iframe><img src=x>\"'&amp;"
    sent = execute(f"%%inprof\nwith inprof.tag(route={odd!r}):\n    burn(0.1)")
    page.set_content(sent["display_data"]["data"]["text/html"])
    assert repr(odd) in page.locator("pre").inner_text()
    assert page.locator("img").count() == 0
    page.frame_locator("iframe").get_by_text(odd).first.wait_for(state="attached")


def test_a_profile_displays_itself(execute):
    sent = execute("with inprof.run(rate=1000) as profile:\n    burn(0.05)\nprofile")
    shown = sent["execute_result"]["data"]
    assert "__main__.burn" in shown["text/plain"]
    assert shown["text/html"].startswith("<iframe")
    assert "sum(range(5000))" in shown["text/html"]
    assert "error" not in execute("inprof.Profile()")


def test_a_cell_that_fails_is_still_shown(execute):
    sent = execute("%%inprof\nburn(0.05)\nraise KeyboardInterrupt")
    assert sent["error"]["ename"] == "KeyboardInterrupt"
    assert "burn(0.05)" in sent["display_data"]["data"]["text/plain"]
    assert execute("inprof.running()")["execute_result"]["data"]["text/plain"] == "False"


def test_an_idle_cell_and_a_bad_flag_say_so(execute):
    shown = execute("%%inprof --rate 1\npass")["display_data"]["data"]
    assert "too little CPU time" in shown["text/plain"]
    assert "unrecognized arguments: --nope" in execute("%%inprof --nope\npass")["stream"]["text"]
    assert "rate must be" in execute("%%inprof --rate 0\npass")["error"]["evalue"]
