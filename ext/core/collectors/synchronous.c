#include "collectors/synchronous.h"

#include <errno.h>

#include "base/random.h"
#include "capture/stack_probe.h"
#include "os/capture/steady_clock.h"
#include "os/signal.h"
#include "os/thread.h"

/* While nothing samples, a countdown runs out after this many allocations. */
enum { IDLE_ALLOCATIONS = 256 };

/* Past this many suspended tasks, all together get as many short samples as this many would. */
enum { FULLY_SAMPLED_TASKS = 32 };

bool inprof_mode_is_on(inprof_mode mode) {
    const inp_sampler *sampler = inp_sampler_borrow();
    bool is_on = sampler && inp_mode_set_has(sampler->modes, mode);
    inp_sampler_return();
    return is_on;
}

uint64_t inprof_clock(void) {
    return inp_monotonic_time();
}

/* Returns false if the thread has no slot or is busy. Otherwise its signal handler takes no sample
 * until `is_busy` is cleared. */
static bool begin(inprof_capture *capture, inp_sampler *sampler) {
    inp_thread *thread = inp_thread_table_find(sampler->threads, inp_thread_id());
    if (!thread || atomic_exchange(&thread->is_busy, true)) return false;
    inp_capture_begin(capture, sampler, thread);
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), end = thread->stack_end;
    capture->stack = (inprof_range){here, here < end && here >= thread->stack_start ? end : here};
    return true;
}

void inp_sample_synchronously(inp_sampler *sampler, int64_t time, const inp_extra_amounts *extra,
                              bool (*capture_stack)(inprof_capture *capture)) {
    inprof_capture capture;
    if (!begin(&capture, sampler)) {
        inp_sampler_lose_record(sampler, time, 1, 0, extra);
        return;
    }
    bool whole = capture_stack(&capture);
    inp_capture_commit(&capture, capture.thread, time, extra, whole);
    if (whole && capture.thread->carried_signals) {
        sigset_t mask;
        inp_signal_block(sampler->plan.signal, &mask);
        inp_capture_commit_carried(&capture);
        inp_signal_restore(&mask);
    }
    capture.thread->is_busy = false;
}

/* Allocations are laid end to end, and one point is drawn in each window of that line. So no
 * pattern can hide between the points, and they are spread more evenly than independent ones would
 * be. */
static uint64_t count_points(inprof_countdown *countdown, const inp_sampler *sampler, int64_t cost,
                             int64_t window) {
    if (countdown->session != sampler->started) {
        *countdown = (inprof_countdown){.random = inp_random(), .session = sampler->started};
        countdown->left = (int64_t)inp_random_below(&countdown->random, (uint64_t)window);
        countdown->rest = window - countdown->left;
        countdown->left -= cost;
    }
    uint64_t points = 0;
    if (cost >= window) countdown->left += cost; /* It stands for itself, and takes no room. */
    for (; countdown->left < 0 && points < 2; points++) {
        int64_t point = (int64_t)inp_random_below(&countdown->random, (uint64_t)window);
        countdown->left += countdown->rest + point;
        countdown->rest = window - point;
    }
    return points;
}

/* This is the allocation at which a countdown has run out. */
typedef struct allocation {
    inprof_countdown *countdown;
    bool is_object;
    size_t size;
    bool has_stack_room; /* The runtime can be called, since this runs on the host's stack. */
} allocation;

static bool fail_capture(inprof_capture *capture) {
    (void)capture;
    return false;
}

static void sample_allocation(const allocation *made, inp_sampler *sampler) {
    inprof_countdown *countdown = made->countdown;
    int64_t window = (int64_t)sampler->alloc_interval * INPROF_ALLOCATION_COST;
    int64_t cost = INPROF_ALLOCATION_COST + (int64_t)made->size;
    uint64_t points = count_points(countdown, sampler, cost, window);
    double scale = cost >= window ? 1 : (double)points * (double)window / (double)cost;
    if (scale == 0) return;
    double rounding = (double)inp_random_below(&countdown->random, 1024) / 1024;
    inp_extra_amounts extra = {.amount = (uint64_t)(scale * (double)made->size + 0.5),
                               .type = INP_TYPE_ALLOC_SPACE,
                               .second_amount = made->is_object ? (uint32_t)(scale + rounding) : 0,
                               .second_type = INP_TYPE_ALLOC_OBJECTS};
    inp_sample_synchronously(sampler, inp_steady_time(), &extra,
                             made->has_stack_room ? sampler->runtime->capture_allocation
                                                  : fail_capture);
}

static void run_out(void *argument) {
    const allocation *made = argument;
    int host_errno = errno;
    inprof_thread_announce();
    inp_sampler *sampler = inp_sampler_borrow();
    if (sampler && inp_mode_set_has(sampler->modes, INPROF_MODE_ALLOC))
        sample_allocation(made, sampler);
    else
        *made->countdown =
            (inprof_countdown){.left = (int64_t)IDLE_ALLOCATIONS * INPROF_ALLOCATION_COST};
    inp_sampler_return();
    errno = host_errno;
}

void inprof_countdown_run_out(inprof_countdown *countdown, bool is_object, size_t size) {
    allocation made = {countdown, is_object, size, inp_stack_has_room()};
    if (made.has_stack_room)
        run_out(&made);
    else
        inp_call_on_spare_stack(run_out, &made);
}

static bool ring_has_room(void *argument) {
    const inp_ring *ring = ((inp_thread *)argument)->ring;
    return !ring || inp_ring_used(ring) < ring->buffer.capacity / 2 || !inp_active_sampler;
}

/* A long wait is recorded as it was. A short one is recorded now and then, and stands for others.
 */
static uint64_t weigh_await(const inp_sampler *sampler, const inprof_await *await) {
    uint64_t now = inp_monotonic_time(), random = now;
    uint64_t since = await->since > sampler->started ? await->since : sampler->started;
    uint64_t length = now > since ? now - since : 0;
    uint64_t least = sampler->plan.period * (1 + await->others / FULLY_SAMPLED_TASKS);
    if (length >= least) return length;
    return inp_random_below(&random, least) < length ? least : 0;
}

void inprof_await_record(const inprof_await *await) {
    int host_errno = errno;
    inp_sampler *sampler = inp_sampler_borrow();
    uint64_t length = sampler && inp_mode_set_has(sampler->modes, INPROF_MODE_WALL)
                          ? weigh_await(sampler, await)
                          : 0;
    inprof_capture capture;
    if (length && begin(&capture, sampler)) {
        inp_extra_amounts extra = {length / INP_MICROSECOND, .state = INP_STATE_AWAIT};
        int64_t start = inp_steady_time() - (int64_t)extra.amount;
        const inp_thread *loop =
            await->thread_id ? inp_thread_table_find(sampler->threads, (pid_t)await->thread_id)
                             : NULL;
        capture.since = start;
        bool whole = await->capture(&capture, await->task);
        inp_capture_commit(&capture, loop ? loop : capture.thread, start, &extra, whole);
        capture.thread->is_busy = false;
        uint64_t now = await->deadline ? inp_monotonic_time() : 0;
        if (now < await->deadline)
            inp_wait_until(ring_has_room, capture.thread, await->deadline - now);
    }
    inp_sampler_return();
    errno = host_errno;
}
