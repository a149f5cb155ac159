#include "native/locations.h"

#include "native/jit_object.h"
#include "os/capture/system.h"
#include "os/mapping.h"

/* Returns the function that contains `pc`, or if none is known, a function of that one byte. */
static inp_code code_at(inp_module *module, uintptr_t pc) {
    inp_code code =
        module->path ? inp_module_code_at(module, pc) : inp_jit_object_code_at(module, pc);
    return pc < code.end ? code : (inp_code){pc, .end = pc + 1};
}

static uint32_t number(inp_locations *locations, inp_module *module, uintptr_t pc) {
    const uintptr_t key[] = {(uintptr_t)module, pc};
    locations->keys.key_size = sizeof key;
    uint32_t index = inp_table_find(&locations->keys, key, sizeof key);
    if (index != INP_NO_INDEX) return index + INP_FIRST_LOCATION;
    inp_location location = {module, pc, .published_name = (uint32_t)pc};
    if (module) location.code = code_at(module, pc);
    /* Its tables may have been unloaded, and be there again another time. */
    if (module && module->was_unloaded && !location.code.frame_entry) return INP_NO_LOCATION;
    if (inp_buffer_append(&locations->list, &location, sizeof location))
        index = inp_table_intern(&locations->keys, key, sizeof key, NULL);
    locations->list.size = locations->keys.count * sizeof location;
    return index == INP_NO_INDEX ? INP_NO_LOCATION : index + INP_FIRST_LOCATION;
}

static bool is_in_anonymous_code(const inp_locations *locations, uintptr_t pc) {
    for (size_t i = 0; i < INP_COUNT(locations->anonymous_code, inprof_range); i++)
        if (inp_range_holds(INP_ITEMS(locations->anonymous_code, inprof_range)[i], pc)) return true;
    return false;
}

static bool is_anonymous_code(inp_locations *locations, uintptr_t pc) {
    enum { SCAN_COST_FACTOR = 50 };
    if (is_in_anonymous_code(locations, pc)) return true;
    uint64_t now = inp_monotonic_time(), cpu = inp_thread_cpu(0);
    if (now < locations->next_mapping_scan) return false;
    inp_buffer_clear(&locations->anonymous_code);
    inp_mapping_list_anonymous_code(&locations->anonymous_code);
    locations->next_mapping_scan = now + (inp_thread_cpu(0) - cpu) * SCAN_COST_FACTOR;
    return is_in_anonymous_code(locations, pc);
}

/* An unload changes no count that a sample carries, and a JIT may fill the hole. */
static bool was_replaced(inp_locations *locations, inp_module *module, uintptr_t pc,
                         inp_load_generation generation) {
    if (generation.least != locations->files.loads ||
        module->found_in_pass == locations->files.passes)
        return false;
    if (!inp_module_is_still_loaded(module)) return is_anonymous_code(locations, pc);
    module->found_in_pass = locations->files.passes;
    return false;
}

uint32_t inp_location_for(inp_locations *locations, uintptr_t pc, inp_load_generation generation,
                          bool is_code) {
    inp_module *module = inp_loaded_file_at(&locations->files, pc, generation);
    if (!module || was_replaced(locations, module, pc, generation))
        module = inp_jit_object_at(&locations->jit, pc);
    if (!module && !locations->has_updated_jit) {
        locations->has_updated_jit = true;
        inp_jit_registry_update(&locations->jit, &locations->files);
        inp_perf_map_update(&locations->perf_map);
        module = inp_jit_object_at(&locations->jit, pc);
    }
    if (module) return number(locations, module, pc);
    uint32_t name = inp_perf_map_name_at(&locations->perf_map, pc);
    if (name != INP_NO_INDEX) return number(locations, NULL, name);
    bool knows_all_files = generation.least == locations->files.loads;
    return (is_code && knows_all_files) || is_anonymous_code(locations, pc) ? INP_LOCATION_JIT
                                                                            : INP_NO_LOCATION;
}

const inp_location *inp_location_at(const inp_locations *locations, uint32_t number) {
    static const inp_location nothing;
    return number < INP_FIRST_LOCATION
               ? &nothing
               : INP_ITEMS(locations->list, inp_location) + number - INP_FIRST_LOCATION;
}

uint32_t inp_location_keep_rule(inp_locations *locations, uint32_t number, inprof_text rule) {
    uint32_t index = inp_table_intern(&locations->rules, rule.data, rule.size, NULL);
    inp_location *location = INP_ITEMS(locations->list, inp_location) + number - INP_FIRST_LOCATION;
    return location->rule = index == INP_NO_INDEX ? 0 : index + 1;
}

void inp_locations_shrink(inp_locations *locations) {
    const inp_buffer *lists[] = {&locations->files.modules, &locations->jit.modules};
    for (size_t which = 0; which < INP_LENGTH(lists); which++)
        for (size_t i = 0; i < INP_COUNT(*lists[which], inp_module *); i++)
            inp_module_shrink(INP_ITEMS(*lists[which], inp_module *)[i]);
    inp_table_free(&locations->keys);
    inp_table_free(&locations->rules);
    inp_buffer_free(&locations->list);
    inp_perf_map_free(&locations->perf_map);
}
