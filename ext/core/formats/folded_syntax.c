#include "formats/folded_syntax.h"

#include "base/text.h"

enum { DOS_END_OF_FILE = 0x1a, MOST_EXPONENT = 400 };

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\f' || byte == DOS_END_OF_FILE;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inprof_text trimmed(inprof_text text) {
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    while (text.size && is_blank(text.data[0]))
        text = inp_text_from(text, 1);
    return text;
}

static inprof_text take_last_word(inprof_text *text) {
    size_t at = text->size;
    while (at > 0 && !is_blank(text->data[at - 1]))
        at--;
    inprof_text word = inp_text_from(*text, at);
    *text = trimmed((inprof_text){text->data, at});
    return word;
}

static bool take_one_of(inprof_text *text, const char *bytes) {
    if (text->size == 0 || !text->data[0] || !strchr(bytes, text->data[0])) return false;
    *text = inp_text_from(*text, 1);
    return true;
}

static inprof_text take_digits(inprof_text *text) {
    inprof_text digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = inp_text_from(*text, digits.size);
    return digits;
}

static bool parse_digits(inprof_text digits, int64_t most, int64_t *number) {
    *number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int digit = digits.data[i] - '0';
        if (*number > (most - digit) / 10) return false;
        *number = *number * 10 + digit;
    }
    return digits.size > 0;
}

static double real_of(inprof_text whole, inprof_text decimals, int64_t exponent) {
    double number = 0, fraction = 0;
    for (size_t i = 0; i < whole.size; i++)
        number = number * 10 + (whole.data[i] - '0');
    for (size_t i = decimals.size; i > 0; i--)
        fraction = (fraction + (decimals.data[i - 1] - '0')) / 10;
    number += fraction;
    for (; exponent > 0; exponent--)
        number *= 10;
    for (; exponent < 0; exponent++)
        number /= 10;
    return number;
}

/* Returns what is wrong, or NULL. strtod would follow the locale. */
static const char *parse_count(inprof_text word, inp_folded_line *line) {
    static const char no_count[] = "skipped it, since it does not end in a count";
    bool is_negative = take_one_of(&word, "-"), shrinks = false;
    if (!is_negative) take_one_of(&word, "+");
    inprof_text whole = take_digits(&word), decimals = {0};
    if (take_one_of(&word, ".")) decimals = take_digits(&word);
    if (whole.size + decimals.size == 0) return no_count;
    int64_t exponent = 0;
    if (take_one_of(&word, "eE")) {
        shrinks = take_one_of(&word, "-");
        if (!shrinks) take_one_of(&word, "+");
        if (!parse_digits(take_digits(&word), MOST_EXPONENT, &exponent)) return no_count;
    }
    if (take_one_of(&word, ",") && take_digits(&word).size)
        return "skipped it, since a comma in a count is ambiguous: write 1234 or 1.234";
    if (word.size) return no_count;
    if (is_negative) return "skipped it, since its count is negative";
    if (!decimals.size && !exponent && parse_digits(whole, INT64_MAX, &line->count)) return NULL;
    double number = real_of(whole, decimals, shrinks ? -exponent : exponent);
    if (number >= (double)INT64_MAX) return "skipped it, since its count is too large";
    line->count = (int64_t)number;
    line->fraction = number - (double)line->count;
    return NULL;
}

/* Ruby's `#<Class:Cart>#total` is a name. */
static bool is_comment(inprof_text text) {
    return text.data[0] == '#' && !inp_text_starts_with(text, "#<");
}

static inp_folded_kind kind_of(inprof_text stack, inprof_text last_word) {
    static const char operators[] = "=:,+-*/%<>|&(";
    if (stack.size == 0) return INP_FOLDED_DOUBTFUL;
    const char *separator = memchr(stack.data, ';', stack.size - 1);
    if (separator && !is_blank(separator[1])) return INP_FOLDED_CHAIN;
    char last = stack.data[stack.size - 1];
    bool is_operator = last_word.size <= 2 && strchr(operators, last);
    return is_operator || last == ':' || last == ',' ? INP_FOLDED_DOUBTFUL : INP_FOLDED_SINGLE;
}

inp_folded_kind inp_folded_parse(inprof_text text, inp_folded_line *line) {
    *line = (inp_folded_line){.stack = trimmed(text)};
    if (line->stack.size == 0 || is_comment(line->stack)) return INP_FOLDED_NOTHING;
    line->fault = memchr(text.data, 0, text.size) ? "skipped it, since it is not text"
                                                  : parse_count(take_last_word(&line->stack), line);
    if (line->fault) return INP_FOLDED_BAD;
    inprof_text rest = line->stack, last_word = take_last_word(&rest);
    line->has_two_counts = rest.size && !parse_count(last_word, &(inp_folded_line){0});
    return kind_of(line->stack, last_word);
}

bool inp_folded_next_frame(inprof_text *stack, inprof_text *frame) {
    while (stack->size) {
        const char *separator = memchr(stack->data, ';', stack->size);
        size_t size = separator ? (size_t)(separator - stack->data) : stack->size;
        *frame = trimmed((inprof_text){stack->data, size});
        *stack = inp_text_from(*stack, size + (separator != NULL));
        if (frame->size) return true;
    }
    return false;
}

/* `file:line`, or a file alone if it can be nothing else. */
static bool parse_place(inprof_text place, inprof_frame *frame) {
    size_t at = place.size;
    while (at > 0 && is_digit(place.data[at - 1]))
        at--;
    int64_t line = 0;
    if (at > 1 && place.data[at - 1] == ':' &&
        parse_digits(inp_text_from(place, at), UINT32_MAX, &line))
        place.size = at - 1;
    else if (!inp_text_ends_with(place, ".py") && !inp_text_ends_with(place, ".rb") &&
             !inp_text_starts_with(place, "<frozen ") && !inp_text_is(place, "(unknown)"))
        return false;
    frame->file = inp_text_is(place, "(unknown)") ? inp_text_of("") : place;
    frame->line = (uint32_t)line;
    return true;
}

/* `name (place)`. The path may hold brackets of its own. */
static bool parse_py_spy(inprof_text text, inprof_frame *frame) {
    if (!inp_text_ends_with(text, ")")) return false;
    size_t at = text.size - 1;
    for (size_t open = 1; open > 0 && at > 0;) {
        at--;
        open += text.data[at] == ')';
        open -= text.data[at] == '(';
    }
    if (at < 2 || text.data[at - 1] != ' ' ||
        !parse_place((inprof_text){text.data + at + 1, text.size - at - 2}, frame))
        return false;
    frame->name.size = at - 1;
    return true;
}

/* `name - place`. The name may end in Ruby's method `-`. */
static void parse_rbspy(inprof_text text, inprof_frame *frame) {
    const char *dash = memmem(text.data, text.size, " - ", strlen(" - "));
    if (!dash) return;
    size_t size = (size_t)(dash - text.data);
    if (inp_text_starts_with(inp_text_from(text, size), " - - ")) size += strlen(" -");
    if (parse_place(inp_text_from(text, size + strlen(" - ")), frame)) frame->name.size = size;
}

inprof_frame inp_folded_frame(inprof_text text) {
    inprof_frame frame = {.name = text, .file = inp_text_of("")};
    if (!parse_py_spy(text, &frame)) parse_rbspy(text, &frame);
    return frame;
}
