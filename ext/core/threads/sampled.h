/* The part of the thread registry that belongs to one session. threads/registry.h opens and closes
 * it. Context: anywhere but a signal handler. */
#ifndef INP_THREADS_SAMPLED_H
#define INP_THREADS_SAMPLED_H

#include "base/buffer.h"
#include "threads/slots.h"

/* These are the threads that one session samples. The registry's lock guards the plain fields. */
typedef struct inp_threads {
    inp_slots slots;
    inp_buffer exiting; /* Each pid_t is a thread that has left its slot but may still be listed. */
    inp_buffer gaps;    /* Each inp_thread_gap waits here for the drain thread's next pass. */

    /* The process had taken so much CPU time that neither slots nor inprof's own threads explain,
     * when sampling began. It is nanoseconds. */
    uint64_t cpu_at_start;

    /* threads/edge_scan.c uses these. Only the thread that has set the flag may use the times. */
    atomic_bool is_scanning_at_edge;
    uint64_t next_edge_scan;     /* No edge brings a scan before this monotonic time. */
    uint64_t next_edge_scan_cpu; /* No edge brings a scan before this CPU time of the process. */
} inp_threads;

#endif
