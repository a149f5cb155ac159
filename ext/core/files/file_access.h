/* Reads files with no more rights than other users have, for paths that those users chose.
 * Context: anywhere but a signal handler. */
#ifndef INP_FILES_FILE_ACCESS_H
#define INP_FILES_FILE_ACCESS_H

#include <sys/stat.h>

#include "inprof/common.h"

/* A user's groups beyond this many are ignored, which only ever denies more. */
enum { INP_MOST_GROUPS = 64 };

/* This is the id of the user and of the group that own nothing. */
enum { INP_NOBODY = 65534 };

/* This is a user whose rights a file is read with. */
typedef struct inp_user {
    uid_t id;
    uint32_t group_count;          /* There is at least one group. */
    gid_t groups[INP_MOST_GROUPS]; /* The primary group comes first. */
} inp_user;

/* This user can read only what everyone can. */
extern const inp_user inp_nobody;

/* Every one of these users must be able to read a file. With none, the caller's own rights hold. */
typedef struct inp_users {
    const inp_user *list;
    size_t count;
} inp_users;

/* Gives the user with the groups that the system's database lists, or with none if it has none. */
inp_user inp_user_look_up(uid_t id);

/* Gives the absolute path without links, as the users would find it, for the caller to free().
 * Gives NULL and sets errno otherwise. */
char *inp_access_resolve(inp_users users, const char *path);

/* Opens a path from inp_access_resolve for reading, and follows no link that has appeared since.
 * Gives -1 and sets errno otherwise: to EINVAL for what is not a regular file. */
int inp_access_open_resolved(inp_users users, const char *path, struct stat *status);

/* Resolves a path and opens it. */
int inp_access_open(inp_users users, const char *path, struct stat *status);

/* Returns whether any one of `users` owns the open file, or finds that same file at `path` and
 * could open it. With no users it returns true. */
bool inp_access_is_entitled(inp_users users, int fd, const char *path);

#endif
