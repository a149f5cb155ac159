/* A perf event that signals the calling thread after each period of its CPU time, if it is then in
 * user code. A mapped page keeps it alive, since the host might close a descriptor.
 * Context: any, a signal handler included. These may change errno. */
#ifndef INP_TIMERS_CAPTURE_PERF_EVENT_H
#define INP_TIMERS_CAPTURE_PERF_EVENT_H

#include <stdatomic.h>

#include "inprof/common.h"

/* This counts the threads that are forking. No event is opened meanwhile, since a child that is
 * forked while an event's descriptor is open would keep that event alive. */
extern _Atomic int inp_perf_forks_under_way;

/* This counts the threads that have such a descriptor open. A fork waits for it to reach 0. */
extern _Atomic int inp_perf_opens_under_way;

/* Opens an event, and stores its page before the first signal can come. With `once`, the signal's
 * code is POLL_HUP and no other follows; otherwise it is POLL_IN. It fails with EAGAIN during a
 * fork. */
bool inp_perf_event_open(uint64_t period, bool once, int signal, void *_Atomic *page);

/* Closes the event, if the page is not NULL, and sets the page to NULL. */
void inp_perf_event_close(void *_Atomic *page);

#endif
