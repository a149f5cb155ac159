/* Counters of samples that handlers share. Context: any, a signal handler included. */
#ifndef INP_LIVE_CAPTURE_TALLY_H
#define INP_LIVE_CAPTURE_TALLY_H

#include "live/capture/ring.h"

/* This counts samples and their CPU time. Its layout is part of the live file's. */
typedef struct inp_tally {
    _Atomic uint64_t count;
    _Atomic uint64_t cpu; /* It is in microseconds. */
} inp_tally;

/* Adds samples and their microseconds of CPU time to a tally. */
static inline void inp_tally_add(inp_tally *tally, uint64_t count, uint64_t cpu) {
    tally->count += count;
    tally->cpu += cpu;
}

/* This sums what lost samples stood for, beyond their CPU time. */
typedef struct inp_extra_tally {
    _Atomic uint64_t amounts[INP_STATE_COUNT];
    _Atomic uint64_t objects;
} inp_extra_tally;

/* Adds a sample's extra amounts to a tally. */
static inline void inp_extra_tally_add(inp_extra_tally *tally, const inp_extra *extra) {
    tally->amounts[extra->state] += extra->amount;
    tally->objects += extra->objects;
}

#endif
