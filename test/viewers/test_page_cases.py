"""The page's scripts give the results that test_view_cases.c requires of the C code."""

import json
import re
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

import inprof

ROOT = Path(__file__).parents[2]
TIME = {"unit": "nanoseconds", "isTimed": True}
TYPES = {
    "SAMPLES": {"unit": "count", "isTimed": True, "isCount": True},
    "CPU": TIME,
    "WALL": {**TIME, "showsHours": True},
    "ALLOC_OBJECTS": {"unit": "count"},
    "ALLOC_SPACE": {"unit": "bytes"},
}
WORDS = {**TYPES, "RUN": "run", "SECOND": "second", "TOTAL": "total"}
STATISTIC = """(type, per, extentA, extentB, usualWeight, a, aCount, b, bCount, burst, factor) => {
    const cost = (value, samples) =>
        ({usualWeight, value, samples, squares: samples && value ** 2 / samples});
    const amounts = script.weigh(type, [cost(a, aCount), cost(b, bCount)]);
    return script.statisticOf({per, extents: [extentA, extentB]}, amounts, burst, factor);
}"""


def cases(macro):
    table = (ROOT / "test/core/support/view_cases.h").read_text()
    rows = re.findall(rf"^{macro}\((.*)\)$", table, re.MULTILINE)
    assert 0 < len(rows) == table.count(f"{macro}(")
    return [[WORDS.get(word) or json.loads(word) for word in row.split(", ")] for row in rows]


@pytest.mark.parametrize(
    ("macro", "file", "function"),
    [
        ("AMOUNT", "format.js", "(type, value) => script.amountText(value, type)"),
        ("SHARE", "format.js", "script.shareText"),
        ("CHANGE", "significance.js", STATISTIC),
        ("P_VALUE", "significance.js", "script.pValueOf"),
    ],
    ids=["amounts", "shares", "changes", "p_values"],
)
def test_each_case_has_its_result(page, macro, file, function):
    source = (ROOT / "ext/core/report/html/page" / file).read_text()
    rows = cases(macro)
    found = page.evaluate(
        f"""async ([address, rows]) => {{
            const script = await import(address);
            return rows.map((row) => ({function})(...row));
        }}""",
        [f"data:text/javascript,{quote(source)}", [row[:-1] for row in rows]],
    )
    expected = [row[-1] for row in rows]
    assert found == (expected if file == "format.js" else pytest.approx(expected, rel=1e-6))


def test_the_page_and_the_flame_graph_have_one_legend(page, show, tmp_path):
    (tmp_path / "in.folded").write_text("main (/app/main.py:1);sort 3\n")
    profile = inprof.load(tmp_path / "in.folded")
    profile.save(tmp_path / "graph.svg")
    show(profile)
    drawn = [element.text for element in ElementTree.parse(tmp_path / "graph.svg").getroot()]
    titles = page.locator("#legend > span").all_text_contents()
    assert titles == ["my code", "no file"] == [text for text in drawn[-4:] if text]
