#include "profile/python_names.h"

#include "base/text.h"

/* importlib renames its frozen modules when it is first imported, and a child that multiprocessing
 * spawns runs the program under another name. */
static const struct {
    const char *passing, *lasting;
} modules[] = {{"_frozen_importlib.", "importlib._bootstrap."},
               {"_frozen_importlib_external.", "importlib._bootstrap_external."},
               {"__mp_main__.", "__main__."}};

static void add(inp_buffer *out, inprof_text text) {
    inp_buffer_append(out, text.data, text.size);
}

static inprof_text up_to(inprof_text text, size_t size) {
    return (inprof_text){text.data, size};
}

/* Gives the text's size if it has no such part. */
static size_t offset_of(inprof_text text, const char *part) {
    const char *found = text.size ? memmem(text.data, text.size, part, strlen(part)) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

static size_t count_leading(inprof_text text, const char *bytes) {
    size_t count = 0;
    while (count < text.size && text.data[count] && strchr(bytes, text.data[count]))
        count++;
    return count;
}

/* A named tuple's __new__ is a lambda in a module of its own, which exists nowhere. */
static bool name_tuple(inprof_text name, inp_buffer *out) {
    static const char prefix[] = "namedtuple_";
    if (!inp_text_starts_with(name, prefix) ||
        !(inp_text_ends_with(name, ".<lambda>") || inp_text_ends_with(name, ".__new__")))
        return false;
    name = inp_text_from(name, strlen(prefix));
    add(out, up_to(name, offset_of(name, ".")));
    add(out, inp_text_of(".__new__"));
    return true;
}

static void write_name(inprof_text name, inprof_text file, inp_buffer *out) {
    static const char maker[] = "__create_fn__.<locals>.";
    bool is_generated = inp_text_is(file, "<string>");
    if (is_generated && name_tuple(name, out)) return;
    for (size_t i = 0; i < INP_LENGTH(modules) && out->size == 0; i++) {
        if (!inp_text_starts_with(name, modules[i].passing)) continue;
        add(out, inp_text_of(modules[i].lasting));
        name = inp_text_from(name, strlen(modules[i].passing));
    }
    /* This is a dataclass's method whose class was not recorded. */
    size_t at = is_generated ? offset_of(name, maker) : name.size;
    add(out, up_to(name, at));
    if (at == name.size) return;
    add(out, inp_text_of("<dataclass>."));
    add(out, inp_text_from(name, at + strlen(maker)));
}

/* The directory has the kernel's process id, and the file is called after the cell's content. */
static bool name_cell(inprof_text file, inp_buffer *out) {
    static const char directory[] = "/ipykernel_";
    size_t at = offset_of(file, directory);
    if (at == file.size) return false;
    inprof_text rest = inp_text_from(file, at + strlen(directory));
    size_t digits = count_leading(rest, "0123456789");
    rest = inp_text_from(rest, digits);
    if (digits == 0 || !inp_text_starts_with(rest, "/")) return false;
    inprof_text base = inp_text_from(rest, 1);
    if (!inp_text_is(inp_text_from(base, count_leading(base, "0123456789")), ".py")) return false;
    add(out, inp_text_of("<ipykernel>"));
    add(out, rest);
    return true;
}

/* These libraries count the files that they make up, and their functions' names say enough. */
static inprof_text without_counter(inprof_text file) {
    if (!inp_text_starts_with(file, "<decorator-gen-") &&
        !inp_text_starts_with(file, "<attrs generated "))
        return file;
    size_t size = file.size;
    while (count_leading(inp_text_from(file, size - 1), "0123456789"))
        size--;
    return size < file.size && file.data[size - 1] == '-' ? up_to(file, size - 1) : file;
}

/* An address of eight digits or more becomes `0x`. */
static void add_without_addresses(inp_buffer *out, inprof_text text) {
    enum { SHORTEST_ADDRESS = 8 };
    for (size_t at; (at = offset_of(text, "0x")) < text.size;) {
        add(out, up_to(text, at + 2));
        text = inp_text_from(text, at + 2);
        size_t digits = count_leading(text, "0123456789abcdef");
        if (digits >= SHORTEST_ADDRESS) text = inp_text_from(text, digits);
    }
    add(out, text);
}

static bool is_made_up(inprof_text file) {
    return inp_text_starts_with(file, "<") && inp_text_ends_with(file, ">");
}

static void write_file(inprof_text file, inp_buffer *out) {
    if (is_made_up(file)) {
        add_without_addresses(out, without_counter(up_to(file, file.size - 1)));
        add(out, inp_text_of(">"));
    } else if (!name_cell(file, out)) {
        add(out, file);
    }
}

/* Takes over `text`, and gives `old` if that says the same. */
static uint32_t replaced(inprof_profile *profile, uint32_t old, inp_buffer *text) {
    if (!text->failed && !inp_text_equal(inp_buffer_text(text), inp_string_at(profile, old)))
        old = inp_profile_string(profile, inp_buffer_text(text));
    profile->failed |= text->failed;
    inp_buffer_free(text);
    return old;
}

inp_function inp_python_function(inprof_profile *profile, inp_function function) {
    inp_buffer name = {0}, file = {0};
    if (!function.file) return function;
    write_name(inp_string_at(profile, function.name), inp_string_at(profile, function.file), &name);
    write_file(inp_string_at(profile, function.file), &file);
    function.name = replaced(profile, function.name, &name);
    function.file = replaced(profile, function.file, &file);
    return function;
}
