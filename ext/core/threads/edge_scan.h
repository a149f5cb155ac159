/* A thread scan at the edge of a block that tags every thread, so that CPU time without samples is
 * counted under the right tags. Context: anywhere but a signal handler. */
#ifndef INP_THREADS_EDGE_SCAN_H
#define INP_THREADS_EDGE_SCAN_H

/* Scans on the calling thread, unless nothing samples or scans have lately cost too much. Call it
 * before the tags change. It keeps errno, and never waits for another thread's scan. */
void inp_scan_at_edge(void);

#endif
