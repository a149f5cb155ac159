/* All that the handler knows of the interpreter. Nothing in this folder includes Python.h: objects
 * are addresses, read through the table of offsets.
 * Context: filled in before the first start; read in the signal handler. */
#ifndef INP_PYTHON_CAPTURE_INTERPRETER_H
#define INP_PYTHON_CAPTURE_INTERPRETER_H

#include <pthread.h>
#include <stdatomic.h>

#include "capture/copies.h"
#include "layout.h"

/* These are the globals that tell a frame's name. */
#define INP_GLOBALS(ROW)                                                                           \
    ROW(NAME, "__name__")                                                                          \
    ROW(LOADER, "__loader__")                                                                      \
    ROW(JINJA_IMPORT, "TemplateReference")                                                         \
    ROW(JINJA_NAME, "name")                                                                        \
    ROW(JINJA_ROOT, "root")                                                                        \
    ROW(JINJA_LINES, "debug_info")                                                                 \
    ROW(MAKO_NAME, "_template_uri") ROW(MAKO_FILE, "_template_filename")

/* This makes an enumerator of each row. */
#define INP_GLOBAL_NUMBER(name, key) INP_GLOBAL_##name,
enum { INP_GLOBALS(INP_GLOBAL_NUMBER) INP_GLOBAL_COUNT };

/* The interpreter calls the JIT's code from this many places at most. */
enum { INP_MOST_JIT_CALLS = 4 };

/* This is how 3.13's interpreter calls the code of its JIT. */
typedef struct inp_jit_calls {
    bool is_on;
    size_t depth; /* of the return address below an entry into the interpreter, or 0 if unknown */
    uintptr_t return_addresses[INP_MOST_JIT_CALLS];
} inp_jit_calls;

/* This describes the running CPython. */
typedef struct inp_interpreter {
    inp_layout layout;
    uintptr_t code_type;
    uintptr_t text_type;
    uintptr_t function_type;
    uintptr_t none;
    uintptr_t global_keys[INP_GLOBAL_COUNT]; /* interned */
    inp_jit_calls jit_calls;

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

    /* This range is greenlet's code, once that is in use. The end is stored last. */
    _Atomic uintptr_t greenlet_start;
    _Atomic uintptr_t greenlet_end;

    /* This is the state of the thread that is collecting garbage, or 0. */
    _Atomic uintptr_t collector;
    /* This was that thread's frame when the collection began. */
    _Atomic uintptr_t collector_frame;
} inp_interpreter;

/* This is the one description. */
extern inp_interpreter inp_python;

/* This is the runtime's `capture`, and its `capture_allocation`. */
bool inp_python_capture(inprof_capture *capture);

/* This is the runtime's `capture_blocked`. A thread's token is its state. */
bool inp_python_capture_blocked(inprof_capture *capture);

#endif
