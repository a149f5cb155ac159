"""`python -m inprof`, the same as the `inprof` command."""

import os
import signal
import sys

from . import _children, _native


def main() -> int:
    # Python's own actions would wait for the C code to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Python ignores these, and a command that `run` starts would inherit that.
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    _children.find_shims()
    return _native.command(b"inprof", *map(os.fsencode, sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())
