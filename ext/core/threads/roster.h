/* While a process stands by, what its runtime says of its threads is kept here, so that sampling
 * can begin without the runtime's help. Context: anywhere but a signal handler. All do nothing, at
 * once, while the roster is closed. */
#ifndef INP_THREADS_ROSTER_H
#define INP_THREADS_ROSTER_H

#include "capture/thread_table.h"

/* What a thread takes with it into new sampling, as after a fork. */
typedef struct inp_thread_identity {
    char name[INP_THREAD_NAME_SIZE + 1];
    inprof_range stack;
    uintptr_t token;
} inp_thread_identity;

/* `on_first_threads_end` is called from the process's first thread, if that ends before the rest.
 */
bool inp_roster_open(void (*on_first_threads_end)(void));
void inp_roster_close(void);
bool inp_roster_is_open(void);

/* An id of 0 is the calling thread. The last is false if there is no such thread. */
void inp_roster_announce(void);
void inp_roster_name(pid_t id, inprof_text name);
bool inp_roster_bind(pid_t id, uintptr_t token);

void inp_roster_visit(void (*visit)(pid_t id, const inp_thread_identity *identity, void *context),
                      void *context);

/* It takes no lock. */
void inp_roster_tokens(void (*visit)(uintptr_t token));

/* Keeps only the thread that had that id in the parent. */
void inp_roster_forget_in_child(pid_t forking_thread);

#endif
