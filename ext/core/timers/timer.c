#include "timers/timer.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "os/signal.h"
#include "os/thread.h"
#include "timers/capture/perf_event.h"

const char *const inp_timer_names[INP_TIMER_KIND_COUNT] = {"auto", "perf", "thread", "itimer",
                                                           "none"};

/* This is the kernel's struct sigevent. C libraries differ in what they call its thread id. */
typedef struct thread_sigevent {
    union sigval value;
    int signal;
    int notify;
    pid_t thread;
    char reserved[44];
} thread_sigevent;
_Static_assert(sizeof(thread_sigevent) == sizeof(struct sigevent), "the kernel reads it whole");

/* This clock gains a whole tick whenever a tick finds the thread running, so a timer on it gives
 * each such tick the same chance. A timer on the precise clock fires at the first tick after its
 * time, which is more often late in a burst of work than early. */
static clockid_t tick_clock(pid_t thread) {
    enum { KIND_OF_CLOCK = 3 };
    return inp_thread_clock(thread) & ~KIND_OF_CLOCK;
}

static int create_kernel_timer(pid_t thread, int signal) {
    thread_sigevent event = {.value.sival_int = INP_TIMER_SIGNAL_VALUE,
                             .signal = signal,
                             .notify = SIGEV_THREAD_ID,
                             .thread = thread};
    int timer = -1;
    return syscall(SYS_timer_create, tick_clock(thread), &event, &timer) == 0 ? timer : -1;
}

static uint64_t scheduler_tick(void) {
    struct timespec resolution;
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &resolution) != 0 || resolution.tv_nsec < 1000000)
        return 10 * INP_MILLISECOND;
    return (uint64_t)resolution.tv_nsec;
}

static bool try_thread_timer(int signal, inprof_error *error) {
    int timer = create_kernel_timer(inp_thread_id(), signal);
    if (timer < 0)
        return inp_fail_errno(error, "cannot create a CPU timer (raise `ulimit -i`, or choose "
                                     "timer=itimer)");
    syscall(SYS_timer_delete, timer);
    return true;
}

static bool try_perf(int signal, inprof_error *error) {
    /* Real-time signals queue up, and on a full queue the kernel sends SIGIO, which kills. */
    if (signal >= SIGRTMIN)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "timer=perf cannot use a real-time signal: choose another signal, such as "
                        "SIGSTKFLT, or timer=thread");
    void *_Atomic page = NULL;
    if (!inp_perf_event_open(3600 * INP_SECOND, true, signal, &page) && errno != EAGAIN)
        return inp_fail_errno(error, "cannot open a perf event (set kernel.perf_event_paranoid to "
                                     "2 or less and let the sandbox allow perf_event_open, or "
                                     "choose timer=thread)");
    inp_perf_event_close(&page);
    return try_thread_timer(signal, error);
}

static bool try_itimer(int signal, inprof_error *error) {
    if (signal != SIGPROF)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "timer=itimer works with SIGPROF alone: choose another timer");
    struct itimerval current;
    if (getitimer(ITIMER_PROF, &current) != 0 ||
        (!timerisset(&current.it_value) && setitimer(ITIMER_PROF, &current, NULL) != 0))
        return inp_fail_errno(error, "cannot set a CPU timer (let the sandbox allow timer_create "
                                     "or setitimer)");
    if (timerisset(&current.it_value))
        return inp_fail(error, INPROF_BAD_STATE,
                        "the program uses ITIMER_PROF itself: choose another timer and signal");
    return true;
}

/* Some filters, such as systemd's, kill for a call that they forbid, and none can be asked. */
static bool has_system_call_filter(void) {
    return prctl(PR_GET_SECCOMP) > 0;
}

bool inp_timer_may_try_perf(const inp_timer_plan *plan) {
    return plan->period < plan->tick || !has_system_call_filter();
}

