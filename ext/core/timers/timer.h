/* Chooses the kind of timer, and arms and disarms timers.
 * Context: anywhere but a signal handler. */
#ifndef INP_TIMERS_TIMER_H
#define INP_TIMERS_TIMER_H

#include <time.h>

#include "timers/capture/timer_signal.h"

/* These are the values of the option `timer`, by kind. */
extern const char *const inp_timer_names[INP_TIMER_KIND_COUNT];

/* Fills in the plan for the kind asked for or, for INP_TIMER_AUTO, for the most exact that can be
 * had. It returns false if that kind does not work here. */
bool inp_timer_choose(inp_timer_kind kind, uint32_t rate, int signal, inp_timer_plan *plan,
                      inprof_error *error);

/* Tells whether INP_TIMER_AUTO may ask for perf. A sandbox may kill for that, so inside one it is
 * risked only if the rate needs it. */
bool inp_timer_may_try_perf(const inp_timer_plan *plan);

/* Returns the most signals that one thread can get in a second. */
uint32_t inp_timer_top_rate(const inp_timer_plan *plan);

/* Creates the thread's timer without starting it. It returns false and sets errno if it cannot. */
bool inp_timer_create(inp_timer *timer, const inp_timer_plan *plan, pid_t thread);

/* Starts the timer. The signal handler must be able to find `timer` by then. */
void inp_timer_start(inp_timer *timer, const inp_timer_plan *plan, pid_t thread);

/* Returns what inp_timer_start sets the kernel's timer to, on the clock that counts the thread's
 * ticks. */
struct itimerspec inp_timer_schedule(const inp_timer *timer, const inp_timer_plan *plan);

/* Destroys the timer, unless that has been done. No signal handler may be using it. */
void inp_timer_destroy(inp_timer *timer);

/* Arms or disarms the timer that the whole process shares, if the plan has one. */
void inp_timer_run_shared(const inp_timer_plan *plan, bool run);

/* Keeps perf events from being opened during a fork, and waits a bounded time for those that
 * are. */
void inp_timer_before_fork(void);

/* Undoes inp_timer_before_fork, in the parent and in the child. */
void inp_timer_after_fork(bool in_child);

#endif
