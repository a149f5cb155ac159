#include "report/html/sources.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"
#include "excerpts/excerpt.h"

enum { LONGEST_LINE = 400 };

typedef struct embedder {
    inp_buffer *out;
    inp_page_source *source;
    inp_table files; /* the names of those that have lines in the page */
} embedder;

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

static void put_excerpt(inp_buffer *out, const inp_page_frame *frame, const inp_excerpt *excerpt) {
    inp_buffer_printf(out, "%s{\"fn\":%" PRIu32 ",\"side\":%" PRIu32 ",\"doubt\":",
                      out->size > strlen("[") ? ",\n" : "", frame->shown, frame->side);
    inp_json_text(out, inp_text_of(excerpt->notice ? excerpt->notice : ""));
    inp_buffer_printf(out, ",\"lines\":[");
    for (uint32_t i = 0; i < inp_lines_count(&excerpt->text); i++) {
        inp_buffer_printf(out, "%s[%" PRIu32 ",", i ? "," : "",
                          INP_ITEMS(excerpt->numbers, uint32_t)[i]);
        inp_json_text(out, shortened(inp_lines_at(&excerpt->text, i + 1)));
        inp_buffer_printf(out, "]");
    }
    inp_buffer_printf(out, "]}");
}

static void count_file(embedder *self, inprof_text name, const inp_listing *listing) {
    self->out->failed |= inp_table_intern(&self->files, name.data, name.size, NULL) == INP_NO_INDEX;
    self->source->file_count = self->files.count;
    self->source->has_private_file |= listing->is_private;
}

/* `frames` are those of one function. */
static void put_function(embedder *self, const inprof_profile *profile, const inp_listing *listing,
                         const inp_page_frame *frames, const inp_page_frame *end) {
    inp_buffer sampled = {0};
    for (const inp_page_frame *frame = frames; frame < end; frame++)
        inp_buffer_append(&sampled, &frame->line, sizeof frame->line);
    inp_excerpt excerpt;
    self->out->failed |=
        !inp_excerpt_make(&excerpt, listing, profile, frames->function, &sampled) || sampled.failed;
    if (!self->out->failed) put_excerpt(self->out, frames, &excerpt);
    if (excerpt.numbers.size) count_file(self, inp_string_at(profile, frames->file), listing);
    inp_excerpt_free(&excerpt);
    inp_buffer_free(&sampled);
}

/* `frames` are those of one side's file. */
static void put_file(embedder *self, const inprof_profile *profile, const inp_page_frame *frames,
                     const inp_page_frame *end) {
    inp_listing listing = {.problem = "was left out when this page was written"};
    if (!self->source->is_left_out)
        self->out->failed |= !inp_listing_read(profile, frames->file, &listing);
    for (const inp_page_frame *first = frames, *next; first < end && !self->out->failed;
         first = next) {
        for (next = first; next < end && next->function == first->function;)
            next++;
        put_function(self, profile, &listing, first, next);
    }
    inp_listing_free(&listing);
}

void inp_page_put_sources(inp_buffer *out, const inp_page_tables *tables, inp_page_source *source) {
    inp_buffer sorted = {0};
    if (!inp_buffer_append(&sorted, tables->frames.keys.data, tables->frames.keys.size)) {
        out->failed = true;
        return;
    }
    inp_page_frame *frames = INP_ITEMS(sorted, inp_page_frame);
    const inp_page_frame *end = frames + tables->frames.count;
    qsort(frames, tables->frames.count, sizeof *frames, compare_frames);
    embedder self = {out, .source = source};
    inp_buffer_printf(out, "[");
    for (const inp_page_frame *first = frames, *next; first < end; first = next) {
        for (next = first; next < end && next->side == first->side && next->file == first->file;)
            next++;
        if (first->file) put_file(&self, tables->profiles[first->side], first, next);
    }
    inp_buffer_printf(out, "]");
    inp_table_free(&self.files);
    inp_buffer_free(&sorted);
}
