"""FILE USER [standby|OUTPUT]: as that user, runs code that claims to be FILE's `work`.

With a third argument it prints its pid and works until it is killed.
"""

import os
import sys

from sampled import burn_until_sampled

import inprof


def spin():
    while True:
        pass


file, user, *standby = sys.argv[1:]
scope = {"burn": spin if standby else burn_until_sampled}
exec(compile("def work():\n    burn()\n", file, "exec"), scope)
if standby == ["standby"]:
    inprof.start(standby=True)
elif standby:
    inprof.start(*standby)
os.setgroups([])
os.setgid(int(user))
os.setuid(int(user))
print(os.getpid(), flush=True)
with inprof.tag(tenant="ACME".lower() + "-corp", route="/cart"):
    scope["work"]()
