/* Spaces out work whose cost grows with the threads or the files.
 * Context: anywhere but a signal handler. */
#ifndef INP_OS_PACING_H
#define INP_OS_PACING_H

#include "os/capture/clock.h"

/* Returns how long to wait before repeating work that began at `cpu_before` on this thread's clock.
 */
static inline uint64_t inp_pacing_delay(uint64_t cpu_before, uint64_t least, uint64_t most) {
    enum { SHARE = 400 }; /* The work takes at most one part in this many of a core. */
    uint64_t wait = (inp_thread_cpu(0) - cpu_before) * SHARE;
    return wait < least ? least : wait > most ? most : wait;
}

#endif
