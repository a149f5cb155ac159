/* Reads the rows that hold amounts: samples of each mode, gaps and sums. */
#include "base/text.h"
#include "formats/chunk_rows.h"

static bool is_in_mode(const inp_chunk_reader *chunk, inprof_mode mode) {
    return inp_mode_set_has(chunk->types.modes, mode);
}

static bool get_site(const inp_chunk_reader *chunk, const msgpack_object *items, inp_site *site) {
    return get_number(&items[0], ROW_COUNT(chunk, THREADS, thread_row), &site->thread) &&
           get_number(&items[1], ROW_COUNT(chunk, STACKS, stack_row), &site->stack) &&
           get_number(&items[2], ROW_COUNT(chunk, TAGS, uint32_t), &site->tags);
}

static bool get_state(const msgpack_object *value, inp_site *site) {
    uint32_t state = 0;
    bool good = get_number(value, INP_STATE_COUNT - 1, &state) && state != INP_STATE_NONE;
    site->state = (uint16_t)state;
    return good;
}

static bool get_count(const msgpack_object *value, event_row *row, inp_sample_type type) {
    return inp_unpack_integer(value, 0, INT64_MAX, &row->weight.values.of[type]);
}

static bool get_allocated(const msgpack_object *items, event_row *row) {
    return get_count(&items[0], row, INP_TYPE_ALLOC_OBJECTS) &&
           get_count(&items[1], row, INP_TYPE_ALLOC_SPACE);
}

static bool get_state_and_length(const msgpack_object *items, event_row *row) {
    return get_state(&items[0], &row->site) &&
           get_nanoseconds(&items[1], &row->weight.values.of[inp_state_type(row->site.state)]);
}

/* In wall mode, CPU time that says no more is that of a running thread. */
static void note_running(const inp_chunk_reader *chunk, event_row *row) {
    if (!is_in_mode(chunk, INPROF_MODE_WALL)) return;
    row->site.state = INP_STATE_RUNNING;
    row->weight.values.of[INP_TYPE_WALL] = row->weight.values.of[INP_TYPE_CPU];
}

/* The first four items, which every kind of sample has. */
static bool begin_sample(inp_chunk_reader *chunk, int section, const msgpack_object *items,
                         inp_sample_type count, event_row *row) {
    *row = (event_row){.weight.cause = INP_NOT_A_GAP};
    row->weight.values.of[count] = 1;
    int64_t step, last = chunk->last_times[section];
    if (!inp_unpack_integer(&items[0], -last, MOST_MICROSECONDS - last, &step)) return false;
    row->time = chunk->last_times[section] = last + step;
    return get_site(chunk, &items[1], &row->site);
}

bool inp_read_sample(inp_chunk_reader *chunk, const msgpack_object *items) {
    event_row row;
    if (!is_in_mode(chunk, INPROF_MODE_CPU) ||
        !begin_sample(chunk, INP_READ_SAMPLES, items, INP_TYPE_SAMPLES, &row) ||
        !get_nanoseconds(&items[4], &row.weight.values.of[INP_TYPE_CPU]))
        return false;
    note_running(chunk, &row);
    return add_row(chunk, INP_READ_SAMPLES, &row, sizeof row);
}

bool inp_read_span(inp_chunk_reader *chunk, const msgpack_object *items) {
    event_row row;
    return is_in_mode(chunk, INPROF_MODE_WALL) &&
           begin_sample(chunk, INP_READ_SPANS, items, INP_TYPE_SAMPLES, &row) &&
           get_state_and_length(&items[4], &row) &&
           (inp_state_lasts(row.site.state)
                ? get_count(&items[6], &row, INP_TYPE_SAMPLES)
                : get_nanoseconds(&items[6], &row.weight.values.of[INP_TYPE_CPU])) &&
           add_row(chunk, INP_READ_SPANS, &row, sizeof row);
}

bool inp_read_allocation(inp_chunk_reader *chunk, const msgpack_object *items) {
    event_row row;
    return is_in_mode(chunk, INPROF_MODE_ALLOC) &&
           begin_sample(chunk, INP_READ_ALLOCATIONS, items, INP_TYPE_ALLOCATION_SAMPLES, &row) &&
           get_allocated(&items[4], &row) && add_row(chunk, INP_READ_ALLOCATIONS, &row, sizeof row);
}

bool inp_read_wait(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *items = inp_unpack_row(value, 1);
    event_row row = {.weight.cause = INP_NOT_A_GAP};
    if (!items || !is_in_mode(chunk, INPROF_MODE_WALL)) return false;
    bool good = inp_unpack_row(value, 5)
                    ? get_site(chunk, items, &row.site) && get_state(&items[3], &row.site) &&
                          inp_state_lasts(row.site.state) &&
                          inp_unpack_integer(&items[4], 0, MOST_MICROSECONDS, &row.time)
                    : get_number(items, ROW_COUNT(chunk, THREADS, thread_row), &row.site.thread);
    return good && row.site.thread != 0 && add_row(chunk, INP_READ_WAITS, &row, sizeof row);
}

