/* A perf event that signals the calling thread after each period of its CPU time, if it is then in
 * user code. It is held by a mapped page, not by a descriptor, which the host might close.
 * Context: any, a signal handler included. These may change errno. */
#ifndef INP_TIMERS_CAPTURE_PERF_EVENT_H
#define INP_TIMERS_CAPTURE_PERF_EVENT_H

#include <stdatomic.h>

#include "inprof/common.h"

/* A child forked while an event's descriptor is open would keep that event alive. So a forking
 * thread counts itself in the first of these and waits for the second to reach 0. */
extern _Atomic int inp_perf_forks_under_way;
extern _Atomic int inp_perf_opens_under_way;

/* Stores the page before the first signal can come. With `once`, the signal's code is POLL_HUP and
 * no other follows; otherwise it is POLL_IN. Fails with EAGAIN during a fork. */
bool inp_perf_event_open(uint64_t period, bool once, int signal, void *_Atomic *page);
void inp_perf_event_close(void *_Atomic *page);

#endif
