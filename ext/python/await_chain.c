/* Reads what a suspended coroutine awaits, and what that awaits in turn. It runs no Python code. */
#include "binding.h"

#include "capture/walk.h"

static PyObject *cr_await, *gi_yieldfrom, *ag_await, *cr_suspended;

bool inp_await_chain_prepare(void) {
    if (cr_suspended) return true;
    cr_await = PyUnicode_InternFromString("cr_await");
    gi_yieldfrom = cr_await ? PyUnicode_InternFromString("gi_yieldfrom") : NULL;
    ag_await = gi_yieldfrom ? PyUnicode_InternFromString("ag_await") : NULL;
    cr_suspended = ag_await ? PyUnicode_InternFromString("cr_suspended") : NULL;
    return cr_suspended != NULL;
}

/* Borrowed: the object keeps it. These getters cannot fail. */
static PyObject *attribute_of(PyObject *object, PyObject *name) {
    PyObject *value = PyObject_GetAttr(object, name);
    Py_XDECREF(value);
    return value;
}

bool inp_is_suspended(PyObject *coroutine) {
    return PyCoro_CheckExact(coroutine) && attribute_of(coroutine, cr_suspended) == Py_True;
}

/* NULL unless the object has a frame. */
static PyObject *link_name(PyObject *object) {
    return PyCoro_CheckExact(object)       ? cr_await
           : PyGen_CheckExact(object)      ? gi_yieldfrom
           : PyAsyncGen_CheckExact(object) ? ag_await
                                           : NULL;
}

static int keep_first(PyObject *object, void *first) {
    *(PyObject **)first = object;
    return 1;
}

/* `async for` and `__await__` put an object in between, which has no attribute for what it wraps.
 */
static PyObject *awaited_by(PyObject *object) {
    PyObject *awaited = attribute_of(object, link_name(object));
    if (!awaited || link_name(awaited)) return awaited;
    const PyTypeObject *type = Py_TYPE(awaited);
    PyObject *wrapped = NULL;
    if (!(type->tp_flags & Py_TPFLAGS_HEAPTYPE) &&
        (strncmp(type->tp_name, "async_generator_a", strlen("async_generator_a")) == 0 ||
         strcmp(type->tp_name, "coroutine_wrapper") == 0))
        type->tp_traverse(awaited, keep_first, (void *)&wrapped);
    return wrapped && link_name(wrapped) ? wrapped : NULL;
}

bool inp_await_chain_capture(inprof_capture *capture, PyObject *coroutine) {
    enum { MOST_LINKS = 1 << 16 };
    size_t count = 0, filled = 0;
    for (PyObject *link = coroutine; link && count < MOST_LINKS; link = awaited_by(link))
        count++;
    PyObject **chain = (PyObject **)malloc(count * sizeof *chain + 1);
    for (PyObject *link = coroutine; chain && link && filled < count; link = awaited_by(link))
        chain[filled++] = link;
    bool whole = chain != NULL;
    while (whole && filled > 0)
        whole = inp_walk_suspended(capture, (uintptr_t)chain[--filled]);
    free((void *)chain);
    return whole;
}
