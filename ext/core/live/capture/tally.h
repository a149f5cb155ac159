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

/* This sums what samples stood for, beyond what an inp_tally has of them. Of a snapshot type it
 * keeps only the latest snapshot. */
typedef struct inp_extra_tally {
    _Atomic uint64_t by_state[INP_STATE_COUNT]; /* These are microseconds. */
    _Atomic uint64_t by_type[INP_TYPE_COUNT];
    _Atomic int64_t snapshot_time;
} inp_extra_tally;

/* Adds an amount of a type, which was measured at `time`. */
static inline void inp_extra_tally_add_amount(inp_extra_tally *tally, int64_t time,
                                              inp_sample_type type, uint64_t amount) {
    if (inp_type_infos[type].is_snapshot) {
        if (time < tally->snapshot_time) return;
        bool is_later = atomic_exchange(&tally->snapshot_time, time) < time;
        for (size_t i = 0; is_later && i < INP_TYPE_COUNT; i++)
            if (inp_type_infos[i].is_snapshot) tally->by_type[i] = 0;
    }
    tally->by_type[type] += amount;
}

/* Adds a record's extra, and `secondary` samples of its count type. */
static inline void inp_extra_tally_add(inp_extra_tally *tally, int64_t time, const inp_extra *extra,
                                       uint64_t secondary) {
    if (extra->state) {
        tally->by_state[extra->state] += extra->amount;
        return;
    }
    inp_sample_type count = inp_count_type(extra->type);
    inp_extra_tally_add_amount(tally, time, extra->type, extra->amount);
    inp_extra_tally_add_amount(tally, time, extra->second_type, extra->second_amount);
    if (inp_type_infos[count].is_count) inp_extra_tally_add_amount(tally, time, count, secondary);
}

/* Adds all that `more` holds to `tally`. */
static inline void inp_extra_tally_merge(inp_extra_tally *tally, const inp_extra_tally *more) {
    for (inp_state state = 0; state < INP_STATE_COUNT; state++)
        tally->by_state[state] += more->by_state[state];
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        inp_extra_tally_add_amount(tally, more->snapshot_time, type, more->by_type[type]);
}

#endif
