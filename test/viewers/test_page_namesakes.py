"""The page tells functions of one name apart, and says where untagged time ran."""

from mode_profiles import running, write
from panes import cells, press
from playwright.sync_api import expect

import inprof


def test_namesakes_show_their_places(page, show, tmp_path):
    (tmp_path / "p.folded").write_text("top (/s/alpha/init.rb:1) 3\ntop (/s/beta/init.rb:1) 1\n")
    show(inprof.load(tmp_path / "p.folded"))
    assert cells(page, "#function-rows tr", ".share, .name, .position") == [
        ["75.0%", "75.0%", "top", "alpha/init.rb"],
        ["25.0%", "25.0%", "top", "beta/init.rb"],
    ]
    press(page, "g", "ArrowDown")
    expect(page.locator("#tip b")).to_have_text("top [alpha/init.rb]")
    page.get_by_label("Search").fill("beta")
    expect(page.locator("#matched")).to_contain_text("25.0%")


def test_untagged_time_is_explained_when_its_key_is_chosen(page, show, tmp_path):
    events = running(0, 1, "main", "view", "/cart") + running(1, 4, "pool", "resize", "")
    profile = write(tmp_path / "p.inprof", "wall", 4, events, runtime="ruby 3.4")
    show(profile)
    expect(page.locator("#untagged summary")).to_contain_text("75.0% of the wall time has no route")
    expect(page.locator("#untagged p")).to_be_hidden()
    page.get_by_label("Group by route").click()
    expect(page.locator("#untagged p")).to_be_visible()
    expect(page.locator("#untagged p")).to_contain_text(
        "(pool in pid 42), most in resize. Hand them work as `Inprof.carry { }`"
    )
    page.goto("about:blank")
    show(profile.filter({"route": "/cart"}))
    expect(page.locator("#untagged")).to_contain_text("so the filter may miss work")
