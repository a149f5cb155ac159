/* What the two sides of a matching agree on about directories. Paths are plain ones, and a
 * directory has its last slash. Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_DIRECTORIES_H
#define INP_MATCHING_DIRECTORIES_H

#include "base/table.h"

/* What is agreed of a directory, from the least to the most. */
typedef enum inp_agreement {
    INP_AGREED_NOTHING,
    INP_AGREED_FILE_BENEATH, /* both sides have a file somewhere beneath it */
    INP_AGREED_FILE_WITHIN,  /* or directly in it */
    INP_AGREED_RELEASE       /* it is the root of a release or of an installation */
} inp_agreement;

/* A zeroed one knows nothing. Running out of memory sets `failed`. */
typedef struct inp_directories {
    inp_table paths;
    inp_buffer facts;
    bool failed;
} inp_directories;

/* Notes that both sides have the file. */
void inp_directories_share(inp_directories *directories, inprof_text file);

/* Notes that two directories are the roots of one tree. */
void inp_directories_pair(inp_directories *directories, inprof_text a, inprof_text b);

/* If the file's first `size` bytes are a directory that is known, gives a number that it shares
 * with those that it is paired with. Otherwise gives INP_NO_INDEX. */
uint32_t inp_directories_find(const inp_directories *directories, inprof_text file, size_t size);

/* Gives the most that is agreed of any directory above the file. */
inp_agreement inp_directories_agreement(const inp_directories *directories, inprof_text file);

void inp_directories_free(inp_directories *directories);

#endif
