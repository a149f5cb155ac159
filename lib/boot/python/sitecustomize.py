"""Brings a Python that was started under inprof into the profile, or notes that it was missed.

It is found through PYTHONPATH, so any version may run it, even 2.7. It takes itself off the path,
and runs the sitecustomize that it hid.
"""

import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
sys.path_importer_cache.pop(here, None)
this_module = sys.modules.pop("sitecustomize")  # Python 2 would clear it, were it let go.

try:
    # If there is none, the error tells site just that.
    __import__("sitecustomize")
finally:
    try:
        if "_INPROF_FAMILY" in os.environ:
            if (os.getuid(), os.getgid()) != (os.geteuid(), os.getegid()):
                raise OSError("it is setuid or setgid, so its environment cannot be trusted")
            from inprof._sampling import join

            join()
    except Exception as error:
        reason = str(error).replace("\n", " ")
        is_taken_care_of = "subinterpreter" in reason  # The main interpreter is sampled.
        if isinstance(error, ImportError) and reason.startswith("No module named"):
            reason = "inprof is not installed there"
            is_taken_care_of = os.isatty(-0x696E70)  # It calls on the preloaded library, if any.
        line = "%d %s: %s\n" % (os.getpid(), sys.executable, reason)
        try:
            flags = os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
            if is_taken_care_of:
                pass
            elif os.environ["_INPROF_TREE"] == "-":  # `inprof run --standby` writes no summary.
                sys.stderr.write("inprof: cannot stand by in %s: %s\n" % (sys.executable, reason))
            else:
                with os.fdopen(os.open(os.environ["_INPROF_TREE"], flags), "ab") as tree:
                    if os.fstat(tree.fileno()).st_size < 1 << 20:
                        tree.write(line.encode("utf-8", "replace"))
        except Exception:
            pass  # The sampling is over, or this user may not write there.
