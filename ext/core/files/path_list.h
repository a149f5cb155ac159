/* Paths of a directory's entries, as a buffer of char *. Context: anywhere but a signal handler. */
#ifndef INP_FILES_PATH_LIST_H
#define INP_FILES_PATH_LIST_H

#include "base/buffer.h"

/* Appends the paths of the entries that `wanted` accepts, and sorts all. Sets errno on failure. */
bool inp_path_list_add(const char *directory, bool (*wanted)(const char *), inp_buffer *paths);

/* Frees the list and each path in it. */
void inp_path_list_free(inp_buffer *paths);

#endif
