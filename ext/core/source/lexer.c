#include "source/lexer.h"

#include "base/text.h"

/* A character of C is at most this long between its quotes, but for escapes that have digits. */
enum { LONGEST_CHARACTER = 2 };

/* The search for the end of an interpolation gives up after this many bytes. */
enum { LONGEST_INTERPOLATION = 400 };

typedef struct lexer {
    inp_syntax syntax;
    char closer[4];    /* ends the open string or comment; empty if there is none */
    char opener;       /* nests within a string such as Ruby's %w[], or is 0 */
    size_t nesting;    /* how often `opener` has come without its closer */
    bool spans_lines;  /* the open string goes on past the end of a line */
    bool is_comment;   /* what is open is a comment */
    bool interpolates; /* the open string may have code between braces */
    bool is_nested;    /* this lexer is at work on such code */
    size_t brackets;   /* how many are open, in Python */
    bool is_escaped;   /* the line before ended in a backslash */
    bool in_directive; /* of C's preprocessor */
    inprof_text
        terminator;   /* the word that ends Ruby's open heredoc or =begin; no data if none is */
    bool is_text_raw; /* that text has no interpolation */
} lexer;

static void lex_span(lexer *self, inprof_text line, char *code);

static bool is_python(const lexer *self) {
    return self->syntax == INP_SYNTAX_PYTHON || self->syntax == INP_SYNTAX_CYTHON;
}

/* Enters a string that `closer`, of `size` bytes, will end. Returns `size`. */
static size_t open_string(lexer *self, const char *closer, size_t size, bool spans_lines) {
    memset(self->closer, 0, sizeof self->closer);
    memcpy(self->closer, closer, size);
    self->spans_lines = spans_lines;
    self->is_comment = self->interpolates = false;
    self->opener = 0;
    return size;
}

/* Rust's lifetimes and the apostrophes of prose open no string. */
static bool is_quotation(inprof_text rest) {
    const char *end = memchr(rest.data + 1, '\'', rest.size - 1);
    if (!end) return false;
    inprof_text within = {rest.data + 1, (size_t)(end - rest.data) - 1};
    return within.size <= LONGEST_CHARACTER ||
           !(inp_has_part(within, "(") || inp_has_part(within, "{") || inp_has_part(within, ")"));
}

static size_t open_percent_literal(lexer *self, inprof_text rest) {
    static const char openers[] = "([{<|!", closers[] = ")]}>|!";
    size_t at = rest.size > 1 && inp_is_one_of(rest.data[1], "wWiIqQrsx") ? 2 : 1;
    if (at >= rest.size || !inp_is_one_of(rest.data[at], at == 2 ? openers : "([{")) return 0;
    open_string(self, &closers[strchr(openers, rest.data[at]) - openers], 1, true);
    if (*self->closer != rest.data[at]) self->opener = rest.data[at];
    self->nesting = 0;
    self->interpolates = !inp_is_one_of(rest.data[1], "wiqs");
    return at + 1;
}

/* Returns what lies before `rest` in its line. */
static inprof_text text_before(inprof_text line, inprof_text rest) {
    return (inprof_text){line.data, line.size - rest.size};
}

/* Returns the byte that lies `back` bytes before the end, and a space before the beginning. */
static char byte_from_end(inprof_text text, size_t back) {
    return *(back <= text.size ? text.data + text.size - back : " ");
}

/* A slash divides if it follows a value, unless it is spaced as the argument in `split /x/` is. */
static bool opens_regexp(inprof_text before, inprof_text rest) {
    if (!memchr(rest.data + 1, '/', rest.size - 1)) return false;
    return inp_is_one_of(byte_from_end(before, 1), "(,=~!|&{[;") ||
           (byte_from_end(before, 1) == ' ' &&
            (!inp_is_one_of(rest.data[1], " =") || inp_is_one_of(byte_from_end(before, 2), "~,")));
}

/* Returns whether a quote is that of `$'` or of the character `?"`. */
static bool is_lone_quote(inprof_text before) {
    return byte_from_end(before, 1) == '$' ||
           (byte_from_end(before, 1) == '?' && inp_is_one_of(byte_from_end(before, 2), " (,[="));
}

/* Returns whether the line calls `eval`, `class_eval` or the like. */
static bool calls_eval(inprof_text line) {
    for (inprof_text word; (word = inp_take_word(&line)).size;)
        if (inp_text_is(word, "eval") || inp_text_ends_with(word, "_eval")) return true;
    return false;
}

