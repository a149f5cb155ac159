/* Tells the core of each file that is loaded, so that it knows which revision runs. */
#include "binding.h"

static void note_code(PyCodeObject *code) {
    PyObject *file = code->co_filename;
    if (PyUnicode_CompareWithASCIIString(code->co_name, "<module>") != 0 || PyErr_Occurred() ||
        PyUnicode_GET_LENGTH(file) == 0 || PyUnicode_READ_CHAR(file, 0) == '<')
        return;
    PyObject *name = PyUnicode_AsEncodedString(file, "utf-8", "surrogateescape");
    PyObject *path = name ? PyUnicode_EncodeFSDefault(file) : NULL;
    if (path)
        inprof_source_loaded((inprof_text){PyBytes_AS_STRING(name), (size_t)PyBytes_GET_SIZE(name)},
                             PyBytes_AS_STRING(path));
    Py_XDECREF(name);
    Py_XDECREF(path);
    PyErr_Clear();
}

#if PY_VERSION_HEX >= 0x030C0000
static int on_code_event(PyCodeEvent event, PyCodeObject *code) {
    if (event == PY_CODE_EVENT_CREATE) note_code(code);
    return 0;
}

static int add_hook(void) {
    return PyCode_AddWatcher(on_code_event);
}
#else
static _PyCFunctionFastWithKeywords real_exec;

static PyObject *note_and_exec(PyObject *module, PyObject *const *arguments, Py_ssize_t count,
                               PyObject *keywords) {
    if (count > 0 && PyCode_Check(arguments[0])) note_code((PyCodeObject *)arguments[0]);
    return real_exec(module, arguments, count, keywords);
}

/* 3.11 has no watchers of code, and an audit hook would double the cost of `id` for good. Every
 * import goes through `exec`, which stays the same object and adds no frame. */
static int add_hook(void) {
    static PyMethodDef definition;
    PyObject *exec = PyDict_GetItemString(PyEval_GetBuiltins(), "exec");
    if (!exec || !PyCFunction_CheckExact(exec) ||
        PyCFunction_GET_FLAGS(exec) != (METH_FASTCALL | METH_KEYWORDS))
        return -1;
    definition = *((PyCFunctionObject *)exec)->m_ml;
    real_exec = (_PyCFunctionFastWithKeywords)(void (*)(void))definition.ml_meth;
    definition.ml_meth = INP_METHOD(note_and_exec);
    ((PyCFunctionObject *)exec)->m_ml = &definition;
    return 0;
}
#endif

void inp_loads_follow(void) {
    static bool is_following;
    inprof_source_begin();
    if (is_following || PyInterpreterState_Get() != PyInterpreterState_Main()) return;
    is_following = true;
    /* Without a hook, files are judged by whether they have changed since the program began. */
    if (add_hook() < 0) PyErr_Clear();
}
