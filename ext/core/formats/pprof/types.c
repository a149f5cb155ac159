#include "formats/pprof/types.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/protobuf.h"

#define SECOND INT64_C(1000000000)

/* Writers that have no period to tell give 1. */
enum { LEAST_PERIOD = 1000 };

/* A period may be an amount of these types. */
#define PERIOD_TYPES (INP_TYPE_BIT(INP_TYPE_CPU) | INP_TYPE_BIT(INP_TYPE_WALL))

/* Spellings are separated by spaces. */
static const struct {
    const char *spellings;
    const char *measures; /* It is the unit of the sample types that it can measure. */
    int64_t scale;
} units[] = {
    {"count counts samples sample objects", "count", 1},
    {"nanoseconds nanosecond nanos ns", "nanoseconds", 1},
    {"microseconds microsecond micros us", "nanoseconds", 1000},
    {"milliseconds millisecond millis ms", "nanoseconds", 1000000},
    {"seconds second sec s", "nanoseconds", SECOND},
    {"bytes byte b", "bytes", 1},
    {"kilobytes kilobyte kb kib", "bytes", 1024},
    {"megabytes megabyte mb mib", "bytes", INP_MEBIBYTE},
};

typedef struct value_type {
    inprof_text name, unit;
} value_type;

static char plain_form(char byte) {
    if (byte >= 'A' && byte <= 'Z') return (char)(byte - 'A' + 'a');
    return (char)(byte == '-' ? '_' : byte);
}

static bool is_among(inprof_text word, const char *spellings) {
    while (*spellings) {
        size_t size = strcspn(spellings, " "), same = 0;
        while (size == word.size && same < size && plain_form(word.data[same]) == spellings[same])
            same++;
        if (same == size) return true;
        spellings += size + (spellings[size] == ' ');
    }
    return false;
}

static value_type type_of(const inp_pprof *file, inprof_text message) {
    uint64_t numbers[TYPE_UNIT + 1];
    inp_read_numbers(message, numbers, INP_LENGTH(numbers));
    return (value_type){inp_pprof_text(file, numbers[TYPE_NAME]),
                        inp_pprof_text(file, numbers[TYPE_UNIT])};
}

static bool is_called(const inp_type_info *type, inprof_text name) {
    return is_among(name, type->name) || (type->aliases && is_among(name, type->aliases));
}

static inp_pprof_meaning meaning_of(value_type given) {
    inp_type_set all = inp_all_types();
    for (size_t unit = 0; unit < INP_LENGTH(units); unit++) {
        if (!is_among(given.unit, units[unit].spellings)) continue;
        INP_EACH_TYPE (all, type) {
            const inp_type_info *info = &inp_type_infos[type];
            if (strcmp(info->unit, units[unit].measures) == 0 && is_called(info, given.name))
                return (inp_pprof_meaning){type, units[unit].scale};
        }
    }
    return (inp_pprof_meaning){0};
}

static void read_period(const inp_pprof *file, inp_pprof_types *types) {
    inp_pprof_meaning meaning = meaning_of(type_of(file, file->period_type));
    if (!inp_type_set_has(PERIOD_TYPES, meaning.type) || file->period > INT64_MAX) return;
    int64_t period = inp_product((int64_t)file->period, meaning.scale);
    types->period_type = meaning.type;
    types->period = period >= LEAST_PERIOD ? period : 0;
}

/* A file calls its main count `samples`, whichever type that is. */
static inp_type_set resolve_main_count(const inp_pprof *file, inp_pprof_types *types,
                                       inp_type_set found) {
    inp_sample_type count = inp_type_set_main_count(found);
    if (!inp_type_set_has(found, INP_TYPE_SAMPLES)) return found;
    for (size_t i = 0; i < file->type_count; i++)
        if (types->of[i].type == INP_TYPE_SAMPLES) types->of[i].type = count;
    return (found & ~INP_TYPE_BIT(INP_TYPE_SAMPLES)) | INP_TYPE_BIT(count);
}

/* A file that has time and something else is shown by time, unless its default is the other. */
static void follow_default(inp_selection *selection, inp_type_set found, inp_sample_type wanted) {
    if (inp_counter_of(wanted) == inp_counter_of(inp_type_set_main(found))) return;
    selection->by_type = true;
    selection->type = wanted;
}

