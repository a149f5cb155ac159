/* What a finished profile has lost, by sample type. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_LOSSES_H
#define INP_PROFILE_LOSSES_H

#include "profile/model.h"

/* Returns the types in which losses are told: each counter, and each type that none counts. */
inp_type_set inp_loss_types(const inprof_profile *profile);

/* Returns the amount of such a type that was lost for one cause. */
int64_t inp_lost_for(const inprof_profile *profile, inp_sample_type type, inp_cause cause);

/* Returns the amount of each such type that was lost for any cause. */
inp_values inp_all_lost(const inprof_profile *profile);

/* Returns the counters that have lost an unknown number of samples, because parts of the recording
 * were removed. Only the main count knows its number. */
inp_type_set inp_types_with_unknown_losses(const inprof_profile *profile);

#endif
