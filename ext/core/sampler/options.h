/* The one table of options, which serves keywords and INPROF_* variables alike.
 * Context: anywhere but a signal handler. */
#ifndef INP_SAMPLER_OPTIONS_H
#define INP_SAMPLER_OPTIONS_H

#include "inprof.h"
#include "os/capture/timer_signal.h"

typedef struct inp_options {
    const char *output;   /* borrowed; NULL if there is none */
    bool output_is_given; /* and not taken from the environment */
    inprof_tags *tags;    /* a reference, or NULL */
    uint32_t rate;
    uint32_t max_depth;
    uint64_t max_size;
    inp_timer_kind timer;
    int signal;
    bool subprocesses;
} inp_options;

/* Applies the defaults, the environment, and then what is given. */
bool inp_options_read(const inprof_option *given, size_t count, const inprof_tags *tags,
                      inp_options *options, inprof_error *error);

#endif
