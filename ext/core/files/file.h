/* Small operations on files and directories. Each sets errno when it fails.
 * Context: anywhere but a signal handler. */
#ifndef INP_FILES_FILE_H
#define INP_FILES_FILE_H

#include <dirent.h>

#include "base/buffer.h"

/* Appends at most `limit` bytes of the file, and a NUL that the buffer's size does not count. */
bool inp_file_read(const char *path, size_t limit, inp_buffer *content);

/* Returns whether RLIMIT_FSIZE allows a file of that size. Growing one beyond it raises SIGXFSZ,
 * which would kill the host. */
bool inp_file_size_is_allowed(uint64_t size);

/* Writes all the bytes at an offset. It fails with EFBIG where it would raise SIGXFSZ. */
bool inp_file_write_at(int fd, uint64_t offset, inprof_text bytes);

/* Makes the directory, and those above it that are missing. */
bool inp_directory_make(const char *path);

/* Opens a directory, relative to `parent`. It refuses a symbolic link, which another user may have
 * put in the directory's place. */
DIR *inp_directory_open(int parent, const char *path);

/* Removes a directory and the files in it. */
void inp_directory_remove(const char *path);

#endif
