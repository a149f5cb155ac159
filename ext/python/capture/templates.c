#include "capture/templates.h"

#include "capture/memo.h"

enum {
    WORD = sizeof(uintptr_t),
    LONGEST_PAIR = 24,
    LONGEST_PART = 256,
    MOST_ITEMS = 4096,
    MOST_VARIABLES = 256
};

/* Jinja's table of lines is a str such as "1=13&2=16": each pair has a line of the template, and
 * the line of Python at which its code begins. The second numbers rise. */
typedef struct pair {
    uint32_t in_template;
    uint32_t in_python;
} pair;

static uint32_t take_number(inp_phrase *text) {
    uint32_t number = 0;
    for (; text->size > 0 && *text->data >= '0' && *text->data <= '9';
         *text = inp_phrase_from(*text, 1))
        number = number * 10 + (uint32_t)(*text->data - '0');
    return number;
}

/* False unless the text has a whole pair, and the `&` after it. */
static bool take_pair(inp_phrase *text, pair *found) {
    found->in_template = take_number(text);
    if (!inp_phrase_skip(text, "=")) return false;
    found->in_python = take_number(text);
    return inp_phrase_skip(text, "&");
}

/* Copies up to `size` bytes from `start` on. The table's end is given an `&`. */
static bool read_part(inprof_range table, uintptr_t start, size_t size, inp_phrase *part) {
    part->size = table.end - start < size ? table.end - start : size;
    if (!inprof_guarded_read(part->data, start, part->size)) return false;
    if (start + part->size == table.end) inp_phrase_add(part, "&");
    return true;
}

/* It halves the table until the rest fits into `room`, so a long template costs little more.
 * A child's call of its parent has no pair, and would pass for part of the statement before it. So
 * there, only a line that has a pair of its own is known. */
static bool look_up_line(uintptr_t text, inp_code_kind kind, uint32_t *line, char *room) {
    enum { LAST_SPAN = INP_GLOBALS_ROOM - 2 * LONGEST_PAIR };
    const inp_layout *layout = &inp_python.layout;
    if (inp_word_guarded(text, layout->object_type) != inp_python.text_type) return false;
    uintptr_t low = text + layout->text_ascii_data;
    inprof_range table = {low, low + (uint32_t)inp_word_guarded(text, layout->text_length)};
    inp_phrase part = {room, 0, INP_GLOBALS_ROOM};
    pair next;
    for (uintptr_t high = table.end; high - low > LAST_SPAN;) {
        uintptr_t middle = low + (high - low) / 2;
        if (!read_part(table, middle, (size_t)2 * LONGEST_PAIR, &part)) return false;
        inp_phrase rest = part;
        while (rest.size > 0 && !inp_phrase_skip(&rest, "&"))
            rest = inp_phrase_from(rest, 1);
        uintptr_t start = middle + (size_t)(rest.data - part.data);
        if (!take_pair(&rest, &next)) return false;
        if (next.in_python <= *line)
            low = start;
        else
            high = middle;
    }
    if (table.end > low && !read_part(table, low, LAST_SPAN + LONGEST_PAIR, &part)) return false;
    uint32_t found = 0;
    while (take_pair(&part, &next) && next.in_python <= *line)
        found = kind != INP_CODE_OF_JINJA_CHILD || next.in_python == *line ? next.in_template : 0;
    *line = found;
    return true;
}

bool inp_jinja_line(inprof_name name, inp_code_kind kind, uintptr_t globals, uint32_t *line,
                    inp_scratch *scratch) {
    uint64_t key = inp_memo_key(inp_memo_key(INP_MEMO_TEMPLATE_LINE, name), *line), kept;
    if (inp_memo_find(key, &kept)) {
        *line = (uint32_t)kept;
        return true;
    }
    if (!inp_globals_read(globals, &scratch->globals, scratch->file) ||
        !look_up_line(scratch->globals.values[INP_GLOBAL_JINJA_LINES], kind, line, scratch->file))
        return false;
    inp_memo_keep(key, *line);
    return true;
}

static size_t size_of_tuple(uintptr_t tuple) {
    size_t size = inp_word_guarded(tuple, inp_python.layout.object_size);
    return size < MOST_ITEMS ? size : MOST_ITEMS;
}

static uintptr_t item_of(uintptr_t tuple, size_t index) {
    return inp_word_guarded(tuple, inp_python.layout.tuple_items + index * WORD);
}

/* Gives 0 if the tuple has no such item, or none after it. */
static uintptr_t item_after(uintptr_t tuple, uintptr_t item, char *room) {
    enum { BATCH = INP_GLOBALS_ROOM / WORD };
    size_t size = size_of_tuple(tuple);
    for (size_t at = 0; at + 1 < size; at++) {
        size_t batch = size - at < BATCH ? size - at : BATCH;
        uintptr_t address = tuple + inp_python.layout.tuple_items + at * WORD;
        if (at % BATCH == 0 && !inprof_guarded_read(room, address, batch * WORD)) break;
        if (inp_word_at((uintptr_t)room, at % BATCH * WORD) == item) return item_of(tuple, at + 1);
    }
    return 0;
}

/* Whether one of the code's first `most` variables has that name. A frame of its own would make
 * this the deepest call in the handler. */
__attribute__((always_inline)) static inline bool
has_variable(uintptr_t code, const char *name, size_t size, size_t most, char *room) {
    uintptr_t variables = inp_word_guarded(code, inp_python.layout.code_variables);
    size_t count = size_of_tuple(variables);
    for (size_t i = 0; i < count && i < most; i++)
        if (inp_text_copy_guarded(item_of(variables, i), room, size + 1) == size &&
            memcmp(room, name, size) == 0)
            return true;
    return false;
}

