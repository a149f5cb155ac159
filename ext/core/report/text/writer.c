#include "report/text/writer.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "base/width.h"
#include "matching/distinct_names.h"
#include "profile/origin.h"
#include "report/text/numbers.h"
#include "report/text/unknown_lines.h"

enum {
    USUAL_NAME_WIDTH = 48, /* a longer name pushes its own position aside, and not everyone's */
    LEAST_POSITION_WIDTH = 12,
    LEAST_WIDTH_FOR_AMOUNTS = 76
};

static const char ellipsis[] = "...";

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inprof_text current_line(const inp_text_writer *writer) {
    inprof_text all = inp_buffer_text(&writer->out);
    if (all.size == 0) return inp_text_of("");
    const char *end = memrchr(all.data, '\n', all.size);
    return end ? inp_text_from(all, (size_t)(end - all.data) + 1) : all;
}

static size_t current_column(const inp_text_writer *writer) {
    inprof_text line = current_line(writer);
    size_t width = inp_width_of(line);
    for (size_t at = 0; at < line.size; at++)
        if (line.data[at] == '\x1b')
            width -=
                (size_t)((const char *)memchr(line.data + at, 'm', line.size - at) - line.data) -
                at + 1;
    return width;
}

void inp_text_writer_style(inp_text_writer *writer, inp_style style) {
    static const char *const codes[] = {
        [INP_PLAIN] = "",  [INP_STRONG] = ";1", [INP_FAINT] = ";2",
        [INP_RED] = ";31", [INP_GREEN] = ";32", [INP_YELLOW] = ";33"};
    if (writer->color) inp_buffer_printf(&writer->out, "\x1b[0%sm", codes[style]);
}

void inp_text_writer_end_line(inp_text_writer *writer) {
    while (inp_text_ends_with(inp_buffer_text(&writer->out), " "))
        writer->out.size--;
    inprof_text line = current_line(writer);
    if (memchr(line.data, '\x1b', line.size)) inp_text_writer_style(writer, INP_PLAIN);
    inp_buffer_printf(&writer->out, "\n");
}

size_t inp_text_writer_width_left(const inp_text_writer *writer) {
    return writer->width ? writer->width - least(writer->width, current_column(writer)) : SIZE_MAX;
}

static size_t put(inp_text_writer *writer, inprof_text text) {
    inp_buffer *out = &writer->out;
    size_t begin = out->size;
    if (text.size && inp_buffer_append_repaired(out, text))
        inp_text_mask_controls(out->data + begin, out->size - begin);
    return inp_width_of(text);
}

size_t inp_text_writer_head(inp_text_writer *writer, inprof_text text, size_t width) {
    if (inp_width_of(text) <= width) return put(writer, text);
    inprof_text dots = {ellipsis, least(width, strlen(ellipsis))};
    size_t used = put(writer, inp_width_head(text, width - dots.size));
    return used + put(writer, dots);
}

size_t inp_text_writer_tail(inp_text_writer *writer, inprof_text text, size_t width) {
    if (inp_width_of(text) <= width) return put(writer, text);
    size_t used = put(writer, (inprof_text){ellipsis, least(width, strlen(ellipsis))});
    return used + put(writer, inp_width_tail(text, width - used));
}

void inp_text_writer_paragraph(inp_text_writer *writer, inprof_text text) {
    size_t indent = current_column(writer), width_left = inp_text_writer_width_left(writer);
    for (inprof_text line;
         width_left > 2 && (line = inp_width_head(text, width_left)).size < text.size;) {
        const char *space = memrchr(line.data, ' ', line.size + 1);
        if (space) line.size = (size_t)(space - line.data);
        put(writer, line);
        inp_buffer_printf(&writer->out, "\n%*s", (int)indent, "");
        text = inp_text_from(text, line.size + (space != NULL));
    }
    put(writer, text);
    inp_text_writer_style(writer, INP_PLAIN); /* the style may be from an earlier line */
    inp_buffer_printf(&writer->out, "\n");
}

static bool has_amounts(const inp_text_writer *writer) {
    return !writer->width || writer->width >= LEAST_WIDTH_FOR_AMOUNTS;
}

void inp_text_writer_amount(inp_text_writer *writer, inp_sample_type type, int64_t amount,
                            int64_t whole) {
    inp_buffer_printf(&writer->out, "%6s ",
                      inp_format_share((uint64_t)amount, (uint64_t)whole).text);
    if (has_amounts(writer))
        inp_buffer_printf(&writer->out, "%9s ", inp_format_amount(type, amount).text);
    inp_buffer_printf(&writer->out, " ");
}

