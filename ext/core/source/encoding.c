#include "source/encoding.h"

#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "io/decoder.h"

/* Returns the name that follows `coding:` or `coding=` in a comment, or empty text. */
static inprof_text declared_in(inprof_text line) {
    inprof_text rest = inp_text_from(line, inp_indent_of(line));
    if (!inp_text_starts_with(rest, "#")) return (inprof_text){0};
    for (inprof_text word; (word = inp_take_word(&rest)).size;) {
        rest = inp_text_from(rest, inp_indent_of(rest));
        if (!inp_text_ends_with(word, "coding") || !rest.size || !inp_is_one_of(*rest.data, ":="))
            continue;
        inprof_text name = inp_take_word(&rest);
        for (size_t i = 0; i < rest.size && (inp_is_word_byte(rest.data[i]) || rest.data[i] == '-');
             i++)
            name.size++;
        return name;
    }
    return (inprof_text){0};
}

/* Python's `iso8859_15` and `latin-1` are iconv's `iso8859-15` and `latin1`. Emacs adds the kind of
 * line ending, as in `euc-jp-unix`. */
static void spell_for_iconv(inprof_text declared, char *name, size_t capacity) {
    static const char *const line_endings[] = {"-unix", "-dos", "-mac"};
    for (size_t i = 0; i < INP_LENGTH(line_endings); i++)
        if (inp_text_ends_with(declared, line_endings[i])) declared.size -= strlen(line_endings[i]);
    snprintf(name, capacity, "%.*s", (int)declared.size, declared.data);
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    char *hyphen = name + strlen("latin");
    if (strncasecmp(name, "latin-", strlen("latin-")) == 0)
        memmove(hyphen, hyphen + 1, strlen(hyphen));
}

/* The Shift_JIS of glibc and macOS turns each backslash into a yen sign, as neither Python nor Ruby
 * does, so CP932 takes its place. musl has no CP932, but its Shift_JIS keeps backslashes. */
static bool open_decoder(inp_decoder *decoder, const char *name) {
    static const char *const aliases[][2] = {{"shift-jis", "CP932"},
                                             {"sjis", "CP932"},
                                             {"iso-latin-1", "LATIN1"},
                                             {"mac-roman", "MACINTOSH"},
                                             {"macroman", "MACINTOSH"}};
    for (size_t i = 0; i < INP_LENGTH(aliases); i++)
        if (strcasecmp(name, aliases[i][0]) == 0 &&
            inp_decoder_open(decoder, (inp_encoding){aliases[i][1], 1}))
            return true;
    return inp_decoder_open(decoder, (inp_encoding){name, 1});
}

void inp_lines_decode(inp_lines *lines, inprof_text content) {
    inprof_text declared = {0}, rest = content;
    for (int line = 1; line <= 2 && rest.size && !declared.size; line++)
        declared = declared_in(inp_take_line(&rest));
    char name[48];
    if (declared.size) spell_for_iconv(declared, name, sizeof name);
    inp_decoder decoder;
    if (!declared.size || !open_decoder(&decoder, name)) {
        inp_lines_split(lines, content);
        return;
    }
    inp_buffer decoded = {0};
    inp_decode(&decoder, &content, true, &decoded);
    inp_decoder_close(&decoder);
    inp_lines_split(lines, inp_buffer_text(&decoded));
    lines->text.failed |= decoded.failed;
    inp_buffer_free(&decoded);
}