/* What `class_eval` and its kin are given is code, and has lines of this file. */
static void note_heredoc(lexer *self, inprof_text line, inprof_text rest) {
    rest = inp_text_from(rest, strlen("<<"));
    bool is_marked = rest.size && inp_is_one_of(*rest.data, "~-'\"");
    if (!rest.size || !(is_marked || (*rest.data >= 'A' && *rest.data <= 'Z'))) return;
    inprof_text after = rest, word = inp_take_word(&after);
    if (!word.size || word.data - rest.data > 2 || calls_eval(line)) return;
    self->terminator = word;
    self->is_text_raw = word.data[-1] == '\'';
}

/* Returns how many bytes open a Ruby string at `rest`, or 0. */
static size_t open_in_ruby(lexer *self, inprof_text line, inprof_text rest) {
    char byte = *rest.data;
    if (byte == '%') return open_percent_literal(self, rest);
    if (!self->terminator.data && inp_text_starts_with(rest, "<<")) note_heredoc(self, line, rest);
    inprof_text before = text_before(line, rest);
    if (byte == '/' ? !opens_regexp(before, rest)
                    : !inp_is_one_of(byte, "\"'") || is_lone_quote(before))
        return 0;
    open_string(self, rest.data, 1, byte != '/');
    self->interpolates = byte != '\'';
    return 1;
}

static size_t open_in_python(lexer *self, inprof_text line, inprof_text rest) {
    if (!inp_is_one_of(*rest.data, "\"'")) return 0;
    bool is_long = inp_text_starts_with(rest, "\"\"\"") || inp_text_starts_with(rest, "'''");
    size_t size = open_string(self, rest.data, is_long ? 3 : 1, is_long);
    inprof_text before = text_before(line, rest);
    size_t back = inp_is_one_of(byte_from_end(before, 1), "rR") ? 2 : 1;
    self->interpolates = inp_is_one_of(byte_from_end(before, back), "fFtT");
    return size;
}

static size_t open_in_braces(lexer *self, inprof_text rest) {
    char byte = *rest.data;
    if (byte == '`' || byte == '"' || (byte == '\'' && is_quotation(rest)))
        return open_string(self, rest.data, 1, byte == '`');
    if (!inp_text_starts_with(rest, "/*")) return 0;
    open_string(self, "*/", 2, true);
    self->is_comment = true;
    return 2;
}

/* Returns how many bytes open a string or a block comment at `rest`, or 0. */
static size_t open_any(lexer *self, inprof_text line, inprof_text rest) {
    if (is_python(self)) return open_in_python(self, line, rest);
    if (self->syntax == INP_SYNTAX_RUBY) return open_in_ruby(self, line, rest);
    if (self->syntax == INP_SYNTAX_BRACES) return open_in_braces(self, rest);
    /* A template's own text is a string that lasts until its next code. */
    if (self->syntax == INP_SYNTAX_MARKUP && inp_text_starts_with(rest, "%>"))
        return open_string(self, "<%", 2, true);
    return inp_is_one_of(*rest.data, "\"'") && memchr(rest.data + 1, *rest.data, rest.size - 1)
               ? open_string(self, rest.data, 1, false)
               : 0;
}

static bool begins_comment(const lexer *self, inprof_text rest) {
    if (self->syntax == INP_SYNTAX_BRACES) return inp_text_starts_with(rest, "//");
    /* Outside a string, `#{` is in code that Ruby is given as a heredoc. */
    if (self->syntax == INP_SYNTAX_RUBY)
        return *rest.data == '#' && !inp_text_starts_with(rest, "#{");
    return is_python(self) && *rest.data == '#';
}

/* Returns the size of `#{code}`, or of an f-string's `{code}`, if the line has all of it; or 0. */
static size_t lex_interpolation(const lexer *self, inprof_text rest, char *code) {
    const char *opener = is_python(self) ? "{" : "#{";
    if (self->is_nested || !inp_text_starts_with(rest, opener)) return 0;
    size_t start = strlen(opener), depth = 1;
    for (size_t at = start; at < rest.size && at < LONGEST_INTERPOLATION; at++) {
        depth += (rest.data[at] == '{') - (rest.data[at] == '}');
        if (depth) continue;
        lex_span(&(lexer){self->syntax, .is_nested = true},
                 (inprof_text){rest.data + start, at - start}, code + start);
        return at + 1;
    }
    return 0;
}

/* Lexes one token within a string or a comment, and returns its size. `code` is the copy of
 * `rest`. */
