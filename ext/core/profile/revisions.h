/* Which revision of each source file a profile's processes ran.
 * Context: anywhere but a signal handler. Running out of memory sets the profile's `failed`. */
#ifndef INP_PROFILE_REVISIONS_H
#define INP_PROFILE_REVISIONS_H

#include "profile/model.h"
#include "source/revision.h"

/* It stands for every process of a pprof file, which does not tell them apart. */
#define INP_ANY_PROCESS INP_NO_INDEX

/* This is what the processes that a profile counts say of one file together. */
typedef struct inp_revisions {
    inp_revision revision;
    bool is_partial; /* Some process ran the file and does not tell which revision. */
} inp_revisions;

/* Notes that the process ran the file, which is one of the profile's strings. */
void inp_profile_add_revision(inprof_profile *profile, uint32_t process, uint32_t file,
                              inp_revision revision);

/* Notes that what the process names `file` lies at `path`. The first such word holds. */
void inp_profile_add_location(inprof_profile *profile, uint32_t process, uint32_t file,
                              uint32_t path);

/* Gives where the file lies, or else the file itself. */
uint32_t inp_profile_location_of(const inprof_profile *profile, uint32_t process, uint32_t file);

/* Gives what one process says of the file. */
inp_revision inp_revision_in_process(const inprof_profile *profile, uint32_t process,
                                     uint32_t file);

/* Returns what the profile's processes say of the file together. */
inp_revisions inp_revisions_of(const inprof_profile *profile, uint32_t file);

#endif
