#include "capture/handler.h"

#include <errno.h>
#include <pthread.h>

#include "os/capture/steady_clock.h"

inp_sampler *_Atomic inp_active_sampler;
_Atomic int inp_sampler_users;
_Atomic int inp_threads_deferring;

void inp_sampler_add_loose_gap(inp_sampler *sampler, inp_cause cause, uint64_t count,
                               uint64_t cpu) {
    inp_sampler_note_loose_gap(sampler, cause, count, cpu);
    inp_sample_totals_add(&sampler->gaps[cause], count, cpu);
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

static bool put_in_ring(inp_ring *ring, inp_record record, inp_frame *frames,
                        const inp_extra_amounts *extra) {
    if (extra) {
        memcpy(frames + record.depth, extra, sizeof *extra);
        record.depth += INP_EXTRA_FRAMES;
        record.loss |= INP_HAS_EXTRA;
    }
    return inp_ring_put(ring, &record, frames);
}

/* It is on the handler's deepest path, so what it calls shares its frame. */
__attribute__((flatten)) void inp_sampler_lose_record(inp_sampler *sampler, int64_t time,
                                                      uint64_t count, uint64_t cpu,
                                                      const inp_extra_amounts *extra) {
    bool is_secondary = inp_extra_is_secondary(extra, sampler->main_count);
    if (is_secondary)
        sampler->secondary_lost[INP_CAUSE_RING] += count;
    else
        inp_sampler_add_loose_gap(sampler, INP_CAUSE_RING, count, cpu);
    if (extra) inp_extra_totals_add(&sampler->overflow, time, extra, is_secondary ? count : 0);
}

/* Secondary samples may fill only half of a ring, so that their bursts crowd out no main sample. */
static bool put(const inprof_capture *capture, const inp_record *record,
                const inp_extra_amounts *extra) {
    inp_sampler *sampler = capture->sampler;
    inp_thread *thread = capture->thread;
    inp_ring *ring = ring_of(sampler, thread);
    uint64_t count = inp_record_count(record, extra);
    inp_mirror *mirror = ring == &thread->own_ring ? NULL : sampler->mirror;
    uint64_t start = ring->state->head;
    bool is_secondary = inp_extra_is_secondary(extra, sampler->main_count);
    size_t room = is_secondary ? ring->buffer.capacity / 2 : ring->buffer.capacity;
    bool fits = (!is_secondary || inp_ring_used(ring) + inp_record_size(record->depth) <= room) &&
                put_in_ring(ring, *record, thread->frames, extra);
    if (fits && mirror) inp_ring_mirror(ring, mirror, start);
    if (fits) inp_sampler_see_thread(sampler, thread);
    if (!fits) {
        inp_sampler_lose_record(sampler, record->time, count, record->cpu, extra);
    } else if (is_secondary) {
        *(record->loss ? &sampler->secondary_lost[record->loss] : &sampler->secondary_samples) +=
            count;
    } else {
        inp_sample_totals_add(record->loss ? &sampler->gaps[record->loss] : &sampler->samples,
                              count, record->cpu);
        if (capture->depth > capture->max_depth && !record->loss) sampler->truncated += count;
    }
    inp_pace slowest = inp_mirror_is_on(mirror) ? INP_PACE_SLOW : INP_PACE_QUICK;
    if (sampler->pace > slowest || inp_ring_used(ring) > room / 4 ||
        inp_name_log_is_filling(&sampler->names))
        inp_sampler_request(sampler, INP_REQUEST_PASS);
    return fits;
}

/* Without room for its copy, a sample still has the interpreter's frames. */
static void put_with_copy(const inprof_capture *capture, inp_record *record,
                          const inp_extra_amounts *extra) {
    inp_sampler *sampler = capture->sampler;
    inp_copy_ring *ring = capture->thread->copies;
    uint64_t position, end;
    bool has_copy =
        record->depth < UINT16_MAX && inp_stack_copy_take(ring, capture, &position, &end);
    if (record->depth < UINT16_MAX)
        capture->frames[record->depth++] =
            has_copy ? (inp_frame){ring->number, (uint32_t)position} : (inp_frame){INP_NO_COPY, 0};
    /* A library that has just been loaded may be gone by the next pass. */
    bool is_urgent = !has_copy || end - inp_copy_ring_floor(ring) > ring->capacity / 8 ||
                     inp_stack_copy_at(ring, position)->loads > sampler->known_loads;
    if (put(capture, record, extra) && has_copy) ring->head = end;
    if (is_urgent || sampler->pace > INP_PACE_QUICK) inp_sampler_request(sampler, INP_REQUEST_PASS);
}

/* The handler may have little stack, and this would add a frame to its deepest calls. */
__attribute__((always_inline)) static inline inp_record record_of(inprof_capture *capture,
                                                                  int64_t time, bool whole) {
    inp_thread *thread = capture->thread;
    uint32_t depth = whole ? inp_capture_finish(capture) : 0;
    inp_record record = {.time = time,
                         .thread_serial = thread->serial,
                         .thread_id = thread->id,
                         .thread_name = thread_name(thread, capture)};
    if (capture->out_of_names) {
        record.loss = INP_CAUSE_NAMES;
    } else if (!whole) {
        record.loss = INP_CAUSE_STACK;
    } else {
        record.tags = capture->tags;
        record.depth = (uint16_t)depth;
    }
    return record;
}

void inp_capture_commit(inprof_capture *capture, const inp_thread *of, int64_t time,
                        const inp_extra_amounts *extra, bool whole) {
    inp_record record = record_of(capture, time, whole);
    if (of != capture->thread) {
        record.thread_serial = of->serial;
        record.thread_id = of->id;
        record.thread_name = 0;
    }
    put(capture, &record, extra);
}

void inp_capture_commit_unseen(inprof_capture *capture, uint64_t count, uint64_t cpu) {
    inp_record record = record_of(capture, inp_steady_time(), true);
    record.repeats = (uint8_t)(count - 1);
    record.cpu = (uint32_t)(cpu / INP_MICROSECOND);
    put(capture, &record, NULL);
}

static uint64_t correct_by_tags(const inprof_capture *capture, uint64_t weight) {
    inp_thread *thread = capture->thread;
    inp_tag_account *account =
        inp_tag_accounts_find(&thread->spans, &capture->sampler->accounts, capture->tags_key);
    uint64_t corrected = inp_tag_account_correct(&thread->spans, account, weight);
    thread->timer.accounted_to += corrected - weight;
    thread->weighed += corrected - weight;
    return corrected;
}

/* Makes the samples that `queue` counts, of what the capture has been given. */
static void commit(inprof_capture *capture, inp_deferred_queue queue, bool whole,
                   bool copies_stack) {
    enum { MOST_RECORDS = 256 };
    if (capture->tags_key && whole && queue.count > 0)
        queue.cpu = correct_by_tags(capture, queue.cpu);
    inp_record record = record_of(capture, queue.time, whole);
    inp_extra_amounts queued = {.state = INP_STATE_RUNNING};
    if (queue.count > 0 && capture->thread->queued) {
        queued.amount = atomic_exchange(&capture->thread->queued, 0) / INP_MICROSECOND;
        capture->sampler->queued += queued.amount;
    }
    uint64_t cpu = (queue.cpu + INP_MICROSECOND / 2) / INP_MICROSECOND;
    for (int records = 0; queue.count > 0 && records < MOST_RECORDS; records++) {
        uint64_t count = queue.count <= UINT8_MAX ? queue.count : UINT8_MAX + 1;
        uint64_t share = count == queue.count ? cpu : cpu / queue.count * count;
        record.repeats = (uint8_t)(count - 1);
        record.cpu = share < UINT32_MAX ? (uint32_t)share : UINT32_MAX;
        if (copies_stack && !record.loss)
            put_with_copy(capture, &record, queued.amount ? &queued : NULL);
        else
            put(capture, &record, queued.amount ? &queued : NULL);
        queued.amount = 0;
        record.time += (int64_t)share;
        queue.count -= count;
        cpu -= share;
    }
    if (queue.count > 0)
        inp_sampler_add_loose_gap(capture->sampler, INP_CAUSE_RING, queue.count, cpu);
}

void inp_capture_commit_carried(inprof_capture *capture) {
    inp_thread *thread = capture->thread;
    capture->is_finished = true;
    commit(capture,
           (inp_deferred_queue){thread->carried_signals, thread->carried, inp_steady_time()}, true,
           false);
    thread->carried = thread->carried_signals = 0;
}

static void note_queues(inp_thread *thread) {
    bool has_deferred = false;
    for (size_t i = 0; i < INPROF_DEFERRED_QUEUES; i++)
        has_deferred |= thread->queues[i].count > 0;
    if (has_deferred != thread->has_deferred) inp_threads_deferring += has_deferred ? 1 : -1;
    thread->has_deferred = has_deferred;
}

uintptr_t inprof_capture_token(const inprof_capture *capture) {
    return capture->thread->token;
}

void *inprof_capture_memory(const inprof_capture *capture) {
    return capture->blocked ? capture->blocked->memory : capture->thread->runtime_memory;
}

void inprof_capture_defer(inprof_capture *capture, unsigned queue) {
    capture->queue = queue + 1;
}

bool inprof_capture_has_deferred(const inprof_capture *capture, unsigned queue) {
    return capture->thread->queues[queue].count > 0;
}

void inprof_capture_resolve(inprof_capture *capture, unsigned queue, bool whole) {
    commit(capture, capture->thread->queues[queue], whole, false);
    capture->thread->queues[queue] = (inp_deferred_queue){0};
    note_queues(capture->thread);
    capture->depth = capture->entry_marker_count = capture->tags = 0;
    capture->out_of_names = false;
    if (capture->tags_key) capture->tags_key = INP_KEY_OF_NO_TAGS;
}

void inp_sampler_drop_deferred(inp_sampler *sampler, inp_thread *thread) {
    if (!thread->has_deferred) return;
    for (inp_deferred_queue *queue = thread->queues;
         queue < thread->queues + INPROF_DEFERRED_QUEUES; queue++) {
        inp_sampler_add_loose_gap(sampler, INP_CAUSE_STACK, queue->count,
                                  queue->cpu / INP_MICROSECOND);
        *queue = (inp_deferred_queue){0};
    }
    note_queues(thread);
}

void inp_capture_begin(inprof_capture *capture, inp_sampler *sampler, inp_thread *thread) {
    *capture = (inprof_capture){.sampler = sampler,
                                .thread = thread,
                                .names = &sampler->names,
                                .oldest_name = inp_name_log_oldest_fresh(&sampler->names),
                                .scratch = thread->scratch,
                                .frames = thread->frames,
                                .max_depth = sampler->max_depth,
                                .tags_key = thread->spans.is_on ? INP_KEY_OF_NO_TAGS : 0};
}

static void take_sample(inp_sampler *sampler, inp_thread *thread, const void *context,
                        uint64_t weight) {
    inprof_capture capture;
    inp_capture_begin(&capture, sampler, thread);
    capture.context = context;
    capture.entry_markers = thread->copies ? thread->copies->entry_markers : NULL;
    capture.pc = inp_context_pc(context);
    capture.stack = readable_stack(thread, context);
    bool whole = sampler->runtime->capture(&capture);
    if (!capture.queue) {
        commit(&capture, (inp_deferred_queue){1, weight, inp_steady_time()}, whole,
               thread->copies != NULL);
        return;
    }
    inp_deferred_queue *queue = &thread->queues[capture.queue - 1];
    if (queue->count++ == 0) queue->time = inp_steady_time();
    queue->cpu += weight;
    note_queues(thread);
}

void inp_sampler_note_cost(inp_sampler *sampler, inp_thread *thread, const siginfo_t *signal,
                           inp_stopwatch start) {
    uint64_t cost = inp_throttle_end(&thread->throttle, &sampler->plan, start);
    if (cost == 0) return;
    inp_timer_leave_out(&thread->timer, &sampler->plan, signal, cost);
    thread->weighed += cost;
    sampler->handler_cpu += cost;
}

/* A system call costs dozens of frames, so none is made if the stack bears the guess out. */
static inp_thread *interrupted_thread(inp_sampler *sampler, const void *context) {
    inp_thread *guess = inp_thread_table_find(sampler->threads, inp_remembered_thread_id());
    uintptr_t sp = inp_context_sp(context);
    if (guess && sp < guess->stack_end && sp >= guess->stack_start) return guess;
    return inp_thread_table_find(sampler->threads, inp_thread_id());
}

static void handle(inp_sampler *sampler, const siginfo_t *info, const void *context) {
    inp_thread *thread = interrupted_thread(sampler, context);
    if (!thread) return;
    if (thread->timer.start_afresh) thread->spans.is_mixed = true;
    uint64_t weight = inp_timer_weigh(&thread->timer, &sampler->plan, info);
    if (weight == 0) return;
    if (thread->spans.is_on) inp_span_epoch += 2;
    thread->weighed += weight;
    thread->carried += inp_throttle_admit(&thread->throttle, &sampler->plan, weight);
    if (thread->carried == 0) sampler->throttled++;
    if (thread->carried == 0) return;
    if (thread->is_busy) {
        thread->carried_signals++;
        return;
    }
    inp_stopwatch start = inp_throttle_begin(&thread->throttle);
    atomic_store_explicit(&thread->is_busy, true, memory_order_relaxed);
    take_sample(sampler, thread, context, thread->carried);
    thread->carried = thread->carried_signals = 0;
    inp_sampler_note_cost(sampler, thread, info, start);
    atomic_store_explicit(&thread->is_busy, false, memory_order_release);
    inp_throttle_charge_drain(&thread->throttle, &sampler->plan, sampler->drain_cost);
}

void inp_handle_signal(int signal, siginfo_t *info, void *context) {
    int host_errno = errno;
    inp_sampler *sampler = inp_sampler_borrow();
    if (sampler && signal == sampler->plan.signal && sampler->plan.kind != INP_TIMER_NONE)
        handle(sampler, info, context);
    inp_sampler_return();
    errno = host_errno;
}
