/* Tells an exception that interrupts a call from one that the call itself causes. */
#include "vm/internal.h"

/* No type tells them apart, since a signal's handler may raise any. But a failure comes again. */
PyObject *inp_vm_try(PyObject *(*call)(PyObject *argument), PyObject *argument) {
    PyObject *result = call(argument), *type, *error, *traceback;
    if (result) return result;
    bool is_error = PyErr_ExceptionMatches(PyExc_Exception);
    PyErr_Fetch(&type, &error, &traceback);
    result = call(argument);
    bool is_failure = !result && is_error && PyErr_ExceptionMatches(type);
    bool is_interrupted_again = !result && !PyErr_ExceptionMatches(PyExc_Exception);
    if (!is_interrupted_again) PyErr_Clear();
    Py_DecRef(result);
    if (is_failure || is_interrupted_again) {
        Py_DecRef(type);
        Py_DecRef(error);
        Py_DecRef(traceback);
    } else {
        PyErr_Restore(type, error, traceback);
    }
    return NULL;
}

bool inp_vm_call_hook(PyObject *hook) {
    PyObject *result = inp_vm_try(PyObject_CallNoArgs, hook);
    Py_DecRef(result);
    return !PyErr_Occurred();
}
