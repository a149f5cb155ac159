#include "native/loaded_files.h"

#include <stdlib.h>

#include "capture/stack_copy.h"
#include "native/loader.h"

enum {
    MOST_MODULES = 16384,
    PASSES_TO_REMEMBER = 3,
    /* A file that was in place at this many scans, and missing at none, is not the one that some
     * thread keeps loading. */
    SURVIVALS_FOR_TRUST = 16
};

/* This is the range of load counts over which a file was loaded at its address. */
typedef struct load_interval {
    inp_module *module;
    uint64_t from, until; /* counts of loads */
    uintptr_t reach;      /* the highest end of this one's code and of those before it */
    unsigned ended_in;    /* This is the pass in which it ended, plus one, or 0 while it lasts. */
} load_interval;

static inp_module *module_for(inp_loaded_files *files, const inp_module *seen) {
    inp_buffer key = {0};
    inp_buffer_append(&key, &seen->bias, sizeof seen->bias);
    inp_buffer_append(&key, seen->signature, seen->signature_size);
    inp_buffer_printf(&key, "%s", seen->path);
    uint32_t index = key.failed ? INP_NO_INDEX : inp_table_find(&files->keys, key.data, key.size);
    if (index == INP_NO_INDEX && !key.failed && files->keys.count < MOST_MODULES) {
        inp_module *module = inp_loader_complete(seen, files->runtime_addresses);
        if (module &&
            inp_buffer_append(&files->modules, (const void *)&module, sizeof(inp_module *)))
            index = inp_table_intern(&files->keys, key.data, key.size, NULL);
        if (index == INP_NO_INDEX && module) free(module->path);
        if (index == INP_NO_INDEX) free(module);
        files->modules.size = files->keys.count * sizeof(inp_module *);
    }
    inp_buffer_free(&key);
    return index == INP_NO_INDEX ? NULL : INP_ITEMS(files->modules, inp_module *)[index];
}

/* Returns how many of the first `count` intervals have code that begins at or below the address. */
static size_t count_below(const inp_loaded_files *files, size_t count, uintptr_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (INP_ITEMS(files->intervals, load_interval)[middle].module->code.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static load_interval *open_interval_of(const inp_loaded_files *files, size_t count,
                                       const inp_module *module) {
    for (size_t i = count_below(files, count, module->code.start); i-- > 0;) {
        load_interval *each = INP_ITEMS(files->intervals, load_interval) + i;
        if (each->module->code.start != module->code.start) break;
        if (each->module == module && !each->ended_in) return each;
    }
    return NULL;
}

static bool is_trusted(const inp_loaded_files *files, inp_module *module) {
    return inp_range_holds(module->code, files->pinned) ||
           (!module->was_unloaded && ++module->survivals > SURVIVALS_FOR_TRUST);
}

/* The list is in order of loading, so only its last few can be new, and none before an old one. */
static void take_list(inp_loaded_files *files, const inp_file_list *list) {
    size_t count = INP_COUNT(list->files, inp_module),
           known = INP_COUNT(files->intervals, load_interval);
    bool none_unloaded = list->unloads == files->unloads, is_old = none_unloaded;
    for (size_t later = 0; later < count; later++) {
        inp_module *module =
            module_for(files, INP_ITEMS(list->files, inp_module) + count - 1 - later);
        if (!module) continue;
        load_interval *current = open_interval_of(files, known, module);
        is_old =
            is_old || later >= list->loads - files->loads || (current && is_trusted(files, module));
        if (current && is_old) {
            current->until = list->loads;
            continue;
        }
        if (current) current->ended_in = files->passes + 1;
        uint64_t from = none_unloaded || files->loads == 0 ? files->loads + 1 : list->loads - later;
        inp_buffer_append(&files->intervals, &(load_interval){module, from, .until = list->loads},
                          sizeof(load_interval));
    }
    files->intervals.failed = false;
}

static int compare_intervals(const void *left, const void *right) {
    uintptr_t a = ((const load_interval *)left)->module->code.start,
              b = ((const load_interval *)right)->module->code.start;
    return (a > b) - (a < b);
}

static void prune_intervals(inp_loaded_files *files) {
    load_interval *intervals = INP_ITEMS(files->intervals, load_interval);
    size_t kept = 0;
    for (size_t i = 0; i < INP_COUNT(files->intervals, load_interval); i++) {
        if (!intervals[i].ended_in && intervals[i].until != files->loads) {
            intervals[i].ended_in = files->passes + 1;
            intervals[i].module->was_unloaded = true;
        }
        if (!intervals[i].ended_in || files->passes < intervals[i].ended_in + PASSES_TO_REMEMBER)
            intervals[kept++] = intervals[i];
    }
    files->intervals.size = kept * sizeof *intervals;
    if (kept) qsort(intervals, kept, sizeof *intervals, compare_intervals);
    uintptr_t reach = 0;
    for (size_t i = 0; i < kept; i++) {
        if (intervals[i].module->code.end > reach) reach = intervals[i].module->code.end;
        intervals[i].reach = reach;
    }
}

static void publish_code_ranges(const inp_loaded_files *files) {
    size_t count = 0;
    inp_file_code.count = 0;
    for (size_t i = 0; i < INP_COUNT(files->intervals, load_interval) && count < INP_MOST_FILES;
         i++) {
        const load_interval *each = INP_ITEMS(files->intervals, load_interval) + i;
        if (each->ended_in) continue;
        inp_file_code.starts[count] = each->module->code.start;
        inp_file_code.ends[count++] = each->module->code.end;
    }
    inp_file_code.count = count;
}

void inp_loaded_files_update(inp_loaded_files *files) {
    const volatile uint64_t *counter = inp_load_counter;
    if (counter && *counter == files->loads) return;
    inp_file_list list;
    if (inp_loader_list(files->loads, &list)) {
        take_list(files, &list);
        files->loads = list.loads;
        files->unloads = list.unloads;
        prune_intervals(files);
        publish_code_ranges(files);
    }
    inp_file_list_free(&list);
}

void inp_loaded_files_begin_pass(inp_loaded_files *files) {
    uint64_t loads = files->pass_generation.most, unloads = files->unloads;
    files->passes++;
    inp_loaded_files_update(files);
    files->pass_generation = (inp_load_generation){
        loads && files->unloads != unloads ? loads : files->loads, files->loads};
}

inp_module *inp_loaded_file_at(const inp_loaded_files *files, uintptr_t address,
                               inp_load_generation generation) {
    for (size_t i = count_below(files, INP_COUNT(files->intervals, load_interval), address);
         i-- > 0;) {
        const load_interval *each = INP_ITEMS(files->intervals, load_interval) + i;
        if (each->reach <= address) break;
        if (address < each->module->code.end && each->from <= generation.least &&
            generation.most <= each->until)
            return each->module;
    }
    return NULL;
}
