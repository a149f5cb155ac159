"""What the programs under test share."""

import ctypes
import os
import time

helpers = ctypes.CDLL(os.environ["HELPERS"])


def burn(seconds):
    """Run interpreted code until this thread has taken that much more CPU time."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass
