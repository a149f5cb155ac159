/* The figures of a profile, and of sampling under way. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_STATS_H
#define INP_PROFILE_STATS_H

#include "schema/causes.h"

/* What ended a process's sampling. Recordings store these numbers, and the largest holds. */
typedef enum inp_ending {
    INP_ENDING_UNKNOWN,  /* its writer did not say */
    INP_ENDING_NONE,     /* it goes on, or it was killed, or sampling failed */
    INP_ENDING_EXIT,     /* the program's own */
    INP_ENDING_SHUTDOWN, /* the exit of a program that handles SIGTERM, which may be the cause */
    INP_ENDING_BLOCK,    /* the end of a block */
    INP_ENDING_STOP,     /* a stop by the thread that started it, or a snapshot */
    INP_ENDING_SIGNAL,   /* an interrupt, or a request to terminate */
    INP_ENDING_TIME,     /* a duration, the end of a slice, or a stop from elsewhere */
    INP_ENDING_COUNT
} inp_ending;

/* Totals of one process since it began to sample. */
typedef struct inp_counters {
    uint64_t
        overhead; /* CPU nanoseconds of the profiler's thread, of arming, and of dear samples */
    uint64_t tags_dropped;
    uint64_t tags_cut;
    uint64_t throttled; /* So many samples were not taken, since samples had grown dear. */
    uint64_t expired;   /* samples that went with the oldest part of the recording */
    uint64_t missed;    /* interpreters in its tree that could not be sampled */

    /* Samples in files that another program took away, and when the last of them was written, in
     * microseconds since the Unix epoch. A reader may be given those files all the same. */
    uint64_t removed;
    uint64_t removed_until;
    uint64_t written; /* samples that were put in segments, by which a reader tells that */

    uint64_t ending; /* an inp_ending */
    uint64_t busy;   /* the thousandths of its time in which it ran or was ready to; 0 if unknown */
} inp_counters;

typedef struct inp_stats {
    uint64_t samples;
    uint64_t lost[INP_CAUSE_COUNT]; /* samples; `counters` has the last two causes */
    uint64_t truncated;             /* samples whose stack was deeper than max_depth */
    uint64_t sampled_time;          /* nanoseconds, of CPU and of waits, that `samples` stand for */
    uint64_t cpu;                   /* nanoseconds, the time that has no stack included */
    uint64_t wall;                  /* the same, of all threads together */
    uint64_t duration;              /* nanoseconds */
    uint64_t threads;               /* that have a sample or a gap */
    uint64_t processes;
    uint32_t requested_rate;
    inp_counters counters;
    const char *mode;   /* NULL if nothing was sampled */
    const char *timer;  /* the same */
    const char *caveat; /* what the mode cannot tell here, or NULL */
    const char *error;  /* why sampling ended early, or NULL */
} inp_stats;

uint64_t inp_stats_lost(const inp_stats *stats, inp_cause cause);
uint64_t inp_stats_all_lost(const inp_stats *stats);

/* Samples for each second of the time that they stand for. */
double inp_stats_rate(const inp_stats *stats);

void inp_stats_visit(const inp_stats *stats, inprof_stat_visitor *visit, void *context);

#endif