bool inp_timer_choose(inp_timer_kind kind, uint32_t rate, int signal, inp_timer_plan *plan,
                      inprof_error *error) {
    *plan = (inp_timer_plan){kind, signal, INP_SECOND / rate, scheduler_tick()};
    if (kind == INP_TIMER_NONE) return true;
    if (kind == INP_TIMER_PERF) return try_perf(signal, error);
    if (kind == INP_TIMER_THREAD) return try_thread_timer(signal, error);
    if (kind == INP_TIMER_ITIMER) return try_itimer(signal, error);

    plan->kind = INP_TIMER_PERF;
    inprof_error refusal = {.message = "a filter of system calls might kill for it"};
    if (inp_timer_may_try_perf(plan) && try_perf(signal, &refusal)) return true;
    inp_debug("not using perf: %s", refusal.message);
    plan->kind = INP_TIMER_THREAD;
    if (try_thread_timer(signal, error)) return true;
    plan->kind = INP_TIMER_ITIMER;
    return signal == SIGPROF && try_itimer(signal, error);
}

uint32_t inp_timer_top_rate(const inp_timer_plan *plan) {
    bool perf = plan->kind == INP_TIMER_PERF;
    return (uint32_t)(INP_SECOND / (perf ? plan->period : inp_timer_tick_period(plan)));
}

bool inp_timer_create(inp_timer *timer, const inp_timer_plan *plan, pid_t thread) {
    *timer = (inp_timer){.kernel_timer = -1,
                         .random = inp_random(),
                         .perf = plan->kind == INP_TIMER_PERF ? INP_PERF_WANTED : INP_PERF_OFF,
                         .weighed_to = inp_thread_cpu(thread)};
    timer->accounted_to = timer->weighed_to;
    timer->ticks_carried = (timer->random >> 8) % plan->period;
    if (plan->kind == INP_TIMER_ITIMER) timer->system_weighed_to = inp_thread_system_cpu(thread);
    if (plan->kind == INP_TIMER_ITIMER || plan->kind == INP_TIMER_NONE) return true;
    timer->kernel_timer = create_kernel_timer(thread, plan->signal);
    return timer->kernel_timer >= 0;
}

struct itimerspec inp_timer_schedule(const inp_timer *timer, const inp_timer_plan *plan) {
    return (struct itimerspec){.it_value = inp_timespec(inp_timer_first_interval(timer, plan)),
                               .it_interval = inp_timespec(inp_timer_interval(plan))};
}

void inp_timer_start(inp_timer *timer, const inp_timer_plan *plan, pid_t thread) {
    if (timer->kernel_timer < 0) return;
    if (plan->kind == INP_TIMER_PERF && thread == inp_thread_id()) {
        sigset_t mask;
        inp_signal_block(plan->signal, &mask);
        inp_timer_begin_perf(timer, plan);
        inp_signal_restore(&mask);
    }
    struct itimerspec times = inp_timer_schedule(timer, plan);
    syscall(SYS_timer_settime, timer->kernel_timer, 0, &times, NULL);
}

void inp_timer_destroy(inp_timer *timer) {
    if (timer->kernel_timer >= 0) syscall(SYS_timer_delete, timer->kernel_timer);
    timer->kernel_timer = -1;
    inp_perf_event_close(&timer->perf_page);
}

void inp_timer_run_shared(const inp_timer_plan *plan, bool run) {
    if (plan->kind != INP_TIMER_ITIMER) return;
    struct timespec period = inp_timespec(run ? plan->period : 0);
    struct timeval interval = {period.tv_sec, period.tv_nsec / 1000};
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

static bool no_open_under_way(void *unused) {
    (void)unused;
    return inp_perf_opens_under_way == 0;
}

void inp_timer_before_fork(void) {
    inp_perf_forks_under_way++;
    inp_wait_until(no_open_under_way, NULL, 50 * INP_MILLISECOND);
}

void inp_timer_after_fork(bool in_child) {
    if (in_child)
        inp_perf_forks_under_way = inp_perf_opens_under_way = 0;
    else
        inp_perf_forks_under_way--;
}
