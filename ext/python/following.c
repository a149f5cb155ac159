/* The calls by which sampling is carried through exec. */
#include "binding.h"

static PyObject *set_shims(PyObject *module, PyObject *directory) {
    (void)module;
    const char *path = PyBytes_AsString(directory);
    if (path) inprof_shims_set(path);
    return path ? Py_NewRef(Py_None) : NULL;
}

static void call_setter(const char *name, const char *value, void *setter) {
    if (!PyErr_Occurred()) Py_XDECREF(PyObject_CallFunction(setter, "yy", name, value));
}

static PyObject *update_environment(PyObject *module, PyObject *setter) {
    (void)module;
    inprof_environment_update(call_setter, setter);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *is_invited(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_should_join());
}

static PyObject *join(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    inprof_error error;
    return inprof_join(&error) ? Py_NewRef(Py_None) : inp_raise(&error);
}

static PyObject *host_guest(PyObject *module, PyObject *child_config) {
    (void)module;
    inprof_error error;
    const char *text = PyUnicode_AsUTF8(child_config);
    return !text                                 ? NULL
           : inprof_attach_session(text, &error) ? Py_NewRef(Py_None)
                                                 : inp_raise(&error);
}

bool inp_following_add(PyObject *module) {
    static PyMethodDef functions[] = {{"set_shims", set_shims, METH_O, NULL},
                                      {"update_environment", update_environment, METH_O, NULL},
                                      {"is_invited", is_invited, METH_NOARGS, NULL},
                                      {"join", join, METH_NOARGS, NULL},
                                      {"host_guest", host_guest, METH_O, NULL},
                                      {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
