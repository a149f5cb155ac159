/* Picks a format by a path's suffix. inprof_profile_save is implemented here.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMAT_SAVE_H
#define INP_FORMAT_SAVE_H

#include "inprof/profile.h"

/* Fails with INPROF_BAD_ARGUMENT, listing the suffixes, if the path has none of them. */
bool inp_save_check_suffix(const char *path, inprof_error *error);

/* Whether the path's format holds single samples, and so cannot be made from totals. */
bool inp_save_needs_samples(const char *path);

#endif
