/* How a profile's sampling ended, and how its time was filled. These tell a job from a server.
 * Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_ENDING_H
#define INP_PROFILE_ENDING_H

#include "profile/model.h"

/* These are the endings' names in JSON and in pprof's comments. */
extern const char *const inp_ending_names[INP_ENDING_COUNT];

/* This is what the processes of a profile say together of how they ran. */
typedef struct inp_runs {
    inp_ending ending; /* The last run ended so. */
    uint32_t count;    /* This many programs ran one after another. It is at least 1. */
    /* Those that worked did so for this share of their time. It is negative if unknown. */
    double busy;
    double load; /* This is that share, summed over the processes. It is negative if unknown. */
} inp_runs;

/* Fills in `runs`. With `counted_alone`, a process without a sample under the filter has no say.
 * Returns false if memory ran out. */
bool inp_runs_of(const inprof_profile *profile, bool counted_alone, inp_runs *runs);

/* Gives that ending to every process, for a caller that knows better than they did. Make this call
 * before another thread has the profile. */
void inp_profile_set_ending(inprof_profile *profile, inp_ending ending);

#endif
