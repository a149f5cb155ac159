#include "collectors/blocked_stack.h"

#include "base/error.h"
#include "live/capture/tag_set.h"
#include "os/blocked.h"

enum { MOST_ATTEMPTS = 3 };

/* A precise clock shows it at the second reading, unless the thread is interrupted just then. */
static bool clock_is_precise(void) {
    enum { MOST_COARSE_STEPS = 5 };
    uint64_t last = inp_thread_cpu(0), deadline = inp_monotonic_time() + INP_SECOND / 2;
    for (int coarse_steps = 0, readings = 0; coarse_steps < MOST_COARSE_STEPS; readings++) {
        uint64_t now = inp_thread_cpu(0);
        if (now > last && now - last < INP_MILLISECOND / 2) return true;
        if (now == last && readings > 1000 && inp_monotonic_time() > deadline) break;
        coarse_steps += now != last;
        last = now;
    }
    return false;
}

bool inp_blocked_stack_check_clock(inprof_error *error) {
    return clock_is_precise() ||
           inp_fail(error, INPROF_UNSUPPORTED,
                    "mode=wall cannot work here: the CPU clocks move only in whole ticks, as under "
                    "gVisor, so they do not show whether a thread has moved. Choose mode=cpu");
}

static size_t frames_size(const inp_sampler *sampler) {
    return sampler->max_depth * sizeof(inp_frame);
}

size_t inp_blocked_stack_workspace_size(const inp_sampler *sampler) {
    return INP_SCRATCH_SIZE + frames_size(sampler) + INP_LARGEST_TAG_SET +
           sampler->runtime->thread_memory;
}

static void begin(inprof_capture *capture, inp_sampler *sampler, inp_thread *thread,
                  char *workspace, inp_blocked_stack *blocked) {
    inp_capture_begin(capture, sampler, thread);
    capture->blocked = blocked;
    capture->scratch = workspace;
    capture->frames = (inp_frame *)(void *)(workspace + INP_SCRATCH_SIZE);
    blocked->tags = workspace + INP_SCRATCH_SIZE + frames_size(sampler);
    blocked->memory = blocked->tags + INP_LARGEST_TAG_SET;
}

/* A thread that has been woken is still in its wait until it has had a core and left it. */
static inp_state state_of(const inprof_runtime *runtime, const inp_thread *thread,
                          inp_blocked_stack *blocked) {
    uintptr_t mutex = inp_thread_condition_mutex(blocked->id);
    inp_activity activity = mutex ? INP_ASLEEP : inp_thread_activity(blocked->id);
    blocked->is_asleep = activity == INP_ASLEEP;
    if (activity == INP_RUNNABLE) return INP_STATE_RUNNING;
    bool wants_lock = (mutex >= runtime->lock.start && mutex < runtime->lock.end) ||
                      (runtime->is_queued && runtime->is_queued(thread->token));
    return wants_lock ? INP_STATE_LOCK : INP_STATE_WAITING;
}

bool inprof_capture_began_in(const inprof_capture *capture, inprof_range code) {
    return inp_thread_began_in(capture->blocked->id, code);
}

static bool encode(inprof_capture *capture, inp_encoder *encoder, inp_chunk_site *site) {
    uint32_t depth = inp_capture_finish(capture);
    if (capture->out_of_names) {
        inp_sampler_request(capture->sampler, INP_REQUEST_PASS);
        return false;
    }
    if (capture->depth > depth) capture->sampler->truncated++;
    site->tags = inp_encode_tags(
        encoder, (inprof_text){capture->blocked->tags, capture->blocked->tags_size});
    return inp_encode_stack(encoder, capture->frames, depth, &site->stack);
}

inp_poll_result inp_blocked_stack_read(inp_sampler *sampler, inp_thread *thread, pid_t id,
                                       char *workspace, inp_encoder *encoder, uint64_t *clock,
                                       inp_chunk_site *site) {
    const inprof_runtime *runtime = sampler->runtime;
    /* A second reading shows a thread that is on a core, at a tenth of the cost of asking. */
    if (inp_thread_cpu(id) != *clock) return INP_FOUND_RUNNING;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        inp_blocked_stack blocked = {.id = id, .clock = *clock};
        site->state = state_of(runtime, thread, &blocked);
        if (site->state == INP_STATE_RUNNING) break;
        inprof_capture capture;
        begin(&capture, sampler, thread, workspace, &blocked);
        bool whole = !runtime->capture_blocked || runtime->capture_blocked(&capture);
        *clock = inp_thread_cpu(id);
        if (*clock != blocked.clock) continue;
        if (blocked.is_dismissed) return INP_FOUND_DISMISSED;
        return whole && encode(&capture, encoder, site) ? INP_FOUND_BLOCKED : INP_FOUND_UNREADABLE;
    }
    return INP_FOUND_RUNNING;
}
