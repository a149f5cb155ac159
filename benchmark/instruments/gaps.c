/* Sees pauses of microseconds from inside the thread that is paused. */
#include <stdlib.h>

#include "os/capture/system.h"

/* Longer than any turn of the loop, and shorter than any signal. */
enum { SHORTEST_GAP = 1500 };

static int by_size(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Spins on the clock, and returns the median gap that a signal at 1,000 Hz makes, in nanoseconds.
 * The shortest are left out, since they are ticks that took no sample. */
__attribute__((visibility("default"))) uint64_t median_gap(uint64_t milliseconds) {
    static uint64_t gaps[1 << 16];
    size_t count = 0;
    uint64_t before = inp_monotonic_time(), end = before + milliseconds * INP_MILLISECOND;
    while (before < end && count < sizeof gaps / sizeof *gaps) {
        uint64_t now = inp_monotonic_time();
        if (now - before > SHORTEST_GAP) gaps[count++] = now - before;
        before = now;
    }
    qsort(gaps, count, sizeof *gaps, by_size);
    return gaps[count > milliseconds ? count - milliseconds / 2 : count / 2];
}
