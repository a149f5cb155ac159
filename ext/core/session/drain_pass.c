#include "session/drain_pass.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "live/capture/tag_set.h"
#include "native/unwinder.h"
#include "os/pacing.h"
#include "os/signal.h"
#include "output/attach_lock.h"
#include "recording/marks.h"
#include "retention/retention.h"
#include "session/file_watch.h"
#include "threads/gaps.h"
#include "threads/last_thread.h"
#include "threads/scan.h"
#include "tree/unsampled.h"
#include "uploader/client.h"

#define SCAN_INTERVAL (200 * INP_MILLISECOND)
#define COUNTERS_INTERVAL (2 * INP_SECOND)

/* Native frames matter most in native threads, which only a thread scan finds. */
enum { NATIVE_SCANS_PER_SCAN = 8 };

static void check_for_the_end(inp_session *session) {
    int signal = session->sampler.plan.signal;
    if (inp_session_was_stopped_from_above(session) || inp_last_thread_is_gone()) {
        inp_ending_note(&session->ending, inp_ending_of_exit());
        inp_session_halt(session);
    } else if (!inp_signal_is_handled_by(signal, inp_handle_signal)) {
        inp_session_lose_signal(session);
    }
}

static void record_gap(inp_session *session, const inp_thread_gap *gap) {
    inp_encoder *encoder = &session->recording.encoder;
    inp_amount amount = {gap->count, gap->cpu};
    inp_chunk_site site = {0};
    if (gap->serial)
        site.thread =
            inp_chunk_thread(encoder->writer, gap->serial, gap->id, inp_text_of(gap->name));
    if (gap->tags) {
        bool is_wall = inp_mode_set_has(session->sampler.modes, INPROF_MODE_WALL);
        site.state = is_wall ? INP_STATE_RUNNING : INP_STATE_NONE;
        site.tags = inp_encode_tags(encoder, (inprof_text){gap->tags->bytes, gap->tags->size});
        inp_encode_tagged_gap(encoder, gap->time, site, gap->cpu);
    } else {
        inp_encode_gap(encoder, gap->time, site.thread, gap->cause, amount);
    }
}

static void record_gaps(inp_session *session) {
    inp_buffer gaps = inp_threads_take_gaps(&session->threads);
    for (size_t i = 0; i < INP_COUNT(gaps, inp_thread_gap); i++)
        record_gap(session, &INP_ITEMS(gaps, inp_thread_gap)[i]);
    inp_thread_gaps_free(&gaps);
}

/* Returns whether the host has done any work since the last thread scan. */
static bool scan_if_due(inp_session *session, bool everything, bool is_last) {
    uint64_t cpu_before = inp_thread_cpu(0);
    if (!everything && inp_monotonic_time() < session->next_scan) return false;
    uint64_t host_cpu = inp_process_cpu() - inp_drain_cpu_now(&session->drain);
    if (!everything && host_cpu < session->host_cpu_at_scan + INP_MILLISECOND) return false;
    session->host_cpu_at_scan = host_cpu;

    inp_threads_scan(&session->threads, is_last ? INP_SCAN_LAST : INP_SCAN_ROUTINE);
    uint64_t rest = inp_pacing_delay(cpu_before, SCAN_INTERVAL, 5 * INP_SECOND);
    if (session->tree.options.native) rest /= NATIVE_SCANS_PER_SCAN;
    session->next_scan = inp_monotonic_time() + rest;
    return true;
}

static void add_counters_if_due(inp_session *session, bool everything) {
    inp_chunk_writer *writer = session->recording.encoder.writer;
    uint64_t now = inp_monotonic_time();
    if (!everything && (now < session->next_counters || !inp_chunk_has_news(writer))) return;
    session->next_counters = now + COUNTERS_INTERVAL;
    if (everything && session->owns_output) {
        inp_unsampled missed;
        inp_older_children_note_unsampled(&session->older_children, &session->tree);
        inp_tree_count_unsampled(&session->tree, &missed);
        session->missed = missed.count;
    }
    inp_drain_cpu_now(&session->drain);
    inp_stats stats;
    inp_session_stats(session, &stats);
    inp_chunk_counters(writer, &stats.counters);
    if (stats.error) inp_chunk_error(writer, inp_text_of(stats.error));
}

static void tell_of_disk(inp_session *session, int cause) {
    /* The root process removes the directory when it stops, which is no fault. */
    if (session->has_told_of_disk || inp_session_was_stopped_from_above(session)) return;
    session->has_told_of_disk = true;
    inp_log("cannot write to %s: %s. Samples are counted as lost until it can be written again",
            session->tree.output.directory, strerror(cause));
}

static inp_pace flush(inp_session *session, bool everything) {
    inp_recording *recording = &session->recording;
    inp_pace pace = INP_PACE_IDLE;
    bool is_native = session->tree.options.native;
    if (is_native && inp_unwinder_begin_pass()) inp_encoder_forget_refs(&recording->encoder);
    inp_recording_begin(recording);
    for (inp_slot *slot = session->threads.slots.all; slot; slot = slot->next)
        if (inp_recording_take_own_ring(recording, &slot->thread.own_ring)) pace = INP_PACE_QUICK;
    if (is_native) session->sampler.known_loads = inp_unwinder_loads();
    /* What a killed process would lose is written at the quick pace: the threads' own rings, copies
     * of native stacks, waits, source hashes, and all samples if there is no live file. */
    if (pace == INP_PACE_IDLE && inp_chunk_has_news(recording->encoder.writer))
        pace = is_native || !recording->live.exists ? INP_PACE_QUICK : INP_PACE_SLOW;
    if (session->wall_sampler.slots) {
        /* A wait that merely goes on is no news, since each block's time extends it. */
        bool has_news = inp_chunk_has_news(recording->encoder.writer);
        has_news |=
            inp_wall_sampler_announce(&session->wall_sampler, session->phase != INP_SAMPLING);
        pace = has_news ? INP_PACE_QUICK : INP_PACE_SLOW;
    }
    if (everything) inp_encode_renames(&recording->encoder); /* They may name more files. */
    inp_source_hasher_pass(&session->hasher, everything);
    if (session->hasher.hashing) pace = INP_PACE_QUICK;
    add_counters_if_due(session, everything);
    if (!inp_recording_commit(recording, &session->sampler)) tell_of_disk(session, errno);
    return pace;
}

