/* The states of a thread or task in wall mode. Context: any. */
#ifndef INP_SCHEMA_STATES_H
#define INP_SCHEMA_STATES_H

#include "schema/sample_types.h"

/* This is what a thread or task was doing. Recordings store these numbers. */
typedef enum inp_state {
    INP_STATE_NONE,    /* The sample is not of wall time. */
    INP_STATE_RUNNING, /* The thread was on a core, or in the queue for one. */
    INP_STATE_WAITING, /* The thread was blocked. */
    INP_STATE_LOCK,    /* The thread was waiting for the interpreter's lock. */
    INP_STATE_AWAIT,   /* A task was suspended. Its label is `waiting`. */
    INP_STATE_COUNT
} inp_state;

/* These are the values of the label `thread_state`. That of no state is empty. */
extern const char *const inp_state_labels[INP_STATE_COUNT];

/* Returns whether a sample in this state is a span that begins at its time, and not an instant. */
static inline bool inp_state_lasts(inp_state state) {
    return state > INP_STATE_RUNNING;
}

/* Returns the sample type that measures time in this state. */
static inline inp_sample_type inp_state_type(inp_state state) {
    return state == INP_STATE_AWAIT ? INP_TYPE_AWAIT : INP_TYPE_WALL;
}

/* Returns the microseconds that a sample lasts, or 0 for an instant. */
static inline int64_t inp_length_of(inp_state state, const inp_values *values) {
    return inp_state_lasts(state) ? values->of[inp_state_type(state)] / 1000 : 0;
}

#endif
