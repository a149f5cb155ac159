/* What the files of the extension module share. Context: with an attached thread state. */
#ifndef INP_PYTHON_BINDING_H
#define INP_PYTHON_BINDING_H

#include "reading/reading.h"
#include "vm/vm.h"

/* Fits any of CPython's calling conventions into a PyMethodDef. */
#define INP_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* tag_values.c: from a mapping and from vectorcall keywords, either of which may be NULL. */
inprof_tags *inp_tags_from(PyObject *mapping, PyObject *names, PyObject *const *values);

/* light_method.c: gives a static type a method that ignores its arguments. */
bool inp_light_method_add(PyTypeObject *owner, const char *name, PyObject *(*call)(PyObject *self));

/* tags.c */
bool inp_tags_add(PyObject *module);
PyObject *inp_current_tags(PyObject *module, PyObject *unused);
PyObject *inp_forget_process_tags(PyObject *module, PyObject *unused);

/* tag_misuse.c. This comes before the rest. */
void inp_tag_misuse_prepare(void);

/* It raises if a kind of tag was given a function in place of a mapping. */
bool inp_check_not_function(const PyTypeObject *kind, PyObject *mapping);

/* It gives the address of the instruction that this thread is running, or 0 if that is unknown. */
uintptr_t inp_current_instruction(void);

/* It is for a tag that dies unused, and raises nothing. `made_by` is an instruction. */
void inp_warn_if_discarded(const PyTypeObject *kind, uintptr_t made_by);

/* carrying.c */
bool inp_carrying_add(PyObject *module);

/* loads.c */
void inp_loads_follow(void);

/* following.c */
bool inp_following_add(PyObject *module);

/* tasks.c. The second records the waits so far of the tasks that are suspended. */
bool inp_tasks_follow(bool is_wanted);
void inp_tasks_flush(void);
PyObject *inp_tasks_adopt(PyObject *module, PyObject *arguments);
PyObject *inp_tasks_note_step(PyObject *module, PyObject *is_under_way);

/* awaited.c and await_chain.c */
bool inp_is_suspended(PyObject *coroutine);
bool inp_await_chain_capture(inprof_capture *capture, PyObject *coroutine);

#endif
