/* Samples that a thread takes by a plain call: of an allocation, or of a task that was suspended.
 */
#include <errno.h>

#include "capture/handler.h"
#include "os/capture/steady_clock.h"
#include "os/process.h"
#include "os/thread.h"

/* While nothing samples, a gauge runs out after this many allocations. */
enum { IDLE_ALLOCATIONS = 256 };

/* Past this many suspended tasks, all together get as many short samples as this many would. */
enum { FULLY_SAMPLED_TASKS = 32 };

inprof_mode inprof_current_mode(void) {
    const inp_sampler *sampler = inp_sampler_borrow();
    inprof_mode mode = sampler ? sampler->mode : INPROF_MODE_CPU;
    inp_sampler_return();
    return mode;
}

uint64_t inprof_clock(void) {
    return inp_monotonic_time();
}

/* False if the thread has no seat. Otherwise its handler takes no sample until `is_busy` ends. */
static bool begin(inprof_capture *capture, inp_sampler *sampler) {
    inp_thread *thread = inp_thread_table_find(sampler->threads, inp_thread_id());
    if (!thread || atomic_exchange(&thread->is_busy, true)) return false;
    inp_capture_begin(capture, sampler, thread);
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), end = thread->stack_end;
    capture->stack = (inprof_range){here, here < end && here >= thread->stack_start ? end : here};
    return true;
}

/* Allocations are laid end to end, and one point is drawn in each window of that line. So no
 * pattern can hide between the points, and they are spread more evenly than independent ones would
 * be. */
static uint64_t count_points(inprof_gauge *gauge, const inp_sampler *sampler, int64_t cost,
                             int64_t window) {
    if (gauge->session != sampler->started) {
        *gauge = (inprof_gauge){.random = inp_random(), .session = sampler->started};
        gauge->left = (int64_t)inp_random_below(&gauge->random, (uint64_t)window);
        gauge->rest = window - gauge->left;
        gauge->left -= cost;
    }
    uint64_t points = 0;
    if (cost >= window) gauge->left += cost; /* it stands for itself, and takes no room */
    for (; gauge->left < 0 && points < 2; points++) {
        int64_t point = (int64_t)inp_random_below(&gauge->random, (uint64_t)window);
        gauge->left += gauge->rest + point;
        gauge->rest = window - point;
    }
    return points;
}

static void sample_allocation(inprof_gauge *gauge, inp_sampler *sampler, bool is_object,
                              size_t size) {
    int64_t window = (int64_t)sampler->alloc_interval * INPROF_ALLOCATION_COST;
    int64_t cost = INPROF_ALLOCATION_COST + (int64_t)size;
    uint64_t points = count_points(gauge, sampler, cost, window);
    double scale = cost >= window ? 1 : (double)points * (double)window / (double)cost;
    if (scale == 0) return;
    double rounding = (double)inp_random_below(&gauge->random, 1024) / 1024;
    inp_extra extra = {.amount = (uint64_t)(scale * (double)size + 0.5),
                       .objects = is_object ? (uint32_t)(scale + rounding) : 0};
    inprof_capture capture;
    if (!begin(&capture, sampler)) {
        inp_sampler_add_loose_gap(sampler, INP_CAUSE_RING, 1, 0);
        inp_extra_tally_add(&sampler->overflow, &extra);
        return;
    }
    bool whole = sampler->runtime->capture_allocation(&capture);
    inp_capture_commit(&capture, capture.thread, inp_steady_time(), &extra, whole);
    capture.thread->is_busy = false;
}

void inprof_gauge_run_out(inprof_gauge *gauge, bool is_object, size_t size) {
    int host_errno = errno;
    inprof_thread_announce();
    inp_sampler *sampler = inp_sampler_borrow();
    if (sampler && sampler->mode == INPROF_MODE_ALLOC)
        sample_allocation(gauge, sampler, is_object, size);
    else
        *gauge = (inprof_gauge){.left = (int64_t)IDLE_ALLOCATIONS * INPROF_ALLOCATION_COST};
    inp_sampler_return();
    errno = host_errno;
}

static bool has_room(void *argument) {
    const inp_ring *ring = ((inp_thread *)argument)->ring;
    return !ring || inp_ring_used(ring) < ring->circle.capacity / 2 || !inp_active_sampler;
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
    uint64_t length =
        sampler && sampler->mode == INPROF_MODE_WALL ? weigh_await(sampler, await) : 0;
    inprof_capture capture;
    if (length && begin(&capture, sampler)) {
        inp_extra extra = {length / INP_MICROSECOND, .state = INP_STATE_AWAIT};
        int64_t start = inp_steady_time() - (int64_t)extra.amount;
        const inp_thread *loop =
            await->thread_id ? inp_thread_table_find(sampler->threads, (pid_t)await->thread_id)
                             : NULL;
        capture.since = start;
        bool whole = await->capture(&capture, await->task);
        inp_capture_commit(&capture, loop ? loop : capture.thread, start, &extra, whole);
        capture.thread->is_busy = false;
        uint64_t now = await->deadline ? inp_monotonic_time() : 0;
        if (now < await->deadline) inp_wait_until(has_room, capture.thread, await->deadline - now);
    }
    inp_sampler_return();
    errno = host_errno;
}
