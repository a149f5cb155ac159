/* The data of the thread registry: an entry for each thread of the host's, and the one lock that
 * guards the entries, their slots and the armed session. Only the files of this folder use it.
 * Context: anywhere but a signal handler, with the lock held unless a declaration says not. */
#ifndef INP_THREADS_ENTRIES_H
#define INP_THREADS_ENTRIES_H

#include <pthread.h>

#include "threads/sampled.h"

/* This is what the registry knows of one thread. An entry is reused for another thread once its own
 * has ended, and is never freed. */
typedef struct inp_entry {
    struct inp_entry *next;          /* This links the list of all entries. */
    struct inp_entry *next_in_chain; /* This links a hash bucket, or else the free entries. */
    _Atomic pid_t id;                /* This is the kernel's id, or 0 while the entry is free. */
    inprof_range stack;              /* This is empty until the thread has announced itself. */
    inp_slot *slot;                  /* This is NULL unless the thread is being sampled. */

    /* The thread has announced itself since the registry was last opened or armed. */
    atomic_bool is_announced;

    /* The runtime has told these since the registry was opened. */
    bool is_known_to_runtime;
    char name[INP_THREAD_NAME_SIZE]; /* This is empty if the kernel's name is to be used. */
    _Atomic uintptr_t token;
} inp_entry;

/* This is the registry's lock. It is held only briefly, and never during a call out of the core. */
extern pthread_mutex_t inp_registry_lock;

/* This is the session whose threads get slots, or NULL. It may be read without the lock. */
extern inp_threads *_Atomic inp_armed_threads;

/* This counts the calls of inp_registry_open that have not been undone. */
extern _Atomic int inp_registry_openers;

/* Tells whether the registry keeps what it is told. It needs no lock. */
static inline bool inp_entries_are_kept(void) {
    return inp_registry_openers > 0 || inp_armed_threads;
}

/* Returns the head of the list of all entries. The list only grows, and needs no lock. */
inp_entry *inp_entries(void);

/* Returns the thread's entry, or NULL if it has none. */
inp_entry *inp_entry_find(pid_t id);

/* Returns the thread's entry, which is new if it had none, or NULL if memory has run out. */
inp_entry *inp_entry_find_or_add(pid_t id);

/* Frees the entry and its slot. The thread must be the caller, or dead. */
void inp_entry_remove(inp_entry *entry);

/* Gives the thread a slot of the armed session, with all that the entry knows. `system_name` serves
 * if the runtime has given no name. The entry stays without a slot if none can be had. */
void inp_entry_arm(inp_entry *entry, const char *system_name);

/* Forgets what the runtime has told of every thread, unless the registry is still open. */
void inp_entries_clear_if_closed(void);

/* Resets the lock, closes the registry, and frees all entries but that of the thread which forked.
 * It returns that entry or NULL. It needs no lock, and copes with any change that the fork cut off.
 */
inp_entry *inp_entries_forget_in_child(pid_t forking_thread);

#endif
