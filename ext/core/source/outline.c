#include "source/outline.h"

#include "base/text.h"
#include "source/lexer.h"

#define NO_LOOP SIZE_MAX

/* What has come outside any function since the last `;` or brace. */
typedef struct declaration {
    uint32_t first;   /* its first line, or 0 */
    uint32_t call;    /* the line of its first parameters, or 0 */
    size_t brackets;  /* that are open in it */
    inprof_text word; /* the latest */
    bool is_other;    /* it is a namespace or a variable, whatever brackets follow */
    bool initializes; /* a constructor's list of members has begun */
} declaration;

typedef struct outliner {
    inp_outline *outline;
    inp_syntax syntax;
    uint32_t scope;     /* the innermost that is open */
    uint32_t statement; /* the first line of the current one, or 0 */
    uint32_t decorator; /* the first line of those that wait for their definition, or 0 */
    size_t loop_indent; /* of the outermost open loop, or NO_LOOP */
    size_t depth;       /* of braces within the open function */
    declaration pending;
} outliner;

/* The scope takes the lines from `first` to `last`, which have been passed already. */
static void open_scope(outliner *self, inp_scope scope, uint32_t first, uint32_t last) {
    scope.parent = self->scope;
    if (!inp_buffer_append(&self->outline->scopes, &scope, sizeof scope)) return;
    self->scope = (uint32_t)INP_COUNT(self->outline->scopes, inp_scope) - 1;
    for (uint32_t line = first; line <= last; line++)
        inp_facts_at(self->outline, line)->scope = self->scope;
}

/* Returns the innermost open scope whose header is indented less than `indent`. */
static uint32_t scope_around(const outliner *self, size_t indent) {
    uint32_t scope = self->scope;
    while (scope && inp_scope_at(self->outline, scope)->indent >= indent)
        scope = inp_scope_at(self->outline, scope)->parent;
    return scope;
}

static bool defines_function(const outliner *self, inprof_text code) {
    if (self->syntax == INP_SYNTAX_RUBY)
        return inp_has_word(code, "def") && inp_has_part(code, "def ");
    if (self->syntax == INP_SYNTAX_CYTHON && inp_begins_with_word(code, "cdef cpdef")) {
        const char *call = memchr(code.data, '(', code.size);
        return call && !memchr(code.data, '=', (size_t)(call - code.data)) &&
               !inp_has_word(code, "class");
    }
    return inp_begins_with_word(code, "def async") && inp_has_word(code, "def");
}

static bool defines_class(const outliner *self, inprof_text code) {
    if (self->syntax == INP_SYNTAX_RUBY) return inp_begins_with_word(code, "class module");
    return inp_begins_with_word(code, "class cdef") && inp_has_word(code, "class");
}

static bool opens_loop(const outliner *self, inprof_text code) {
    if (inp_begins_with_word(code, "for while until loop")) return true;
    return self->syntax == INP_SYNTAX_RUBY &&
           inp_has_word(code, "times each each_with_index upto downto step map");
}

/* Returns whether a Ruby line belongs to the definition that has the same indentation, as `end`
 * does. */
static bool is_closing_clause(const outliner *self, inprof_text code, size_t indent) {
    return self->syntax == INP_SYNTAX_RUBY &&
           (code.data[indent] == ')' || inp_begins_with_word(code, "end rescue ensure else"));
}

static void begin_statement(outliner *self, uint32_t line, inprof_text code) {
    size_t indent = inp_indent_of(code), reach = indent + is_closing_clause(self, code, indent);
    self->scope = scope_around(self, reach);
    self->statement = line;
    if (self->loop_indent >= reach) self->loop_indent = opens_loop(self, code) ? indent : NO_LOOP;
    uint32_t first = self->decorator ? self->decorator : line;
    self->decorator = self->syntax != INP_SYNTAX_RUBY && code.data[indent] == '@' ? first : 0;
    bool is_function = defines_function(self, code);
    if (is_function || defines_class(self, code))
        open_scope(self, (inp_scope){.header = line, .indent = indent, .is_function = is_function},
                   first, line);
}

