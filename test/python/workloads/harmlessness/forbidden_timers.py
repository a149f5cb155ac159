"""FORBIDDEN CALL...: asks for the perf timer, and then for any. Prints what came of it."""

import json
import sys

from sampled import burn_until_sampled
from support import helpers

import inprof

for call in sys.argv[1:]:
    assert helpers.forbid(call.encode()) == 0
refusal = None
try:
    inprof.start(timer="perf")
except inprof.Error as error:
    refusal = str(error)
with inprof.run(rate=1000) as profile:
    burn_until_sampled()
print(json.dumps({"refusal": refusal, "stats": profile.stats}))
