/* 3.13 does not say when its JIT is running. The interpreter calls the JIT's code from a few
 * places, and that call's return address lies at a fixed depth below the entry into the
 * interpreter. This learns both by running a loop until it is compiled. */
#include "vm/internal.h"

/* The JIT's code is entered in one way as it is made, and in another from then on. */
static const char source[] = "def loop(probe):\n"
                             "    for i in range(40): probe(i)\n"
                             "for _ in range(3): loop(probe)\n";

inp_program inp_jit_program = {.source = source};

/* By then the interpreter calls the probe directly, and the JIT has not yet taken over. */
enum { DIRECT_CALL = 8 };

static size_t call_count, found_count;
static uintptr_t last_caller;
static bool is_called_by_jit;

static uintptr_t innermost_entry(void) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t frame = inp_follow((uintptr_t)PyThreadState_Get(), layout->thread_frame);
    return inp_follow(inp_follow(frame, layout->frame_previous), layout->frame_previous);
}

static void note_return_address(inp_jit_calls *calls) {
    uintptr_t address = inp_follow(innermost_entry() - calls->depth, 0);
    for (size_t i = 0; i < found_count; i++)
        if (calls->return_addresses[i] == address) return;
    if (found_count == INP_MOST_JIT_CALLS) {
        calls->depth = 0;
        return;
    }
    for (size_t i = found_count++; i < INP_MOST_JIT_CALLS; i++)
        calls->return_addresses[i] = address;
}

static PyObject *probe(PyObject *self, PyObject *unused) {
    (void)self;
    (void)unused;
    inp_jit_calls *calls = &inp_python.jit_calls;
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    if (++call_count < DIRECT_CALL) return inp_keep(Py_None);
#ifdef __x86_64__
    if (call_count == DIRECT_CALL)
        calls->depth = innermost_entry() - ((uintptr_t)__builtin_frame_address(0) + sizeof caller);
#endif
    inprof_range file;
    if (call_count == DIRECT_CALL) last_caller = caller;
    if (caller != last_caller) is_called_by_jit = !inprof_module_range(caller, &file);
    last_caller = caller;
    calls->is_on |= is_called_by_jit;
    if (is_called_by_jit && calls->depth) note_return_address(calls);
    return inp_keep(Py_None);
}

bool inp_jit_locate(void) {
    static PyMethodDef probe_definition = {"probe", probe, METH_O, NULL};
    if (!inp_python.layout.thread_attachment || inp_python.layout.thread_executor) return true;
    call_count = 0;
    /* This suspends a debugger's or a coverage tool's tracing, under which nothing is compiled. */
    PyThreadState_EnterTracing(PyThreadState_Get());
    bool has_run = inp_program_run(
        &inp_jit_program, Py_BuildValue("{sOsN}", "__builtins__", PyEval_GetBuiltins(), "probe",
                                        PyCMethod_New(&probe_definition, NULL, NULL, NULL)));
    PyThreadState_LeaveTracing(PyThreadState_Get());
    return has_run;
}
