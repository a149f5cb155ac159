/* A thread's timer, and how much CPU time each of its signals stands for. It knows nothing of
 * stacks. docs/how-it-works.md explains the weights.
 * Context: the timer's own thread, in the signal handler or out of it. */
#ifndef INP_TIMERS_CAPTURE_TIMER_SIGNAL_H
#define INP_TIMERS_CAPTURE_TIMER_SIGNAL_H

#include <signal.h>

#include "os/capture/system.h"

typedef enum inp_timer_kind {
    INP_TIMER_AUTO,
    INP_TIMER_PERF,
    INP_TIMER_THREAD,
    INP_TIMER_ITIMER,
    INP_TIMER_NONE, /* in alloc mode */
    INP_TIMER_KIND_COUNT
} inp_timer_kind;

/* What the timers of a process share. Times are nanoseconds. */
typedef struct inp_timer_plan {
    inp_timer_kind kind;
    int signal;
    uint64_t period;
    uint64_t tick; /* of the scheduler: no CPU timer fires more often */
} inp_timer_plan;

/* A perf event's period cannot change without its descriptor, so a second event follows the first.
 */
typedef enum inp_perf_state {
    INP_PERF_OFF,    /* the tick timer weighs all the time */
    INP_PERF_WANTED, /* the same, until the next tick opens an event */
    INP_PERF_FIRST,  /* an event will fire once, at a random point of the first period */
    INP_PERF_STEADY
} inp_perf_state;

/* The value that tells our timers' signals from the host's. */
#define INP_TIMER_SIGNAL_VALUE 0x696e7072

typedef struct inp_timer {
    /* Set while arming. */
    int kernel_timer; /* -1 if there is none */
    uint64_t random;

    /* The thread's own, once it is armed. */
    void *_Atomic perf_page;
    inp_perf_state perf;
    uint64_t perf_period;
    uint64_t weighed_to;        /* on the thread's CPU clock */
    uint64_t system_weighed_to; /* on its system-time clock */
    uint64_t paid_to;           /* where its CPU clock would be if all weights were exact */
    uint64_t ticks_carried;     /* Beside perf, ticks add up here until they make a period. */
    uint64_t counted;           /* This is what all its ticks would weigh without corrections. */
    uint64_t waits;             /* It had waited so often by its last tick. */
    uint64_t discount;          /* A dear sample took this much of the period under way. */
    bool has_fired;

    /* Set by the drain thread when it has accounted for all the time so far by other means. */
    atomic_bool start_afresh;
} inp_timer;

/* The time between signals of a timer that only the tick drives. */
static inline uint64_t inp_timer_tick_period(const inp_timer_plan *plan) {
    return plan->period > plan->tick ? plan->period : plan->tick;
}

/* The kernel's timer fires after so much time in ticks. Beside perf it fires on every tick. */
static inline uint64_t inp_timer_interval(const inp_timer_plan *plan) {
    return plan->kind == INP_TIMER_PERF ? plan->tick : inp_timer_tick_period(plan);
}

/* The first interval is random, so that a short thread has a chance in proportion to its time. */
uint64_t inp_timer_first_interval(const inp_timer *timer, const inp_timer_plan *plan);

/* Moves a timer from INP_PERF_WANTED to INP_PERF_FIRST, if it can. */
void inp_timer_begin_perf(inp_timer *timer, const inp_timer_plan *plan);

/* Nanoseconds, or 0 if the signal is not to become a sample. */
uint64_t inp_timer_weigh(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal);

/* Says that so much CPU time has been accounted for by other means. The signal must be blocked. */
static inline void inp_timer_note_paid(inp_timer *timer, uint64_t cpu) {
    timer->paid_to += cpu;
    timer->weighed_to += cpu;
}

/* Keeps the `cost` of a sample that has just ended out of all weights. `signal` is the one that
 * began it, or NULL. The plan's signal must be blocked. */
void inp_timer_leave_out(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal,
                         uint64_t cost);

#endif
