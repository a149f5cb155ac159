#include "layout.h"

#include <stddef.h>
#include <string.h>

static const struct {
    int minor;
    bool free_threaded;
} columns[] = {{11, false}, {12, false}, {13, false}, {14, false}, {14, true}, {15, false}};

bool inp_layout_for(int minor, bool free_threaded, inp_layout *layout) {
    for (size_t column = 0; column < sizeof columns / sizeof *columns; column++) {
        if (columns[column].minor != minor || columns[column].free_threaded != free_threaded)
            continue;
#define PICK(name, ...) layout->name = ((const uint16_t[]){__VA_ARGS__})[column];
        INP_PYTHON_OFFSETS(PICK)
        return true;
    }
    return false;
}

const char *inp_layout_disagreement(const inp_layout *layout, const void *debug_offsets) {
    if (!layout->debug_thread_frame) return NULL;
    if (memcmp(debug_offsets, "xdebugpy", 8) != 0) return "the cookie";
#define PUBLISHED(name)                                                                            \
    { #name, layout->name, layout->debug_##name }
    const struct {
        const char *name;
        uint16_t listed, published_at;
    } fields[] = {PUBLISHED(thread_frame), PUBLISHED(thread_chunk),      PUBLISHED(frame_previous),
                  PUBLISHED(frame_code),   PUBLISHED(frame_instruction), PUBLISHED(frame_owner),
                  PUBLISHED(frame_locals), PUBLISHED(code_instructions)};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        uint64_t published;
        memcpy(&published, (const char *)debug_offsets + fields[i].published_at, sizeof published);
        if (published != fields[i].listed) return fields[i].name;
    }
    return NULL;
}
