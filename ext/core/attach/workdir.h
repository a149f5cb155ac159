/* The directory that attached processes record into: see output/attach_lock.h.
 * Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_WORKDIR_H
#define INP_ATTACH_WORKDIR_H

#include "attach/target.h"

/* A service may have a /tmp of its own, so each side has its own path to the same place. */
typedef struct inp_site_paths {
    inp_path ours, theirs;
} inp_site_paths;

typedef struct inp_attach_site {
    inp_site_paths top; /* "" until it is made */
    int base, own;      /* the directory that it lies in, and itself */
    int lease;
} inp_attach_site;

/* Makes the site, unless it exists, and the directory of the target's user in it. */
bool inp_site_admit(inp_attach_site *site, const inp_target *target, inp_site_paths *place,
                    inprof_error *error);

/* Whether a file, by their path, lies in it. */
bool inp_site_holds(const inp_attach_site *site, const char *path);

/* Whether the process with that pid, or with 0 any, has a file there with that suffix. */
bool inp_site_has_file(const inp_attach_site *site, pid_t pid, const char *suffix, inp_path *found);

void inp_site_remove(inp_attach_site *site);

#endif
