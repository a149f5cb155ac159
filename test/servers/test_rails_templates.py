"""Rails names a template's method after a hash of the process. Its row must not show that."""

import json

from ruby_support import RUN, start_puma
from support import load

import inprof

# The row is rendered with two sets of locals, for each of which Rails compiles a method.
TEMPLATES = {
    "layouts/shop.html.erb": "<html>\n<% work %>\n<%= yield %>\n",
    "orders/index.html.erb": (
        "<% [{a: 1}, {b: 2}].each do |locals| %>\n<% work %>\n"
        "<%= render 'row', locals %>\n<% end %>\n<%= render 'feed' %>\n"
    ),
    "orders/_row.html.erb": "<tr>\n<% work %>\n",
    "orders/_feed.html.builder": "xml.feed do\n  work\nend\n",
}


def record(serve, directory):
    for name, text in TEMPLATES.items():
        path = directory / "app/views" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    server = start_puma(serve, directory, "templates.ru", "preload_app!", workers=4, launcher=RUN)
    assert load(server.port, ["/orders"] * 16, clients=16).failures == []
    server.stop()
    return (directory / "out.inprof").rename(directory / f"{server.port}.inprof")


def template_rows(view):
    return [row for row in json.loads(view)["functions"] if "/app/views/" in row["file"]]


def test_each_template_has_one_row_across_workers_and_runs(serve, tmp_path):
    runs = [record(serve, tmp_path) for _ in range(2)]
    both = inprof.load(*runs)
    assert sorted(row["name"] for row in template_rows(both.report(json=True))) == sorted(TEMPLATES)

    working = {
        (caller.name, caller.line)
        for sample in both.samples()
        for caller, callee in zip(sample.stack, sample.stack[1:], strict=False)
        if callee.name.endswith("#work")
    }
    assert working == {(name, 2) for name in TEMPLATES}

    changes = template_rows(inprof.load(runs[0]).diff(inprof.load(runs[1]), json=True))
    assert sorted(row["name"] for row in changes) == sorted(TEMPLATES)
    assert all(row["total"]["before"] and row["total"]["after"] for row in changes)
    assert [row["name"] for row in changes if row["self"]["real"]] == []
