/* Finds the files that paths stand for, and reads them into one profile.
 * Context: anywhere but a signal handler. */
#ifndef INP_LOAD_LOAD_H
#define INP_LOAD_LOAD_H

#include "files/file_access.h"
#include "inprof/profile.h"

/* Bytes of the files, as they are stored. `total` is 0 if it is not known, as of a pipe. */
typedef void inp_load_progress(uint64_t done, uint64_t total, void *context);

/* A zeroed one reads everything. */
typedef struct inp_load_options {
    int64_t since;      /* microseconds since the Unix epoch: drop what is earlier */
    int64_t until;      /* drop what is later, unless 0 */
    bool totals_only;   /* keep no single samples: enough for a report or pprof, in little memory */
    size_t most_events; /* unless 0, keep single samples only if there are no more than these */
    bool stacks_only;   /* with `totals_only`, keep no totals for each thread and tag set either */
    /* Unless NULL, read only the processes with these ids, between spaces, and their descendants,
     * from plain recordings alone. */
    const char *tree;
    inp_users
        users; /* who had a hand in it, besides the owners of the files: see profile/users.h */
    /* Unless there are none, a file is read only if one of these users owns it or could open it. */
    inp_users entitled;
    inp_load_progress *progress; /* unless NULL, called after each read */
    void *progress_context;
} inp_load_options;

inprof_profile *inp_load(const char *const *paths, size_t count, const inp_load_options *options,
                         inprof_error *error);

#endif
