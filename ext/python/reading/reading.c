/* Defines inprof._native.load and inprof._native.command. */
#include "reading/reading.h"

#include "base/spare_stack.h"

void inp_call_core(void (*work)(void *context), void *context) {
    PyThreadState *state = PyEval_SaveThread();
    inp_call_on_spare_stack(work, context);
    PyEval_RestoreThread(state);
}

/* Returns the bytes of each item of a tuple, or NULL for None, and then a NULL. The caller frees it
 * with PyMem_Free. */
static char **strings_of(PyObject *tuple) {
    Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    char **strings = PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings) PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, i);
        if (item == Py_None || PyBytes_AsStringAndSize(item, &strings[i], NULL) == 0) continue;
        PyMem_Free(strings);
        return NULL;
    }
    return strings;
}

typedef struct loading {
    char **paths;
    size_t count;
    inprof_profile *profile;
    inprof_error error;
} loading;

static void load_in_core(void *data) {
    loading *self = data;
    self->profile = inprof_load((const char *const *)self->paths, self->count, &self->error);
}

static PyObject *load(PyObject *module, PyObject *paths) {
    (void)module;
    loading work = {.paths = strings_of(paths), .count = (size_t)PyTuple_GET_SIZE(paths)};
    if (!work.paths) return NULL;
    inp_call_core(load_in_core, &work);
    PyMem_Free(work.paths);
    return work.profile ? inp_profile_wrap(work.profile) : inp_raise(&work.error);
}

static PyObject *command(PyObject *module, PyObject *arguments) {
    (void)module;
    char **strings = strings_of(arguments);
    if (!strings) return NULL;
    int status = inprof_main((int)PyTuple_GET_SIZE(arguments), strings);
    PyMem_Free(strings);
    return PyLong_FromLong(status);
}

bool inp_reading_add(PyObject *module) {
    static PyMethodDef functions[] = {
        {"load", load, METH_VARARGS, NULL}, {"command", command, METH_VARARGS, NULL}, {0}};
    return inp_errors_add(module) && inp_profile_add(module) &&
           PyModule_AddFunctions(module, functions) == 0 &&
           PyModule_AddStringConstant(module, "version", INPROF_VERSION) == 0;
}