/* Only a few variables that every root has come before this one. */
static bool has_parent(uintptr_t code, char *room) {
    static const char parent[] = "parent_template";
    return has_variable(code, parent, sizeof parent - 1, 16, room);
}

/* Every macro's function is called `macro`. Among the constants of the template's root its name
 * comes next, unless it has come before, or the macro is the nameless body of a `call`. So
 * the root must also have the variable that Jinja makes for a macro of that name. */
static void add_macro_name(inp_phrase *name, uintptr_t code, uintptr_t root, char *room) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t outer = inp_word_guarded(root, layout->function_code);
    uintptr_t next = item_after(inp_word_guarded(outer, layout->code_constants), code, room);
    inp_phrase variable = {room, 0, LONGEST_PART};
    inp_phrase_add(&variable, "l_0_");
    if (!inp_phrase_add_str(&variable, next) ||
        !has_variable(outer, variable.data, variable.size, MOST_VARIABLES, room + LONGEST_PART))
        return;
    inp_phrase_add_str(name, next);
    inp_phrase_add(name, " ");
}

/* Writes what part of its template the code is, with a space after it, or nothing for the whole. */
static void describe_jinja_part(inp_phrase *name, inp_phrase own, uintptr_t code, uintptr_t root) {
    inp_phrase last = inp_phrase_last_part(own);
    if (inp_phrase_is(own, "root") || inp_phrase_is(own, "<module>")) return;
    if (inp_phrase_is(last, "macro")) {
        inp_phrase_add(name, "macro ");
        if (inp_phrase_is(own, "root.<locals>.macro"))
            add_macro_name(name, code, root, own.data + own.capacity);
    } else if (last.size == own.size && inp_phrase_skip(&last, "block_")) {
        inp_phrase_add(name, "block ");
        inp_phrase_add_bytes(name, last.data, last.size);
        inp_phrase_add(name, " ");
    } else if (inp_phrase_is(last, "loop") || inp_phrase_starts_with(last, "t_")) {
        inp_phrase_add(name, "loop "); /* one that is recursive, or the condition of one */
    } else {
        inp_phrase_add_bytes(name, last.data, last.size);
        inp_phrase_add(name, " ");
    }
}

static void describe_mako_part(inp_phrase *name, inp_phrase own) {
    inp_phrase last = inp_phrase_last_part(own);
    if (inp_phrase_is(own, "render_body") || inp_phrase_is(own, "<module>")) return;
    if (last.size == own.size) inp_phrase_skip(&last, "render_");
    inp_phrase_add_bytes(name, last.data, last.size);
    inp_phrase_add(name, " ");
}

/* A template that was made from a string has no name, or in Mako its address for one. */
static void add_template(inp_phrase *name, uintptr_t template) {
    if (name->size > 0) inp_phrase_add(name, "in ");
    size_t start = name->size;
    if (inp_phrase_add_str(name, template) &&
        !inp_phrase_starts_with(inp_phrase_from(*name, start), "memory:0x"))
        return;
    name->size = start;
    inp_phrase_add(name, "<template>");
}

static bool is_of_jinja(const uintptr_t *values) {
    return values[INP_GLOBAL_JINJA_IMPORT] &&
           (!values[INP_GLOBAL_NAME] ||
            (values[INP_GLOBAL_JINJA_LINES] && values[INP_GLOBAL_JINJA_ROOT]));
}

bool inp_template_name(inp_draft *draft, uintptr_t code, const inp_globals *globals) {
    const uintptr_t *values = globals->values;
    bool is_jinja = is_of_jinja(values);
    if (!is_jinja && !(values[INP_GLOBAL_MAKO_NAME] && values[INP_GLOBAL_MAKO_FILE])) return false;
    inp_phrase own = {draft->file.data, 0, LONGEST_PART};
    inp_phrase_add_str(&own, inp_word_guarded(code, inp_python.layout.code_name));
    draft->name.size = 0;
    draft->kind = INP_CODE_WITHOUT_LINES; /* Mako keeps its table only in the source it makes */
    uintptr_t file = values[INP_GLOBAL_MAKO_FILE];
    if (is_jinja) {
        describe_jinja_part(&draft->name, own, code, values[INP_GLOBAL_JINJA_ROOT]);
        bool is_root = inp_phrase_is(own, "root");
        if (!inp_phrase_is(own, "<module>") &&
            look_up_line(values[INP_GLOBAL_JINJA_LINES], INP_CODE_OF_JINJA, &draft->first_line,
                         draft->file.data))
            draft->kind = is_root && has_parent(code, draft->file.data) ? INP_CODE_OF_JINJA_CHILD
                                                                        : INP_CODE_OF_JINJA;
        /* One that was compiled ahead is a module, whose file is Python. */
        file = values[INP_GLOBAL_NAME] ? 0 : inp_word_guarded(code, inp_python.layout.code_file);
    } else {
        describe_mako_part(&draft->name, own);
    }
    if (draft->kind == INP_CODE_WITHOUT_LINES) draft->first_line = 0;
    if (draft->name.size == 0) draft->first_line = 1;
    add_template(&draft->name, values[is_jinja ? INP_GLOBAL_JINJA_NAME : INP_GLOBAL_MAKO_NAME]);
    if (!inp_phrase_add_str(&draft->file, file)) inp_phrase_add(&draft->file, "<template>");
    return true;
}
