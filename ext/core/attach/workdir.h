/* The directory that attached processes record into: see output/attach_lock.h.
 * Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_WORKDIR_H
#define INP_ATTACH_WORKDIR_H

#include "attach/target.h"

/* These are two paths to one directory, since a service may have a /tmp of its own. */
typedef struct inp_workdir_paths {
    inp_path ours;   /* This path is valid in this process. */
    inp_path theirs; /* This path is valid in the target. */
} inp_workdir_paths;

/* This is the work directory, which has a subdirectory for each user. Zero it to begin with. */
typedef struct inp_workdir {
    inp_workdir_paths top; /* These paths are "" until the directory is made. */
    int base;              /* This is a descriptor of its parent. */
    int own;               /* This is a descriptor of the directory itself. */
    int attach_lock;       /* This descriptor holds the attach lock. */
} inp_workdir;

/* Makes the work directory, unless it exists, and the subdirectory of the target's user, whose
 * paths it sets. */
bool inp_workdir_prepare(inp_workdir *workdir, const inp_target *target,
                         inp_workdir_paths *user_directory, inprof_error *error);

/* Returns whether a path, as a target sees it, lies in the work directory. */
bool inp_workdir_holds(const inp_workdir *workdir, const char *path);

/* Returns whether that process, or any if `pid` is 0, has a file there with that suffix. Sets
 * `found` unless it is NULL. */
bool inp_workdir_has_file(const inp_workdir *workdir, pid_t pid, const char *suffix,
                          inp_path *found);

/* Removes the work directory and all that is in it, and releases the attach lock. */
void inp_workdir_remove(inp_workdir *workdir);

#endif
