/* The signal handler, and all the state that it shares with the rest of the sampler.
 * Context: any, a signal handler included. */
#ifndef INP_CAPTURE_HANDLER_H
#define INP_CAPTURE_HANDLER_H

#include "capture/capture.h"
#include "capture/thread_table.h"
#include "live/capture/tally.h"
#include "profile/stats.h"

/* How long the drain thread means to sleep, which decides whether a sample must wake it. */
typedef enum inp_pace {
    INP_PACE_QUICK, /* briefly enough for samples that would die with the process */
    INP_PACE_SLOW,  /* briefly enough for samples in the live file */
    INP_PACE_IDLE
} inp_pace;

/* Bits of `requests`. */
enum { INP_REQUEST_PASS = 1, INP_REQUEST_LEAVE = 2 };

typedef struct inp_sampler {
    /* Fixed while sampling. */
    const inprof_runtime *runtime;
    inp_mode_set modes;
    inp_sample_type main_count; /* The tallies below count the samples of this type alone. */
    uint32_t alloc_interval;
    uint64_t started; /* on the monotonic clock */
    inp_timer_plan plan;
    uint32_t max_depth;
    size_t copy_capacity; /* of each thread's ring of stacks; 0 without native frames */
    inp_thread_table *threads;
    inp_name_log names;
    inp_ring shared_rings[INP_SHARED_RINGS];
    uint32_t shared_ring_count;
    inp_tally *loose_gaps; /* by cause, in the live file: those that no ring holds */
    inp_mirror *mirror;    /* of the names, the shared rings and the loose gaps */

    /* The handlers'. */
    _Atomic uint32_t shared_rings_taken;
    inp_tag_accounts accounts;
    inp_extra_tally overflow; /* for the drain thread to take */

    /* Totals for inprof_stats. */
    inp_tally samples;
    inp_tally gaps[INP_CAUSE_COUNT];
    _Atomic uint64_t
        secondary_samples;   /* So many samples of other count types are in rings or past. */
    _Atomic uint64_t waited; /* microseconds, of all threads; and likewise */
    _Atomic uint64_t queued;
    _Atomic uint64_t truncated;
    _Atomic uint64_t threads_seen;
    _Atomic uint64_t throttled;   /* These signals became no sample, since samples were dear. */
    _Atomic uint64_t handler_cpu; /* Dear samples took so many nanoseconds, which none weighs. */

    /* Between the handlers and the drain thread, which sleeps on `requests`. */
    atomic_bool awaits_names; /* the recording has provisional names that it could still correct */
    _Atomic uint64_t known_loads; /* the loader's count, as of the last pass */
    _Atomic uint64_t drain_cost;  /* It has lately spent so many nanoseconds on each sample. */
    _Atomic inp_pace pace;
    _Atomic uint32_t requests;
} inp_sampler;

/* NULL makes the handler do nothing. A sampler may be freed once it has been taken out of here
 * and the count of running handlers has been seen at 0. */
extern inp_sampler *_Atomic inp_active_sampler;
extern _Atomic int inp_handlers_running;

extern _Atomic int inp_threads_deferring; /* samples on a pile */

/* NULL if there is none. Either way, the second call must follow soon. */
static inline inp_sampler *inp_sampler_borrow(void) {
    inp_handlers_running++;
    return inp_active_sampler;
}

static inline void inp_sampler_return(void) {
    inp_handlers_running--;
}

void inp_capture_begin(inprof_capture *capture, inp_sampler *sampler, inp_thread *thread);

/* Makes a sample, with no CPU time, of what the capture has been given. It is of the thread `of`.
 */
void inp_capture_commit(inprof_capture *capture, const inp_thread *of, int64_t time,
                        const inp_extra *extra, bool whole);

/* Makes up to 256 samples of it, for CPU time that no signal has stood for. */
void inp_capture_commit_unseen(inprof_capture *capture, uint64_t count, uint64_t cpu);

/* Counts the thread's held samples as lost. Its handler must not be able to add to them. */
void inp_sampler_drop_deferred(inp_sampler *sampler, inp_thread *thread);

/* Ends the timing of a sample of the calling thread, with the signal blocked. If it was dear, its
 * time counts as overhead and lowers the rate. `signal` is the one that began it, or NULL. */
void inp_sampler_note_cost(inp_sampler *sampler, inp_thread *thread, const siginfo_t *signal,
                           inp_stopwatch start);

void inp_handle_signal(int signal, siginfo_t *info, void *context);

/* Adds to a tally of `loose_gaps` alone, for a gap that the totals have already. */
static inline void inp_sampler_note_loose_gap(inp_sampler *sampler, inp_cause cause, uint64_t count,
                                              uint64_t cpu) {
    if (count == 0 && cpu == 0) return;
    inp_tally *gap = &sampler->loose_gaps[cause];
    inp_tally_add(gap, count, cpu);
    inp_mirror_words(sampler->mirror, (inp_words){&gap->count, &gap->cpu});
}

/* Counts a gap that will reach the recording without a thread or a time of its own. */
void inp_sampler_add_loose_gap(inp_sampler *sampler, inp_cause cause, uint64_t count, uint64_t cpu);

/* Counts `count` samples that no ring took as lost. `extra` may be NULL. */
void inp_sampler_lose_record(inp_sampler *sampler, int64_t time, uint64_t count, uint64_t cpu,
                             const inp_extra *extra);

void inp_sampler_see_thread(inp_sampler *sampler, inp_thread *thread);
void inp_sampler_request(inp_sampler *sampler, uint32_t request);

#endif
