#include "formats/pprof/types.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/protobuf.h"

#define SECOND INT64_C(1000000000)

/* Writers that have no period to tell give 1. */
enum { LEAST_PERIOD = 1000 };

#define TIME_COLUMNS (INP_TYPE_BIT(INP_TYPE_CPU) | INP_TYPE_BIT(INP_TYPE_WALL))
#define ALLOCATION_COLUMNS                                                                         \
    (INP_TYPE_BIT(INP_TYPE_ALLOC_OBJECTS) | INP_TYPE_BIT(INP_TYPE_ALLOC_SPACE))

typedef enum quantity { COUNT, TIME, SIZE } quantity;

/* Spellings are separated by spaces. */
static const struct {
    const char *spellings;
    quantity measures;
    int64_t scale;
} units[] = {
    {"count counts samples sample objects", COUNT, 1},
    {"nanoseconds nanosecond nanos ns", TIME, 1},
    {"microseconds microsecond micros us", TIME, 1000},
    {"milliseconds millisecond millis ms", TIME, 1000000},
    {"seconds second sec s", TIME, SECOND},
    {"bytes byte b", SIZE, 1},
    {"kilobytes kilobyte kb kib", SIZE, 1024},
    {"megabytes megabyte mb mib", SIZE, INP_MEBIBYTE},
};

static const struct {
    const char *spellings;
    quantity measures;
    inp_sample_type column;
} names[] = {
    {"samples sample cpu_samples wall_samples cpu wall", COUNT, INP_TYPE_SAMPLES},
    {"cpu cpu_time process_cpu", TIME, INP_TYPE_CPU},
    {"wall wall_time wallclock wall_clock", TIME, INP_TYPE_WALL},
    {"await", TIME, INP_TYPE_AWAIT},
    {"alloc_objects alloc_samples allocations", COUNT, INP_TYPE_ALLOC_OBJECTS},
    {"alloc_space alloc_size alloc_bytes", SIZE, INP_TYPE_ALLOC_SPACE},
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

static inp_pprof_meaning meaning_of(value_type type) {
    for (size_t unit = 0; unit < INP_LENGTH(units); unit++) {
        if (!is_among(type.unit, units[unit].spellings)) continue;
        for (size_t i = 0; i < INP_LENGTH(names); i++)
            if (names[i].measures == units[unit].measures &&
                is_among(type.name, names[i].spellings))
                return (inp_pprof_meaning){names[i].column, units[unit].scale};
    }
    return (inp_pprof_meaning){0};
}

static void read_period(const inp_pprof *file, inp_pprof_types *types) {
    inp_pprof_meaning meaning = meaning_of(type_of(file, file->period_type));
    if (!inp_type_set_have(TIME_COLUMNS, meaning.column) || file->period > INT64_MAX) return;
    int64_t period = inp_product((int64_t)file->period, meaning.scale);
    types->period_column = meaning.column;
    types->period = period >= LEAST_PERIOD ? period : 0;
}

/* A profile measures time or allocations, and some files hold both. */
static inp_type_set map_types(const inp_pprof *file, inp_pprof_types *types) {
    inp_type_set found = 0;
    bool prefers_allocations = false;
    for (size_t i = 0; i < file->type_count; i++) {
        value_type type = type_of(file, file->types[i]);
        /* The period says which time is meant. */
        if (is_among(type.name, "time")) type.name = type_of(file, file->period_type).name;
        inp_pprof_meaning meaning = meaning_of(type);
        if (!meaning.scale || inp_type_set_have(found, meaning.column)) continue;
        types->of[i] = meaning;
        found |= INP_TYPE_BIT(meaning.column);
        prefers_allocations |= inp_type_set_have(ALLOCATION_COLUMNS, meaning.column) &&
                               inp_text_equal(type.name, inp_pprof_text(file, file->default_type));
    }
    if (!(found & (TIME_COLUMNS | INP_TYPE_BIT(INP_TYPE_AWAIT)))) return found;
    return found & (prefers_allocations ? ALLOCATION_COLUMNS : ~ALLOCATION_COLUMNS);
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
    inp_type_set columns = import->process.columns = map_types(file, types);
    inp_buffer left_out = {0};
    for (size_t i = 0; i < file->type_count; i++) {
        if (!inp_type_set_have(columns, types->of[i].column)) types->of[i].scale = 0;
        value_type type = type_of(file, file->types[i]);
        if (!types->of[i].scale && type.name.size)
            inp_buffer_printf(&left_out, "%s%.*s/%.*s", left_out.size ? ", " : "",
                              shown_size(type.name), type.name.data, shown_size(type.unit),
                              type.unit.data);
    }
    bool good =
        left_out.failed ? inp_fail_memory(error) : columns || refuse(file, left_out.data, error);
    if (good && left_out.size)
        inp_profile_warn(import->profile, "%s has sample types that were left out: %s",
                         import->name, left_out.data);
    inp_buffer_free(&left_out);
    return good;
}

static bool are_whole_periods(const inp_pprof_types *types, const inp_import *import) {
    for (size_t i = 0; i < INP_COUNT(import->sums, inp_values); i++)
        if (INP_ITEMS(import->sums, inp_values)[i].of[types->period_column] % types->period)
            return false;
    return true;
}

void inp_pprof_apply_period(const inp_pprof_types *types, inp_import *import) {
    inp_process *process = &import->process;
    if (!types->period || process->columns & ALLOCATION_COLUMNS) return;
    inp_sample_type time = types->period_column;
    bool has_time = inp_type_set_have(process->columns, time);
    bool has_counts = inp_type_set_have(process->columns, INP_TYPE_SAMPLES);
    if (!has_time && process->columns & TIME_COLUMNS) return;
    /* Otherwise the times were measured, or the period is made up, as Pyroscope's is. */
    if (!has_counts && !are_whole_periods(types, import)) return;
    for (size_t i = 0; i < INP_COUNT(import->sums, inp_values); i++) {
        int64_t *sum = INP_ITEMS(import->sums, inp_values)[i].of;
        if (!has_time) sum[time] = inp_product(sum[INP_TYPE_SAMPLES], types->period);
        if (!has_counts) sum[INP_TYPE_SAMPLES] = sum[time] / types->period;
    }
    process->columns |= INP_TYPE_BIT(time) | INP_TYPE_BIT(INP_TYPE_SAMPLES);
    /* A period is kept as a rate, so only if it can be had back from that. */
    int64_t rate = SECOND / types->period;
    if (rate && SECOND / rate == types->period && time == inp_type_set_main(process->columns))
        process->rate = (uint32_t)rate;
}
