/* The process's memory mappings. Context: anywhere but a signal handler. */
#ifndef INP_OS_MAPPING_H
#define INP_OS_MAPPING_H

#include "base/buffer.h"
#include "inprof/runtime.h"

/* Returns zeroed memory that costs nothing until it is touched, and that a forked child does not
 * get. It maps `fd`, shared, unless that is -1. Returns NULL on failure. */
void *inp_map(int fd, size_t size);

/* Does what inp_map does, but replaces the caller's mapping at `old` in one step, unless that is
 * NULL. With `old` and no file, it only keeps the addresses taken. */
void *inp_map_over(void *old, int fd, size_t size);

/* Returns zeroed memory that this process shares with all that it forks, or NULL. */
void *inp_map_for_children(size_t size);

/* Releases a mapping that one of the functions above has made. */
void inp_unmap(void *memory, size_t size);

/* Sizes a file, if fallocate can then see to it that a full disk never faults a mapping of it. File
 * systems that copy on write or span a network cannot promise that, nor can an overlay, which may
 * lie on one of them. They give ENOTSUP. */
bool inp_file_size_for_mapping(int fd, size_t size);

/* This handle stands for the stack that the process began with. */
#define INP_MAIN_STACK ((uintptr_t)0)

/* Returns the stack of the thread whose pthread_self() is `handle`, or an empty range if it cannot
 * be found. It never dereferences the handle. */
inprof_range inp_mapping_of_stack(uintptr_t handle);

/* Appends an inprof_range for each mapping of code that is no ordinary file's. */
void inp_mapping_list_anonymous_code(inp_buffer *ranges);

#endif
