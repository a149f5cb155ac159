/* Finds the files that paths stand for, and reads them into one profile.
 * Context: anywhere but a signal handler. */
#ifndef INP_LOAD_LOAD_H
#define INP_LOAD_LOAD_H

#include "inprof/profile.h"
#include "load/load_options.h"

/* Reads what the paths stand for into a new profile, or returns NULL. `options` may be NULL. */
inprof_profile *inp_load(const char *const *paths, size_t count, const inp_load_options *options,
                         inprof_error *error);

#endif
