"""[OUTPUT]: a small service, with two routes, a second thread and work at module level."""

import sys
import threading

from support import burn

import inprof


class Cart:
    def total(self):
        burn(0.1)


@inprof.tag(route="/search", region=None)
def search():
    burn(0.05)


inprof.start(*sys.argv[1:], rate=1000, tags={"region": "eu"})
with inprof.tag(route="/cart"):
    Cart().total()
inprof.snapshot()
thread = threading.Thread(target=search, name="searcher")
thread.start()
thread.join()
inprof.snapshot()
burn(0.02)
