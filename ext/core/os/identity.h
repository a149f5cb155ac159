/* Whom a process runs as. Context: anywhere but a signal handler. Nothing here allocates. */
#ifndef INP_OS_IDENTITY_H
#define INP_OS_IDENTITY_H

#include <sys/types.h>

#include "files/file_access.h"

/* A process has three ids of a user, and three of a group. */
enum { INP_REAL, INP_EFFECTIVE, INP_SAVED, INP_ID_COUNT };

/* Supplementary groups past this many are left out, which only takes rights away. */
enum { INP_MOST_SUPPLEMENTARY = 1024 };

/* This is all that the kernel goes by when it grants or refuses access. */
typedef struct inp_identity {
    uid_t user[INP_ID_COUNT];
    gid_t group[INP_ID_COUNT];
    gid_t groups[INP_MOST_SUPPLEMENTARY];
    size_t group_count;
    uint64_t capabilities; /* This has a bit for each permitted capability. */
} inp_identity;

/* Reads the identity of a process, or the caller's for 0. It fails if /proc does not show it. */
bool inp_identity_read(pid_t pid, inp_identity *identity);

/* Returns the identity of a user who has no group and no capability. */
inp_identity inp_identity_of_user(uid_t user);

/* Tells whether a process with this identity could still take another user or other groups. */
bool inp_identity_can_change(const inp_identity *identity);

/* Tells whether the two are the same in every part. */
bool inp_identity_equals(const inp_identity *one, const inp_identity *other);

/* Takes the identity, and hides the process's memory from its new user. A child of a bare `clone`
 * sets `is_clone`, since the C library would look for threads that it does not have. */
bool inp_identity_take(const inp_identity *identity, bool is_clone);

#endif
