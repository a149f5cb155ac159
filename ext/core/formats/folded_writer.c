/* Writes `root;...;leaf COUNT` for each distinct run of names. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/folded_syntax.h"
#include "formats/writers.h"
#include "matching/distinct_names.h"

/* A stack without its lines and files. */
typedef struct name_node {
    uint32_t caller;
    uint32_t name; /* in the profile's strings, or past those, in the texts of the distinct names */
} name_node;

static bool is_digit_or_point(char byte) {
    return (byte >= '0' && byte <= '9') || byte == '.';
}

/* The format has no escapes, so whatever a reader would act on is overwritten. */
static void disarm(char *name, size_t size) {
    inp_text_mask_controls(name, size);
    for (size_t i = 0; i < size; i++)
        if (name[i] == ';') name[i] = ':';
    /* These begin a comment for Perfetto, and JSON for the Firefox Profiler. */
    if (name[0] == '#' || name[0] == '{') name[0] = '_';
    /* flamegraph.pl takes a last " 12" for a second count, and a last "_[k]" for a kind. */
    size_t at = size;
    while (at > 0 && (is_digit_or_point(name[at - 1]) || name[at - 1] == ' '))
        if (name[--at] == ' ') name[at] = '_';
    if (size >= 4 && name[size - 4] == '_' && name[size - 3] == '[' &&
        strchr("kjiw", name[size - 2]) && name[size - 1] == ']')
        name[size - 4] = '-';
    /* A name such as `f (file:3)` would be read back as a line of a file that never ran. */
    char *colon = memrchr(name, ':', size);
    if (colon && inp_folded_frame((inprof_text){name, size}).line) *colon = '_';
}

static void append_name(inp_buffer *line, inprof_text name) {
    if (name.size == 0) name = inp_text_of("(unknown)");
    if (inp_buffer_append(line, name.data, name.size))
        disarm(line->data + line->size - name.size, name.size);
}

static uint32_t name_of(const inp_distinct_names *distinct, uint32_t function) {
    uint32_t text = distinct->text_of[function];
    return text ? distinct->profile->strings.count + text - 1
                : inp_function_at(distinct->profile, function)->name;
}

static inprof_text text_of(const inp_distinct_names *distinct, uint32_t name) {
    uint32_t strings = distinct->profile->strings.count;
    return name < strings ? inp_string_at(distinct->profile, name)
                          : inp_table_key(&distinct->texts, name - strings);
}

/* `merged` gets the name node of each of the profile's nodes. */
static bool merge_by_name(const inp_distinct_names *distinct, inp_table *names, uint32_t *merged) {
    const inprof_profile *profile = distinct->profile;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        const inp_node *node = inp_node_at(profile, i);
        name_node key = {.name = INP_NO_INDEX};
        if (i != INP_NODE_ROOT)
            key = (name_node){merged[node->caller], name_of(distinct, node->function)};
        merged[i] = inp_table_intern(names, &key, sizeof key, NULL);
        if (merged[i] == INP_NO_INDEX) return false;
    }
    return true;
}

static bool write_lines(const inp_distinct_names *distinct, const inp_table *names,
                        const int64_t *counts, inp_atomic_file *file) {
    const name_node *nodes = INP_ITEMS(names->keys, name_node);
    uint32_t *path = calloc(distinct->profile->deepest, sizeof *path);
    if (!path) return false;
    inp_buffer line = {0};
    for (uint32_t leaf = 0; leaf < names->count; leaf++) {
        if (counts[leaf] == 0) continue;
        size_t depth = 0;
        for (uint32_t at = leaf; at != INP_NODE_ROOT; at = nodes[at].caller)
            path[depth++] = nodes[at].name;
        inp_buffer_clear(&line);
        while (depth > 0) {
            append_name(&line, text_of(distinct, path[--depth]));
            inp_buffer_append(&line, depth ? ";" : " ", 1);
        }
        if (!inp_buffer_printf(&line, "%" PRId64 "\n", counts[leaf]) ||
            !inp_atomic_file_write(file, inp_buffer_text(&line)))
            break;
    }
    bool good = !line.failed;
    inp_buffer_free(&line);
    free(path);
    return good;
}

bool inp_write_folded(const inprof_profile *profile, inp_atomic_file *file) {
    inp_table names = {.key_size = sizeof(name_node)};
    uint32_t *merged = calloc(profile->nodes.count, sizeof *merged);
    int64_t *counts = NULL;
    inp_distinct_names distinct = {.profile = profile};
    if (merged && inp_distinct_names_make(&distinct) && merge_by_name(&distinct, &names, merged))
        counts = calloc(names.count + 1, sizeof *counts);
    bool good = counts != NULL;
    /* Outside CPU mode, samples weigh too differently for their number to mean much. */
    inp_sample_type type =
        inp_is_plain_cpu(profile) && inp_type_set_has(profile->types, INP_TYPE_SAMPLES)
            ? INP_TYPE_SAMPLES
            : inp_shown_sample_type(profile);
    for (uint32_t i = 0; good && i < profile->sites.count; i++) {
        if (!inp_site_shows(profile, i, inp_shown_sample_type(profile))) continue;
        int64_t *count = &counts[merged[inp_site_at(profile, i)->stack]];
        *count = inp_sum(*count, inp_total_at(profile, i)->of[type]);
    }
    good = good && write_lines(&distinct, &names, counts, file);
    inp_distinct_names_free(&distinct);
    inp_table_free(&names);
    free(merged);
    free(counts);
    return good;
}
