/* Writes a profile's totals as the `Profile` message of pprof's profile.proto. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "format/pprof_fields.h"
#include "format/profile_writers.h"
#include "format/protobuf.h"
#include "profile/labels.h"

/* Those of the modules follow. Processes load a module at different addresses, so each gets a
 * stretch of its own here. */
enum { PROGRAM_MAPPING = 1, MODULE_ADDRESS_BITS = 32 };

typedef struct location {
    uint32_t function;
    uint32_t line;
} location;

/* Strings, locations and functions are numbered as they are used, so nothing unused is written. */
typedef struct pprof {
    const inprof_profile *profile;
    inp_output_file *file;
    inp_table strings, locations, functions, modules;
    uint32_t *node_locations;       /* 0 until known */
    inp_buffer top, message, inner; /* the three levels of nesting */
    bool failed;
    bool write_failed;
} pprof;

static void put_varint(inp_buffer *out, uint64_t value) {
    unsigned char bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (unsigned char)(value | 0x80);
    bytes[size++] = (unsigned char)value;
    inp_buffer_append(out, bytes, size);
}

static void put_number(inp_buffer *out, unsigned field, uint64_t value) {
    if (value == 0) return;
    put_varint(out, field << 3 | INP_WIRE_VARINT);
    put_varint(out, value);
}

static void put_bytes(inp_buffer *out, unsigned field, inprof_text bytes) {
    put_varint(out, field << 3 | INP_WIRE_DELIMITED);
    put_varint(out, bytes.size);
    inp_buffer_append(out, bytes.data, bytes.size);
}

/* Moves `part` into `out`. */
static void put_part(inp_buffer *out, unsigned field, inp_buffer *part) {
    if (part->failed) out->failed = true;
    put_bytes(out, field, inp_buffer_text(part));
    inp_buffer_clear(part);
}

static void flush(pprof *out) {
    out->failed |= out->top.failed;
    out->write_failed = !inp_output_file_write(out->file, inp_buffer_text(&out->top));
    inp_buffer_clear(&out->top);
}

static void end_message(pprof *out, unsigned field) {
    put_part(&out->top, field, &out->message);
    flush(out);
}

static uint32_t index_in(pprof *out, inp_table *table, const void *key, size_t size) {
    uint32_t index = inp_table_intern(table, key, size, NULL);
    if (index == INP_NO_INDEX) out->failed = true;
    return index;
}

static void put_string(pprof *out, inp_buffer *message, unsigned field, inprof_text text) {
    put_number(message, field, index_in(out, &out->strings, text.data, text.size));
}

static void write_type(pprof *out, unsigned field, inp_column column) {
    put_string(out, &out->message, TYPE_NAME, inp_text_of(inp_column_types[column].name));
    put_string(out, &out->message, TYPE_UNIT, inp_text_of(inp_column_types[column].unit));
    end_message(out, field);
}

static uint32_t location_id(pprof *out, uint32_t stack) {
    if (!out->node_locations[stack]) {
        const inp_node *node = inp_node_at(out->profile, stack);
        const location key = {node->function, node->line};
        out->node_locations[stack] = index_in(out, &out->locations, &key, sizeof key) + 1;
    }
    return out->node_locations[stack];
}

static void write_sample(pprof *out, uint32_t site) {
    const inprof_profile *profile = out->profile;
    for (uint32_t stack = inp_site_at(profile, site)->stack; stack != INP_NODE_ROOT;
         stack = inp_node_at(profile, stack)->caller)
        put_varint(&out->inner, location_id(out, stack));
    put_part(&out->message, SAMPLE_LOCATIONS, &out->inner);
    for (inp_column i = 0; i < INP_COLUMN_COUNT; i++)
        if (inp_columns_have(profile->columns, i))
            put_varint(&out->inner, (uint64_t)inp_total_at(profile, site)->of[i]);
    put_part(&out->message, SAMPLE_VALUES, &out->inner);
    inp_labels labels = inp_labels_of(profile, site);
    for (inprof_tag label; inp_labels_next(&labels, &label);) {
        /* pprof gives such keys a meaning of its own. */
        if (label.key.size >= strlen("pprof::") &&
            memcmp(label.key.data, "pprof::", strlen("pprof::")) == 0)
            continue;
        put_string(out, &out->inner, LABEL_KEY, label.key);
        put_string(out, &out->inner, LABEL_TEXT, label.value);
        put_part(&out->message, SAMPLE_LABEL, &out->inner);
    }
    end_message(out, PROFILE_SAMPLE);
}

