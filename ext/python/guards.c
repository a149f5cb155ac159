/* Tells the core of the calls that it must prepare for, for which CPython has no hook, or none at
 * the right moment. Each function object is changed in place, so every reference to it is covered,
 * it keeps its name and hash, and no frame is added to a traceback. */
#include "binding.h"

#include <signal.h>

typedef struct guard {
    PyMethodDef definition; /* first, so that a guarded function leads back here */
    const char *module;
    const char *name;
    PyObject *(*call)(const struct guard *self, PyObject *const *arguments, size_t count,
                      PyObject *names);
    unsigned long since; /* version */
    PyObject *original;
} guard;

/* From 3.12, fork warns if the process has a second thread, and counts them after the fork hooks
 * have run. The kernel refuses such a process a new user namespace. */
static PyObject *with_one_thread(const guard *self, PyObject *const *arguments, size_t count,
                                 PyObject *names) {
    bool is_parked = inprof_park();
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    if (is_parked) inprof_unpark();
    return result;
}

static PyObject *fork_and_exec(const guard *self, PyObject *const *arguments, size_t count,
                               PyObject *names) {
    inprof_fork_intend(INPROF_FORK_TO_EXEC);
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    return result;
}

static PyObject *exec(const guard *self, PyObject *const *arguments, size_t count,
                      PyObject *names) {
    inprof_before_exec();
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    inprof_after_failed_exec();
    return result;
}

/* A call that is going to refuse its arguments must not end the sampling. */
static bool is_c_int(PyObject *object, int *number) {
    if (!PyLong_Check(object)) return false;
    int overflow;
    long wide = PyLong_AsLongAndOverflow(object, &overflow);
    *number = (int)wide;
    return !overflow && wide == *number;
}

static PyObject *exit_at_once(const guard *self, PyObject *const *arguments, size_t count,
                              PyObject *names) {
    int status;
    if (PyVectorcall_NARGS(count) + (names ? PyTuple_GET_SIZE(names) : 0) == 1 &&
        is_c_int(arguments[0], &status)) {
        inp_tasks_flush();
        inprof_before_exit(true);
    }
    return PyObject_Vectorcall(self->original, arguments, count, names);
}

/* Celery's pool has a worker exit on every signal that seems to have its default action, and Python
 * knows nothing of ours. */
static bool is_billiards(PyObject *action) {
    PyObject *module = PyFunction_Check(action) ? PyFunction_GetModule(action) : NULL;
    return module && PyUnicode_Check(module) &&
           PyUnicode_CompareWithASCIIString(module, "billiard.common") == 0;
}

static PyObject *set_signal(const guard *self, PyObject *const *arguments, size_t count,
                            PyObject *names) {
    int signal;
    /* Python refuses the call on any thread but its main one, which is the process's first unless
     * it is embedded. There, the drain thread notices a change instead. */
    if (PyThread_get_thread_native_id() == (unsigned long)getpid() &&
        PyVectorcall_NARGS(count) == 2 && is_c_int(arguments[0], &signal) &&
        (PyLong_Check(arguments[1]) || PyCallable_Check(arguments[1]))) {
        if (signal == SIGPROF && inprof_running() && is_billiards(arguments[1])) Py_RETURN_NONE;
        inprof_before_signal_change(signal);
    }
    return PyObject_Vectorcall(self->original, arguments, count, names);
}

static PyObject *before_thread, *after_id_change;

void inp_guards_set_hooks(PyObject *for_thread, PyObject *for_id_change) {
    if (before_thread) return;
    before_thread = Py_NewRef(for_thread);
    after_id_change = Py_NewRef(for_id_change);
}

