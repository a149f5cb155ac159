/* Calls inprof's own Python code, which an exception may interrupt. */
#include "vm/internal.h"

/* No type tells an interruption from a failure, since another thread may raise any. But a failure
 * comes again, and after an interruption the second call completes the hook's work. */
bool inp_vm_call_hook(PyObject *hook) {
    PyObject *result = PyObject_CallNoArgs(hook), *type, *error, *traceback;
    Py_DecRef(result);
    if (result) return true;
    bool is_error = PyErr_ExceptionMatches(PyExc_Exception);
    PyErr_Fetch(&type, &error, &traceback);
    result = PyObject_CallNoArgs(hook);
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
    return is_failure;
}
