"""The .html page in Chromium. Its figures are checked against the profile's own samples."""

import html
import json
import re
from collections import Counter

import pytest
from mode_profiles import write
from panes import cells, pick, press, table, values
from playwright.sync_api import expect
from shop_profile import AWKWARD, cpu, cpu_by_path, names, record, share

import inprof

MAIN = ("__main__.<module>", "__main__.main")


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return record(tmp_path_factory.mktemp("shop"))


def expected_table(profile):
    own, total, whole = Counter(), Counter(), cpu(profile)
    for sample in profile.samples():
        own[names(sample)[-1]] += sample.values["cpu"]
        total.update(dict.fromkeys(names(sample), sample.values["cpu"]))
    return {name: (share(own[name], whole), share(total[name], whole)) for name in total}


def tip(page):
    """The name and the share of the box that the tooltip is on."""
    return page.locator("#tip b").text_content(), cells(page, "#tip tr", "td")[0][2]


def test_the_header_and_the_table_agree_with_the_samples(page, show, profile):
    show(profile)
    assert page.title() == "shop.py · inprof"
    for line in profile.report().split("\n\n")[0].splitlines():
        expect(page.locator("#summary")).to_contain_text(line)
    assert table(page) == expected_table(profile)
    page.get_by_role("button", name="Total").click()
    totals = [float(total[:-1]) for _, total in table(page).values()]
    assert totals == sorted(totals, reverse=True)
    page.get_by_role("button", name="Function").click()
    assert list(table(page)) == sorted(table(page))


def test_tags_filter_with_or_within_a_key_and_and_across_keys(page, show, profile):
    show(profile)
    pick(page, "tenant", "a")
    tenant = profile.filter(tags={"tenant": "a"})
    assert table(page) == expected_table(tenant)
    searches = cpu(tenant, lambda sample: sample.tags.get("route") == "/search")
    assert values(page, "route")["/search"] == share(searches, cpu(tenant))
    others = cpu(profile, lambda sample: sample.tags.get("tenant") == "b")
    assert values(page, "tenant")["b"] == share(others, cpu(profile))

    pick(page, "tenant", "b", modifiers=["Shift"])
    pick(page, "route", "/cart")
    expected = expected_table(profile.filter(tags={"tenant": ["a", "b"], "route": "/cart"}))
    assert table(page) == expected
    page.reload()
    assert table(page) == expected
    press(page, "0")
    assert table(page) == expected_table(profile)


def test_a_key_with_many_values_shows_few_and_finds_the_rest(page, show, profile):
    show(profile)
    users = {sample.tags.get("user", "(none)") for sample in profile.samples()}
    assert len(values(page, "user")) < 10 < len(users)
    hidden = max(users - values(page, "user").keys())
    page.get_by_label("Find a value of user").fill(hidden)
    assert set(values(page, "user")) == {user for user in users if hidden in user}
    page.get_by_label("Find a value of user").fill("")
    page.locator("[aria-label=user]").get_by_text(re.compile(r"\d+ more")).click()
    assert set(values(page, "user")) == users


def test_the_keyboard_walks_zooms_inverts_and_groups_the_graph(page, show, profile):
    show(profile)
    totals, whole = cpu_by_path(profile), cpu(profile)
    press(page, "g", "ArrowDown", "ArrowDown", "ArrowDown")
    assert tip(page) == ("__main__.cart", share(totals[(*MAIN, "__main__.cart")], whole))
    press(page, "ArrowRight")
    assert tip(page) == ("__main__.search", share(totals[(*MAIN, "__main__.search")], whole))
    press(page, "Enter")
    expect(page.locator("#chips")).to_contain_text("zoom: __main__.search")
    press(page, "Escape")
    expect(page.locator("#chips")).to_be_empty()

    press(page, "i", "ArrowDown")
    assert tip(page) == ("__main__.spin", expected_table(profile)["__main__.spin"][0])
    press(page, "ArrowDown")
    assert tip(page)[0] == "__main__.descend"
    press(page, "f", "ArrowDown", "ArrowDown")
    assert tip(page) == ("__main__.cart", expected_table(profile)["__main__.descend"][1])

    press(page, "0")
    page.get_by_label("Group by route").press("Enter")
    press(page, "g", "ArrowDown")
    assert tip(page) == ("route = /cart", values(page, "route")["/cart"])
    press(page, "?")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_the_pointer_finds_the_box_that_is_painted(page, show, profile):
    show(profile)
    canvas = page.locator("#flame-canvas")
    left, right = {"x": 20, "y": 70}, {"x": canvas.bounding_box()["width"] * 0.85, "y": 70}
    pixel = "(canvas) => [...canvas.getContext('2d').getImageData(300, 70, 1, 1).data]"
    red, _, blue, alpha = light = canvas.evaluate(pixel)
    assert alpha == 255 and red > blue + 50, "the program's own code is orange"
    press(page, "d")
    assert sum(canvas.evaluate(pixel)) < sum(light) - 150
    canvas.hover(position=left)
    assert tip(page)[0] == "__main__.cart"
    canvas.dblclick(position=right)
    expect(page.locator("#source b")).to_have_text("__main__.search")
    canvas.hover(position=left)
    assert tip(page)[0] == "__main__.search"


@pytest.mark.parametrize("search", ["DIFFLIB", r"/^difflib\./"])
def test_a_search_counts_each_sample_once(page, show, profile, search):
    show(profile)
    press(page, "/")
    page.keyboard.insert_text(search)
    matched = cpu(profile, lambda sample: any("difflib" in name for name in names(sample)))
    expect(page.locator("#matched")).to_contain_text(share(matched, cpu(profile)))
    assert set(table(page)) == {name for name in expected_table(profile) if "difflib" in name}


