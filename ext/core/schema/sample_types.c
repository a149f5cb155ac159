#include "schema/sample_types.h"

#include "base/text.h"

inp_type_set inp_all_types(void) {
    inp_type_set types = 0;
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        if (inp_type_infos[type].name) types |= INP_TYPE_BIT(type);
    return types;
}

inp_type_set inp_types_of_modes(inp_mode_set modes) {
    inp_type_set all = inp_all_types(), types = 0;
    INP_EACH_TYPE (all, type)
        types |= inp_mode_set_has(modes, inp_type_infos[type].mode) ? INP_TYPE_BIT(type) : 0;
    return types;
}

inp_mode_set inp_type_set_modes(inp_type_set types) {
    inp_mode_set modes = 0;
    INP_EACH_TYPE (types, type)
        modes |= inp_mode_set_of(inp_type_infos[type].mode);
    return modes;
}

inp_type_set inp_type_set_snapshots(inp_type_set types) {
    inp_type_set snapshots = 0;
    INP_EACH_TYPE (types, type)
        snapshots |= inp_type_infos[type].is_snapshot ? INP_TYPE_BIT(type) : 0;
    return snapshots;
}

inp_type_set inp_type_set_counted_by(inp_type_set types, inp_sample_type count) {
    inp_type_set counted = 0;
    INP_EACH_TYPE (types, type)
        counted |= inp_counter_of(type) == count ? INP_TYPE_BIT(type) : 0;
    return counted;
}

inp_sample_type inp_type_set_main(inp_type_set types) {
    inp_sample_type main = types ? (inp_sample_type)__builtin_ctz(types) : INP_TYPE_SAMPLES;
    INP_EACH_TYPE (types, type)
        main = inp_type_infos[type].priority > inp_type_infos[main].priority ? type : main;
    return main;
}

inp_sample_type inp_type_set_main_count(inp_type_set types) {
    inp_sample_type count = inp_counter_of(inp_type_set_main(types));
    return inp_type_infos[count].is_counter ? count : INP_TYPE_SAMPLES;
}

/* Returns the types of a set that measure something, with those that count their samples. */
static inp_type_set measured(inp_type_set types) {
    inp_type_set found = 0;
    INP_EACH_TYPE (types, type) {
        if (!inp_type_infos[type].is_counter)
            found |= INP_TYPE_BIT(type) | INP_TYPE_BIT(inp_counter_of(type));
    }
    return found & types;
}

/* Counts alone are worth adding only for a profile that has nothing else, as folded text has. */
inp_type_set inp_type_set_shared(inp_type_set a, inp_type_set b) {
    return measured(a) && measured(b) ? measured(a & b) : a & b;
}

const char *inp_type_name(inp_type_set types, inp_sample_type type) {
    return inp_type_infos[type == inp_type_set_main_count(types) ? INP_TYPE_SAMPLES : type].name;
}

inp_sample_type inp_type_find(inp_type_set types, inprof_text name) {
    INP_EACH_TYPE (types, type) {
        if (inp_text_is(name, inp_type_name(types, type)) ||
            inp_text_is(name, inp_type_infos[type].name))
            return type;
    }
    return INP_TYPE_COUNT;
}
