/* inprof._native: the core's calls, made without the GIL wherever they may wait. */
#include "binding.h"

#include <dlfcn.h>

#include "vm/preload.h"

static const char run_capsule[] = "inprof.run";

static const PyInterpreterState *owner; /* of the hooks: the first to start */

static PyObject *has_native_frames(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_has_native_frames());
}

/* Returns whether tasks are followed. */
static PyObject *follow_mode(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return inp_vm_follow_mode() ? PyBool_FromLong(inprof_mode_is_on(INPROF_MODE_WALL)) : NULL;
}

static bool ask_preloaded(inp_preload_request request) {
    inp_preload_entry *entry = (inp_preload_entry *)dlsym(RTLD_DEFAULT, INP_PRELOAD_ENTRY_NAME);
    return entry && entry(request);
}

static PyObject *is_preloaded(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(ask_preloaded(INP_PRELOAD_IS_AT_WORK));
}

/* The package's lock keeps two threads from being in here at once. */
static PyObject *attach(PyObject *module, PyObject *hooks) {
    (void)module;
    PyObject *thread, *id, *outside;
    if (!PyArg_ParseTuple(hooks, "OOO", &thread, &id, &outside)) return NULL;
    /* From 3.12 the state that the handler finds follows the thread into a sub-interpreter. */
    if (!owner && PyGILState_GetThisThreadState() != PyThreadState_Get())
        return inp_raise(&(inprof_error){
            .message = "Python 3.11 hides the stack of a thread that has entered a sub-interpreter "
                       "from another. Start inprof in the main interpreter, or use Python 3.12"});
    if (!owner) owner = PyInterpreterState_Get();
    if (!inp_vm.before_thread)
        inp_vm = (inp_vm_hooks){Py_NewRef(thread), Py_NewRef(id), Py_NewRef(outside),
                                inp_tasks_follow, inp_tasks_flush};
    if (!inp_vm_set_up()) return PyErr_Occurred() ? NULL : inp_raise_unsupported(inp_vm_refusal);
    ask_preloaded(INP_PRELOAD_GIVE_WAY);
    Py_RETURN_NONE;
}

static PyObject *wants_threads(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_wants_threads());
}

static PyObject *begin_with(const inprof_option *options, size_t count, const inprof_tags *tags,
                            bool is_run) {
    inprof_error error;
    PyThreadState *state = PyEval_SaveThread();
    inprof_run *run = is_run ? inprof_run_begin(options, count, tags, &error) : NULL;
    bool begun = is_run ? run != NULL : inprof_start(options, count, tags, &error);
    PyEval_RestoreThread(state);
    if (!begun) return inp_raise(&error);
    return run ? PyCapsule_New(run, run_capsule, NULL) : Py_NewRef(Py_None);
}

/* Takes the options as a flat tuple of names and values, the tags or None, and whether it is for a
 * block, in which case it returns what `end` takes. */
static PyObject *begin(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *flat, *mapping, *result = NULL;
    int is_run;
    if (!PyArg_ParseTuple(arguments, "O!Op", &PyTuple_Type, &flat, &mapping, &is_run)) return NULL;
    size_t count;
    inprof_tags *tags = mapping == Py_None ? NULL : inp_tags_from(mapping, NULL, NULL);
    inprof_option *options = mapping == Py_None || tags ? inp_options_of(flat, &count) : NULL;
    if (options) result = begin_with(options, count, tags, is_run);
    PyMem_Free(options);
    inprof_tags_release(tags);
    return result;
}

/* Whether Ctrl-C is what a block is being left by, or what has ended the program. */
static void note_interrupt(PyObject *exception) {
    if (exception && PyErr_GivenExceptionMatches(exception, PyExc_KeyboardInterrupt))
        inprof_note_interrupt();
}

/* Stops, or with a capsule from `begin`, ends that block. */
static PyObject *end(PyObject *module, PyObject *capsule) {
    (void)module;
    inprof_run *run = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, run_capsule);
    if (capsule != Py_None && (!run || PyCapsule_SetName(capsule, "spent") != 0)) return NULL;
    inprof_profile *profile;
    inprof_error error;
    PyObject *handled = PyErr_GetHandledException();
    if (!run || inprof_run_will_stop(run)) note_interrupt(handled);
    Py_XDECREF(handled);
    inp_tasks_flush();
    PyThreadState *state = PyEval_SaveThread();
    bool ended = run ? inprof_run_end(run, &profile, &error) : inprof_stop(&profile, &error);
    PyEval_RestoreThread(state);
    return ended ? inp_profile_wrap(profile) : inp_raise(&error);
}

static PyObject *snapshot(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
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

static void complete_output(void) {
    inprof_before_exit(false);
}

/* Exit hooks that run after this one may still wait for children, as multiprocessing's does. A
 * sub-interpreter that has only imported inprof runs it too, and ends nothing. */
static PyObject *before_exit(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    const PyInterpreterState *ending = PyInterpreterState_Get();
    if (ending != PyInterpreterState_Main() && ending != owner) Py_RETURN_NONE;
    note_interrupt(PySys_GetObject("last_value"));
    inp_tasks_flush();
    inprof_before_teardown();
    if (Py_AtExit(complete_output) != 0) complete_output();
    return inp_vm_follow_mode() ? Py_NewRef(Py_None) : NULL;
}

static int fill_module(PyObject *module) {
    inp_loads_follow();
    bool filled = inp_reading_add(module) && inp_tags_add(module) && inp_following_add(module) &&
                  inp_carrying_add(module);
    return filled ? 0 : -1;
}

static PyMethodDef functions[] = {
    {"has_native_frames", has_native_frames, METH_NOARGS, NULL},
    {"follow_mode", follow_mode, METH_NOARGS, NULL},
    {"adopt_task", inp_tasks_adopt, METH_VARARGS, NULL},
    {"note_step", inp_tasks_note_step, METH_O, NULL},
    {"is_preloaded", is_preloaded, METH_NOARGS, NULL},
    {"wants_threads", wants_threads, METH_NOARGS, NULL},
    {"attach", attach, METH_VARARGS, NULL},
    {"begin", begin, METH_VARARGS, NULL},
    {"end", end, METH_O, NULL},
    {"snapshot", snapshot, METH_NOARGS, NULL},
    {"name_thread", name_thread, METH_VARARGS, NULL},
    {"before_exit", before_exit, METH_NOARGS, NULL},
    {"running", running, METH_NOARGS, "running()\n--\n\nWhether this process is being sampled."},
    {"stats", stats, METH_NOARGS,
     "stats()\n--\n\nThis process's figures for the sampling under way, or else for the last."},
    {"forget_process_tags", inp_forget_process_tags, METH_NOARGS, NULL},
    {"current_tags", inp_current_tags, METH_NOARGS,
     "current_tags()\n--\n\nThe tags of the blocks that the calling task is in."},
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
