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
static vectorcallfunc real_exec;

static PyObject *note_and_exec(PyObject *exec, PyObject *const *arguments, size_t count_and_flag,
                               PyObject *keywords) {
    if (PyVectorcall_NARGS(count_and_flag) > 0 && PyCode_Check(arguments[0]))
        note_code((PyCodeObject *)arguments[0]);
    return real_exec(exec, arguments, count_and_flag, keywords);
}

/* 3.11 has no watchers of code, and an audit hook would double the cost of `id` for good.
 * Every import calls `exec` through this slot. Its method must stay, since its hash comes from
 * that, and sandboxes keep it in sets. A hot call in Python code skips the slot, and that load is
 * not seen.
 */
static int add_hook(void) {
    PyObject *exec = PyDict_GetItemString(PyEval_GetBuiltins(), "exec");
    if (!exec || !PyCFunction_CheckExact(exec)) return -1;
    real_exec = ((PyCFunctionObject *)exec)->vectorcall;
    if (!real_exec) return -1;
    ((PyCFunctionObject *)exec)->vectorcall = note_and_exec;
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
