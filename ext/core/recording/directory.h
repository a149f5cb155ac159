/* The directories that processes record into, as both the sampler and a reader find them.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_DIRECTORY_H
#define INP_RECORDING_DIRECTORY_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* This holds a path, so that a function can return one by value. */
typedef struct inp_path {
    char text[PATH_MAX];
} inp_path;

/* In a directory of parts, the symbolic link of this name leads to the file that they will become.
 */
#define INP_PARTS_LINK ".output"

/* With no output, a process tree records into a temporary directory whose name begins so. */
#define INP_TEMPORARY_PREFIX "inprof-"

/* This is the number of directories in which it is tried to make that one. */
enum { INP_TEMPORARY_PARENTS = 4 };

/* Returns one of those directories, in the order in which they are tried, or NULL if it is not set.
 */
const char *inp_temporary_parent(size_t index);

/* Returns when a file's content last changed, in nanoseconds since the Unix epoch. */
static inline int64_t inp_change_time(const struct stat *file) {
    return file->st_mtim.tv_sec * INT64_C(1000000000) + file->st_mtim.tv_nsec;
}

/* This sums up the segments and live files of a directory. */
typedef struct inp_parts_extent {
    uint64_t files;
    uint64_t bytes; /* This is the disk that the segments take, without the live files. */
    int64_t newest; /* This is the latest inp_change_time, or 0. */
} inp_parts_extent;

/* Measures the files that processes have recorded in that directory. */
inp_parts_extent inp_parts_measure(const char *directory);

#endif
