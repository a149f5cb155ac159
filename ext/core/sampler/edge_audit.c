#include "sampler/edge_audit.h"

#include <errno.h>

#include "os/thread.h"
#include "sampler/threads.h"

/* Audits take at most one part in so many of the time. That of the edges which get none goes to the
 * block that is open when the next is due, which favours no block over another. */
enum { AUDIT_SHARE = 20 };

/* So much quiet time may be saved up, so that both edges of a rare short block are audited. */
#define MOST_SAVED (100 * INP_MILLISECOND)

/* The process's clock lags by up to a tick for each thread that is on a core, until that thread's
 * own clock is read. */
static void read_all_clocks(void) {
    inp_buffer ids = {0};
    inp_thread_list(&ids);
    for (size_t i = 0; i < INP_COUNT(ids, pid_t); i++)
        inp_thread_cpu(INP_ITEMS(ids, pid_t)[i]);
    inp_buffer_free(&ids);
}

/* A thread that is leaving may be counted twice, which only puts a gap off. */
static uint64_t drain_cpu_from_afar(const inp_drain *drain) {
    pid_t id = drain->id;
    uint64_t cpu = id ? inp_thread_cpu(id) : 0;
    return cpu + drain->cpu_of_earlier_threads;
}

static void audit_if_due(inp_threads *threads) {
    uint64_t now = inp_monotonic_time(), due = threads->next_edge;
    if (threads->seats.sampler->plan.kind == INP_TIMER_NONE || now < due) return;
    uint64_t cpu_before = inp_thread_cpu(0);
    read_all_clocks();
    /* The audit reads as much again. What it spends on arming new threads does not recur. */
    uint64_t cost = 2 * (inp_thread_cpu(0) - cpu_before);
    inp_audit audit = {.drain_cpu = drain_cpu_from_afar(threads->drain), .is_at_edge = true};
    inp_threads_audit(threads, &audit);
    threads->next_edge = (now - due > MOST_SAVED ? now - MOST_SAVED : due) + cost * AUDIT_SHARE;
}

void inp_audit_at_edge(void) {
    inp_threads *threads = inp_threads_try_hold();
    if (!threads) return;
    int host_errno = errno;
    audit_if_due(threads);
    errno = host_errno;
    inp_threads_end_hold();
}
