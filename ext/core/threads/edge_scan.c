#include "threads/edge_scan.h"

#include <errno.h>

#include "os/thread.h"
#include "threads/entries.h"
#include "threads/scan.h"

/* Scans take at most one part in this many of the time, and of the process's CPU time. If an edge
 * gets no scan, its CPU time goes to the block that is open at the next scan, which favours no
 * block. */
enum { SCAN_SHARE = 20 };

/* What a thread scan costs beyond this many readings of all clocks went on arming new threads,
 * which the drain thread would have done anyway. */
enum { MOST_READINGS = 4 };

/* This much quiet time may be saved up, so that both edges of a rare short block get a scan. */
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

/* Returns the CPU time that the next scan is expected to take. */
static uint64_t scan(inp_threads *threads) {
    uint64_t start = inp_thread_cpu(0);
    read_all_clocks();
    uint64_t reading = inp_thread_cpu(0) - start;
    inp_threads_scan(threads, INP_SCAN_AT_EDGE);
    uint64_t cost = inp_thread_cpu(0) - start;
    return cost < MOST_READINGS * reading ? cost : MOST_READINGS * reading;
}

static uint64_t next_due(uint64_t due, uint64_t now, uint64_t cost) {
    return (now - due > MOST_SAVED ? now - MOST_SAVED : due) + cost * SCAN_SHARE;
}

/* The CPU clock matters where the process gets only part of a core, or mostly sleeps. It takes a
 * system call, so it is read only once the monotonic clock allows a thread scan. */
static void scan_if_due(inp_threads *threads) {
    uint64_t now = inp_monotonic_time(), due = threads->next_edge_scan;
    if (threads->slots.sampler->plan.kind == INP_TIMER_NONE || now < due) return;
    uint64_t cpu = inp_process_cpu() + MOST_SAVED;
    if (cpu < threads->next_edge_scan_cpu) {
        threads->next_edge_scan = now + (threads->next_edge_scan_cpu - cpu);
        return;
    }
    uint64_t cost = scan(threads);
    threads->next_edge_scan = next_due(due, now, cost);
    threads->next_edge_scan_cpu = next_due(threads->next_edge_scan_cpu, cpu, cost);
}

void inp_scan_at_edge(void) {
    int host_errno = errno;
    /* The threads stay in memory for as long as their sampler is borrowed. */
    const inp_sampler *sampler = inp_sampler_borrow();
    inp_threads *threads = sampler ? inp_armed_threads : NULL;
    if (threads && !atomic_exchange(&threads->is_scanning_at_edge, true)) {
        scan_if_due(threads);
        threads->is_scanning_at_edge = false;
    }
    inp_sampler_return();
    errno = host_errno;
}
