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
    inp_watch *watch = context;
    for (inp_seat *seat = watch->seats->all; seat; seat = seat->next) {
        inp_wait_end(&seat->watched.wait, watch->transcriber);
        inp_look_lose_unread(watch, &seat->watched);
    }
}

/* Takes a stop of the process out of the time between two rounds. */
static void follow_stop(inp_watch *watch, uint64_t now) {
    uint64_t length = inp_stop_detect(&watch->stop_detector, watch->next, now);
    if (length == 0) return;
    watch->last += length;
    watch->next += length;
    watch->time += (int64_t)(length / INP_MICROSECOND);
    for (inp_seat *seat = watch->seats->all; seat; seat = seat->next)
        inp_look_over_stop(watch, seat, length, now);
}

/* At random, so that no periodic work keeps step with the looks. */
static void plan_round(inp_watch *watch, uint64_t cost) {
    uint64_t period = watch->seats->sampler->plan.period;
    if (period < cost * WATCH_SHARE) period = cost * WATCH_SHARE;
    watch->next += period / 2 + inp_random_below(&watch->random, period);
    if (watch->next < watch->last + period / 2) watch->next = watch->last + period / 2;
}

uint64_t inp_watch_round(inp_watch *watch) {
    uint64_t now = inp_monotonic_time();
    if (now < watch->next) return watch->next;
    uint64_t cpu_before = inp_thread_cpu(0);
    watch->is_late = now > watch->next + LATENESS;
    inp_look_follow_chunk(watch);
    follow_stop(watch, now);
    watch->step = now - watch->last;
    watch->last = now;
    watch->time = inp_steady_time();
    uint64_t restarts = watch->restarts, threads = 0;
    /* A runtime keeps what its tokens lead to only for as long as the sampler is on offer. */
    for (inp_seat *seat = watch->seats->all; seat; seat = seat->next) {
        if (inp_sampler_borrow()) inp_look_at(watch, seat);
        inp_sampler_return();
        threads += seat->watched.serial != 0;
    }
    watch->stride = 1 + threads / THREADS_PER_STRIDE;
    if (!watch->knows_chunk) inp_chunk_discount_tables(watch->transcriber->writer);
    watch->knows_chunk = restarts == watch->restarts;
    plan_round(watch, inp_thread_cpu(0) - cpu_before);
    return watch->next;
}

bool inp_watch_announce(inp_watch *watch, bool is_last) {
    inp_look_follow_chunk(watch);
    follow_stop(watch, inp_monotonic_time());
    bool has_news = false;
    for (inp_seat *seat = watch->seats->all; seat; seat = seat->next) {
        if (is_last) inp_look_lose_unread(watch, &seat->watched);
        has_news |= inp_wait_announce(&seat->watched.wait, watch->transcriber);
    }
    return has_news;
}

void inp_watch_settle_thread(void) {
    /* A fault that is blocked would pass the runtime's guard by, and kill. */
    inp_signal_unblock(SIGSEGV);
    inp_signal_unblock(SIGBUS);
    inp_thread_wake_punctually(); /* or its looks would fall in with the ends of others' sleeps */
}

bool inp_watch_open(inp_watch *watch, inp_seats *seats, inp_transcriber *transcriber) {
    *watch = (inp_watch){.seats = seats,
                         .transcriber = transcriber,
                         .room = inp_map(-1, inp_afar_room(seats->sampler)),
                         .random = inp_random(),
                         .last = inp_monotonic_time(),
                         .time = inp_steady_time()};
    watch->next = watch->last;
    plan_round(watch, 0);
    transcriber->before_restart = end_all;
    transcriber->restart_context = watch;
    return watch->room != NULL;
}

void inp_watch_close(inp_watch *watch) {
    if (watch->seats) inp_unmap(watch->room, inp_afar_room(watch->seats->sampler));
    watch->seats = NULL;
}
