"""Records 300 steps, which take far more than max_size."""

from sampled import burn_until_sampled
from support import burn

import inprof

inprof.start("out/", rate=1000, max_size="64KiB")
for step in range(300):
    with inprof.tag(step=step, padding=f"{step:01000}"):
        burn(0.003)
        burn_until_sampled(1)
    if step % 10 == 0:
        inprof.snapshot()
