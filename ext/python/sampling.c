/* Begins and ends sampling.
 *
 * A signal's handler or another thread may raise an exception at any instruction of Python code,
 * and a handler may call back in here. So each change has the same order:
 *
 *   1. Python code prepares. It changes nothing that would have to be undone.
 *   2. C changes the core's state, and makes the hooks and the environment follow that.
 *   3. Python code does the rest. If that is interrupted, C ends what it has just begun.
 *
 * The Python code is in inprof._sampling, and its functions are called steps here. */
#include "sampling.h"

#include <dlfcn.h>

#include "mutex.h"
#include "vm/preload.h"

static const char steps_key[] = "inprof.steps";

/* This is the first interpreter to start, whose hooks are in use. */
static const PyInterpreterState *owner;

/* This is the id of the interpreter whose exit has ended the sampling, or -1. */
static _Atomic int64_t exiting = -1;

static inp_mutex follow_mutex;

/* ---- Steps ---- */

static PyObject *interpreter_dict(void) {
    return PyInterpreterState_GetDict(PyInterpreterState_Get());
}

static PyObject *set_steps(PyObject *module, PyObject *steps) {
    (void)module;
    PyObject *dict = interpreter_dict();
    if (!dict) return PyErr_NoMemory();
    return PyDict_SetItemString(dict, steps_key, steps) == 0 ? Py_NewRef(Py_None) : NULL;
}

PyObject *inp_step(const char *name) {
    PyObject *dict = interpreter_dict();
    PyObject *steps = dict ? PyDict_GetItemString(dict, steps_key) : NULL;
    if (!steps) return inp_raise(&(inprof_error){.message = "inprof has not been imported"});
    return PyObject_GetAttrString(steps, name);
}

/* Runs a step that follows a change, with `argument` unless that is NULL. It returns false if the
 * step was interrupted. The sampling does not depend on it, so its own failure does not count. */
static bool run_later_step(const char *name, PyObject *argument) {
    PyObject *step = inp_step(name);
    if (step && argument) Py_SETREF(step, PyMethod_New(step, argument));
    bool is_done = step && inp_vm_call_hook(step);
    Py_XDECREF(step);
    return is_done;
}

/* ---- Following the core's state ---- */

/* The last thread to get the mutex reads the last state. Both calls fail only for want of memory,
 * and samples come all the same. */
static void follow_state(bool with_environment) {
    inp_mutex_lock(&follow_mutex);
    if (with_environment) inp_vm_update_environment();
    if (!inp_vm_follow_mode()) PyErr_Clear();
    inp_mutex_unlock(&follow_mutex);
}

static void after_user_change(void) {
    follow_state(true);
}

static bool after_attach(void) {
    follow_state(false);
    return run_later_step("after_attach", NULL);
}

static void reset_in_child(void) {
    follow_mutex = (inp_mutex){0};
}

/* ---- Setting the interpreter up ---- */

static bool ask_preloaded(inp_preload_request request) {
    inp_preload_entry *entry = (inp_preload_entry *)dlsym(RTLD_DEFAULT, INP_PRELOAD_ENTRY_NAME);
    return entry && entry(request);
}

static PyObject *is_preloaded(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(ask_preloaded(INP_PRELOAD_IS_AT_WORK));
}

static bool set_up_alone(void) {
    /* From 3.12 the state that the handler finds follows the thread into a sub-interpreter. */
    if (!owner && PyGILState_GetThisThreadState() != PyThreadState_Get())
        return inp_raise(&(inprof_error){
            .message = "Python 3.11 hides the stack of a thread that has entered a sub-interpreter "
                       "from another. Start inprof in the main interpreter, or use Python 3.12"});
    if (!owner) {
        PyObject *before_thread = inp_step("before_thread");
        if (!before_thread) return false;
        inp_vm = (inp_vm_hooks){before_thread, after_user_change, after_attach, inp_tasks_follow,
                                inp_tasks_flush};
        owner = PyInterpreterState_Get();
    }
    if (!inp_vm_set_up()) return !PyErr_Occurred() && inp_raise_unsupported(inp_vm_refusal);
    ask_preloaded(INP_PRELOAD_GIVE_WAY);
    return true;
}

