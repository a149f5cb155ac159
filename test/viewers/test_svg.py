"""The .svg flame graph, as XML and in Chromium."""

from xml.etree import ElementTree

import pytest
from shop_profile import AWKWARD, cpu_by_path, record, share

SVG = "{http://www.w3.org/2000/svg}"
GRAPH_WIDTH = 1180


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return record(tmp_path_factory.mktemp("shop"), 0.15, 0.1, AWKWARD)


@pytest.fixture
def drawing(profile, tmp_path):
    profile.save(tmp_path / "shop.svg")
    return tmp_path / "shop.svg"


def masked(name):
    return "".join(character if character.isprintable() else "?" for character in name)


def test_each_box_is_as_wide_as_its_share_and_beneath_its_caller(profile, drawing):
    totals = {tuple(map(masked, path)): cpu for path, cpu in cpu_by_path(profile).items()}
    callers, rows, drawn = [], [], set()
    for box in ElementTree.parse(drawing).iter(f"{SVG}g"):
        name, figures, *_ = box.find(f"{SVG}title").text.split("\n")
        x, y, width = (float(box.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width"))
        while rows and rows[-1] >= y:
            rows.pop()
            callers.pop()
        if callers:
            assert callers[-1][1] <= x and x + width <= callers[-1][2] + 0.7
        rows.append(y)
        callers.append((name, x, x + width))
        path = tuple(caller[0] for caller in callers[1:])
        drawn.add(path)
        assert width == pytest.approx(totals[path] / totals[()] * GRAPH_WIDTH, abs=0.8)
        assert f"({share(totals[path], totals[()])}), self" in figures
    assert drawn >= {path for path, cpu in totals.items() if cpu > totals[()] / 1000}
    assert len(drawn) > 20


def test_names_stay_text_and_labels_stay_in_their_boxes(page, drawing):
    page.goto(drawing.as_uri())
    assert page.locator("parsererror, script, img").count() == 0
    titles = page.locator("g title").all_text_contents()
    for text in AWKWARD:
        assert any(masked(text) in title for title in titles)
    overhangs = page.locator("g text").evaluate_all(
        """labels => labels.map((label) =>
            label.getBoundingClientRect().right -
            label.previousSibling.getBoundingClientRect().right)"""
    )
    assert len(overhangs) > 10
    assert max(overhangs) <= 0


def test_an_empty_graph_says_why(profile, tmp_path):
    with pytest.warns(RuntimeWarning):
        profile.filter(tags={"route": "/none"}).save(tmp_path / "empty.svg")
    root = ElementTree.parse(tmp_path / "empty.svg").getroot()
    assert "The filter matches nothing." in root.itertext()
    assert root.find(f"{SVG}g") is None
