/* The directory that attached processes record into: see output/attach_lock.h.
 * Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_WORKDIR_H
#define INP_ATTACH_WORKDIR_H

#include "attach/target.h"

/* A service may have a /tmp of its own, so each side has its own path to the same place. */
typedef struct inp_workdir_paths {
    inp_path ours, theirs;
} inp_workdir_paths;

typedef struct inp_workdir {
    inp_workdir_paths top; /* "" until it is made */
    int base, own;         /* the directory that it lies in, and itself */
    int attach_lock;
} inp_workdir;

/* Makes the site, unless it exists, and the directory of the target's user in it. */
bool inp_workdir_prepare(inp_workdir *workdir, const inp_target *target,
                         inp_workdir_paths *user_directory, inprof_error *error);

/* Whether a file, by their path, lies in it. */
bool inp_workdir_holds(const inp_workdir *workdir, const char *path);

/* Whether the process with that pid, or with 0 any, has a file there with that suffix. */
bool inp_workdir_has_file(const inp_workdir *workdir, pid_t pid, const char *suffix,
                          inp_path *found);

void inp_workdir_remove(inp_workdir *workdir);

#endif
