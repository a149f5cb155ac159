/* Filling in an inprof_error. Context: anywhere but a signal handler. */
#ifndef INP_BASE_ERROR_H
#define INP_BASE_ERROR_H

#include "inprof/common.h"

/* Fills in `error`, which may be NULL. Returns false, so that a caller can `return inp_fail(...)`.
 */
bool inp_fail(inprof_error *error, inprof_failure kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails with ": " and the text of errno after the message. It leaves errno as it was. */
bool inp_fail_errno(inprof_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fails with the error for running out of memory. */
bool inp_fail_memory(inprof_error *error);

#endif
