#include "capture/handler.h"

#include <errno.h>
#include <pthread.h>

#include "capture/capture.h"

/* A frame takes about 10 ns to read. Resting this long for each keeps the very deepest stacks from
 * taking more than a tenth of the thread's time. */
enum { REST_PER_FRAME = 100, DEPTH_THAT_NEEDS_REST = 512 };

inp_sampler *_Atomic inp_active_sampler;
_Atomic int inp_handlers_running;

void inp_sampler_add_loose_gap(inp_sampler *sampler, inp_cause cause, uint64_t count,
                               uint64_t cpu) {
    inp_tally_add(&sampler->loose_gaps[cause], count, cpu);
    inp_tally_add(&sampler->gaps[cause], count, cpu);
}

void inp_sampler_see_thread(inp_sampler *sampler, inp_thread *thread) {
    if (!thread->has_been_seen && !atomic_exchange(&thread->has_been_seen, true))
        sampler->threads_seen++;
}

void inp_sampler_request(inp_sampler *sampler, uint32_t request) {
    if (!(atomic_fetch_or(&sampler->requests, request) & request))
        inp_wake_waiters(&sampler->requests);
}

static inprof_range readable_stack(inp_thread *thread, const void *context) {
    uintptr_t sp = inp_context_sp(context), end = thread->stack_end;
    if (end == 0) thread->handle = (uintptr_t)pthread_self();
    return (inprof_range){sp, sp < end && sp >= thread->stack_start ? end : sp};
}

static inp_name_ref thread_name(inp_thread *thread, inprof_capture *capture) {
    uint32_t version = thread->name_version;
    if (thread->logged_name < capture->oldest_name || version != thread->logged_name_version) {
        inprof_text name = {thread->scratch, inp_thread_copy_name(thread, thread->scratch)};
        if (version % 2 != 0 || version != thread->name_version) return 0;
        thread->logged_name = inp_name_log_add(capture->names, name, (inprof_text){0}, 0);
        thread->logged_name_version = version;
    }
    return inp_name_ref_of(thread->logged_name);
}

/* The live file's rings go to the first threads that do any work. */
static inp_ring *ring_of(inp_sampler *sampler, inp_thread *thread) {
    if (!thread->ring) {
        uint32_t index = sampler->shared_rings_taken++;
        thread->ring =
            index < sampler->shared_ring_count ? &sampler->shared_rings[index] : &thread->own_ring;
    }
    return thread->ring;
}

static void commit(inp_sampler *sampler, inp_thread *thread, const inp_record *record,
                   bool truncated) {
    inp_ring *ring = ring_of(sampler, thread);
    if (inp_ring_put(ring, record, thread->frames)) {
        inp_tally_add(record->loss ? &sampler->gaps[record->loss] : &sampler->samples, 1,
                      record->cpu);
        if (truncated && !record->loss) sampler->truncated++;
        inp_sampler_see_thread(sampler, thread);
    } else {
        inp_sampler_add_loose_gap(sampler, INP_CAUSE_RING, 1, record->cpu);
    }
    inp_pace slowest = ring == &thread->own_ring ? INP_PACE_QUICK : INP_PACE_SLOW;
    if (sampler->pace > slowest || inp_ring_used(ring) > ring->circle.capacity / 4 ||
        inp_name_log_is_filling(&sampler->names))
        inp_sampler_request(sampler, INP_REQUEST_PASS);
}

static void take_sample(inp_sampler *sampler, inp_thread *thread, const void *context,
                        uint64_t weight) {
    inprof_capture capture = {.names = &sampler->names,
                              .oldest_name = inp_name_log_oldest_fresh(&sampler->names),
                              .pc = inp_context_pc(context),
                              .stack = readable_stack(thread, context),
                              .scratch = thread->scratch,
                              .frames = thread->frames,
                              .max_depth = sampler->max_depth};
    bool whole = sampler->runtime->capture(&capture);
    uint32_t depth = whole ? inp_capture_finish(&capture, &sampler->truncation_marker) : 0;
    thread->rest = capture.depth > DEPTH_THAT_NEEDS_REST ? capture.depth * REST_PER_FRAME : 0;

    uint64_t cpu = (weight + INP_MICROSECOND / 2) / INP_MICROSECOND;
    inp_record record = {.time = inp_wall_time(),
                         .cpu = cpu < UINT32_MAX ? (uint32_t)cpu : UINT32_MAX,
                         .thread_serial = thread->serial,
                         .thread_id = thread->id,
                         .thread_name = thread_name(thread, &capture)};
    if (capture.out_of_names) {
        record.loss = INP_CAUSE_NAMES;
    } else if (!whole) {
        record.loss = INP_CAUSE_STACK;
    } else {
        record.tags = capture.tags;
        record.depth = (uint16_t)depth;
    }
    commit(sampler, thread, &record, capture.depth > depth);
}

static void handle(inp_sampler *sampler, const siginfo_t *info, const void *context) {
    inp_thread *thread = inp_thread_table_find(sampler->threads, inp_thread_id());
    if (!thread) return;
    uint64_t weight = inp_timer_weigh(&thread->timer, &sampler->plan, info);
    if (weight == 0) return;
    thread->weighed += weight;
    thread->carried += weight;
    if (thread->carried < thread->rest) return;
    take_sample(sampler, thread, context, thread->carried);
    thread->carried = 0;
}

void inp_handle_signal(int signal, siginfo_t *info, void *context) {
    int host_errno = errno;
    inp_handlers_running++;
    inp_sampler *sampler = inp_active_sampler;
    if (sampler && signal == sampler->plan.signal) handle(sampler, info, context);
    inp_handlers_running--;
    errno = host_errno;
}
