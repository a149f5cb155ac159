/* Brings the environment in step with the sampling, without running any Python code. */
#include "vm/internal.h"

#include <stdlib.h>

/* `variables` is the dict that os.environ is made of, or NULL. */
static void set_variable(const char *name, const char *value, void *variables) {
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
    PyObject *key = variables ? PyBytes_FromString(name) : NULL;
    PyObject *bytes = key && value ? PyBytes_FromString(value) : NULL;
    if (bytes) PyDict_SetItem(variables, key, bytes);
    if (key && !value) PyDict_DelItem(variables, key);
    Py_DecRef(key);
    Py_DecRef(bytes);
    PyErr_Clear();
}

void inp_vm_update_environment(void) {
    PyObject *posix = PyDict_GetItemString(PyImport_GetModuleDict(), "posix");
    PyObject *variables = posix ? PyObject_GetAttrString(posix, "environ") : NULL;
    PyErr_Clear();
    inprof_environment_update(set_variable, variables);
    Py_DecRef(variables);
}
