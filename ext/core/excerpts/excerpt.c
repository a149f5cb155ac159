#include "excerpts/excerpt.h"

#include <stdlib.h>

#include "base/text.h"
#include "excerpts/evidence.h"
#include "source/credentials.h"
#include "source/lexer.h"

enum { CONTEXT_LINES = 2 };

/* Which strings of a line are withheld. */
typedef enum hiding { HIDES_NONE, HIDES_CREDENTIALS, HIDES_ALL } hiding;

typedef struct chosen_line {
    uint32_t number;
    hiding hides;
} chosen_line;

typedef struct chooser {
    const inprof_profile *profile;
    const inp_listing *listing;
    inp_claim claim;
    inp_buffer chosen;     /* chosen_line, in any order and with repeats */
    uint32_t last_sampled; /* what follows this line did not lead to any sample */
    uint32_t last_context; /* the last line that was chosen for lying near a sampled one */
    bool has_mismatch, has_data, has_hidden_strings;
} chooser;

static void choose(chooser *self, uint32_t line, hiding hides) {
    inp_buffer_append(&self->chosen, &(chosen_line){line, hides}, sizeof(chosen_line));
}

/* An import is a few words of text that anyone can write, unless it has the file's hash. */
static bool is_distrusted(const chooser *self) {
    return self->profile->has_imports && !self->listing->is_recognised;
}

/* A guess at a name such as `__init__` must not yield a private file's secrets, least of all in an
 * import. */
static hiding hiding_in_definitions(const chooser *self) {
    if (!self->listing->is_private) return HIDES_NONE;
    return is_distrusted(self) ? HIDES_ALL : HIDES_CREDENTIALS;
}

static void choose_within(chooser *self, uint32_t line, uint32_t scope) {
    if (line && line <= self->last_sampled &&
        inp_facts_at(&self->listing->outline, line)->scope == scope)
        choose(self, line, hiding_in_definitions(self));
}

static void choose_with_context(chooser *self, uint32_t line, uint32_t scope) {
    const inp_outline *outline = &self->listing->outline;
    uint32_t header = inp_scope_at(outline, scope)->header;
    uint32_t first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    if (self->last_context < header) self->last_context = header;
    if (first == self->last_context + 2) first--; /* a gap would take as much space as the line */
    choose(self, line, hiding_in_definitions(self));
    choose_within(self, header, scope);
    choose_within(self, self->claim.first_line, scope);
    for (uint32_t near = first; near <= line + CONTEXT_LINES; near++)
        choose_within(self, near, scope);
    self->last_context = line + CONTEXT_LINES;
}

/* Nothing ties such a line to the profile but that it is code. So its strings, which is where
 * secrets are, are shown only where they are least likely to be any. */
static void choose_alone(chooser *self, uint32_t line) {
    const inp_listing *listing = self->listing;
    bool hides_all = is_distrusted(self) || listing->is_private || inp_states_value(listing, line);
    choose(self, line, hides_all ? HIDES_ALL : HIDES_CREDENTIALS);
}

static void choose_sampled(chooser *self, uint32_t line) {
    uint32_t scope;
    inp_evidence evidence = inp_evidence_for(&self->claim, line, &scope);
    if (evidence == INP_EVIDENCE_DEFINITION) {
        choose_with_context(self, line, scope);
    } else if (self->listing->is_given && line <= inp_lines_count(&self->listing->text)) {
        choose(self, line, HIDES_NONE);
        if (self->listing->shows_top_level) choose_with_context(self, line, 0);
    } else if (evidence == INP_EVIDENCE_UNNAMED) {
        choose_alone(self, line);
        if (inp_evidence_for_first_line(&self->claim)) choose_alone(self, self->claim.first_line);
    } else {
        self->has_mismatch |= evidence == INP_EVIDENCE_NONE;
        self->has_data |= evidence == INP_EVIDENCE_DATA;
    }
}

