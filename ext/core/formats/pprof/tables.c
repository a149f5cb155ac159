#include "formats/pprof/tables.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/error.h"
#include "base/path_text.h"
#include "base/text.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/protobuf.h"

#define UNKNOWN_NAME "(unknown)"

static bool holds_message(uint64_t tag) {
    return tag < PROFILE_STRING || tag == PROFILE_PERIOD_TYPE;
}

static bool has_right_wire(const inp_field *field) {
    if (holds_message(field->tag) || field->tag == PROFILE_STRING)
        return field->wire == INP_WIRE_DELIMITED;
    return field->wire == INP_WIRE_VARINT || field->tag >= PROFILE_COMMENT;
}

static bool has_control_bytes(inprof_text text) {
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] < '\t' || text.data[i] == (char)(TYPE_UNIT << 3))
            return true;
    return false;
}

/* The format has no magic number, and a few letters can pass for a field. But text does not go on
 * to hold a sound message, or a table of strings, with the control bytes that those need. */
bool inp_pprof_begins(inprof_text head) {
    size_t strings = 0;
    for (inp_field field; inp_take_field(&head, &field) && has_right_wire(&field);) {
        if (holds_message(field.tag)) {
            if (!inp_read_numbers(field.bytes, NULL, 0)) return false;
            if (has_control_bytes(field.bytes)) return true;
        }
        if (field.tag != PROFILE_STRING) continue;
        if (strings == 0 && field.bytes.size) return false;
        strings += strings == 0 || field.bytes.size > 0;
        if (strings > 3) return true;
    }
    return false;
}

void inp_pprof_damage(inp_pprof *file, const char *place, const char *what) {
    inp_import_damage(file->import, "unpacked byte", (uint64_t)(place - file->message.data), what);
}

static bool add_entry(inp_pprof *file, inp_pprof_table *table, inprof_text bytes,
                      inprof_error *error) {
    if (INP_COUNT(table->entries, inp_pprof_entry) == INP_MOST_PPROF_ENTRIES)
        return inp_fail(error, INPROF_BAD_FILE,
                        "%s has a table of over %d entries, which is the limit", file->import->name,
                        INP_MOST_PPROF_ENTRIES);
    const inp_pprof_entry entry = {(uint32_t)(bytes.data - file->message.data),
                                   (uint32_t)bytes.size, .index = INP_NO_INDEX};
    return inp_buffer_append(&table->entries, &entry, sizeof entry) || inp_fail_memory(error);
}

/* Mappings, locations and functions all have their id in the same field. */
static bool add_with_id(inp_pprof *file, inp_pprof_table *table, inprof_text bytes,
                        inprof_error *error) {
    uint64_t numbers[LOCATION_ID + 1];
    bool added = false;
    table->ids.key_size = sizeof *numbers;
    if (inp_read_numbers(bytes, numbers, INP_LENGTH(numbers)) &&
        inp_table_intern(&table->ids, &numbers[LOCATION_ID], sizeof *numbers, &added) ==
            INP_NO_INDEX)
        return inp_fail_memory(error);
    if (added) return add_entry(file, table, bytes, error);
    inp_pprof_damage(file, bytes.data, "skipped an entry that is malformed, or repeats an id");
    return true;
}

static bool index_field(inp_pprof *file, const inp_field *field, inprof_error *error) {
    const char *name = file->import->name;
    switch (field->tag) {
    case PROFILE_SAMPLE_TYPE:
        if (file->type_count == INP_MOST_PPROF_TYPES)
            return inp_fail(error, INPROF_BAD_FILE,
                            "%s has over %d sample types, which is the limit", name,
                            INP_MOST_PPROF_TYPES);
        file->types[file->type_count++] = field->bytes;
        return true;
    case PROFILE_MAPPING:
        return add_with_id(file, &file->mappings, field->bytes, error);
    case PROFILE_LOCATION:
        return add_with_id(file, &file->locations, field->bytes, error);
    case PROFILE_FUNCTION:
        return add_with_id(file, &file->functions, field->bytes, error);
    case PROFILE_STRING:
        return add_entry(file, &file->strings, field->bytes, error);
    case PROFILE_TIME:
        if (file->time)
            return inp_fail(error, INPROF_BAD_FILE,
                            "%s is several pprof files joined, whose names cannot be told apart: "
                            "name each of them",
                            name);
        file->time = field->number;
        return true;
    case PROFILE_DURATION:
        file->duration = field->number;
        return true;
    case PROFILE_PERIOD_TYPE:
        file->period_type = field->bytes;
        return true;
    case PROFILE_PERIOD:
        file->period = field->number;
        return true;
    case PROFILE_DEFAULT_TYPE:
        file->default_type = field->number;
        return true;
    default:
        return true;
    }
}

