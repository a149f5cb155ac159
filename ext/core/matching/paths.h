/* What the text of two paths says about their being one file.
 * Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_PATHS_H
#define INP_MATCHING_PATHS_H

#include "base/buffer.h"

/* Appends the normalized path, which lacks whatever names a release or an installation. */
void inp_match_normalize_path(inprof_text path, inp_buffer *out);

/* Returns whether normalizing found the root of a release or of an installation in the path. */
bool inp_match_has_root(inprof_text normalized_path);

/* Counts the last components that two paths share, and cuts each path down to what precedes
 * them. */
uint32_t inp_match_shared_components(inprof_text *a, inprof_text *b);

/* Returns whether two directories differ as those of two releases do, or as a relative and an
 * absolute path to one file do. */
bool inp_match_are_releases(inprof_text a, inprof_text b);

#endif
