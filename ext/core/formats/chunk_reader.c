#include "formats/chunk_reader.h"

#include "base/text.h"
#include "formats/chunk_rows.h"
#include "profile/users.h"

static bool get_string(inp_chunk_reader *chunk, const msgpack_object *value, uint32_t *out) {
    inprof_text text;
    if (!inp_unpack_text(value, &text)) return false;
    *out = inp_profile_string(chunk->profile, text);
    return true;
}

static bool get_tags(inp_chunk_reader *chunk, const msgpack_object *map, uint32_t base,
                     uint32_t *out) {
    if (map->type != MSGPACK_OBJECT_MAP || map->via.map.size > INP_PROFILE_MOST_TAGS) return false;
    inp_pair pairs[INP_PROFILE_MOST_TAGS];
    for (uint32_t i = 0; i < map->via.map.size; i++)
        if (!get_string(chunk, &map->via.map.ptr[i].key, &pairs[i].key) ||
            !get_string(chunk, &map->via.map.ptr[i].val, &pairs[i].value))
            return false;
    *out = map->via.map.size ? inp_profile_tag_set(chunk->profile, base, pairs, map->via.map.size)
                             : base;
    return true;
}

static bool get_command(inp_chunk_reader *chunk, const msgpack_object *array, uint32_t *out) {
    if (array->type != MSGPACK_OBJECT_ARRAY) return false;
    uint32_t count = array->via.array.size;
    inp_buffer room = {0};
    uint32_t *strings = inp_buffer_extend(&room, count * sizeof *strings);
    bool good = strings != NULL;
    if (!good) chunk->profile->failed = true;
    for (uint32_t i = 0; good && i < count; i++)
        good = get_string(chunk, &array->via.array.ptr[i], &strings[i]);
    if (good) *out = inp_profile_command(chunk->profile, strings, count);
    inp_buffer_free(&room);
    return good;
}

/* A missing field leaves `out` as it is. */
static bool string_field(inp_chunk_reader *chunk, const msgpack_object *map, const char *key,
                         uint32_t *out) {
    const msgpack_object *value = inp_unpack_field(map, key);
    return !value || get_string(chunk, value, out);
}

static bool integer_field(const msgpack_object *map, const char *key, int64_t most, int64_t *out) {
    const msgpack_object *value = inp_unpack_field(map, key);
    return !value || inp_unpack_integer(value, 0, most, out);
}

/* A file can only narrow what is read for it this way, so what it says needs no proof. */
static bool read_users(inp_chunk_reader *chunk, const msgpack_object *array) {
    if (array->type != MSGPACK_OBJECT_ARRAY) return false;
    for (uint32_t i = 0, user; i < array->via.array.size; i++) {
        if (!get_number(&array->via.array.ptr[i], UINT32_MAX, &user)) return false;
        inp_profile_add_owner(chunk->profile, user);
    }
    return true;
}

bool inp_chunk_read_process(inp_chunk_reader *chunk, const msgpack_object *map) {
    inp_process *process = &chunk->process;
    bool has_types = inp_process_types_read(map, &chunk->types);
    *process = (inp_process){.types = chunk->types.set, .is_import = chunk->types.is_import};
    if (!has_types) return false;
    inp_provenance provenance = inp_provenance_of(map);
    if (provenance.id != chunk->provenance.id) chunk->clock_step = 0;
    chunk->provenance = provenance;
    const msgpack_object *command = inp_unpack_field(map, "command");
    const msgpack_object *tags = inp_unpack_field(map, "tags");
    const msgpack_object *rate = inp_unpack_field(map, "rate");
    const msgpack_object *users = inp_unpack_field(map, "users");
    return string_field(chunk, map, "id", &process->id) && process->id &&
           string_field(chunk, map, "mode", &process->mode) &&
           string_field(chunk, map, "parent_id", &process->parent_id) &&
           string_field(chunk, map, "runtime", &process->runtime) &&
           string_field(chunk, map, "timer", &process->timer) &&
           string_field(chunk, map, "caveat", &process->caveat) &&
           integer_field(map, "pid", INT64_MAX, &process->pid) &&
           integer_field(map, "parent_pid", INT64_MAX, &process->parent_pid) &&
           integer_field(map, "start", MOST_MICROSECONDS, &process->start) &&
           (!rate || get_number(rate, UINT32_MAX, &process->rate)) &&
           (!users || read_users(chunk, users)) &&
           (!command || get_command(chunk, command, &process->command)) &&
           (!tags || get_tags(chunk, tags, 0, &process->tags));
}

