#include "session/opening.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "os/signal.h"
#include "session/drain_pass.h"
#include "session/plan.h"
#include "session/process_map.h"
#include "tags/tags.h"
#include "timers/timer.h"

static bool open_recording(inp_session *session, const inp_birth *birth, inprof_error *error) {
    const inp_tree *tree = &session->tree;
    inp_buffer process = {0};
    bool opened = inp_process_map_pack(session, birth, &process) || inp_fail_memory(error);
    inp_live_plan live = {.tree = tree,
                          .pid = session->pid_is_foreign ? 0 : session->pid,
                          .packed_process = inp_buffer_text(&process),
                          .ring_capacity = inp_tree_ring_capacity(tree)};
    opened = opened && inp_recording_open(&session->recording, inp_session_stem(session).text, live,
                                          tree->options.max_size, &session->sampler, error);
    inp_buffer_free(&process);
    return opened;
}

static bool begin_sampling(inp_session *session, bool is_forked, inprof_error *error) {
    if (session->tree.options.native) {
        session->sampler.copy_capacity =
            inp_native_ring_capacity(inp_timer_top_rate(&session->tree.plan));
        session->native_frames.slots = &session->threads.slots;
        session->recording.encoder.merger = inp_native_frames_merger(&session->native_frames);
    }
    const inp_timer_plan *plan = &session->sampler.plan;
    inp_source_hasher_open(&session->hasher, &session->recording.encoder,
                           plan->kind == INP_TIMER_ITIMER ? plan->signal : 0);
    inp_drain_init(&session->drain, &session->sampler, inp_pass_work(session));
    if (inp_threads_arm(&session->threads, &session->sampler,
                        inp_tree_ring_capacity(&session->tree), is_forked, error) &&
        (!inp_mode_set_has(session->sampler.modes, INPROF_MODE_WALL) ||
         inp_wall_sampler_open(&session->wall_sampler, &session->threads.slots,
                               &session->recording.encoder) ||
         inp_fail_memory(error)) &&
        (inp_drain_run(&session->drain) ||
         inp_fail_errno(error, "cannot start a thread (raise `ulimit -u`)")))
        return true;
    inp_wall_sampler_close(&session->wall_sampler);
    inp_threads_free(&session->threads);
    inp_segments_remove_all(&session->recording.segments);
    inp_recording_close(&session->recording);
    return false;
}

static void configure_sampler(inp_sampler *sampler, const inp_tree *tree) {
    sampler->runtime = tree->runtime;
    sampler->plan = tree->plan;
    sampler->modes = tree->options.modes;
    sampler->main_count = inp_type_set_main_count(inp_tree_types(tree));
    sampler->alloc_interval = tree->options.alloc_interval;
    uint32_t deepest =
        UINT16_MAX - (inp_tree_types(tree) != INP_CPU_TYPES ? 1 + INP_EXTRA_FRAMES : 0);
    sampler->max_depth = tree->options.max_depth < deepest ? tree->options.max_depth : deepest;
}

static void finish_opening(inp_session *session) {
    const inp_tree *tree = &session->tree;
    /* The drain thread opens the recording, and C code may give up root's rights just after this.
     */
    if (geteuid() == 0) inp_drain_await_entry(&session->drain, INP_SECOND);
    inp_debug("sampling %s in mode %s at %u Hz, with timer %s on %s, into %s", tree->runtime->name,
              inp_mode_set_name(tree->options.modes), inp_tree_rate(tree),
              inp_timer_names[tree->plan.kind], inp_signal_name(tree->plan.signal).text,
              tree->output.directory);
}

inp_session *inp_session_open(const inp_tree *tree, const inp_birth *birth, inprof_error *error) {
    inp_session *session = calloc(1, sizeof *session);
    if (!session) {
        inp_fail_memory(error);
        return NULL;
    }
    session->owns_output = birth->owns_output;
    session->origin = birth->origin;
    session->observer = birth->observer;
    session->retention.was_forked = birth->is_forked;
    inp_has_forked = birth->is_forked && birth->owns_output;
    session->tree = *tree;
    inp_options_drop_borrowed(&session->tree.options);
    session->id = birth->parent_id ? inp_id_within(tree->id, inp_random()) : tree->id;
    session->pid = getpid();
    session->pid_is_foreign = birth->pid_is_foreign;
    session->sampler.started = inp_monotonic_time();
    inp_ending_begin(&session->ending);
    session->tags_dropped_before = inp_tags_dropped;
    session->tags_cut_before = inp_tags_cut;
    configure_sampler(&session->sampler, tree);
    if (!birth->parent_id && inp_tree_has_file(tree) && tree->options.subprocesses)
        inp_older_children_find(&session->older_children);
    if (open_recording(session, birth, error) && begin_sampling(session, birth->is_forked, error)) {
        if (!birth->is_forked)
            finish_opening(session); /* A fork's hook must neither wait nor log. */
        return session;
    }
    inp_older_children_free(&session->older_children);
    free(session);
    return NULL;
}
