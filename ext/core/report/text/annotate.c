/* `inprof annotate`: the hot lines of the hottest functions, amid their source. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "excerpts/excerpt.h"
#include "profile/origin.h"
#include "report/text/numbers.h"
#include "report/text/views.h"

enum { USUAL_FUNCTIONS = 10, TAB_WIDTH = 4 };

typedef struct annotator {
    inp_text_writer writer;
    const inprof_profile *profile;
    inp_ranking functions, lines; /* the lines are put in order of function and line */
    int64_t whole;
    uint32_t last_shown; /* line of the current function */
} annotator;

static int compare_positions(const void *left, const void *right) {
    const inp_row *a = left, *b = right;
    if (a->function != b->function) return a->function < b->function ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static const inp_row *find_lines(const annotator *self, uint32_t function, const inp_row **end) {
    const inp_row *rows = INP_ITEMS(self->lines.rows, inp_row);
    size_t count = INP_COUNT(self->lines.rows, inp_row), low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rows[middle].function < function)
            low = middle + 1;
        else
            high = middle;
    }
    for (*end = rows + low; *end < rows + count && (*end)->function == function;)
        ++*end;
    return rows + low;
}

static void put_share(annotator *self, int64_t amount) {
    inp_buffer_printf(&self->writer.out, "%6s  ",
                      amount ? inp_format_share((uint64_t)amount, (uint64_t)self->whole).text : "");
}

static void put_source(inp_text_writer *writer, inprof_text line) {
    inp_buffer text = {0};
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] == '\t')
            inp_buffer_printf(&text, "%*s", TAB_WIDTH - (int)(text.size % TAB_WIDTH), "");
        else
            inp_buffer_append(&text, line.data + i, 1);
    writer->out.failed |= text.failed;
    inp_text_writer_head(writer, inp_buffer_text(&text), inp_text_writer_width_left(writer));
    inp_buffer_free(&text);
}

static void put_line(annotator *self, const inp_row *row, inprof_text text) {
    inp_text_writer *writer = &self->writer;
    if (self->last_shown && row->line > self->last_shown + 1)
        inp_buffer_printf(&writer->out, "%21s\n", "...");
    self->last_shown = row->line;
    bool is_hot = row->total.value >= self->whole / 20;
    inp_text_writer_style(writer, row->total.value == 0 ? INP_FAINT : is_hot ? INP_RED : INP_PLAIN);
    put_share(self, row->self.value);
    put_share(self, row->total.value);
    if (row->line)
        inp_buffer_printf(&writer->out, "%5" PRIu32 "  ", row->line);
    else
        inp_buffer_printf(&writer->out, "%5s  (line unknown)", "?");
    put_source(writer, text);
    inp_text_writer_end_line(writer);
}

/* A sampled line that is withheld still has its figures, and a line of context has none. */
static void put_lines(annotator *self, const inp_excerpt *excerpt, const inp_row *row,
                      const inp_row *end) {
    const uint32_t *numbers = INP_ITEMS(excerpt->numbers, uint32_t);
    uint32_t at = 0, count = inp_lines_count(&excerpt->text);
    self->last_shown = 0;
    while (row < end || at < count) {
        bool has_row = row < end && (at == count || row->line <= numbers[at]);
        bool has_text = at < count && (!has_row || row->line == numbers[at]);
        const inp_row shown = has_row ? *row++ : (inp_row){.line = numbers[at]};
        put_line(self, &shown, inp_lines_at(&excerpt->text, has_text ? ++at : 0));
    }
}

static void put_notice(annotator *self, const char *notice) {
    inp_buffer text = {0};
    inp_buffer_printf(&text, "(the source file %s)", notice);
    inp_text_writer_style(&self->writer, INP_YELLOW);
    inp_buffer_printf(&self->writer.out, "%16s", "");
    inp_text_writer_paragraph(&self->writer, inp_buffer_text(&text));
    inp_buffer_free(&text);
}

