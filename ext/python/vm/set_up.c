/* Plugs the walker into the core, and hooks the two events that it must hear of. The hooks are
 * never taken out, since others may have been chained over them; they cost a few nanoseconds. */
#include "vm/internal.h"

#include <stdio.h>

#include "capture/code.h"

inp_vm_hooks inp_vm;
char inp_vm_refusal[128];
bool inp_is_free_threaded;

static char runtime_name[64];
static inprof_runtime runtime = {.name = runtime_name,
                                 .capture = inp_python_capture,
                                 .follows_exec = true,
                                 .capture_blocked = inp_python_capture_blocked,
                                 .capture_allocation = inp_python_capture,
                                 .tells_sizes = true,
                                 .on_change = inp_vm_on_change};

static void (*next_code_dealloc)(PyObject *code);
static void *(*next_arena_alloc)(void *context, size_t size);
static PyObject *modules, *greenlet_name;

bool inp_vm_refuse(const char *cause, const char *detail) {
    snprintf(inp_vm_refusal, sizeof inp_vm_refusal, "%s%s", cause, detail);
    return false;
}

PyObject *inp_vm_attribute(const char *module, const char *name) {
    PyObject *owner = PyImport_ImportModule(module);
    PyObject *value = owner ? PyObject_GetAttrString(owner, name) : NULL;
    Py_DecRef(owner);
    return value;
}

static void code_dealloc(PyObject *code) {
    inprof_cache_forget(&inp_code_cache, (uintptr_t)code);
    inprof_cache_forget(&inp_blocked_code_cache, (uintptr_t)code);
    next_code_dealloc(code);
}

static void look_for_greenlet(void) {
    PyObject *module = inp_python.greenlet_end ? NULL : PyDict_GetItem(modules, greenlet_name);
    PyModuleDef *definition =
        module && inp_is_a(module, &PyModule_Type) ? PyModule_GetDef(module) : NULL;
    if (!definition) return;
    inprof_range range;
    uintptr_t name =
        inp_word_at((uintptr_t)definition, inp_python.layout.object_size + INP_HEAD_TO_MODULE_NAME);
    if (!inprof_module_range(name, &range)) range = (inprof_range){1, 1};
    inp_python.greenlet_start = range.start;
    inp_python.greenlet_end = range.end;
}

/* Whatever started a thread, its first Python frame needs a data stack, which comes from this
 * allocator. So does that of each greenlet. */
static void *arena_alloc(void *context, size_t size) {
    inp_thread_state_note();
    if (inprof_wants_threads()) {
        inprof_thread_announce();
        PyThreadState *state = PyGILState_GetThisThreadState();
        bool is_first_frame = state &&
                              !inp_word_at((uintptr_t)state, inp_python.layout.thread_chunk) &&
                              size < (size_t)256 << 10;
        if (is_first_frame) inprof_thread_bind(0, (uintptr_t)state);
        if (is_first_frame && PyThreadState_GetInterpreter(state) == PyInterpreterState_Main())
            look_for_greenlet();
    }
    return next_arena_alloc(context, size);
}

static void install_hooks(void) {
    if (next_code_dealloc) return;
    void (**dealloc)(PyObject *) = (void (**)(PyObject *))(
        (uintptr_t)&PyCode_Type + inp_python.layout.type_name + INP_NAME_TO_DEALLOC);
    next_code_dealloc = *dealloc;
    *dealloc = code_dealloc;
    PyObjectArenaAllocator allocator;
    PyObject_GetArenaAllocator(&allocator);
    next_arena_alloc = allocator.alloc;
    allocator.alloc = arena_alloc;
    PyObject_SetArenaAllocator(&allocator);
}

static bool choose_layout(void) {
    int minor = (int)(Py_Version >> 16 & 0xff);
    inp_is_free_threaded = strstr(Py_GetVersion(), "free-threading") != NULL;
    if (!inp_layout_for(minor, inp_is_free_threaded, &inp_python.layout))
        return inp_vm_refuse("its version is not known", "");
    const char *field = inp_layout_disagreement(&inp_python.layout, inp_python_runtime);
    return !field || inp_vm_refuse("its layout differs from the one expected, at ", field);
}

static bool intern_global_keys(void) {
#define KEY(name, key) key,
    static const char *const keys[] = {INP_GLOBALS(KEY)};
    for (size_t i = 0; i < INP_GLOBAL_COUNT; i++) {
        inp_python.global_keys[i] = (uintptr_t)PyUnicode_InternFromString(keys[i]);
        if (!inp_python.global_keys[i]) return false;
    }
    return true;
}

static bool describe_interpreter(void) {
    const char *version = Py_GetVersion();
    snprintf(runtime_name, sizeof runtime_name, "cpython %.*s%s", (int)strcspn(version, " "),
             version, inp_is_free_threaded ? "t" : "");
    runtime.interpreter = (uintptr_t)PyEval_EvalCode;
    inprof_runtime_set(&runtime);
    inp_python.is_finalizing =
        inp_python_is_finalizing ? inp_python_is_finalizing : inp_python_is_finalizing_before_3_13;
    inp_python.code_type = (uintptr_t)&PyCode_Type;
    inp_python.text_type = (uintptr_t)&PyUnicode_Type;
    inp_python.function_type = (uintptr_t)&PyFunction_Type;
    inp_python.none = (uintptr_t)Py_None;
    greenlet_name = PyUnicode_InternFromString("greenlet._greenlet");
    modules = inp_keep(PyImport_GetModuleDict());
    return greenlet_name && intern_global_keys();
}

static bool set_up_once(void) {
    *inp_vm_refusal = '\0';
    if (!choose_layout() || !describe_interpreter() || !inp_thread_state_locate()) return false;
    inp_thread_state_note();
    if (!inp_self_check() || !inp_jit_locate() || !inp_wrappers_install() ||
        !inp_collector_prepare())
        return false;
    install_hooks();
    return true;
}

static bool has_gil(void) {
    PyObject *getter = inp_is_free_threaded ? PySys_GetObject("_is_gil_enabled") : NULL;
    PyObject *answer = getter ? PyObject_CallNoArgs(getter) : NULL;
    bool has = !inp_is_free_threaded || answer == Py_True;
    Py_DecRef(answer);
    PyErr_Clear();
    return has;
}

static void look_for_gil(void) {
    if (runtime.lock.end || inprof_running() || !has_gil()) return;
    runtime.lock = inp_blocked_find_lock();
    runtime.wall_caveat =
        runtime.lock.end ? NULL : "the GIL was not found, so `lock` is counted as `waiting`";
}

bool inp_vm_set_up(void) {
    static bool is_set_up;
    is_set_up = is_set_up || set_up_once();
    if (!is_set_up) return false;
    inp_thread_state_note();
    look_for_greenlet();
    look_for_gil();
    return true;
}
