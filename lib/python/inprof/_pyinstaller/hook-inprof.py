"""What PyInstaller's analysis cannot see, and what it should not follow."""

import os

hiddenimports = ["inprof._decorate"]  # The extension imports it.

# inprof works with these if the program has them, and must not draw them into one that has not.
excludedimports = ["IPython", "llvmlite", "numba"]

_shims = os.path.join(os.path.dirname(os.path.dirname(__file__)), "_boot")
datas = [(_shims, "inprof/_boot")] if os.path.isdir(_shims) else []