void inp_read_end_waits(inp_chunk_reader *chunk) {
    /* By the profile's numbers, since a thread that is renamed has two of the chunk's. */
    inp_table threads = {.key_size = sizeof(uint32_t)};
    for (size_t i = ROW_COUNT(chunk, WAITS, event_row); i-- > 0;) {
        event_row *row = &ROWS(chunk, WAITS, event_row)[i];
        uint32_t thread = ROWS(chunk, THREADS, thread_row)[row->site.thread - 1].index;
        bool is_latest = false;
        if (inp_table_intern(&threads, &thread, sizeof thread, &is_latest) == INP_NO_INDEX)
            chunk->profile->failed = true;
        int64_t length = chunk->process.end - row->time, *amounts = row->weight.values.of;
        if (!is_latest || length <= 0) row->site.state = INP_STATE_NONE;
        if (row->site.state == INP_STATE_NONE) continue;
        uint32_t rate = chunk->process.rate < 1000000 ? chunk->process.rate : 1000000;
        amounts[INP_TYPE_SAMPLES] = (int64_t)((double)length / 1e6 * rate + 0.5);
        amounts[inp_state_type(row->site.state)] = length * 1000;
    }
    inp_table_free(&threads);
}

/* `max_size` and `removed` are counters and never gaps, so they are as unknown as a later cause. */
static inp_cause cause_named(inp_chunk_reader *chunk, inprof_text name) {
    for (inp_cause cause = 0; cause < INP_CAUSE_MAX_SIZE; cause++)
        if (inp_text_is(name, inp_cause_names[cause])) return cause;
    chunk->met_unknown_cause = true;
    return INP_CAUSE_STACK;
}

static bool get_rest_of_gap(const inp_chunk_reader *chunk, const msgpack_object *value,
                            event_row *row) {
    const msgpack_object *items = inp_unpack_row(value, 7);
    if (items && is_in_mode(chunk, INPROF_MODE_WALL)) return get_state_and_length(&items[5], row);
    if (items && !is_in_mode(chunk, INPROF_MODE_CPU)) return get_allocated(&items[5], row);
    note_running(chunk, row);
    return true;
}

bool inp_read_gap(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *items = inp_unpack_row(value, 5);
    event_row row = {0};
    inprof_text cause;
    if (!items || chunk->process.is_import ||
        !inp_unpack_integer(&items[0], 0, MOST_MICROSECONDS, &row.time) ||
        !get_number(&items[1], ROW_COUNT(chunk, THREADS, thread_row), &row.site.thread) ||
        !inp_unpack_text(&items[2], &cause) ||
        !get_count(&items[3], &row, chunk->types.main_count) ||
        !get_nanoseconds(&items[4], &row.weight.values.of[INP_TYPE_CPU]) ||
        !get_rest_of_gap(chunk, value, &row))
        return false;
    if (inp_unpack_row(value, 8) &&
        !get_number(&items[7], ROW_COUNT(chunk, TAGS, uint32_t), &row.site.tags))
        return false;
    row.weight.cause = cause_named(chunk, cause);
    if (row.weight.cause == INP_CAUSE_NATIVE) row.weight.values.of[chunk->types.main_count] = 0;
    return add_row(chunk, INP_READ_GAPS, &row, sizeof row);
}

/* Reads an amount for each type that the process lists. */
static bool get_listed(const inp_chunk_reader *chunk, const msgpack_object *items, event_row *row) {
    const inp_process_types *types = &chunk->types;
    for (uint32_t i = 0; i < types->listed_count; i++)
        if (inp_type_set_has(types->set, types->listed[i]) &&
            !get_count(&items[i], row, types->listed[i]))
            return false;
    return true;
}

bool inp_read_amounts(inp_chunk_reader *chunk, const msgpack_object *value) {
    const msgpack_object *items = inp_unpack_row(value, 5 + chunk->types.listed_count);
    event_row row = {0};
    inprof_text cause;
    if (!items || chunk->process.is_import ||
        !inp_unpack_integer(&items[0], 0, MOST_MICROSECONDS, &row.time) ||
        !get_site(chunk, &items[1], &row.site) || !inp_unpack_text(&items[4], &cause) ||
        !get_listed(chunk, &items[5], &row))
        return false;
    row.weight.cause = cause.size ? (int64_t)cause_named(chunk, cause) : INP_NOT_A_GAP;
    /* An empty row matters only as a snapshot. Otherwise its types are unknown ones. */
    if (!inp_values_types(&row.weight.values) && !inp_type_set_snapshots(chunk->types.set))
        return true;
    return add_row(chunk, INP_READ_AMOUNTS, &row, sizeof row);
}

bool inp_read_sum(inp_chunk_reader *chunk, const msgpack_object *value) {
    uint32_t size = 3 + chunk->types.listed_count;
    const msgpack_object *items = inp_unpack_row(value, size);
    event_row row = {.time = chunk->process.start, .weight.cause = INP_NOT_A_GAP};
    return items && chunk->process.is_import && get_listed(chunk, &items[3], &row) &&
           (!inp_unpack_row(value, size + 1) || get_state(&items[size], &row.site)) &&
           get_site(chunk, items, &row.site) && add_row(chunk, INP_READ_SUMS, &row, sizeof row);
}
