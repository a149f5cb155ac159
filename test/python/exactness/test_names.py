"""Code that is made at run time has names that tell it apart, and are the same in every process."""

import json

import pytest

pytestmark = pytest.mark.exact


@pytest.fixture(scope="module")
def known():
    """The workload runs once for all the tests here."""
    return {}


@pytest.fixture
def frames(python, known, tmp_path):
    """Gives the frames of a case of the workload, each as its name, file and line."""
    if not known:
        known.update(json.loads(python("generated_code.py").stdout.replace(f"{tmp_path}/", "")))
    return lambda case, parts=3: [tuple(frame[:parts]) for frame in known[case]]


def test_generated_methods_have_their_class(frames):
    for case in "Invoice.__eq__", "Parcel.__eq__", "Parcel.__init__", "Parcel.__repr__":
        assert frames(case, 2)[-1] == (f"__main__.{case}", "<string>")
    assert frames("attrs", 2) == [("__main__.Box.__eq__", "<attrs generated methods __main__.Box>")]
    assert frames("namedtuple", 2) == [("Point.__new__", "<string>")]


def test_a_wrapper_keeps_its_own_name(frames):
    assert frames("wrapper", 1) == [("__main__.wrap.<locals>.wrapper",)]


def test_functions_that_share_their_code_keep_their_own_names(frames):
    assert [frames(name, 1) for name in ("A.run", "B.run")] == [[("A.run",)], [("B.run",)]]


def test_files_lose_their_counters_addresses_and_process_ids(frames):
    assert frames("counter", 2) == [("shop.Cart.total", "<decorator-gen>")]
    assert frames("cell", 2) == [("<module>", "<ipykernel>/2718281828.py")]
    assert frames("address", 2) == [("<module>", "<rule at 0x>")]


def test_a_module_has_one_name(frames):
    assert frames("_frozen_importlib", 1) == [("importlib._bootstrap.<module>",)]
    assert frames("__mp_main__", 1) == [("__main__.<module>",)]


def test_code_has_the_module_of_the_globals_that_it_runs_under(frames):
    for tenant in range(6):
        name = f"tenant{tenant}"
        assert frames(name, 1) == [(f"{name}.<module>",), (f"{name}.work",)]
    assert frames("layers", 1) == [(f"layer{n}.call",) for n in range(9)] * 2


def test_jinja_has_the_names_and_lines_of_its_templates(frames):
    page, base = "templates/shop/cart.html", "templates/base.html"
    stack = [
        ("shop/cart.html", page, 0),
        ("base.html", base, 2),
        ("block body in shop/cart.html", page, 307),
        ("macro row in shop/cart.html", page, 4),
    ]
    assert frames("jinja") == stack
    assert frames("jinja ahead")[-1] == ("macro row in shop/cart.html", "<template>", 4)
    assert frames("jinja call") == [
        ("<template>", "<template>", 3),
        ("macro frame in <template>", "<template>", 1),
        ("macro in <template>", "<template>", 4),
    ]


def test_mako_has_the_names_of_its_templates_and_no_lines(frames):
    file = "templates/list.mako"
    assert frames("mako")[0] == ("list.mako", file, 0)
    assert frames("mako")[-1] == ("row in list.mako", file, 0)
    assert frames("mako from text") == [("<template>", "<template>", 0)]


@pytest.mark.once
def test_long_lived_globals_that_change_their_name_are_followed(python):
    result = python("""
        import inprof
        from sampled import burn_until_sampled

        scope = {"burn": burn_until_sampled}
        exec("def work(samples): burn(samples)", scope)
        with inprof.run(rate=1000) as profile:
            for scope["__name__"], samples in ("first", 100), ("second", 40):
                scope["work"](samples)
        names = [f.name for s in profile.samples() for f in s.stack if f.name.endswith(".work")]
        print(*dict.fromkeys(names), names[-10:] == ["second.work"] * 10)
    """)
    assert result.stdout == "first.work second.work True\n"
