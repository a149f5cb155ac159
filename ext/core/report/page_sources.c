/* A page is passed around, so it gets the lines next to those that ran and no more of a file. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"
#include "profile/listing.h"
#include "report/page_parts.h"

enum { CONTEXT_LINES = 2, LONGEST_LINE = 400 };

typedef struct excerpt {
    inp_buffer *out;
    const inp_listing *listing;
    int64_t last_written;
} excerpt;

static int compare_frames(const void *left, const void *right) {
    const inp_page_frame *a = left, *b = right;
    if (a->side != b->side) return a->side < b->side ? -1 : 1;
    if (a->file != b->file) return a->file < b->file ? -1 : 1;
    if (a->function != b->function) return a->function < b->function ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static inprof_text shortened(inprof_text line) {
    size_t size = 0;
    while (size < line.size && size < LONGEST_LINE)
        inp_text_next(line, &size);
    return (inprof_text){line.data, size};
}

static void put_lines(excerpt *self, int64_t first, int64_t last) {
    if (first <= self->last_written) first = self->last_written + 1;
    for (int64_t line = first; line <= last && line <= inp_listing_size(self->listing); line++) {
        inp_buffer_printf(self->out, "%s[%" PRId64 ",", self->last_written ? "," : "", line);
        inp_json_text(self->out, shortened(inp_listing_line(self->listing, (uint32_t)line)));
        inp_buffer_printf(self->out, "]");
        self->last_written = line;
    }
}

/* `frames` are those of one function. What follows its last sampled line is likely another's. */
static void put_function(inp_buffer *out, const inprof_profile *profile, const inp_listing *listing,
                         const inp_page_frame *frames, const inp_page_frame *end) {
    const char *doubt = inp_listing_doubt(listing, profile, frames->function, end[-1].line);
    inp_buffer_printf(out, "{\"fn\":%" PRIu32 ",\"side\":%" PRIu32 ",\"doubt\":", frames->shown,
                      frames->side);
    inp_json_text(out, inp_text_of(doubt ? doubt : ""));
    inp_buffer_printf(out, ",\"lines\":[");
    excerpt self = {out, listing, 0};
    int64_t first_line = inp_function_at(profile, frames->function)->first_line;
    for (const inp_page_frame *frame = frames; frame < end; frame++) {
        int64_t line = frame->line, before = line - CONTEXT_LINES;
        if (line == 0) continue;
        if (first_line <= line) put_lines(&self, first_line, first_line);
        if (first_line <= line && before < first_line) before = first_line;
        if (before == self.last_written + 2 && self.last_written) before--; /* no gap of one line */
        put_lines(&self, before, frame + 1 < end ? line + CONTEXT_LINES : line);
    }
    inp_buffer_printf(out, "]}");
}

void inp_page_put_sources(inp_buffer *out, const inp_page_tables *tables) {
    inp_buffer sorted = {0};
    if (!inp_buffer_append(&sorted, tables->frames.keys.data, tables->frames.keys.size)) {
        out->failed = true;
        return;
    }
    inp_page_frame *frames = INP_ITEMS(sorted, inp_page_frame);
    const inp_page_frame *end = frames + tables->frames.count, *listed = NULL;
    qsort(frames, tables->frames.count, sizeof *frames, compare_frames);
    inp_listing listing = {0};
    inp_buffer_printf(out, "[");
    for (const inp_page_frame *first = frames, *next; first < end; first = next) {
        for (next = first; next < end && next->side == first->side; next++)
            if (next->function != first->function) break;
        if (!first->file) continue;
        const inprof_profile *profile = tables->profiles[first->side];
        if (listed) inp_buffer_printf(out, ",\n");
        if (!listed || listed->side != first->side || listed->file != first->file) {
            inp_listing_free(&listing);
            out->failed |= !inp_listing_read(profile, first->file, &listing);
            listed = first;
        }
        if (out->failed) break;
        put_function(out, profile, &listing, first, next);
    }
    inp_buffer_printf(out, "]");
    inp_listing_free(&listing);
    inp_buffer_free(&sorted);
}