bool inp_pprof_index(inp_pprof *file, inprof_error *error) {
    inprof_text rest = file->message, next = rest;
    for (inp_field field; inp_take_field(&next, &field) && has_right_wire(&field); rest = next)
        if (!index_field(file, &field, error)) return false;
    file->is_cut = rest.size > 0;
    file->message.size -= rest.size;
    if (file->is_cut) inp_pprof_damage(file, rest.data, "read up to there");
    return true;
}

void inp_pprof_free(inp_pprof *file) {
    inp_pprof_table *tables[] = {&file->strings, &file->mappings, &file->locations,
                                 &file->functions};
    for (size_t i = 0; i < INP_LENGTH(tables); i++) {
        inp_table_free(&tables[i]->ids);
        inp_buffer_free(&tables[i]->entries);
    }
    inp_buffer_free(&file->frames);
}

static inp_pprof_entry *entry_at(const inp_pprof_table *table, uint64_t index) {
    if (index >= INP_COUNT(table->entries, inp_pprof_entry)) return NULL;
    return INP_ITEMS(table->entries, inp_pprof_entry) + index;
}

static inp_pprof_entry *entry_with_id(const inp_pprof_table *table, uint64_t id) {
    /* Most writers count from 1. */
    if (id - 1 < table->ids.count && INP_ITEMS(table->ids.keys, uint64_t)[id - 1] == id)
        return entry_at(table, id - 1);
    return entry_at(table, inp_table_find(&table->ids, &id, sizeof id));
}

static inprof_text bytes_of(const inp_pprof *file, const inp_pprof_entry *entry) {
    return entry ? (inprof_text){file->message.data + entry->offset, entry->size} : inp_text_of("");
}

inprof_text inp_pprof_text(const inp_pprof *file, uint64_t number) {
    return bytes_of(file, number ? entry_at(&file->strings, number) : NULL);
}

uint32_t inp_pprof_string(inp_pprof *file, uint64_t number, const char *place) {
    if (number == 0) return 0;
    inp_pprof_entry *entry = entry_at(&file->strings, number);
    if (!entry) {
        inp_pprof_damage(file, place, "it refers to a string that is missing");
        return 0;
    }
    if (entry->index == INP_NO_INDEX)
        entry->index = inp_profile_string(file->import->profile, bytes_of(file, entry));
    return entry->index;
}

