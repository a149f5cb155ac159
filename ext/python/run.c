/* The base of inprof.run. No Python code runs between `with` and these methods, so nothing can
 * interrupt a block's end before it has begun. */
#include "mutex.h"
#include "sampling.h"

#include <structmember.h>

/* This is one entry into the block that has yet to end. */
typedef struct entry {
    struct entry *outer;
    inprof_run *run;
    PyObject *profile;
} entry;

typedef struct run_object {
    PyObject_HEAD
    inp_mutex mutex;
    entry *innermost;
    bool is_unused;        /* It has been made, and neither entered nor called. */
    bool has_just_entered; /* The last call of __enter__ succeeded. */
} run_object;

static void free_entry(entry *self) {
    if (self) Py_XDECREF(self->profile);
    PyMem_Free(self);
}

static entry *take_innermost(run_object *self) {
    inp_mutex_lock(&self->mutex);
    entry *taken = self->innermost;
    if (taken) self->innermost = taken->outer;
    inp_mutex_unlock(&self->mutex);
    return taken;
}

static PyObject *enter(PyObject *object) {
    run_object *self = (run_object *)object;
    self->is_unused = self->has_just_entered = false;
    if (!inp_require_stack(INP_STACK_TO_BEGIN)) return NULL;
    entry *made = PyMem_Calloc(1, sizeof *made);
    if (made) made->profile = inp_empty_profile();
    PyObject *request = !made           ? PyErr_NoMemory()
                        : made->profile ? PyObject_CallMethod(object, "_prepare", NULL)
                                        : NULL;
    bool has_begun = request && inp_sampling_begin(request, &made->run);
    Py_XDECREF(request);
    self->has_just_entered = has_begun;
    if (!has_begun) {
        free_entry(made);
        return NULL;
    }
    PyObject *profile = Py_NewRef(made->profile);
    inp_mutex_lock(&self->mutex);
    made->outer = self->innermost;
    self->innermost = made;
    inp_mutex_unlock(&self->mutex);
    return profile;
}

static PyObject *leave(PyObject *object) {
    entry *taken = take_innermost((run_object *)object);
    if (!taken) return inp_raise(&(inprof_error){.message = "this run has not been entered"});
    bool is_done = inp_sampling_end(taken->run, taken->profile);
    free_entry(taken);
    return is_done ? Py_NewRef(Py_None) : NULL;
}

static void undo_enter(PyObject *object) {
    run_object *self = (run_object *)object;
    entry *taken = self->has_just_entered ? take_innermost(self) : NULL;
    if (taken) inp_sampling_abandon(taken->run);
    free_entry(taken);
}

/* As a method in Python, this would swallow the exception of any signal that was pending. */
static void warn_if_unused(PyObject *self) {
    if (!((run_object *)self)->is_unused || inp_is_exiting() || PyErr_Occurred()) return;
    if (PyErr_WarnEx(PyExc_RuntimeWarning,
                     "inprof.run() was never entered, so profiled nothing: use `with`, or `start`",
                     1) != 0)
        PyErr_WriteUnraisable(self);
}

/* A block that was entered by hand and never left lasts until the sampling is stopped. */
static void dealloc(PyObject *object) {
    for (entry *taken; (taken = take_innermost((run_object *)object));)
        free_entry(taken);
    Py_TYPE(object)->tp_free(object);
}

static PyMemberDef members[] = {{"_is_unused", T_BOOL, offsetof(run_object, is_unused), 0, NULL},
                                {0}};

static PyTypeObject run_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                .tp_name = "inprof._native.Run",
                                .tp_basicsize = sizeof(run_object),
                                .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                .tp_new = PyType_GenericNew,
                                .tp_finalize = warn_if_unused,
                                .tp_dealloc = dealloc,
                                .tp_members = members};

bool inp_run_add(PyObject *module) {
    static const inp_with_methods with = {&run_type, enter, leave, undo_enter};
    return PyModule_AddType(module, &run_type) == 0 && inp_with_methods_add(&with);
}