static int compare_lines(const void *left, const void *right) {
    const chosen_line *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

/* Returns the end of the run that begins at `at`: either a string, or code and comments. */
static size_t end_of_run(inprof_text code, size_t at) {
    bool is_string = code.data[at] == INP_STRING_BYTE;
    while (at < code.size && (code.data[at] == INP_STRING_BYTE) == is_string)
        at++;
    return at;
}

/* In `password = f(` the credential is on one of the statement's further lines. */
static bool continues_credential_statement(const inp_listing *listing, uint32_t line) {
    uint32_t first = inp_facts_at(&listing->outline, line)->statement;
    return first != line && inp_mentions_credential(inp_lines_at(&listing->text, first));
}

/* A string is hidden as well if it is the value of a tag that is being dropped. A comment is hidden
 * by taking the line's code, in which it is spaces. */
static void copy_line(chooser *self, chosen_line line, inp_lines *into) {
    const inp_listing *listing = self->listing;
    inprof_text text = inp_lines_at(&listing->text, line.number);
    inprof_text code = inp_lines_at(&listing->outline.code, line.number);
    const inp_table *dropped = self->profile->dropped_values;
    bool follows_keyword = line.hides && continues_credential_statement(listing, line.number);
    for (size_t at = 0, end; at < text.size; at = end) {
        end = end_of_run(code, at);
        inprof_text part = {text.data + at, end - at};
        bool is_suspect = line.hides && (follows_keyword || inp_holds_credential(part));
        follows_keyword |= line.hides && inp_mentions_credential(part);
        if (code.data[at] != INP_STRING_BYTE) {
            bool hides_comment =
                is_suspect || follows_keyword || (line.hides == HIDES_ALL && listing->is_private);
            inp_buffer_append(&into->text, hides_comment ? code.data + at : part.data, part.size);
            continue;
        }
        bool is_hidden = is_suspect || line.hides == HIDES_ALL;
        self->has_hidden_strings |= is_hidden;
        if (is_hidden || (dropped && inp_table_find(dropped, part.data, part.size) != INP_NO_INDEX))
            part = inp_text_of("(withheld)");
        inp_buffer_append(&into->text, part.data, part.size);
    }
    inp_lines_end(into);
}

static void copy_lines(chooser *self, inp_excerpt *excerpt) {
    chosen_line *lines = INP_ITEMS(self->chosen, chosen_line);
    size_t count = INP_COUNT(self->chosen, chosen_line);
    if (count) qsort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && lines[i].number == lines[i - 1].number) continue;
        inp_buffer_append(&excerpt->numbers, &lines[i].number, sizeof(uint32_t));
        copy_line(self, lines[i], &excerpt->text);
    }
}

static const char *notice_of(const chooser *self) {
    if (self->listing->syntax == INP_SYNTAX_MARKUP && !self->listing->is_newer &&
        (self->has_mismatch || self->has_data))
        return "is a template, whose lines are withheld: these may be those of generated code";
    if (self->listing->is_newer && (self->has_mismatch || self->has_data))
        return "has changed since the profile began: lines that do not fit it are withheld";
    if (self->has_mismatch && self->listing->is_recognised)
        return "does not have this code: lines that were generated under its name are withheld";
    if (self->has_mismatch && self->claim.first_line && self->chosen.size == 0)
        return "has changed: these are not the lines that ran, so they are withheld";
    if (self->has_mismatch)
        return "has changed, or is not what ran: lines outside this function are withheld";
    if (self->listing->is_newer)
        return "has changed since the profile began: its lines may have moved";
    if (self->has_data) return "has lines here that hold data and no code, so they are withheld";
    if (self->has_hidden_strings && self->listing->is_recognised)
        return "has strings here that are withheld, since they may be secrets";
    return self->has_hidden_strings
               ? "has strings here that are withheld, since nothing proves that these lines ran"
               : NULL;
}

/* A native frame without debug information has its library for a file. */
static bool has_library_for_file(const inprof_profile *profile, const inp_function *function) {
    inprof_text file = inp_string_at(profile, function->file);
    return inp_text_equal(file, inp_module_path_of(profile, function)) ||
           inp_text_ends_with(file, ".so") || inp_has_part(inp_base_name(file), ".so.");
}

bool inp_excerpt_make(inp_excerpt *excerpt, const inp_listing *listing,
                      const inprof_profile *profile, uint32_t function, const inp_buffer *sampled) {
    const inp_function *code = inp_function_at(profile, function);
    *excerpt = (inp_excerpt){.notice = listing->problem};
    if (listing->problem && has_library_for_file(profile, code))
        excerpt->notice = "is not known: the library has no debug information";
    if (listing->problem) return true;

    chooser self = {profile, listing,
                    .claim = {listing, inp_string_at(profile, code->name),
                              inp_string_at(profile, code->file), code->first_line, 0}};
    const uint32_t *lines = INP_ITEMS(*sampled, uint32_t);
    size_t count = INP_COUNT(*sampled, uint32_t);
    for (size_t i = 0; i < count && lines[i] <= inp_lines_count(&listing->text); i++)
        self.last_sampled = lines[i];
    for (size_t i = 0; i < count; i++)
        if (lines[i]) choose_sampled(&self, lines[i]);
    copy_lines(&self, excerpt);
    excerpt->notice = notice_of(&self);
    bool good =
        !self.chosen.failed && !excerpt->numbers.failed && !inp_lines_failed(&excerpt->text);
    inp_buffer_free(&self.chosen);
    return good;
}

void inp_excerpt_free(inp_excerpt *excerpt) {
    inp_buffer_free(&excerpt->numbers);
    inp_lines_free(&excerpt->text);
}
