/* How a profile's sampling ended, and how its time was filled. These tell a job from a server.
 * Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_ENDING_H
#define INP_PROFILE_ENDING_H

#include "profile/model.h"

/* As JSON and pprof's comments have them. */
extern const char *const inp_ending_names[INP_ENDING_COUNT];

/* What the processes of a profile say together. */
typedef struct inp_runs {
    inp_ending ending; /* of the last run */
    uint32_t count;    /* of programs that ran one after another; at least 1 */
    double
        busy; /* the share of their time in which those that worked did so; negative if unknown */
    double load; /* the sum of that over the processes, which may take turns; or negative */
} inp_runs;

/* With `counted_alone`, a process without a sample under the filter has no say. False if memory ran
 * out. */
bool inp_runs_of(const inprof_profile *profile, bool counted_alone, inp_runs *runs);

/* Gives that ending to every process, for a caller that knows better than they did. Make this call
 * before another thread has the profile. */
void inp_profile_set_ending(inprof_profile *profile, inp_ending ending);

#endif
