/* A process may end by the return of its last thread, as one that a thread has forked does. The
 * drain thread must not keep it alive. Context: anywhere but a signal handler. */
#ifndef INP_THREADS_LAST_THREAD_H
#define INP_THREADS_LAST_THREAD_H

#include <stdbool.h>

/* From a thread of the host's that is ending. If it is the last, this ends the session, so that the
 * process exits from that thread, with its descriptors, as it would have. */
void inp_last_thread_goodbye(void);

/* From the drain thread, for threads that end unannounced or at the same instant. */
bool inp_last_thread_is_gone(void);

void inp_last_thread_forget_in_child(void);

#endif
