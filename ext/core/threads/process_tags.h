/* The blocks that tag every thread of the process. inprof/runtime.h declares the calls that enter
 * and leave them. Context: anywhere but a signal handler. */
#ifndef INP_THREADS_PROCESS_TAGS_H
#define INP_THREADS_PROCESS_TAGS_H

/* Resets the lock in the child of a fork, and keeps only the blocks of the thread that forked. */
void inp_process_tags_forget_in_child(void);

#endif
