/* Plugs the walker into the core, and hooks the two events that it must hear of. The hooks are
 * never taken out, since others may have been chained over them; they cost a few nanoseconds. */
#include "binding.h"

#include "capture/code.h"
#include "capture/interpreter.h"

#ifdef Py_GIL_DISABLED
#define FREE_THREADED true
#else
#define FREE_THREADED false
#endif

static char runtime_name[64];
static inprof_runtime runtime = {.name = runtime_name,
                                 .capture = inp_python_capture,
                                 .follows_exec = true,
                                 .capture_blocked = inp_python_capture_blocked,
                                 .capture_allocation = inp_python_capture,
                                 .tells_sizes = true};

static destructor next_code_dealloc;
static void *(*next_arena_alloc)(void *context, size_t size);
static PyObject *modules, *greenlet_name;

static void code_dealloc(PyObject *code) {
    inprof_cache_forget(&inp_code_cache, (uintptr_t)code);
    inprof_cache_forget(&inp_blocked_code_cache, (uintptr_t)code);
    next_code_dealloc(code);
}

static void look_for_greenlet(void) {
    PyObject *module = inp_python.greenlet_end ? NULL : PyDict_GetItem(modules, greenlet_name);
    PyModuleDef *definition = module && PyModule_Check(module) ? PyModule_GetDef(module) : NULL;
    if (!definition) return;
    inprof_range range;
    if (!inprof_module_range((uintptr_t)definition->m_name, &range)) range = (inprof_range){1, 1};
    inp_python.greenlet_start = range.start;
    inp_python.greenlet_end = range.end;
}

/* Whatever started a thread, its first Python frame needs a data stack, which comes from this
 * allocator. So does that of each greenlet. */
static void *arena_alloc(void *context, size_t size) {
    inp_thread_state_note();
    if (inprof_running()) {
        inprof_thread_announce();
        const PyThreadState *state = PyGILState_GetThisThreadState();
        bool is_first_frame = state && !state->datastack_chunk && size < (size_t)256 << 10;
        if (is_first_frame && inprof_current_mode() == INPROF_MODE_WALL)
            inprof_thread_bind(0, (uintptr_t)state);
        if (is_first_frame && state->interp == PyInterpreterState_Main()) look_for_greenlet();
    }
    return next_arena_alloc(context, size);
}

static void install_hooks(void) {
    if (next_code_dealloc) return;
    next_code_dealloc = PyCode_Type.tp_dealloc;
    PyCode_Type.tp_dealloc = code_dealloc;
    PyObjectArenaAllocator allocator;
    PyObject_GetArenaAllocator(&allocator);
    next_arena_alloc = allocator.alloc;
    allocator.alloc = arena_alloc;
    PyObject_SetArenaAllocator(&allocator);
}

static bool choose_layout(void) {
    int minor = (int)(Py_Version >> 16 & 0xff);
    if (!inp_layout_for(minor, FREE_THREADED, &inp_python.layout))
        return inp_raise_unsupported("its version is not known");
    const char *field = inp_layout_disagreement(&inp_python.layout, inp_python_runtime);
    if (!field) return true;
    char cause[128];
    snprintf(cause, sizeof cause, "its layout differs from the one expected, at %s", field);
    return inp_raise_unsupported(cause);
}

static bool describe_interpreter(void) {
    const char *version = Py_GetVersion();
    snprintf(runtime_name, sizeof runtime_name, "cpython %.*s%s", (int)strcspn(version, " "),
             version, FREE_THREADED ? "t" : "");
    runtime.interpreter = (uintptr_t)PyEval_EvalCode;
    inprof_runtime_set(&runtime);
#if PY_VERSION_HEX >= 0x030d0000
    inp_python.is_finalizing = Py_IsFinalizing;
#else
    inp_python.is_finalizing = _Py_IsFinalizing;
#endif
    inp_python.code_type = (uintptr_t)&PyCode_Type;
    inp_python.text_type = (uintptr_t)&PyUnicode_Type;
    inp_python.name_key = (uintptr_t)PyUnicode_InternFromString("__name__");
    greenlet_name = PyUnicode_InternFromString("greenlet._greenlet");
    modules = Py_NewRef(PyImport_GetModuleDict());
    return inp_python.name_key && greenlet_name;
}

static bool attach_once(void) {
    if (!choose_layout() || !describe_interpreter() || !inp_thread_state_locate()) return false;
    inp_thread_state_note();
    if (!inp_self_check() || !inp_guards_install()) return false;
    install_hooks();
    return true;
}

static bool has_gil(void) {
    PyObject *getter = FREE_THREADED ? PySys_GetObject("_is_gil_enabled") : NULL;
    PyObject *answer = getter ? PyObject_CallNoArgs(getter) : NULL;
    bool has = !FREE_THREADED || answer == Py_True;
    Py_XDECREF(answer);
    PyErr_Clear();
    return has;
}

static void look_for_gil(void) {
    if (runtime.lock.end || inprof_running() || !has_gil()) return;
    runtime.lock = inp_blocked_find_lock();
    runtime.wall_caveat =
        runtime.lock.end ? NULL : "the GIL was not found, so `lock` is counted as `waiting`";
}

/* The package's lock keeps two threads from being in here at once. */
bool inp_attach(void) {
    static bool is_attached;
    is_attached = is_attached || attach_once();
    if (!is_attached) return false;
    inp_thread_state_note();
    look_for_greenlet();
    look_for_gil();
    return true;
}
