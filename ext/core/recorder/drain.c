#include "recorder/drain.h"

#include "os/thread.h"

/* Passes are so far apart at each pace. The quick pace keeps what a SIGKILL can lose under 100 ms.
 */
static const uint64_t intervals[] = {[INP_PACE_QUICK] = 40 * INP_MILLISECOND,
                                     [INP_PACE_SLOW] = 250 * INP_MILLISECOND,
                                     [INP_PACE_IDLE] = INP_SECOND};

uint64_t inp_drain_cpu_now(inp_drain *drain) {
    return drain->cpu = inp_parkable_cpu(&drain->thread);
}

/* The least of the last few passes counts, since one may have had a library's tables to load. */
void inp_drain_note_cost(inp_drain *drain, uint64_t cpu) {
    const uint64_t fixed_cost = 100 * INP_MICROSECOND;
    uint64_t samples = drain->sampler->samples.count + drain->sampler->secondary_samples;
    uint64_t count = samples - drain->samples_drained;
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

static bool run(void *argument) {
    inp_drain *drain = argument;
    inp_sampler *sampler = drain->sampler;
    const inp_drain_work *work = &drain->work;
    work->enter(work->context, inp_thread_isolate_descriptors());
    drain->has_entered = true;
    bool is_over;
    for (;;) {
        uint32_t requests = atomic_exchange(&sampler->requests, 0);
        if ((requests & INP_REQUEST_PASS) || inp_monotonic_time() >= drain->next_pass) pass(drain);
        is_over = work->is_over(work->context);
        if (is_over || inp_parkable_should_park(&drain->thread)) break;
        uint64_t next = work->poll(work->context), now = inp_monotonic_time();
        if (next > drain->next_pass) next = drain->next_pass;
        if (now < next) inp_wait_on(&sampler->requests, 0, next - now);
    }
    work->leave(work->context);
    inp_drain_cpu_now(drain);
    return !is_over;
}

static void wake(void *drain) {
    inp_sampler_request(((inp_drain *)drain)->sampler, INP_REQUEST_LEAVE);
}

void inp_drain_init(inp_drain *drain, inp_sampler *sampler, inp_drain_work work) {
    int shared_signal = sampler->plan.kind == INP_TIMER_ITIMER ? sampler->plan.signal : 0;
    *drain = (inp_drain){.sampler = sampler,
                         .work = work,
                         .thread = {.job = {"inprof", run, wake, drain, shared_signal}},
                         .next_pass = inp_monotonic_time() + intervals[INP_PACE_SLOW]};
    sampler->pace = INP_PACE_SLOW;
}

bool inp_drain_run(inp_drain *drain) {
    return inp_parkable_start(&drain->thread);
}

static bool has_entered(void *drain) {
    return ((inp_drain *)drain)->has_entered;
}

void inp_drain_await_entry(inp_drain *drain, uint64_t timeout) {
    inp_wait_until(has_entered, drain, timeout);
}

bool inp_drain_end(inp_drain *drain, uint64_t timeout) {
    if (inp_parkable_park(&drain->thread, timeout)) return true;
    /* If the thread has ended just now and no other can be started, it has ended after all. */
    return !inp_parkable_start(&drain->thread);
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
