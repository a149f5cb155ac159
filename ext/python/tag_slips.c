/* Ways of calling inprof.tag and inprof.tag_process that would tag nothing. */
#include "binding.h"

#include <opcode.h>

bool inp_check_not_function(const PyTypeObject *kind, PyObject *mapping) {
    bool is_decorated = PyCallable_Check(mapping) || Py_IS_TYPE(mapping, &PyClassMethod_Type);
    if (!is_decorated || PyObject_HasAttrString(mapping, "items")) return true;
    PyErr_Format(PyExc_TypeError,
                 "tags must be a mapping or keywords, not %s: to decorate, write @%s(key=value)",
                 Py_TYPE(mapping)->tp_name, kind->tp_name);
    return false;
}

static bool is_at_pop_top(PyFrameObject *frame, PyCodeObject *code) {
    PyObject *instructions = PyCode_GetCode(code);
    int at = PyFrame_GetLasti(frame);
    bool is_there = instructions && at >= 0 && at < PyBytes_GET_SIZE(instructions) &&
                    (unsigned char)PyBytes_AS_STRING(instructions)[at] == POP_TOP;
    Py_XDECREF(instructions);
    return is_there;
}

static bool mentions(const PyCodeObject *code, const char *name) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(code->co_names); i++)
        if (PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(code->co_names, i), name) == 0)
            return true;
    return false;
}

/* A program may prepare tags that it never needs. So this asks for a statement that throws its
 * value away, in code that names the type. To ask at the call would slow every block down. */
static bool is_being_discarded(const PyTypeObject *kind) {
    PyFrameObject *frame = PyEval_GetFrame();
    if (!frame) return false;
    PyCodeObject *code = PyFrame_GetCode(frame);
    bool is_discarded =
        mentions(code, strchr(kind->tp_name, '.') + 1) && is_at_pop_top(frame, code);
    Py_DECREF(code);
    return is_discarded;
}

void inp_warn_if_discarded(const PyTypeObject *kind) {
    if (PyErr_Occurred()) return;
    if (is_being_discarded(kind))
        PyErr_WarnFormat(PyExc_RuntimeWarning, 1,
                         "%s(...) alone tags nothing: put `with` before it, or call its open()",
                         kind->tp_name);
    if (PyErr_Occurred()) PyErr_WriteUnraisable(NULL);
}
