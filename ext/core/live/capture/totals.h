/* Totals of samples that handlers share. Context: any, a signal handler included. */
#ifndef INP_LIVE_CAPTURE_TOTALS_H
#define INP_LIVE_CAPTURE_TOTALS_H

#include "live/capture/ring.h"

/* This counts samples and their CPU time. Its layout is part of the live file's. */
typedef struct inp_sample_totals {
    _Atomic uint64_t count;
    _Atomic uint64_t cpu; /* It is in microseconds. */
} inp_sample_totals;

/* Adds samples and their microseconds of CPU time to the totals. */
static inline void inp_sample_totals_add(inp_sample_totals *totals, uint64_t count, uint64_t cpu) {
    totals->count += count;
    totals->cpu += cpu;
}

/* This sums what samples stood for, beyond what an inp_sample_totals has of them. Of a snapshot
 * type it keeps only the latest snapshot. */
typedef struct inp_extra_totals {
    _Atomic uint64_t by_state[INP_STATE_COUNT]; /* These are microseconds. */
    _Atomic uint64_t by_type[INP_TYPE_COUNT];
    _Atomic int64_t snapshot_time;
} inp_extra_totals;

/* Adds an amount of a type, which was measured at `time`. */
static inline void inp_extra_totals_add_amount(inp_extra_totals *totals, int64_t time,
                                               inp_sample_type type, uint64_t amount) {
    if (inp_type_infos[type].is_snapshot) {
        if (time < totals->snapshot_time) return;
        bool is_later = atomic_exchange(&totals->snapshot_time, time) < time;
        for (size_t i = 0; is_later && i < INP_TYPE_COUNT; i++)
            if (inp_type_infos[i].is_snapshot) totals->by_type[i] = 0;
    }
    totals->by_type[type] += amount;
}

/* Adds a record's extra, and `secondary` samples of its counter. */
static inline void inp_extra_totals_add(inp_extra_totals *totals, int64_t time,
                                        const inp_extra_amounts *extra, uint64_t secondary) {
    if (extra->state) {
        totals->by_state[extra->state] += extra->amount;
        return;
    }
    inp_sample_type count = inp_counter_of(extra->type);
    inp_extra_totals_add_amount(totals, time, extra->type, extra->amount);
    inp_extra_totals_add_amount(totals, time, extra->second_type, extra->second_amount);
    if (inp_type_infos[count].is_counter)
        inp_extra_totals_add_amount(totals, time, count, secondary);
}

/* Adds all that `more` holds to `totals`. */
static inline void inp_extra_totals_merge(inp_extra_totals *totals, const inp_extra_totals *more) {
    for (inp_state state = 0; state < INP_STATE_COUNT; state++)
        totals->by_state[state] += more->by_state[state];
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        inp_extra_totals_add_amount(totals, more->snapshot_time, type, more->by_type[type]);
}

#endif
