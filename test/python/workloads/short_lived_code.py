"""Compiles functions, runs each for 200 microseconds under a tag with its number, and frees it.

Usage: short_lived_code.py SAMPLES. Prints how many functions there were, and at how many addresses.
"""

import sys
import threading
import time

import inprof

addresses, numbers = set(), []


def churn(first):
    for number in range(first, 10**9, 2):
        if number % 100 == first and inprof.stats()["samples"] >= int(sys.argv[1]):
            return
        source = "\n" * (number % 7) + f"def f{number}(end):\n while clock() < end: pass"
        scope = {"__name__": f"m{number}", "clock": time.perf_counter}
        exec(compile(source, f"{number}.py", "exec"), scope)
        function = scope.pop(f"f{number}")
        addresses.add(id(function.__code__))
        numbers.append(number)
        with inprof.tag(number=number):
            function(time.perf_counter() + 200e-6)


inprof.start("profiles/", rate=5000)
other = threading.Thread(target=churn, args=(1,))
other.start()
churn(0)
other.join()
print(len(numbers), len(addresses))
