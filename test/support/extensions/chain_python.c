#include <Python.h>

#include "grind.h"

static APART PyObject *relay(PyObject *callable) {
    PyObject *result = PyObject_CallNoArgs(callable);
    sink++;
    return result;
}

static PyObject *chain_call(PyObject *module, PyObject *callable) {
    (void)module;
    PyObject *result = relay(callable);
    sink++;
    return result;
}

static PyObject *chain_spin(PyObject *module, PyObject *turns) {
    (void)module;
    grind(PyLong_AsLong(turns));
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_chain(void);
PyMODINIT_FUNC PyInit_chain(void) {
    static PyMethodDef methods[] = {
        {"call", chain_call, METH_O, NULL}, {"spin", chain_spin, METH_O, NULL}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "chain", .m_methods = methods};
    return PyModule_Create(&module);
}