static void put_excerpt(annotator *self, uint32_t function) {
    const inp_row *end, *rows = find_lines(self, function, &end);
    inp_buffer sampled = {0};
    for (const inp_row *row = rows; row < end; row++)
        inp_buffer_append(&sampled, &row->line, sizeof row->line);
    inp_listing listing;
    inp_excerpt excerpt = {0};
    bool good =
        inp_listing_read(self->profile, inp_function_at(self->profile, function)->file, &listing);
    listing.shows_top_level =
        listing.is_given; /* A notebook's cell is no secret from its reader. */
    good = good && !sampled.failed &&
           inp_excerpt_make(&excerpt, &listing, self->profile, function, &sampled);
    self->writer.out.failed |= !good;
    if (good && excerpt.notice) put_notice(self, excerpt.notice);
    if (good) put_lines(self, &excerpt, rows, end);
    inp_excerpt_free(&excerpt);
    inp_listing_free(&listing);
    inp_buffer_free(&sampled);
}

static void put_function(annotator *self, const inp_row *row) {
    inp_text_writer *writer = &self->writer;
    const inp_function *function = inp_function_at(self->profile, row->function);
    inp_function_label label = inp_function_label_of_row(&self->functions, row);
    inp_function_label_widths widths = {0};
    inp_function_label_measure(writer, label, &widths);
    inp_text_writer_end_line(writer);
    inp_text_writer_style(writer, INP_STRONG);
    put_share(self, row->self.value);
    put_share(self, row->total.value);
    inp_text_writer_label(writer, label, widths);
    if (function->file) put_excerpt(self, row->function);
}

/* A library's function that only passes time on is of no interest. */
static size_t drop_pass_through_functions(annotator *self) {
    inp_row *rows = INP_ITEMS(self->functions.rows, inp_row);
    size_t kept = 0;
    for (size_t i = 0; i < INP_COUNT(self->functions.rows, inp_row); i++)
        if (rows[i].self.value || inp_origin_of(self->profile, rows[i].function) == INP_ORIGIN_OWN)
            rows[kept++] = rows[i];
    return kept;
}

static void put_functions(annotator *self) {
    inp_text_writer *writer = &self->writer;
    qsort(self->lines.rows.data, INP_COUNT(self->lines.rows, inp_row), sizeof(inp_row),
          compare_positions);
    size_t count = drop_pass_through_functions(self),
           shown = inp_text_writer_rows(writer, count, USUAL_FUNCTIONS);
    inp_text_writer_style(writer, INP_FAINT);
    inp_buffer_printf(&writer->out, "%6s  %6s  %5s", "self", "total", "line");
    inp_text_writer_end_line(writer);
    for (size_t i = 0; i < shown; i++)
        put_function(self, INP_ITEMS(self->functions.rows, inp_row) + i);
    if (shown < count)
        inp_buffer_printf(&writer->out, "\n%16s(%s more)\n", "",
                          inp_format_count(count - shown).text);
}

char *inprof_profile_annotate(const inprof_profile *profile, const inprof_option *options,
                              size_t count, inprof_error *error) {
    inp_sample_type type = inp_shown_sample_type(profile);
    annotator self = {.profile = profile,
                      .functions = {profile, type, .skips_fileless = true},
                      .lines = {profile, type, .by_line = true, .skips_fileless = true},
                      .whole = profile->total.of[type]};
    if (!inp_text_writer_open(&self.writer, options, count, "limit, width, color", error))
        return NULL;
    self.writer.annotates = true;
    if (!inp_ranking_make(&self.functions, inp_all_sites(profile)) ||
        !inp_ranking_make(&self.lines, inp_all_sites(profile)))
        self.writer.out.failed = true;
    else if (inp_view_opening(&self.writer, profile))
        put_functions(&self);
    inp_ranking_free(&self.functions);
    inp_ranking_free(&self.lines);
    return inp_text_writer_close(&self.writer, true, error);
}
