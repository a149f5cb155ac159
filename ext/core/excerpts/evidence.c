#include "excerpts/evidence.h"

#include "base/text.h"
#include "source/lexer.h"

static inprof_text code_at(const inp_claim *claim, uint32_t line) {
    return inp_lines_at(&claim->listing->outline.code, line);
}

static const inp_line_facts *facts_at(const inp_claim *claim, uint32_t line) {
    return inp_facts_at(&claim->listing->outline, line);
}

static const inp_scope *scope_at(const inp_claim *claim, uint32_t scope) {
    return inp_scope_at(&claim->listing->outline, scope);
}

/* A frame's name has the module, the class or `block in` before that of the definition. */
static bool ends_with_name(inprof_text name, inprof_text part) {
    if (part.size == 0 || part.size > name.size) return false;
    size_t at = name.size - part.size;
    return inp_text_equal(inp_text_from(name, at), part) &&
           (at == 0 || inp_is_one_of(name.data[at - 1], ".#: "));
}

/* Ruby's names include operators, follow a receiver, and in a heredoc may be interpolated. */
static bool has_def_of(inprof_text code, inprof_text name) {
    for (inprof_text word; (word = inp_take_word(&code)).size;) {
        if (!inp_text_is(word, "def")) continue;
        code = inp_text_from(code, inp_indent_of(code));
        inprof_text defined = {code.data, 0};
        for (size_t at = 0; at < code.size && !inp_is_one_of(code.data[at], " \t(;"); at++)
            defined = inp_is_one_of(code.data[at], ".:")
                          ? (inprof_text){code.data + at + 1, 0}
                          : (inprof_text){defined.data, defined.size + 1};
        if (ends_with_name(name, defined) ||
            (inp_has_part(defined, "#{") && !inp_text_ends_with(name, ">")))
            return true;
    }
    return false;
}

/* A compiler adds to a name, as Cython does, and a demangler takes away. So it is enough that the
 * word before some parameters is a part of the frame's name, or ends in the last part of that. */
static bool has_declaration_of(inprof_text code, inprof_text name) {
    inprof_text last = {0};
    for (inprof_text rest = name, word; (word = inp_take_word(&rest)).size;)
        last = word;
    for (inprof_text word; (word = inp_take_word(&code)).size;) {
        inprof_text after = inp_text_from(code, inp_indent_of(code));
        if (inp_text_is(word, "operator") && inp_has_word(name, "operator")) return true;
        if (!after.size || !inp_is_one_of(*after.data, "(<[")) continue;
        if (inp_text_starts_with(word, "__pyx_") && last.size && last.size < word.size &&
            inp_text_equal(inp_text_from(word, word.size - last.size), last))
            return true;
        for (inprof_text rest = name, part; (part = inp_take_word(&rest)).size;)
            if (inp_text_equal(part, word) || (inp_text_starts_with(part, "__pyx_") &&
                                               memmem(part.data, part.size, word.data, word.size)))
                return true;
    }
    return false;
}

/* Python's name follows `def` or `class`, and a function begins at that or at a decorator. */
static bool is_python_definition(const inp_claim *claim, uint32_t scope) {
    uint32_t header = scope_at(claim, scope)->header, first = claim->first_line;
    inprof_text code = code_at(claim, header), word = inp_take_word(&code);
    if (inp_text_is(word, "async")) inp_take_word(&code);
    return ends_with_name(claim->name, inp_take_word(&code)) &&
           (!first || (first <= header && facts_at(claim, first)->scope == scope));
}

static bool is_definition(const inp_claim *claim, uint32_t scope) {
    if (scope == 0) return false;
    uint32_t header = scope_at(claim, scope)->header;
    inp_syntax syntax = claim->listing->syntax;
    if (syntax == INP_SYNTAX_PYTHON) return is_python_definition(claim, scope);
    if (syntax == INP_SYNTAX_RUBY)
        return has_def_of(code_at(claim, header), claim->name) &&
               (!claim->first_line || claim->first_line >= header);
    /* A macro with arguments may precede the name, on a line of its own. */
    for (uint32_t line = header; line == header || line <= scope_at(claim, scope)->body; line++)
        if (has_declaration_of(code_at(claim, line), claim->name)) return true;
    return false;
}

/* Returns a byte of the text, or a space for an index outside it. */
static char byte_at(inprof_text text, size_t at) {
    return *(at < text.size ? text.data + at : " ");
}

/* Returns what follows the line's last `=`, `=>` or key, or else all of it. */
static inprof_text value_in(inprof_text code) {
    size_t start = 0, depth = 0;
    for (size_t at = 0; at < code.size; at++) {
        char byte = code.data[at], before = byte_at(code, at - 1), after = byte_at(code, at + 1);
        if (inp_is_one_of(byte, "([{")) depth++;
        if (inp_is_one_of(byte, ")]}") && depth) depth--;
        if (depth) continue;
        if (byte == '=' && after != '=' && !inp_is_one_of(before, "=<>!+-*/%"))
            start = at + 1 + (after == '>');
        if (byte == ':' && after == ' ' && before != ':') start = at + 1;
    }
    return inp_text_from(code, start);
}

