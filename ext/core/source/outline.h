/* Which function or class each line of a file lies in, by its indentation or its braces.
 * Context: anywhere but a signal handler. */
#ifndef INP_SOURCE_OUTLINE_H
#define INP_SOURCE_OUTLINE_H

#include "source/syntax.h"

/* A scope is a function or a class. Scope 0 is the top level of the file. */
typedef struct inp_scope {
    uint32_t parent; /* This is the scope that contains it. */
    uint32_t header; /* This line has its name. Decorators may precede it. */
    uint32_t body;   /* This line has its opening brace, if it has one. */
    size_t indent;   /* This is the indentation of its header. */
    bool is_function;
} inp_scope;

/* This describes one line of the file. */
typedef struct inp_line_facts {
    /* This is the innermost scope. A definition's header belongs to what it defines. */
    uint32_t scope;
    uint32_t statement; /* The line's statement begins on this line. */
    bool is_in_loop;
    bool has_lambda; /* The statement has `lambda`. Only its first line has this set. */
    bool has_for;    /* The statement has `for`. Only its first line has this set. */
} inp_line_facts;

/* An outline is the structure of one file. */
typedef struct inp_outline {
    inp_lines code;    /* This is the text as inp_lex leaves it. */
    inp_buffer scopes; /* This has an inp_scope for each scope. */
    /* This has an inp_line_facts for the unknown line 0, and one for each line. */
    inp_buffer facts;
} inp_outline;

/* Finds the outline of `text`. Returns false if memory ran out. Free the outline either way. */
bool inp_outline_make(inp_outline *outline, const inp_lines *text, inp_syntax syntax);

/* Frees the outline's memory. */
void inp_outline_free(inp_outline *outline);

/* Returns the description of a line, which must exist or be 0. */
static inline inp_line_facts *inp_facts_at(const inp_outline *outline, uint32_t line) {
    return INP_ITEMS(outline->facts, inp_line_facts) + line;
}

/* Returns the scope with that index. */
static inline const inp_scope *inp_scope_at(const inp_outline *outline, uint32_t scope) {
    return INP_ITEMS(outline->scopes, inp_scope) + scope;
}

#endif
