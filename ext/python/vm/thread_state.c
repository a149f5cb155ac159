/* Finds a way for the handler to get its thread's PyThreadState.
 *
 * Up to 3.14, PyGILState_GetThisThreadState is a pthread_getspecific. From 3.15 it reads a C
 * thread-local, which in a shared libpython goes through the loader and may allocate. So the
 * handler reads that variable by its address. */
#include "vm/internal.h"

static void *get_state(void) {
    return PyGILState_GetThisThreadState();
}

static inprof_thread_local state_variable;

static bool is_state(uintptr_t word, void *state) {
    return word == (uintptr_t)state;
}

static void *offset_from_handle(void *unused) {
    (void)unused;
    return (void *)((uintptr_t)inprof_thread_local_address(state_variable) -
                    (uintptr_t)pthread_self());
}

/* The offset is the same on every thread, unless libpython was loaded by dlopen. */
static intptr_t constant_offset(void) {
    pthread_t thread;
    void *other = NULL;
    if (pthread_create(&thread, NULL, offset_from_handle, NULL) == 0) pthread_join(thread, &other);
    return other == offset_from_handle(NULL) ? (intptr_t)other : 0;
}

bool inp_thread_state_locate(void) {
    if (Py_Version < 0x030f0000) {
        inp_python.get_state = get_state;
        return true;
    }
    /* With the state detached, the one thread-local that still points to it is the right one. The
     * file is known by a string, since a function or a type may be seen through the executable. */
    PyThreadState *state = PyEval_SaveThread();
    bool found =
        inprof_thread_local_find(inp_word_at((uintptr_t)&PyCode_Type, inp_python.layout.type_name),
                                 is_state, state, &state_variable);
    inp_python.state_offset = found ? constant_offset() : 0;
    PyEval_RestoreThread(state);
    if (!found ||
        (!inp_python.state_offset && pthread_key_create(&inp_python.state_key, NULL) != 0))
        return inp_vm_refuse("its threads' states cannot be found", "");
    return true;
}

void inp_thread_state_note(void) {
    if (!inp_python.get_state && !inp_python.state_offset &&
        !pthread_getspecific(inp_python.state_key))
        pthread_setspecific(inp_python.state_key, inprof_thread_local_address(state_variable));
}