def test_my_code_only_is_the_filter_of_that_name(page, show, profile):
    show(profile)
    press(page, "m")
    assert table(page) == expected_table(profile.filter(only="shop.py"))
    assert table(page) != expected_table(profile)


def test_a_range_of_time_is_the_filter_of_the_same_ends(page, show, profile):
    show(profile)
    strip = page.locator("#strip")
    width = strip.bounding_box()["width"]
    strip.drag_to(
        strip,
        source_position={"x": width * 0.3, "y": 10},
        target_position={"x": width * 0.8, "y": 10},
    )
    starts = []
    for _ in range(2):
        since, until = re.findall(r"([\d.]+) s", page.locator("#chips").text_content())
        assert 0 < float(since) < float(until) < profile.stats["duration"]
        assert table(page) == expected_table(profile.filter(since=f"{since}s", until=f"{until}s"))
        starts.append(float(since))
        press(page, "r", "ArrowLeft", "Shift+ArrowLeft")
    starts.append(float(re.search(r"([\d.]+) s", page.locator("#chips").text_content())[1]))
    assert starts[0] > starts[1] > starts[2]


def test_source_lines_have_their_shares_and_the_rest_of_the_file_stays_out(page, show, profile):
    text = show(profile.filter(tags={"route": "/cart"}))
    for left_out in ("far from any line", "quick_ratio", '"/search"'):
        assert left_out not in text
    show(profile)
    page.locator("#function-rows").get_by_text("__main__.descend").click()
    inside = cpu(profile, lambda sample: "__main__.descend" in names(sample))
    assert [row[1:] for row in cells(page, "#source .line", "td")][-1] == [
        share(inside, cpu(profile)),
        "15",
        "    return descend(depth - 1, seconds) if depth else spin(seconds)",
    ]


def test_a_changed_or_missing_file_is_noted(page, show, tmp_path):
    profile = record(tmp_path, 0.1, 0)
    (tmp_path / "shop.py").write_text("pass\n")
    show(profile)
    expect(page.locator("#source")).to_contain_text("The source file has changed")
    (tmp_path / "shop.py").unlink()
    show(profile)
    expect(page.locator("#source")).to_contain_text("The source file is missing")


def test_names_and_tags_stay_text(page, show, tmp_path):
    show(record(tmp_path, 0, 0, AWKWARD))
    for text in AWKWARD:
        shown = text.replace("\n", "\\n").replace("\x1b", "\\x1b")
        page.locator("#labels .value").get_by_text(shown, exact=True).click()
        expect(page.locator("#chips")).to_contain_text(f"{shown} = {shown}")
        page.locator("#function-rows .name").get_by_text(shown).click()
        expect(page.locator("#source b")).to_contain_text(shown)
        press(page, "0")
    assert page.evaluate("[window.injected, document.scripts.length]") == [None, 3]


def test_a_script_after_the_head_cannot_run(browser, profile, tmp_path):
    profile.save(tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text()
    (tmp_path / "page.html").write_text(text.replace("</body>", "<script>ran = 1</script></body>"))
    with browser.new_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 4]


def test_a_diff_has_the_verdicts_of_the_command(page, profile, tmp_path):
    after = record(tmp_path, cart=0.1, search=0.6)
    output = tmp_path / "diff.html"
    rows = json.loads(profile.diff(after, output, shares=True, json=True))["functions"]
    page.goto(output.as_uri())
    shown = page.locator("#function-rows tr[data-id]").evaluate_all(
        """rows => rows.map(({cells}) => [cells[4].querySelector(".name").textContent,
            cells[0].textContent, cells[1].textContent,
            !cells[2].matches(".faint"), !cells[3].matches(".faint")])"""
    )
    sides = expected_table(profile), expected_table(after)
    assert sorted(shown) == sorted(
        [
            row["name"],
            *(side.get(row["name"], ["0.0%"])[0] for side in sides),
            *(row[measure]["real"] for measure in ("self", "total")),
        ]
        for row in rows
    )
    real = [row[3] for row in shown]
    assert real == sorted(real, reverse=True) and real[0] and not real[-1]
    assert values(page, "route")["/search"].startswith("+")
    press(page, "g", "ArrowDown", "ArrowDown", "ArrowDown")
    expect(page.locator("#tip")).to_contain_text(re.compile("__main__.search.*% more"))


def test_it_works_in_a_sandboxed_frame(page, show, profile, tmp_path):
    text = html.escape(show(profile))
    frame = f'<iframe sandbox="allow-scripts" width=900 height=600 srcdoc="{text}">'
    (tmp_path / "outer.html").write_text(f'<meta charset="utf-8">{frame}</iframe>')
    page.goto((tmp_path / "outer.html").as_uri())
    inner = page.frame_locator("iframe")
    pick(inner, "route", "/search")
    assert table(inner) == expected_table(profile.filter(tags={"route": "/search"}))
    assert inner.locator("#flame").bounding_box()["height"] > 200
    assert inner.locator("html").evaluate("(root) => root.scrollWidth") == 900


def test_folded_text_has_counts_alone(page, show, tmp_path):
    (tmp_path / "in.folded").write_text("main;a 3\nmain;b;a 1\nmain 4\n")
    show(inprof.load(tmp_path / "in.folded"))
    assert table(page) == {"main": ("50.0%", "100.0%"), "a": ("50.0%",) * 2, "b": ("0.0%", "12.5%")}
    expect(page.locator("#shown")).to_have_text("8 samples")
    for absent in ("#strip", "#labels", "#own-only"):
        expect(page.locator(absent)).to_be_hidden()


def test_an_empty_profile_says_so(page, show, tmp_path):
    show(write(tmp_path / "empty.inprof", "wall", 1, []))
    expect(page.locator("#empty")).to_have_text("The profile is empty: it has no samples.")
