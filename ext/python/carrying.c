/* Takes a task's tags to wherever its work is done. The wrapper is in C so that it adds no frame to
 * a traceback or a sample. Tags are held as the value of their context variable, or as None. */
#include "binding.h"

#include <structmember.h>

#include "capture/interpreter.h"
#include "live/capture/tag_set.h"
#include "spans.h"

/* A function, and the tags that it is to run under. */
typedef struct carried {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *function;
    PyObject *tags;
    bool keeps_own; /* The tags that the thread has stay beneath the carried ones. */
} carried;

/* These two are the types of the variable's values. The first is inprof.tag. */
static PyTypeObject *tags_type(int index) {
    return (PyTypeObject *)inp_python.tags_types[index];
}

/* It gives NULL for None, and for whatever else the program may have put in the variable. */
static const inprof_tags *tags_in(PyObject *held) {
    bool is_ours = Py_IS_TYPE(held, tags_type(0)) || Py_IS_TYPE(held, tags_type(1));
    return is_ours ? *(inprof_tags **)((char *)held + inp_python.tags_offset) : NULL;
}

static PyObject *held_tags(void) {
    PyObject *held = NULL;
    PyContextVar_Get((PyObject *)inp_python.tags_variable, Py_None, &held);
    return held;
}

/* The collector is paused for the reason that tags.c gives. */
static bool hold_tags(PyObject *held) {
    PyObject *before = held_tags();
    bool is_same = before == held;
    Py_XDECREF(before);
    if (!before || is_same) return is_same;
    inp_end_span();
    bool is_paused = PY_VERSION_HEX < 0x030c0000 && PyGC_Disable();
    PyObject *token = PyContextVar_Set((PyObject *)inp_python.tags_variable, held);
    if (is_paused) PyGC_Enable();
    Py_XDECREF(token);
    return token != NULL;
}

/* A removed key has an empty value, so that it goes on hiding the process's tag. */
static PyObject *dict_of(PyObject *held) {
    const inprof_tags *tags = tags_in(held);
    inprof_tag entries[INP_MAX_TAG_ENTRIES];
    size_t count = tags ? inp_tag_entries((inprof_text){tags->bytes, tags->size}, entries) : 0;
    return inp_to_dict(entries, count);
}

static bool lay_over_own(PyObject *held) {
    PyObject *dict = dict_of(held);
    PyObject *block = dict ? PyObject_CallOneArg((PyObject *)tags_type(0), dict) : NULL;
    PyObject *scope = block ? PyObject_CallMethod(block, "open", NULL) : NULL;
    Py_XDECREF(dict);
    Py_XDECREF(block);
    Py_XDECREF(scope);
    return scope != NULL;
}

/* Where memory runs out, the function runs all the same, and its outcome stands. */
static PyObject *carried_call(PyObject *object, PyObject *const *arguments, size_t count,
                              PyObject *names) {
    const carried *self = (carried *)object;
    PyObject *before = held_tags();
    if (!before) return NULL;
    if (!(self->keeps_own && tags_in(before) ? lay_over_own(self->tags) : hold_tags(self->tags)))
        PyErr_Clear();
    PyObject *result = NULL, *type, *error, *traceback;
    if (Py_EnterRecursiveCall("") == 0) {
        result = PyObject_Vectorcall(self->function, arguments, count, names);
        Py_LeaveRecursiveCall();
    }
    PyErr_Fetch(&type, &error, &traceback);
    hold_tags(before);
    Py_DECREF(before);
    PyErr_Restore(type, error, traceback);
    return result;
}

static PyObject *carried_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    PyObject *function, *tags, *keeps_own = Py_False;
    if (!PyArg_UnpackTuple(arguments, type->tp_name, 2, 3, &function, &tags, &keeps_own))
        return NULL;
    carried *self = (carried *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->vectorcall = carried_call;
    self->function = Py_NewRef(function);
    self->tags = Py_NewRef(tags);
    self->keeps_own = keeps_own == Py_True;
    return (PyObject *)self;
}