/* Returns whether the code calls or computes anything, or is more than the value that it states. */
static bool does_work(inprof_text code, bool is_ruby) {
    if (inp_has_word(code,
                     "import for while until with await if unless class module def del assert"))
        return true;
    if (!is_ruby && inp_text_starts_with(inp_text_from(code, inp_indent_of(code)), "@"))
        return true;
    inprof_text value = value_in(code);
    if (is_ruby && inp_has_part(value, "#{")) return true;
    bool has_operand = false;
    for (size_t at = 0; at < value.size; at++) {
        char byte = value.data[at], before = byte_at(value, at - 1), after = byte_at(value, at + 1);
        bool follows_value = inp_is_word_byte(before) || inp_is_one_of(before, ")]\"'?!.");
        if (inp_is_one_of(byte, "([") && follows_value) return true;
        if (inp_is_one_of(byte, "+-*/%@<&|^") && has_operand && (before == ' ' || byte == '*'))
            return true;
        if (is_ruby && byte == '.' && after >= 'a' && after <= 'z') return true;
        has_operand |= inp_is_word_byte(byte) || inp_is_one_of(byte, "]\"'");
    }
    /* Ruby calls need no brackets, as in `run App`. */
    value = inp_text_from(value, inp_indent_of(value));
    return is_ruby && has_operand && *value.data >= 'a' && *value.data <= 'z' &&
           !inp_begins_with_word(value, "true false nil");
}

/* In Ruby, a word in lower case that is no key, symbol or variable being set may be a method. */
static bool has_call(inprof_text code, bool is_ruby) {
    for (inprof_text rest = code, word; (word = inp_take_word(&rest)).size;) {
        if (byte_at(rest, 0) == '(') return true;
        inprof_text after = inp_text_from(rest, inp_indent_of(rest));
        if (is_ruby && *word.data >= 'a' && *word.data <= 'z' &&
            !inp_is_one_of(byte_at(code, (size_t)(word.data - code.data) - 1), ":@$%.") &&
            !inp_is_one_of(byte_at(rest, 0), ":.[") && byte_at(after, 0) != '=' &&
            !inp_word_is_among(word, "true false nil"))
            return true;
    }
    return false;
}

/* A line that has only a comment or the inside of a string never runs. */
static bool has_code(inprof_text code) {
    for (size_t at = 0; at < code.size; at++)
        if (code.data[at] != INP_STRING_BYTE && !inp_is_one_of(code.data[at], " \t\f\"'"))
            return true;
    return false;
}

static inp_evidence judge_statement(const inp_claim *claim, uint32_t line) {
    const inp_line_facts *facts = facts_at(claim, line);
    inprof_text code = code_at(claim, line);
    bool repeats = facts->is_in_loop || facts_at(claim, facts->statement)->has_for;
    bool is_ruby = claim->listing->syntax == INP_SYNTAX_RUBY;
    bool runs = repeats || does_work(code, is_ruby) || has_call(code, is_ruby);
    return runs && has_code(code) ? INP_EVIDENCE_UNNAMED : INP_EVIDENCE_DATA;
}

/* Returns the scope that runs the line besides its own: a header runs in what surrounds it. */
static uint32_t outer_scope_of(const inp_claim *claim, uint32_t line) {
    const inp_line_facts *facts = facts_at(claim, line);
    const inp_scope *scope = scope_at(claim, facts->scope);
    return facts->statement <= scope->header ? scope->parent : facts->scope;
}

/* Python's own names for lambdas and comprehensions need the keyword that makes one. */
static bool has_keyword_of_name(const inp_claim *claim, uint32_t line) {
    const inp_line_facts *first = facts_at(claim, facts_at(claim, line)->statement);
    if (inp_text_ends_with(claim->name, "<lambda>")) return first->has_lambda;
    return first->has_for && (inp_text_ends_with(claim->name, "<genexpr>") ||
                              inp_text_ends_with(claim->name, "comp>"));
}

static inp_evidence judge_python(const inp_claim *claim, uint32_t line) {
    /* Python makes these functions out of annotations, so the file has no definition of them. */
    if (inp_text_ends_with(claim->name, "__annotate__") ||
        inp_has_part(claim->name, "<generic parameters of "))
        return INP_EVIDENCE_DATA;
    if (has_keyword_of_name(claim, line))
        return has_code(code_at(claim, line)) ? INP_EVIDENCE_UNNAMED : INP_EVIDENCE_DATA;
    return inp_text_ends_with(claim->name, "<module>") && outer_scope_of(claim, line) == 0
               ? judge_statement(claim, line)
               : INP_EVIDENCE_NONE;
}

/* Returns whether the name is like `<main>`, `<top (required)>` or `<class:Cart>`, or is that of a
 * block in one. */
static bool names_ruby_body(inprof_text name) {
    return (inp_text_ends_with(name, ">") && inp_has_part(name, "<")) ||
           inp_text_ends_with(name, "singleton class");
}

