/* A file that appears whole or not at all. Writing it raises no signal.
 * Context: anywhere but a signal handler; one thread at a time for each file. */
#ifndef INP_FORMAT_OUTPUT_FILE_H
#define INP_FORMAT_OUTPUT_FILE_H

#include "inprof/common.h"

typedef struct inp_output_file inp_output_file;

/* Follows a symbolic link, and refuses to replace anything but a regular file. Borrows `path`. */
inp_output_file *inp_output_file_open(const char *path, bool gzip, inprof_error *error);

/* False once any write has failed, which inp_output_file_commit reports. */
bool inp_output_file_write(inp_output_file *file, inprof_text bytes);

/* Each frees the file. */
bool inp_output_file_commit(inp_output_file *file, inprof_error *error);
void inp_output_file_discard(inp_output_file *file);

#endif
