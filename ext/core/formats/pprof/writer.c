/* Writes a profile's totals as the `Profile` message of pprof's profile.proto. */
#include "formats/pprof/writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/protobuf.h"
#include "formats/writers.h"
#include "profile/ending.h"
#include "profile/labels.h"
#include "profile/losses.h"
#include "profile/revisions.h"
#include "profile/users.h"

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
    inp_atomic_file *file; /* or NULL, and then all stays in `top` */
    inp_type_set types;
    inp_table strings, locations, functions, modules;
    uint32_t *node_locations;       /* 0 until known */
    inp_buffer top, message, inner; /* the three levels of nesting */
    bool failed;
    bool write_failed;
} pprof;

static void flush(pprof *out) {
    out->failed |= out->top.failed;
    if (!out->file) return;
    out->write_failed = !inp_atomic_file_write(out->file, inp_buffer_text(&out->top));
    inp_buffer_clear(&out->top);
}

static void end_message(pprof *out, unsigned field) {
    inp_put_part(&out->top, field, &out->message);
    flush(out);
}

static uint32_t index_in(pprof *out, inp_table *table, const void *key, size_t size) {
    uint32_t index = inp_table_intern(table, key, size, NULL);
    if (index == INP_NO_INDEX) out->failed = true;
    return index;
}

static void put_string(pprof *out, inp_buffer *message, unsigned field, inprof_text text) {
    inp_put_number(message, field, index_in(out, &out->strings, text.data, text.size));
}

