/* The half of the extension that reads profiles, and needs nothing of the sampler. A function that
 * returns NULL or false has set an exception. Context: with an attached thread state. */
#ifndef INP_PYTHON_READING_READING_H
#define INP_PYTHON_READING_READING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "inprof/profile.h"

/* Adds all of this half to the module: the exceptions, the types, `load`, `command` and `version`.
 */
bool inp_reading_add(PyObject *module);

/* Calls `work(context)` without the GIL, and on the spare stack, since the thread's may be small.
 */
void inp_call_core(void (*work)(void *context), void *context);

/* Adds inprof.Error and inprof.UsageError to the module. */
bool inp_errors_add(PyObject *module);

/* Raises the exception that suits the error, and returns NULL. */
PyObject *inp_raise(const inprof_error *error);

/* Raises inprof.Error for an interpreter whose stacks cannot be read, and returns NULL. */
PyObject *inp_raise_unsupported(const char *cause);

/* Returns the text as a str. */
PyObject *inp_to_str(inprof_text text);

/* Returns the tags as a dict. */
PyObject *inp_to_dict(const inprof_tag *tags, size_t count);

/* Returns the options in a flat tuple of names and values, each of which is bytes or None. They
 * point into the tuple, and the caller frees the array with PyMem_Free. */
inprof_option *inp_options_of(PyObject *flat, size_t *count);

/* Sets a key of the dict. It steals `value`, which may be NULL. */
bool inp_dict_put(PyObject *dict, const char *key, PyObject *value);

/* Adds a figure to the dict that its context points to, and sets that to NULL on failure. */
inprof_stat_visitor inp_add_stat;

/* Adds the types of a profile, a sample and a frame to the module. */
bool inp_profile_add(PyObject *module);

/* Returns an object that owns `profile`, or None for NULL. */
PyObject *inp_profile_wrap(inprof_profile *profile);

#endif
