/* Picks a format by a path's suffix. inprof_profile_save is implemented here.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_SAVE_H
#define INP_REPORT_SAVE_H

#include "profile/diff.h"

/* Fails with INPROF_BAD_ARGUMENT, listing the suffixes, if the path has none of them. */
bool inp_save_check_suffix(const char *path, inprof_error *error);

/* Whether the path's format needs the times of single samples, and so cannot be made from totals.
 */
bool inp_save_needs_samples(const char *path);

/* The same for a comparison, which can only be a page. */
bool inp_save_check_diff_suffix(const char *path, inprof_error *error);
bool inp_save_diff(const inp_diff *diff, const char *path, inprof_error *error);

#endif
