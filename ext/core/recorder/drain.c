#include "recorder/drain.h"

#include <sys/prctl.h>

#include "os/signal.h"
#include "os/thread.h"

enum { GONE, RUNNING, ASKED_TO_LEAVE };

/* The quick one keeps what a SIGKILL can lose under 100 ms. */
static const uint64_t intervals[] = {[INP_PACE_QUICK] = 40 * INP_MILLISECOND,
                                     [INP_PACE_SLOW] = 250 * INP_MILLISECOND,
                                     [INP_PACE_IDLE] = INP_SECOND};

void inp_drain_init(inp_drain *drain, inp_sampler *sampler, inp_drain_work work) {
    *drain = (inp_drain){.sampler = sampler,
                         .work = work,
                         .next_pass = inp_monotonic_time() + intervals[INP_PACE_SLOW]};
    sampler->pace = INP_PACE_SLOW;
}

uint64_t inp_drain_cpu_now(inp_drain *drain) {
    if (drain->id == inp_thread_id())
        drain->cpu = drain->cpu_of_earlier_threads + inp_thread_cpu(0);
    return drain->cpu;
}

/* The least of the last few passes counts, since one may have had a library's tables to load. */
void inp_drain_note_cost(inp_drain *drain, uint64_t cpu) {
    const uint64_t fixed_cost = 100 * INP_MICROSECOND;
    uint64_t samples = drain->sampler->samples.count, count = samples - drain->samples_drained;
    if (count == 0) return;
    drain->samples_drained = samples;
    uint64_t cost = cpu > fixed_cost ? (cpu - fixed_cost) / count : 0, least = cost;
    for (size_t i = 0; i < INP_LENGTH(drain->costs); i++)
        least = drain->costs[i] < least ? drain->costs[i] : least;
    drain->costs[drain->passes_with_samples++ % INP_LENGTH(drain->costs)] = cost;
    drain->sampler->drain_cost = least;
}

static void pass(inp_drain *drain) {
    inp_sampler *sampler = drain->sampler;
    uint32_t number = ++drain->passes_begun;
    uint64_t start = inp_monotonic_time();
    inp_pace pace = drain->work.pass(drain->work.context);
    /* A sample that came during the pass went by the old pace, and may not have asked for another.
     * So a slower pace takes hold one interval after it is announced. */
    inp_pace before = atomic_exchange(&sampler->pace, pace);
    drain->next_pass = start + intervals[pace < before ? pace : before];
    inp_drain_cpu_now(drain);
    drain->passes_done = number;
}

static void *run(void *argument) {
    inp_drain *drain = argument;
    inp_sampler *sampler = drain->sampler;
    drain->id = inp_thread_id();
    prctl(PR_SET_NAME, "inprof");
    /* Were it blocked here, the kernel would hand it to a sleeping thread of the host's. */
    if (sampler->plan.kind == INP_TIMER_ITIMER) inp_signal_unblock(sampler->plan.signal);
    drain->work.enter(drain->work.context, inp_thread_isolate_descriptors());
    drain->has_entered = true;
    for (;;) {
        uint32_t requests = atomic_exchange(&sampler->requests, 0);
        if ((requests & INP_REQUEST_PASS) || inp_monotonic_time() >= drain->next_pass) pass(drain);
        if (drain->work.is_over(drain->work.context)) drain->state = ASKED_TO_LEAVE;
        if (atomic_compare_exchange_strong(&drain->state, &(int){ASKED_TO_LEAVE}, GONE)) break;
        uint64_t next = drain->work.watch(drain->work.context), now = inp_monotonic_time();
        if (next > drain->next_pass) next = drain->next_pass;
        if (now < next) inp_wait_on(&sampler->requests, 0, next - now);
    }
    drain->work.leave(drain->work.context);
    drain->cpu_of_earlier_threads = inp_drain_cpu_now(drain);
    return NULL;
}

bool inp_drain_run(inp_drain *drain) {
    if (drain->state != GONE) return true;
    drain->state = RUNNING;
    if (inp_thread_spawn(&drain->thread, run, drain)) return true;
    drain->state = GONE;
    return false;
}

static bool has_entered(void *drain) {
    return ((inp_drain *)drain)->has_entered;
}

void inp_drain_await_entry(inp_drain *drain, uint64_t timeout) {
    inp_wait_until(has_entered, drain, timeout);
}

static bool has_left(void *drain) {
    return ((inp_drain *)drain)->state == GONE;
}

static bool is_unlisted(void *drain) {
    return !inp_thread_exists(((inp_drain *)drain)->id);
}

bool inp_drain_end(inp_drain *drain, uint64_t timeout) {
    if (drain->state == GONE) return true;
    drain->state = ASKED_TO_LEAVE;
    inp_sampler_request(drain->sampler, INP_REQUEST_LEAVE);
    if (!inp_wait_until(has_left, drain, timeout) &&
        atomic_compare_exchange_strong(&drain->state, &(int){ASKED_TO_LEAVE}, RUNNING))
        return false;
    pthread_join(drain->thread, NULL);
    inp_wait_until(is_unlisted, drain, 100 * INP_MILLISECOND);
    drain->id = 0;
    return true;
}

typedef struct awaited_pass {
    inp_drain *drain;
    uint32_t after;
} awaited_pass;

static bool has_passed(void *argument) {
    const awaited_pass *awaited = argument;
    return (int32_t)(awaited->drain->passes_done - awaited->after) > 0;
}

void inp_drain_flush(inp_drain *drain, uint64_t timeout) {
    if (!inp_drain_run(drain)) {
        pass(drain);
        return;
    }
    awaited_pass awaited = {drain, drain->passes_begun};
    inp_sampler_request(drain->sampler, INP_REQUEST_PASS);
    inp_wait_until(has_passed, &awaited, timeout);
}
