#include "format/chunk_writer.h"

#include <msgpack.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/table.h"
#include "base/text.h"

/* The first bounds the memory of the process that writes, the second that of the reader. */
enum { MOST_TABLE_BYTES = 768 * 1024, MOST_CHUNK_BYTES = 4 * 1024 * 1024 };

enum { MODULES, FUNCTIONS, STACKS, TAGS, THREADS, TABLE_COUNT };
enum { SAMPLES = TABLE_COUNT, SPANS, ALLOCATIONS, WAITS, GAPS, SUMS, RENAMES, SECTION_COUNT };
static const char *const section_names[SECTION_COUNT] = {
    "modules", "functions",   "stacks", "tags", "threads", "samples",
    "spans",   "allocations", "waits",  "gaps", "sums",    "renames"};

/* The packed items of one of the next block's arrays. */
typedef struct section {
    inp_buffer bytes;
    uint32_t items;
    int64_t last_time;
} section;

struct inp_chunk_writer {
    inp_buffer process;
    inp_table tables[TABLE_COUNT];
    section sections[SECTION_COUNT];
    inp_buffer counters;
    inp_buffer error;
    inp_buffer row;
    size_t written;
    size_t discounted_bytes;
    size_t image_bytes; /* they do not fill a chunk, since the next would have to repeat them */
    bool is_touched;
    bool failed;
};

static int append_packed(void *buffer, const char *data, size_t size) {
    return inp_buffer_append(buffer, data, size) ? 0 : -1;
}

static msgpack_packer packer_for(inp_buffer *buffer) {
    return (msgpack_packer){.data = buffer, .callback = append_packed};
}

static void pack_text(msgpack_packer *packer, inprof_text text) {
    inp_buffer repaired = {0};
    if (!inp_text_is_valid(text)) {
        inp_buffer_append_repaired(&repaired, text);
        text = inp_buffer_text(&repaired);
    }
    msgpack_pack_str(packer, text.size);
    msgpack_pack_str_body(packer, text.data, text.size);
    inp_buffer_free(&repaired);
}

static void pack_text_field(msgpack_packer *packer, const char *key, inprof_text value) {
    pack_text(packer, inp_text_of(key));
    pack_text(packer, value);
}

static void pack_integer_field(msgpack_packer *packer, const char *key, int64_t value) {
    pack_text(packer, inp_text_of(key));
    msgpack_pack_int64(packer, value);
}

static void pack_tags(msgpack_packer *packer, const inprof_tag *tags, size_t count) {
    msgpack_pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_text(packer, tags[i].key);
        pack_text(packer, tags[i].value);
    }
}

void inp_pack_process(const inp_process_info *process, inp_buffer *out) {
    msgpack_packer packer = packer_for(out);
    msgpack_pack_map(&packer, 11U + (process->types != 0) + (process->caveat.size > 0));
    if (process->caveat.size) pack_text_field(&packer, "caveat", process->caveat);
    pack_text_field(&packer, "id", process->id);
    pack_text_field(&packer, "parent_id", process->parent_id);
    pack_integer_field(&packer, "pid", process->pid);
    pack_integer_field(&packer, "parent_pid", process->parent_pid);
    pack_integer_field(&packer, "start", process->start);
    pack_text_field(&packer, "runtime", process->runtime);
    pack_text_field(&packer, "mode", process->mode);
    pack_text_field(&packer, "timer", process->timer);
    pack_integer_field(&packer, "rate", process->rate);
    pack_text(&packer, inp_text_of("command"));
    msgpack_pack_array(&packer, process->command_count);
    for (size_t i = 0; i < process->command_count; i++)
        pack_text(&packer, process->command[i]);
    pack_text(&packer, inp_text_of("tags"));
    pack_tags(&packer, process->tags, process->tag_count);
    if (!process->types) return;
    pack_text(&packer, inp_text_of("types"));
    msgpack_pack_array(&packer, (size_t)__builtin_popcount(process->types));
    for (inp_column column = 0; column < INP_COLUMN_COUNT; column++)
        if (inp_columns_have(process->types, column))
            pack_text(&packer, inp_text_of(inp_column_types[column].name));
}

