/* Picks functions by the paths and modules of `only` and `hide`. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/groups.h"
#include "base/path_text.h"
#include "base/text.h"
#include "filter/filter.h"
#include "profile/origin.h"

/* Its paths are text, as a profile's are: see base/path_text.h. */
typedef struct pattern {
    inp_buffer word;      /* as given, less a last slash */
    inp_buffer real_path; /* empty unless it exists here */
    inp_buffer absolute;  /* symbolic links are left as they are */
    inp_buffer here;      /* the working directory, for files with relative names */
} pattern;

typedef enum match { NO_MATCH, MATCH, LIBRARY_BENEATH } match;

static bool is_in_module(inprof_text name, inprof_text module) {
    if (name.size < module.size || memcmp(name.data, module.data, module.size) != 0) return false;
    inprof_text rest = inp_text_from(name, module.size);
    return rest.size == 0 || *rest.data == '.' || *rest.data == '#' ||
           inp_text_starts_with(rest, "::");
}

static bool is_under(inprof_text file, inprof_text path) {
    return path.size > 0 && file.size >= path.size &&
           memcmp(file.data, path.data, path.size) == 0 &&
           (file.size == path.size || file.data[path.size] == '/' ||
            path.data[path.size - 1] == '/');
}

static bool is_stem(inprof_text file, inprof_text word) {
    return file.size == word.size + 3 && memcmp(file.data, word.data, word.size) == 0 &&
           (inp_text_ends_with(file, ".py") || inp_text_ends_with(file, ".rb"));
}

/* Returns how many bytes of the file's path the pattern accounts for, or 0. */
static size_t matched_size(const pattern *self, inprof_text file) {
    if (file.size == 0) return 0;
    inprof_text real = inp_buffer_text(&self->real_path), word = inp_buffer_text(&self->word);
    inprof_text absolute = inp_buffer_text(&self->absolute);
    if (is_under(file, real)) return real.size;
    if (is_under(file, absolute)) return absolute.size;
    if (inp_text_is(word, ".") || inp_text_is(word, "..")) return 0; /* as any path may have */
    size_t size = 0;
    for (size_t at = 0; at < file.size; at++) {
        if (at > 0 && (file.data[at - 1] != '/' || inp_text_starts_with(word, "/"))) continue;
        inprof_text rest = inp_text_from(file, at);
        if (is_under(rest, word) || is_stem(rest, word)) size = at + word.size;
    }
    return size;
}

/* A library's relative names are those of where it was built. */
static bool has_own_relative_file(const inprof_profile *profile, uint32_t index) {
    inprof_text file = inp_string_at(profile, inp_function_at(profile, index)->file);
    return file.size && *file.data != '/' && *file.data != '<' &&
           inp_origin_of(profile, index) == INP_ORIGIN_OWN;
}

static match match_function(const pattern *self, const inprof_profile *profile, uint32_t index) {
    const inp_function *function = inp_function_at(profile, index);
    if (is_in_module(inp_string_at(profile, function->name), inp_buffer_text(&self->word)))
        return MATCH;
    inprof_text file = inp_string_at(profile, function->file);
    if (is_under(inp_buffer_text(&self->here), inp_buffer_text(&self->real_path)) &&
        has_own_relative_file(profile, index))
        return MATCH;
    size_t size = matched_size(self, file);
    if (size == 0) size = matched_size(self, file = inp_module_path_of(profile, function));
    if (size == 0) return NO_MATCH;
    size_t within_library = inp_origin_short_file(file).size;
    if (within_library == file.size && inp_origin_of(profile, index) != INP_ORIGIN_OWN)
        within_library = 1;
    return size <= file.size - within_library ? LIBRARY_BENEATH : MATCH;
}

