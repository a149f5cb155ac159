#include "session/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "os/signal.h"
#include "session/plan.h"
#include "tags/tags.h"
#include "timers/timer.h"

#define LONGEST_WAIT_TO_DISARM (2 * INP_SECOND)

atomic_bool inp_has_forked;

inp_path inp_session_stem(const inp_session *session) {
    inp_path place = inp_output_own_directory(&session->tree.output), stem;
    snprintf(stem.text, sizeof stem.text, "%.*s%s%d-%016" PRIx64, INP_LONGEST_DIRECTORY, place.text,
             inp_text_ends_with(inp_text_of(place.text), "/") ? "" : "/", session->pid,
             session->id);
    return stem;
}

void inp_session_flush(inp_session *session, uint64_t timeout) {
    session->wants_everything = true;
    inp_drain_flush(&session->drain, timeout);
}

void inp_session_pause_timer(inp_session *session) {
    inp_timer_run_shared(&session->sampler.plan, false);
}

/* A pass may halt the session at any moment. It withdraws the sampler before it stops the timer. */
void inp_session_resume_timer(inp_session *session) {
    if (inp_active_sampler) inp_timer_run_shared(&session->sampler.plan, true);
    if (!inp_active_sampler) inp_session_pause_timer(session);
}

void inp_session_halt(inp_session *session) {
    inp_threads_disarm(&session->threads, LONGEST_WAIT_TO_DISARM);
    session->observer.on_halt();
    atomic_compare_exchange_strong(&session->phase, &(inp_phase){INP_SAMPLING}, INP_ENDING);
    inp_sampler_request(&session->sampler, INP_REQUEST_PASS);
}

void inp_session_fail(inp_session *session, const inprof_error *reason) {
    if (atomic_exchange(&session->has_claimed_error, true)) return;
    session->error = *reason;
    session->has_error = true;
    inp_session_halt(session);
    inp_log("sampling has ended: %s", reason->message);
}

void inp_session_lose_signal(inp_session *session) {
    if (session->sampler.plan.kind == INP_TIMER_NONE) return;
    inprof_error reason;
    inp_fail(&reason, INPROF_BAD_STATE,
             "the program set its own action for %s. Give inprof another with the option `signal`",
             inp_signal_name(session->sampler.plan.signal).text);
    inp_session_fail(session, &reason);
}

bool inp_session_write_rest(inp_session *session, uint64_t timeout) {
    /* Threads keep their slots until the last pass has read their clocks, but are not sampled. */
    inp_active_sampler = NULL;
    inp_session_pause_timer(session);
    session->observer.on_halt();
    atomic_compare_exchange_strong(&session->phase, &(inp_phase){INP_SAMPLING}, INP_ENDING);
    if (session->phase != INP_ENDED) inp_drain_flush(&session->drain, timeout);
    if (session->phase == INP_ENDED) return true;
    inp_threads_disarm(&session->threads, LONGEST_WAIT_TO_DISARM);
    return false;
}

bool inp_session_end(inp_session *session, uint64_t timeout) {
    return inp_session_write_rest(session, timeout) && inp_drain_end(&session->drain, timeout);
}

void inp_session_free(inp_session *session) {
    inp_threads_free(&session->threads);
    inp_older_children_free(&session->older_children);
    inprof_tags_release(session->tree.options.tags);
    free(session);
}

void inp_session_stats(inp_session *session, inp_stats *stats) {
    const inp_sampler *sampler = &session->sampler;
    uint64_t ended = session->ended;
    *stats = (inp_stats){
        .truncated = sampler->truncated,
        .sampled_time = (sampler->samples.cpu + sampler->waited) * INP_MICROSECOND,
        .cpu = sampler->samples.cpu * INP_MICROSECOND,
        .duration = (ended ? ended : inp_monotonic_time()) - sampler->started,
        .threads = sampler->threads_seen,
        .processes = 1,
        .requested_rate = inp_tree_rate(&session->tree),
        .counters = {.overhead = session->drain.cpu + inp_source_hasher_cpu() +
                                 session->threads.slots.arming_cpu + sampler->handler_cpu,
                     .tags_dropped = inp_tags_dropped - session->tags_dropped_before,
                     .tags_cut = inp_tags_cut - session->tags_cut_before,
                     .throttled = sampler->throttled,
                     .missed = session->missed,
                     .ending = session->ending.cause,
                     .busy = session->ending.busy},
        .mode = inp_mode_set_name(sampler->modes),
        .timer = inp_timer_names[sampler->plan.kind],
        .caveat = session->tree.caveat,
        .error = session->has_error ? session->error.message : NULL};
    for (inp_cause cause = 0; cause < INP_CAUSE_COUNT; cause++) {
        stats->lost[cause] = sampler->gaps[cause].count + sampler->secondary_lost[cause];
        stats->cpu += sampler->gaps[cause].cpu * INP_MICROSECOND;
    }
    if (inp_mode_set_has(sampler->modes, INPROF_MODE_WALL))
        stats->wall = stats->cpu + (sampler->waited + sampler->queued) * INP_MICROSECOND;
    inp_recording_count(&session->recording, &stats->counters);
    uint64_t gone = stats->counters.expired + stats->counters.removed;
    uint64_t taken = sampler->samples.count;
    stats->samples = taken - gone;
    if (gone) /* so that the rate stays true */
        stats->sampled_time =
            (uint64_t)((double)stats->sampled_time * (double)stats->samples / (double)taken);
}
