/* The signal handler, and the calls by which other code borrows the sampler and commits samples.
 * Context: any, a signal handler included. */
#ifndef INP_CAPTURE_HANDLER_H
#define INP_CAPTURE_HANDLER_H

#include "capture/capture.h"
#include "capture/sampler.h"

/* This is the sampler in use, or NULL to make the signal handler do nothing. A sampler may be freed
 * once it has been taken out of here and has been seen to have no user. */
extern inp_sampler *_Atomic inp_active_sampler;

/* This counts the signal handlers and other calls that have borrowed the sampler. */
extern _Atomic int inp_sampler_users;

/* This counts the threads that have deferred samples. */
extern _Atomic int inp_threads_deferring;

/* Returns the active sampler or NULL, and keeps it from being freed. Either way, inp_sampler_return
 * must follow soon. On the host's stack, check for room first (capture/stack_probe.h). */
static inline inp_sampler *inp_sampler_borrow(void) {
    inp_sampler_users++;
    return inp_active_sampler;
}

/* Ends what inp_sampler_borrow began. */
static inline void inp_sampler_return(void) {
    inp_sampler_users--;
}

/* Begins an empty capture in the thread's memory. */
void inp_capture_begin(inprof_capture *capture, inp_sampler *sampler, inp_thread *thread);

/* Makes a sample of the thread `of`, with no CPU time, of what the capture has been given. Unless
 * `whole`, it counts as lost. */
void inp_capture_commit(inprof_capture *capture, const inp_thread *of, int64_t time,
                        const inp_extra_amounts *extra, bool whole);

/* Makes samples of the signals that came while the thread took a whole sample by
 * inp_capture_commit, with the stack and tags of that one. The signal must be blocked. */
void inp_capture_commit_carried(inprof_capture *capture);

/* Makes up to 256 samples of what the capture has been given, for CPU time that no signal has stood
 * for. */
void inp_capture_commit_unseen(inprof_capture *capture, uint64_t count, uint64_t cpu);

/* Counts the thread's deferred samples as lost. Its signal handler must not be able to add to
 * them. */
void inp_sampler_drop_deferred(inp_sampler *sampler, inp_thread *thread);

/* Ends the timing of a sample of the calling thread, with the signal blocked. If it was dear, its
 * time counts as overhead and lowers the rate. `signal` is the one that began it, or NULL. */
void inp_sampler_note_cost(inp_sampler *sampler, inp_thread *thread, const siginfo_t *signal,
                           inp_stopwatch start);

/* Handles a timer's signal by taking a sample of the interrupted thread. It keeps errno. */
void inp_handle_signal(int signal, siginfo_t *info, void *context);

/* Adds a gap to `loose_gaps` alone, because the totals have it already. */
static inline void inp_sampler_note_loose_gap(inp_sampler *sampler, inp_cause cause, uint64_t count,
                                              uint64_t cpu) {
    if (count == 0 && cpu == 0) return;
    inp_sample_totals *gap = &sampler->loose_gaps[cause];
    inp_sample_totals_add(gap, count, cpu);
    inp_mirror_words(sampler->mirror, (inp_words){&gap->count, &gap->cpu});
}

/* Counts a gap that will reach the recording without a thread or a time of its own. */
void inp_sampler_add_loose_gap(inp_sampler *sampler, inp_cause cause, uint64_t count, uint64_t cpu);

/* Counts `count` samples that no ring took as lost. `extra` may be NULL. */
void inp_sampler_lose_record(inp_sampler *sampler, int64_t time, uint64_t count, uint64_t cpu,
                             const inp_extra_amounts *extra);

/* Counts the thread in `threads_seen`, unless it has been counted. */
void inp_sampler_see_thread(inp_sampler *sampler, inp_thread *thread);

/* Sets a bit of `requests`, and wakes the drain thread if it was clear. */
void inp_sampler_request(inp_sampler *sampler, uint32_t request);

#endif
