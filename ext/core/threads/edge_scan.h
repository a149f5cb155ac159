/* Books what threads have spent without a sample, at the edge of a block that tags every thread.
 * Context: anywhere but a signal handler. It keeps errno, and does nothing while nothing samples.
 */
#ifndef INP_THREADS_EDGE_SCAN_H
#define INP_THREADS_EDGE_SCAN_H

/* Call it before the tags change, so that the time gets those which are about to end. */
void inp_scan_at_edge(void);

#endif
