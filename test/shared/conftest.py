"""Picks the scenarios that the language under test gets."""

import pytest


def pytest_configure(config):
    for marker in (
        "applies(python=True, ruby=True): is left out for a language that is given as false",
        "core: is about the core alone, so on Ruby it is a `release` test",
    ):
        config.addinivalue_line("markers", marker)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    language = "ruby" if config.getoption("--ruby") else "python"
    items[:] = [
        item
        for item in items
        if all(mark.kwargs.get(language, True) for mark in item.iter_markers("applies"))
    ]
    for item in items:
        if language == "ruby" and item.get_closest_marker("core"):
            item.add_marker(pytest.mark.release)