/* Unless a mapping claims to be symbolised, pprof looks for its binary and warns. */
static void end_mapping(pprof *out) {
    put_number(&out->message, MAPPING_HAS_NAMES, true);
    put_number(&out->message, MAPPING_HAS_FILES, true);
    put_number(&out->message, MAPPING_HAS_LINES, true);
    end_message(out, PROFILE_MAPPING);
}

static void write_module(pprof *out, uint32_t index) {
    const inp_profile_module *module =
        inp_module_at(out->profile, INP_ITEMS(out->modules.keys, uint32_t)[index]);
    put_number(&out->message, MAPPING_ID, PROGRAM_MAPPING + 1 + index);
    put_number(&out->message, MAPPING_START, (uint64_t)(index + 1) << MODULE_ADDRESS_BITS);
    put_number(&out->message, MAPPING_LIMIT, ((uint64_t)(index + 2) << MODULE_ADDRESS_BITS) - 1);
    put_string(out, &out->message, MAPPING_FILE, inp_string_at(out->profile, module->path));
    put_string(out, &out->message, MAPPING_BUILD_ID, inp_string_at(out->profile, module->build_id));
    end_mapping(out);
}

static void write_mapping(pprof *out) {
    const inprof_profile *profile = out->profile;
    inprof_text program = {0};
    for (uint32_t i = 0; i < profile->process_ids.count && !program.size; i++) {
        size_t count;
        const uint32_t *command =
            inp_command_at(profile, inp_process_at(profile, i)->command, &count);
        if (count) program = inp_string_at(profile, command[0]);
    }
    put_number(&out->message, MAPPING_ID, PROGRAM_MAPPING);
    put_string(out, &out->message, MAPPING_FILE, program.size ? program : inp_text_of("(unknown)"));
    end_mapping(out);
}

static void write_location(pprof *out, uint32_t index) {
    const location *place = INP_ITEMS(out->locations.keys, location) + index;
    put_number(&out->message, LOCATION_ID, index + 1);
    const inp_function *function = inp_function_at(out->profile, place->function);
    uint64_t module = function->module
                          ? index_in(out, &out->modules, &function->module, sizeof(uint32_t)) + 1U
                          : 0;
    put_number(&out->message, LOCATION_MAPPING, PROGRAM_MAPPING + module);
    if (function->address)
        put_number(&out->message, LOCATION_ADDRESS,
                   module << MODULE_ADDRESS_BITS | function->address);
    put_number(&out->inner, LINE_FUNCTION,
               index_in(out, &out->functions, &place->function, sizeof place->function) + 1);
    put_number(&out->inner, LINE_NUMBER, place->line);
    put_part(&out->message, LOCATION_LINE, &out->inner);
    end_message(out, PROFILE_LOCATION);
}

/* With a system_name, pprof would take `<module>` for a C++ template and cut it away. */
static void write_function(pprof *out, uint32_t index) {
    const inp_function *function =
        inp_function_at(out->profile, INP_ITEMS(out->functions.keys, uint32_t)[index]);
    put_number(&out->message, FUNCTION_ID, index + 1);
    put_string(out, &out->message, FUNCTION_NAME, inp_string_at(out->profile, function->name));
    put_string(out, &out->message, FUNCTION_FILE, inp_string_at(out->profile, function->file));
    put_number(&out->message, FUNCTION_START_LINE, function->first_line);
    end_message(out, PROFILE_FUNCTION);
}

