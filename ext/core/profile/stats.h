/* The figures of a profile, and of sampling under way. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_STATS_H
#define INP_PROFILE_STATS_H

#include "schema/causes.h"
#include "schema/sample_types.h"

/* This is what ended a process's sampling. Recordings store these numbers, and the largest holds.
 */
typedef enum inp_ending {
    INP_ENDING_UNKNOWN,  /* The writer did not say. */
    INP_ENDING_NONE,     /* Sampling goes on or has failed, or the process was killed. */
    INP_ENDING_EXIT,     /* The program exited. */
    INP_ENDING_SHUTDOWN, /* The program exited, perhaps for SIGTERM, which it handles. */
    INP_ENDING_BLOCK,    /* A `run` block ended. */
    INP_ENDING_STOP,     /* The thread that started it stopped it, or took a snapshot. */
    INP_ENDING_SIGNAL,   /* The program was interrupted, or asked to terminate. */
    INP_ENDING_TIME,     /* A duration or a slice ended, or it was stopped from elsewhere. */
    INP_ENDING_COUNT
} inp_ending;

/* These are the totals of one process since it began to sample. */
typedef struct inp_counters {
    /* inprof's thread, arming timers and dear samples took this many CPU nanoseconds. */
    uint64_t overhead;
    uint64_t tags_dropped;
    uint64_t tags_cut;
    uint64_t throttled; /* This many samples were not taken, since samples had grown dear. */
    uint64_t expired;   /* This many samples went with the oldest part of the recording. */
    uint64_t missed;    /* This many interpreters in its tree could not be sampled. */

    /* This many samples were in files that another program took away. A reader may be given those
     * files all the same. */
    uint64_t removed;
    /* The last of those samples was written then, in microseconds since the Unix epoch. */
    uint64_t removed_until;
    /* This many samples were put in segments, which tells a reader what it lacks. */
    uint64_t written;

    uint64_t ending; /* It is an inp_ending. */
    uint64_t busy;   /* It ran or was ready for this many thousandths of its time. 0 is unknown. */
} inp_counters;

/* These are the statistics of a profile or of a session. */
typedef struct inp_stats {
    uint64_t samples;
    /* These are samples. `counters` has those of the last two causes. */
    uint64_t lost[INP_CAUSE_COUNT];
    uint64_t truncated;    /* This many samples had a stack deeper than max_depth. */
    uint64_t sampled_time; /* The samples stand for this many nanoseconds of CPU time and waits. */
    uint64_t cpu;          /* It is in nanoseconds, and includes the time that has no stack. */
    uint64_t wall;         /* It is in nanoseconds, of all threads together. */
    uint64_t duration;     /* It is in nanoseconds. */
    uint64_t threads;      /* This many threads have a sample or a gap. */
    uint64_t processes;
    uint32_t requested_rate;
    inp_counters counters;
    const char *mode;   /* It names the set of modes, and is NULL if nothing was sampled. */
    const char *timer;  /* It is NULL if nothing was sampled. */
    const char *caveat; /* It says what the modes cannot tell here, or is NULL. */
    const char *error;  /* It says why sampling ended early, or is NULL. */
} inp_stats;

/* Adds to a count, which stops at INT64_MAX. */
static inline void inp_count_up(uint64_t *count, uint64_t more) {
    *count = (uint64_t)inp_sum((int64_t)*count, (int64_t)more);
}

/* Returns the samples that were lost for one cause. */
uint64_t inp_stats_lost(const inp_stats *stats, inp_cause cause);

/* Returns the samples that were lost for any cause. */
uint64_t inp_stats_all_lost(const inp_stats *stats);

/* Returns the samples for each second of the time that they stand for. */
double inp_stats_rate(const inp_stats *stats);

/* Calls `visit` with each public statistic. */
void inp_stats_visit(const inp_stats *stats, inprof_stat_visitor *visit, void *context);

#endif
