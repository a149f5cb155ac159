#include "collectors/wall_sampler.h"

#include "collectors/blocked_stack.h"
#include "collectors/wall_poll.h"
#include "os/capture/steady_clock.h"
#include "os/mapping.h"
#include "os/process.h"
#include "os/signal.h"
#include "os/thread.h"

/* Rounds are spaced out to take no more than this share of a core. */
enum { WATCH_SHARE = 4 };

/* For each so many threads, those that have been idle for long are passed over once more. */
enum { THREADS_PER_STRIDE = 400 };

/* Of a round that has had to wait for a core. */
#define LATENESS (200 * INP_MICROSECOND)

static void end_all(void *context) {
    inp_wall_sampler *watch = context;
    for (inp_slot *slot = watch->slots->all; slot; slot = slot->next) {
        inp_wait_end(&slot->watched.wait, watch->encoder);
        inp_wall_poll_lose_unread(watch, &slot->watched);
    }
}

/* Takes a stop of the process out of the time between two rounds. */
static void follow_stop(inp_wall_sampler *watch, uint64_t now) {
    uint64_t length = inp_stop_detect(&watch->stop_detector, watch->next, now);
    if (length == 0) return;
    watch->last += length;
    watch->next += length;
    watch->time += (int64_t)(length / INP_MICROSECOND);
    for (inp_slot *slot = watch->slots->all; slot; slot = slot->next)
        inp_wall_poll_over_stop(watch, slot, length, now);
}

/* At random, so that no periodic work keeps step with the looks. */
static void plan_round(inp_wall_sampler *watch, uint64_t cost) {
    uint64_t period = watch->slots->sampler->plan.period;
    if (period < cost * WATCH_SHARE) period = cost * WATCH_SHARE;
    watch->next += period / 2 + inp_random_below(&watch->random, period);
    if (watch->next < watch->last + period / 2) watch->next = watch->last + period / 2;
}

uint64_t inp_wall_sampler_poll(inp_wall_sampler *watch) {
    uint64_t now = inp_monotonic_time();
    if (now < watch->next) return watch->next;
    uint64_t cpu_before = inp_thread_cpu(0);
    watch->is_late = now > watch->next + LATENESS;
    inp_wall_poll_follow_chunk(watch);
    follow_stop(watch, now);
    watch->step = now - watch->last;
    watch->last = now;
    watch->time = inp_steady_time();
    uint64_t restarts = watch->restarts, threads = 0;
    /* A runtime keeps what its tokens lead to only for as long as the sampler is on offer. */
    for (inp_slot *slot = watch->slots->all; slot; slot = slot->next) {
        if (inp_sampler_borrow()) inp_wall_poll_thread(watch, slot);
        inp_sampler_return();
        threads += slot->watched.serial != 0;
    }
    watch->stride = 1 + threads / THREADS_PER_STRIDE;
    if (!watch->knows_chunk) inp_chunk_discount_tables(watch->encoder->writer);
    watch->knows_chunk = restarts == watch->restarts;
    plan_round(watch, inp_thread_cpu(0) - cpu_before);
    return watch->next;
}

bool inp_wall_sampler_announce(inp_wall_sampler *watch, bool is_last) {
    inp_wall_poll_follow_chunk(watch);
    follow_stop(watch, inp_monotonic_time());
    bool has_news = false;
    for (inp_slot *slot = watch->slots->all; slot; slot = slot->next) {
        if (is_last) inp_wall_poll_lose_unread(watch, &slot->watched);
        has_news |= inp_wait_announce(&slot->watched.wait, watch->encoder);
    }
    return has_news;
}

void inp_wall_sampler_settle_thread(void) {
    /* A fault that is blocked would pass the runtime's guard by, and kill. */
    inp_signal_unblock(SIGSEGV);
    inp_signal_unblock(SIGBUS);
    inp_thread_wake_punctually(); /* or its looks would fall in with the ends of others' sleeps */
}

bool inp_wall_sampler_open(inp_wall_sampler *watch, inp_slots *slots, inp_encoder *encoder) {
    *watch = (inp_wall_sampler){.slots = slots,
                                .encoder = encoder,
                                .room = inp_map(-1, inp_blocked_stack_room(slots->sampler)),
                                .random = inp_random(),
                                .last = inp_monotonic_time(),
                                .time = inp_steady_time()};
    watch->next = watch->last;
    plan_round(watch, 0);
    encoder->before_restart = end_all;
    encoder->restart_context = watch;
    return watch->room != NULL;
}

void inp_wall_sampler_close(inp_wall_sampler *watch) {
    if (watch->slots) inp_unmap(watch->room, inp_blocked_stack_room(watch->slots->sampler));
    watch->slots = NULL;
}
