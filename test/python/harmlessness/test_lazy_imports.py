"""Modules that act by being imported do so even where Python makes every import lazy."""

import sys

import pytest

from applicable import only_on_python

pytestmark = only_on_python(sys.version_info >= (3, 15))


@pytest.mark.parametrize("statement", ["import inprof.auto", "from inprof import auto"])
def test_auto_starts_and_other_imports_stay_lazy(python, tmp_path, statement):
    program = f"{statement}\nimport sys, wave\nprint('wave' in sys.modules)"
    env = {"PYTHON_LAZY_IMPORTS": "all", "INPROF_OUTPUT": "out.inprof"}
    assert python(program, env=env).stdout == "False\n"
    assert (tmp_path / "out.inprof").exists()


def test_celery_is_hooked(python, tmp_path):
    (tmp_path / "celery").mkdir()
    (tmp_path / "celery/utils").mkdir()
    (tmp_path / "celery/utils/imports.py").write_text("symbol_by_name = None")
    (tmp_path / "celery/signals.py").write_text(
        "class task_prerun:\n    connect = lambda _: print('hooked')\ntask_postrun = task_prerun"
    )
    assert python("import inprof.celery", flags=["-Xlazy_imports=all"]).stdout == "hooked\n" * 2


def test_no_filter_is_set_otherwise(python):
    assert python("import sys; print(sys.get_lazy_imports_filter())").stdout == "None\n"
