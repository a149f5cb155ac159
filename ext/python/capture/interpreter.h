/* All that the handler knows of the interpreter. Nothing in this folder includes Python.h: objects
 * are addresses, read through the table of offsets.
 * Context: filled in before the first start; read in the signal handler. */
#ifndef INP_PYTHON_CAPTURE_INTERPRETER_H
#define INP_PYTHON_CAPTURE_INTERPRETER_H

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "inprof/runtime.h"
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
} inp_interpreter;

extern inp_interpreter inp_python;

bool inp_python_capture(inprof_capture *capture);

/* Plain reads, for addresses that are known to be good. */
static inline uintptr_t inp_word_at(uintptr_t base, size_t offset) {
    uintptr_t word;
    memcpy(&word, (const char *)base + offset, sizeof word);
    return word;
}

static inline int32_t inp_int_at(uintptr_t base, size_t offset) {
    int32_t number;
    memcpy(&number, (const char *)base + offset, sizeof number);
    return number;
}

static inline uint8_t inp_byte_at(uintptr_t base, size_t offset) {
    return ((const uint8_t *)base)[offset];
}

#endif
