#include "matching/name_syntax.h"

#include <string.h>

#include "base/text.h"
#include "source/lines.h"

bool inp_name_is_anonymous(inprof_text name) {
    static const char *const marks[] = {
        "<lambda>",  "<genexpr>",    "<listcomp>", "<dictcomp>", "<setcomp>",
        "block in ", " levels) in ", "rescue in ", "ensure in ", "(define_method)"};
    for (size_t i = 0; i < INP_LENGTH(marks); i++)
        if (inp_has_part(name, marks[i])) return true;
    return inp_text_ends_with(name, "._");
}

/* Takes a last `:12` off a file and line, and returns it, or 0. */
static uint32_t take_line(inprof_text *position) {
    const char *colon = memrchr(position->data, ':', position->size);
    char digits[12] = {0};
    uint32_t line = 0;
    size_t size = colon ? position->size - (size_t)(colon - position->data) - 1 : sizeof digits;
    if (size >= sizeof digits) return 0;
    memcpy(digits, colon + 1, size);
    if (!inp_parse_count(digits, &line)) return 0;
    position->size -= size + 1;
    return line;
}

/* Other profilers end names in words such as `[inlined]`, which are no files. */
inprof_frame inp_distinct_name_parse(inprof_text text) {
    const inprof_frame whole = {text, inp_text_of(""), 0};
    size_t at = inp_text_ends_with(text, "]") ? text.size - 1 : 0;
    while (at > 2 && memcmp(text.data + at - 2, " [", 2) != 0)
        at--;
    if (at <= 2) return whole;
    inprof_frame frame = {{text.data, at - 2}, {text.data + at, text.size - at - 1}, 0};
    frame.line = take_line(&frame.file);
    bool is_file = frame.line || inp_has_part(frame.file, ".") || inp_has_part(frame.file, "/") ||
                   inp_text_starts_with(frame.file, "<");
    return frame.file.size && is_file ? frame : whole;
}