bool inp_is_exiting(void) {
    return exiting == PyInterpreterState_GetID(PyInterpreterState_Get());
}

static bool set_up(void) {
    if (inp_is_exiting())
        return inp_raise(
            &(inprof_error){.message = "the interpreter is exiting: start inprof earlier"});
    PyObject *lock = inp_step("set_up_lock");
    PyObject *taken = lock ? PyObject_CallMethod(lock, "acquire", NULL) : NULL;
    bool is_ready = taken && set_up_alone();
    if (taken) {
        inp_saved_error error = inp_save_error();
        Py_XDECREF(PyObject_CallMethod(lock, "release", NULL));
        inp_restore_error(error); /* A forked child has a new lock, whose release fails. */
    }
    Py_XDECREF(taken);
    Py_XDECREF(lock);
    return is_ready;
}

/* ---- Ending ---- */

static void note_if_ctrl_c(PyObject *exception) {
    if (exception && PyErr_GivenExceptionMatches(exception, PyExc_KeyboardInterrupt))
        inprof_note_interrupt();
}

/* Ends `run`, or with NULL stops. `cause` is the exception that has led here, or NULL. */
static bool end_in_core(inprof_run *run, PyObject *cause, inprof_profile **profile,
                        inprof_error *error) {
    if (!run || inprof_run_will_stop(run)) note_if_ctrl_c(cause);
    inp_tasks_flush();
    PyThreadState *state = PyEval_SaveThread();
    bool has_ended = run ? inprof_run_end(run, profile, error) : inprof_stop(profile, error);
    PyEval_RestoreThread(state);
    follow_state(true);
    return has_ended;
}

void inp_sampling_abandon(inprof_run *run) {
    inp_saved_error error = inp_save_error();
    inprof_profile *profile = NULL;
    inprof_error unused;
    end_in_core(run, error.type, &profile, &unused);
    inprof_profile_free(profile);
    inp_restore_error(error);
}

PyObject *inp_empty_profile(void) {
    PyObject *type = inp_step("Profile");
    PyObject *profile = type ? PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (profile && PyObject_SetAttrString(profile, "_data", Py_None) != 0) Py_CLEAR(profile);
    Py_XDECREF(type);
    return profile;
}

/* The data is put in only after the step, which changes it, so that no other thread has it yet. */
static bool fill(PyObject *profile, PyObject *data) {
    bool is_done = run_later_step("after_end", data);
    inp_saved_error error = inp_save_error();
    PyObject_SetAttrString(profile, "_data", data);
    inp_restore_error(error);
    return is_done;
}

/* Returns the core's profile as a Data object, or None if there is none. */
static PyObject *end(inprof_run *run) {
    inprof_profile *profile = NULL;
    inprof_error error;
    PyObject *handled = PyErr_GetHandledException();
    bool has_ended = end_in_core(run, handled, &profile, &error);
    Py_XDECREF(handled);
    return has_ended ? inp_profile_wrap(profile) : inp_raise(&error);
}

bool inp_sampling_end(inprof_run *run, PyObject *profile) {
    PyObject *data = end(run);
    bool is_filled = data && fill(profile, data);
    Py_XDECREF(data);
    return is_filled;
}

static PyObject *stop(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    if (!inp_require_stack(INP_STACK_TO_END)) return NULL;
    PyObject *data = end(NULL), *profile = data ? inp_empty_profile() : NULL;
    if (profile && !fill(profile, data)) Py_CLEAR(profile);
    if (profile && data == Py_None) Py_SETREF(profile, Py_NewRef(Py_None));
    Py_XDECREF(data);
    return profile;
}

/* Exit hooks that run after this one may still wait for children, as multiprocessing's does. */
static void complete_output(void) {
    inprof_before_exit(false);
}

