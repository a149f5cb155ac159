/* The controller owns the process's state and the lock on it. It handles one event at a time: the
 * rules decide what to do, and the actions do it.
 * Context: any thread, but not a signal handler. The host may still fork, exec or exit from one, so
 * a call that interrupts another on the same thread gives up at once. */
#ifndef INP_CONTROLLER_CONTROLLER_H
#define INP_CONTROLLER_CONTROLLER_H

#include "controller/state.h"

/* This is what became of an event. */
typedef enum inp_event_result {
    INP_HANDLED, /* Its actions succeeded. */
    INP_IGNORED, /* The rules have nothing to do for it. */
    INP_FAILED,  /* An action failed or refused, and the request's error says why. */
    INP_SKIPPED  /* The lock could not be had in time, and the request's error says so. */
} inp_event_result;

/* Hooks forks. Call it once, when the library is loaded, so that no fork can come first. */
void inp_controller_set_up(inp_event_sources sources);

/* Handles an event. It waits for the lock as long as the rules allow, and keeps errno. */
inp_event_result inp_controller_handle(inp_request *request);

/* Handles an event if the lock is free, and otherwise skips it. */
inp_event_result inp_controller_try(inp_request *request);

/* Undoes one park without waiting. If the lock is taken, its holder does so on letting go. */
void inp_controller_unpark(void);

/* Returns what would be done about an event if it came now. */
inp_decision inp_controller_predict(const inp_request *request);

/* Calls `look` with the state, which does not change meanwhile. */
void inp_controller_inspect(void (*look)(const inp_control_state *state, void *context),
                            void *context);

/* Adds the final counters of an uploader to the last statistics. */
void inp_controller_keep_push_counters(const inp_push_counters *counters);

/* Returns the status without waiting. */
inp_status inp_controller_status(void);

/* Returns without waiting whether the process stands by. */
bool inp_controller_stands_by(void);

/* Returns the signal of the last start without waiting, or 0. */
int inp_controller_signal(void);

/* Returns the runtime that is sampled. */
const inprof_runtime *inp_controller_runtime(void);

/* Sets the runtime for the sessions that open from now on. */
void inp_controller_set_runtime(const inprof_runtime *runtime);

#endif
