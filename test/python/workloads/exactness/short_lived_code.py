"""Compiles functions, runs each for three samples under a tag with its number, and frees it.

Usage: short_lived_code.py SAMPLES, of which half are to be in those functions.
Prints how many functions there were, and at how many addresses.
"""

import ctypes
import sys
import threading

from support import FORCED, helpers, storm

import inprof

addresses, numbers = set(), []
helpers.storm_samples.restype = ctypes.c_void_p


def is_done():
    return 3 * len(numbers) >= int(sys.argv[1]) / 2 and len(numbers) - len(addresses) >= 100


@storm()
def churn(first):
    taken = ctypes.c_long.from_address(helpers.storm_samples())
    for number in range(first, 10**9, 2):
        if number % 100 == first and is_done():
            return
        body = " end = taken.value + 3\n while taken.value < end: pass"
        source = "\n" * (number % 7) + f"def f{number}():\n{body}"
        scope = {"__name__": f"m{number}", "taken": taken}
        exec(compile(source, f"{number}.py", "exec"), scope)
        function = scope.pop(f"f{number}")
        addresses.add(id(function.__code__))
        numbers.append(number)
        with inprof.tag(number=number):
            function()


inprof.start("profiles/", **FORCED)
other = threading.Thread(target=churn, args=(1,))
other.start()
churn(0)
other.join()
print(len(numbers), len(addresses))
