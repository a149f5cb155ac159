/* Keeps the interpreter's hooks in step with the sampling, whoever has changed that. */
#include "vm/internal.h"

bool inp_vm_follow_mode(void) {
    if (inprof_wants_threads()) inp_blocked_bind_all();
    inp_allocations_follow(inprof_mode_is_on(INPROF_MODE_ALLOC));
    return (!inp_vm.follow_tasks || inp_vm.follow_tasks(inprof_mode_is_on(INPROF_MODE_WALL))) &&
           inp_collector_follow(inprof_running());
}

static atomic_bool is_pending;

static int catch_up(void *unused) {
    (void)unused;
    is_pending = false;
    return inp_python.is_finalizing() || !inp_vm.after_attach || !inp_is_main_interpreter() ||
                   inp_vm.after_attach()
               ? 0
               : -1;
}

/* The main thread may sleep for ever, so only what runs Python code is left to it. */
void inp_vm_on_change(void) {
    if (inp_python.is_finalizing()) return;
    PyGILState_STATE state = PyGILState_Ensure();
    if (!inp_vm_follow_mode()) PyErr_Clear();
    if (!atomic_exchange(&is_pending, true) && Py_AddPendingCall(catch_up, NULL) != 0)
        is_pending = false;
    PyGILState_Release(state);
}
