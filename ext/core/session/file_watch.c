#include "session/file_watch.h"

#include <errno.h>
#include <stdio.h>

#include "retention/saved_recording.h"

#define SEGMENT_INTERVAL (20 * INP_MILLISECOND)
#define FINISHED_INTERVAL (200 * INP_MILLISECOND)
#define LIVE_FILE_INTERVAL INP_SECOND

/* Whoever stops a tree removes its parts, and a new file would keep their directory in place. */
static bool are_files_given_up(const inp_session *session) {
    const inp_tree *tree = &session->tree;
    return inp_session_was_stopped_from_above(session) &&
           (tree->origin == INP_ATTACHED || tree->output.kind != INP_OUTPUT_DIRECTORY ||
            inp_recording_is_saved(tree));
}

void inp_check_directory(inp_session *session) {
    inp_segments *segments = &session->recording.segments;
    segments->is_barred = !inp_segments_have_same_root(segments) ||
                          !inp_tree_restore(&session->tree) || are_files_given_up(session);
}

/* A directory that has been made again may lack the one for this process's user. */
static void retry_segment(inp_session *session) {
    inp_segments *segments = &session->recording.segments;
    if (segments->failure == ENOENT && segments->finished.size == 0 &&
        !session->recording.live.exists)
        snprintf(segments->stem, sizeof segments->stem, "%s", inp_session_stem(session).text);
    inp_recording_retry_segment(&session->recording);
}

static void begin_segment(inp_session *session) {
    if (are_files_given_up(session)) return;
    inp_check_directory(session);
    if (session->wall_sampler.slots) inp_wall_sampler_announce(&session->wall_sampler, false);
    inp_recording_begin_segment(&session->recording, &session->sampler);
}

static void retry_live_file(inp_session *session, uint64_t now) {
    inp_recording *recording = &session->recording;
    if (recording->live.exists || !recording->wants_live_file || recording->segments.failure ||
        recording->segments.is_barred || session->phase != INP_SAMPLING ||
        now < session->next_live_file)
        return;
    if (!inp_recording_retry_live_file(recording))
        session->next_live_file = now + LIVE_FILE_INTERVAL;
}

void inp_check_files(inp_session *session, bool is_thorough) {
    inp_recording *recording = &session->recording;
    uint64_t now = inp_monotonic_time();
    session->next_segment_check = now + SEGMENT_INTERVAL;
    /* A reader knows a copy of the old live file to be stale by the segment that follows it. */
    if (inp_recording_loses_live_file(recording) ||
        !inp_segments_can_continue(&recording->segments))
        begin_segment(session);
    if (is_thorough || now >= session->next_finished_check) {
        session->next_finished_check = now + FINISHED_INTERVAL;
        inp_recording_check_finished(recording);
    }
    if (recording->segments.failure && !recording->segments.is_barred) retry_segment(session);
    retry_live_file(session, now);
}

void inp_check_segment_if_due(inp_session *session) {
    uint64_t now = inp_monotonic_time();
    if (now < session->next_segment_check) return;
    session->next_segment_check = now + SEGMENT_INTERVAL;
    if (!inp_segments_can_continue(&session->recording.segments)) begin_segment(session);
}
