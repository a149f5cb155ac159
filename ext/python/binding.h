/* What the files of the extension module share. A function that returns false or NULL has set an
 * exception, unless it says otherwise. Context: with an attached thread state. */
#ifndef INP_PYTHON_BINDING_H
#define INP_PYTHON_BINDING_H

#include "reading/reading.h"
#include "vm/vm.h"

/* This fits any of CPython's calling conventions into a PyMethodDef. */
#define INP_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* This is an exception that has been put aside. Its type is NULL if there was none. */
typedef struct inp_saved_error {
    PyObject *type, *value, *traceback;
} inp_saved_error;

/* Puts the exception that is set aside, so that the interpreter can be called. */
static inline inp_saved_error inp_save_error(void) {
    inp_saved_error error;
    PyErr_Fetch(&error.type, &error.value, &error.traceback);
    return error;
}

/* Sets the saved exception again, and drops any that has been set since. */
static inline void inp_restore_error(inp_saved_error error) {
    PyErr_Restore(error.type, error.value, error.traceback);
}

/* Beginning to sample needs this much of the thread's stack, with some to spare. */
#define INP_STACK_TO_BEGIN ((size_t)10 << 10)

/* Ending, a snapshot and the statistics need this much. */
#define INP_STACK_TO_END ((size_t)4 << 10)

/* Raises RecursionError unless the thread's stack has that many bytes left. */
bool inp_require_stack(size_t size);

/* ---- Parts of the module ---- */

/* Adds `start`, `stop` and the other functions that begin or end sampling. */
bool inp_sampling_add(PyObject *module);

/* Adds the base of inprof.run. */
bool inp_run_add(PyObject *module);

/* Adds `tag`, `tag_process`, `Scope` and `current_tags`. */
bool inp_tags_add(PyObject *module);

/* Adds the type that applies tags in turns. */
bool inp_turns_add(PyObject *module);

/* Adds `carry`, and what the pools' hooks need. */
bool inp_carrying_add(PyObject *module);

/* Has the core told of each source file that is loaded from now on. */
void inp_loads_follow(void);

/* ---- Context managers ---- */

/* These are the methods of a context manager. */
typedef struct inp_with_methods {
    PyTypeObject *type;                 /* It is static, and ready. */
    PyObject *(*enter)(PyObject *self); /* This is __enter__. */
    PyObject *(*leave)(PyObject *self); /* This is __exit__, which gets no arguments. */
    /* This stands for an __exit__ that an exception has skipped, and keeps that exception. The
     * call of __enter__ may have failed. If this is NULL, `leave` is called. */
    void (*undo_enter)(PyObject *self);
} inp_with_methods;

/* Gives the type its methods. `pair` must last for ever. */
bool inp_with_methods_add(const inp_with_methods *pair);

/* ---- Tags ---- */

/* Returns the tags of a mapping and of vectorcall keywords, either of which may be NULL. */
inprof_tags *inp_tags_from(PyObject *mapping, PyObject *names, PyObject *const *values);

/* Prepares the next three functions. */
void inp_tag_misuse_prepare(void);

/* Raises if a kind of tag was given a function in place of a mapping. */
bool inp_check_not_function(const PyTypeObject *kind, PyObject *mapping);

/* Returns the address of the instruction that this thread is running, or 0 if that is unknown. */
uintptr_t inp_current_instruction(void);

/* Warns if an unused tag, which the instruction `made_by` made, is being thrown away at once. It
 * raises nothing. */
void inp_warn_if_discarded(const PyTypeObject *kind, uintptr_t made_by);

/* ---- Tasks ---- */

/* Turns the timing of tasks' waits on or off. It returns true. */
bool inp_tasks_follow(bool is_wanted);

/* Records the waits so far of the tasks that are suspended. */
void inp_tasks_flush(void);

/* This is the module's adopt_task, which times the wait of a task that is suspended already. */
PyObject *inp_tasks_adopt(PyObject *module, PyObject *arguments);

/* This is the module's note_step, which says whether the caller is in a step that began unseen. */
PyObject *inp_tasks_note_step(PyObject *module, PyObject *is_under_way);

/* Returns whether the coroutine waits at an `await`. It sets no exception. */
bool inp_is_suspended(PyObject *coroutine);

/* Hands over the frames of a suspended coroutine and of all that it awaits. It returns false, with
 * no exception, if they are not whole. */
bool inp_await_chain_capture(inprof_capture *capture, PyObject *coroutine);

#endif
