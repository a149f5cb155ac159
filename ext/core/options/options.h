/* The one table of options, which serves keywords and INPROF_* variables alike.
 * Context: anywhere but a signal handler. */
#ifndef INP_OPTIONS_OPTIONS_H
#define INP_OPTIONS_OPTIONS_H

#include "inprof.h"
#include "options/destination.h"
#include "schema/modes.h"
#include "timers/capture/timer_signal.h"

/* These are the options of a session. docs/options.md explains each. */
typedef struct inp_options {
    const char *output;   /* It is borrowed, and NULL if there is none. */
    bool output_is_given; /* The output was not taken from the environment. */
    inprof_tags *tags;    /* It is a reference, or NULL. */
    inp_mode_set modes;
    uint32_t rate;
    uint32_t alloc_interval;
    uint32_t max_depth;
    uint64_t max_size;
    inp_timer_kind timer;
    int signal;
    bool subprocesses;
    bool native;
    bool command_line;
    bool standby;
    bool standby_is_given;       /* Standing by was not asked for by the environment alone. */
    inp_destination destination; /* It is borrowed, as the output is. */
} inp_options;

/* These are the defaults. */
extern const inp_options inp_default_options;

/* Calls `visit` with each option that a child needs to sample alike, as text. That is all but the
 * output, the tags and the destination. */
void inp_options_list(const inp_options *options,
                      void (*visit)(const char *name, const char *value, void *context),
                      void *context);

/* Sets an option that inp_options_list gave, and ignores an unknown name. Returns false if the
 * value is bad. */
bool inp_options_take(inp_options *options, const char *name, const char *value);

/* Clears what is borrowed, in a copy that outlives the call which was given the options. */
static inline void inp_options_drop_borrowed(inp_options *options) {
    options->output = NULL;
    options->destination = (inp_destination){0};
}

/* Applies the defaults, the environment, and then what is given. A set-uid or set-gid program
 * ignores the environment, which is its caller's. */
bool inp_options_read(const inprof_option *given, size_t count, const inprof_tags *tags,
                      inp_options *options, inprof_error *error);

#endif
