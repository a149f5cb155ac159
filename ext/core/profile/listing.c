#include "profile/listing.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"

enum { MOST_BYTES = 16 * 1024 * 1024 };

/* A source file that is not UTF-8 is most often Latin-1. */
static void append_line(inp_listing *listing, inprof_text line) {
    if (inp_text_is_valid(line)) {
        inp_buffer_append(&listing->text, line.data, line.size);
    } else {
        for (size_t i = 0; i < line.size; i++) {
            unsigned char byte = (unsigned char)line.data[i];
            const unsigned char pair[] = {0xc0 | byte >> 6, 0x80 | (byte & 0x3f)};
            inp_buffer_append(&listing->text, byte < 0x80 ? &byte : pair, byte < 0x80 ? 1 : 2);
        }
    }
    inp_buffer_append(&listing->ends, &listing->text.size, sizeof(size_t));
}

static void split_lines(inp_listing *listing, inprof_text text) {
    if (!text.data) return;
    if (inp_text_starts_with(text, "\xef\xbb\xbf")) text = inp_text_from(text, 3);
    for (size_t at = 0, end; at < text.size; at = end + 1) {
        for (end = at; end < text.size && text.data[end] != '\n' && text.data[end] != '\r';)
            end++;
        append_line(listing, (inprof_text){text.data + at, end - at});
        end += inp_text_starts_with(inp_text_from(text, end), "\r\n");
    }
}

static bool is_library(const char *path) {
    inp_buffer head = {0};
    bool is = inp_file_read(path, 4, &head) && strcmp(head.data, "\177ELF") == 0;
    inp_buffer_free(&head);
    return is;
}

/* Gives the problem, if any. A profile can name any path, so this opens regular files alone. */
static const char *read_file(const char *path, int64_t began, inp_listing *listing,
                             inp_buffer *content) {
    struct stat status;
    if (*path == '<') return "does not exist: the interpreter had this code in memory";
    if (stat(path, &status) != 0) return errno == EACCES ? "cannot be read" : "is missing";
    if (!S_ISREG(status.st_mode)) return "is not a regular file";
    if (status.st_size > 0 && is_library(path))
        return "is not known: the library has no debug information";
    if (status.st_size > MOST_BYTES) return "is larger than 16 MiB";
    if (status.st_size > 0 && !inp_file_read(path, MOST_BYTES, content)) return "cannot be read";
    if (content->size && memchr(content->data, '\0', content->size)) return "is not text";
    listing->is_newer =
        began && status.st_mtim.tv_sec * INT64_C(1000000) + status.st_mtim.tv_nsec / 1000 > began;
    split_lines(listing, inp_buffer_text(content));
    return NULL;
}

bool inp_listing_read(const inprof_profile *profile, uint32_t file, inp_listing *listing) {
    *listing = (inp_listing){0};
    const inp_pair *given = INP_ITEMS(profile->sources, inp_pair);
    size_t at = INP_COUNT(profile->sources, inp_pair);
    while (at > 0 && given[at - 1].key != file)
        at--;
    inp_buffer path = {0}, content = {0};
    inprof_text name = inp_string_at(profile, file);
    if (at > 0)
        split_lines(listing, inp_string_at(profile, given[at - 1].value));
    else if (inp_text_is(name, INP_FILE_OF_LINELESS_KERNEL))
        listing->problem = "is not known: Numba compiled this before native frames were on. Start "
                           "inprof before the first call, or use `inprof run --native`";
    else if (inp_buffer_printf(&path, "%.*s", (int)name.size, name.data))
        listing->problem = read_file(path.data, profile->began, listing, &content);
    bool good = !path.failed && !content.failed && !listing->text.failed && !listing->ends.failed;
    inp_buffer_free(&path);
    inp_buffer_free(&content);
    return good;
}

void inp_listing_free(inp_listing *listing) {
    inp_buffer_free(&listing->text);
    inp_buffer_free(&listing->ends);
}

inprof_text inp_listing_line(const inp_listing *listing, uint32_t line) {
    if (line == 0 || line > inp_listing_size(listing)) return inp_text_of("");
    const size_t *ends = INP_ITEMS(listing->ends, size_t);
    size_t begin = line > 1 ? ends[line - 2] : 0;
    return (inprof_text){listing->text.data + begin, ends[line - 1] - begin};
}

/* A Python function begins at its `def`, or at its first decorator. */
static bool has_moved(const inp_listing *listing, const inprof_profile *profile, uint32_t index) {
    const inp_function *function = inp_function_at(profile, index);
    inprof_text name = inp_string_at(profile, function->name);
    const char *dot = memrchr(name.data, '.', name.size);
    if (!dot || !function->first_line ||
        !inp_text_ends_with(inp_string_at(profile, function->file), ".py"))
        return false;
    name = inp_text_from(name, (size_t)(dot - name.data) + 1);
    if (inp_text_starts_with(name, "<") || inp_text_starts_with(name, "__annotate")) return false;
    inprof_text line = inp_listing_line(listing, function->first_line);
    return !memchr(line.data, '@', line.size) &&
           !memmem(line.data, line.size, name.data, name.size);
}

const char *inp_listing_doubt(const inp_listing *listing, const inprof_profile *profile,
                              uint32_t function, uint32_t last_line) {
    if (listing->problem) return listing->problem;
    if (last_line > inp_listing_size(listing) || has_moved(listing, profile, function))
        return "has changed: these are not the lines that ran";
    return listing->is_newer ? "has changed since the profile began: its lines may have moved"
                             : NULL;
}

bool inprof_profile_give_source(inprof_profile *profile, inprof_text file, inprof_text text,
                                inprof_error *error) {
    inp_pair source = {.key = inp_table_find(&profile->strings, file.data, file.size)};
    if (source.key == INP_NO_INDEX) return true;
    source.value = inp_profile_string(profile, text);
    bool good = !profile->failed && inp_buffer_append(&profile->sources, &source, sizeof source);
    profile->failed = profile->sources.failed = false;
    return good || inp_fail_memory(error);
}
