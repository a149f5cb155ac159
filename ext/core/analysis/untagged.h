/* Where the samples that lack a tag ran, when they are most of a profile.
 * Context: anywhere but a signal handler. */
#ifndef INP_ANALYSIS_UNTAGGED_H
#define INP_ANALYSIS_UNTAGGED_H

#include "inprof/profile.h"
#include "profile/untagged.h"

/* Explains the samples that lack the tag `key`. It leaves `found` zeroed unless some sample has the
 * tag, and over half of the type's total has not. Returns false if memory ran out. */
bool inp_untagged_find(const inprof_profile *profile, inprof_text key, inp_sample_type type,
                       inp_untagged *found);

#endif
