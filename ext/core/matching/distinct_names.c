#include "matching/distinct_names.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "matching/matcher.h"
#include "matching/matching.h"
#include "matching/paths.h"

/* A sampled function, and the row that it shares with its like in other releases. */
typedef struct namesake {
    uint32_t name, row, function, line;
    inprof_text file;
    uint32_t components; /* of the file, which tell it from the others */
} namesake;

static inprof_text last_components(inprof_text file, uint32_t components) {
    size_t at = file.size;
    while (at > 0 && (file.data[at - 1] != '/' || --components > 0))
        at--;
    return inp_text_from(file, at);
}

static uint32_t components_to_distinguish(inprof_text file, inprof_text other) {
    return inp_text_equal(file, other) ? 1 : inp_match_shared_components(&file, &other) + 1;
}

size_t inp_distinct_suffix_size_beside(inprof_text file, inprof_text other) {
    return last_components(file, components_to_distinguish(file, other)).size;
}

size_t inp_distinct_suffix_size(const inprof_profile *profile, uint32_t function) {
    const inp_function *own = inp_function_at(profile, function);
    size_t most = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const inp_function *other = inp_function_at(profile, i);
        if (other->name != own->name || i == function) continue;
        size_t size = inp_distinct_suffix_size_beside(inp_string_at(profile, own->file),
                                                      inp_string_at(profile, other->file));
        if (size > most) most = size;
    }
    return most;
}

static int compare_rows(const void *left, const void *right) {
    const namesake *a = left, *b = right;
    if (a->name != b->name) return inp_match_order(a->name, b->name);
    if (a->row != b->row) return inp_match_order(a->row, b->row);
    int order = inp_text_compare(b->file, a->file);
    return order ? order : inp_match_order(a->line, b->line);
}

/* Files that end alike come together. */
static int compare_files(const void *left, const void *right) {
    const namesake *a = left, *b = right;
    if (a->name != b->name) return inp_match_order(a->name, b->name);
    for (size_t i = a->file.size, j = b->file.size; i > 0 && j > 0;)
        if (a->file.data[--i] != b->file.data[--j]) return a->file.data[i] - b->file.data[j];
    return inp_match_order((int64_t)a->file.size, (int64_t)b->file.size);
}

/* Leaves in `list` one function of each row, and returns their number. */
static uint32_t list_rows(const inprof_profile *profile, const inp_matching *matching,
                          namesake *list) {
    bool *is_used = calloc(profile->nodes.count, sizeof *is_used);
    bool *is_listed = calloc(profile->functions.count, sizeof *is_listed);
    uint32_t all = 0, count = is_used && is_listed ? 0 : INP_NO_INDEX;
    for (uint32_t i = 0; !count && i < profile->sites.count; i++)
        is_used[inp_site_at(profile, i)->stack] = true;
    for (uint32_t i = profile->nodes.count - 1; !count && i > 0; i--) {
        const inp_node *node = inp_node_at(profile, i);
        is_used[node->caller] |= is_used[i];
        if (!is_used[i] || is_listed[node->function]) continue;
        is_listed[node->function] = true;
        const inp_function *own = inp_function_at(profile, node->function);
        list[all++] = (namesake){own->name,
                                 matching->row_of[INP_BEFORE][node->function],
                                 node->function,
                                 own->first_line,
                                 inp_string_at(profile, own->file),
                                 .components = 1};
    }
    qsort(list, all, sizeof *list, compare_rows);
    for (uint32_t i = 0; i < all; i++)
        if (!count || list[count - 1].row != list[i].row) list[count++] = list[i];
    free(is_used);
    free(is_listed);
    return count;
}

/* The file that shares the most with another is next to it, past those of the same path. */
static void count_components(namesake *list, uint32_t count) {
    qsort(list, count, sizeof *list, compare_files);
    for (uint32_t i = 1; i < count; i++)
        if (list[i - 1].name == list[i].name)
            list[i].components = compare_files(&list[i - 1], &list[i])
                                     ? components_to_distinguish(list[i].file, list[i - 1].file)
                                     : list[i - 1].components;
    for (uint32_t i = count; i-- > 1;) {
        if (list[i - 1].name != list[i].name) continue;
        uint32_t components = compare_files(&list[i - 1], &list[i])
                                  ? components_to_distinguish(list[i - 1].file, list[i].file)
                                  : list[i].components;
        if (components > list[i - 1].components) list[i - 1].components = components;
    }
}

static bool name_rows(inp_distinct_names *names, const namesake *list, uint32_t count,
                      uint32_t *text_of_row) {
    inp_buffer text = {0};
    bool good = true;
    for (const namesake *own = list; good && own < list + count; own++) {
        inprof_text name = inp_string_at(names->profile, own->name);
        bool is_shared = (own > list && own[-1].name == own->name) ||
                         (own + 1 < list + count && own[1].name == own->name);
        if (!is_shared || !own->file.size) continue;
        inprof_text file = last_components(own->file, own->components);
        inp_buffer_clear(&text);
        inp_buffer_append(&text, name.data, name.size);
        inp_buffer_printf(&text, " [");
        inp_buffer_append(&text, file.data, file.size);
        if (own->line) inp_buffer_printf(&text, ":%" PRIu32, own->line);
        inp_buffer_printf(&text, "]");
        text_of_row[own->row] = inp_table_intern(&names->texts, text.data, text.size, NULL) + 1;
        good = !text.failed && text_of_row[own->row];
    }
    inp_buffer_free(&text);
    return good;
}

bool inp_distinct_names_make(inp_distinct_names *names) {
    const inprof_profile *profile = names->profile;
    inp_matching matching = {0};
    namesake *list = calloc(profile->functions.count, sizeof *list);
    names->text_of = calloc(profile->functions.count, sizeof *names->text_of);
    bool good = list && names->text_of && inp_matching_make(&matching, profile, NULL);
    uint32_t *text_of_row = good ? calloc(matching.row_count + 1, sizeof *text_of_row) : NULL;
    uint32_t count = text_of_row ? list_rows(profile, &matching, list) : INP_NO_INDEX;
    good = count != INP_NO_INDEX;
    if (good) count_components(list, count);
    good = good && name_rows(names, list, count, text_of_row);
    for (uint32_t i = 0; good && i < profile->functions.count; i++)
        names->text_of[i] = text_of_row[matching.row_of[INP_BEFORE][i]];
    inp_matching_free(&matching);
    free(text_of_row);
    free(list);
    return good;
}

void inp_distinct_names_free(inp_distinct_names *names) {
    inp_table_free(&names->texts);
    free(names->text_of);
}

inprof_text inp_distinct_name(const inp_distinct_names *names, uint32_t function) {
    if (names->text_of[function]) return inp_table_key(&names->texts, names->text_of[function] - 1);
    return inp_string_at(names->profile, inp_function_at(names->profile, function)->name);
}
