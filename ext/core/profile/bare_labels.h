/* A Ruby process that is killed may leave a method under its bare label, `total`, which others have
 * named in full, `Cart#total`. Context: anywhere but a signal handler, before inp_profile_finish.
 */
#ifndef INP_PROFILE_BARE_LABELS_H
#define INP_PROFILE_BARE_LABELS_H

#include "profile/model.h"

/* Moves the samples of each bare label to the one method that has its name, file and first line.
 * A label that several methods could claim stays as it is. */
void inp_profile_complete_labels(inprof_profile *profile);

#endif
