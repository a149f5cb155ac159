/* Signals that wait to be handled. The file holds nothing else, so that a test can replace it.
 * Context: any, a signal handler included. This may change errno. */
#ifndef INP_TIMERS_CAPTURE_PENDING_SIGNAL_H
#define INP_TIMERS_CAPTURE_PENDING_SIGNAL_H

#include <stdbool.h>

/* Drops what is pending of a signal that the calling thread blocks. It returns false if nothing
 * was. */
bool inp_signal_discard(int signal);

#endif