static uint32_t line_of(uint64_t number) {
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

static uint32_t function_named(inprof_profile *profile, const char *name) {
    const inp_function function = {.name = inp_profile_string(profile, inp_text_of(name))};
    return inp_profile_function(profile, function);
}

/* inprof's own files have their paths as text already. */
static uint32_t path_string(inp_pprof *file, uint64_t number, const char *place) {
    uint32_t repaired = inp_pprof_string(file, number, place);
    inprof_profile *profile = file->import->profile;
    inprof_text path = inp_pprof_text(file, number);
    if (path.size >= PATH_MAX || inp_text_is_valid(path)) return repaired;
    inp_buffer text = {0};
    profile->failed |= !inp_path_escape(&text, path);
    uint32_t escaped = inp_profile_string(profile, inp_buffer_text(&text));
    inp_buffer_free(&text);
    return escaped;
}

static void read_mapping(const inp_pprof *file, uint64_t id, uint64_t *numbers, size_t count) {
    inp_pprof_entry *entry = entry_with_id(&file->mappings, id);
    /* A mapping has a few numbers, and a longer one must not be walked for each location. */
    inp_read_numbers(bytes_of(file, entry && entry->size < 256 ? entry : NULL), numbers, count);
}

/* The module tells whose code a native frame is. The first mapping is the program's, to which the
 * frames of an interpreter are put down too, and those of others in brackets are not files. */
static uint32_t module_of(inp_pprof *file, inprof_text location) {
    uint64_t place[LOCATION_MAPPING + 1], mapping[MAPPING_BUILD_ID + 1];
    inp_read_numbers(location, place, INP_LENGTH(place));
    if (place[LOCATION_MAPPING] <= 1) return 0;
    read_mapping(file, place[LOCATION_MAPPING], mapping, INP_LENGTH(mapping));
    inprof_text path = inp_pprof_text(file, mapping[MAPPING_FILE]);
    if (path.size == 0 || *path.data == '[') return 0;
    inp_profile_module module = {.path = path_string(file, mapping[MAPPING_FILE], location.data)};
    module.build_id = inp_pprof_string(file, mapping[MAPPING_BUILD_ID], location.data);
    return inp_profile_add_module(file->import->profile, module);
}

static uint32_t function_with_id(inp_pprof *file, uint64_t id, const char *place,
                                 inprof_text location) {
    inprof_profile *profile = file->import->profile;
    inp_pprof_entry *entry = entry_with_id(&file->functions, id);
    if (!entry) {
        inp_pprof_damage(file, place, "it refers to a function that is missing");
        return function_named(profile, UNKNOWN_NAME);
    }
    if (entry->index != INP_NO_INDEX) return entry->index;
    uint64_t numbers[FUNCTION_START_LINE + 1];
    inprof_text bytes = bytes_of(file, entry);
    inp_read_numbers(bytes, numbers, INP_LENGTH(numbers));
    inp_function function = {.first_line = line_of(numbers[FUNCTION_START_LINE])};
    function.name = inp_pprof_string(file, numbers[FUNCTION_NAME], bytes.data);
    if (!function.name)
        function.name = inp_pprof_string(file, numbers[FUNCTION_SYSTEM_NAME], bytes.data);
    if (!function.name) function.name = inp_profile_string(profile, inp_text_of(UNKNOWN_NAME));
    function.file = path_string(file, numbers[FUNCTION_FILE], bytes.data);
    function.module = module_of(file, location);
    return entry->index = inp_profile_function(profile, function);
}

/* `libfoo.so+0x1234`, by the offset in the file, which is the same in every process. */
static uint32_t function_at_address(inp_pprof *file, inprof_text location) {
    enum { MOST_NAME = 255 };
    uint64_t place[LOCATION_ADDRESS + 1], mapping[MAPPING_FILE + 1];
    inp_read_numbers(location, place, INP_LENGTH(place));
    read_mapping(file, place[LOCATION_MAPPING], mapping, INP_LENGTH(mapping));
    inprof_text path = inp_pprof_text(file, mapping[MAPPING_FILE]);
    size_t size = 0;
    while (size < path.size && size < MOST_NAME && path.data[path.size - size - 1] != '/')
        size++;
    char name[MOST_NAME + sizeof "+0x0123456789abcdef"];
    uint64_t address = place[LOCATION_ADDRESS];
    if (size && address >= mapping[MAPPING_START])
        snprintf(name, sizeof name, "%.*s+0x%" PRIx64, (int)size, path.data + path.size - size,
                 address - mapping[MAPPING_START] + mapping[MAPPING_OFFSET]);
    else
        snprintf(name, sizeof name, "0x%" PRIx64, address);
    return function_named(file->import->profile, name);
}

static void add_frame(inp_pprof *file, inp_pprof_entry *location, inp_node frame) {
    if (inp_buffer_append(&file->frames, &frame, sizeof frame))
        location->frame_count++;
    else
        file->import->profile->failed = true;
}

static void resolve_location(inp_pprof *file, inp_pprof_entry *location) {
    location->index = (uint32_t)INP_COUNT(file->frames, inp_node);
    inprof_text rest = bytes_of(file, location);
    for (inp_field field;
         location->frame_count <= INP_PROFILE_MOST_FRAMES && inp_take_field(&rest, &field);) {
        if (field.tag != LOCATION_LINE) continue;
        uint64_t numbers[LINE_NUMBER + 1];
        inp_read_numbers(field.bytes, numbers, INP_LENGTH(numbers));
        uint32_t function = function_with_id(file, numbers[LINE_FUNCTION], field.bytes.data,
                                             bytes_of(file, location));
        add_frame(file, location, (inp_node){0, function, line_of(numbers[LINE_NUMBER])});
    }
    if (location->frame_count == 0)
        add_frame(file, location,
                  (inp_node){.function = function_at_address(file, bytes_of(file, location))});
}

uint32_t inp_pprof_push(inp_pprof *file, uint32_t caller, uint64_t location, const char *place,
                        size_t *depth) {
    inprof_profile *profile = file->import->profile;
    inp_pprof_entry *entry = entry_with_id(&file->locations, location);
    if (entry && entry->index == INP_NO_INDEX) resolve_location(file, entry);
    *depth += entry ? entry->frame_count : 1;
    if (*depth > INP_PROFILE_MOST_FRAMES) return caller;
    if (!entry) {
        inp_pprof_damage(file, place, "it refers to a location that is missing");
        return inp_profile_node(
            profile, (inp_node){caller, .function = function_named(profile, UNKNOWN_NAME)});
    }
    /* Inlined callees come first. */
    for (uint32_t i = entry->frame_count; i > 0; i--) {
        inp_node node = INP_ITEMS(file->frames, inp_node)[entry->index + i - 1];
        node.caller = caller;
        caller = inp_profile_node(profile, node);
    }
    return caller;
}
