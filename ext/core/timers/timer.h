/* Choosing, arming and disarming timers. Context: anywhere but a signal handler. */
#ifndef INP_TIMERS_TIMER_H
#define INP_TIMERS_TIMER_H

#include <time.h>

#include "timers/capture/timer_signal.h"

extern const char *const inp_timer_names[INP_TIMER_KIND_COUNT];

/* Tries the kind asked for or, for INP_TIMER_AUTO, finds the most exact that can be had. */
bool inp_timer_choose(inp_timer_kind kind, uint32_t rate, int signal, inp_timer_plan *plan,
                      inprof_error *error);

/* INP_TIMER_AUTO risks asking for perf inside a sandbox only if the rate needs it. */
bool inp_timer_may_try_perf(const inp_timer_plan *plan);

/* The most signals that one thread can get in a second. */
uint32_t inp_timer_top_rate(const inp_timer_plan *plan);

/* Arming takes two steps, between which the handler must become able to find `timer`. */
bool inp_timer_create(inp_timer *timer, const inp_timer_plan *plan, pid_t thread);
void inp_timer_start(inp_timer *timer, const inp_timer_plan *plan, pid_t thread);

/* What the second step sets the kernel's timer to, on the clock that counts the thread's ticks. */
struct itimerspec inp_timer_schedule(const inp_timer *timer, const inp_timer_plan *plan);

/* No handler may be using `timer`. */
void inp_timer_destroy(inp_timer *timer);

/* Arms or disarms the part that the whole process shares, if the kind has one. */
void inp_timer_run_shared(const inp_timer_plan *plan, bool run);

/* Call around fork; the wait is bounded. */
void inp_timer_before_fork(void);
void inp_timer_after_fork(bool in_child);

#endif
