#include "layout.h"

#include <stddef.h>
#include <string.h>

#define FIRST(name, a, b, c, d, e, f) a,
#define SECOND(name, a, b, c, d, e, f) b,
#define THIRD(name, a, b, c, d, e, f) c,
#define FOURTH(name, a, b, c, d, e, f) d,
#define FIFTH(name, a, b, c, d, e, f) e,
#define SIXTH(name, a, b, c, d, e, f) f,

static const struct column {
    int minor;
    bool free_threaded;
    inp_layout layout;
} columns[] = {{11, false, {INP_PYTHON_OFFSETS(FIRST)}}, {12, false, {INP_PYTHON_OFFSETS(SECOND)}},
               {13, false, {INP_PYTHON_OFFSETS(THIRD)}}, {14, false, {INP_PYTHON_OFFSETS(FOURTH)}},
               {14, true, {INP_PYTHON_OFFSETS(FIFTH)}},  {15, false, {INP_PYTHON_OFFSETS(SIXTH)}}};

bool inp_layout_for(int minor, bool free_threaded, inp_layout *layout) {
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        if (columns[i].minor != minor || columns[i].free_threaded != free_threaded) continue;
        memcpy(layout, &columns[i].layout, sizeof *layout);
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
