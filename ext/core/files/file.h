/* Small file operations. All set errno when they fail.
 * Context: anywhere but a signal handler. */
#ifndef INP_FILES_FILE_H
#define INP_FILES_FILE_H

#include <dirent.h>

#include "base/buffer.h"

/* Appends at most `limit` bytes of the file, and a NUL that `size` does not count. */
bool inp_file_read(const char *path, size_t limit, inp_buffer *content);

/* Fails with EFBIG rather than draw SIGXFSZ. */
bool inp_file_write_at(int fd, uint64_t offset, inprof_text bytes);

/* Sizes a file, if fallocate can then see to it that a full disk never faults a mapping of it. File
 * systems that copy on write or span a network cannot promise that, nor can an overlay, which may
 * lie on one of them. They give ENOTSUP. */
bool inp_file_size_for_mapping(int fd, size_t size);

/* Makes the directory, and those above it that are missing. */
bool inp_directory_make(const char *path);

/* Refuses a symbolic link, which another user may have put in the directory's place. */
DIR *inp_directory_open(int parent, const char *path);

/* Removes a directory and the files in it. */
void inp_directory_remove(const char *path);

#endif