static bool opens_block(const inp_claim *claim) {
    inprof_text code = code_at(claim, claim->first_line);
    return (inp_has_word(code, "do") || inp_has_part(code, "{")) &&
           (does_work(code, true) || inp_has_part(code, "->"));
}

/* A method that `define_method` makes has a block's lines, and a name that the file may lack. */
static bool is_in_block(inp_claim *claim, uint32_t line) {
    if (!claim->block_end && opens_block(claim)) {
        size_t indent = inp_indent_of(code_at(claim, claim->first_line));
        uint32_t end = claim->first_line, count = inp_lines_count(&claim->listing->text);
        while (end < count && (!has_code(code_at(claim, end + 1)) ||
                               inp_indent_of(code_at(claim, end + 1)) > indent))
            end++;
        claim->block_end = end + (end < count && inp_has_word(code_at(claim, end + 1), "end"));
    }
    return line >= claim->first_line && line <= claim->block_end &&
           facts_at(claim, line)->scope == facts_at(claim, claim->first_line)->scope;
}

/* The outline goes by indentation, and so misses the body of a method that has none. */
static bool follows_own_def(const inp_claim *claim, uint32_t line) {
    return claim->listing->is_recognised && line >= claim->first_line &&
           has_def_of(code_at(claim, claim->first_line), claim->name);
}

static inp_evidence judge_ruby(inp_claim *claim, uint32_t line) {
    bool is_in_body =
        names_ruby_body(claim->name) && !scope_at(claim, outer_scope_of(claim, line))->is_function;
    return is_in_body || is_in_block(claim, line) || follows_own_def(claim, line)
               ? judge_statement(claim, line)
               : INP_EVIDENCE_NONE;
}

/* A closure, or a function that a macro defines, has no name of its own in the file. */
static inp_evidence judge_compiled(const inp_claim *claim, uint32_t line) {
    uint32_t scope = facts_at(claim, line)->scope;
    if (line == claim->first_line && inp_has_part(code_at(claim, line), "("))
        return INP_EVIDENCE_UNNAMED;
    return scope_at(claim, scope)->is_function && facts_at(claim, claim->first_line)->scope == scope
               ? INP_EVIDENCE_UNNAMED
               : INP_EVIDENCE_NONE;
}

/* A frame whose lines are the template's own is named after it. Others have generated code's. */
static bool is_of_recognised_template(const inp_claim *claim) {
    inprof_text file = inp_base_name(claim->file);
    return claim->listing->is_recognised && claim->name.size >= file.size &&
           inp_text_equal(inp_text_from(claim->name, claim->name.size - file.size), file);
}

static inp_evidence judge_unnamed(inp_claim *claim, uint32_t line) {
    inprof_text code = code_at(claim, line);
    if (claim->listing->syntax == INP_SYNTAX_MARKUP && is_of_recognised_template(claim))
        return INP_EVIDENCE_UNNAMED;
    switch (claim->listing->syntax) {
    case INP_SYNTAX_PYTHON:
        return judge_python(claim, line);
    case INP_SYNTAX_RUBY:
        return judge_ruby(claim, line);
    case INP_SYNTAX_CYTHON:
    case INP_SYNTAX_BRACES:
        return judge_compiled(claim, line);
    default:
        return has_code(code) ? INP_EVIDENCE_UNNAMED : INP_EVIDENCE_DATA;
    }
}

inp_evidence inp_evidence_for(inp_claim *claim, uint32_t line, uint32_t *scope) {
    uint32_t count = inp_lines_count(&claim->listing->text);
    if (line == 0 || line > count || claim->first_line > count) return INP_EVIDENCE_NONE;
    *scope = facts_at(claim, line)->scope;
    if (!is_definition(claim, *scope)) {
        *scope = outer_scope_of(claim, line);
        if (!is_definition(claim, *scope)) return judge_unnamed(claim, line);
    }
    /* The body of a class runs once, as top-level code does. */
    return scope_at(claim, *scope)->is_function ? INP_EVIDENCE_DEFINITION
                                                : judge_statement(claim, line);
}

bool inp_evidence_for_first_line(const inp_claim *claim) {
    return claim->listing->syntax == INP_SYNTAX_RUBY && inp_has_part(claim->name, "block ") &&
           opens_block(claim);
}

bool inp_states_value(const inp_listing *listing, uint32_t line) {
    bool is_ruby = listing->syntax == INP_SYNTAX_RUBY;
    if (!is_ruby && listing->syntax != INP_SYNTAX_PYTHON) return false;
    if (!does_work(inp_lines_at(&listing->outline.code, line), is_ruby)) return true;
    const inp_line_facts *facts = inp_facts_at(&listing->outline, line);
    inprof_text code = inp_lines_at(&listing->outline.code, facts->statement), rest = code;
    inprof_text target = inp_take_word(&rest);
    for (size_t i = 0; i < target.size; i++)
        if (target.data[i] >= 'a' && target.data[i] <= 'z') return false;
    return target.size && !facts->is_in_loop && value_in(code).size < code.size;
}
