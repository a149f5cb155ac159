/* Gives the chunk's numbers to what records refer to: functions, stacks, tag sets and threads. */
#include "base/path_text.h"
#include "live/capture/tag_set.h"
#include "live/encoder.h"

typedef struct awaited_name {
    inp_name_ref ref;
    uint32_t function;
    int64_t time; /* of its first sample */
} awaited_name;

typedef struct numbered_frame {
    inp_frame frame;
    uint32_t stack;
} numbered_frame;

void inp_encoder_forget_refs(inp_encoder *encoder) {
    inp_table_clear(&encoder->known);
    inp_buffer_clear(&encoder->numbers);
    inp_buffer_clear(&encoder->last_stack);
}

typedef enum name_kind { FUNCTION, TAGS, THREAD } name_kind;

typedef struct name {
    inprof_text text;
    inprof_text detail;
    uint32_t line;
    bool is_provisional;
} name;

/* Gives the final name in place of a provisional one, if it has come. False if it has expired. */
static bool read_name(inp_encoder *encoder, inp_name_ref ref, name *out) {
    inp_name_entry entry;
    uint64_t text_at;
    if (!ref || !inp_name_log_find(&encoder->names, ref, &entry, &text_at) ||
        (entry.successor > INP_NAME_PROVISIONAL &&
         !inp_name_log_find(&encoder->names, entry.successor, &entry, &text_at)))
        return false;
    size_t size = (size_t)entry.text_size + entry.detail_size;
    inp_buffer_clear(&encoder->text);
    char *bytes = inp_buffer_extend(&encoder->text, size);
    if (!bytes) return false;
    inp_ring_buffer_read(encoder->names.buffer, text_at, bytes, size);
    *out = (name){{bytes, entry.text_size},
                  {bytes + entry.text_size, entry.detail_size},
                  entry.line,
                  entry.successor == INP_NAME_PROVISIONAL};
    return true;
}

/* Gives a function's file as text, which holds until the next call. */
static inprof_text take_file(inp_encoder *encoder, const name *found, int64_t time) {
    if (encoder->on_file) encoder->on_file(encoder->file_context, found->detail, time);
    inp_buffer_clear(&encoder->file);
    return inp_path_escape(&encoder->file, found->detail) ? inp_buffer_text(&encoder->file)
                                                          : found->detail;
}

static uint32_t add_function(inp_encoder *encoder, inp_name_ref ref, const name *found) {
    inp_chunk_writer *writer = encoder->writer;
    inprof_text file = take_file(encoder, found, encoder->time);
    if (!found->is_provisional) return inp_chunk_function(writer, found->text, file, found->line);
    awaited_name awaited = {
        ref, inp_chunk_provisional_function(writer, found->text, file, found->line, ref),
        encoder->time};
    inp_buffer_append(&encoder->awaited, &awaited, sizeof awaited);
    return awaited.function;
}

bool inp_encode_renames(inp_encoder *encoder) {
    awaited_name *awaited = INP_ITEMS(encoder->awaited, awaited_name);
    size_t kept = 0;
    for (size_t i = 0; i < INP_COUNT(encoder->awaited, awaited_name); i++) {
        name found;
        if (!read_name(encoder, awaited[i].ref, &found)) continue;
        if (found.is_provisional)
            awaited[kept++] = awaited[i];
        else
            inp_chunk_rename(encoder->writer, awaited[i].function, found.text,
                             take_file(encoder, &found, awaited[i].time), found.line);
    }
    encoder->awaited.size = kept * sizeof *awaited;
    return kept > 0;
}

uint32_t inp_encode_tags(inp_encoder *encoder, inprof_text tag_set) {
    inprof_tag tags[INP_MAX_TAG_ENTRIES];
    return inp_chunk_tags(encoder->writer, tags, inp_tag_entries(tag_set, tags));
}

/* The entry holds the tags that every thread had, and its line is the ref of the thread's own.
 * Gives 0 if those have expired. */
static uint32_t add_layered_tags(inp_encoder *encoder, const name *layer) {
    inp_buffer beneath = {0};
    inp_buffer *bytes = &encoder->text;
    name own;
    uint32_t number = 0;
    if (inp_buffer_append(&beneath, layer->text.data, layer->text.size) &&
        read_name(encoder, layer->line, &own) && inp_buffer_extend(bytes, beneath.size)) {
        size_t size = inp_tag_bytes_fill(bytes->data, own.text.size, inp_buffer_text(&beneath));
        number = inp_encode_tags(encoder, (inprof_text){bytes->data, size});
    }
    inp_buffer_free(&beneath);
    return number;
}

/* 0 if the name has expired. */
static uint32_t add_to_chunk(inp_encoder *encoder, inp_name_ref ref, name_kind kind,
                             const inp_record *record) {
    name found;
    if (kind == FUNCTION && inp_frame_is_native((inp_frame){.function = ref}))
        return encoder->merger.merge ? encoder->merger.write_location(ref, encoder->writer) : 0;
    if (!read_name(encoder, ref, &found)) return 0;
    if (kind == FUNCTION) return add_function(encoder, ref, &found);
    if (kind == THREAD)
        return inp_chunk_thread(encoder->writer, record->thread_serial, record->thread_id,
                                found.text);
    return found.line ? add_layered_tags(encoder, &found) : inp_encode_tags(encoder, found.text);
}

static uint32_t number_of(inp_encoder *encoder, inp_name_ref ref, name_kind kind,
                          const inp_record *record) {
    uint32_t index = inp_table_find(&encoder->known, &ref, sizeof ref);
    if (index != INP_NO_INDEX) return INP_ITEMS(encoder->numbers, uint32_t)[index];
    uint32_t number = add_to_chunk(encoder, ref, kind, record);
    if (number && (!inp_buffer_append(&encoder->numbers, &number, sizeof number) ||
                   inp_table_intern(&encoder->known, &ref, sizeof ref, NULL) == INP_NO_INDEX))
        inp_encoder_forget_refs(encoder);
    return number;
}

bool inp_encode_stack(inp_encoder *encoder, const inp_frame *frames, size_t depth,
                      uint32_t *stack) {
    const numbered_frame *last = INP_ITEMS(encoder->last_stack, numbered_frame);
    size_t last_depth = INP_COUNT(encoder->last_stack, numbered_frame), same = 0;
    while (same < last_depth && same < depth &&
           memcmp(&last[same].frame, &frames[depth - 1 - same], sizeof *frames) == 0)
        same++;
    *stack = same ? last[same - 1].stack : 0;
    encoder->last_stack.size = same * sizeof *last;

    for (size_t i = depth - same; i-- > 0;) {
        uint32_t function = number_of(encoder, frames[i].function, FUNCTION, NULL);
        if (!function) return false;
        *stack = inp_chunk_stack(encoder->writer, *stack, function, frames[i].line);
        if (INP_COUNT(encoder->last_stack, numbered_frame) == depth - 1 - i)
            inp_buffer_append(&encoder->last_stack, &(numbered_frame){frames[i], *stack},
                              sizeof *last);
    }
    return true;
}

uint32_t inp_encode_tags_by_ref(inp_encoder *encoder, inp_name_ref tags) {
    return number_of(encoder, tags, TAGS, NULL);
}

uint32_t inp_encode_thread(inp_encoder *encoder, const inp_record *record) {
    uint32_t named = number_of(encoder, record->thread_name, THREAD, record);
    return named ? named
                 : inp_chunk_thread(encoder->writer, record->thread_serial, record->thread_id,
                                    (inprof_text){0});
}
