/* A thread's timer, and how much CPU time each of its signals stands for. It knows nothing of
 * stacks. docs/how-it-works.md explains the weights.
 * Context: the timer's own thread, in the signal handler or out of it. */
#ifndef INP_TIMERS_CAPTURE_TIMER_SIGNAL_H
#define INP_TIMERS_CAPTURE_TIMER_SIGNAL_H

#include <signal.h>

#include "os/capture/system.h"

/* This says what sends the signals. */
typedef enum inp_timer_kind {
    INP_TIMER_AUTO,   /* The best of the next three is to be chosen. */
    INP_TIMER_PERF,   /* A perf event samples user time, and a thread timer the kernel's time. */
    INP_TIMER_THREAD, /* Each thread has a POSIX timer on its CPU clock. */
    INP_TIMER_ITIMER, /* One setitimer serves the whole process. */
    INP_TIMER_NONE,   /* No mode of the session needs a signal. */
    INP_TIMER_KIND_COUNT
} inp_timer_kind;

/* This is what the timers of a process share. Times are nanoseconds. */
typedef struct inp_timer_plan {
    inp_timer_kind kind;
    int signal;
    uint64_t period; /* Samples are wanted so much CPU time apart. */
    uint64_t tick;   /* This is the scheduler's tick. No CPU timer fires more often. */
} inp_timer_plan;

/* This says which perf event a thread has. An event's period cannot change without its descriptor,
 * so a second event follows the first. */
typedef enum inp_perf_state {
    INP_PERF_OFF,    /* There is none, and the tick timer weighs all the time. */
    INP_PERF_WANTED, /* There is none until the next tick opens one. */
    INP_PERF_FIRST,  /* The event fires once, at a random point of the first period. */
    INP_PERF_STEADY  /* The event fires once in each period. */
} inp_perf_state;

/* This value tells the signals of inprof's timers from the host's. */
#define INP_TIMER_SIGNAL_VALUE 0x696e7072

/* This is one thread's timer. */
typedef struct inp_timer {
    /* These are set while the timer is created. */
    int kernel_timer; /* This is the kernel's id of the timer, or -1. */
    uint64_t random;  /* This decides the first interval and the exact period. */

    /* Only the thread itself uses these, once the timer runs. Times are nanoseconds. */
    void *_Atomic perf_page; /* This mapping keeps the perf event alive. It may be NULL. */
    inp_perf_state perf;
    uint64_t perf_period;       /* The perf event has this period. */
    uint64_t weighed_to;        /* The CPU clock read this at the last weighing. */
    uint64_t system_weighed_to; /* The system-time clock read this at the last weighing. */
    uint64_t accounted_to;      /* The CPU clock would read this if all weights were exact. */
    uint64_t ticks_carried;     /* Beside perf, ticks add up here until they make a period. */
    uint64_t counted;           /* This is what all its ticks would weigh without corrections. */
    uint64_t waits;             /* The thread had waited so often by its last tick. */
    uint64_t discount;          /* A dear sample took this much of the period under way. */
    bool has_fired;             /* The first tick has come. */

    /* A thread scan sets this when it has counted all the time so far as a gap. */
    atomic_bool start_afresh;
} inp_timer;

/* Returns the time between the signals of a timer that only the tick drives. */
static inline uint64_t inp_timer_tick_period(const inp_timer_plan *plan) {
    return plan->period > plan->tick ? plan->period : plan->tick;
}

/* Returns the interval of the kernel's timer. Beside perf, that fires on every tick. */
static inline uint64_t inp_timer_interval(const inp_timer_plan *plan) {
    return plan->kind == INP_TIMER_PERF ? plan->tick : inp_timer_tick_period(plan);
}

/* Returns the first interval, which is random so that a short thread has a chance in proportion to
 * its time. */
uint64_t inp_timer_first_interval(const inp_timer *timer, const inp_timer_plan *plan);

/* Moves a timer from INP_PERF_WANTED to INP_PERF_FIRST, if it can. */
void inp_timer_begin_perf(inp_timer *timer, const inp_timer_plan *plan);

/* Returns the nanoseconds of CPU time that the signal stands for, or 0 if it is to make no
 * sample. */
uint64_t inp_timer_weigh(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal);

/* Notes that so much CPU time has been accounted for by other means. The signal must be blocked. */
static inline void inp_timer_note_accounted(inp_timer *timer, uint64_t cpu) {
    timer->accounted_to += cpu;
    timer->weighed_to += cpu;
}

/* Keeps the `cost` of a sample that has just ended out of all weights. `signal` is the one that
 * began it, or NULL. The plan's signal must be blocked. */
void inp_timer_leave_out(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal,
                         uint64_t cost);

#endif
