/* One sample in the making. This is the state behind the inprof_capture_* calls of
 * inprof/runtime.h.
 * Context: any, a signal handler included. */
#ifndef INP_CAPTURE_CAPTURE_STATE_H
#define INP_CAPTURE_CAPTURE_STATE_H

#include <sys/types.h>

#include "capture/name_log_writer.h"

/* inprof_capture_scratch gives this many bytes. */
#define INP_SCRATCH_SIZE (INPROF_MAX_NAME_SIZE + INPROF_MAX_FILE_SIZE)

/* This is the added state of a capture that the drain thread takes of a blocked thread. */
typedef struct inp_blocked_stack {
    pid_t id;
    uint64_t clock; /* The thread's CPU clock read this when the capture began. */
    void *memory;   /* This stands in for the runtime's memory of the thread. */
    char *tags;     /* This has room for a copy of the largest set of tags. */
    size_t tags_size;
    bool is_asleep;    /* The thread sleeps in a call, and is not held up by a fault. */
    bool is_dismissed; /* The runtime has said that the thread is to have no sample. */
} inp_blocked_stack;

/* This is one sample in the making. */
struct inprof_capture {
    struct inp_sampler *sampler; /* This is NULL in inprof_runtime_probe. */
    struct inp_thread *thread;   /* This is NULL in inprof_runtime_probe too. */
    inp_blocked_stack *blocked;  /* This is NULL unless another thread takes the capture. */
    inp_name_log *names;
    inprof_name oldest_name; /* Names before this one are stale. */
    const void *context;     /* This is the signal's context, or NULL. */
    uintptr_t pc;            /* This is the interrupted instruction. */
    inprof_range stack;      /* This part of the stack can be read. */
    char *scratch;
    inp_frame *
        frames; /* This has room for `max_depth`, a stack copy's handle and an inp_extra_amounts. */
    uint32_t max_depth;
    struct inp_entry_marker *entry_markers; /* This is NULL unless the stack is to be copied. */
    uint32_t entry_marker_count;

    size_t depth; /* This counts the frames handed over, whether or not they were kept. */
    inp_name_ref tags;
    int64_t since;     /* An await began then, in microseconds since the Unix epoch. Otherwise 0. */
    uint32_t tags_key; /* This is the key of the tags' account, or 0 if none is wanted. */
    bool out_of_names; /* The name log had no room, so the sample is lost. */
    bool is_finished;  /* inp_capture_finish has run on these frames, and is not to run again. */
    unsigned queue;    /* This is 0, or one more than the queue that the sample is deferred to. */
};

#endif