/* It never changes, so whatever closes a cycle through it can be cleared in its place. */
static int carried_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((carried *)self)->function);
    return 0;
}

static void carried_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((carried *)self)->function);
    Py_XDECREF(((carried *)self)->tags);
    Py_TYPE(self)->tp_free(self);
}

/* These four answer as the function does, for a pool that logs its jobs or looks for a callback. */
static PyObject *carried_repr(PyObject *self) {
    return PyObject_Repr(((carried *)self)->function);
}

static Py_hash_t carried_hash(PyObject *self) {
    return PyObject_Hash(((carried *)self)->function);
}

static PyObject *carried_compare(PyObject *self, PyObject *other, int operation) {
    return PyObject_RichCompare(((carried *)self)->function, other, operation);
}

static PyObject *carried_attribute(PyObject *self, PyObject *name) {
    PyObject *value = PyObject_GenericGetAttr(self, name);
    if (value || !PyErr_ExceptionMatches(PyExc_AttributeError)) return value;
    PyErr_Clear();
    return PyObject_GetAttr(((carried *)self)->function, name);
}

static PyMemberDef carried_members[] = {
    {"carried_function", T_OBJECT_EX, offsetof(carried, function), READONLY, NULL},
    {"carried_tags", T_OBJECT_EX, offsetof(carried, tags), READONLY, NULL},
    {0}};

static PyTypeObject carried_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                    .tp_name = "inprof._native.Carried",
                                    .tp_basicsize = sizeof(carried),
                                    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE |
                                                Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
                                    .tp_vectorcall_offset = offsetof(carried, vectorcall),
                                    .tp_call = PyVectorcall_Call,
                                    .tp_new = carried_new,
                                    .tp_traverse = carried_traverse,
                                    .tp_dealloc = carried_dealloc,
                                    .tp_repr = carried_repr,
                                    .tp_hash = carried_hash,
                                    .tp_richcompare = carried_compare,
                                    .tp_getattro = carried_attribute,
                                    .tp_members = carried_members};

static PyObject *get_tags(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return held_tags();
}

static PyObject *swap_tags(PyObject *module, PyObject *held) {
    (void)module;
    PyObject *before = held_tags();
    if (before && !hold_tags(held)) Py_CLEAR(before);
    return before;
}

static PyObject *list_tags(PyObject *module, PyObject *held) {
    (void)module;
    return dict_of(held);
}

/* Does `choose(argument)(argument)`, so that a hook is off the stack by the second call. */
static PyObject *call_chosen(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *choose, *argument;
    if (!PyArg_ParseTuple(arguments, "OO", &choose, &argument)) return NULL;
    PyObject *chosen = PyObject_CallOneArg(choose, argument);
    PyObject *result = chosen ? PyObject_CallOneArg(chosen, argument) : NULL;
    Py_XDECREF(chosen);
    return result;
}

/* The module is imported late, since it needs `inspect`. */
static PyObject *carry(PyObject *module, PyObject *function) {
    (void)module;
    PyObject *wrappers = PyImport_ImportModule("inprof._carry");
    PyObject *wrapper = wrappers ? PyObject_CallMethod(wrappers, "carry", "(O)", function) : NULL;
    Py_XDECREF(wrappers);
    return wrapper;
}

bool inp_carrying_add(PyObject *module) {
    static PyMethodDef functions[] = {
        {"get_tags", get_tags, METH_NOARGS, NULL},
        {"swap_tags", swap_tags, METH_O, NULL},
        {"list_tags", list_tags, METH_O, NULL},
        {"call_chosen", call_chosen, METH_VARARGS, NULL},
        {"carry", carry, METH_O,
         "carry(function, /)\n--\n\n"
         "Wrap a function so that it runs under the present tags, wherever it is called."},
        {0}};
    return PyModule_AddType(module, &carried_type) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}
