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
/* 3.11 has no watchers of code. */
static int on_audit_event(const char *event, PyObject *arguments, void *unused) {
    (void)unused;
    if (strcmp(event, "exec") == 0 && PyTuple_GET_SIZE(arguments) == 1 &&
        PyCode_Check(PyTuple_GET_ITEM(arguments, 0)))
        note_code((PyCodeObject *)PyTuple_GET_ITEM(arguments, 0));
    return 0;
}

static int add_hook(void) {
    return PySys_AddAuditHook(on_audit_event, NULL);
}
#endif

void inp_loads_follow(void) {
    static bool is_following;
    inprof_source_begin();
    if (is_following || PyInterpreterState_Get() != PyInterpreterState_Main()) return;
    is_following = true;
    /* The host may refuse the hook. Its files are then judged by their times. */
    if (add_hook() < 0) PyErr_Clear();
}
