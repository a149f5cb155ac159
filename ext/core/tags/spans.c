#include "tags/spans.h"

#include <errno.h>

#include "base/random.h"
#include "capture/handler.h"
#include "capture/stack_probe.h"
#include "os/signal.h"
#include "timers/capture/usage.h"

/* Points lie this far apart on a thread's CPU clock, and each credits the span that it falls in. It
 * is no round time, so that periodic work does not keep step with them. */
#define STEP (971 * INP_MICROSECOND)

/* A thread whose spans are not timed is reviewed this often. */
#define PAUSE (50 * INP_MILLISECOND)

/* Tags may have a deficit of this many intervals by chance. Beyond that, ticks do not find their
 * spans. */
enum { MOST_DEFICIT = 6 };

/* A thread's CPU clock takes a system call, and never runs faster than the monotonic clock. So it
 * is read only once a point may have passed. */
static _Thread_local struct {
    uint64_t epoch;
    uint64_t earliest_point;
} own;

void inp_spans_follow(const inp_timer_plan *plan) {
    bool is_wanted = plan && (plan->kind == INP_TIMER_THREAD || plan->kind == INP_TIMER_ITIMER);
    if (is_wanted != inprof_spans_are_timed()) inp_span_epoch++;
}

bool inprof_spans_are_timed(void) {
    return atomic_load_explicit(&inp_span_epoch, memory_order_relaxed) % 2 != 0;
}

bool inprof_span_is_due(void) {
    uint64_t epoch = atomic_load_explicit(&inp_span_epoch, memory_order_relaxed);
    return epoch % 2 != 0 && (epoch != own.epoch || inp_monotonic_time() >= own.earliest_point);
}

static void note_review(inp_thread *thread, uint64_t clock, uint64_t waits) {
    thread->spans.reviewed.clock = clock;
    thread->spans.reviewed.counted = thread->timer.counted;
    thread->spans.reviewed.waits = waits;
}

/* Ticks are fair to a thread that never sleeps, and reading its clock would spoil that: it lets the
 * scheduler preempt the thread between them. So its spans are timed only if ticks miss it anyway.
 */
static void review(inp_thread *thread, const inp_timer_plan *plan, uint64_t clock) {
    enum { TICKS_PER_REVIEW = 8, INTERVALS_OF_EVIDENCE = 20, REVIEWS_OFF = 200 };
    inp_span_timing *spans = &thread->spans;
    uint64_t cpu = clock - spans->reviewed.clock;
    if (cpu < TICKS_PER_REVIEW * plan->tick) return;
    uint64_t waits = inp_thread_own_waits();
    bool sleeps = waits - spans->reviewed.waits >= 2;
    if (!spans->is_on && !sleeps) {
        if (cpu < INTERVALS_OF_EVIDENCE * inp_timer_interval(plan)) return;
        if (thread->timer.counted - spans->reviewed.counted < cpu / 4 * 3)
            spans->reviews_off = REVIEWS_OFF;
    }
    spans->is_on = sleeps || spans->reviews_off > 0;
    spans->reviews_off -= spans->reviews_off > 0;
    note_review(thread, clock, waits);
}

/* Returns the CPU time that the points since the last call stand for. */
static uint64_t pass_points(inp_thread *thread, const inp_timer_plan *plan, uint64_t now) {
    inp_span_timing *spans = &thread->spans;
    uint64_t clock = inp_thread_cpu(0), credit = 0, seed = now;
    if (spans->serial != thread->serial) {
        spans->serial = thread->serial;
        spans->is_on = true;
        spans->next_point = clock + inp_random_below(&seed, STEP);
        note_review(thread, clock, inp_thread_own_waits());
    }
    if (clock >= spans->next_point) credit = ((clock - spans->next_point) / STEP + 1) * STEP;
    spans->next_point += credit;
    review(thread, plan, clock);
    own.earliest_point = now + (spans->is_on ? spans->next_point - clock : PAUSE);
    return credit;
}

/* The time is known to have had these tags, but nothing is known of its stack. */
static void record_unseen(inp_sampler *sampler, inp_thread *thread, inprof_tags *tags,
                          uint64_t count) {
    static inprof_marker marker = INPROF_MARKER("(between ticks)");
    uint64_t interval = inp_timer_interval(&sampler->plan);
    sigset_t mask;
    inp_signal_block(sampler->plan.signal, &mask);
    if (!sigismember(&mask,
                     sampler->plan.signal)) { /* A thread scan counts what a mask keeps back. */
        inprof_capture capture;
        inp_capture_begin(&capture, sampler, thread);
        inprof_capture_marker(&capture, &marker);
        inprof_capture_tags(&capture, tags);
        inp_capture_commit_unseen(&capture, count, count * interval);
        inp_timer_note_accounted(&thread->timer, count * interval);
        thread->weighed += count * interval;
        thread->spans.weighed += count * interval;
    }
    inp_signal_restore(&mask);
}

static void close_span(inp_sampler *sampler, inp_thread *thread, inprof_tags *tags, bool is_whole) {
    inp_span_timing *spans = &thread->spans;
    bool is_new = spans->serial != thread->serial;
    is_whole &= !atomic_exchange(&spans->is_mixed, false);
    is_whole &= !is_new && spans->is_on && !thread->timer.start_afresh && !thread->throttle.window;
    uint64_t now = inp_monotonic_time(), sampled = thread->weighed - spans->weighed;
    spans->weighed += sampled;
    bool has_point = is_new || now >= own.earliest_point;
    uint64_t credit = has_point ? pass_points(thread, &sampler->plan, now) : 0;
    if (!is_whole || credit == sampled) return;
    inp_tag_accounts *accounts = &sampler->accounts;
    inp_tag_accounts_count(accounts, tags);
    inp_tag_account *account =
        inp_tag_accounts_find(spans, accounts, inp_tag_accounts_key(accounts, tags));
    int64_t interval = (int64_t)inp_timer_interval(&sampler->plan);
    int64_t unseen = (account->deficit += (int64_t)(credit - sampled)) / interval - MOST_DEFICIT;
    if (unseen <= 0) return;
    if (unseen > UINT8_MAX) unseen = UINT8_MAX;
    account->deficit -= unseen * interval;
    record_unseen(sampler, thread, tags, (uint64_t)unseen);
}

/* Where a runtime moves its threads between native ones, one with no token may be running any. */
static bool can_be_timed(const inp_sampler *sampler, const inp_thread *thread) {
    return thread && (thread->token || !sampler->runtime->reuses_threads) &&
           (thread->timer.kernel_timer >= 0 || sampler->plan.kind == INP_TIMER_ITIMER);
}

/* These are the arguments of inprof_span_end. */
typedef struct ended_span {
    inprof_tags *tags;
    bool is_whole;
} ended_span;

static void end_span(void *argument) {
    const ended_span *span = argument;
    int host_errno = errno;
    own.epoch = inp_span_epoch;
    inp_sampler *sampler = inp_sampler_borrow();
    inp_thread *thread = sampler ? inp_thread_table_find(sampler->threads, inp_thread_id()) : NULL;
    if (!can_be_timed(sampler, thread)) {
        own.earliest_point = inp_monotonic_time() + STEP;
    } else if (!atomic_exchange(&thread->is_busy, true)) {
        close_span(sampler, thread, span->tags, span->is_whole);
        thread->is_busy = false;
    }
    inp_sampler_return();
    errno = host_errno;
}

void inprof_span_end(inprof_tags *tags, bool is_whole) {
    inp_call_with_stack_room(end_span, &(ended_span){tags, is_whole});
}