static inp_type_set map_types(const inp_pprof *file, inp_pprof_types *types) {
    inp_type_set found = 0;
    const inp_pprof_meaning *by_default = NULL;
    for (size_t i = 0; i < file->type_count; i++) {
        value_type type = type_of(file, file->types[i]);
        /* The period says which time is meant. */
        if (is_among(type.name, "time")) type.name = type_of(file, file->period_type).name;
        inp_pprof_meaning meaning = meaning_of(type);
        if (!meaning.scale || inp_type_set_has(found, meaning.type)) continue;
        types->of[i] = meaning;
        found |= INP_TYPE_BIT(meaning.type);
        if (inp_text_equal(type.name, inp_pprof_text(file, file->default_type)))
            by_default = &types->of[i];
    }
    found = resolve_main_count(file, types, found);
    if (by_default) follow_default(&file->import->profile->selection, found, by_default->type);
    return found;
}

static int shown_size(inprof_text text) {
    return text.size < 40 ? (int)text.size : 40;
}

static bool refuse(const inp_pprof *file, const char *left_out, inprof_error *error) {
    const char *name = file->import->name;
    if (file->is_cut || !left_out)
        return inp_fail(error, INPROF_BAD_FILE,
                        "%s is damaged at unpacked byte %zu: it is a pprof file that ends before "
                        "it names its sample types",
                        name, file->message.size);
    return inp_fail(error, INPROF_BAD_FILE,
                    "%s has no sample type that inprof reads (samples, CPU time, wall time or "
                    "allocations), only %s",
                    name, left_out);
}

bool inp_pprof_choose_types(const inp_pprof *file, inp_pprof_types *types, inprof_error *error) {
    inp_import *import = file->import;
    *types = (inp_pprof_types){0};
    read_period(file, types);
    inp_type_set found = import->process.types = map_types(file, types);
    inp_buffer left_out = {0};
    for (size_t i = 0; i < file->type_count; i++) {
        value_type type = type_of(file, file->types[i]);
        if (!types->of[i].scale && type.name.size)
            inp_buffer_printf(&left_out, "%s%.*s/%.*s", left_out.size ? ", " : "",
                              shown_size(type.name), type.name.data, shown_size(type.unit),
                              type.unit.data);
    }
    bool good =
        left_out.failed ? inp_fail_memory(error) : found || refuse(file, left_out.data, error);
    if (good && left_out.size)
        inp_profile_warn(import->profile, "%s has sample types that were left out: %s",
                         import->name, left_out.data);
    inp_buffer_free(&left_out);
    return good;
}

static bool are_whole_periods(const inp_pprof_types *types, const inp_import *import) {
    for (size_t i = 0; i < INP_COUNT(import->sums, inp_values); i++)
        if (INP_ITEMS(import->sums, inp_values)[i].of[types->period_type] % types->period)
            return false;
    return true;
}

void inp_pprof_apply_period(const inp_pprof_types *types, inp_import *import) {
    inp_process *process = &import->process;
    if (!types->period || !inp_type_is_timed(inp_type_set_main(process->types))) return;
    inp_sample_type time = types->period_type;
    bool has_time = inp_type_set_has(process->types, time);
    bool has_counts = inp_type_set_has(process->types, INP_TYPE_SAMPLES);
    if (!has_time && process->types & PERIOD_TYPES) return;
    /* Otherwise the times were measured, or the period is made up, as Pyroscope's is. */
    if (!has_counts && !are_whole_periods(types, import)) return;
    for (size_t i = 0; i < INP_COUNT(import->sums, inp_values); i++) {
        int64_t *sum = INP_ITEMS(import->sums, inp_values)[i].of;
        if (!has_time) sum[time] = inp_product(sum[INP_TYPE_SAMPLES], types->period);
        if (!has_counts) sum[INP_TYPE_SAMPLES] = sum[time] / types->period;
    }
    process->types |= INP_TYPE_BIT(time) | INP_TYPE_BIT(INP_TYPE_SAMPLES);
    /* A period is kept as a rate, so only if it can be had back from that. */
    int64_t rate = SECOND / types->period;
    if (rate && SECOND / rate == types->period && time == inp_type_set_main(process->types))
        process->rate = (uint32_t)rate;
}
