/* inprof._native: the module, and its calls that change no state. */
#include "binding.h"

static PyObject *has_native_frames(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_has_native_frames());
}

static PyObject *has_wall_mode(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_mode_is_on(INPROF_MODE_WALL));
}

static PyObject *set_shims(PyObject *module, PyObject *directory) {
    (void)module;
    const char *path = PyBytes_AsString(directory);
    if (path) inprof_shims_set(path);
    return path ? Py_NewRef(Py_None) : NULL;
}

static PyObject *wants_threads(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_wants_threads());
}

static PyObject *snapshot(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    if (!inp_require_stack(INP_STACK_TO_END)) return NULL;
    inprof_error error;
    inp_tasks_flush();
    PyThreadState *state = PyEval_SaveThread();
    inprof_profile *profile = inprof_snapshot(0, &error);
    PyEval_RestoreThread(state);
    return profile ? inp_profile_wrap(profile) : inp_raise(&error);
}

static PyObject *running(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_running());
}

static PyObject *stats(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    if (!inp_require_stack(INP_STACK_TO_END)) return NULL;
    PyObject *dict = PyDict_New();
    inprof_stats(inp_add_stat, &dict);
    return dict;
}

/* Takes the thread's `ident` too: under gevent, a Thread may be a greenlet, which names nothing. */
static PyObject *name_thread(PyObject *module, PyObject *arguments) {
    (void)module;
    unsigned long handle;
    long long id;
    const char *name;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "kLy#", &handle, &id, &name, &size)) return NULL;
    bool is_caller = handle == PyThread_get_thread_ident();
    if (is_caller || id != (long long)PyThread_get_thread_native_id())
        inprof_thread_name(is_caller ? 0 : id, (inprof_text){name, (size_t)size});
    Py_RETURN_NONE;
}

static int fill_module(PyObject *module) {
    inp_loads_follow();
    bool filled = inp_vm_compile_programs() && inp_reading_add(module) && inp_tags_add(module) &&
                  inp_turns_add(module) && inp_sampling_add(module) && inp_run_add(module) &&
                  inp_carrying_add(module);
    return filled ? 0 : -1;
}

static PyMethodDef functions[] = {
    {"has_native_frames", has_native_frames, METH_NOARGS, NULL},
    {"has_wall_mode", has_wall_mode, METH_NOARGS, NULL},
    {"set_shims", set_shims, METH_O, NULL},
    {"adopt_task", inp_tasks_adopt, METH_VARARGS, NULL},
    {"note_step", inp_tasks_note_step, METH_O, NULL},
    {"wants_threads", wants_threads, METH_NOARGS, NULL},
    {"snapshot", snapshot, METH_NOARGS, NULL},
    {"name_thread", name_thread, METH_VARARGS, NULL},
    {"running", running, METH_NOARGS, "running()\n--\n\nWhether this process is being sampled."},
    {"stats", stats, METH_NOARGS,
     "stats()\n--\n\nThis process's figures for the sampling under way, or else for the last."},
    {0}};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill_module},
#ifdef Py_mod_gil
                                   {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
                                   {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "inprof._native",
                                 .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
