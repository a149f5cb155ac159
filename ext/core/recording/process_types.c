#include "recording/process_types.h"

#include "base/text.h"

/* The sections of a mode's own fill in these types, whether or not the map lists them. */
static inp_type_set implied_types(inp_mode_set modes) {
    return inp_types_of_modes(modes) & (INP_WALL_TYPES | INP_OBJECT_TYPES);
}

static bool read_list(const msgpack_object *array, inp_process_types *types) {
    const msgpack_object *names = inp_unpack_row(array, 1);
    if (!names || array->via.array.size > INP_MOST_LISTED_TYPES) return false;
    types->listed_count = array->via.array.size;
    for (uint32_t i = 0; i < types->listed_count; i++) {
        inprof_text name;
        if (!inp_unpack_text(&names[i], &name)) return false;
        inp_sample_type type = inp_type_find(inp_all_types(), name);
        types->listed[i] = (uint8_t)type;
        if (type < INP_TYPE_COUNT) types->set |= INP_TYPE_BIT(type);
    }
    return true;
}

/* The list calls the main count `samples`, whichever type that is. */
static void resolve_main_count(inp_process_types *types) {
    types->main_count = inp_type_set_main_count(types->set);
    if (!inp_type_set_has(types->set, INP_TYPE_SAMPLES)) return;
    types->set = (types->set & ~INP_TYPE_BIT(INP_TYPE_SAMPLES)) | INP_TYPE_BIT(types->main_count);
    for (uint32_t i = 0; i < types->listed_count; i++)
        if (types->listed[i] == INP_TYPE_SAMPLES) types->listed[i] = (uint8_t)types->main_count;
}

bool inp_process_types_read(const msgpack_object *map, inp_process_types *types) {
    *types = (inp_process_types){0};
    if (map->type != MSGPACK_OBJECT_MAP) return false;
    const msgpack_object *mode = inp_unpack_field(map, "mode");
    const msgpack_object *list = inp_unpack_field(map, "types");
    inprof_text name;
    if (!mode || !inp_unpack_text(mode, &name) || name.size == 0) return false;
    types->is_import = inp_text_is(name, INP_IMPORT_MODE);
    if (!inp_mode_set_parse(name, &types->modes) || types->modes == INP_EVERY_MODE)
        types->modes = 0;
    if (!inp_process_types_are_known(types)) return true;
    if (list ? !read_list(list, types) : types->modes != INP_MODE_BIT(INPROF_MODE_CPU))
        return false;
    if (!types->is_import)
        types->set = (types->set & inp_types_of_modes(types->modes)) | implied_types(types->modes) |
                     (types->set & INP_TYPE_BIT(INP_TYPE_SAMPLES));
    resolve_main_count(types);
    return types->set != 0;
}
