"""Starts from the environment, or with `again` by a call, and goes on as relay.py."""

import importlib
import sys

import inprof

if sys.argv[1:2] == ["again"]:
    del sys.argv[1]
    inprof.start()
else:
    importlib.import_module("inprof.auto")
importlib.import_module("relay")
