/* The state that the signal handler shares with the rest of a session.
 * Context: any, a signal handler included. */
#ifndef INP_CAPTURE_SAMPLER_H
#define INP_CAPTURE_SAMPLER_H

#include "capture/mirror.h"
#include "capture/stack_copy.h"
#include "capture/thread_table.h"
#include "live/capture/totals.h"
#include "profile/stats.h"

/* This says how long the drain thread means to sleep, which decides whether a sample must wake
 * it. */
typedef enum inp_pace {
    INP_PACE_QUICK, /* It wakes soon enough for samples that would die with the process. */
    INP_PACE_SLOW,  /* It wakes soon enough for samples in the live file. */
    INP_PACE_IDLE   /* It has to be woken for any sample. */
} inp_pace;

/* These are the bits of a sampler's `requests`. */
enum {
    INP_REQUEST_PASS = 1, /* The drain thread is to make a pass. */
    INP_REQUEST_LEAVE = 2 /* The drain thread is to wake, since it is being parked. */
};

/* This is what the signal handler needs of a session. */
typedef struct inp_sampler {
    /* These are fixed while sampling. */
    const inprof_runtime *runtime;
    inp_mode_set modes;
    inp_sample_type main_count; /* The totals below count the samples of this type alone. */
    uint32_t alloc_interval;
    uint64_t started; /* Sampling began at this monotonic time. */
    inp_timer_plan plan;
    uint32_t max_depth;
    size_t copy_capacity; /* Each thread has this many bytes for stack copies, or 0. */
    inp_thread_table *threads;
    inp_name_log names;
    inp_ring shared_rings[INP_SHARED_RINGS]; /* These are the rings of the live file. */
    uint32_t shared_ring_count;
    inp_sample_totals
        *loose_gaps;    /* The live file counts here, by cause, the gaps that no ring holds. */
    inp_mirror *mirror; /* This copies the names, shared rings and loose gaps to the live file. */

    /* Signal handlers change these. */
    _Atomic uint32_t shared_rings_taken; /* This counts the requests for a shared ring. */
    inp_tag_accounts accounts;
    inp_extra_totals overflow; /* The drain thread takes from here what full rings have lost. */

    /* These are the totals for inprof_stats. */
    inp_sample_totals samples;
    inp_sample_totals gaps[INP_CAUSE_COUNT];
    /* This counts the samples of other types than `main_count` that have gone into rings. */
    _Atomic uint64_t secondary_samples;
    /* This counts the lost samples of other types than `main_count`, by cause. */
    _Atomic uint64_t secondary_lost[INP_CAUSE_COUNT];
    _Atomic uint64_t waited;       /* All threads have been blocked for this many microseconds. */
    _Atomic uint64_t queued;       /* They have waited this many microseconds for a core. */
    _Atomic uint64_t truncated;    /* This counts the samples deeper than `max_depth`. */
    _Atomic uint64_t threads_seen; /* This counts the threads that have had a sample or a gap. */
    _Atomic uint64_t throttled;    /* These signals became no sample, since samples were dear. */
    _Atomic uint64_t handler_cpu;  /* Dear samples took this many nanoseconds, which none weighs. */

    /* The signal handlers and the drain thread tell each other these. */
    atomic_bool awaits_names; /* The recording has provisional names that it could still correct. */
    _Atomic uint64_t known_loads; /* The loader had loaded this many files by the last pass. */
    /* Draining has lately taken this many nanoseconds for each sample. */
    _Atomic uint64_t drain_cost;
    _Atomic inp_pace pace;
    _Atomic uint32_t requests; /* The drain thread sleeps on these bits. */
} inp_sampler;

#endif
