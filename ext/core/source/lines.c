#include "source/lines.h"

#include "base/text.h"

void inp_lines_end(inp_lines *lines) {
    inp_buffer_append(&lines->ends, &lines->text.size, sizeof(size_t));
}

inprof_text inp_without_byte_order_mark(inprof_text content) {
    return inp_text_starts_with(content, "\xef\xbb\xbf") ? inp_text_from(content, 3) : content;
}

inprof_text inp_take_line(inprof_text *content) {
    inprof_text line = {content->data, 0};
    while (line.size < content->size && line.data[line.size] != '\n' &&
           line.data[line.size] != '\r')
        line.size++;
    inprof_text rest = inp_text_from(*content, line.size);
    *content = inp_text_from(rest, inp_text_starts_with(rest, "\r\n") ? 2 : rest.size > 0);
    return line;
}

void inp_lines_split(inp_lines *lines, inprof_text content) {
    for (content = inp_without_byte_order_mark(content); content.size;) {
        inp_buffer_append_repaired(&lines->text, inp_take_line(&content));
        inp_lines_end(lines);
    }
}

inprof_text inp_lines_at(const inp_lines *lines, uint32_t number) {
    if (number == 0 || number > inp_lines_count(lines) || !lines->text.data) return inp_text_of("");
    const size_t *ends = INP_ITEMS(lines->ends, size_t);
    size_t begin = number > 1 ? ends[number - 2] : 0;
    return (inprof_text){lines->text.data + begin, ends[number - 1] - begin};
}

void inp_lines_free(inp_lines *lines) {
    inp_buffer_free(&lines->text);
    inp_buffer_free(&lines->ends);
}

bool inp_is_word_byte(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_' || (unsigned char)byte >= 0x80;
}

bool inp_is_one_of(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

size_t inp_indent_of(inprof_text line) {
    size_t size = 0;
    while (size < line.size &&
           (line.data[size] == ' ' || line.data[size] == '\t' || line.data[size] == '\f'))
        size++;
    return size;
}

inprof_text inp_take_word(inprof_text *text) {
    while (text->size && !inp_is_word_byte(*text->data))
        *text = inp_text_from(*text, 1);
    inprof_text word = {text->data, 0};
    while (word.size < text->size && inp_is_word_byte(word.data[word.size]))
        word.size++;
    *text = inp_text_from(*text, word.size);
    return word;
}

bool inp_word_is_among(inprof_text word, const char *words) {
    for (const char *at = words; *at; at += strspn(at, " ")) {
        inprof_text each = {at, strcspn(at, " ")};
        if (inp_text_equal(each, word)) return true;
        at += each.size;
    }
    return false;
}

bool inp_has_word(inprof_text line, const char *words) {
    for (inprof_text word; (word = inp_take_word(&line)).size;)
        if (inp_word_is_among(word, words)) return true;
    return false;
}

bool inp_begins_with_word(inprof_text line, const char *words) {
    line = inp_text_from(line, inp_indent_of(line));
    return line.size && inp_is_word_byte(*line.data) &&
           inp_word_is_among(inp_take_word(&line), words);
}

bool inp_has_part(inprof_text text, const char *part) {
    return text.size && memmem(text.data, text.size, part, strlen(part));
}
