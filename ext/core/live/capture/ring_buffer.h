/* A circular run of bytes, addressed by positions that only grow.
 * Context: any, a signal handler included. */
#ifndef INP_LIVE_CAPTURE_RING_BUFFER_H
#define INP_LIVE_CAPTURE_RING_BUFFER_H

#include <string.h>

#include "inprof/common.h"

typedef struct inp_circle {
    char *bytes;
    size_t capacity; /* a power of two */
} inp_circle;

static inline size_t inp_circle_offset(inp_circle circle, uint64_t position) {
    return (size_t)(position & (circle.capacity - 1));
}

/* Returns the position after what was written. */
static inline uint64_t inp_circle_write(inp_circle circle, uint64_t position, const void *from,
                                        size_t size) {
    size_t offset = inp_circle_offset(circle, position);
    size_t first = size < circle.capacity - offset ? size : circle.capacity - offset;
    if (first > 0) memcpy(circle.bytes + offset, from, first);
    if (size > first) memcpy(circle.bytes, (const char *)from + first, size - first);
    return position + size;
}

static inline void inp_circle_read(inp_circle circle, uint64_t position, void *to, size_t size) {
    size_t offset = inp_circle_offset(circle, position);
    size_t first = size < circle.capacity - offset ? size : circle.capacity - offset;
    if (first > 0) memcpy(to, circle.bytes + offset, first);
    if (size > first) memcpy((char *)to + first, circle.bytes, size - first);
}

#endif
