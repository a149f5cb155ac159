/* A circular run of bytes, addressed by positions that only grow.
 * Context: any, a signal handler included. */
#ifndef INP_LIVE_CAPTURE_RING_BUFFER_H
#define INP_LIVE_CAPTURE_RING_BUFFER_H

#include <string.h>

#include "inprof/common.h"

/* This is a circular run of bytes. */
typedef struct inp_ring_buffer {
    char *bytes;
    size_t capacity; /* It is a power of two. */
} inp_ring_buffer;

/* Returns the offset in `bytes` of a position. */
static inline size_t inp_ring_buffer_offset(inp_ring_buffer buffer, uint64_t position) {
    return (size_t)(position & (buffer.capacity - 1));
}

/* Copies bytes in at a position, and returns the position after them. */
static inline uint64_t inp_ring_buffer_write(inp_ring_buffer buffer, uint64_t position,
                                             const void *from, size_t size) {
    size_t offset = inp_ring_buffer_offset(buffer, position);
    size_t first = size < buffer.capacity - offset ? size : buffer.capacity - offset;
    if (first > 0) memcpy(buffer.bytes + offset, from, first);
    if (size > first) memcpy(buffer.bytes, (const char *)from + first, size - first);
    return position + size;
}

/* Copies bytes out from a position. */
static inline void inp_ring_buffer_read(inp_ring_buffer buffer, uint64_t position, void *to,
                                        size_t size) {
    size_t offset = inp_ring_buffer_offset(buffer, position);
    size_t first = size < buffer.capacity - offset ? size : buffer.capacity - offset;
    if (first > 0) memcpy(to, buffer.bytes + offset, first);
    if (size > first) memcpy((char *)to + first, buffer.bytes, size - first);
}

#endif
