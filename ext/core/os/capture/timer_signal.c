#include "os/capture/timer_signal.h"

#include <errno.h>

#include "os/capture/perf_event.h"

/* The kernel's timer interrupts at this period for as long as the thread stays in the kernel. */
#define SHORTEST_FIRST_PERIOD (20 * INP_MICROSECOND)

/* A little off the period asked for, by 0.4 to 1.6%, so that work which repeats at a round period
 * is seen in all its phases. In whole microseconds, as the recording keeps it. */
static uint64_t steady_period(const inp_timer *timer, const inp_timer_plan *plan) {
    uint64_t period = plan->period - plan->period * (40 + (timer->random >> 40) % 120) / 10000;
    return period - period % INP_MICROSECOND;
}

static void open_perf(inp_timer *timer, const inp_timer_plan *plan, inp_perf_state state) {
    inp_perf_event_close(&timer->perf_page);
    bool once = state == INP_PERF_FIRST;
    uint64_t period = steady_period(timer, plan);
    timer->perf_period = once ? SHORTEST_FIRST_PERIOD + timer->random % period : period;
    timer->perf = state;
    if (!inp_perf_event_open(timer->perf_period, once, plan->signal, &timer->perf_page))
        timer->perf = errno == EAGAIN ? INP_PERF_WANTED : INP_PERF_OFF;
    timer->weighed_to = inp_thread_cpu(0);
}

void inp_timer_begin_perf(inp_timer *timer, const inp_timer_plan *plan) {
    timer->system_weighed_to = inp_thread_system_cpu(0);
    open_perf(timer, plan, INP_PERF_FIRST);
    if (!timer->has_fired) timer->paid_to = timer->weighed_to;
}

/* Whether the first period ran out in the kernel, where the event is silent and goes round again.
 * The tick timer stands for that time. */
static bool first_period_was_missed(const inp_timer *timer) {
    return inp_thread_cpu(0) - timer->weighed_to >= 2 * timer->perf_period;
}

static uint64_t weigh_perf(inp_timer *timer, const inp_timer_plan *plan) {
    if (timer->perf == INP_PERF_STEADY) return timer->perf_period;
    if (timer->perf != INP_PERF_FIRST) return 0;
    bool missed = first_period_was_missed(timer);
    open_perf(timer, plan, INP_PERF_STEADY);
    return missed ? 0 : steady_period(timer, plan);
}

/* Beside a perf event, a tick counts only if it found the thread in the kernel. */
static uint64_t weigh_system_time(inp_timer *timer, const inp_timer_plan *plan) {
    /* The one signal of the first event is dropped if it comes while a tick's is pending. */
    if (timer->perf == INP_PERF_FIRST && first_period_was_missed(timer))
        open_perf(timer, plan, INP_PERF_STEADY);
    uint64_t now = inp_thread_system_cpu(0);
    if (now <= timer->system_weighed_to) return 0;
    int64_t weight = (int64_t)(now - timer->system_weighed_to);
    timer->system_weighed_to = now;

    /* Ticks miss some of the kernel's time, such as that of waking up, and all of them can miss a
     * thread on a busy machine. So the total is held to within two ticks of the thread's clock. */
    uint64_t clock = inp_thread_cpu(0);
    int64_t owed = (int64_t)(clock - timer->paid_to), slack = 2 * (int64_t)plan->tick;
    if (owed < -slack) timer->paid_to = clock + (uint64_t)slack;
    weight = weight < owed - slack ? owed - slack : weight > owed + slack ? owed + slack : weight;
    return weight > 0 ? (uint64_t)weight : 0;
}

static uint64_t weigh_all_time(inp_timer *timer, const inp_timer_plan *plan) {
    uint64_t now = inp_thread_cpu(0);
    uint64_t passed = now > timer->weighed_to ? now - timer->weighed_to : 0;
    timer->weighed_to = now;
    if (timer->has_fired) return passed;
    timer->has_fired = true;

    /* The first signal comes at a random point of the first period and weighs a whole one. That
     * makes up for threads which end before theirs, and for the time after a thread's last. */
    uint64_t period = plan->kind == INP_TIMER_PERF ? plan->tick : inp_timer_tick_period(plan);
    return passed > 8 * period ? passed : period;
}

static uint64_t weigh_tick(inp_timer *timer, const inp_timer_plan *plan) {
    if (atomic_exchange(&timer->start_afresh, false)) {
        timer->weighed_to = timer->paid_to = inp_thread_cpu(0);
        timer->system_weighed_to = inp_thread_system_cpu(0);
        timer->has_fired = true;
        return 0;
    }
    if (timer->perf >= INP_PERF_FIRST) return weigh_system_time(timer, plan);
    uint64_t weight = weigh_all_time(timer, plan);
    if (timer->perf == INP_PERF_WANTED) inp_timer_begin_perf(timer, plan);
    return weight;
}

static uint64_t weigh(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal) {
    switch (signal->si_code) {
    case POLL_IN:
    case POLL_HUP:
        return weigh_perf(timer, plan);
    case SI_TIMER:
        return signal->si_value.sival_int == INP_TIMER_SIGNAL_VALUE ? weigh_tick(timer, plan) : 0;
    case SI_KERNEL:
        return plan->kind == INP_TIMER_ITIMER ? weigh_tick(timer, plan) : 0;
    default:
        return 0;
    }
}

uint64_t inp_timer_weigh(inp_timer *timer, const inp_timer_plan *plan, const siginfo_t *signal) {
    uint64_t weight = weigh(timer, plan, signal);
    timer->paid_to += weight;
    return weight;
}
