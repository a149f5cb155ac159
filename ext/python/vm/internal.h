/* What the files of this folder share. Context: as in vm/vm.h. */
#ifndef INP_PYTHON_VM_INTERNAL_H
#define INP_PYTHON_VM_INTERNAL_H

#include "capture/interpreter.h"
#include "vm/cpython.h"
#include "vm/vm.h"

/* Returns a new reference to the object. */
static inline PyObject *inp_keep(PyObject *object) {
    Py_IncRef(object);
    return object;
}

/* Returns the object's type. */
static inline PyTypeObject *inp_type_of(const PyObject *object) {
    return (PyTypeObject *)inp_word_at((uintptr_t)object, inp_python.layout.object_type);
}

/* Returns whether the object is of that type, or of a subtype. */
static inline bool inp_is_a(const PyObject *object, PyTypeObject *type) {
    return PyType_IsSubtype(inp_type_of(object), type);
}

/* Returns the fields of a built-in function, which begin where another object has its size. */
static inline inp_function_body *inp_body_of(PyObject *function) {
    return (inp_function_body *)((uintptr_t)function + inp_python.layout.object_size);
}

/* Returns the number of positional arguments of a vectorcall, without its flag. */
static inline size_t inp_argument_count(size_t flagged) {
    return flagged & SIZE_MAX >> 1;
}

/* Returns the word at that offset from `base`, or 0 if it cannot be read. */
static inline uintptr_t inp_follow(uintptr_t base, size_t offset) {
    uintptr_t word = 0;
    return base && inprof_guarded_read(&word, base + offset, sizeof word) ? word : 0;
}

/* Returns whether the calling thread is in the main interpreter. */
static inline bool inp_is_main_interpreter(void) {
    return PyInterpreterState_Get() == PyInterpreterState_Main();
}

/* This is whether the interpreter is a free-threaded build. */
extern bool inp_is_free_threaded;

/* Writes the two texts to inp_vm_refusal, and returns false with no exception set. */
bool inp_vm_refuse(const char *cause, const char *detail);

/* Imports a module, and returns that attribute of it. */
PyObject *inp_vm_attribute(const char *module, const char *name);

/* This is a program in Python that inprof runs once. */
typedef struct inp_program {
    const char *source;
    PyObject *code; /* It is NULL unless the main interpreter has compiled the source already. */
} inp_program;

/* This is the program that inp_self_check runs. */
extern inp_program inp_self_check_program;

/* This is the program that inp_jit_locate runs. */
extern inp_program inp_jit_program;

/* Runs a program. It takes over the reference to `globals`, and fails if that is NULL. */
bool inp_program_run(inp_program *program, PyObject *globals);

/* Checks the table of offsets against the running interpreter, and refuses that if they differ. */
bool inp_self_check(void);

/* Learns how the JIT's code is called, for the walker. */
bool inp_jit_locate(void);

/* This is the runtime's `on_change`. It needs no thread state. */
void inp_vm_on_change(void);

/* Finds a way for the signal handler to get its thread's state. */
bool inp_thread_state_locate(void);

/* Makes the calling thread's state known to the signal handler. Each new thread must call it. */
void inp_thread_state_note(void);

/* Wraps the built-in functions that fork, exec, exit, take a signal, change the user or start a
 * thread. */
bool inp_wrappers_install(void);

/* Tells the core the state of each thread, so that those which are blocked can be read. */
void inp_blocked_bind_all(void);

/* Returns where the GIL lies. The range is empty if that cannot be found. */
inprof_range inp_blocked_find_lock(void);

/* Makes the callback that marks garbage collections. */
bool inp_collector_prepare(void);

/* Adds that callback to gc.callbacks, or takes it out. */
bool inp_collector_follow(bool is_wanted);

/* Hooks the allocators, or unhooks them. */
void inp_allocations_follow(bool is_wanted);

#endif