static bool get_function(inp_chunk_reader *chunk, const msgpack_object *items, inp_function *out) {
    return items && get_string(chunk, &items[0], &out->name) &&
           get_string(chunk, &items[1], &out->file) &&
           get_number(&items[2], UINT32_MAX, &out->first_line);
}

/* A row of these is only its number among the symbols. */
static bool read_module(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *items = inp_unpack_row(value, 4);
    inp_module_info info = {0};
    if (!items || !inp_unpack_text(&items[0], &info.path) ||
        !inp_unpack_text(&items[1], &info.build_id) ||
        !inp_unpack_integer(&items[2], INT64_MIN, INT64_MAX, &info.modified) ||
        items[3].type != MSGPACK_OBJECT_BIN)
        return false;
    info.image = (inprof_text){items[3].via.bin.ptr, items[3].via.bin.size};
    uint32_t number = inp_symbols_add_module(chunk->symbols, &info);
    return add_row(chunk, INP_READ_MODULES, &number, sizeof number);
}

static bool get_address(inp_chunk_reader *chunk, const msgpack_object *items, function_row *row) {
    uint32_t module;
    if (!get_number(&items[4], ROW_COUNT(chunk, MODULES, uint32_t), &module) || module == 0 ||
        !inp_unpack_integer(&items[5], 0, INT64_MAX, &row->start) ||
        !inp_unpack_integer(&items[6], 0, INT64_MAX, &row->address))
        return false;
    module = ROWS(chunk, MODULES, uint32_t)[module - 1];
    row->function.module = inp_symbols_module_in_profile(chunk->symbols, module);
    row->module = row->address ? module : 0;
    return true;
}

static bool read_function(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *native = inp_unpack_row(value, 7);
    function_row row = {0};
    return get_function(chunk, inp_unpack_row(value, 3), &row.function) &&
           (!native || get_address(chunk, native, &row)) &&
           add_row(chunk, INP_READ_FUNCTIONS, &row, sizeof row);
}

/* Its `index` is the chunk's number of the function that it renames. */
static bool read_rename(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *items = inp_unpack_row(value, 4);
    function_row row = {0};
    return get_function(chunk, items, &row.function) &&
           get_number(&items[3], ROW_COUNT(chunk, FUNCTIONS, function_row), &row.index) &&
           row.index != 0 && add_row(chunk, INP_READ_RENAMES, &row, sizeof row);
}

static bool read_source(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *items = inp_unpack_row(value, 3);
    source_row row;
    if (!items || !get_string(chunk, &items[0], &row.file) ||
        !inp_unpack_integer(&items[1], INT64_MIN, UINT32_MAX, &row.revision) ||
        !get_string(chunk, &items[2], &row.path))
        return false;
    if (row.revision < INP_REVISION_SEVERAL) row.revision = INP_REVISION_UNKNOWN;
    return add_row(chunk, INP_READ_SOURCES, &row, sizeof row);
}

static bool read_stack(inp_chunk_reader *chunk, const msgpack_object *items) {
    stack_row row = {.depth = 1};
    if (!get_number(&items[0], ROW_COUNT(chunk, STACKS, stack_row), &row.node.caller) ||
        !get_number(&items[1], ROW_COUNT(chunk, FUNCTIONS, function_row), &row.node.function) ||
        !get_number(&items[2], UINT32_MAX, &row.node.line) || row.node.function == 0)
        return false;
    if (row.node.caller) row.depth += ROWS(chunk, STACKS, stack_row)[row.node.caller - 1].depth;
    return row.depth <= INP_PROFILE_MOST_FRAMES &&
           add_row(chunk, INP_READ_STACKS, &row, sizeof row);
}

static bool read_tags(inp_chunk_reader *chunk, const msgpack_object *value) {
    uint32_t index;
    return get_tags(chunk, value, chunk->process.tags, &index) &&
           add_row(chunk, INP_READ_TAGS, &index, sizeof index);
}

