#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static bool grow(inp_buffer *buffer, size_t extra) {
    if (extra > SIZE_MAX / 4 - buffer->size) return false;
    size_t capacity = buffer->capacity ? buffer->capacity : 256;
    while (capacity < buffer->size + extra)
        capacity *= 2;
    char *data = realloc(buffer->data, capacity);
    if (!data) return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *inp_buffer_extend(inp_buffer *buffer, size_t size) {
    if (buffer->failed) return NULL;
    if ((!buffer->data || size > buffer->capacity - buffer->size) && !grow(buffer, size)) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

bool inp_buffer_append(inp_buffer *buffer, const void *data, size_t size) {
    void *room = inp_buffer_extend(buffer, size);
    if (room && size) memcpy(room, data, size);
    return room != NULL;
}

bool inp_buffer_printf(inp_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0) buffer->failed = true;
    char *room = inp_buffer_extend(buffer, (size_t)size + 1);
    if (!room) return false;
    va_start(arguments, format);
    vsnprintf(room, (size_t)size + 1, format, arguments);
    va_end(arguments);
    buffer->size--;
    return true;
}

bool inp_buffer_append_repaired(inp_buffer *buffer, inprof_text text) {
    if (inp_text_is_valid(text)) return inp_buffer_append(buffer, text.data, text.size);
    size_t most = text.size * 3;
    char *room = inp_buffer_extend(buffer, most);
    if (!room) return false;
    buffer->size -= most - inp_text_repair(text, room, most, NULL);
    return true;
}

void inp_buffer_clear(inp_buffer *buffer) {
    buffer->size = 0;
    buffer->failed = false;
}

void inp_buffer_free(inp_buffer *buffer) {
    free(buffer->data);
    *buffer = (inp_buffer){0};
}

void *inp_buffer_last_up_to(const inp_buffer *items, size_t item_size, uint64_t key) {
    size_t low = 0;
    for (size_t high = items->size / item_size; low < high;) {
        size_t middle = (low + high) / 2;
        if (*(const uint64_t *)(void *)(items->data + middle * item_size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? items->data + (low - 1) * item_size : NULL;
}
