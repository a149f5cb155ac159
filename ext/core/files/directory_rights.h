/* Who may use a directory and those above it, kept so that they can be made again as they were.
 * Context: anywhere but a signal handler. */
#ifndef INP_FILES_DIRECTORY_RIGHTS_H
#define INP_FILES_DIRECTORY_RIGHTS_H

#include <stdbool.h>
#include <sys/types.h>

/* These are the mode and the owners of one directory. The mode is 0 if they are not known. */
typedef struct inp_rights {
    mode_t mode;
    uid_t owner;
    gid_t group;
} inp_rights;

/* No more directories of a path than this are noted, or made again. */
enum { INP_NOTED_DIRECTORIES = 16 };

/* These are the rights of a directory, then of its parent, and so on. A zeroed one knows none. */
typedef struct inp_directory_rights {
    inp_rights of[INP_NOTED_DIRECTORIES];
} inp_directory_rights;

/* Notes the rights of the last `count` directories of an absolute path, as far as they exist. */
void inp_directory_rights_note(inp_directory_rights *self, const char *path, size_t count);

/* Makes the directories of the path that are missing. If its rights are not known, the last gets
 * `mode` less the umask, and one above it is private. Returns whether the path exists. */
bool inp_directory_make_again(const inp_directory_rights *self, const char *path, mode_t mode);

#endif
