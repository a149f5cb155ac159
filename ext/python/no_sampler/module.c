/* inprof._native for a build without the sampler. inprof._unsupported supplies the other half. */
#include "reading/reading.h"

static int fill_module(PyObject *module) {
    if (!inp_reading_add(module)) return -1;
    PyObject *stand_in = PyImport_ImportModule("inprof._unsupported");
    PyObject *done = stand_in ? PyObject_CallMethod(stand_in, "complete", "O", module) : NULL;
    Py_XDECREF(stand_in);
    if (!done) return -1;
    Py_DECREF(done);
    return 0;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill_module},
#ifdef Py_mod_gil
                                   {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
                                   {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "inprof._native",
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
