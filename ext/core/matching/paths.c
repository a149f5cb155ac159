#include "matching/paths.h"

#include "base/text.h"
#include "profile/origin.h"

#define LIBRARY "<library>/"

/* Bundler names the directory of a gem from git by this many digits of its commit. */
enum { COMMIT_DIGITS = 12 };

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool has_digit(inprof_text text) {
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(text.data[i])) return true;
    return false;
}

static bool is_commit(inprof_text text) {
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]) && (text.data[i] < 'a' || text.data[i] > 'f')) return false;
    return text.size == COMMIT_DIGITS;
}

/* `rack-3.0.1`, `nokogiri-1.16.0-x86_64-linux` and `rails-0123456789ab` lose all from the dash. */
static inprof_text without_version(inprof_text directory) {
    for (size_t at = 1; at + 1 < directory.size; at++) {
        if (directory.data[at] != '-') continue;
        inprof_text rest = inp_text_from(directory, at + 1);
        size_t digits = 0;
        while (digits < rest.size && is_digit(rest.data[digits]))
            digits++;
        if (is_commit(rest) || (digits && (digits == rest.size || rest.data[digits] == '.')))
            return (inprof_text){directory.data, at};
    }
    return directory;
}

/* `libz.so.1.3`, `_json.cpython-312-x86_64-linux-gnu.so` and a wheel's `libgomp-a34b3233.so.1`. */
static void put_base_name(inprof_text name, inp_buffer *out) {
    bool is_shared_object =
        inp_text_ends_with(name, ".so") || (name.size && memmem(name.data, name.size, ".so.", 4) &&
                                            is_digit(name.data[name.size - 1]));
    size_t size = 0;
    while (size < name.size && !(is_shared_object && strchr(".-", name.data[size])))
        size++;
    inp_buffer_append(out, name.data, size);
    if (is_shared_object) inp_buffer_printf(out, ".so");
}

void inp_match_normalize_path(inprof_text path, inp_buffer *out) {
    inprof_text rest = inp_origin_short_file(path), previous = {0};
    bool is_library = rest.size < path.size;
    inp_buffer_printf(out, "%s", is_library ? LIBRARY : inp_text_starts_with(rest, "/") ? "/" : "");
    for (const char *slash; rest.size && (slash = memchr(rest.data, '/', rest.size));) {
        inprof_text component = {rest.data, (size_t)(slash - rest.data)};
        rest = inp_text_from(rest, component.size + 1);
        if (component.size == 0 || inp_text_is(component, ".")) continue;
        if (is_library && !previous.size) component = without_version(component);
        if (inp_text_is(previous, "releases") && has_digit(component)) component = inp_text_of("*");
        inp_buffer_append(out, component.data, component.size);
        inp_buffer_append(out, "/", 1);
        previous = component;
    }
    put_base_name(rest, out);
}

bool inp_match_has_root(inprof_text normalized_path) {
    return inp_text_starts_with(normalized_path, LIBRARY) ||
           (normalized_path.size &&
            memmem(normalized_path.data, normalized_path.size, "/*/", strlen("/*/")));
}

uint32_t inp_match_shared_components(inprof_text *a, inprof_text *b) {
    uint32_t components = 0;
    for (size_t i = a->size, j = b->size; i > 0 && j > 0;) {
        if (a->data[--i] != b->data[--j]) break;
        if ((i > 0 && a->data[i - 1] != '/') || (j > 0 && b->data[j - 1] != '/')) continue;
        a->size = i;
        b->size = j;
        components++;
    }
    return components;
}

static bool names_a_release(inprof_text directory) {
    if (directory.size == 0) return false;
    const char *slash = memrchr(directory.data, '/', directory.size - 1);
    if (slash) directory = inp_text_from(directory, (size_t)(slash - directory.data) + 1);
    return has_digit(directory) || inp_text_is(directory, "*/") ||
           inp_text_is(directory, "current/");
}

static bool is_relative(inprof_text directory) {
    while (inp_text_starts_with(directory, "../"))
        directory = inp_text_from(directory, strlen("../"));
    return directory.size == 0;
}

bool inp_match_are_releases(inprof_text a, inprof_text b) {
    return (names_a_release(a) && names_a_release(b)) ||
           (is_relative(a) && inp_text_starts_with(b, "/")) ||
           (is_relative(b) && inp_text_starts_with(a, "/"));
}
