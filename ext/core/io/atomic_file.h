/* A file that appears whole or not at all. Writing it raises no signal.
 * Context: anywhere but a signal handler; one thread at a time for each file. */
#ifndef INP_IO_ATOMIC_FILE_H
#define INP_IO_ATOMIC_FILE_H

#include <sys/stat.h>

#include "inprof/common.h"

typedef struct inp_output_file inp_output_file;

/* Refuses what inp_output_file_open would, and changes nothing. `existing`, which may be NULL, gets
 * the status of the file that would be replaced, with a mode of 0 if there is none. */
bool inp_output_file_check(const char *path, struct stat *existing, inprof_error *error);

/* The rules of files/replacement.h apply. The file borrows `path`. */
inp_output_file *inp_output_file_open(const char *path, bool gzip, inprof_error *error);

/* The same. `most` is 0777, or else 0700 for a file that is its owner's alone from its creation on,
 * whatever the one that it replaces allowed. */
inp_output_file *inp_output_file_open_within(const char *path, bool gzip, mode_t most,
                                             inprof_error *error);

/* False once any write has failed, which inp_output_file_commit reports. */
bool inp_output_file_write(inp_output_file *file, inprof_text bytes);

/* Each frees the file. */
bool inp_output_file_commit(inp_output_file *file, inprof_error *error);
void inp_output_file_discard(inp_output_file *file);

#endif
