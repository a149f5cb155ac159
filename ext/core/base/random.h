/* Random numbers for ids, temporary names and jitter. They are not fit for keys.
 * Context: anywhere but a signal handler, unless a function says otherwise. */
#ifndef INP_BASE_RANDOM_H
#define INP_BASE_RANDOM_H

#include <stdint.h>

/* Returns 64 random bits. It keeps no state, so a forked child does not repeat its parent. */
uint64_t inp_random(void);

/* Returns a number from 0 to `bound` - 1, and advances `state`, which may begin as any number. It
 * makes no system call, so a signal handler may call it. */
static inline uint64_t inp_random_below(uint64_t *state, uint64_t bound) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ mixed >> 31) % bound;
}

#endif
