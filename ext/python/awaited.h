/* Tells what a suspended awaitable is waiting for. It runs no Python code, makes no object and
 * raises nothing. All references are borrowed. Context: with an attached thread state. */
#ifndef INP_PYTHON_AWAITED_H
#define INP_PYTHON_AWAITED_H

#include "binding.h"

/* This is the kind of something that can be awaited. */
typedef enum inp_awaitable {
    INP_AWAITABLE_INTERPRETED, /* a coroutine or generator that has a frame */
    INP_AWAITABLE_COMPILED,    /* one of Cython's, which has a name but no frame */
    INP_AWAITABLE_WRAPPER,     /* what `async for`, `anext` and `__await__` put in between */
    INP_AWAITABLE_FUTURE,      /* a chain ends there */
    INP_AWAITABLE_OTHER
} inp_awaitable;

/* Returns the kind of an object. */
inp_awaitable inp_awaitable_kind(PyObject *object);

/* Returns what an object of that kind awaits, or NULL. For INP_AWAITABLE_OTHER, that is the only
 * suspended awaitable that the object holds. */
PyObject *inp_awaited_by(PyObject *object, inp_awaitable kind);

/* Says whether an interpreted awaitable is suspended in a way that may be a wait. */
bool inp_is_amid_await(PyObject *object);

/* Gives an attribute that the object's type defines in C. NULL if it has none, or that is None. */
PyObject *inp_native_attribute(PyObject *object, const char *name);

/* Gives the code object that describes a compiled awaitable, or NULL. */
PyCodeObject *inp_compiled_code_of(PyObject *object);

#endif
