/* Begins and ends sampling, whatever exception interrupts that. A function that returns false or
 * NULL has set an exception. Context: with an attached thread state. */
#ifndef INP_PYTHON_SAMPLING_H
#define INP_PYTHON_SAMPLING_H

#include "binding.h"

/* Returns that attribute of inprof._sampling, without running any Python code. */
PyObject *inp_step(const char *name);

/* Returns whether this interpreter's exit has ended the sampling for good. */
bool inp_is_exiting(void);

/* Returns an inprof.Profile that is not filled in, without running any Python code. */
PyObject *inp_empty_profile(void);

/* Begins a block and gives it in `*run`, or with a NULL `run` starts sampling. `request` is what
 * inprof._sampling.prepare returned. If it fails, there is nothing for the caller to end. */
bool inp_sampling_begin(PyObject *request, inprof_run **run);

/* Ends a block and fills `profile` in. The block has ended even if this fails. */
bool inp_sampling_end(inprof_run *run, PyObject *profile);

/* Ends a block, or with NULL stops sampling, because of the exception that is set. That stays. */
void inp_sampling_abandon(inprof_run *run);

#endif
