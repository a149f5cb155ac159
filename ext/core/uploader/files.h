/* The uploader's two files: the FIFO for the host's control messages, and the file of its counters.
 * Context: the uploader's monitor, unless a declaration says otherwise. */
#ifndef INP_UPLOADER_FILES_H
#define INP_UPLOADER_FILES_H

#include <sys/types.h>

#include "output/output.h"
#include "push/counters.h"

/* This has the two files. Set `directory` and `tree`, set both descriptors to -1, and zero the
 * rest. */
typedef struct inp_uploader_files {
    const char *directory;     /* The caller owns this text, and may overwrite it. */
    uint64_t tree;             /* The files are named for the process tree with this id. */
    int fifo;                  /* This is a descriptor of the FIFO. */
    int counters;              /* This is a descriptor of the counters' file. */
    bool is_in_user_directory; /* The files lie in this user's subdirectory of `directory`. */
} inp_uploader_files;

/* Returns the path of the FIFO or of the counters' file, in the subdirectory of `*user` unless that
 * is NULL. A host may call it too. */
inp_path inp_uploader_file(const char *directory, const uid_t *user, uint64_t tree, bool is_fifo);

/* Creates whichever file is missing, and writes the counters. `is_awaited` says that a host may be
 * waiting on the FIFO, which is then left as it is. It never creates the directory. On failure it
 * sets errno. */
bool inp_uploader_files_keep(inp_uploader_files *files, const inp_push_counters *counters,
                             bool is_awaited);

/* Gives the files to the user that this process is about to switch to. They move into
 * `user_directory` unless that is NULL. */
void inp_uploader_files_hand_over(inp_uploader_files *files, uid_t user,
                                  const char *user_directory);

/* Replaces the FIFO, which ends the wait of the root process and leaves a new FIFO for its orphans.
 */
void inp_uploader_files_renew_fifo(inp_uploader_files *files);

/* Removes the FIFO, which ends a host's wait. With `is_awaited`, the counters' file stays for that
 * host to read and remove. */
void inp_uploader_files_remove(inp_uploader_files *files, bool is_awaited);

#endif