static size_t step_within(lexer *self, inprof_text rest, char *code) {
    bool is_doubled = is_python(self) && inp_text_starts_with(rest, "{{");
    size_t size = self->interpolates && !is_doubled ? lex_interpolation(self, rest, code) : 0;
    if (size) return size;
    size = is_doubled || (!self->is_comment && *rest.data == '\\' && rest.size > 1) ? 2 : 1;
    bool closes = inp_text_starts_with(rest, self->closer);
    if (closes && !(self->opener && self->nesting)) {
        size = strlen(self->closer);
        *self->closer = '\0';
        if (!self->is_comment) return size;
    } else if (self->opener) {
        self->nesting += (*rest.data == self->opener) - closes;
    }
    memset(code, self->is_comment ? ' ' : INP_STRING_BYTE, size);
    return size;
}

/* Lexes one token outside strings and comments, and returns its size. */
static size_t step_outside(lexer *self, inprof_text line, inprof_text rest, char *code) {
    if (begins_comment(self, rest)) {
        memset(code, ' ', rest.size);
        return rest.size;
    }
    size_t size = open_any(self, line, rest);
    if (size && self->is_comment) memset(code, ' ', size);
    if (size) return size;
    if (is_python(self) && inp_is_one_of(*rest.data, "([{")) self->brackets++;
    if (self->brackets && inp_is_one_of(*rest.data, ")]}")) self->brackets--;
    return 1;
}

static void lex_span(lexer *self, inprof_text line, char *code) {
    for (size_t at = 0; at < line.size;) {
        inprof_text rest = inp_text_from(line, at);
        at += *self->closer ? step_within(self, rest, code + at)
                            : step_outside(self, line, rest, code + at);
    }
}

/* Returns whether the line is part of a heredoc, of =begin, or of what follows __END__. */
static bool is_ruby_text(lexer *self, inprof_text line) {
    if (self->terminator.data) {
        if (self->terminator.size &&
            inp_text_equal(inp_text_from(line, inp_indent_of(line)), self->terminator))
            self->terminator.data = NULL;
        return true;
    }
    if (inp_text_is(line, "__END__")) self->terminator = inp_text_of("");
    if (inp_text_starts_with(line, "=begin")) self->terminator = inp_text_of("=end");
    self->is_text_raw = true;
    return self->terminator.data != NULL;
}

/* A quote that was taken for a string's beginning by mistake must not cost the rest of the file. */
static bool ends_quotation(const lexer *self, inprof_text line) {
    line = inp_text_from(line, inp_indent_of(line));
    return self->syntax == INP_SYNTAX_RUBY && inp_is_one_of(*self->closer, "\"'") &&
           (inp_text_starts_with(line, "def ") || inp_text_is(line, "end"));
}

/* Returns whether the line carries on a statement. */
static bool lex_line(lexer *self, inprof_text line, char *code) {
    if (self->syntax == INP_SYNTAX_RUBY && is_ruby_text(self, line)) {
        /* No line has this closer. */
        lex_span(&(lexer){self->syntax, "\n", .interpolates = !self->is_text_raw}, line, code);
        return true;
    }
    if (ends_quotation(self, line)) *self->closer = '\0';
    bool continues = *self->closer || self->brackets || self->is_escaped;
    self->in_directive = (self->in_directive && self->is_escaped) ||
                         (self->syntax == INP_SYNTAX_BRACES && !*self->closer &&
                          inp_text_starts_with(inp_text_from(line, inp_indent_of(line)), "#"));
    lex_span(self, line, code);
    self->is_escaped = inp_text_ends_with(line, "\\") && code[line.size - 1] != ' ';
    if (!self->spans_lines && !self->is_escaped) *self->closer = '\0';
    for (size_t at = 0; self->in_directive && at < line.size; at++)
        if (code[at] != INP_STRING_BYTE) code[at] = ' ';
    return continues;
}

void inp_lex(const inp_lines *text, inp_syntax syntax, inp_lines *code, inp_buffer *continues) {
    lexer self = {.syntax = syntax};
    if (syntax == INP_SYNTAX_MARKUP) open_string(&self, "<%", 2, true);
    /* The byte after the text gives even a file of empty lines some memory to point into. */
    if (!inp_buffer_append(&code->text, text->text.data, text->text.size) ||
        !inp_buffer_append(&code->text, "", 1) ||
        !inp_buffer_append(&code->ends, text->ends.data, text->ends.size))
        return;
    char *copy = code->text.data;
    for (uint32_t number = 1; number <= inp_lines_count(text); number++) {
        inprof_text line = inp_lines_at(text, number);
        inp_buffer_append(continues, &(bool){lex_line(&self, line, copy)}, sizeof(bool));
        copy += line.size;
    }
}
