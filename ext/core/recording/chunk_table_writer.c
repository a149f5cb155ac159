/* The rows that others refer to by number. Each is written once in a chunk. */
#include "base/text.h"
#include "recording/chunk_sections.h"
#include "recording/chunk_writer.h"

static msgpack_packer begin_row(inp_chunk_writer *writer) {
    inp_buffer_clear(&writer->row);
    return inp_packer_for(&writer->row);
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
    inp_pack_text(packer, name);
    inp_pack_text(packer, file);
    msgpack_pack_uint32(packer, first_line);
}

uint32_t inp_chunk_function(inp_chunk_writer *writer, inprof_text name, inprof_text file,
                            uint32_t first_line) {
    msgpack_packer packer = begin_row(writer);
    pack_function(&packer, 3, name, file, first_line);
    return end_row(writer, FUNCTIONS);
}

void inp_chunk_source(inp_chunk_writer *writer, inprof_text file, inp_revision revision,
                      inprof_text path) {
    msgpack_packer packer = begin_row(writer);
    msgpack_pack_array(&packer, 3);
    inp_pack_text(&packer, file);
    msgpack_pack_int64(&packer, revision);
    inp_pack_text(&packer, path);
    end_row(writer, SOURCES);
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
    inp_pack_text(&packer, module->path);
    inp_pack_text(&packer, module->build_id);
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
    inp_pack_tags(&packer, tags, count);
    return end_row(writer, TAGS);
}

uint32_t inp_chunk_thread(inp_chunk_writer *writer, uint64_t serial, int64_t thread_id,
                          inprof_text name) {
    msgpack_packer packer = begin_row(writer);
    msgpack_pack_array(&packer, 3);
    msgpack_pack_uint64(&packer, serial);
    msgpack_pack_int64(&packer, thread_id);
    inp_pack_text(&packer, name);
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
