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
    inp_sample_type count = inp_counter_of(shown);
    inp_type_set others =
        inp_type_set_counted_by(types, count) & ~(INP_TYPE_BIT(shown) | INP_TYPE_BIT(count));
    return others && shown != count && !inp_type_is_timed(shown) ? inp_type_set_main(others)
                                                                 : INP_TYPE_COUNT;
}

inp_breakdown_layout inp_breakdown_layout_for(inp_text_writer *writer,
                                              const inprof_profile *profile) {
    inp_sample_type type = inp_shown_sample_type(profile);
    if (writer->tree || is_narrower(writer, LEAST_WIDTH)) return INP_BREAKDOWN_NONE;
    if (type == INP_TYPE_WALL && inp_has_states(profile))
        return is_narrower(writer, LEAST_WIDTH_FOR_TIMES) ? INP_BREAKDOWN_SHARES
                                                          : INP_BREAKDOWN_TIMES;
    writer->other_measure = other_measure(profile->types, type);
    if (writer->other_measure == INP_TYPE_COUNT) return INP_BREAKDOWN_NONE;
    bool is_bytes = strcmp(inp_type_infos[writer->other_measure].unit, "bytes") == 0;
    return is_bytes ? INP_BREAKDOWN_BYTES : INP_BREAKDOWN_OBJECTS;
}

void inp_view_breakdown_heading(inp_text_writer *writer, bool is_blank) {
    static const char *const headings[] = {[INP_BREAKDOWN_NONE] = "",
                                           [INP_BREAKDOWN_TIMES] =
                                               "      CPU   running   waiting      lock  ",
                                           [INP_BREAKDOWN_SHARES] = " CPU  run wait lock  ",
                                           [INP_BREAKDOWN_OBJECTS] = "    objects  ",
                                           [INP_BREAKDOWN_BYTES] = "      bytes  "};
    const char *heading = headings[writer->breakdown_layout];
    inp_buffer_printf(&writer->out, "%*s", (int)strlen(heading), is_blank ? "" : heading);
}

static void put_time(inp_text_writer *writer, int64_t time, int64_t wall) {
    if (writer->breakdown_layout == INP_BREAKDOWN_TIMES)
        inp_buffer_printf(&writer->out, "%9s ",
                          time ? inp_format_amount(INP_TYPE_WALL, time).text : "-");
    else if (time)
        inp_buffer_printf(&writer->out, "%3d%% ",
                          time < wall ? (int)((double)time / (double)wall * 100 + 0.5) : 100);
    else
        inp_buffer_printf(&writer->out, "%4s ", "-");
}

void inp_view_breakdown(inp_text_writer *writer, const inp_breakdown *breakdown) {
    const int64_t *amounts = breakdown->values.of;
    if (writer->breakdown_layout == INP_BREAKDOWN_NONE) return;
    if (writer->breakdown_layout == INP_BREAKDOWN_OBJECTS ||
        writer->breakdown_layout == INP_BREAKDOWN_BYTES) {
        inp_sample_type other = writer->other_measure;
        inp_buffer_printf(&writer->out, "%11s  ", inp_format_amount(other, amounts[other]).text);
        return;
    }
    put_time(writer, amounts[INP_TYPE_CPU], amounts[INP_TYPE_WALL]);
    for (inp_state state = INP_STATE_RUNNING; state < INP_STATE_AWAIT; state++)
        put_time(writer, breakdown->states[state], amounts[INP_TYPE_WALL]);
    inp_buffer_printf(&writer->out, " ");
}

void inp_view_states(const inp_breakdown *breakdown, inp_buffer *out) {
    for (inp_state state = INP_STATE_RUNNING; state < INP_STATE_AWAIT; state++)
        inp_buffer_printf(out, "%s%s %s (%s)", state == INP_STATE_RUNNING ? "" : ", ",
                          inp_state_labels[state],
                          inp_format_amount(INP_TYPE_WALL, breakdown->states[state]).text,
                          inp_format_share((uint64_t)breakdown->states[state],
                                           (uint64_t)breakdown->values.of[INP_TYPE_WALL])
                              .text);
}

void inp_json_breakdown(inp_buffer *out, const char *key, const inprof_profile *profile,
                        const inp_breakdown *breakdown) {
    const char *separator = "";
    inp_buffer_printf(out, ", \"%s\": {", key);
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++) {
        if (!inp_type_set_has(profile->types, type)) continue;
        inp_buffer_printf(out, "%s\"%s\": %" PRId64, separator, inp_type_name(profile->types, type),
                          breakdown->values.of[type]);
        separator = ", ";
    }
    bool is_wall = inp_type_set_has(profile->types, INP_TYPE_WALL);
    for (inp_state state = INP_STATE_RUNNING; is_wall && state < INP_STATE_AWAIT; state++)
        inp_buffer_printf(out, ", \"%s\": %" PRId64, inp_state_labels[state],
                          breakdown->states[state]);
    inp_buffer_printf(out, "}");
}
