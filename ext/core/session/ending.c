#include "session/ending.h"

#include <signal.h>
#include <unistd.h>

#include "os/blocked.h"
#include "os/capture/clock.h"

static atomic_bool traps_termination;

void inp_ending_begin(inp_ending_state *state) {
    state->cause = INP_ENDING_NONE;
    state->starter = pthread_self();
    state->cpu_before = inp_process_cpu();
}

void inp_ending_watch_queue(inp_ending_state *state) {
    if (!state->has_queued_before) state->queued_before = inp_thread_queued_time(getpid());
    state->has_queued_before = true;
}

void inp_ending_note(inp_ending_state *state, inp_ending cause) {
    inp_ending known = state->cause;
    while (known < cause && !atomic_compare_exchange_weak(&state->cause, &known, cause)) {
    }
}

void inp_ending_note_trap(int signal) {
    if (signal == SIGTERM) traps_termination = true;
}

inp_ending inp_ending_of_exit(void) {
    return traps_termination ? INP_ENDING_SHUTDOWN : INP_ENDING_EXIT;
}

/* A stop on another thread comes from a timer or a request, and not from the work's end. */
inp_ending inp_ending_of_stop(const inp_ending_state *state) {
    return pthread_equal(state->starter, pthread_self()) ? INP_ENDING_STOP : INP_ENDING_TIME;
}

/* On a crowded machine, CPU time alone would make a job look as idle as a server. */
void inp_ending_measure(inp_ending_state *state, uint64_t duration, uint64_t own_cpu) {
    uint64_t queued = inp_thread_queued_time(getpid());
    double work = (double)inp_process_cpu() - (double)state->cpu_before - (double)own_cpu +
                  (queued > state->queued_before ? (double)(queued - state->queued_before) : 0);
    double thousandths = 1000 * work / (double)(duration + 1);
    state->busy = thousandths < 1 ? 1 : thousandths > 1000 ? 1000 : (uint64_t)thousandths;
}
