/* Follows a path without following a link that another user has put in a shared directory, such as
 * /tmp. The rule is that of fs.protected_symlinks, for every component, whatever that is set to.
 * Context: anywhere but a signal handler. */
#ifndef INP_FILES_SAFE_PATH_H
#define INP_FILES_SAFE_PATH_H

#include <limits.h>
#include <sys/stat.h>

#include "inprof/common.h"

/* This is a name in an open directory, which no later change to the path can redirect. */
typedef struct inp_entry {
    int directory; /* This descriptor serves only to look up names. */
    char name[NAME_MAX + 1];
} inp_entry;

/* Finds where the path leads, which need not exist, though its directory must. The caller closes
 * the directory. A failure sets errno too, to EACCES for a link that is refused. */
bool inp_path_resolve(const char *path, inp_entry *entry, inprof_error *error);

/* Checks the links of a path whose last components may be missing, as before making directories. */
bool inp_path_check_links(const char *path, inprof_error *error);

/* Says whether `owner` may have planted an entry: the directory is sticky, has one of the mode bits
 * `writers`, and neither it nor this process is that user's. */
bool inp_is_planted(const struct stat *directory, mode_t writers, uid_t owner);

#endif