static void end_attached_session(const inp_session *session) {
    if (inp_attach_lock_state(&session->tree.output) == INP_ATTACH_LOCK_ABANDONED)
        inp_attach_directory_remove(&session->tree.output);
    session->observer.on_attached_end();
}

/* An attached session came to a program that was under way, so it has no whole run even if that
 * ends. */
static void settle_ending(inp_session *session) {
    if (session->origin == INP_ATTACHED || inp_session_was_stopped_from_above(session))
        inp_ending_note(&session->ending, INP_ENDING_TIME);
    inp_ending_measure(&session->ending, inp_monotonic_time() - session->sampler.started,
                       inp_drain_cpu_now(&session->drain));
}

static void keep_within_max_size(inp_session *session, bool is_last) {
    inp_segments *segments = &session->recording.segments;
    inp_retention_caller caller = {.tree = &session->tree,
                                   .id = session->id,
                                   .size = inp_segments_size(segments),
                                   .owns_output = session->owns_output,
                                   .has_forked = inp_has_forked,
                                   .is_ending = is_last};
    if (inp_retention_run_if_due(&session->retention, &caller))
        inp_sampler_request(&session->sampler, INP_REQUEST_PASS);
    if (session->retention.share) segments->max_size = session->retention.share;
}

/* Those who share the recording may be in another pid namespace, and cannot judge by the pid. */
static void mark_end(inp_session *session) {
    inp_segments *segments = &session->recording.segments;
    if (!(session->pid_is_foreign || session->tree.output.kind == INP_OUTPUT_FILE) ||
        !segments->current.size || !inp_segments_can_continue(segments))
        return;
    inp_buffer mark = {0};
    inp_segment_pack_end_mark(&mark);
    inp_segments_append(segments, inp_buffer_text(&mark), 0, segments->current.time);
    inp_buffer_free(&mark);
}

static void close_recording(inp_session *session) {
    const inp_segments *segments = &session->recording.segments;
    if (segments->failure && segments->current.samples) tell_of_disk(session, segments->failure);
    inp_wall_sampler_close(&session->wall_sampler);
    inp_source_hasher_close(&session->hasher);
    inp_recording_close(&session->recording);
    if (session->origin == INP_ATTACHED) end_attached_session(session);
    if (session->tree.options.native) inp_native_frames_free(&session->native_frames);
    session->ended = inp_monotonic_time();
    session->phase = INP_ENDED;
}

static inp_pace pass(void *context) {
    inp_session *session = context;
    if (session->phase == INP_ENDED) return INP_PACE_IDLE;
    inp_check_directory(session);
    if (session->phase == INP_SAMPLING) check_for_the_end(session);
    bool is_last = session->phase == INP_ENDING;
    bool everything = atomic_exchange(&session->wants_everything, false) || is_last;

    inp_check_files(session, everything);
    bool host_worked = scan_if_due(session, everything, is_last);
    if (is_last) inp_threads_disarm(&session->threads, UINT64_MAX);
    if (is_last) settle_ending(session);
    record_gaps(session);
    uint64_t cpu_before = inp_thread_cpu(0);
    inp_pace pace = flush(session, everything);
    inp_drain_note_cost(&session->drain, inp_thread_cpu(0) - cpu_before);
    if (everything) inp_check_files(session, false); /* They are about to be read. */
    keep_within_max_size(session, is_last);
    if (is_last) mark_end(session);
    if (session->owns_output)
        inp_uploader_client_check(&session->tree, &session->next_uploader_check);
    if (is_last) close_recording(session);
    if (pace != INP_PACE_IDLE) return pace;
    if (session->tree.options.native) return host_worked ? INP_PACE_QUICK : INP_PACE_SLOW;
    return host_worked || session->origin == INP_ATTACHED ? INP_PACE_SLOW : INP_PACE_IDLE;
}

static uint64_t poll_between_passes(void *context) {
    inp_session *session = context;
    if (session->phase != INP_SAMPLING) return UINT64_MAX;
    uint64_t next_check = inp_older_children_poll(&session->older_children);
    if (!session->wall_sampler.slots) return next_check;
    inp_check_segment_if_due(session);
    uint64_t next_poll = inp_wall_sampler_poll(&session->wall_sampler);
    return next_poll < next_check ? next_poll : next_check;
}

static void enter(void *context, bool has_own_descriptors) {
    inp_session *session = context;
    inp_segments_keep_open(&session->recording.segments, has_own_descriptors);
    inp_ending_watch_queue(&session->ending);
    if (session->wall_sampler.slots) inp_wall_sampler_settle_thread();
}

static bool is_over(void *context) {
    return ((inp_session *)context)->phase == INP_ENDED && inp_last_thread_is_gone();
}

static void leave(void *context) {
    inp_session *session = context;
    inp_source_hasher_pause(&session->hasher);
    inp_segments_keep_open(&session->recording.segments, false);
}

inp_drain_work inp_pass_work(inp_session *session) {
    return (inp_drain_work){enter, pass, poll_between_passes, is_over, leave, session};
}
