/* Makes, finds and locks the files that hold a backlog. Whoever holds a file's lock may send what
 * is in it. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_BACKLOG_FILES_H
#define INP_PUSH_BACKLOG_FILES_H

#include "base/buffer.h"

/* This is what a pusher uses a file for. */
typedef enum inp_backlog_role {
    INP_BACKLOG_OWN,    /* New windows go into this file. There is at most one. */
    INP_BACKLOG_MEMORY, /* New windows go into this file in memory if the disk has no room. */
    /* Windows are only taken out of this file. It is removed once it is empty. */
    INP_BACKLOG_ADOPTED
} inp_backlog_role;

/* This is one file of a backlog. It is open and locked for as long as it is in the list. */
typedef struct inp_backlog_file {
    int fd;
    char *path; /* The list owns this text. It is NULL for a file in memory. */
    inp_backlog_role role;
    bool is_read;    /* The backlog knows the file's windows. */
    bool has_others; /* The file has windows that this pusher leaves alone. */
} inp_backlog_file;

/* This is a list of files. A zeroed one is empty. A pointer to a file is valid until the list
 * changes. */
typedef struct inp_backlog_files {
    uint64_t key; /* This is the destination's fingerprint, which is in the files' names. */
    /* This has an owned char * for each directory. The own file is in the first. */
    inp_buffer directories;
    inp_buffer open;        /* This has an inp_backlog_file for each file. */
    bool has_logged_denial; /* A file that this user may not open has been reported. */
} inp_backlog_files;

/* Adds a directory to search. Returns false if memory ran out. */
bool inp_backlog_files_add_directory(inp_backlog_files *files, const char *directory);

/* Adopts the files in the directories that no pusher has locked. */
void inp_backlog_files_search(inp_backlog_files *files);

/* Adopts the file at `path`. On failure it returns NULL and sets errno, which is EAGAIN if a pusher
 * has locked the file. */
inp_backlog_file *inp_backlog_files_adopt(inp_backlog_files *files, const char *path);

/* Creates a new own file in a directory, or returns NULL. The earlier own file becomes an adopted
 * one. */
inp_backlog_file *inp_backlog_files_make(inp_backlog_files *files, const char *directory);

/* Returns the own file, which it creates if there is none or it has been removed, or NULL. */
inp_backlog_file *inp_backlog_files_own(inp_backlog_files *files);

/* Returns the file in memory, which it creates if there is none, or NULL. */
inp_backlog_file *inp_backlog_files_memory(inp_backlog_files *files);

/* Returns whether another pusher could still find the file. */
bool inp_backlog_file_has_name(int fd);

/* Closes a file and takes it off the list. With `removes`, it also deletes the file. */
void inp_backlog_files_close(inp_backlog_files *files, inp_backlog_file *file, bool removes);

/* Frees a list whose files are all closed. */
void inp_backlog_files_free(inp_backlog_files *files);

/* This loops backwards over the files, so the body may close `file`. */
#define INP_EACH_BACKLOG_FILE(files, file)                                                         \
    for (size_t file_at_ = INP_COUNT((files).open, inp_backlog_file);                              \
         file_at_ > 0 && ((file) = INP_ITEMS((files).open, inp_backlog_file) + file_at_ - 1);      \
         file_at_--)

#endif