static bool read_thread(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *items = inp_unpack_row(value, 3);
    if (!items || items[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER) return false;
    thread_row row = {.thread = {.serial = items[0].via.u64, .named_at = chunk->block_time}};
    return inp_unpack_integer(&items[1], INT64_MIN, INT64_MAX, &row.thread.id) &&
           get_string(chunk, &items[2], &row.thread.name) &&
           add_row(chunk, INP_READ_THREADS, &row, sizeof row);
}

/* In the order in which they may refer to each other. */
static const struct section {
    const char *key;
    uint32_t width; /* items of the array for each row */
    inp_row_reader *read;
} sections[INP_READ_SECTIONS] = {
    {"modules", 1, read_module},      {"functions", 1, read_function},
    {"stacks", 3, read_stack},        {"tags", 1, read_tags},
    {"threads", 1, read_thread},      {"samples", 5, inp_read_sample},
    {"spans", 7, inp_read_span},      {"allocations", 6, inp_read_allocation},
    {"amounts", 1, inp_read_amounts}, {"waits", 1, inp_read_wait},
    {"gaps", 1, inp_read_gap},        {"sums", 1, inp_read_sum},
    {"renames", 1, read_rename},      {"sources", 1, read_source},
};

static bool read_section(inp_chunk_reader *chunk, const struct section *section,
                         const msgpack_object *body) {
    const msgpack_object *array = inp_unpack_field(body, section->key);
    if (!array) return true;
    if (array->type != MSGPACK_OBJECT_ARRAY || array->via.array.size % section->width) return false;
    for (uint32_t i = 0; i < array->via.array.size; i += section->width)
        if (!section->read(chunk, &array->via.array.ptr[i])) return false;
    return true;
}

static bool raise_counter(const msgpack_object *map, const char *key, int64_t unit,
                          uint64_t *counter) {
    int64_t value = 0;
    if (!integer_field(map, key, INT64_MAX / unit, &value)) return false;
    if ((uint64_t)(value * unit) > *counter) *counter = (uint64_t)(value * unit);
    return true;
}

static bool read_counters(const msgpack_object *map, inp_counters *counters) {
    return map->type == MSGPACK_OBJECT_MAP &&
           raise_counter(map, "overhead", 1000, &counters->overhead) &&
           raise_counter(map, "tags_dropped", 1, &counters->tags_dropped) &&
           raise_counter(map, "tags_cut", 1, &counters->tags_cut) &&
           raise_counter(map, "throttled", 1, &counters->throttled) &&
           raise_counter(map, "expired", 1, &counters->expired) &&
           raise_counter(map, "missed", 1, &counters->missed) &&
           raise_counter(map, "removed", 1, &counters->removed) &&
           raise_counter(map, "removed_until", 1, &counters->removed_until) &&
           raise_counter(map, "written", 1, &counters->written) &&
           raise_counter(map, "ending", 1, &counters->ending) &&
           raise_counter(map, "busy", 1, &counters->busy);
}

static bool read_count(const msgpack_object *body, inp_process *process) {
    uint64_t count = 0;
    if (!raise_counter(body, "earlier", 1, &process->counters.written) ||
        !raise_counter(body, "count", 1, &count))
        return false;
    inp_count_up(&process->counters.written, count);
    inp_count_up(&process->present, count);
    return true;
}

const char *inp_chunk_read_block(inp_chunk_reader *chunk, const msgpack_object *body) {
    inp_process process = chunk->process;
    const msgpack_object *time = inp_unpack_field(body, "time");
    const msgpack_object *counters = inp_unpack_field(body, "counters");
    if (!time || !inp_unpack_integer(time, 0, MOST_MICROSECONDS, &chunk->block_time)) return "time";
    if (counters && !read_counters(counters, &process.counters)) return "counters";
    if (!read_count(body, &process)) return "count";
    if (!string_field(chunk, body, "error", &process.error)) return "error";

    size_t sizes[INP_READ_SECTIONS];
    for (size_t i = 0; i < INP_READ_SECTIONS; i++) {
        sizes[i] = chunk->rows[i].size;
        if (read_section(chunk, &sections[i], body)) continue;
        for (size_t begun = 0; begun <= i; begun++)
            chunk->rows[begun].size = sizes[begun];
        return sections[i].key;
    }
    if (!process.start && !process.is_import) process.start = chunk->block_time;
    if (chunk->block_time > process.end) process.end = chunk->block_time;
    if (!chunk->has_blocks)
        inp_clock_steps_note(chunk->clock_steps, &chunk->provenance, process.start, 0);
    if (inp_clock_step_in(body, &chunk->clock_step))
        inp_clock_steps_note(chunk->clock_steps, &chunk->provenance, chunk->block_time,
                             chunk->clock_step);
    chunk->process = process;
    chunk->has_blocks = true;
    return NULL;
}

void inp_chunk_read_drop(inp_chunk_reader *chunk) {
    chunk->functions_resolved = chunk->stacks_resolved = 0;
    for (size_t i = 0; i < INP_READ_SECTIONS; i++)
        inp_buffer_clear(&chunk->rows[i]);
    memset(chunk->last_times, 0, sizeof chunk->last_times);
    chunk->has_blocks = false;
}

void inp_chunk_reader_free(inp_chunk_reader *chunk) {
    for (size_t i = 0; i < INP_READ_SECTIONS; i++)
        inp_buffer_free(&chunk->rows[i]);
}
