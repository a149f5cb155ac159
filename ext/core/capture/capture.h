/* One sample in the making: the state behind the inprof_capture_* calls of inprof/runtime.h.
 * Context: the signal handler. */
#ifndef INP_CAPTURE_CAPTURE_H
#define INP_CAPTURE_CAPTURE_H

#include <sys/types.h>

#include "capture/name_log_writer.h"

#define INP_SCRATCH_SIZE (INPROF_MAX_NAME_SIZE + INPROF_MAX_FILE_SIZE)

/* Of a capture that the drain thread takes of a blocked thread. */
typedef struct inp_blocked_stack {
    pid_t id;
    uint64_t clock; /* the thread's, when the capture began */
    void *memory;   /* for the runtime */
    char *tags;     /* room for a copy of the largest set */
    size_t tags_size;
    bool is_asleep;
    bool is_dismissed;
} inp_blocked_stack;

struct inprof_capture {
    struct inp_sampler *sampler; /* both NULL in a probe */
    struct inp_thread *thread;
    inp_blocked_stack *afar; /* NULL on the thread itself */
    inp_name_log *names;
    inprof_name oldest_name;
    const void *context; /* of the signal, or NULL */
    uintptr_t pc;
    inprof_range stack;
    char *scratch;
    inp_frame *frames; /* room for `max_depth`, a ticket and an inp_extra */
    uint32_t max_depth;
    struct inp_entry_marker *entry_markers; /* NULL unless the stack is to be copied */
    uint32_t entry_marker_count;

    size_t depth; /* frames handed over, kept or not */
    inp_name_ref tags;
    int64_t since;     /* An await began then, in microseconds since the Unix epoch. Otherwise 0. */
    uint32_t tags_key; /* It is that of the ledger. 0 asks for none. */
    bool out_of_names;
    unsigned queue; /* the one that is to hold this sample, plus one; or 0 */
};

/* Puts a stack that was too deep in order, with a marker between its two ends, and adds the tags
 * that every thread has. Returns how many frames there are now. */
uint32_t inp_capture_finish(inprof_capture *capture);

#endif