/* pprof prints comments as they are. */
static void end_comment(pprof *out) {
    out->failed |= out->inner.failed;
    inp_text_mask_controls(out->inner.data, out->inner.size);
    if (out->inner.size) put_string(out, &out->top, PROFILE_COMMENT, inp_buffer_text(&out->inner));
    inp_buffer_clear(&out->inner);
}

/* In nanoseconds. 0 if the profile measures no time, or a part of it was sampled at no known rate.
 */
static uint64_t period_of(const inprof_profile *profile) {
    inp_column column = inp_columns_main(profile->columns);
    if (column != INP_COLUMN_CPU && column != INP_COLUMN_WALL) return 0;
    for (uint32_t i = 0; i < profile->process_ids.count; i++) {
        const inp_process *process = inp_process_at(profile, i);
        if (process->counted && !process->rate) return 0;
    }
    return profile->stats.requested_rate ? 1000000000 / profile->stats.requested_rate : 0;
}

static void write_summary(pprof *out) {
    const inp_stats *stats = &out->profile->stats;
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++)
        if (inp_stats_lost(stats, cause))
            inp_buffer_printf(&out->inner, "%s %s %" PRIu64,
                              out->inner.size ? "," : "Samples lost:", inp_cause_names[cause],
                              inp_stats_lost(stats, cause));
    end_comment(out);
    if (stats->error) inp_buffer_printf(&out->inner, "Sampling ended early: %s", stats->error);
    end_comment(out);
    if (stats->caveat) inp_buffer_printf(&out->inner, "Caveat: %s", stats->caveat);
    end_comment(out);
    /* Without this, pprof shows the last type. */
    if (!inp_is_plain_cpu(out->profile))
        put_string(out, &out->top, PROFILE_DEFAULT_TYPE,
                   inp_text_of(inp_shown_type(out->profile)->name));
    put_number(&out->top, PROFILE_TIME, (uint64_t)out->profile->start * 1000);
    int64_t covered = inp_profile_time_covered(out->profile, 0, INT64_MAX, false);
    out->failed |= covered < 0;
    put_number(&out->top, PROFILE_DURATION, (uint64_t)covered * 1000);
    put_number(&out->top, PROFILE_PERIOD, period_of(out->profile));
    write_type(out, PROFILE_PERIOD_TYPE, inp_columns_main(out->profile->columns));
}

static void write_profile(pprof *out) {
    index_in(out, &out->strings, "", 0);
    for (inp_column column = 0; column < INP_COLUMN_COUNT; column++)
        if (inp_columns_have(out->profile->columns, column))
            write_type(out, PROFILE_SAMPLE_TYPE, column);
    for (uint32_t i = 0; i < out->profile->sites.count && !out->failed && !out->write_failed; i++)
        write_sample(out, i);
    write_mapping(out);
    for (uint32_t i = 0; i < out->locations.count; i++)
        write_location(out, i);
    for (uint32_t i = 0; i < out->modules.count; i++)
        write_module(out, i);
    for (uint32_t i = 0; i < out->functions.count; i++)
        write_function(out, i);
    write_summary(out);
    for (uint32_t i = 0; i < out->strings.count; i++) {
        put_bytes(&out->top, PROFILE_STRING, inp_table_key(&out->strings, i));
        flush(out);
    }
}

bool inp_write_pprof(const inprof_profile *profile, inp_output_file *file) {
    pprof out = {.profile = profile,
                 .file = file,
                 .locations.key_size = sizeof(location),
                 .functions.key_size = sizeof(uint32_t),
                 .modules.key_size = sizeof(uint32_t),
                 .node_locations = calloc(profile->nodes.count, sizeof(uint32_t))};
    if (!out.node_locations) return false;
    write_profile(&out);
    free(out.node_locations);
    inp_table_free(&out.strings);
    inp_table_free(&out.locations);
    inp_table_free(&out.functions);
    inp_table_free(&out.modules);
    inp_buffer_free(&out.top);
    inp_buffer_free(&out.message);
    inp_buffer_free(&out.inner);
    return !out.failed;
}
