/* Tells the core of the calls that it must prepare for, for which CPython has no hook, or none at
 * the right moment. Each function object is changed in place, so every reference to it is covered,
 * it keeps its name and hash, and no frame is added to a traceback. */
#include "vm/internal.h"

#include <signal.h>
#include <unistd.h>

typedef struct wrapper {
    PyMethodDef definition; /* first, so that a wrapped function leads back here */
    const char *module;
    const char *name;
    PyObject *(*call)(const struct wrapper *self, PyObject *const *arguments, size_t count,
                      PyObject *names);
    unsigned long since; /* version */
    PyObject *original;
} wrapper;

/* From 3.12, fork warns if the process has a second thread, and counts them after the fork hooks
 * have run. The kernel refuses such a process a new user namespace. */
static PyObject *with_one_thread(const wrapper *self, PyObject *const *arguments, size_t count,
                                 PyObject *names) {
    bool is_parked = inprof_park();
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    if (is_parked) inprof_unpark();
    return result;
}

static PyObject *fork_and_exec(const wrapper *self, PyObject *const *arguments, size_t count,
                               PyObject *names) {
    inprof_fork_intend(INPROF_FORK_TO_EXEC);
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    return result;
}

static PyObject *exec(const wrapper *self, PyObject *const *arguments, size_t count,
                      PyObject *names) {
    inprof_before_exec();
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    inprof_after_failed_exec();
    return result;
}

/* A call that is going to refuse its arguments must not end the sampling. */
static bool is_c_int(PyObject *object, int *number) {
    if (!inp_is_a(object, &PyLong_Type)) return false;
    int overflow;
    long wide = PyLong_AsLongAndOverflow(object, &overflow);
    *number = (int)wide;
    return !overflow && wide == *number;
}

static PyObject *exit_at_once(const wrapper *self, PyObject *const *arguments, size_t count,
                              PyObject *names) {
    int status;
    if (inp_argument_count(count) + (names ? (size_t)PyTuple_Size(names) : 0) == 1 &&
        is_c_int(arguments[0], &status)) {
        if (inp_vm.flush_tasks) inp_vm.flush_tasks();
        inprof_before_exit(true);
    }
    return PyObject_Vectorcall(self->original, arguments, count, names);
}

/* Celery's pool has a worker exit on every signal that seems to have its default action, and Python
 * knows nothing of ours. */
static bool is_billiards(PyObject *action) {
    PyObject *module = inp_is_a(action, &PyFunction_Type) ? PyFunction_GetModule(action) : NULL;
    return module && inp_is_a(module, &PyUnicode_Type) &&
           PyUnicode_CompareWithASCIIString(module, "billiard.common") == 0;
}

static PyObject *set_signal(const wrapper *self, PyObject *const *arguments, size_t count,
                            PyObject *names) {
    int signal;
    /* Python refuses the call on any thread but its main one, which is the process's first unless
     * it is embedded. There, the drain thread notices a change instead. */
    if (PyThread_get_thread_native_id() == (unsigned long)getpid() &&
        inp_argument_count(count) == 2 && is_c_int(arguments[0], &signal) &&
        (inp_is_a(arguments[1], &PyLong_Type) || PyCallable_Check(arguments[1]))) {
        if (signal == SIGPROF && inprof_running() && is_billiards(arguments[1]))
            return inp_keep(Py_None);
        inprof_before_signal_change(signal);
    }
    return PyObject_Vectorcall(self->original, arguments, count, names);
}

/* The effective id is the only argument, or else the second. */
static PyObject *set_user(const wrapper *self, PyObject *const *arguments, size_t count,
                          PyObject *names) {
    size_t given = inp_argument_count(count);
    int overflow;
    if (given > 0 && inp_is_a(arguments[given > 1], &PyLong_Type))
        inprof_before_user_change(PyLong_AsLongAndOverflow(arguments[given > 1], &overflow));
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    if (result && inprof_wants_threads() && inp_vm.after_user_change && inp_is_main_interpreter())
        inp_vm.after_user_change();
    return result;
}

static PyObject *start_thread(const wrapper *self, PyObject *const *arguments, size_t count,
                              PyObject *names) {
    if (inprof_wants_threads() && inp_vm.before_thread && inp_is_main_interpreter() &&
        !inp_vm_call_hook(inp_vm.before_thread))
        return NULL;
    return PyObject_Vectorcall(self->original, arguments, count, names);
}

/* It puts back the allocators that it found, without any hook that came after its own. */
static PyObject *stop_tracemalloc(const wrapper *self, PyObject *const *arguments, size_t count,
                                  PyObject *names) {
    PyObject *result = PyObject_Vectorcall(self->original, arguments, count, names);
    inp_allocations_follow(inprof_mode_is_on(INPROF_MODE_ALLOC));
    return result;
}

static wrapper wrappers[] = {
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
    {.module = "_posixsubprocess", .name = "fork_exec", .call = fork_and_exec},
    {.module = "_thread", .name = "start_new_thread", .call = start_thread},
    {.module = "_thread", .name = "start_joinable_thread", .call = start_thread},
    {.module = "_tracemalloc", .name = "stop", .call = stop_tracemalloc},
    {.module = "_signal", .name = "signal", .call = set_signal},
};

static PyObject *call_wrapped(PyObject *function, PyObject *const *arguments, size_t count,
                              PyObject *names) {
    const wrapper *self = (const wrapper *)inp_body_of(function)->definition;
    return self->call(self, arguments, count, names);
}

/* The function may be wrapped already, by a preloaded copy of this code. */
static bool apply(wrapper *self, inp_function_body *function) {
    static PyMethodDef blank = {.ml_name = "", .ml_flags = METH_O};
    self->original = PyCMethod_New(&blank, function->self, function->module, NULL);
    if (!self->original) return false;
    inp_body_of(self->original)->definition = function->definition;
    inp_body_of(self->original)->vectorcall = function->vectorcall;
    /* With no known calling convention, no caller takes a short cut past `vectorcall`. */
    self->definition = *function->definition;
    self->definition.ml_flags = 0;
    function->definition = &self->definition;
    function->vectorcall = call_wrapped;
    return true;
}

bool inp_wrappers_install(void) {
    for (wrapper *self = wrappers; self < wrappers + sizeof wrappers / sizeof *wrappers; self++) {
        if (self->original || Py_Version < self->since) continue;
        PyObject *function = inp_vm_attribute(self->module, self->name);
        bool failed = function ? inp_type_of(function) == &PyCFunction_Type &&
                                     !apply(self, inp_body_of(function))
                               : !PyErr_ExceptionMatches(PyExc_AttributeError) &&
                                     !PyErr_ExceptionMatches(PyExc_ImportError);
        Py_DecRef(function);
        if (failed) return false;
        PyErr_Clear(); /* this build lacks the function */
    }
    return true;
}
