"""The page of a comparison gives the verdicts of the command, on each basis."""

import json

import pytest
from mode_profiles import WAITING, running, span, write
from playwright.sync_api import expect

ROWS = """rows => rows.map(({cells}) => [cells[4].querySelector(".name").textContent,
    !cells[2].matches(".faint"), !cells[3].matches(".faint"), cells[2].textContent])"""


def turns(path, count, **ticks):
    """A thread that does the same in each of `count` turns. Only `wait` waits."""
    events, now = [], 0
    for _ in range(count):
        for name, length in ticks.items():
            if name == "wait":
                events.append(span(now / 100, (now + length) / 100, "t", "main;wait", "/", WAITING))
            else:
                sample = running(0, 1, "t", f"main;{name}", f"/{name}")[0][1:]
                events += [((now + tick) / 100, *sample) for tick in range(length)]
            now += length
    return write(path, "wall", round(now / 100), events)


PAIRS = {
    "job": ((100, {"f": 3, "g": 3, "h": 3}), (100, {"f": 9, "g": 3, "h": 3})),
    "brief": ((13, {"f": 2, "g": 8, "h": 8}), (13, {"f": 7, "g": 8, "h": 8})),
    "doubt": ((100, {"f": 3, "g": 3, "h": 3}), (100, {"f": 9, "g": 9, "h": 9})),
    "server": ((100, {"f": 2, "g": 2, "wait": 6}), (300, {"f": 4, "g": 2, "wait": 4})),
    "full": ((200, {"f": 5, "g": 5, "h": 5}), (200, {"f": 9, "g": 3, "h": 3})),
}


@pytest.mark.parametrize(
    ("pair", "lead", "real", "rate"),
    [
        ("job", "The whole: +67% wall time per run", {"f": "+200%"}, "9.00 s → 15.00 s"),
        ("brief", "The whole: +28% wall time per run", {"f": "+250%"}, "per run: 27.8% more"),
        ("doubt", "Cannot tell whether", {}, "per second: depends on the basis"),
        ("server", "The whole: no real change", {"f": "+100%"}, "1.00 s/s → 1.00 s/s"),
        ("full", "The whole: no real change", {"f": "+200%"}, "within sampling noise"),
    ],
)
def test_the_page_leads_with_the_verdict(page, tmp_path, pair, lead, real, rate):
    before, after = (
        turns(tmp_path / f"{side}.inprof", count, **ticks)
        for side, (count, ticks) in enumerate(PAIRS[pair])
    )
    found = json.loads(before.diff(after, tmp_path / "diff.html", json=True))
    page.goto((tmp_path / "diff.html").as_uri())
    expect(page.locator("#summary p").first).to_contain_text(lead)
    expect(page.locator("#shown")).to_contain_text(rate)
    shown = page.locator("#function-rows tr[data-id]").evaluate_all(ROWS)
    assert sorted(row[:3] for row in shown) == sorted(
        [row["name"], row["self"]["real"], row["total"]["real"]] for row in found["functions"]
    )
    assert {name: growth for name, is_real, _, growth in shown if is_real} == real
