/* Lets one thread of root's reach files with another user's rights, while the other threads keep
 * theirs. Context: anywhere but a signal handler. */
#ifndef INP_PLATFORM_IMPERSONATION_H
#define INP_PLATFORM_IMPERSONATION_H

#include <stddef.h>
#include <sys/types.h>

/* This holds what it takes to give the thread its own rights back. */
typedef struct inp_impersonation inp_impersonation;

/* Has the calling thread reach files as `user`, with its signals blocked. The first of the `groups`
 * is the primary one. Returns NULL, with nothing changed, if the process or the system cannot. */
inp_impersonation *inp_impersonate(uid_t user, const gid_t *groups, size_t group_count);

/* Gives the thread its own rights back. It takes NULL too, and leaves errno as it was. */
void inp_impersonation_end(inp_impersonation *self);

#endif
