/* All that the handler knows of the interpreter. Nothing in this folder includes Python.h: objects
 * are addresses, read through the table of offsets.
 * Context: filled in before the first start; read in the signal handler. */
#ifndef INP_PYTHON_CAPTURE_INTERPRETER_H
#define INP_PYTHON_CAPTURE_INTERPRETER_H

#include <pthread.h>
#include <stdatomic.h>

#include "capture/copies.h"
#include "layout.h"

typedef struct inp_interpreter {
    inp_layout layout;
    uintptr_t code_type;
    uintptr_t text_type;
    uintptr_t name_key; /* the interned "__name__" */

    /* It reads one flag. Once that is set, the states of other threads may be freed. */
    int (*is_finalizing)(void);

    /* A thread's state comes from this call where that is async-signal-safe. Elsewhere it is read
     * from its thread-local, which lies `state_offset` from the thread's handle or, if that is 0,
     * at the address that the thread has left under `state_key`. */
    void *(*get_state)(void);
    intptr_t state_offset;
    pthread_key_t state_key;

    /* Tags are the value of this context variable: an object of one of two types. */
    uintptr_t tags_variable;
    int32_t tags_variable_hash;
    uintptr_t tags_types[2];
    size_t tags_offset;

    /* greenlet's code, once it is in use. The end is stored last. */
    _Atomic uintptr_t greenlet_start;
    _Atomic uintptr_t greenlet_end;

    /* The state of the thread that is collecting garbage, or 0, and its frame when it began. */
    _Atomic uintptr_t collector;
    _Atomic uintptr_t collector_frame;
} inp_interpreter;

extern inp_interpreter inp_python;

bool inp_python_capture(inprof_capture *capture);

/* The drain thread. A thread's token is its state. */
bool inp_python_capture_blocked(inprof_capture *capture);

#endif
