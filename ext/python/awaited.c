#include "awaited.h"

#include <structmember.h>

/* A coroutine, a generator and an asynchronous generator each have their own names for these. */
static const struct {
    const char *awaited, *code;
} attributes[] = {{"cr_await", "cr_code"}, {"gi_yieldfrom", "gi_code"}, {"ag_await", "ag_code"}};

enum { FAMILIES = sizeof attributes / sizeof *attributes };

static const PyGetSetDef *getter_named(const PyTypeObject *type, const char *name) {
    for (const PyGetSetDef *each = type->tp_getset; each && each->name; each++)
        if (each->get && strcmp(each->name, name) == 0) return each;
    return NULL;
}

static const PyMemberDef *member_named(const PyTypeObject *type, const char *name) {
    for (const PyMemberDef *each = type->tp_members; each && each->name; each++)
        if (each->type == T_OBJECT && strcmp(each->name, name) == 0) return each;
    return NULL;
}

/* The getters that are asked for here give what the object keeps, and cannot fail. */
PyObject *inp_native_attribute(PyObject *object, const char *name) {
    const PyGetSetDef *getter = getter_named(Py_TYPE(object), name);
    const PyMemberDef *member = getter ? NULL : member_named(Py_TYPE(object), name);
    PyObject *value = member ? *(PyObject **)(void *)((char *)object + member->offset) : NULL;
    if (getter) {
        value = getter->get(object, getter->closure);
        Py_XDECREF(value);
    }
    return value == Py_None ? NULL : value;
}

bool inp_is_suspended(PyObject *coroutine) {
    return PyCoro_CheckExact(coroutine) &&
           inp_native_attribute(coroutine, "cr_suspended") == Py_True;
}

/* An asynchronous generator is also suspended at a `yield`, where it waits for nothing. */
bool inp_is_amid_await(PyObject *object) {
    if (PyAsyncGen_CheckExact(object)) return inp_native_attribute(object, "ag_await") != NULL;
    return inp_is_suspended(object) || inp_native_attribute(object, "gi_suspended") == Py_True;
}

/* Cython puts its version before the names of its types. */
static bool is_named(const PyTypeObject *type, const char *name) {
    const char *own = type->tp_name, *dot = strrchr(own, '.');
    if (dot && strncmp(own, "_cython_", strlen("_cython_")) == 0) own = dot + 1;
    return strcmp(own, name) == 0;
}

/* A class of the program's own may have any name, but it can always be derived from. */
static bool is_final(const PyTypeObject *type) {
    return !(type->tp_flags & Py_TPFLAGS_BASETYPE);
}

static bool is_wrapper(const PyTypeObject *type) {
    return is_final(type) && type->tp_traverse &&
           (is_named(type, "async_generator_asend") || is_named(type, "async_generator_athrow") ||
            is_named(type, "coroutine_wrapper") || is_named(type, "anext_awaitable"));
}

static bool is_future(const PyTypeObject *type) {
    for (; type; type = type->tp_base)
        if (is_named(type, "_asyncio.FutureIter") || is_named(type, "_asyncio.Future")) return true;
    return false;
}

/* Gives Trees for a type that is none of Cython's coroutines and generators. */
static size_t compiled_tree(const PyTypeObject *type) {
    if (!is_final(type)) return FAMILIES;
    if (is_named(type, "coroutine") || is_named(type, "iterable_coroutine")) return 0;
    return is_named(type, "generator") ? 1 : is_named(type, "async_generator") ? 2 : FAMILIES;
}

inp_awaitable inp_awaitable_kind(PyObject *object) {
    const PyTypeObject *type = Py_TYPE(object);
    if (PyCoro_CheckExact(object) || PyGen_CheckExact(object) || PyAsyncGen_CheckExact(object))
        return INP_AWAITABLE_INTERPRETED;
    if (is_future(type)) return INP_AWAITABLE_FUTURE;
    if (is_wrapper(type)) return INP_AWAITABLE_WRAPPER;
    return compiled_tree(type) < FAMILIES ? INP_AWAITABLE_COMPILED : INP_AWAITABLE_OTHER;
}

PyCodeObject *inp_compiled_code_of(PyObject *object) {
    size_t tree = compiled_tree(Py_TYPE(object));
    PyObject *code = tree < FAMILIES ? inp_native_attribute(object, attributes[tree].code) : NULL;
    return code && PyCode_Check(code) ? (PyCodeObject *)code : NULL;
}

static int keep_first(PyObject *object, void *first) {
    if (PyType_Check(object)) return 0;
    *(PyObject **)first = object;
    return 1;
}

/* The search of an iterator's attributes for what it passes its steps on to. */
typedef struct search {
    PyObject *found;
    size_t looks_left;
    bool is_in_dict;
} search;

static bool may_be_driven(PyObject *object) {
    if (PyCoro_CheckExact(object) || PyGen_CheckExact(object)) return inp_is_amid_await(object);
    inp_awaitable kind = inp_awaitable_kind(object);
    if (kind == INP_AWAITABLE_OTHER)
        return PyIter_Check(object) && Py_TYPE(object)->tp_as_async &&
               Py_TYPE(object)->tp_as_async->am_await;
    return kind != INP_AWAITABLE_INTERPRETED &&
           (kind != INP_AWAITABLE_FUTURE || is_named(Py_TYPE(object), "_asyncio.FutureIter"));
}

/* Without the GIL, another thread that has a reference could free what the object holds. */
static bool may_traverse(PyObject *object) {
#ifdef Py_GIL_DISABLED
    if (!_Py_IsOwnedByCurrentThread(object) || _Py_atomic_load_ssize(&object->ob_ref_shared) != 0)
        return false;
#endif
    return PyObject_IS_GC(object) && Py_TYPE(object)->tp_traverse;
}

/* It ends the search, as failed, at a second awaitable: either could be the one. */
static int keep_only(PyObject *object, void *context) {
    search *self = context;
    if (self->looks_left-- == 0) return 1;
    if (PyDict_CheckExact(object) && !self->is_in_dict && may_traverse(object)) {
        self->is_in_dict = true;
        int outcome = Py_TYPE(object)->tp_traverse(object, keep_only, self);
        self->is_in_dict = false;
        return outcome;
    }
    if (object == self->found || !may_be_driven(object)) return 0;
    if (self->found) return 1;
    self->found = object;
    return 0;
}

PyObject *inp_awaited_by(PyObject *object, inp_awaitable kind) {
    enum { MOST_LOOKS = 128 };
    const PyTypeObject *type = Py_TYPE(object);
    size_t tree = kind == INP_AWAITABLE_COMPILED ? compiled_tree(type) : FAMILIES;
    search only = {.looks_left = MOST_LOOKS};
    switch (kind) {
    case INP_AWAITABLE_INTERPRETED:
        return inp_native_attribute(object, attributes[PyCoro_CheckExact(object)  ? 0
                                                       : PyGen_CheckExact(object) ? 1
                                                                                  : 2]
                                                .awaited);
    case INP_AWAITABLE_COMPILED:
        return tree < FAMILIES ? inp_native_attribute(object, attributes[tree].awaited) : NULL;
    case INP_AWAITABLE_WRAPPER:
        type->tp_traverse(object, keep_first, (void *)&only.found);
        return only.found;
    case INP_AWAITABLE_OTHER:
        return may_traverse(object) && type->tp_traverse(object, keep_only, &only) == 0 ? only.found
                                                                                        : NULL;
    default:
        return NULL;
    }
}
