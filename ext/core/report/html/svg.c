#include "report/html/svg.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/width.h"
#include "matching/distinct_names.h"
#include "report/html/legend.h"
#include "report/text/numbers.h"
#include "report/text/views.h"

/* Across, lengths are in tenths of a pixel: integers print alike in every locale. */
enum { WIDTH = 12000, MARGIN = 100, NARROWEST = 5, CHARACTER = 67, PADDING = 35, GAP = 6 };
enum { ROW = 18, HEADER_LINE = 16, FEWEST_CHARACTERS = 3, LONGEST_NAME = 1000 };

static const char style[] =
    "<style>\n"
    "text { font: 11px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace;\n"
    "  fill: #1c2128; white-space: pre }\n"
    "g text { pointer-events: none } g:hover rect { stroke: #1c2128 }\n"
    ".paper { fill: #fff } .own { fill: #f9bd72 } .package { fill: #9fcdea }\n"
    ".runtime { fill: #ccd3de } .builtin { fill: #b9dcbc } .marker { fill: #e6d3e4 }\n"
    "@media (prefers-color-scheme: dark) {\n"
    "  text { fill: #eef1f5 } g:hover rect { stroke: #eef1f5 }\n"
    "  .paper { fill: #14171c } .own { fill: #94561a } .package { fill: #2b5f80 }\n"
    "  .runtime { fill: #434c5b } .builtin { fill: #39603f } .marker { fill: #5d4560 }\n"
    "}\n"
    "</style>\n";

typedef struct drawing {
    const inprof_profile *profile;
    int64_t whole;
    inp_distinct_names names;
    inp_buffer body;
    uint32_t top, bottom; /* of the graph */
    bool has_origin[INP_LEGEND_SIZE];
} drawing;

/* XML has no way to write most control characters, U+FFFE or U+FFFF. */
static void put_text(inp_buffer *out, inprof_text text) {
    for (size_t at = 0; at < text.size;) {
        size_t begin = at;
        uint32_t code = inp_text_next(text, &at);
        if (code == '<' || code == '>' || code == '&')
            inp_buffer_printf(out, "&#%" PRIu32 ";", code);
        else if (inp_is_control(code) || code == 0xfffe || code == 0xffff)
            inp_buffer_append(out, "?", 1);
        else
            inp_buffer_append(out, text.data + begin, at - begin);
    }
}

/* Keeps the end, which tells the most. */
static void put_tail(inp_buffer *out, inprof_text text, size_t width) {
    bool is_cut = inp_width_of(text) > width;
    if (is_cut) inp_buffer_printf(out, "\xe2\x80\xa6");
    put_text(out, is_cut ? inp_width_tail(text, width - 1) : text);
}

static void put_length(inp_buffer *out, const char *attribute, uint32_t tenths) {
    inp_buffer_printf(out, " %s=\"%" PRIu32 ".%" PRIu32 "\"", attribute, tenths / 10, tenths % 10);
}

static void put_line(drawing *self, inprof_text text) {
    self->top += HEADER_LINE;
    inp_buffer_printf(&self->body, "<text x=\"%d\" y=\"%" PRIu32 "\">", MARGIN / 10, self->top);
    put_text(&self->body, text);
    inp_buffer_printf(&self->body, "</text>\n");
}

static void put_header(drawing *self) {
    inp_text_writer writer = {.width = (WIDTH - 2 * MARGIN) / CHARACTER};
    inp_view_header(&writer, self->profile);
    self->body.failed |= writer.out.failed;
    inprof_text rest = inp_buffer_text(&writer.out);
    for (const char *end; rest.size > 1 && (end = memchr(rest.data, '\n', rest.size));) {
        put_line(self, (inprof_text){rest.data, (size_t)(end - rest.data)});
        rest = inp_text_from(rest, (size_t)(end - rest.data) + 1);
    }
    inp_buffer_free(&writer.out);
    if (self->whole == 0) {
        inp_buffer why = {0};
        inp_view_emptiness(self->profile, &why);
        self->body.failed |= why.failed;
        put_line(self, inp_buffer_text(&why));
        inp_buffer_free(&why);
    }
    self->bottom = self->top += HEADER_LINE;
}

static void put_tooltip(drawing *self, const inp_branch *branch, inprof_text name) {
    inp_buffer *out = &self->body;
    inp_sample_type type = inp_shown_sample_type(self->profile);
    inp_buffer_printf(out, "<title>");
    put_tail(out, name, LONGEST_NAME);
    inp_buffer_printf(out, "\ntotal %s (%s), self %s (%s)",
                      inp_format_amount(type, branch->total).text,
                      inp_format_share((uint64_t)branch->total, (uint64_t)self->whole).text,
                      inp_format_amount(type, branch->self).text,
                      inp_format_share((uint64_t)branch->self, (uint64_t)self->whole).text);
    const inp_function *function =
        branch->depth ? inp_function_at(self->profile, branch->function) : NULL;
    if (function && function->file) {
        inp_buffer_printf(out, "\n");
        put_tail(out, inp_origin_short_file(inp_string_at(self->profile, function->file)),
                 LONGEST_NAME);
        if (function->first_line) inp_buffer_printf(out, ":%" PRIu32, function->first_line);
    }
    inp_buffer_printf(out, "</title>");
}

