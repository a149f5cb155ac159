/* The operations on files for which POSIX has no call. Context: anywhere but a signal handler. */
#ifndef INP_PLATFORM_FILE_SYSTEM_H
#define INP_PLATFORM_FILE_SYSTEM_H

#include <stdbool.h>
#include <sys/types.h>

/* Reserves the disk for a file to grow to `size`, and leaves its content and length alone. Returns
 * false and sets errno if the disk or the quota is full, but true if it cannot reserve at all. */
bool inp_reserve_space(int fd, off_t size);

/* Opens a new file that has no name, for reading and writing. Returns -1 and sets errno if it
 * cannot. */
int inp_open_anonymous_file(void);

/* Returns whether only the kernel can follow the links in `directory`, as with /proc/PID/root,
 * whose text does not say where it leads. */
bool inp_has_magic_links(int directory);

#endif
