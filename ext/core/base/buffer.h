/* A growing run of bytes, or of items of one type. Context: anywhere but a signal handler.
 *
 * A zeroed buffer is empty. Running out of memory sets `failed` and makes later appends do
 * nothing, so a writer checks once, at its end. */
#ifndef INP_BASE_BUFFER_H
#define INP_BASE_BUFFER_H

#include "inprof/common.h"

typedef struct inp_buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} inp_buffer;

#define INP_ITEMS(buffer, type) ((type *)(void *)(buffer).data)
#define INP_COUNT(buffer, type) ((buffer).size / sizeof(type))
#define INP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Adds `size` bytes for the caller to fill. NULL on failure. */
void *inp_buffer_extend(inp_buffer *buffer, size_t size);
bool inp_buffer_append(inp_buffer *buffer, const void *data, size_t size);

/* Leaves a NUL after the text, which `size` does not count. */
bool inp_buffer_printf(inp_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends `text` as valid UTF-8. */
bool inp_buffer_append_repaired(inp_buffer *buffer, inprof_text text);

/* Empties the buffer and forgets a failure, but keeps the memory. */
void inp_buffer_clear(inp_buffer *buffer);
void inp_buffer_free(inp_buffer *buffer);

/* The items begin with a uint64_t, and are in its order. Gives the last in which that is at most
 * `key`, or NULL. */
void *inp_buffer_last_up_to(const inp_buffer *items, size_t item_size, uint64_t key);

static inline inprof_text inp_buffer_text(const inp_buffer *buffer) {
    return (inprof_text){buffer->data, buffer->size};
}

#endif
