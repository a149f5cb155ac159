/* Adds the rows of a chunk to the profile, under the profile's own numbers. */
#include "base/text.h"
#include "formats/chunk_reader.h"
#include "formats/chunk_rows.h"
#include "profile/python_names.h"
#include "profile/revisions.h"
#include "profile/ruby_names.h"

static void resolve_sources(inp_chunk_reader *chunk, uint32_t process) {
    inprof_profile *profile = chunk->profile;
    for (size_t i = 0; i < ROW_COUNT(chunk, SOURCES, source_row); i++) {
        const source_row *row = &ROWS(chunk, SOURCES, source_row)[i];
        if (row->path) {
            inp_profile_add_location(profile, process, row->file, row->path);
            chunk->functions_resolved = chunk->stacks_resolved = 0;
        }
        inp_profile_add_revision(
            profile, process, inp_profile_location_of(profile, process, row->file), row->revision);
    }
    inp_buffer_clear(&chunk->rows[INP_READ_SOURCES]);
}

static void resolve_function(inp_chunk_reader *chunk, function_row *row, uint32_t process) {
    if (!row->module) {
        inp_function function = row->function;
        if (inp_text_starts_with(inp_string_at(chunk->profile, chunk->process.runtime), "ruby "))
            function = inp_ruby_function(chunk->profile, function);
        function.file = inp_profile_location_of(chunk->profile, process, function.file);
        if (function.file)
            inp_profile_add_revision(chunk->profile, process, function.file, INP_REVISION_UNKNOWN);
        if (inp_text_starts_with(inp_string_at(chunk->profile, chunk->process.runtime), "cpython "))
            function = inp_python_function(chunk->profile, function);
        row->index = inp_profile_function(chunk->profile, function);
        return;
    }
    /* Looking it up adds strings, which moves the others. */
    inp_buffer copy = {0};
    inprof_text name = inp_string_at(chunk->profile, row->function.name);
    inprof_text file = inp_string_at(chunk->profile, row->function.file);
    if (inp_buffer_append(&copy, name.data, name.size) &&
        inp_buffer_append(&copy, file.data, file.size))
        row->frames = inp_symbols_resolve(
            chunk->symbols, &(inp_native_function){{copy.data, name.size},
                                                   {copy.data + name.size, file.size},
                                                   .module = row->module,
                                                   .start = (uint64_t)row->start,
                                                   .address = (uint64_t)row->address});
    chunk->profile->failed |= copy.failed;
    inp_buffer_free(&copy);
}

/* One native address stands for a function and for all that are inlined there. */
static uint32_t resolve_frame(inp_chunk_reader *chunk, uint32_t caller, const function_row *row,
                              uint32_t line) {
    if (!row->module) return inp_profile_node(chunk->profile, (inp_node){caller, row->index, line});
    for (uint32_t i = 0; i < row->frames.count; i++) {
        inp_node node = INP_ITEMS(chunk->symbols->frames, inp_node)[row->frames.first + i];
        node.caller = caller;
        if (INP_ITEMS(chunk->profile->node_facts, inp_node_facts)[caller].depth <
            INP_PROFILE_MOST_FRAMES)
            caller = inp_profile_node(chunk->profile, node);
        if (chunk->profile->failed) return 0;
    }
    return caller;
}

static void resolve_tables(inp_chunk_reader *chunk, uint32_t process) {
    function_row *functions = ROWS(chunk, FUNCTIONS, function_row);
    const function_row *renames = ROWS(chunk, RENAMES, function_row);
    for (size_t i = 0; i < ROW_COUNT(chunk, RENAMES, function_row); i++)
        functions[renames[i].index - 1].function = renames[i].function;
    if (chunk->rows[INP_READ_RENAMES].size) chunk->functions_resolved = chunk->stacks_resolved = 0;
    inp_buffer_clear(&chunk->rows[INP_READ_RENAMES]);
    resolve_sources(chunk, process);
    while (chunk->functions_resolved < ROW_COUNT(chunk, FUNCTIONS, function_row))
        resolve_function(chunk, &functions[chunk->functions_resolved++], process);
    stack_row *stacks = ROWS(chunk, STACKS, stack_row);
    while (chunk->stacks_resolved < ROW_COUNT(chunk, STACKS, stack_row)) {
        size_t i = chunk->stacks_resolved++;
        inp_node node = stacks[i].node;
        uint32_t caller = node.caller ? stacks[node.caller - 1].index : INP_NODE_ROOT;
        stacks[i].index = resolve_frame(chunk, caller, &functions[node.function - 1], node.line);
    }
    thread_row *threads = ROWS(chunk, THREADS, thread_row);
    for (size_t i = 0; i < ROW_COUNT(chunk, THREADS, thread_row); i++) {
        threads[i].thread.process = process;
        threads[i].index = inp_profile_add_thread(chunk->profile, &threads[i].thread);
    }
}