static uint32_t x_of(const drawing *self, int64_t amount) {
    double share = amount < self->whole ? (double)amount / (double)self->whole : 1;
    return MARGIN + (uint32_t)(share * (WIDTH - 2 * MARGIN) + 0.5);
}

static void put_box(drawing *self, const inp_branch *branch, int64_t start) {
    if (x_of(self, branch->total) - MARGIN < NARROWEST) return;
    const inprof_profile *profile = self->profile;
    inp_buffer *out = &self->body;
    uint32_t x = x_of(self, start), width = x_of(self, inp_sum(start, branch->total)) - x;
    uint32_t y = self->top + branch->depth * ROW;
    if (y + ROW > self->bottom) self->bottom = y + ROW;
    inprof_text name = inp_text_of("all");
    inp_origin origin = INP_ORIGIN_RUNTIME;
    if (branch->depth) {
        name = inp_distinct_name(&self->names, branch->function);
        origin = inp_origin_of(profile, branch->function);
        self->has_origin[origin] = true;
    }
    inp_buffer_printf(out, "<g>");
    put_tooltip(self, branch, name);
    inp_buffer_printf(out, "<rect class=\"%s\" y=\"%" PRIu32 "\" height=\"%d\" rx=\"2\"",
                      inp_legend[origin].name, y, ROW - 1);
    put_length(out, "x", x);
    put_length(out, "width", width > 3 * GAP ? width - GAP : width);
    inp_buffer_printf(out, "/>");
    if (width >= 2 * PADDING + FEWEST_CHARACTERS * CHARACTER) {
        inp_buffer_printf(out, "<text y=\"%" PRIu32 "\"", y + ROW - 6);
        put_length(out, "x", x + PADDING);
        inp_buffer_printf(out, ">");
        put_tail(out, name, (width - 2 * PADDING) / CHARACTER);
        inp_buffer_printf(out, "</text>");
    }
    inp_buffer_printf(out, "</g>\n");
}

static bool put_graph(drawing *self) {
    inp_call_tree tree = {.profile = self->profile};
    /* For each depth, where the next box begins. */
    int64_t *next = calloc((size_t)self->profile->deepest + 2, sizeof *next);
    self->names.profile = self->profile;
    bool good = next && inp_distinct_names_make(&self->names) &&
                inp_call_tree_build(&tree, inp_all_sites(self->profile));
    for (size_t i = 0; good && i < INP_COUNT(tree.branches, inp_branch); i++) {
        const inp_branch *branch = INP_ITEMS(tree.branches, inp_branch) + i;
        int64_t start = next[branch->depth + 1] = next[branch->depth];
        next[branch->depth] = inp_sum(start, branch->total);
        put_box(self, branch, start);
    }
    inp_call_tree_free(&tree);
    inp_distinct_names_free(&self->names);
    free(next);
    return good;
}

static void put_legend(drawing *self) {
    uint32_t x = MARGIN / 10, y = self->bottom + ROW;
    for (size_t i = 0; i < INP_LEGEND_SIZE; i++) {
        if (!self->has_origin[i]) continue;
        inp_buffer_printf(&self->body,
                          "<circle class=\"%s\" cx=\"%" PRIu32 "\" cy=\"%" PRIu32 "\" r=\"5\"/>"
                          "<text x=\"%" PRIu32 "\" y=\"%" PRIu32 "\">%s</text>\n",
                          inp_legend[i].name, x + 5, y - 4, x + 15, y, inp_legend[i].title);
        x += 35 + (uint32_t)strlen(inp_legend[i].title) * CHARACTER / 10;
    }
    self->bottom = y + MARGIN / 10;
}

bool inp_write_svg(const inprof_profile *profile, inp_atomic_file *file) {
    drawing self = {profile, .whole = profile->total.of[inp_shown_sample_type(profile)]};
    put_header(&self);
    bool good = self.whole == 0 || put_graph(&self);
    put_legend(&self);
    inp_buffer_printf(&self.body, "</svg>\n");
    inp_buffer head = {0};
    inp_buffer_printf(&head,
                      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
                      "\" viewBox=\"0 0 %d %" PRIu32 "\">\n<title>Flame graph of %s</title>\n%s"
                      "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
                      WIDTH / 10, self.bottom, WIDTH / 10, self.bottom,
                      inp_shown_type(profile)->title, style);
    good = good && !head.failed && !self.body.failed;
    if (good && inp_atomic_file_write(file, inp_buffer_text(&head)))
        inp_atomic_file_write(file, inp_buffer_text(&self.body));
    inp_buffer_free(&head);
    inp_buffer_free(&self.body);
    return good;
}
