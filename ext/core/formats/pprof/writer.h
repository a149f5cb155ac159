/* Writes chosen samples of a profile as pprof, in memory. formats/writers.h writes a whole one.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_PPROF_WRITER_H
#define INP_FORMATS_PPROF_WRITER_H

#include "profile/model.h"

/* This is what tells a sample from the others of an excerpt. */
typedef struct inp_pprof_place {
    uint32_t stack;
    uint32_t labels; /* It is a tag set, which is written as it is. */
} inp_pprof_place;

/* This is one sample of an excerpt. */
typedef struct inp_pprof_sample {
    inp_pprof_place place;
    const inp_values *values;
} inp_pprof_sample;

/* This is what to write: some samples, and the facts of their profile. */
typedef struct inp_pprof_excerpt {
    const inp_pprof_sample *samples;
    size_t count;
    inp_type_set types;
    const char *period_name, *period_unit;
    uint64_t period;
    int64_t time, duration; /* These are in nanoseconds. */
} inp_pprof_excerpt;

/* Appends a pprof message, without the samples that come once there are over `limit` bytes. Returns
 * false if memory ran out. */
bool inp_write_pprof_excerpt(const inprof_profile *profile, const inp_pprof_excerpt *excerpt,
                             size_t limit, inp_buffer *bytes);

#endif