static inp_site resolve_site(const inp_chunk_reader *chunk, const event_row *row, uint32_t others) {
    inp_site own = row->site,
             site = {others, INP_NODE_NATIVE, .tags = chunk->process.tags, .state = own.state};
    if (own.thread) site.thread = ROWS(chunk, THREADS, thread_row)[own.thread - 1].index;
    if (own.stack) site.stack = ROWS(chunk, STACKS, stack_row)[own.stack - 1].index;
    if (site.stack == INP_NODE_ROOT) site.stack = INP_NODE_NATIVE;
    if (own.tags) site.tags = ROWS(chunk, TAGS, uint32_t)[own.tags - 1];
    if (row->weight.cause != INP_NOT_A_GAP && row->weight.cause != INP_CAUSE_NATIVE)
        site.stack = INP_NODE_LOST;
    return site;
}

/* Takes off a wait what has been added of it before. False if nothing is left. */
static bool deduct_advance(inp_chunk_reader *chunk, event_row *row, bool goes_on) {
    if (!row->site.thread || !inp_state_lasts(row->site.state) ||
        row->site.state == INP_STATE_AWAIT)
        return true;
    int64_t *advance = &ROWS(chunk, THREADS, thread_row)[row->site.thread - 1].advance;
    int64_t *length = &row->weight.values.of[INP_TYPE_WALL];
    int64_t known = *advance < *length ? *advance : *length;
    *length -= known;
    row->time = inp_sum(row->time, known / 1000);
    *advance += goes_on ? *length : -known;
    return *length > 0 || known == 0;
}

/* A time of 0 is one that is not known. */
static int64_t shifted(int64_t time, int64_t shift) {
    if (time == 0 || shift == 0) return time;
    return time + shift < 1                   ? 1
           : time + shift < MOST_MICROSECONDS ? time + shift
                                              : MOST_MICROSECONDS;
}

static uint32_t resolve_process(const inp_chunk_reader *chunk, int64_t shift) {
    inp_process process = chunk->process;
    process.start = shifted(process.start, shift);
    process.end = shifted(process.end, shift);
    if (process.counters.removed_until <= MOST_MICROSECONDS)
        process.counters.removed_until =
            (uint64_t)shifted((int64_t)process.counters.removed_until, shift);
    return inp_profile_add_process(chunk->profile, &process);
}

static void resolve(inp_chunk_reader *chunk, int64_t since, int64_t until) {
    inprof_profile *profile = chunk->profile;
    inp_profile_thread other = {.other = true};
    int64_t shift =
        inp_clock_steps_shift(chunk->clock_steps, &chunk->provenance, chunk->clock_step);
    other.process = resolve_process(chunk, shift);
    if (!chunk->process.is_import)
        other.name = inp_profile_string(profile, inp_text_of("(other threads)"));
    uint32_t others = inp_profile_add_thread(profile, &other);
    resolve_tables(chunk, other.process);
    inp_read_end_waits(chunk);
    bool has_copies =
        chunk->copies && inp_duplicates_concern(chunk->copies, profile, &chunk->process);
    for (size_t section = INP_READ_SAMPLES; section <= INP_READ_SUMS; section++) {
        for (size_t i = 0; i < INP_COUNT(chunk->rows[section], event_row); i++) {
            event_row row = INP_ITEMS(chunk->rows[section], event_row)[i];
            if (section == INP_READ_WAITS && row.site.state == INP_STATE_NONE) continue;
            if ((section == INP_READ_SPANS || section == INP_READ_WAITS) &&
                !deduct_advance(chunk, &row, section == INP_READ_WAITS))
                continue;
            inp_site site = resolve_site(chunk, &row, others);
            row.time = shifted(row.time, shift);
            if (!has_copies ||
                !inp_duplicates_meet(chunk->copies, profile, row.time, site, &row.weight))
                inp_profile_add_event_within(profile, row.time, site, &row.weight, since, until);
        }
    }
}

void inp_chunk_read_so_far(inp_chunk_reader *chunk, int64_t since) {
    if (chunk->has_blocks) resolve(chunk, since, INT64_MAX);
    event_row *waits = ROWS(chunk, WAITS, event_row);
    size_t kept = 0;
    for (size_t i = 0; i < ROW_COUNT(chunk, WAITS, event_row); i++)
        if (waits[i].site.state != INP_STATE_NONE) waits[kept++] = waits[i];
    for (size_t i = INP_READ_SAMPLES; i <= INP_READ_SUMS; i++)
        chunk->rows[i].size = i == INP_READ_WAITS ? kept * sizeof *waits : 0;
}

void inp_chunk_read_end(inp_chunk_reader *chunk, int64_t since, int64_t until) {
    if (chunk->has_blocks) resolve(chunk, since, until);
    inp_chunk_read_drop(chunk);
}
