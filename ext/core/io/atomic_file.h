/* A file that appears whole or not at all. Writing it raises no signal.
 * Context: anywhere but a signal handler; one thread at a time for each file. */
#ifndef INP_IO_ATOMIC_FILE_H
#define INP_IO_ATOMIC_FILE_H

#include <sys/stat.h>

#include "inprof/common.h"

/* This is a file that is being written. */
typedef struct inp_atomic_file inp_atomic_file;

/* Refuses what inp_atomic_file_open would, and changes nothing. `existing`, which may be NULL, gets
 * the status of the file that would be replaced, with a mode of 0 if there is none. */
bool inp_atomic_file_check(const char *path, struct stat *existing, inprof_error *error);

/* Begins a file, by the rules of files/replacement.h, or returns NULL. The file borrows `path`. */
inp_atomic_file *inp_atomic_file_open(const char *path, bool gzip, inprof_error *error);

/* Begins a file as inp_atomic_file_open does. `most` is 0777, or else 0700 for a file that only its
 * owner may ever read, whatever the one that it replaces allowed. */
inp_atomic_file *inp_atomic_file_open_within(const char *path, bool gzip, mode_t most,
                                             inprof_error *error);

/* Appends bytes. Returns false once any write has failed, which inp_atomic_file_commit reports. */
bool inp_atomic_file_write(inp_atomic_file *file, inprof_text bytes);

/* Puts the content under the file's name, and frees `file` whether or not that works. */
bool inp_atomic_file_commit(inp_atomic_file *file, inprof_error *error);

/* Drops the content, and frees `file`. */
void inp_atomic_file_discard(inp_atomic_file *file);

#endif
