/* Which directories the two sides of a matching have in common. Paths are normalized, and a
 * directory's path ends in a slash. Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_DIRECTORIES_H
#define INP_MATCHING_DIRECTORIES_H

#include "base/table.h"

/* This says how much the sides agree on about a directory, from the least to the most. */
typedef enum inp_agreement {
    INP_AGREED_NOTHING,
    INP_AGREED_FILE_BENEATH, /* Both sides have a file somewhere beneath it. */
    INP_AGREED_FILE_WITHIN,  /* Both sides have a file directly in it. */
    INP_AGREED_RELEASE       /* It is the root of a release or of an installation. */
} inp_agreement;

/* This is a set of directories. A zeroed set is empty. */
typedef struct inp_directories {
    inp_table paths;
    inp_buffer facts; /* This has what is known of each of the `paths`. */
    bool failed;      /* Memory has run out. */
} inp_directories;

/* Notes that both sides have the file. */
void inp_directories_share(inp_directories *directories, inprof_text file);

/* Notes that two directories are the roots of one tree. */
void inp_directories_pair(inp_directories *directories, inprof_text a, inprof_text b);

/* Looks up the directory that is the file's first `size` bytes. Returns a number that it shares
 * with the directories that it is paired with, or INP_NO_INDEX. */
uint32_t inp_directories_find(const inp_directories *directories, inprof_text file, size_t size);

/* Returns the most that is agreed of any directory above the file. */
inp_agreement inp_directories_agreement(const inp_directories *directories, inprof_text file);

/* Frees the set's memory. */
void inp_directories_free(inp_directories *directories);

#endif
