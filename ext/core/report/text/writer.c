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
    USUAL_NAME_WIDTH = 48, /* a longer name pushes its own place aside, and not everyone's */
    LEAST_PLACE_WIDTH = 12,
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

size_t inp_text_writer_room(const inp_text_writer *writer) {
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
    size_t indent = current_column(writer), room = inp_text_writer_room(writer);
    for (inprof_text line; room > 2 && (line = inp_width_head(text, room)).size < text.size;) {
        const char *space = memrchr(line.data, ' ', line.size + 1);
        if (space) line.size = (size_t)(space - line.data);
        put(writer, line);
        inp_buffer_printf(&writer->out, "\n%*s", (int)indent, "");
        text = inp_text_from(text, line.size + (space != NULL));
    }
    put(writer, text);
    inp_text_writer_style(writer, INP_PLAIN); /* the ink may be from an earlier line */
    inp_buffer_printf(&writer->out, "\n");
}

static bool has_amounts(const inp_text_writer *writer) {
    return !writer->width || writer->width >= LEAST_WIDTH_FOR_AMOUNTS;
}

void inp_text_writer_amount(inp_text_writer *writer, inp_sample_type column, int64_t amount,
                            int64_t whole) {
    inp_buffer_printf(&writer->out, "%6s ",
                      inp_format_share((uint64_t)amount, (uint64_t)whole).text);
    if (has_amounts(writer))
        inp_buffer_printf(&writer->out, "%9s ", inp_format_amount(column, amount).text);
    inp_buffer_printf(&writer->out, " ");
}

void inp_text_writer_heading(inp_text_writer *writer, const char *heading) {
    inp_buffer_printf(&writer->out, "%*s  ", has_amounts(writer) ? 16 : 6, heading);
}

/* On a terminal a file is shown from its installation, or from the working directory. */
static void write_place(const inp_text_writer *writer, inp_function_label mention,
                        inp_buffer *place) {
    inprof_text file =
        inp_string_at(mention.profile, inp_function_at(mention.profile, mention.function)->file);
    char here[PATH_MAX];
    if (writer->width) file = inp_origin_short_file(file);
    if (writer->width && getcwd(here, sizeof here) && inp_text_starts_with(file, here) &&
        inp_text_starts_with(inp_text_from(file, strlen(here)), "/"))
        file = inp_text_from(file, strlen(here) + 1);
    inp_buffer_append(place, file.data, file.size);
    if (file.size && mention.line) inp_buffer_printf(place, ":%" PRIu32, mention.line);
    if (writer->lines && inp_line_is_unknown(mention)) inp_buffer_printf(place, " (line unknown)");
}

static inprof_text name_of(inp_function_label mention) {
    return inp_string_at(mention.profile, inp_function_at(mention.profile, mention.function)->name);
}

void inp_function_label_measure(const inp_text_writer *writer, inp_function_label mention,
                                inp_function_label_widths *widths) {
    inp_buffer place = {0};
    write_place(writer, mention, &place);
    size_t name = inp_width_of(name_of(mention)), own = inp_width_of(inp_buffer_text(&place));
    if (name > widths->name && (writer->width || name <= USUAL_NAME_WIDTH)) widths->name = name;
    if (own > widths->place) widths->place = own;
    inp_buffer_free(&place);
}

/* Names come first, but leave the places a third of the room. */
static size_t name_column(inp_function_label_widths widths, size_t room) {
    if (room == SIZE_MAX) return widths.name;
    size_t for_places = least(widths.place + 2, room / 3);
    if (for_places < least(widths.place, LEAST_PLACE_WIDTH) + 2) for_places = 0;
    return least(widths.name, room - for_places);
}

/* A place that is cut must still tell the function from others of its name, so the name gives way.
 */
static size_t column_beside(inp_function_label mention, inprof_text place, size_t column,
                            size_t room) {
    size_t whole = inp_width_of(place);
    if (column + 2 + whole <= room) return column;
    size_t telling = inp_distinct_suffix_size(mention.profile, mention.function);
    if (telling == 0) return column;
    const char *colon = memrchr(place.data, ':', place.size);
    if (colon) telling += place.size - (size_t)(colon - place.data);
    size_t needed = least(whole, telling + strlen(ellipsis));
    if (needed < LEAST_PLACE_WIDTH) needed = least(whole, LEAST_PLACE_WIDTH);
    return least(column, room - least(needed + 2, room - room / 4));
}

void inp_text_writer_label(inp_text_writer *writer, inp_function_label mention,
                           inp_function_label_widths widths) {
    size_t room = inp_text_writer_room(writer), column = name_column(widths, room);
    inp_buffer place = {0};
    write_place(writer, mention, &place);
    writer->out.failed |= place.failed;
    if (writer->width && place.size)
        column = column_beside(mention, inp_buffer_text(&place), column, room);
    bool is_own = inp_origin_of(mention.profile, mention.function) == INP_ORIGIN_OWN;
    inp_text_writer_style(writer, is_own ? INP_STRONG : INP_PLAIN);
    size_t used =
        inp_text_writer_tail(writer, name_of(mention), writer->width && place.size ? column : room);
    size_t left = writer->width ? room - least(room, column + 2) : SIZE_MAX;
    if (place.size && left >= least(place.size, LEAST_PLACE_WIDTH)) {
        inp_buffer_printf(&writer->out, "%*s  ", (int)(column - least(column, used)), "");
        inp_text_writer_style(writer, INP_FAINT);
        inp_text_writer_tail(writer, inp_buffer_text(&place), left);
    }
    inp_text_writer_end_line(writer);
    inp_buffer_free(&place);
}
