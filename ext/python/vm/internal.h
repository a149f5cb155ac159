/* What the files of this folder share. Context: as in vm/vm.h. */
#ifndef INP_PYTHON_VM_INTERNAL_H
#define INP_PYTHON_VM_INTERNAL_H

#include "capture/interpreter.h"
#include "vm/cpython.h"
#include "vm/vm.h"

static inline PyObject *inp_keep(PyObject *object) {
    Py_IncRef(object);
    return object;
}

static inline PyTypeObject *inp_type_of(const PyObject *object) {
    return (PyTypeObject *)inp_word_at((uintptr_t)object, inp_python.layout.object_type);
}

static inline bool inp_is_a(const PyObject *object, PyTypeObject *type) {
    return PyType_IsSubtype(inp_type_of(object), type);
}

/* An object's head ends where a size would begin. */
static inline inp_function_body *inp_body_of(PyObject *function) {
    return (inp_function_body *)((uintptr_t)function + inp_python.layout.object_size);
}

static inline size_t inp_argument_count(size_t flagged) {
    return flagged & SIZE_MAX >> 1;
}

/* 0 if it cannot be read. */
static inline uintptr_t inp_follow(uintptr_t base, size_t offset) {
    uintptr_t word = 0;
    return base && inprof_guarded_read(&word, base + offset, sizeof word) ? word : 0;
}

/* set_up.c. The first returns false. The second imports the module. */
bool inp_vm_refuse(const char *cause, const char *detail);
PyObject *inp_vm_attribute(const char *module, const char *name);
extern bool inp_is_free_threaded;

/* self_check.c. It takes over the reference to `globals`, which may be NULL. */
bool inp_vm_execute(const char *source, PyObject *globals);
bool inp_self_check(void);

/* jit.c: fills in capture/interpreter.h. */
bool inp_jit_locate(void);

/* mode.c. The first is the runtime's `on_change`, and needs no thread state. The second is false if
 * the hook was interrupted: any other failure of ours is none of the program's business. */
void inp_vm_on_change(void);
bool inp_vm_call_hook(PyObject *hook);

/* thread_state.c: both fill in capture/interpreter.h. The second runs on each new thread. */
bool inp_thread_state_locate(void);
void inp_thread_state_note(void);

/* wrappers.c: wraps the built-in functions that fork, exec, exit, take a signal, change the user or
 * start a thread. */
bool inp_wrappers_install(void);

/* blocked.c. The range is empty if the calling thread holds no GIL. */
void inp_blocked_bind_all(void);
inprof_range inp_blocked_find_lock(void);

/* collector.c and allocations.c: the last two turn their hooks on or off. */
bool inp_collector_prepare(void);
bool inp_collector_follow(bool is_wanted);
void inp_allocations_follow(bool is_wanted);

#endif
