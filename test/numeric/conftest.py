"""Fixtures for the tests of NumPy and Numba."""

import pytest


@pytest.fixture
def environment(environment):
    """Lets the programs keep Numba's bytecode, which is slow to compile anew for each."""
    return environment | {"PYTHONDONTWRITEBYTECODE": ""}
