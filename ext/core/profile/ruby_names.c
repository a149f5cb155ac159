#include "profile/ruby_names.h"

#include "base/text.h"

/* This names a template that has no file of its own. */
static const char inline_template[] = "(template)";

/* Gives what follows the last `mark`, or no data if there is none. */
static inprof_text after_last(inprof_text text, const char *mark) {
    size_t size = strlen(mark);
    for (size_t end = text.size; end >= size; end--)
        if (memcmp(text.data + end - size, mark, size) == 0) return inp_text_from(text, end);
    return (inprof_text){0};
}

/* Gives the method's own name, without its owner or `block in`. */
static inprof_text label_of(inprof_text name) {
    size_t start = name.size;
    while (start > 0 && !strchr("#. ", name.data[start - 1]))
        start--;
    return inp_text_from(name, start);
}

/* Takes `ending` and the number after it off the text's end. The binding masks a number as `*`. */
static bool cut_number(inprof_text *text, const char *ending) {
    inprof_text rest = *text;
    while (rest.size > 0 && strchr("0123456789*", rest.data[rest.size - 1]))
        rest.size--;
    if (rest.size == text->size || !inp_text_ends_with(rest, ending)) return false;
    text->size = rest.size - strlen(ending);
    return true;
}

/* Action View joins the template's path, a hash of that and the id of the template's object. */
static bool is_made_by_rails(inprof_text label) {
    return inp_text_starts_with(label, "_") && cut_number(&label, "_") && cut_number(&label, "__");
}

/* Tilt numbers its methods by the thread that compiled them. */
static bool is_made_by_tilt(inprof_text label) {
    return cut_number(&label, "__tilt_") && label.size == 0;
}

/* A template may be written in Ruby itself, but then it lies among the views. */
static bool is_program_text(inprof_text file) {
    return (inp_text_ends_with(file, ".rb") && !after_last(file, "/views/").size) ||
           inp_text_ends_with(file, ".ru") || inp_text_starts_with(file, "(");
}

static bool has_template_suffix(inprof_text file) {
    static const char *const suffixes[] = {".erb",  ".rhtml",   ".erubi",    ".erubis", ".haml",
                                           ".slim", ".builder", ".jbuilder", ".rabl",   ".arb"};
    for (size_t i = 0; i < INP_LENGTH(suffixes); i++)
        if (inp_text_ends_with(file, suffixes[i])) return true;
    return false;
}

static bool is_tail_of(inprof_text name, inprof_text file) {
    if (name.size == 0 || name.size > file.size) return false;
    size_t start = file.size - name.size;
    return inp_text_equal(inp_text_from(file, start), name) &&
           (start == 0 || file.data[start - 1] == '/');
}

/* Gives the path by which the program knows the template. What lies above that may be a release's
 * directory, so outside the usual folders only Rails's templates keep one, their controller's. */
static inprof_text template_name(inprof_text file, bool is_of_rails) {
    static const char *const folders[] = {"/app/views/", "/app/components/", "/views/",
                                          "/templates/"};
    for (size_t i = 0; i < INP_LENGTH(folders); i++)
        if (after_last(file, folders[i]).size) return after_last(file, folders[i]);
    if (!inp_text_starts_with(file, "/")) return file;
    inprof_text base = after_last(file, "/"), folder = {file.data, file.size - base.size - 1};
    inprof_text parent = is_of_rails ? after_last(folder, "/") : (inprof_text){0};
    return parent.size ? inp_text_from(file, folder.size - parent.size) : base;
}

/* Active Model spells a name that `def` would refuse in hex, with each byte's low digit first. */
static bool decode_attribute(inprof_text label, inp_buffer *out) {
    static const char prefix[] = "__temp__", digits[] = {'0', '1', '2', '3', '4', '5', '6', '7',
                                                         '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'};
    if (!inp_text_starts_with(label, prefix)) return false;
    inprof_text hex = inp_text_from(label, sizeof prefix - 1);
    size_t at = 0;
    for (; at + 1 < hex.size; at += 2) {
        const char *low = memchr(digits, hex.data[at], sizeof digits),
                   *high = memchr(digits, hex.data[at + 1], sizeof digits);
        if (!low || !high) return false;
        inp_buffer_append(out, &(char){(char)((high - digits) << 4 | (low - digits))}, 1);
    }
    inprof_text rest = inp_text_from(hex, at);
    if (rest.size && !inp_text_is(rest, "=")) return false;
    inp_buffer_append(out, rest.data, rest.size);
    return at > 0;
}

/* Writes the function's new name, if it is to have one. A template's variants and blocks become one
 * function, so they get one first line. */
static bool rewrite(inprof_text name, inprof_text file, uint32_t *first_line, inp_buffer *out) {
    inprof_text label = label_of(name);
    size_t owner_size = name.size - label.size;
    bool is_of_rails = is_made_by_rails(label) && !is_program_text(file);
    bool is_of_tilt = is_made_by_tilt(label);
    /* A `def` within a template begins further down than a method that wraps the whole. */
    bool is_inner_method = *first_line > 1 && owner_size && name.data[owner_size - 1] != ' ';
    if (is_tail_of(name, file)) return false;
    if (is_of_tilt && is_program_text(file)) {
        inp_buffer_printf(out, "%s", inline_template);
    } else if (is_of_rails || is_of_tilt || (has_template_suffix(file) && !is_inner_method)) {
        inprof_text path = template_name(file, is_of_rails);
        inp_buffer_append(out, path.data, path.size);
        *first_line = 1;
    } else if (inp_text_is(file, "(erb)") && !is_inner_method) {
        /* Only the method that it is bound to tells one such template from another. */
        inp_buffer_printf(out, "(erb) in %.*s", (int)label.size, label.data);
        *first_line = 1;
    } else {
        inp_buffer_append(out, name.data, owner_size);
        return decode_attribute(label, out);
    }
    return true;
}

inp_function inp_ruby_function(inprof_profile *profile, inp_function function) {
    inp_buffer name = {0};
    if (function.file &&
        rewrite(inp_string_at(profile, function.name), inp_string_at(profile, function.file),
                &function.first_line, &name) &&
        !name.failed)
        function.name = inp_profile_string(profile, inp_buffer_text(&name));
    profile->failed |= name.failed;
    inp_buffer_free(&name);
    return function;
}
