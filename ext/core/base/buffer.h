/* A growing run of bytes, or of items of one type. Context: anywhere but a signal handler.
 *
 * A zeroed buffer is empty. Running out of memory sets `failed` and makes later appends do
 * nothing, so a writer checks once, at its end. */
#ifndef INP_BASE_BUFFER_H
#define INP_BASE_BUFFER_H

#include "inprof/common.h"

/* This is a buffer. Its `size` and `capacity` count bytes, whatever its items are. */
typedef struct inp_buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} inp_buffer;

/* This gives a buffer's content as an array of that type. */
#define INP_ITEMS(buffer, type) ((type *)(void *)(buffer).data)

/* This gives the number of items of that type in a buffer. */
#define INP_COUNT(buffer, type) ((buffer).size / sizeof(type))

/* This gives the number of items in an array. */
#define INP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Adds `size` bytes for the caller to fill, and returns them, or NULL on failure. */
void *inp_buffer_extend(inp_buffer *buffer, size_t size);

/* Appends a copy of the bytes. Returns false if the buffer has failed. */
bool inp_buffer_append(inp_buffer *buffer, const void *data, size_t size);

/* Appends formatted text, and a NUL that `size` does not count. */
bool inp_buffer_printf(inp_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends `text` as valid UTF-8. */
bool inp_buffer_append_repaired(inp_buffer *buffer, inprof_text text);

/* Empties the buffer and forgets a failure, but keeps the memory. */
void inp_buffer_clear(inp_buffer *buffer);

/* Frees the memory, and leaves the buffer empty. */
void inp_buffer_free(inp_buffer *buffer);

/* Returns the last item whose key is at most `key`, or NULL. Each item begins with its key, a
 * uint64_t, and the items are sorted by it. */
void *inp_buffer_last_up_to(const inp_buffer *items, size_t item_size, uint64_t key);

/* Returns the content, which is valid until the buffer next changes. */
static inline inprof_text inp_buffer_text(const inp_buffer *buffer) {
    return (inprof_text){buffer->data, buffer->size};
}

#endif
