#include "tree/child_env.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "files/linux/programs.h"
#include "tree/preload_protocol.h"

typedef struct variable {
    const char *name;
    char separator; /* This parts the entries of a list. It is 0 if the whole value is inprof's. */

    /* The fields below are set while the variable is changed. */
    char *original; /* This is NULL if the variable was not set. */
    char *entry;
    char *value;
} variable;

enum { CHILD_CONFIG, TREE, PYTHON_PATH, RUBY_PATH, RUBY_SHIMS, PRELOAD, VARIABLE_COUNT };

/* None of these can stop an interpreter, which passes over a directory that it cannot reach. */
static variable variables[] = {
    [CHILD_CONFIG] = {.name = INP_CHILD_CONFIG_VARIABLE},
    [TREE] = {.name = "_INPROF_TREE"},
    [PYTHON_PATH] = {.name = "PYTHONPATH", .separator = ':'},
    [RUBY_PATH] = {.name = "RUBYLIB", .separator = ':'},
    [RUBY_SHIMS] = {.name = INP_RUBY_SHIMS_VARIABLE},
    [PRELOAD] = {.name = INP_PRELOAD_VARIABLE},
};

static char shims[PATH_MAX];

void inprof_shims_set(const char *directory) {
    if (!realpath(directory, shims) || strchr(shims, ':')) *shims = '\0';
}

const char *inp_child_env_shims(void) {
    return shims;
}

bool inp_child_env_has_shims(void) {
    return *shims != '\0';
}

static const char *find_entry(const char *list, const char *entry, char separator) {
    size_t size = strlen(entry);
    for (const char *at = list; at && (at = strstr(at, entry)); at++)
        if ((at == list || at[-1] == separator) && (!at[size] || at[size] == separator)) return at;
    return NULL;
}

/* Returns the value without inprof's change. What the program has added meanwhile stays. */
static const char *without_change(const variable *self, const char *now, inp_buffer *rest) {
    if (!self->value) return now;
    if (!self->separator || (now && strcmp(now, self->value) == 0)) return self->original;
    const char *at = find_entry(now, self->entry, self->separator);
    if (!at) return now;
    const char *after = at + strlen(self->entry);
    bool is_made = inp_buffer_printf(rest, "%.*s%s", (int)(at - now) - (!*after && at > now), now,
                                     *after ? after + 1 : after);
    return is_made ? rest->data : now;
}

/* Notes in `self` how `entry` changes the value `base`, if it does. It takes over `entry`. */
static void plan_change(variable *self, const char *base, inp_buffer *entry) {
    inp_buffer value = {0};
    if (!entry->size || entry->failed ||
        (self->separator && find_entry(base, entry->data, self->separator)))
        value.failed = true;
    else if (self->separator && base && *base)
        inp_buffer_printf(&value, "%s%c%s", entry->data, self->separator, base);
    else
        inp_buffer_printf(&value, "%s", entry->data);
    if (value.failed || (base && !(self->original = strdup(base)))) {
        inp_buffer_free(&value);
        inp_buffer_free(entry);
        return;
    }
    self->entry = entry->data;
    self->value = value.data;
}

/* Puts `entry` in the place of the last change, by one call of `set` at most. */
static void update(variable *self, inp_buffer *entry, inprof_variable_setter *set, void *context) {
    inp_buffer rest = {0};
    const char *now = getenv(self->name), *base = without_change(self, now, &rest);
    variable next = {.name = self->name, .separator = self->separator};
    plan_change(&next, base, entry);
    const char *wanted = next.value ? next.value : base;
    if (wanted != now) set(self->name, wanted, context);
    inp_buffer_free(&rest);
    free(self->original);
    free(self->entry);
    free(self->value);
    *self = next;
}

void *inp_child_env_open_library(void) {
    inp_buffer path = {0};
    bool is_usable =
        inp_program_companion(INP_PRELOADED_LIBRARY, &path) && !strpbrk(path.data, ":;$");
    void *library = is_usable ? dlopen(path.data, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (library) inp_debug("preloading %s", path.data);
    inp_buffer_free(&path);
    return library;
}

/* Only RUBYOPT reaches a Ruby that has no RubyGems, or a RUBYLIB of its own. It would stop one
 * behind a set-uid wrapper, so the library's hooks add it for one exec, where the program is known.
 */
void inp_child_env_hook_execs(void) {
    static bool has_tried;
    const char *purpose = secure_getenv(INP_PRELOAD_VARIABLE);
    if (has_tried || !purpose || strcmp(purpose, INP_PRELOAD_FOR_RUBY) != 0) return;
    has_tried = true;
    if (dlsym(RTLD_DEFAULT, INP_REDIRECT_IMPORTS_NAME)) return; /* it is preloaded */
    void *library = inp_child_env_open_library();
    void *redirect = library ? dlsym(library, INP_REDIRECT_IMPORTS_NAME) : NULL;
    if (redirect) ((inp_redirect_imports *)redirect)(library);
    dlerror();
}

void inp_child_env_change(const inp_tree *tree, inp_parent parent, inprof_variable_setter *set,
                          void *context) {
    inp_buffer entries[VARIABLE_COUNT] = {0};
    if (tree) inp_child_config_write(tree, parent, &entries[CHILD_CONFIG]);
    if (tree)
        inp_buffer_printf(&entries[TREE], "%s",
                          tree->options.standby && !parent.pid ? INP_TREE_IS_STDERR
                                                               : inp_tree_file_path(tree).text);
    /* A process that has joined has the shims already, unless its parent meant it not to. */
    if (tree && tree->origin == INP_STARTED && *shims) {
        inp_buffer_printf(&entries[PYTHON_PATH], "%s/python", shims);
        inp_buffer_printf(&entries[RUBY_PATH], "%s/ruby", shims);
        /* `inprof run`, which is no host, decides for itself and for all that it starts. */
        if (parent.pid && (variables[PRELOAD].value || !getenv(INP_PRELOAD_VARIABLE))) {
            inp_buffer_printf(&entries[RUBY_SHIMS], "%s/ruby", shims);
            inp_buffer_printf(&entries[PRELOAD], INP_PRELOAD_FOR_RUBY);
        }
    }
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        update(&variables[i], &entries[i], set, context);
}

void inp_child_env_update(const inp_tree *tree, inp_parent parent, inprof_variable_setter *set,
                          void *context) {
    inp_child_env_change(tree, parent, set, context);
    if (tree) inp_child_env_hook_execs();
}