static void follow_indentation(outliner *self, uint32_t line, bool continues, inprof_text text) {
    inprof_text code = inp_lines_at(&self->outline->code, line);
    bool has_code = inp_indent_of(code) < code.size;
    bool is_comment = !has_code && !continues && inp_indent_of(text) < text.size;
    if (has_code && !continues) begin_statement(self, line, code);
    *inp_facts_at(self->outline, line) = (inp_line_facts){
        is_comment ? scope_around(self, inp_indent_of(text)) : self->scope,
        has_code || continues ? self->statement : line, .is_in_loop = self->loop_indent != NO_LOOP};
    inp_line_facts *first = inp_facts_at(self->outline, self->statement);
    first->has_lambda |= inp_has_word(code, "lambda");
    first->has_for |= inp_has_word(code, "for");
}

static void read_word(declaration *pending, uint32_t line, inprof_text rest) {
    pending->word = inp_take_word(&rest);
    /* The languages that have these words need no `;` before them. */
    if (inp_word_is_among(pending->word, "func fn fun function") && !pending->brackets)
        *pending = (declaration){.word = pending->word};
    if (!pending->first) pending->first = line;
    pending->is_other |= !pending->call && inp_word_is_among(pending->word, "namespace impl");
}

/* Outside functions, a brace opens one if it follows parameters and is no initializer. */
static void read_between_functions(outliner *self, uint32_t line, inprof_text code, size_t at) {
    declaration *pending = &self->pending;
    char byte = code.data[at];
    bool follows_word = at > 0 && inp_is_word_byte(code.data[at - 1]);
    if (inp_is_word_byte(byte) && !follows_word) read_word(pending, line, inp_text_from(code, at));
    if (byte == '(' && !pending->call && !pending->brackets &&
        !inp_word_is_among(pending->word, "__attribute__ __declspec alignas decltype pub"))
        pending->call = line;
    bool is_bracket = pending->brackets || (pending->initializes && follows_word);
    if (byte == '(' || (byte == '{' && is_bracket)) pending->brackets++;
    if (byte == ';' || (byte == '}' && !pending->brackets)) *pending = (declaration){0};
    if (pending->brackets) {
        pending->brackets -= byte == ')' || byte == '}';
        return;
    }
    pending->initializes |= byte == ':' && pending->call;
    pending->is_other |= byte == '=' && !pending->call && !inp_has_part(code, "=>") &&
                         !inp_has_word(code, "operator template typename");
    if (byte != '{') return;
    if (pending->call && pending->first && !pending->is_other) {
        open_scope(self, (inp_scope){.header = pending->call, .body = line, .is_function = true},
                   pending->first, line);
        self->depth = 1;
    }
    *pending = (declaration){0};
}

static void follow_braces(outliner *self, uint32_t line) {
    inprof_text code = inp_lines_at(&self->outline->code, line);
    *inp_facts_at(self->outline, line) = (inp_line_facts){self->scope, .statement = line};
    /* Each branch of an `#if` may open the same block, so the count can be too high. */
    if (self->depth && inp_text_starts_with(code, "}") && !inp_has_part(code, "{")) self->depth = 1;
    for (size_t at = 0; at < code.size; at++) {
        if (self->depth == 0)
            read_between_functions(self, line, code, at);
        else if (code.data[at] == '{')
            self->depth++;
        else if (code.data[at] == '}' && --self->depth == 0)
            self->scope = 0;
    }
}

bool inp_outline_make(inp_outline *outline, const inp_lines *text, inp_syntax syntax) {
    *outline = (inp_outline){0};
    outliner self = {outline, syntax, .loop_indent = NO_LOOP};
    uint32_t count = inp_lines_count(text);
    inp_buffer continues = {0};
    inp_lex(text, syntax, &outline->code, &continues);
    bool good = !inp_lines_failed(&outline->code) && !continues.failed &&
                inp_buffer_append(&outline->scopes, &(inp_scope){0}, sizeof(inp_scope)) &&
                inp_buffer_extend(&outline->facts, (count + 1) * sizeof(inp_line_facts));
    if (good) memset(outline->facts.data, 0, outline->facts.size);
    for (uint32_t line = 1; good && line <= count; line++) {
        if (syntax == INP_SYNTAX_BRACES)
            follow_braces(&self, line);
        else if (syntax != INP_SYNTAX_MARKUP && syntax != INP_SYNTAX_OTHER)
            follow_indentation(&self, line, INP_ITEMS(continues, bool)[line - 1],
                               inp_lines_at(text, line));
    }
    inp_buffer_free(&continues);
    return good && !outline->scopes.failed;
}

void inp_outline_free(inp_outline *outline) {
    inp_lines_free(&outline->code);
    inp_buffer_free(&outline->scopes);
    inp_buffer_free(&outline->facts);
}
