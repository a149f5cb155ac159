/* The FIFO by which a host ends its uploader, and the file that has the uploader's counts.
 * Context: the uploader's monitor, unless a declaration says otherwise. */
#ifndef INP_UPLOADER_FILES_H
#define INP_UPLOADER_FILES_H

#include <sys/types.h>

#include "output/output.h"
#include "push/counters.h"

/* Set `directory` and `tree`, set both descriptors to -1, and zero the rest. */
typedef struct inp_uploader_files {
    const char *directory; /* which the caller may overwrite */
    uint64_t tree;
    int fifo, counters;
    bool is_in_user_directory; /* they lie in the directory of this process's user, inside
                                  `directory` */
} inp_uploader_files;

/* Gives the path of one of the two, in the directory of `*user` unless that is NULL. A host may
 * call it too. */
inp_path inp_uploader_file(const char *directory, const uid_t *user, uint64_t tree, bool is_fifo);

/* Makes whichever is missing, and brings the counts up to date. A FIFO that a host may be waiting
 * on is left as it is. It never makes the directory, and sets errno if it fails. */
bool inp_uploader_files_keep(inp_uploader_files *files, const inp_push_counters *counters,
                             bool is_awaited);

/* Gives them to the user that this process is about to become. They move to `place` unless that is
 * NULL. */
void inp_uploader_files_hand_over(inp_uploader_files *files, uid_t user,
                                  const char *user_directory);

/* Ends the wait of a host, and has a new FIFO for its orphans. */
void inp_uploader_files_renew_fifo(inp_uploader_files *files);

/* Ends the wait of a host for good. A host that waits reads the counts, and then removes them. */
void inp_uploader_files_remove(inp_uploader_files *files, bool is_awaited);

#endif
