/* The other users who had a hand in a profile. They chose its paths, so a file that it names is
 * opened only if each of them could open it. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_USERS_H
#define INP_PROFILE_USERS_H

#include "files/file_access.h"
#include "profile/model.h"

/* Adds a user whose groups are known. Root, the reader and a user who is there already are left
 * out. */
void inp_profile_add_user(inprof_profile *profile, const inp_user *user);

/* Adds the owner of an input, or a user whom a recording names. */
void inp_profile_add_owner(inprof_profile *profile, uid_t owner);

/* Opens an input as open() would, and adds its owner. A link that another user has made is followed
 * with that user's rights, and adds that user too. */
int inp_profile_open_input(inprof_profile *profile, const char *path, int flags);

/* Returns the profile's other users. */
static inline inp_users inp_users_of(const inprof_profile *profile) {
    return (inp_users){INP_ITEMS(profile->users, inp_user), INP_COUNT(profile->users, inp_user)};
}

#endif
