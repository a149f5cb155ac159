/* A process may end by the return of its last thread, as one that a thread has forked does. The
 * threads of inprof must not keep it alive, so the controller is told when it is time to end them.
 * Context: anywhere but a signal handler. */
#ifndef INP_THREADS_LAST_THREAD_H
#define INP_THREADS_LAST_THREAD_H

#include <stdbool.h>

/* This says why the exit of a thread matters. */
typedef enum inp_thread_exit {
    INP_MAIN_THREAD_EXITS, /* It is the thread that the process began with. */
    INP_LAST_THREAD_EXITS  /* All the others are inprof's own, and there is at least one. */
} inp_thread_exit;

/* Sets the function that an announced thread calls as it exits, if it is the main thread, and again
 * if it is the last. The thread holds no lock then. */
void inp_registry_on_exit(void (*callback)(inp_thread_exit which));

/* Calls that function if the calling thread, which is exiting, is the main one or the last. */
void inp_last_thread_note_exit(void);

/* Tells the drain thread whether it is alone. That happens if the last threads of the host's exit
 * unannounced, or at the same instant. */
bool inp_last_thread_is_gone(void);

/* Notes that the main thread lives, as it does in the child of a fork. */
void inp_last_thread_forget_in_child(void);

#endif