/* A sub-interpreter that has only imported inprof runs this too, and ends nothing. */
static PyObject *before_exit(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    PyInterpreterState *ending = PyInterpreterState_Get();
    if (ending != PyInterpreterState_Main() && ending != owner) Py_RETURN_NONE;
    exiting = PyInterpreterState_GetID(ending);
    note_if_ctrl_c(PySys_GetObject("last_value"));
    inp_tasks_flush();
    inprof_before_teardown();
    if (Py_AtExit(complete_output) != 0) complete_output();
    follow_state(false);
    Py_RETURN_NONE;
}

/* ---- Beginning ---- */

static bool begin_in_core(const inprof_option *options, size_t count, const inprof_tags *tags,
                          inprof_run **run) {
    inprof_error error;
    PyThreadState *state = PyEval_SaveThread();
    if (run) *run = inprof_run_begin(options, count, tags, &error);
    bool has_begun = run ? *run != NULL : inprof_start(options, count, tags, &error);
    PyEval_RestoreThread(state);
    follow_state(true);
    return has_begun || inp_raise(&error);
}

bool inp_sampling_begin(PyObject *request, inprof_run **run) {
    PyObject *flat, *mapping;
    if (!PyArg_ParseTuple(request, "O!O", &PyTuple_Type, &flat, &mapping)) return false;
    size_t count;
    inprof_tags *tags = mapping == Py_None ? NULL : inp_tags_from(mapping, NULL, NULL);
    inprof_option *options = mapping == Py_None || tags ? inp_options_of(flat, &count) : NULL;
    bool has_begun = options && set_up() && begin_in_core(options, count, tags, run);
    PyMem_Free(options);
    inprof_tags_release(tags);
    if (!has_begun) return false;
    /* A signal that is still pending would be raised in the caller, before its `try` has begun. */
    if (run_later_step("after_start", NULL) && PyErr_CheckSignals() == 0) return true;
    inp_sampling_abandon(run ? *run : NULL);
    return false;
}

static PyObject *start(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    if (!inp_require_stack(INP_STACK_TO_BEGIN)) return NULL;
    PyObject *step = inp_step("prepare_start");
    PyObject *request = step ? PyObject_Call(step, arguments, keywords) : NULL;
    bool is_done = request && (request == Py_None || inp_sampling_begin(request, NULL));
    Py_XDECREF(request);
    Py_XDECREF(step);
    return is_done ? Py_NewRef(Py_None) : NULL;
}

static PyObject *should_join(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    return PyBool_FromLong(inprof_should_join());
}

/* This and the next sample for another process, so an interruption does not end the sampling. */
static PyObject *join(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    inprof_error error;
    if (!set_up()) return NULL;
    if (!inprof_join(&error)) return inp_raise(&error);
    follow_state(true);
    return run_later_step("after_start", NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *attach(PyObject *module, PyObject *child_config) {
    (void)module;
    inprof_error error;
    const char *text = PyUnicode_AsUTF8(child_config);
    if (!text || !set_up()) return NULL;
    if (!inprof_attach_session(text, &error)) return inp_raise(&error);
    return after_attach() ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"start", INP_METHOD(start), METH_VARARGS | METH_KEYWORDS,
     "start($module, /, output=None, **options)\n--\n\n"
     "Sample every thread of this process, and of the Python and Ruby processes that it "
     "starts.\n\n"
     "`output` is a file, whose suffix picks the format, or a directory. An option that is not\n"
     "given, or is None, comes from its INPROF_* variable if that is set."},
    {"stop", stop, METH_NOARGS,
     "stop($module, /)\n--\n\n"
     "End sampling and complete the output. Give the profile, or None if nothing was running."},
    {"should_join", should_join, METH_NOARGS, NULL},
    {"join", join, METH_NOARGS, NULL},
    {"attach", attach, METH_O, NULL},
    {"before_exit", before_exit, METH_NOARGS, NULL},
    {"is_preloaded", is_preloaded, METH_NOARGS, NULL},
    {"set_steps", set_steps, METH_O, NULL},
    {0}};

bool inp_sampling_add(PyObject *module) {
    static bool has_fork_reset;
    if (!has_fork_reset) has_fork_reset = inprof_fork_reset_add(reset_in_child);
    return PyModule_AddFunctions(module, functions) == 0;
}
