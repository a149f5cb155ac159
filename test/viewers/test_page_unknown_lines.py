"""The page shows a line that is not known as such, and says why."""

from panes import cells
from playwright.sync_api import expect

import inprof


def test_an_unknown_line_has_a_row_and_a_reason(page, show, tmp_path):
    file, folded = tmp_path / "app.rb", tmp_path / "in.folded"
    file.write_text("def work\n  step\nend\n")
    folded.write_text(f"work ({file}:2) 1\n")
    show(inprof.load(folded))
    expect(page.locator("#source")).to_contain_text("step")
    expect(page.locator("#source")).not_to_contain_text("JIT")

    folded.write_text(f"work ({file}:2) 1\nwork ({file}:0) 3\n")
    show(inprof.load(folded))
    expect(page.locator("#source")).to_contain_text("code that a JIT has compiled")
    assert cells(page, "#source .line", "td")[0] == ["75.0%", "75.0%", "?", "(line unknown)"]
