/* Writes chosen samples of a profile as pprof, in memory. profile_writers.h writes a whole one.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_PPROF_WRITER_H
#define INP_FORMATS_PPROF_WRITER_H

#include "profile/model.h"

typedef struct inp_pprof_place {
    uint32_t stack;
    uint32_t labels; /* a tag set, which is written as it is */
} inp_pprof_place;

typedef struct inp_pprof_sample {
    inp_pprof_place place;
    const inp_values *values;
} inp_pprof_sample;

typedef struct inp_pprof_excerpt {
    const inp_pprof_sample *samples;
    size_t count;
    inp_type_set columns;
    const char *period_name, *period_unit;
    uint64_t period;
    int64_t time, duration; /* nanoseconds */
} inp_pprof_excerpt;

/* Leaves out the samples that come once there are over `limit` bytes. False if memory ran out. */
bool inp_write_pprof_excerpt(const inprof_profile *profile, const inp_pprof_excerpt *excerpt,
                             size_t limit, inp_buffer *bytes);

#endif
