/* Picks a format by a path's suffix. inprof_profile_save is implemented here.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXPORT_SAVE_H
#define INP_EXPORT_SAVE_H

#include "analysis/redaction.h"
#include "diff/diff.h"

/* This option keeps source code out of a page. INP_DROP_TAG is a save's only other option. */
#define INP_NO_SOURCE "no-source"

/* A note that begins with this must reach even a library's caller. */
#define INP_WARNING_PREFIX "warning: "

/* Returns whether an option of that name is one of a save. */
bool inp_save_takes(const char *name);

/* Fails as inprof_profile_export would for these options. */
bool inp_save_check_options(const inprof_option *options, size_t count, inprof_error *error);

/* Fails with INPROF_BAD_ARGUMENT, listing the suffixes, if the path has none of them. */
bool inp_save_check_suffix(const char *path, inprof_error *error);

/* Returns whether the path's format needs the times of single samples, and so cannot be made from
 * totals.
 */
bool inp_save_needs_samples(const char *path);

/* Fails unless the path ends in `.html`, since a comparison can only be saved as a page. */
bool inp_save_check_diff_suffix(const char *path, inprof_error *error);

/* Saves a comparison as inprof_profile_export does a profile, and appends to `notes`. */
bool inp_save_diff(inp_diff *diff, const char *path, const inprof_option *options, size_t count,
                   inp_buffer *notes, inprof_error *error);

#endif
