/* Turns the core's errors, text and figures into Python's. */
#include "reading/reading.h"

static PyObject *base_error, *usage_error;

bool inp_errors_add(PyObject *module) {
    if (!base_error)
        base_error = PyErr_NewExceptionWithDoc(
            "inprof.Error", "The base of inprof's own exceptions.", PyExc_Exception, NULL);
    if (base_error && !usage_error) {
        PyObject *bases = PyTuple_Pack(2, base_error, PyExc_ValueError);
        if (bases)
            usage_error = PyErr_NewExceptionWithDoc(
                "inprof.UsageError", "An option, a tag key or a suffix that is not allowed.", bases,
                NULL);
        Py_XDECREF(bases);
    }
    return usage_error && PyModule_AddObjectRef(module, "Error", base_error) == 0 &&
           PyModule_AddObjectRef(module, "UsageError", usage_error) == 0;
}

PyObject *inp_raise(const inprof_error *error) {
    if (error->kind == INPROF_NO_MEMORY) return PyErr_NoMemory();
    PyErr_SetString(error->kind == INPROF_BAD_ARGUMENT ? usage_error : base_error, error->message);
    return NULL;
}

PyObject *inp_raise_unsupported(const char *cause) {
    return PyErr_Format(base_error,
                        "inprof %s cannot read the stacks of this interpreter: %s. Install a newer "
                        "inprof, or use a standard build of CPython 3.11 to 3.15 or 3.14t",
                        INPROF_VERSION, cause);
}

PyObject *inp_to_str(inprof_text text) {
    return PyUnicode_DecodeUTF8(text.size ? text.data : "", (Py_ssize_t)text.size, "replace");
}

PyObject *inp_to_dict(const inprof_tag *tags, size_t count) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < count; i++) {
        PyObject *key = inp_to_str(tags[i].key), *value = key ? inp_to_str(tags[i].value) : NULL;
        if (!value || PyDict_SetItem(dict, key, value) != 0) Py_CLEAR(dict);
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return dict;
}

bool inp_dict_put(PyObject *dict, const char *key, PyObject *value) {
    bool put = value && PyDict_SetItemString(dict, key, value) == 0;
    Py_XDECREF(value);
    return put;
}

static PyObject *value_of(const inprof_stat *stat) {
    if (stat->type == INPROF_STAT_COUNT) return PyLong_FromUnsignedLongLong(stat->count);
    if (stat->type == INPROF_STAT_REAL) return PyFloat_FromDouble(stat->real);
    return stat->text ? inp_to_str((inprof_text){stat->text, strlen(stat->text)})
                      : Py_NewRef(Py_None);
}

void inp_add_stat(const inprof_stat *stat, void *context) {
    PyObject **stats = context, *group = *stats;
    if (!group) return;
    if (stat->group) {
        group = PyDict_GetItemString(*stats, stat->group);
        if (!group && inp_dict_put(*stats, stat->group, PyDict_New()))
            group = PyDict_GetItemString(*stats, stat->group);
    }
    if (!group || !inp_dict_put(group, stat->name, value_of(stat))) Py_CLEAR(*stats);
}

inprof_option *inp_options_of(PyObject *flat, size_t *count) {
    *count = (size_t)PyTuple_GET_SIZE(flat) / 2;
    inprof_option *options = PyMem_Calloc(*count + 1, sizeof *options);
    if (!options) PyErr_NoMemory();
    for (size_t i = 0; options && i < 2 * *count; i++) {
        PyObject *item = PyTuple_GET_ITEM(flat, i);
        const char **field = i % 2 ? &options[i / 2].value : &options[i / 2].name;
        if (item == Py_None || (*field = PyBytes_AsString(item))) continue;
        PyMem_Free(options);
        return NULL;
    }
    return options;
}
