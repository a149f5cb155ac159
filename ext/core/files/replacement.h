/* New content for a file, which keeps its mode, owner, group and ACL.
 *
 * The content goes to a temporary file, which takes on those attributes and then the file's name.
 * Where that cannot be done, as for a file that is bind-mounted or is another user's, the complete
 * content is copied into the file. Other hard links to a file keep the old content.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_FILES_REPLACEMENT_H
#define INP_FILES_REPLACEMENT_H

#include "files/safe_path.h"

/* The name of a temporary file fits in this many bytes. */
enum { INP_TEMPORARY_NAME_SIZE = 48 };

/* This is a file that is being replaced, or made. */
typedef struct inp_replacement {
    const char *path; /* The path is borrowed, and serves for messages. */
    inp_entry target;
    char temporary[INP_TEMPORARY_NAME_SIZE]; /* This name is beside the target's, or is empty. */
    bool is_private; /* Only the owner gets access, whatever the old file allowed. */
    int fd;          /* The caller writes the content here. */
} inp_replacement;

/* Refuses what inp_replacement_begin would, and changes nothing. `existing` gets the status of the
 * file, with a mode of 0 if there is none. */
bool inp_replacement_check(const char *path, struct stat *existing, inprof_error *error);

/* Refuses what another user has planted in a shared directory, a file that is read-only, and
 * anything but a regular file. After success, the caller must call inp_replacement_end. */
bool inp_replacement_begin(inp_replacement *self, const char *path, bool is_private,
                           inprof_error *error);

/* Takes the caller's own file `name`, which is open as `fd`, for the beginning of the content, in
 * place of an empty one. It gets the access that a new file would have, and keeps its old name too.
 * On success the descriptor becomes `self->fd`. It fails if that is on another file system. */
bool inp_replacement_adopt(inp_replacement *self, int directory, const char *name, int fd);

/* Puts the content in place. A failure leaves the file as it was, unless a copy was under way. */
bool inp_replacement_commit(inp_replacement *self, inprof_error *error);

/* Closes everything, and removes the temporary file if it is still there. */
void inp_replacement_end(inp_replacement *self);

#endif
