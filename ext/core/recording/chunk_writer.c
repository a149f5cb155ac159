#include "recording/chunk_writer.h"

#include <stdlib.h>

#include "base/text.h"
#include "recording/block_writer.h"
#include "recording/chunk_sections.h"
#include "recording/provenance.h"

/* This bounds the memory of the process that writes. */
enum { MOST_TABLE_BYTES = 768 * 1024 };

/* A slice decodes whole chunks, so they are small. Each repeats its tables, so they are several
 * times as large as those. */
enum { LEAST_CHUNK_BYTES = 128 * 1024, CHUNK_BYTES_PER_TABLE_BYTE = 4 };

static const char *const section_names[SECTION_COUNT] = {
    "modules", "functions",   "stacks",  "tags",  "threads", "sources", "samples",
    "spans",   "allocations", "amounts", "waits", "gaps",    "sums",    "renames"};

static void pack_users(msgpack_packer *packer, inp_users users) {
    inp_pack_text(packer, inp_text_of("users"));
    msgpack_pack_array(packer, users.count);
    for (size_t i = 0; i < users.count; i++)
        msgpack_pack_uint32(packer, users.list[i].id);
}

/* A reader knows the usual types of CPU mode. */
static bool lists_types(const inp_process_info *process) {
    return process->types && !(process->types == INP_CPU_TYPES &&
                               inp_text_is(process->mode, inp_mode_infos[INPROF_MODE_CPU].name));
}

void inp_pack_process(const inp_process_info *process, inp_buffer *out) {
    msgpack_packer packer = inp_packer_for(out);
    msgpack_pack_map(&packer, 11U + lists_types(process) + (process->caveat.size > 0) +
                                  (process->tree ? 4 : 0) + (process->users.count > 0));
    if (process->users.count) pack_users(&packer, process->users);
    if (process->caveat.size) inp_pack_text_field(&packer, "caveat", process->caveat);
    inp_pack_text_field(&packer, "id", process->id);
    inp_pack_text_field(&packer, "parent_id", process->parent_id);
    if (process->tree) {
        inp_pack_text_field(&packer, "family", inp_text_of(inp_id_text_of(process->tree).text));
        inp_pack_integer_field(&packer, "pid_space", (int64_t)process->pid_space);
        inp_pack_integer_field(&packer, "birth", (int64_t)process->birth);
        inp_pack_integer_field(&packer, "boot_time", process->boot_time);
    }
    inp_pack_integer_field(&packer, "pid", process->pid);
    inp_pack_integer_field(&packer, "parent_pid", process->parent_pid);
    inp_pack_integer_field(&packer, "start", process->start);
    inp_pack_text_field(&packer, "runtime", process->runtime);
    inp_pack_text_field(&packer, "mode", process->mode);
    inp_pack_text_field(&packer, "timer", process->timer);
    inp_pack_integer_field(&packer, "rate", process->rate);
    inp_pack_text(&packer, inp_text_of("command"));
    msgpack_pack_array(&packer, process->command_count);
    for (size_t i = 0; i < process->command_count; i++)
        inp_pack_text(&packer, process->command[i]);
    inp_pack_text(&packer, inp_text_of("tags"));
    inp_pack_tags(&packer, process->tags, process->tag_count);
    if (!lists_types(process)) return;
    inp_pack_text(&packer, inp_text_of("types"));
    msgpack_pack_array(&packer, (size_t)__builtin_popcount(process->types));
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        if (inp_type_set_has(process->types, type))
            inp_pack_text(&packer, inp_text_of(inp_type_name(process->types, type)));
}

inp_chunk_writer *inp_chunk_writer_new(inprof_text packed_process) {
    inp_chunk_writer *writer = calloc(1, sizeof *writer);
    if (!writer) return NULL;
    writer->tables[STACKS].key_size = 3 * sizeof(uint32_t);
    inp_unpacked map = {0};
    inp_unpack_status status = inp_unpack(packed_process, &map);
    if (status == INP_UNPACK_DONE) inp_process_types_read(&map.data, &writer->types);
    inp_unpacked_free(&map);
    if (status != INP_UNPACK_NO_MEMORY &&
        inp_buffer_append(&writer->process, packed_process.data, packed_process.size))
        return writer;
    free(writer);
    return NULL;
}

const inp_process_types *inp_chunk_types(const inp_chunk_writer *writer) {
    return &writer->types;
}

void inp_chunk_writer_free(inp_chunk_writer *writer) {
    if (!writer) return;
    for (size_t i = 0; i < INP_LENGTH(writer->tables); i++)
        inp_table_free(&writer->tables[i]);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        inp_buffer_free(&writer->sections[i].bytes);
    inp_buffer_free(&writer->process);
    inp_buffer_free(&writer->counters);
    inp_buffer_free(&writer->error);
    inp_buffer_free(&writer->row);
    free(writer);
}

void inp_chunk_counters(inp_chunk_writer *writer, const inp_counters *counters) {
    const struct {
        const char *name;
        uint64_t value;
    } fields[] = {{"overhead", counters->overhead / 1000},
                  {"tags_dropped", counters->tags_dropped},
                  {"tags_cut", counters->tags_cut},
                  {"throttled", counters->throttled},
                  {"expired", counters->expired},
                  {"missed", counters->missed},
                  {"removed", counters->removed},
                  {"removed_until", counters->removed_until},
                  {"written", counters->written},
                  {"ending", counters->ending},
                  {"busy", counters->busy}};
    size_t used = 0;
    for (size_t i = 0; i < INP_LENGTH(fields); i++)
        used += fields[i].value != 0;
    inp_buffer_clear(&writer->counters);
    msgpack_packer packer = inp_packer_for(&writer->counters);
    msgpack_pack_map(&packer, used);
    for (size_t i = 0; i < INP_LENGTH(fields); i++)
        if (fields[i].value)
            inp_pack_integer_field(&packer, fields[i].name, (int64_t)fields[i].value);
}