inp_chunk_writer *inp_chunk_writer_new(inprof_text packed_process) {
    inp_chunk_writer *writer = calloc(1, sizeof *writer);
    if (!writer) return NULL;
    writer->tables[STACKS].key_size = 3 * sizeof(uint32_t);
    if (inp_buffer_append(&writer->process, packed_process.data, packed_process.size))
        return writer;
    free(writer);
    return NULL;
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

static msgpack_packer add_items(inp_chunk_writer *writer, int which, uint32_t count) {
    writer->sections[which].items += count;
    return packer_for(&writer->sections[which].bytes);
}

static msgpack_packer begin_row(inp_chunk_writer *writer) {
    inp_buffer_clear(&writer->row);
    return packer_for(&writer->row);
}

/* A row's packed form is also its key. */
static uint32_t end_row(inp_chunk_writer *writer, int which) {
    const inp_buffer *row = &writer->row;
    bool added = false;
    uint32_t index = row->failed
                         ? INP_NO_INDEX
                         : inp_table_intern(&writer->tables[which], row->data, row->size, &added);
    if (index == INP_NO_INDEX) writer->failed = true;
    if (added) {
        writer->sections[which].items++;
        inp_buffer_append(&writer->sections[which].bytes, row->data, row->size);
    }
    return index + 1;
}

static void pack_function(msgpack_packer *packer, size_t items, inprof_text name, inprof_text file,
                          uint32_t first_line) {
    msgpack_pack_array(packer, items);
    pack_text(packer, name);
    pack_text(packer, file);
    msgpack_pack_uint32(packer, first_line);
}

uint32_t inp_chunk_function(inp_chunk_writer *writer, inprof_text name, inprof_text file,
                            uint32_t first_line) {
    msgpack_packer packer = begin_row(writer);
    pack_function(&packer, 3, name, file, first_line);
    return end_row(writer, FUNCTIONS);
}

uint32_t inp_chunk_module(inp_chunk_writer *writer, const inp_module_info *module) {
    enum { MOST_IMAGE_BYTES = 16 << 20 }; /* in one chunk */
    bool added;
    uint32_t index =
        inp_table_intern(&writer->tables[MODULES], &module->key, sizeof module->key, &added);
    if (index == INP_NO_INDEX) writer->failed = true;
    if (!added) return index + 1;
    size_t size =
        writer->image_bytes + module->image.size <= MOST_IMAGE_BYTES ? module->image.size : 0;
    writer->image_bytes += size;
    msgpack_packer packer = add_items(writer, MODULES, 1);
    msgpack_pack_array(&packer, 4);
    pack_text(&packer, module->path);
    pack_text(&packer, module->build_id);
    msgpack_pack_int64(&packer, module->modified);
    msgpack_pack_bin(&packer, size);
    msgpack_pack_bin_body(&packer, module->image.data, size);
    return index + 1;
}

uint32_t inp_chunk_native_function(inp_chunk_writer *writer, const inp_native_function *function) {
    msgpack_packer packer = begin_row(writer);
    pack_function(&packer, 7, function->name, function->file, function->first_line);
    msgpack_pack_uint32(&packer, 0);
    msgpack_pack_uint32(&packer, function->module);
    msgpack_pack_uint64(&packer, function->start);
    msgpack_pack_uint64(&packer, function->address);
    return end_row(writer, FUNCTIONS);
}

uint32_t inp_chunk_provisional_function(inp_chunk_writer *writer, inprof_text name,
                                        inprof_text file, uint32_t first_line, uint32_t key) {
    msgpack_packer packer = begin_row(writer);
    pack_function(&packer, 4, name, file, first_line);
    msgpack_pack_uint32(&packer, key);
    return end_row(writer, FUNCTIONS);
}

void inp_chunk_rename(inp_chunk_writer *writer, uint32_t function, inprof_text name,
                      inprof_text file, uint32_t first_line) {
    msgpack_packer packer = add_items(writer, RENAMES, 1);
    pack_function(&packer, 4, name, file, first_line);
    msgpack_pack_uint32(&packer, function);
}

uint32_t inp_chunk_tags(inp_chunk_writer *writer, const inprof_tag *tags, size_t count) {
    if (count == 0) return 0;
    msgpack_packer packer = begin_row(writer);
    pack_tags(&packer, tags, count);
    return end_row(writer, TAGS);
}

uint32_t inp_chunk_thread(inp_chunk_writer *writer, uint64_t serial, int64_t thread_id,
                          inprof_text name) {
    msgpack_packer packer = begin_row(writer);
    msgpack_pack_array(&packer, 3);
    msgpack_pack_uint64(&packer, serial);
    msgpack_pack_int64(&packer, thread_id);
    pack_text(&packer, name);
    return end_row(writer, THREADS);
}

uint32_t inp_chunk_stack(inp_chunk_writer *writer, uint32_t caller, uint32_t function,
                         uint32_t line) {
    const uint32_t key[] = {caller, function, line};
    bool added;
    uint32_t index = inp_table_intern(&writer->tables[STACKS], key, sizeof key, &added);
    if (index == INP_NO_INDEX) writer->failed = true;
    if (added) {
        msgpack_packer packer = add_items(writer, STACKS, INP_LENGTH(key));
        for (size_t i = 0; i < INP_LENGTH(key); i++)
            msgpack_pack_uint32(&packer, key[i]);
    }
    return index + 1;
}

static void pack_site(msgpack_packer *packer, inp_chunk_site site) {
    msgpack_pack_uint32(packer, site.thread);
    msgpack_pack_uint32(packer, site.stack);
    msgpack_pack_uint32(packer, site.tags);
}

static msgpack_packer begin_sample(inp_chunk_writer *writer, int which, uint32_t amounts,
                                   int64_t time, inp_chunk_site site) {
    msgpack_packer packer = add_items(writer, which, 4 + amounts);
    msgpack_pack_int64(&packer, time - writer->sections[which].last_time);
    writer->sections[which].last_time = time;
    pack_site(&packer, site);
    return packer;
}

void inp_chunk_sample(inp_chunk_writer *writer, int64_t time, uint32_t thread, uint32_t stack,
                      uint32_t tags, uint64_t cpu) {
    msgpack_packer packer =
        begin_sample(writer, SAMPLES, 1, time, (inp_chunk_site){thread, stack, .tags = tags});
    msgpack_pack_uint64(&packer, cpu);
}

static void pack_allocated(msgpack_packer *packer, const inp_values *values) {
    msgpack_pack_int64(packer, values->of[INP_COLUMN_ALLOC_OBJECTS]);
    msgpack_pack_int64(packer, values->of[INP_COLUMN_ALLOC_SPACE]);
}

void inp_chunk_amounts(inp_chunk_writer *writer, int64_t time, inp_chunk_site site,
                       const inp_values *values) {
    int64_t cpu = values->of[INP_COLUMN_CPU] / 1000;
    int64_t length = values->of[inp_state_column(site.state)] / 1000;
    if (site.state == INP_STATE_NONE) {
        msgpack_packer packer = begin_sample(writer, ALLOCATIONS, 2, time, site);
        pack_allocated(&packer, values);
    } else if (site.state == INP_STATE_RUNNING && length == cpu) {
        inp_chunk_sample(writer, time, site.thread, site.stack, site.tags, (uint64_t)cpu);
    } else {
        msgpack_packer packer = begin_sample(writer, SPANS, 3, time, site);
        msgpack_pack_uint32(&packer, site.state);
        msgpack_pack_int64(&packer, length);
        msgpack_pack_int64(&packer,
                           inp_state_lasts(site.state) ? values->of[INP_COLUMN_SAMPLES] : cpu);
    }
}

void inp_chunk_open_wait(inp_chunk_writer *writer, int64_t since, inp_chunk_site site) {
    msgpack_packer packer = add_items(writer, WAITS, 1);
    msgpack_pack_array(&packer, 5);
    pack_site(&packer, site);
    msgpack_pack_uint32(&packer, site.state);
    msgpack_pack_int64(&packer, since);
}

void inp_chunk_withdraw_wait(inp_chunk_writer *writer, uint32_t thread) {
    msgpack_packer packer = add_items(writer, WAITS, 1);
    msgpack_pack_array(&packer, 1);
    msgpack_pack_uint32(&packer, thread);
}

static msgpack_packer begin_gap(inp_chunk_writer *writer, size_t items, int64_t time,
                                uint32_t thread, inp_cause cause) {
    msgpack_packer packer = add_items(writer, GAPS, 1);
    msgpack_pack_array(&packer, items);
    msgpack_pack_int64(&packer, time);
    msgpack_pack_uint32(&packer, thread);
    pack_text(&packer, inp_text_of(inp_cause_names[cause]));
    return packer;
}

void inp_chunk_gap(inp_chunk_writer *writer, int64_t time, uint32_t thread, inp_cause cause,
                   uint64_t count, uint64_t cpu) {
    msgpack_packer packer = begin_gap(writer, 5, time, thread, cause);
    msgpack_pack_uint64(&packer, count);
    msgpack_pack_uint64(&packer, cpu);
}

void inp_chunk_lost_amounts(inp_chunk_writer *writer, int64_t time, inp_chunk_site site,
                            inp_cause cause, const inp_values *values) {
    msgpack_packer packer = begin_gap(writer, 7, time, site.thread, cause);
    msgpack_pack_int64(&packer, values->of[INP_COLUMN_SAMPLES]);
    msgpack_pack_int64(&packer, values->of[INP_COLUMN_CPU] / 1000);
    if (site.state == INP_STATE_NONE) {
        pack_allocated(&packer, values);
        return;
    }
    msgpack_pack_uint32(&packer, site.state);
    msgpack_pack_int64(&packer, values->of[inp_state_column(site.state)] / 1000);
}

void inp_chunk_sum(inp_chunk_writer *writer, inp_chunk_site site, inp_columns types,
                   const inp_values *values) {
    msgpack_packer packer = add_items(writer, SUMS, 1);
    msgpack_pack_array(&packer,
                       3 + (size_t)__builtin_popcount(types) + (site.state != INP_STATE_NONE));
    pack_site(&packer, site);
    for (inp_column column = 0; column < INP_COLUMN_COUNT; column++)
        if (inp_columns_have(types, column)) msgpack_pack_int64(&packer, values->of[column]);
    if (site.state != INP_STATE_NONE) msgpack_pack_uint32(&packer, site.state);
}

void inp_chunk_counters(inp_chunk_writer *writer, const inp_counters *counters) {
    const struct {
        const char *name;
        uint64_t value;
    } fields[] = {{"overhead", counters->overhead / 1000},
                  {"tags_dropped", counters->tags_dropped},
                  {"tags_cut", counters->tags_cut},
                  {"expired", counters->expired},
                  {"missed", counters->missed}};
    size_t used = 0;
    for (size_t i = 0; i < INP_LENGTH(fields); i++)
        used += fields[i].value != 0;
    inp_buffer_clear(&writer->counters);
    msgpack_packer packer = packer_for(&writer->counters);
    msgpack_pack_map(&packer, used);
    for (size_t i = 0; i < INP_LENGTH(fields); i++)
        if (fields[i].value) pack_integer_field(&packer, fields[i].name, (int64_t)fields[i].value);
}

void inp_chunk_error(inp_chunk_writer *writer, inprof_text message) {
    inp_buffer_clear(&writer->error);
    msgpack_packer packer = packer_for(&writer->error);
    pack_text(&packer, message);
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
    return table_bytes(writer) > MOST_TABLE_BYTES + 2 * writer->discounted_bytes ||
           writer->written + pending_bytes(writer) >
               MOST_CHUNK_BYTES + writer->image_bytes + writer->discounted_bytes;
}

static void clear_pending(inp_chunk_writer *writer) {
    writer->is_touched = false;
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
    msgpack_packer packer = packer_for(out);
    pack_text(&packer, inp_text_of(key));
    inp_buffer_append(out, value->data, value->size);
}

static void pack_body(const inp_chunk_writer *writer, int64_t time, inp_buffer *out) {
    bool opens_chunk = writer->written == 0;
    size_t fields = 1U + opens_chunk + (writer->counters.size > 0) + (writer->error.size > 0);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        fields += writer->sections[i].items > 0;

    msgpack_packer packer = packer_for(out);
    msgpack_pack_map(&packer, fields);
    if (opens_chunk) pack_prepared_field(out, "process", &writer->process);
    pack_integer_field(&packer, "time", time);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        const section *part = &writer->sections[i];
        if (part->items == 0) continue;
        if (part->bytes.failed) out->failed = true;
        pack_text(&packer, inp_text_of(section_names[i]));
        msgpack_pack_array(&packer, part->items);
        inp_buffer_append(out, part->bytes.data, part->bytes.size);
    }
    pack_prepared_field(out, "counters", &writer->counters);
    pack_prepared_field(out, "error", &writer->error);
}

bool inp_chunk_end_block(inp_chunk_writer *writer, int64_t time, inp_buffer *out) {
    size_t start = out->size;
    inp_buffer_extend(out, INP_BLOCK_HEAD_SIZE);
    pack_body(writer, time, out);
    clear_pending(writer);
    size_t end = out->size;
    out->size = start;
    if (out->failed || writer->failed) return false;

    /* The head has a fixed size, so it can be packed into the room that was left for it. */
    const Bytef *body = (const Bytef *)out->data + start + INP_BLOCK_HEAD_SIZE;
    uint32_t body_size = (uint32_t)(end - start - INP_BLOCK_HEAD_SIZE);
    uint32_t checksum = (uint32_t)crc32(0, body, body_size);
    msgpack_packer packer = packer_for(out);
    inp_buffer_append(out, INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE);
    msgpack_pack_uint8(&packer, INP_FORMAT_VERSION);
    msgpack_pack_fix_uint32(&packer, body_size);
    msgpack_pack_fix_uint32(&packer, checksum);
    out->size = end;
    writer->written += end - start;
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
