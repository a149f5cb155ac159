"""[NAME=VALUE...]: starts with those options, and serves two routes until its input ends."""

import select
import sys
import time

from support import burn

import inprof

HOSTILE = "\x1b]0;owned\x07\x1b[41mcaf\u00e9\u65e5\x9b2J"


def cart():
    burn(0.009)
    return [[i] for i in range(2000)]


def search():
    burn(0.003)
    time.sleep(0.02)


def serve():
    with inprof.tag(route="/cart", user=HOSTILE):
        cart()
    with inprof.tag(route="/search"):
        search()


inprof.start(**dict(option.split("=") for option in sys.argv[1:]))
serve()
print("ready", flush=True)
end = time.monotonic() + 300
while time.monotonic() < end and not select.select([sys.stdin], [], [], 0)[0]:
    serve()