/* False if it was interrupted. Any other failure of ours is none of the caller's business. */
static bool call_hook(PyObject *hook) {
    if (!inprof_running() || PyInterpreterState_Get() != PyInterpreterState_Main()) return true;
    PyObject *result = PyObject_CallNoArgs(hook);
    if (!result && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
    Py_XDECREF(result);
    PyErr_Clear();
    return true;
}

static PyObject *set_id(const guard *self, PyObject *const *arguments, size_t count,
                        PyObject *names) {
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    if (result && !call_hook(after_id_change)) Py_CLEAR(result);
    return result;
}

/* The effective id is the only argument, or else the second. */
static PyObject *set_user(const guard *self, PyObject *const *arguments, size_t count,
                          PyObject *names) {
    Py_ssize_t given = PyVectorcall_NARGS(count);
    int overflow;
    if (given > 0 && PyLong_Check(arguments[given > 1]))
        inprof_before_user_change(PyLong_AsLongLongAndOverflow(arguments[given > 1], &overflow));
    return set_id(self, arguments, count, names);
}

static PyObject *start_thread(const guard *self, PyObject *const *arguments, size_t count,
                              PyObject *names) {
    if (!call_hook(before_thread)) return NULL;
    return PyObject_Vectorcall(self->original, arguments, count, names);
}

/* It puts back the allocators that it found, without any hook that came after its own. */
static PyObject *stop_tracemalloc(const guard *self, PyObject *const *arguments, size_t count,
                                  PyObject *names) {
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    inp_allocations_follow(inprof_current_mode() == INPROF_MODE_ALLOC);
    return result;
}

static guard guards[] = {
    {.module = "posix", .name = "fork", .call = with_one_thread, .since = 0x030c0000},
    {.module = "posix", .name = "forkpty", .call = with_one_thread, .since = 0x030c0000},
    {.module = "posix", .name = "unshare", .call = with_one_thread},
    {.module = "posix", .name = "setns", .call = with_one_thread},
    {.module = "posix", .name = "execv", .call = exec},
    {.module = "posix", .name = "execve", .call = exec},
    {.module = "posix", .name = "_exit", .call = exit_at_once},
    {.module = "posix", .name = "setuid", .call = set_user},
    {.module = "posix", .name = "seteuid", .call = set_user},
    {.module = "posix", .name = "setreuid", .call = set_user},
    {.module = "posix", .name = "setresuid", .call = set_user},
    {.module = "posix", .name = "setgid", .call = set_id},
    {.module = "posix", .name = "setegid", .call = set_id},
    {.module = "posix", .name = "setregid", .call = set_id},
    {.module = "posix", .name = "setresgid", .call = set_id},
    {.module = "_posixsubprocess", .name = "fork_exec", .call = fork_and_exec},
    {.module = "_thread", .name = "start_new_thread", .call = start_thread},
    {.module = "_thread", .name = "start_joinable_thread", .call = start_thread},
    {.module = "_tracemalloc", .name = "stop", .call = stop_tracemalloc},
    {.module = "_signal", .name = "signal", .call = set_signal},
};

static PyObject *call_guarded(PyObject *function, PyObject *const *arguments, size_t count,
                              PyObject *names) {
    const guard *self = (const guard *)((PyCFunctionObject *)function)->m_ml;
    return self->call(self, arguments, count, names);
}

static bool apply(guard *self, PyCFunctionObject *function) {
    self->original = PyCFunction_NewEx(function->m_ml, function->m_self, function->m_module);
    if (!self->original) return false;
    /* With no known calling convention, no caller takes a short cut past `vectorcall`. */
    self->definition = *function->m_ml;
    self->definition.ml_flags = 0;
    function->m_ml = &self->definition;
    function->vectorcall = call_guarded;
    return true;
}

bool inp_guards_install(void) {
    for (guard *self = guards; self < guards + sizeof guards / sizeof *guards; self++) {
        if (self->original || Py_Version < self->since) continue;
        PyObject *module = PyImport_ImportModule(self->module);
        PyObject *function = module ? PyObject_GetAttrString(module, self->name) : NULL;
        bool failed = function ? PyCFunction_CheckExact(function) &&
                                     !apply(self, (PyCFunctionObject *)function)
                               : !PyErr_ExceptionMatches(PyExc_Exception);
        Py_XDECREF(function);
        Py_XDECREF(module);
        if (failed) return false;
        PyErr_Clear(); /* this build lacks the function */
    }
    return true;
}
