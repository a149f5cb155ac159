"""The page of a profile in wall or alloc mode."""

import json
import time
from urllib.parse import quote

import pytest
from mode_profiles import LOCK, WAITING, alloc, span, wall, wall_and_alloc, write
from panes import cells, pick, press, table, values
from playwright.sync_api import expect
from shop_profile import AWKWARD

STATE_AT = """([lane, share]) => {
  const canvas = document.getElementById("lanes-canvas");
  const strip = document.getElementById("strip").getBoundingClientRect();
  const x = strip.left - canvas.getBoundingClientRect().left + share * strip.width;
  const pixel = canvas.getContext("2d").getImageData(x, lane * 15 + 6, 1, 1).data;
  const colour = "#" + [...pixel.slice(0, 3)].map((c) => c.toString(16).padStart(2, 0)).join("");
  const style = getComputedStyle(document.documentElement);
  const names = ["running", "waiting", "lock", "bar"];
  return names.find((name) => style.getPropertyValue(`--${name}`) === colour) ?? null;
}"""


def lane(page, index):
    """Its colours at a tenth, at three tenths and at eight tenths of the time."""
    return [page.evaluate(STATE_AT, [index, share]) for share in (0.1, 0.3, 0.8)]


def test_each_type_has_its_own_functions(page, show, tmp_path):
    show(wall(tmp_path))
    assert table(page)["query"] == ("53.3%", "53.3%")
    assert "fetch" not in table(page)
    page.select_option("#type", label="CPU time")
    assert set(table(page)) == {"serve", "cart", "search"}
    expect(page.locator("#shown")).to_have_text("4.00 s CPU time")
    expect(page.locator("#states")).to_be_hidden()
    page.select_option("#type", label="await time")
    assert values(page, "route") == {"/feed": "100.0%"}


def test_a_page_opens_on_the_type_asked_for(page, show, tmp_path):
    show(alloc(tmp_path).filter(type="alloc_objects"))
    expect(page.locator("#shown")).to_have_text("4,012 allocations")
    expect(page.locator("#lanes")).to_be_hidden()
    page.select_option("#type", label="allocated bytes")
    assert values(page, "route") == {"/search": "75.0%", "/cart": "25.0%"}


def test_a_page_of_several_modes_opens_on_time_and_switches(page, show, tmp_path):
    show(wall_and_alloc(tmp_path))
    assert set(table(page)) == {"serve", "query"}
    page.select_option("#type", label="allocated bytes")
    assert set(table(page)) == {"serve", "large"}
    expect(page.locator("#shown")).to_have_text("1.0 MiB allocated bytes")


def test_each_route_is_split_by_state(page, show, tmp_path):
    show(wall(tmp_path))
    search = page.locator("[aria-label='route'] .value", has_text="/search")
    assert search.get_attribute("title").split("\n") == [
        "/search: 5.00 s",
        "running 3.00 s (60.0%)",
        "waiting 0.0 ms (0.0%)",
        "lock 2.00 s (40.0%)",
    ]
    assert "60%" in search.evaluate("(button) => getComputedStyle(button).backgroundImage")
    pick(page, "route", "/cart")
    expect(page.locator("#states")).to_contain_text("running 2.00 s (20.0%)waiting 8.00 s (80.0%)")
    press(page, "0")
    pick(page, "State", "lock")
    assert values(page, "route") == {"/search": "100.0%"}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_lanes_show_states_and_filter(page, show, tmp_path, scheme):
    page.emulate_media(color_scheme=scheme)
    show(wall(tmp_path))
    assert lane(page, 0) == ["lock", "running", None]
    assert lane(page, 1) == ["running", "waiting", "waiting"]
    page.locator("#lanes-canvas").click(position={"x": 20, "y": 22})
    assert values(page, "route") == {"/cart": "100.0%"}
    assert lane(page, 0) == ["bar", "bar", None]
    press(page, "ArrowUp", "Enter")
    assert values(page, "route") == {"/search": "100.0%"}


def test_a_range_of_a_snapshot_type_has_the_level_at_its_end(page, show, tmp_path):
    """No real type is one, so the waits pose as snapshots, which are written as spans too."""
    text = show(wall(tmp_path)).replace('"isSnapshot":false', '"isSnapshot":true')
    (tmp_path / "levels.html").write_text(text)
    page.goto((tmp_path / "levels.html").as_uri() + "#" + quote(json.dumps({"range": [20, 60]})))
    assert table(page) == {
        "query": ("100.0%", "100.0%"),
        "cart": ("0.0%", "100.0%"),
        "serve": ("0.0%", "100.0%"),
    }
    expect(page.locator("#shown")).to_contain_text("8.00 s")


def test_a_range_has_its_part_of_each_wait(page, show, tmp_path):
    show(wall(tmp_path))
    page.goto(page.url + "#" + quote(json.dumps({"range": [20, 60]})))
    expect(page.locator("#chips")).to_contain_text("1 s to 3 s")
    expect(page.locator("#states")).to_have_text(
        "running 2.00 s (50.0%)waiting 1.00 s (25.0%)lock 1.00 s (25.0%)"
    )
    page.select_option("#type", label="await time")
    expect(page.locator("#shown")).to_contain_text("2.00 s await time")


def test_a_thousand_threads_that_wait_for_hours(page, show, tmp_path):
    events = [span(0, 36_000, f"pool-{n}", "work;get", "", WAITING) for n in range(1000)]
    events.append(span(7200, 14_400, "busy", "work", "", LOCK))
    profile = write(tmp_path / "pool.inprof", "wall", 36_000, events)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    began = time.process_time()
    assert len(show(profile)) < 250_000
    expect(page.get_by_label("Timeline of 1,001 threads")).to_be_visible()
    expect(page.locator("#shown")).to_have_text("10002.0 h wall time")
    expect(page.locator("#summary")).to_contain_text("Wall time 10002.0 h in")
    assert lane(page, 0) == [None, "lock", None]
    page.locator("#lanes").evaluate("(pane) => { pane.scrollTop = 990 * 15; }")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    assert lane(page, 0) == ["waiting"] * 3
    metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    assert metrics["TaskDuration"] > 0
    assert time.process_time() - began + metrics["TaskDuration"] < 10, "seconds of CPU time"


def test_a_caveat_and_a_thread_name_stay_text(page, show, tmp_path):
    show(wall(tmp_path, worker=AWKWARD[2], caveat=AWKWARD[0]))
    expect(page.locator("#summary .warning")).to_have_text(f"Caveat {AWKWARD[0]}")
    page.locator("#lanes-canvas").hover(position={"x": 20, "y": 5})
    assert page.locator("#lanes-canvas").get_attribute("title").startswith(AWKWARD[2])
    assert page.evaluate("window.injected") is None


@pytest.mark.parametrize(("small", "is_real"), [(2, False), (60, True)])
def test_a_diff_of_allocations_has_the_verdict_of_the_text(page, tmp_path, small, is_real):
    before = alloc(tmp_path, 0).filter(type="alloc_objects")
    rows = json.loads(before.diff(alloc(tmp_path, small), tmp_path / "d.html", json=True))
    assert any(row["self"]["real"] for row in rows["functions"]) == is_real
    page.goto((tmp_path / "d.html").as_uri())
    heading = "Real changes in self" if is_real else "No real changes in self"
    assert cells(page, "#function-rows tr", "td")[0] == [heading]
