/* What the handler keeps for each thread, and how it finds that without thread-local storage, whose
 * first use may allocate.
 * Context: inp_thread_table_find anywhere; the rest under the lock of threads/registry.h. */
#ifndef INP_CAPTURE_THREAD_TABLE_H
#define INP_CAPTURE_THREAD_TABLE_H

#include "capture/stack_copy.h"
#include "capture/tag_accounts.h"
#include "capture/throttle.h"
#include "live/capture/ring.h"

#define INP_MAX_THREADS 32768
#define INP_THREAD_NAME_SIZE 128

/* Samples that wait for their stack. */
typedef struct inp_deferred_queue {
    uint64_t count;
    uint64_t cpu; /* nanoseconds */
    int64_t time; /* of the first */
} inp_deferred_queue;

/* The name stands for a thread's own tags over those that every thread has. */
typedef struct inp_layered_tags {
    inprof_name name;
    inp_name_ref own, beneath;
} inp_layered_tags;

typedef struct inp_thread {
    /* Set before the thread enters the table. */
    pid_t id;
    inp_ring own_ring;
    char *scratch;
    inp_frame *frames;
    void *runtime_memory;
    inp_copy_ring *copies; /* NULL without native frames */

    /* Set by any thread. `name_version` is odd while `name` changes. */
    _Atomic uint32_t name_version;
    _Atomic char name[INP_THREAD_NAME_SIZE];
    _Atomic uintptr_t token;
    _Atomic uint64_t queued; /* time in the queue for a core, for its next sample to carry */
    _Atomic uintptr_t stack_start;
    _Atomic uintptr_t stack_end; /* stored last; 0 while unknown */

    /* The handler's. */
    _Atomic uint32_t serial;
    inp_deferred_queue queues[INPROF_DEFERRED_QUEUES];
    atomic_bool is_holding;
    inp_timer timer;
    inp_ring *ring; /* a ring of the live file, or `own_ring`; chosen at the first sample */
    inprof_name logged_name;
    uint32_t logged_name_version;
    inp_layered_tags layered_tags;
    inp_throttle throttle;
    inp_tag_ledger ledger;
    uint64_t carried;    /* the weight of signals that came while it was busy */
    atomic_bool is_busy; /* the thread is taking a sample, perhaps by a plain call */

    /* Written by the handler, for the drain thread. */
    _Atomic uint64_t weighed;  /* the CPU time of all its samples and losses */
    _Atomic uintptr_t handle;  /* pthread_self(), from which the stack can be found */
    atomic_bool has_been_seen; /* in a sample or a gap */
} inp_thread;

/* Open addressing. A search does not stop at an empty slot, so removal needs no tombstone. */
typedef struct inp_thread_table {
    _Atomic uint32_t longest_probe;
    struct {
        _Atomic pid_t id;
        inp_thread *_Atomic thread;
    } slots[INP_MAX_THREADS];
} inp_thread_table;

inp_thread *inp_thread_table_find(inp_thread_table *table, pid_t id);
bool inp_thread_table_add(inp_thread_table *table, inp_thread *thread);
void inp_thread_table_remove(inp_thread_table *table, pid_t id);

/* Copies the name and returns its size. The caller checks `name_version` unless it has the lock. */
size_t inp_thread_copy_name(const inp_thread *thread, char out[INP_THREAD_NAME_SIZE]);

#endif
