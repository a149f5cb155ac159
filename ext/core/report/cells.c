#include "report/cells.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

/* A longer name pushes its own file aside, and not everyone's. */
enum { MOST_NAME_WIDTH = 48 };

inp_cell inp_cell_count(uint64_t count) {
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    inp_cell cell = {0};
    for (int from = 0, to = 0; from < size; from++) {
        if (from > 0 && (size - from) % 3 == 0) cell.text[to++] = ',';
        cell.text[to++] = digits[from];
    }
    return cell;
}

inp_cell inp_cell_time(uint64_t nanoseconds) {
    inp_cell cell;
    uint64_t tenths = (nanoseconds + 50000) / 100000;         /* of a millisecond */
    uint64_t hundredths = (nanoseconds + 5000000) / 10000000; /* of a second */
    if (tenths < 10000)
        snprintf(cell.text, sizeof cell.text, "%" PRIu64 ".%" PRIu64 " ms", tenths / 10,
                 tenths % 10);
    else
        snprintf(cell.text, sizeof cell.text, "%" PRIu64 ".%02" PRIu64 " s", hundredths / 100,
                 hundredths % 100);
    return cell;
}

inp_cell inp_cell_share(uint64_t part, uint64_t whole) {
    inp_cell cell;
    unsigned tenths = whole ? (unsigned)((double)part / (double)whole * 1000 + 0.5) : 0;
    snprintf(cell.text, sizeof cell.text, "%u.%u%%", tenths / 10, tenths % 10);
    return cell;
}

void inp_put_text(inp_buffer *out, inprof_text text) {
    if (inp_buffer_append(out, text.data, text.size))
        inp_text_mask_controls(out->data + out->size - text.size, text.size);
}

static size_t characters_in(inprof_text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += ((unsigned char)text.data[i] & 0xc0) != 0x80;
    return count;
}

size_t inp_widen_for(const inprof_profile *profile, uint32_t function, size_t width) {
    size_t own = characters_in(inp_string_at(profile, inp_function_at(profile, function)->name));
    return own > width && own <= MOST_NAME_WIDTH ? own : width;
}

void inp_put_function(inp_buffer *out, const inprof_profile *profile, uint32_t function,
                      size_t width) {
    const inp_function *shown = inp_function_at(profile, function);
    inprof_text name = inp_string_at(profile, shown->name);
    inp_put_text(out, name);
    if (shown->file) {
        size_t own = characters_in(name);
        inp_buffer_printf(out, "%*s  ", own < width ? (int)(width - own) : 0, "");
        inp_put_text(out, inp_string_at(profile, shown->file));
        if (shown->first_line) inp_buffer_printf(out, ":%" PRIu32, shown->first_line);
    }
    inp_buffer_printf(out, "\n");
}

int inp_compare_functions(const inprof_profile *profile, uint32_t left, uint32_t right) {
    const inp_function *a = inp_function_at(profile, left), *b = inp_function_at(profile, right);
    int order = inp_text_compare(inp_string_at(profile, a->name), inp_string_at(profile, b->name));
    if (order == 0)
        order = inp_text_compare(inp_string_at(profile, a->file), inp_string_at(profile, b->file));
    return order ? order : (a->first_line > b->first_line) - (a->first_line < b->first_line);
}
