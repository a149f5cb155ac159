/* What a recording measures, and the states of a thread in wall mode. Context: any. */
#ifndef INP_SCHEMA_MODES_H
#define INP_SCHEMA_MODES_H

#include "inprof/runtime.h"
#include "schema/sample_types.h"

enum { INP_MODE_COUNT = INPROF_MODE_ALLOC + 1 };
extern const char *const inp_mode_names[INP_MODE_COUNT];

bool inp_mode_parse(inprof_text name, inprof_mode *mode);

/* Recordings store these numbers. */
typedef enum inp_state {
    INP_STATE_NONE, /* outside wall mode */
    INP_STATE_RUNNING,
    INP_STATE_WAITING,
    INP_STATE_LOCK,
    INP_STATE_AWAIT, /* that of a task, whose label is `waiting` */
    INP_STATE_COUNT
} inp_state;

/* The values of the label `thread_state`. The first is empty. */
extern const char *const inp_state_labels[INP_STATE_COUNT];

/* Such a sample begins at its time, and lasts for as long as this column says. */
static inline bool inp_state_lasts(inp_state state) {
    return state > INP_STATE_RUNNING;
}

static inline inp_sample_type inp_state_type(inp_state state) {
    return state == INP_STATE_AWAIT ? INP_TYPE_AWAIT : INP_TYPE_WALL;
}

/* In microseconds. 0 for a sample that is an instant. */
static inline int64_t inp_length_of(inp_state state, const inp_values *values) {
    return inp_state_lasts(state) ? values->of[inp_state_type(state)] / 1000 : 0;
}

#endif
