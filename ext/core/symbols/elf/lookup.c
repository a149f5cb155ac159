#include "symbols/elf/lookup.h"

#include <stdlib.h>

#include "base/text.h"

/* This begins a question. The path, the build id and the image follow it. */
typedef struct question_head {
    uint64_t slot, address;
    int64_t modified;
    uint64_t path_size, build_id_size, image_size;
} question_head;

void inp_question_write(uint32_t slot, const inp_module_info *info, uint64_t address,
                        inp_buffer *question) {
    const inp_module_info given = info ? *info : (inp_module_info){0};
    const question_head head = {
        slot, address, given.modified, given.path.size, given.build_id.size, given.image.size};
    inp_buffer_append(question, &head, sizeof head);
    inp_buffer_append(question, given.path.data, given.path.size);
    inp_buffer_append(question, given.build_id.data, given.build_id.size);
    inp_buffer_append(question, given.image.data, given.image.size);
}

static bool open_module(inp_lookup *lookup, const question_head *head, const char *rest) {
    const inp_module_info info = {
        {rest, head->path_size},
        {rest + head->path_size, head->build_id_size},
        head->modified,
        .image = {rest + head->path_size + head->build_id_size, head->image_size}};
    inp_binary *binary = calloc(1, sizeof *binary);
    if (!binary || !inp_buffer_append(&lookup->binaries, (const void *)&binary, sizeof(void *))) {
        free(binary);
        return false;
    }
    inp_binary_open(binary, &info, lookup->users);
    return true;
}

/* A string is a byte that tells whether there is one, and then the string with its NUL. */
static void put_string(inp_buffer *out, const char *string) {
    inp_buffer_append(out, string ? "\1" : "", 1);
    if (string) inp_buffer_append(out, string, strlen(string) + 1);
}

static void put_number(inp_buffer *out, uint32_t number) {
    inp_buffer_append(out, &number, sizeof number);
}

bool inp_lookup_answer(inp_lookup *lookup, inprof_text question, inp_buffer *answer) {
    question_head head;
    memcpy(&head, question.data, sizeof head);
    if (head.slot == INP_COUNT(lookup->binaries, void *) &&
        !open_module(lookup, &head, question.data + sizeof head))
        return false;
    inp_binary *binary = INP_ITEMS(lookup->binaries, inp_binary *)[head.slot];
    bool is_stub = head.address >= binary->stubs.start && head.address < binary->stubs.end;
    inp_source_frame frames[INP_MOST_INLINED] = {0};
    size_t count = is_stub ? 0 : inp_binary_frames_at(binary, head.address, frames);
    put_string(answer, binary->problem);
    put_string(answer, inp_binary_symbol_at(binary, head.address));
    put_number(answer, is_stub);
    put_number(answer, (uint32_t)count);
    for (const inp_source_frame *frame = frames; frame < frames + count; frame++) {
        put_string(answer, frame->symbol);
        put_string(answer, frame->name);
        put_string(answer, frame->directory);
        put_string(answer, frame->file);
        put_number(answer, frame->line);
        put_number(answer, frame->first_line);
    }
    return !answer->failed;
}

static bool take_string(inprof_text *bytes, const char **string) {
    if (bytes->size == 0) return false;
    const char *end = memchr(bytes->data, '\0', bytes->size);
    *string = *bytes->data ? bytes->data + 1 : NULL;
    if (end) *bytes = inp_text_from(*bytes, (size_t)(end - bytes->data) + 1);
    return end != NULL;
}

static bool take_number(inprof_text *bytes, uint32_t *number) {
    if (bytes->size < sizeof *number) return false;
    memcpy(number, bytes->data, sizeof *number);
    *bytes = inp_text_from(*bytes, sizeof *number);
    return true;
}

bool inp_answer_read(inprof_text bytes, inp_answer *answer) {
    *answer = (inp_answer){0};
    uint32_t is_stub = 0;
    bool good = take_string(&bytes, &answer->problem) && take_string(&bytes, &answer->symbol) &&
                take_number(&bytes, &is_stub) && take_number(&bytes, &answer->count) &&
                answer->count <= INP_MOST_INLINED;
    answer->is_stub = is_stub;
    for (uint32_t i = 0; good && i < answer->count; i++) {
        inp_source_frame *frame = &answer->frames[i];
        good = take_string(&bytes, &frame->symbol) && take_string(&bytes, &frame->name) &&
               take_string(&bytes, &frame->directory) && take_string(&bytes, &frame->file) &&
               take_number(&bytes, &frame->line) && take_number(&bytes, &frame->first_line);
    }
    return good;
}

void inp_lookup_close(inp_lookup *lookup) {
    for (size_t i = 0; i < INP_COUNT(lookup->binaries, void *); i++) {
        inp_binary_close(INP_ITEMS(lookup->binaries, inp_binary *)[i]);
        free(INP_ITEMS(lookup->binaries, inp_binary *)[i]);
    }
    inp_buffer_free(&lookup->binaries);
}