static void write_type(pprof *out, unsigned field, const char *name, const char *unit) {
    put_string(out, &out->message, TYPE_NAME, inp_text_of(name));
    put_string(out, &out->message, TYPE_UNIT, inp_text_of(unit));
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

static void begin_sample(pprof *out, uint32_t stack, const inp_values *values) {
    for (; stack != INP_NODE_ROOT; stack = inp_node_at(out->profile, stack)->caller)
        inp_put_varint(&out->inner, location_id(out, stack));
    inp_put_part(&out->message, SAMPLE_LOCATIONS, &out->inner);
    for (inp_sample_type i = 0; i < INP_TYPE_COUNT; i++)
        if (inp_type_set_has(out->types, i)) inp_put_varint(&out->inner, (uint64_t)values->of[i]);
    inp_put_part(&out->message, SAMPLE_VALUES, &out->inner);
}

static void put_label(pprof *out, inprof_text key, inprof_text value) {
    if (inp_text_starts_with(key, "pprof::")) return; /* pprof gives those a meaning of its own */
    put_string(out, &out->inner, LABEL_KEY, key);
    put_string(out, &out->inner, LABEL_TEXT, value);
    inp_put_part(&out->message, SAMPLE_LABEL, &out->inner);
}

static void write_site(pprof *out, uint32_t site) {
    if (!(inp_values_types(inp_total_at(out->profile, site)) & out->types)) return;
    begin_sample(out, inp_site_at(out->profile, site)->stack, inp_total_at(out->profile, site));
    inp_labels labels = inp_labels_of(out->profile, site);
    for (inprof_tag label; inp_labels_next(&labels, &label);)
        put_label(out, label.key, label.value);
    end_message(out, PROFILE_SAMPLE);
}

static void write_sample(pprof *out, const inp_pprof_sample *sample) {
    begin_sample(out, sample->place.stack, sample->values);
    size_t count;
    const inp_pair *pairs = inp_pairs_at(out->profile, sample->place.labels, &count);
    for (const inp_pair *pair = pairs; pair < pairs + count; pair++)
        put_label(out, inp_string_at(out->profile, pair->key),
                  inp_string_at(out->profile, pair->value));
    end_message(out, PROFILE_SAMPLE);
}

/* Unless a mapping claims to be symbolised, pprof looks for its binary and warns. */
static void end_mapping(pprof *out) {
    inp_put_number(&out->message, MAPPING_HAS_NAMES, true);
    inp_put_number(&out->message, MAPPING_HAS_FILES, true);
    inp_put_number(&out->message, MAPPING_HAS_LINES, true);
    end_message(out, PROFILE_MAPPING);
}

static void write_module(pprof *out, uint32_t index) {
    const inp_profile_module *module =
        inp_module_at(out->profile, INP_ITEMS(out->modules.keys, uint32_t)[index]);
    inp_put_number(&out->message, MAPPING_ID, PROGRAM_MAPPING + 1 + index);
    inp_put_number(&out->message, MAPPING_START, (uint64_t)(index + 1) << MODULE_ADDRESS_BITS);
    inp_put_number(&out->message, MAPPING_LIMIT,
                   ((uint64_t)(index + 2) << MODULE_ADDRESS_BITS) - 1);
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
    inp_put_number(&out->message, MAPPING_ID, PROGRAM_MAPPING);
    put_string(out, &out->message, MAPPING_FILE, program.size ? program : inp_text_of("(unknown)"));
    end_mapping(out);
}

static void write_location(pprof *out, uint32_t index) {
    const location *place = INP_ITEMS(out->locations.keys, location) + index;
    inp_put_number(&out->message, LOCATION_ID, index + 1);
    const inp_function *function = inp_function_at(out->profile, place->function);
    uint64_t module = function->module
                          ? index_in(out, &out->modules, &function->module, sizeof(uint32_t)) + 1U
                          : 0;
    inp_put_number(&out->message, LOCATION_MAPPING, PROGRAM_MAPPING + module);
    if (function->address)
        inp_put_number(&out->message, LOCATION_ADDRESS,
                       module << MODULE_ADDRESS_BITS | function->address);
    inp_put_number(&out->inner, LINE_FUNCTION,
                   index_in(out, &out->functions, &place->function, sizeof place->function) + 1);
    inp_put_number(&out->inner, LINE_NUMBER, place->line);
    inp_put_part(&out->message, LOCATION_LINE, &out->inner);
    end_message(out, PROFILE_LOCATION);
}

/* With a system_name, pprof would take `<module>` for a C++ template and cut it away. */
static void write_function(pprof *out, uint32_t index) {
    const inp_function *function =
        inp_function_at(out->profile, INP_ITEMS(out->functions.keys, uint32_t)[index]);
    inp_put_number(&out->message, FUNCTION_ID, index + 1);
    put_string(out, &out->message, FUNCTION_NAME, inp_string_at(out->profile, function->name));
    put_string(out, &out->message, FUNCTION_FILE, inp_string_at(out->profile, function->file));
    inp_put_number(&out->message, FUNCTION_START_LINE, function->first_line);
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
    inp_sample_type type = inp_type_set_main(profile->types);
    if (type != INP_TYPE_CPU && type != INP_TYPE_WALL) return 0;
    for (uint32_t i = 0; i < profile->process_ids.count; i++) {
        const inp_process *process = inp_process_at(profile, i);
        if (process->counted && !process->rate) return 0;
    }
    return profile->stats.requested_rate ? 1000000000 / profile->stats.requested_rate : 0;
}

/* A comment such as "Samples lost: ring 3, stack 1" tells the losses of one type. */
static void write_losses(pprof *out, inp_sample_type type) {
    const inp_type_info *info = &inp_type_infos[type];
    bool is_main = type == inp_type_set_main_count(out->types);
    const char *title = inp_type_infos[is_main ? INP_TYPE_SAMPLES : type].title;
    const char *unit = strcmp(info->unit, "nanoseconds") == 0 ? " ns" : "";
    for (inp_cause cause = INP_CAUSE_RING; cause < INP_CAUSE_COUNT; cause++) {
        int64_t lost = inp_lost_for(out->profile, type, cause);
        if (!lost) continue;
        if (out->inner.size)
            inp_buffer_printf(&out->inner, ",");
        else
            inp_buffer_printf(&out->inner, "%c%s lost:", toupper(*title), title + 1);
        inp_buffer_printf(&out->inner, " %s %" PRId64 "%s", inp_cause_names[cause], lost, unit);
    }
    end_comment(out);
}

/* The file has one duration, so several runs would read back as one. */
static void write_ending(pprof *out) {
    inp_runs runs;
    out->failed |= !inp_runs_of(out->profile, false, &runs);
    if (runs.ending == INP_ENDING_UNKNOWN || runs.count > 1) return;
    inp_buffer_printf(&out->inner, INP_PPROF_ENDING_COMMENT "%s", inp_ending_names[runs.ending]);
    end_comment(out);
    if (runs.busy > 0)
        inp_buffer_printf(&out->inner, INP_PPROF_BUSY_COMMENT "%d", (int)(runs.busy * 1000 + 0.5));
    end_comment(out);
}

/* A hash that only some processes vouch for is left out, since it would read as that of all. */
static void write_revisions(pprof *out) {
    inp_table files = {.key_size = sizeof(uint32_t)};
    for (uint32_t i = 0; i < out->functions.count; i++)
        index_in(out, &files,
                 &inp_function_at(out->profile, INP_ITEMS(out->functions.keys, uint32_t)[i])->file,
                 sizeof(uint32_t));
    for (uint32_t i = 0; i < files.count; i++) {
        uint32_t file = INP_ITEMS(files.keys, uint32_t)[i];
        inp_revisions ran = inp_revisions_of(out->profile, file);
        if (ran.revision == INP_REVISION_UNKNOWN || (ran.is_partial && ran.revision >= 0)) continue;
        inprof_text name = inp_string_at(out->profile, file);
        inp_buffer_printf(&out->inner, INP_PPROF_SOURCE_COMMENT "%" PRId64 " ", ran.revision);
        inp_buffer_append(&out->inner, name.data, name.size);
        end_comment(out);
    }
    inp_table_free(&files);
}

static void write_summary(pprof *out) {
    const inp_stats *stats = &out->profile->stats;
    inp_type_set loss_types = inp_loss_types(out->profile);
    INP_EACH_TYPE (loss_types, type)
        write_losses(out, type);
    write_ending(out);
    if (stats->error) inp_buffer_printf(&out->inner, "Sampling ended early: %s", stats->error);
    end_comment(out);
    if (stats->caveat) inp_buffer_printf(&out->inner, "Caveat: %s", stats->caveat);
    end_comment(out);
    for (size_t i = 0; i < inp_users_of(out->profile).count; i++) {
        inp_buffer_printf(&out->inner, INP_PPROF_USER_COMMENT "%u",
                          inp_users_of(out->profile).list[i].id);
        end_comment(out);
    }
    /* Without this, pprof shows the last type. */
    if (out->profile->selection.by_type || out->types & ~INP_CPU_TYPES)
        put_string(out, &out->top, PROFILE_DEFAULT_TYPE,
                   inp_text_of(inp_type_name(out->types, inp_shown_sample_type(out->profile))));
    inp_put_number(&out->top, PROFILE_TIME, (uint64_t)out->profile->start * 1000);
    int64_t covered = inp_profile_time_covered(out->profile, 0, INT64_MAX, false);
    out->failed |= covered < 0;
    inp_put_number(&out->top, PROFILE_DURATION, (uint64_t)covered * 1000);
    inp_put_number(&out->top, PROFILE_PERIOD, period_of(out->profile));
    inp_sample_type main = inp_type_set_main(out->types);
    write_type(out, PROFILE_PERIOD_TYPE, inp_type_name(out->types, main),
               inp_type_infos[main].unit);
}

static bool begin(pprof *out) {
    out->locations.key_size = sizeof(location);
    out->functions.key_size = out->modules.key_size = sizeof(uint32_t);
    out->node_locations = calloc(out->profile->nodes.count, sizeof(uint32_t));
    if (!out->node_locations) return false;
    index_in(out, &out->strings, "", 0);
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        if (inp_type_set_has(out->types, type))
            write_type(out, PROFILE_SAMPLE_TYPE, inp_type_name(out->types, type),
                       inp_type_infos[type].unit);
    return true;
}

static void write_tables(pprof *out) {
    write_mapping(out);
    for (uint32_t i = 0; i < out->locations.count; i++)
        write_location(out, i);
    for (uint32_t i = 0; i < out->modules.count; i++)
        write_module(out, i);
    for (uint32_t i = 0; i < out->functions.count; i++)
        write_function(out, i);
}

/* Frees all but `top`. */
static bool end(pprof *out) {
    for (uint32_t i = 0; i < out->strings.count; i++) {
        inp_put_bytes(&out->top, PROFILE_STRING, inp_table_key(&out->strings, i));
        flush(out);
    }
    free(out->node_locations);
    inp_table_free(&out->strings);
    inp_table_free(&out->locations);
    inp_table_free(&out->functions);
    inp_table_free(&out->modules);
    inp_buffer_free(&out->message);
    inp_buffer_free(&out->inner);
    return !out->failed;
}

bool inp_write_pprof(const inprof_profile *profile, inp_atomic_file *file) {
    pprof out = {.profile = profile, .file = file, .types = profile->types};
    if (!begin(&out)) return false;
    for (uint32_t i = 0; i < profile->sites.count && !out.failed && !out.write_failed; i++)
        write_site(&out, i);
    write_tables(&out);
    write_summary(&out);
    write_revisions(&out);
    bool good = end(&out);
    inp_buffer_free(&out.top);
    return good;
}

bool inp_write_pprof_excerpt(const inprof_profile *profile, const inp_pprof_excerpt *excerpt,
                             size_t limit, inp_buffer *bytes) {
    pprof out = {.profile = profile, .types = excerpt->types, .top = *bytes};
    if (!begin(&out)) return false;
    for (size_t i = 0; i < excerpt->count && !out.failed && out.top.size <= limit; i++)
        write_sample(&out, &excerpt->samples[i]);
    write_tables(&out);
    inp_put_number(&out.top, PROFILE_TIME, (uint64_t)excerpt->time);
    inp_put_number(&out.top, PROFILE_DURATION, (uint64_t)excerpt->duration);
    inp_put_number(&out.top, PROFILE_PERIOD, excerpt->period);
    write_type(&out, PROFILE_PERIOD_TYPE, excerpt->period_name, excerpt->period_unit);
    bool good = end(&out);
    *bytes = out.top;
    return good;
}
