#include "threads/edge_scan.h"

#include <errno.h>

#include "os/thread.h"
#include "threads/registry.h"

/* Thread scans take at most one part in so many of the time, and of the process's CPU time. That of
 * the edges which get none goes to the block that is open when the next is due, which favours no
 * block over another. */
enum { SCAN_SHARE = 20 };

/* What a thread scan costs beyond so many readings of all clocks went on arming new threads, which
 * the drain thread would have done anyway. */
enum { MOST_READINGS = 4 };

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

/* Thread scans on the calling thread, and returns the CPU time that the next is expected to take.
 */
static uint64_t scan(inp_threads *threads) {
    uint64_t start = inp_thread_cpu(0);
    read_all_clocks();
    uint64_t reading = inp_thread_cpu(0) - start;
    inp_threads_scan(threads, &(inp_scan){.is_at_edge = true});
    uint64_t cost = inp_thread_cpu(0) - start;
    return cost < MOST_READINGS * reading ? cost : MOST_READINGS * reading;
}

static uint64_t next_due(uint64_t due, uint64_t now, uint64_t cost) {
    return (now - due > MOST_SAVED ? now - MOST_SAVED : due) + cost * SCAN_SHARE;
}

/* The CPU clock matters where the process gets only part of a core, or mostly sleeps. It takes a
 * system call, so it is read only once the monotonic clock allows a thread scan. */
static void scan_if_due(inp_threads *threads) {
    uint64_t now = inp_monotonic_time(), due = threads->next_edge;
    if (threads->slots.sampler->plan.kind == INP_TIMER_NONE || now < due) return;
    uint64_t cpu = inp_process_cpu() + MOST_SAVED;
    if (cpu < threads->next_edge_cpu) {
        threads->next_edge = now + (threads->next_edge_cpu - cpu);
        return;
    }
    uint64_t cost = scan(threads);
    threads->next_edge = next_due(due, now, cost);
    threads->next_edge_cpu = next_due(threads->next_edge_cpu, cpu, cost);
}

void inp_scan_at_edge(void) {
    inp_threads *threads = inp_threads_try_hold();
    if (!threads) return;
    int host_errno = errno;
    scan_if_due(threads);
    errno = host_errno;
    inp_threads_end_hold();
}
