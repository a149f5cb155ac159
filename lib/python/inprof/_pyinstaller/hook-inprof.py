"""What PyInstaller's analysis cannot see, and what it should not follow."""

import os

# The extension imports these.
hiddenimports = ["inprof._carry", "inprof._decorate", "inprof._signals"]

# inprof works with these if the program has them, and must not draw them into one that has not.
excludedimports = ["IPython", "llvmlite", "numba"]

_package = os.path.dirname(os.path.dirname(__file__))
binaries = [
    (os.path.join(_package, name), "inprof")
    for name in os.listdir(_package)
    if name in ("inprof-uploader", "libinprof-preload.so") or name.startswith("needs-")
]

_shims = os.path.join(_package, "_boot")
datas = [(_shims, "inprof/_boot")] if os.path.isdir(_shims) else []