/* The text may be a path's own bytes, or that path as a report prints it. */
static pattern pattern_of(const char *text, const char *here) {
    pattern self = {0};
    char real[PATH_MAX];
    inp_buffer path = {0};
    inp_path_unescape(&path, inp_text_of(text));
    inprof_text word = access(text, F_OK) == 0 ? inp_text_of(text) : inp_buffer_text(&path);
    if (word.size && realpath(word.data, real)) inp_path_escape(&self.real_path, inp_text_of(real));
    while (word.size > 2 && inp_text_starts_with(word, "./"))
        word = inp_text_from(word, 2);
    while (word.size > 1 && inp_text_ends_with(word, "/"))
        word.size--;
    inp_path_escape(&self.word, word);
    inp_path_escape(&self.here, inp_text_of(here));
    if (*text != '/' && *here && inp_path_escape(&self.absolute, inp_text_of(here)) &&
        inp_buffer_append(&self.absolute, "/", 1))
        inp_path_escape(&self.absolute, word);
    inp_buffer_free(&path);
    return self;
}

/* Sets `is_kept` to `verdict` for what the text names. Returns whether it names anything. */
static bool apply(const char *text, bool verdict, const inprof_profile *input, bool *is_kept) {
    char here[PATH_MAX];
    pattern self = pattern_of(text, getcwd(here, sizeof here) ? here : "");
    bool found = false;
    /* A project's directory often holds its virtual environment, which `only` does not mean. */
    for (match wanted = MATCH; wanted <= LIBRARY_BENEATH && !(found && verdict); wanted++) {
        for (uint32_t i = 0; i < input->functions.count; i++) {
            if (match_function(&self, input, i) != wanted) continue;
            is_kept[i] = verdict;
            found = true;
        }
    }
    inp_buffer_free(&self.word);
    inp_buffer_free(&self.real_path);
    inp_buffer_free(&self.here);
    inp_buffer_free(&self.absolute);
    return found;
}

/* Returns what to suggest for a function: the directory of the program's own code, or else the
 * first word of the name. */
static inprof_text home_of(const inprof_profile *profile, uint32_t index) {
    const inp_function *function = inp_function_at(profile, index);
    inprof_text file = inp_string_at(profile, function->file);
    const char *slash = memrchr(file.data, '/', file.size);
    if (inp_origin_of(profile, index) == INP_ORIGIN_OWN)
        return (inprof_text){file.data, slash ? (size_t)(slash - file.data) : file.size};
    inprof_text name = inp_string_at(profile, function->name), word = {name.data, 0};
    while (word.size < name.size && !strchr(".#:", name.data[word.size]))
        word.size++;
    return word;
}

static void warn_missing(const inprof_option *option, const inprof_profile *input,
                         inprof_profile *into) {
    inp_table homes = {0};
    inp_buffer list = {0};
    for (inp_origin origin = INP_ORIGIN_OWN; origin < INP_ORIGIN_MARKER; origin++) {
        for (uint32_t i = 0; i < input->functions.count; i++) {
            inprof_text home =
                inp_origin_of(input, i) == origin ? home_of(input, i) : (inprof_text){0};
            if (home.size && inp_table_intern(&homes, home.data, home.size, NULL) == INP_NO_INDEX)
                into->failed = true;
        }
    }
    for (uint32_t i = 0; i < homes.count; i++)
        if (!inp_list_item(&list, 0, inp_table_key(&homes, i), homes.count - i)) break;
    into->failed |= list.failed;
    inp_profile_warn(into, "%s: no code is in the path or module '%.200s'; there are: %s",
                     option->name, option->value, list.size && !list.failed ? list.data : "none");
    inp_table_free(&homes);
    inp_buffer_free(&list);
}

void inp_filter_functions(const inp_filter *filter, const inprof_profile *input,
                          inprof_profile *into, bool *is_kept) {
    const inprof_option *end = filter->options + filter->option_count;
    bool has_only = false, any = false;
    for (const inprof_option *option = filter->options; option < end; option++) {
        if (strcmp(option->name, "only") != 0) continue;
        has_only = true;
        if (apply(option->value, true, input, is_kept))
            any = true;
        else
            warn_missing(option, input, into);
    }
    if (!has_only) memset(is_kept, true, input->functions.count);
    for (const inprof_option *option = filter->options; option < end; option++)
        if (strcmp(option->name, "hide") == 0 && !apply(option->value, false, input, is_kept))
            warn_missing(option, input, into);
    into->selection.by_code |= has_only;
    into->selection.matched_nothing |= has_only && !any;
}
