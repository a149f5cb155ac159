#include "native/locations.h"

#include "os/capture/system.h"
#include "os/mapping.h"

static uint32_t number(inp_places *places, inp_module *module, uintptr_t pc) {
    const uintptr_t key[] = {(uintptr_t)module, pc};
    places->keys.key_size = sizeof key;
    uint32_t index = inp_table_find(&places->keys, key, sizeof key);
    if (index != INP_NO_INDEX) return index + INP_FIRST_PLACE;
    inp_place place = {module, pc, .published_name = (uint32_t)pc};
    if (module) place.code = inp_module_code_at(module, pc);
    /* Its tables may have been unloaded, and be there again another time. */
    if (module && module->was_unloaded && !place.code.frame_entry) return INP_NOWHERE;
    if (inp_buffer_append(&places->list, &place, sizeof place))
        index = inp_table_intern(&places->keys, key, sizeof key, NULL);
    places->list.size = places->keys.count * sizeof place;
    return index == INP_NO_INDEX ? INP_NOWHERE : index + INP_FIRST_PLACE;
}

static bool is_in_anonymous_code(const inp_places *places, uintptr_t pc) {
    for (size_t i = 0; i < INP_COUNT(places->anonymous_code, inprof_range); i++)
        if (inp_range_holds(INP_ITEMS(places->anonymous_code, inprof_range)[i], pc)) return true;
    return false;
}

static bool is_anonymous_code(inp_places *places, uintptr_t pc) {
    enum { CHORE_SHARE = 50 };
    if (is_in_anonymous_code(places, pc)) return true;
    uint64_t now = inp_monotonic_time(), cpu = inp_thread_cpu(0);
    if (now < places->next_look_at_mappings) return false;
    inp_buffer_clear(&places->anonymous_code);
    inp_mapping_list_anonymous_code(&places->anonymous_code);
    places->next_look_at_mappings = now + (inp_thread_cpu(0) - cpu) * CHORE_SHARE;
    return is_in_anonymous_code(places, pc);
}

/* An unload changes no count that a sample carries, and a JIT may fill the hole. */
static bool has_made_way(inp_places *places, inp_module *module, uintptr_t pc,
                         inp_load_generation era) {
    if (era.least != places->files.loads || module->found_in_pass == places->files.passes)
        return false;
    if (!inp_module_is_still_loaded(module)) return is_anonymous_code(places, pc);
    module->found_in_pass = places->files.passes;
    return false;
}

uint32_t inp_place_for(inp_places *places, uintptr_t pc, inp_load_generation era, bool is_code) {
    inp_module *module = inp_loaded_file_at(&places->files, pc, era);
    if (!module || has_made_way(places, module, pc, era))
        module = inp_jit_object_at(&places->jit, pc);
    if (!module && !places->has_looked_for_jit) {
        places->has_looked_for_jit = true;
        inp_jit_registry_update(&places->jit, &places->files);
        inp_perf_map_update(&places->perf_map);
        module = inp_jit_object_at(&places->jit, pc);
    }
    if (module) return number(places, module, pc);
    uint32_t name = inp_perf_map_name_at(&places->perf_map, pc);
    if (name != INP_NO_INDEX) return number(places, NULL, name);
    bool knows_all_files = era.least == places->files.loads;
    return (is_code && knows_all_files) || is_anonymous_code(places, pc) ? INP_PLACE_JIT
                                                                         : INP_NOWHERE;
}

const inp_place *inp_place_at(const inp_places *places, uint32_t number) {
    static const inp_place nothing;
    return number < INP_FIRST_PLACE ? &nothing
                                    : INP_ITEMS(places->list, inp_place) + number - INP_FIRST_PLACE;
}

uint32_t inp_place_keep_rule(inp_places *places, uint32_t number, inprof_text rule) {
    uint32_t index = inp_table_intern(&places->rules, rule.data, rule.size, NULL);
    inp_place *place = INP_ITEMS(places->list, inp_place) + number - INP_FIRST_PLACE;
    return place->rule = index == INP_NO_INDEX ? 0 : index + 1;
}

void inp_places_shrink(inp_places *places) {
    const inp_buffer *lists[] = {&places->files.modules, &places->jit.modules};
    for (size_t which = 0; which < INP_LENGTH(lists); which++)
        for (size_t i = 0; i < INP_COUNT(*lists[which], inp_module *); i++)
            inp_module_shrink(INP_ITEMS(*lists[which], inp_module *)[i]);
    inp_table_free(&places->keys);
    inp_table_free(&places->rules);
    inp_buffer_free(&places->list);
    inp_perf_map_free(&places->perf_map);
}
