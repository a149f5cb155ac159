/* inprof._native.load and the command. */
#include "reading/reading.h"

/* The bytes of each item of a tuple, or NULL for None, and then a NULL. The caller frees it with
 * PyMem_Free. */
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

static PyObject *load(PyObject *module, PyObject *paths) {
    (void)module;
    char **strings = strings_of(paths);
    if (!strings) return NULL;
    inprof_error error;
    PyThreadState *state = PyEval_SaveThread();
    inprof_profile *profile =
        inprof_load((const char *const *)strings, (size_t)PyTuple_GET_SIZE(paths), &error);
    PyEval_RestoreThread(state);
    PyMem_Free(strings);
    return profile ? inp_profile_wrap(profile) : inp_raise(&error);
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
