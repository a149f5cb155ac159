"""MOMENT: from that moment on no file may grow. Prints the error on stderr."""

import resource
import signal
import sys

from support import burn

import inprof


def at(moment):
    if moment == sys.argv[1]:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))


signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
try:
    at("start")
    inprof.start("out.pb.gz")
    burn(0.03)
    at("stop")
    profile = inprof.stop()
    at("save")
    profile.save("saved.inprof")
    inprof.start("last.inprof")
    at("exit")
except inprof.Error as error:
    print(error, file=sys.stderr)