void inp_chunk_count(inp_chunk_writer *writer, uint64_t earlier, uint64_t count) {
    writer->earlier = writer->written == 0 ? earlier : 0;
    writer->count = count;
    /* A block that has no count is counted by its rows, and these may be of another type. */
    writer->has_count = count > 0 || writer->sections[ALLOCATIONS].items > 0;
}

void inp_chunk_error(inp_chunk_writer *writer, inprof_text message) {
    inp_buffer_clear(&writer->error);
    msgpack_packer packer = inp_packer_for(&writer->error);
    inp_pack_text(&packer, message);
}

static size_t pending_bytes(const inp_chunk_writer *writer) {
    size_t bytes = writer->counters.size + writer->error.size;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        bytes += writer->sections[i].bytes.size;
    return bytes;
}

void inp_chunk_touch(inp_chunk_writer *writer) {
    writer->is_touched = true;
}

void inp_chunk_clock_step(inp_chunk_writer *writer, int64_t step) {
    if (step == writer->clock_step) return;
    writer->clock_step = step;
    writer->has_clock_step = writer->is_touched = true;
}

bool inp_chunk_has_news(const inp_chunk_writer *writer) {
    return pending_bytes(writer) > 0 || writer->is_touched || writer->failed;
}

static size_t table_bytes(const inp_chunk_writer *writer) {
    size_t bytes = 0;
    for (size_t i = 0; i < INP_LENGTH(writer->tables); i++)
        bytes += inp_table_bytes(&writer->tables[i]);
    return bytes;
}

void inp_chunk_discount_tables(inp_chunk_writer *writer) {
    writer->discounted_bytes = table_bytes(writer);
}

bool inp_chunk_is_full(const inp_chunk_writer *writer) {
    size_t tables = table_bytes(writer);
    return tables > MOST_TABLE_BYTES + 2 * writer->discounted_bytes ||
           writer->written + pending_bytes(writer) >
               LEAST_CHUNK_BYTES + CHUNK_BYTES_PER_TABLE_BYTE * tables + writer->image_bytes;
}

static void clear_pending(inp_chunk_writer *writer) {
    writer->is_touched = writer->has_count = false;
    writer->earlier = writer->count = 0;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        inp_buffer_clear(&writer->sections[i].bytes);
        writer->sections[i].items = 0;
    }
    inp_buffer_clear(&writer->counters);
    inp_buffer_clear(&writer->error);
}

static void pack_prepared_field(inp_buffer *out, const char *key, const inp_buffer *value) {
    if (value->failed) out->failed = true;
    if (value->size == 0) return;
    msgpack_packer packer = inp_packer_for(out);
    inp_pack_text(&packer, inp_text_of(key));
    inp_buffer_append(out, value->data, value->size);
}

static void pack_body(const inp_chunk_writer *writer, int64_t time, inp_buffer *out) {
    bool opens_chunk = writer->written == 0;
    size_t fields = 1U + opens_chunk + (writer->counters.size > 0) + (writer->error.size > 0) +
                    (writer->earlier > 0) + writer->has_count + writer->has_clock_step;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        fields += writer->sections[i].items > 0;

    msgpack_packer packer = inp_packer_for(out);
    msgpack_pack_map(&packer, fields);
    if (opens_chunk) pack_prepared_field(out, "process", &writer->process);
    inp_pack_integer_field(&packer, "time", time);
    if (writer->has_clock_step) inp_pack_integer_field(&packer, "clock_step", writer->clock_step);
    if (writer->earlier) inp_pack_integer_field(&packer, "earlier", (int64_t)writer->earlier);
    if (writer->has_count) inp_pack_integer_field(&packer, "count", (int64_t)writer->count);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        const section *part = &writer->sections[i];
        if (part->items == 0) continue;
        if (part->bytes.failed) out->failed = true;
        inp_pack_text(&packer, inp_text_of(section_names[i]));
        msgpack_pack_array(&packer, part->items);
        inp_buffer_append(out, part->bytes.data, part->bytes.size);
    }
    pack_prepared_field(out, "counters", &writer->counters);
    pack_prepared_field(out, "error", &writer->error);
}

bool inp_chunk_end_block(inp_chunk_writer *writer, int64_t time, inp_buffer *out) {
    size_t start = inp_block_begin(out);
    pack_body(writer, time, out);
    clear_pending(writer);
    if (writer->failed) out->size = start;
    if (writer->failed || !inp_block_end(out, start)) return false;
    writer->written += out->size - start;
    return true;
}

void inp_chunk_restart(inp_chunk_writer *writer) {
    for (size_t i = 0; i < INP_LENGTH(writer->tables); i++)
        inp_table_clear(&writer->tables[i]);
    clear_pending(writer);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        writer->sections[i].last_time = 0;
    writer->written = writer->image_bytes = writer->discounted_bytes = 0;
    writer->failed = false;
}
