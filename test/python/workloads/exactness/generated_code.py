"""Prints, for each kind of generated code, the frames that its samples have outside any library."""

import collections
import dataclasses
import json
import os
import sys
from pathlib import Path

import attrs
import jinja2
import mako.lookup
import mako.template
from sampled import burn_until_sampled

import inprof


def slow(*_):
    burn_until_sampled(2)
    return ""


class Slow:
    __eq__ = __repr__ = __hash__ = slow


@dataclasses.dataclass
class Invoice:
    item: object


@dataclasses.dataclass(slots=True)
class Parcel:
    item: object = dataclasses.field(default_factory=lambda: slow() or Slow())


for field in "first", "second":  # The second class's file gets a counter.
    Box = attrs.make_class("Box", [field])

Point = collections.namedtuple("Point", "x")
Point.__new__.__globals__["_tuple_new"] = slow


def case(name):
    return inprof.tag(case=name)


def run_methods():
    for kind in Invoice, Parcel, Box:
        with case("attrs" if kind is Box else f"{kind.__name__}.__eq__"):
            assert kind(Slow()) != kind(Slow())
    with case("Parcel.__init__"):
        parcel = Parcel()
    with case("Parcel.__repr__"):
        repr(parcel)
    with case("namedtuple"):
        Point(1)
    made = {}
    exec("def wrap(f):\n def wrapper(): f()\n return wrapper", globals(), made)
    wrapper = made["wrap"](slow)
    wrapper.__qualname__ = "Other.wrapper"
    with case("wrapper"):
        wrapper()


def run_texts():
    made = {"slow": slow}
    exec(compile("def total(): slow()", "<decorator-gen-12>", "exec"), made)
    made["total"].__module__, made["total"].__qualname__ = "shop", "Cart.total"
    with case("counter"):
        made["total"]()
    cell = f"/tmp/ipykernel_{os.getpid()}/2718281828.py"
    for name, file in ("address", f"<rule at {id(made):#x}>"), ("cell", cell):
        with case(name):
            exec(compile("slow()", file, "exec"), made)
    for name in "_frozen_importlib", "__mp_main__":
        with case(name):
            exec(compile("slow()", "made.py", "exec"), {"__name__": name, "slow": slow})
    # One dict stands for many that each take the address of the last.
    shared = compile("def work(): slow()\nwork()", "plugin.py", "exec")
    for tenant in range(6):
        made.clear()
        made.update(__name__=f"tenant{tenant}", slow=slow)
        with case(made["__name__"]):
            exec(shared, made)


def run_shared_code():
    made = {"slow": slow}
    exec("rules = []\nfor _ in 'ab':\n def run(): slow()\n rules.append(run)", made)
    for owner, rule in zip("AB", made["rules"], strict=True):
        rule.__qualname__ = f"{owner}.run"
        with case(rule.__qualname__):
            rule()
    # There are more of these modules than one walk remembers.
    modules = [{"__name__": f"layer{n}"} for n in range(9)]
    for module in modules:
        exec("def call(rest): rest[0](rest[1:])", module)
    first, *rest = [module["call"] for module in modules] * 2
    with case("layers"):
        first([*rest, slow])


def write_templates(directory):
    (directory / "shop").mkdir(parents=True)
    (directory / "base.html").write_text("<html>\n{% block body %}{% endblock %}\n</html>")
    (directory / "shop/cart.html").write_text(
        "{% extends 'base.html' %}\n{% macro cell(x) %}{{ x }}{% endmacro %}\n"
        "{% macro row(x) %}\n{{ slow() }}\n{% endmacro %}\n{% block body %}\n"
        + "{{ 1 + n }}\n" * 300
        + "{{ row(1) }}\n{{ n }}\n{% endblock %}"
    )
    (directory / "list.mako").write_text('<%def name="row()">${slow()}</%def>\n${row()}')


def load_jinja(directory):
    plain = jinja2.Environment(loader=jinja2.FileSystemLoader(directory))
    plain.compile_templates("ahead", extensions=["html"], zip=None)
    ahead = jinja2.Environment(loader=jinja2.ModuleLoader("ahead"))
    call = (
        "{% macro frame() %}{{ caller() }}{% endmacro %}\n\n"
        "{% call frame() %}\n{{ slow() }}{% endcall %}"
    )
    return {
        "jinja": plain.get_template("shop/cart.html"),
        "jinja ahead": ahead.get_template("shop/cart.html"),
        "jinja call": plain.from_string(call),
    }


def load_templates():
    directory = Path("templates").resolve()
    write_templates(directory)
    return load_jinja(directory) | {
        "mako": mako.lookup.TemplateLookup([str(directory)]).get_template("list.mako"),
        "mako from text": mako.template.Template("${slow()}"),
    }


def is_generated(frame):
    in_library = frame.file.endswith(".py") and frame.file.startswith((sys.prefix, sys.base_prefix))
    return frame.file != __file__ and not in_library


templates = load_templates()
with inprof.run(rate=1000) as profile:
    run_methods()
    run_texts()
    run_shared_code()
    for name, template in templates.items():
        with case(name):
            template.render(slow=slow, n=1)

stacks = collections.defaultdict(set)
for sample in profile.samples():
    names = [frame.name for frame in sample.stack]
    if "__main__.slow" in names:
        callers = filter(is_generated, sample.stack[: names.index("__main__.slow")])
        stacks[sample.tags["case"]].add(tuple((f.name, f.file, f.line) for f in callers))
assert all(len(each) == 1 for each in stacks.values()), stacks
print(json.dumps({name: each.pop() for name, each in stacks.items()}))
