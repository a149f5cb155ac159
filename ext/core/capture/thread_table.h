/* What the signal handler keeps for each thread, and how it finds that without thread-local
 * storage, whose first use may allocate.
 * Context: any, a signal handler included. Adding and removing need the registry's lock. */
#ifndef INP_CAPTURE_THREAD_TABLE_H
#define INP_CAPTURE_THREAD_TABLE_H

#include "capture/tag_accounts.h"
#include "capture/throttle.h"
#include "live/capture/ring.h"

/* At most this many threads are sampled at a time. */
#define INP_MAX_THREADS 32768

/* A thread's name has at most this many bytes, with its NUL. */
#define INP_THREAD_NAME_SIZE 128

/* This sums up deferred samples, which wait for their stack. */
typedef struct inp_deferred_queue {
    uint64_t count;
    uint64_t cpu; /* They weigh this many nanoseconds together. */
    int64_t time; /* The first was taken then, in microseconds since the Unix epoch. */
} inp_deferred_queue;

/* This remembers a name that stands for a thread's own tags over those that every thread has. */
typedef struct inp_layered_tags {
    inprof_name name;
    inp_name_ref own, beneath;
} inp_layered_tags;

/* This is the signal handler's state of one thread. */
typedef struct inp_thread {
    /* These are set before the thread enters the table. */
    pid_t id;
    inp_ring own_ring;            /* This serves if the live file has no ring left. */
    char *scratch;                /* This has INP_SCRATCH_SIZE bytes. */
    inp_frame *frames;            /* A capture gathers its frames here. */
    void *runtime_memory;         /* This is what inprof_capture_memory gives. */
    struct inp_copy_ring *copies; /* This is NULL without native frames. */

    /* Any thread may set these. */
    _Atomic uint32_t name_version; /* This is odd while `name` changes. */
    _Atomic char name[INP_THREAD_NAME_SIZE];
    _Atomic uintptr_t token; /* This is what inprof_thread_bind gave, or 0. */
    _Atomic uint64_t queued; /* Its next sample carries this time in the queue for a core. */
    _Atomic uintptr_t stack_start;
    _Atomic uintptr_t stack_end; /* This is stored last, and is 0 while unknown. */

    /* Only the thread itself uses these, in its signal handler or while it is busy. */
    _Atomic uint32_t serial; /* This numbers the thread, since ids are reused. */
    inp_deferred_queue queues[INPROF_DEFERRED_QUEUES];
    atomic_bool has_deferred; /* One of the queues has deferred samples. */
    inp_timer timer;
    inp_ring *ring;          /* The first sample chooses a ring of the live file, or `own_ring`. */
    inprof_name logged_name; /* This is the thread's name in the name log. */
    uint32_t logged_name_version; /* `logged_name` was made from this version. */
    inp_layered_tags layered_tags;
    inp_throttle throttle;
    inp_span_timing spans;
    uint64_t carried;         /* Signals that came while the thread was busy weigh so much. */
    uint32_t carried_signals; /* This is the number of signals in `carried`. */
    atomic_bool is_busy;      /* The thread is taking a sample, perhaps a synchronous one. */

    /* The signal handler writes these for the drain thread. */
    _Atomic uint64_t weighed;  /* All its samples and losses weigh this many nanoseconds. */
    _Atomic uintptr_t handle;  /* This is pthread_self(), by which the stack can be found. */
    atomic_bool has_been_seen; /* The thread has had a sample or a gap. */
} inp_thread;

/* This finds threads by id, with open addressing. A search does not stop at an empty slot, so
 * removal needs no tombstone. */
typedef struct inp_thread_table {
    _Atomic uint32_t longest_probe; /* No thread lies further from its first slot. */
    struct {
        _Atomic pid_t id;
        inp_thread *_Atomic thread;
    } slots[INP_MAX_THREADS];
} inp_thread_table;

/* Returns the thread with that id, or NULL. */
inp_thread *inp_thread_table_find(inp_thread_table *table, pid_t id);

/* Adds the thread, and returns false if the table is full. */
bool inp_thread_table_add(inp_thread_table *table, inp_thread *thread);

/* Removes the thread with that id, if there is one. */
void inp_thread_table_remove(inp_thread_table *table, pid_t id);

/* Copies the name and returns its size. The caller must check `name_version` unless it has the
 * registry's lock. */
size_t inp_thread_copy_name(const inp_thread *thread, char out[INP_THREAD_NAME_SIZE]);

#endif
