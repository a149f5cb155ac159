/* The tagged tasks that are suspended, by their outermost coroutine. The table holds no reference
 * to that. Context: with the main interpreter's thread state attached, and under the lock of
 * tasks.c. */
#ifndef INP_PYTHON_SUSPENDED_H
#define INP_PYTHON_SUSPENDED_H

#include "binding.h"

/* This is one suspended task. */
typedef struct inp_suspension {
    PyObject *coroutine; /* NULL in an empty slot */
    inprof_tags *tags;   /* a reference */
    uint64_t since;
    int64_t thread_id;
} inp_suspension;

/* This is the table, which is empty when it is zeroed. */
typedef struct inp_suspended {
    inp_suspension *slots;
    size_t capacity;
    _Atomic size_t count;
} inp_suspended;

/* Adds a task. It returns false if the coroutine is there already, or memory ran out. */
bool inp_suspended_add(inp_suspended *table, inp_suspension entry);

/* Takes a coroutine's entry out and gives it, or returns false. */
bool inp_suspended_take(inp_suspended *table, const PyObject *coroutine, inp_suspension *entry);

/* Empties the table, and releases its tags. */
void inp_suspended_clear(inp_suspended *table);

#endif
