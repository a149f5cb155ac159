/* Makes, finds and locks the files that hold a backlog. Whoever holds a file's lock may send what
 * is in it. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_BACKLOG_FILES_H
#define INP_PUSH_BACKLOG_FILES_H

#include "base/buffer.h"

/* New windows go into the one own file, or into the one in memory if the disk has no room. */
typedef enum inp_backlog_role {
    INP_BACKLOG_OWN,
    INP_BACKLOG_MEMORY,
    INP_BACKLOG_ADOPTED
} inp_backlog_role;

/* A file is open and locked for as long as it is in the list. */
typedef struct inp_backlog_file {
    int fd;
    char *path; /* owned; NULL in memory */
    inp_backlog_role role;
    bool is_read;    /* its windows are known */
    bool has_others; /* it has windows that this pusher leaves alone */
} inp_backlog_file;

/* A zeroed list is empty. */
typedef struct inp_backlog_files {
    uint64_t key;           /* the destination's fingerprint, which is in the files' names */
    inp_buffer directories; /* char *, owned: where others' files are looked for */
    inp_buffer open;        /* inp_backlog_file */
    bool has_logged_denial;
} inp_backlog_files;

/* Adds a place to look in. */
bool inp_backlog_files_add_directory(inp_backlog_files *files, const char *directory);

/* Opens those in the directories that no pusher holds. */
void inp_backlog_files_search(inp_backlog_files *files);

/* Opens one that the user has named. Sets errno if it fails: EAGAIN if a pusher holds it. */
inp_backlog_file *inp_backlog_files_adopt(inp_backlog_files *files, const char *path);

/* Makes a new own file there. The one before counts as adopted from then on. */
inp_backlog_file *inp_backlog_files_make(inp_backlog_files *files, const char *directory);

/* Each gives the file in that role, and makes it if need be. A pointer holds until the list
 * changes. NULL if there is none. */
inp_backlog_file *inp_backlog_files_own(inp_backlog_files *files);
inp_backlog_file *inp_backlog_files_memory(inp_backlog_files *files);

/* Tells whether another pusher could still find the file. */
bool inp_backlog_file_has_name(int fd);

/* Takes a file off the list, and with `removes` off the disk. */
void inp_backlog_files_close(inp_backlog_files *files, inp_backlog_file *file, bool removes);

/* Frees a list whose files are all closed. */
void inp_backlog_files_free(inp_backlog_files *files);

/* It goes backwards, so that the body may close the file. */
#define INP_EACH_BACKLOG_FILE(files, file)                                                         \
    for (size_t file_at_ = INP_COUNT((files).open, inp_backlog_file);                              \
         file_at_ > 0 && ((file) = INP_ITEMS((files).open, inp_backlog_file) + file_at_ - 1);      \
         file_at_--)

#endif
