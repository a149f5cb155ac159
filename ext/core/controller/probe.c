/* Takes one sample by a plain call, into memory of its own, and reads it back. */
#include <stdlib.h>

#include "capture/capture.h"
#include "controller/controller.h"
#include "live/capture/tag_set.h"
#include "os/thread.h"

enum { MOST_FRAMES = 32, LOG_CAPACITY = 1 << 20 };

typedef struct probe {
    inp_name_log_state log_state;
    char scratch[INP_SCRATCH_SIZE];
    inp_frame frames[MOST_FRAMES];
    inprof_frame named[MOST_FRAMES];
    inprof_tag tags[INP_MAX_TAG_ENTRIES];
} probe;

static bool look_up(const inp_name_log *log, inp_name_ref ref, inprof_text *text,
                    inprof_text *detail) {
    inp_name_entry entry;
    uint64_t at;
    if (!ref || !inp_name_log_find(log, ref, &entry, &at)) return false;
    *text =
        (inprof_text){log->buffer.bytes + inp_ring_buffer_offset(log->buffer, at), entry.text_size};
    *detail = (inprof_text){text->data + text->size, entry.detail_size};
    return true;
}

static bool take(probe *memory, inp_name_log *log, inprof_sample *sample) {
    inp_name_log_reset(log);
    inprof_range stack = inp_thread_own_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    inprof_capture capture = {
        .names = log,
        .oldest_name = inp_name_log_oldest_fresh(log),
        .stack = {here, here >= stack.start && here < stack.end ? stack.end : here},
        .scratch = memory->scratch,
        .frames = memory->frames,
        .max_depth = MOST_FRAMES};
    if (!inp_controller_runtime()->capture(&capture)) return false;
    size_t depth = inp_capture_finish(&capture);

    /* The second half of the memory repeats the first, so text that wraps round reads straight. */
    uint64_t head = log->state->head;
    if (head / LOG_CAPACITY != log->state->floor / LOG_CAPACITY)
        memcpy(log->buffer.bytes + LOG_CAPACITY, log->buffer.bytes, head % LOG_CAPACITY);

    *sample = (inprof_sample){.frames = memory->named, .frame_count = depth, .tags = memory->tags};
    for (size_t i = 0; i < depth; i++) {
        inprof_frame *frame = &memory->named[depth - 1 - i];
        *frame = (inprof_frame){.line = memory->frames[i].line};
        look_up(log, memory->frames[i].function, &frame->name, &frame->file);
    }
    inprof_text tags, unused;
    if (look_up(log, capture.tags, &tags, &unused))
        sample->tag_count = inp_tag_entries(tags, memory->tags);
    return true;
}

bool inprof_runtime_probe(bool (*check)(const inprof_sample *sample, void *context),
                          void *context) {
    probe *memory = aligned_alloc(_Alignof(probe), sizeof(probe));
    char *bytes = malloc((size_t)2 * LOG_CAPACITY);
    inprof_sample sample;
    bool passed =
        memory && bytes &&
        take(memory, &(inp_name_log){&memory->log_state, {bytes, LOG_CAPACITY}, NULL}, &sample) &&
        check(&sample, context);
    free(memory);
    free(bytes);
    return passed;
}
