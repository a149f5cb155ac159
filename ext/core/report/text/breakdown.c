/* What an amount is made of: wall time by state, or allocations in their other measure. */
#include <inttypes.h>
#include <string.h>

#include "report/text/numbers.h"
#include "report/text/views.h"

enum { LEAST_WIDTH = 60, LEAST_WIDTH_FOR_TIMES = 130 };

static bool is_narrower(const inp_text_writer *writer, uint32_t width) {
    return writer->width && writer->width < width;
}

/* Returns the other measure of the same samples, as objects are of bytes, or INP_TYPE_COUNT. */
static inp_sample_type other_measure(inp_type_set types, inp_sample_type shown) {
    inp_sample_type count = inp_count_type(shown);
    inp_type_set others =
        inp_type_set_counted_by(types, count) & ~(INP_TYPE_BIT(shown) | INP_TYPE_BIT(count));
    return others && shown != count && !inp_type_is_timed(shown) ? inp_type_set_main(others)
                                                                 : INP_TYPE_COUNT;
}

inp_parts inp_parts_for(inp_text_writer *writer, const inprof_profile *profile) {
    inp_sample_type column = inp_shown_sample_type(profile);
    if (writer->tree || is_narrower(writer, LEAST_WIDTH)) return INP_PARTS_NONE;
    if (column == INP_TYPE_WALL && inp_has_states(profile))
        return is_narrower(writer, LEAST_WIDTH_FOR_TIMES) ? INP_PARTS_SHARES : INP_PARTS_TIMES;
    writer->other_measure = other_measure(profile->columns, column);
    if (writer->other_measure == INP_TYPE_COUNT) return INP_PARTS_NONE;
    bool is_bytes = strcmp(inp_type_infos[writer->other_measure].unit, "bytes") == 0;
    return is_bytes ? INP_PARTS_BYTES : INP_PARTS_OBJECTS;
}

void inp_view_parts_heading(inp_text_writer *writer, bool is_blank) {
    static const char *const headings[] = {[INP_PARTS_NONE] = "",
                                           [INP_PARTS_TIMES] =
                                               "      CPU   running   waiting      lock  ",
                                           [INP_PARTS_SHARES] = " CPU  run wait lock  ",
                                           [INP_PARTS_OBJECTS] = "    objects  ",
                                           [INP_PARTS_BYTES] = "      bytes  "};
    const char *heading = headings[writer->parts];
    inp_buffer_printf(&writer->out, "%*s", (int)strlen(heading), is_blank ? "" : heading);
}

static void put_time(inp_text_writer *writer, int64_t time, int64_t wall) {
    if (writer->parts == INP_PARTS_TIMES)
        inp_buffer_printf(&writer->out, "%9s ",
                          time ? inp_format_amount(INP_TYPE_WALL, time).text : "-");
    else if (time)
        inp_buffer_printf(&writer->out, "%3d%% ",
                          time < wall ? (int)((double)time / (double)wall * 100 + 0.5) : 100);
    else
        inp_buffer_printf(&writer->out, "%4s ", "-");
}

void inp_view_parts(inp_text_writer *writer, const inp_split *split) {
    const int64_t *amounts = split->values.of;
    if (writer->parts == INP_PARTS_NONE) return;
    if (writer->parts == INP_PARTS_OBJECTS || writer->parts == INP_PARTS_BYTES) {
        inp_sample_type other = writer->other_measure;
        inp_buffer_printf(&writer->out, "%11s  ", inp_format_amount(other, amounts[other]).text);
        return;
    }
    put_time(writer, amounts[INP_TYPE_CPU], amounts[INP_TYPE_WALL]);
    for (inp_state state = INP_STATE_RUNNING; state < INP_STATE_AWAIT; state++)
        put_time(writer, split->states[state], amounts[INP_TYPE_WALL]);
    inp_buffer_printf(&writer->out, " ");
}

void inp_view_states(const inp_split *split, inp_buffer *out) {
    for (inp_state state = INP_STATE_RUNNING; state < INP_STATE_AWAIT; state++)
        inp_buffer_printf(out, "%s%s %s (%s)", state == INP_STATE_RUNNING ? "" : ", ",
                          inp_state_labels[state],
                          inp_format_amount(INP_TYPE_WALL, split->states[state]).text,
                          inp_format_share((uint64_t)split->states[state],
                                           (uint64_t)split->values.of[INP_TYPE_WALL])
                              .text);
}

void inp_json_split(inp_buffer *out, const char *key, const inprof_profile *profile,
                    const inp_split *split) {
    const char *separator = "";
    inp_buffer_printf(out, ", \"%s\": {", key);
    for (inp_sample_type column = 0; column < INP_TYPE_COUNT; column++) {
        if (!inp_type_set_have(profile->columns, column)) continue;
        inp_buffer_printf(out, "%s\"%s\": %" PRId64, separator,
                          inp_type_name(profile->columns, column), split->values.of[column]);
        separator = ", ";
    }
    bool is_wall = inp_type_set_have(profile->columns, INP_TYPE_WALL);
    for (inp_state state = INP_STATE_RUNNING; is_wall && state < INP_STATE_AWAIT; state++)
        inp_buffer_printf(out, ", \"%s\": %" PRId64, inp_state_labels[state], split->states[state]);
    inp_buffer_printf(out, "}");
}