void inp_text_writer_heading(inp_text_writer *writer, const char *heading) {
    inp_buffer_printf(&writer->out, "%*s  ", has_amounts(writer) ? 16 : 6, heading);
}

/* On a terminal a file is shown from its installation, or from the working directory. */
static void write_position(const inp_text_writer *writer, inp_function_label label,
                           inp_buffer *position) {
    inprof_text file =
        inp_string_at(label.profile, inp_function_at(label.profile, label.function)->file);
    char here[PATH_MAX];
    if (writer->width) file = inp_origin_short_file(file);
    if (writer->width && getcwd(here, sizeof here) && inp_text_starts_with(file, here) &&
        inp_text_starts_with(inp_text_from(file, strlen(here)), "/"))
        file = inp_text_from(file, strlen(here) + 1);
    inp_buffer_append(position, file.data, file.size);
    if (file.size && label.line) inp_buffer_printf(position, ":%" PRIu32, label.line);
    if (writer->lines && inp_line_is_unknown(label)) inp_buffer_printf(position, " (line unknown)");
}

static inprof_text name_of(inp_function_label label) {
    return inp_string_at(label.profile, inp_function_at(label.profile, label.function)->name);
}

void inp_function_label_measure(const inp_text_writer *writer, inp_function_label label,
                                inp_function_label_widths *widths) {
    inp_buffer position = {0};
    write_position(writer, label, &position);
    size_t name = inp_width_of(name_of(label)), own = inp_width_of(inp_buffer_text(&position));
    if (name > widths->name && (writer->width || name <= USUAL_NAME_WIDTH)) widths->name = name;
    if (own > widths->position) widths->position = own;
    inp_buffer_free(&position);
}

/* Names come first, but leave the positions a third of the width. */
static size_t name_column(inp_function_label_widths widths, size_t width_left) {
    if (width_left == SIZE_MAX) return widths.name;
    size_t for_positions = least(widths.position + 2, width_left / 3);
    if (for_positions < least(widths.position, LEAST_POSITION_WIDTH) + 2) for_positions = 0;
    return least(widths.name, width_left - for_positions);
}

/* Returns the width for a name. A position that is cut must still tell the function from others of
 * its name, so the name is cut first. */
static size_t column_beside(inp_function_label label, inprof_text position, size_t column,
                            size_t width_left) {
    size_t whole = inp_width_of(position);
    if (column + 2 + whole <= width_left) return column;
    size_t suffix_size = inp_distinct_suffix_size(label.profile, label.function);
    if (suffix_size == 0) return column;
    const char *colon = memrchr(position.data, ':', position.size);
    if (colon) suffix_size += position.size - (size_t)(colon - position.data);
    size_t needed = least(whole, suffix_size + strlen(ellipsis));
    if (needed < LEAST_POSITION_WIDTH) needed = least(whole, LEAST_POSITION_WIDTH);
    return least(column, width_left - least(needed + 2, width_left - width_left / 4));
}

void inp_text_writer_label(inp_text_writer *writer, inp_function_label label,
                           inp_function_label_widths widths) {
    size_t width_left = inp_text_writer_width_left(writer),
           column = name_column(widths, width_left);
    inp_buffer position = {0};
    write_position(writer, label, &position);
    writer->out.failed |= position.failed;
    if (writer->width && position.size)
        column = column_beside(label, inp_buffer_text(&position), column, width_left);
    bool is_own = inp_origin_of(label.profile, label.function) == INP_ORIGIN_OWN;
    inp_text_writer_style(writer, is_own ? INP_STRONG : INP_PLAIN);
    size_t used = inp_text_writer_tail(writer, name_of(label),
                                       writer->width && position.size ? column : width_left);
    size_t left = writer->width ? width_left - least(width_left, column + 2) : SIZE_MAX;
    if (position.size && left >= least(position.size, LEAST_POSITION_WIDTH)) {
        inp_buffer_printf(&writer->out, "%*s  ", (int)(column - least(column, used)), "");
        inp_text_writer_style(writer, INP_FAINT);
        inp_text_writer_tail(writer, inp_buffer_text(&position), left);
    }
    inp_text_writer_end_line(writer);
    inp_buffer_free(&position);
}
