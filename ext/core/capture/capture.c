#include "capture/capture.h"

#include "capture/process_tags.h"
#include "capture/sampler.h"
#include "capture/stack_copy.h"
#include "capture/thread_table.h"
#include "live/capture/tag_set.h"
#include "os/capture/system.h"

inprof_name inprof_capture_oldest_name(const inprof_capture *capture) {
    return capture->oldest_name;
}

char *inprof_capture_scratch(inprof_capture *capture) {
    return capture->scratch;
}

uintptr_t inprof_capture_pc(const inprof_capture *capture) {
    return capture->pc;
}

inprof_range inprof_capture_stack(const inprof_capture *capture) {
    return capture->stack;
}

bool inprof_capture_is_below_stack(const inprof_capture *capture, uintptr_t address) {
    return address < capture->stack.start && capture->stack.start != capture->stack.end &&
           capture->thread && address >= capture->thread->stack_start;
}

bool inprof_capture_is_still(const inprof_capture *capture) {
    return inp_thread_cpu(capture->blocked->id) == capture->blocked->clock;
}

bool inprof_capture_is_asleep(const inprof_capture *capture) {
    return capture->blocked->is_asleep;
}

int64_t inprof_capture_thread_id(const inprof_capture *capture) {
    return capture->blocked->id;
}

void inprof_capture_dismiss(inprof_capture *capture) {
    capture->blocked->is_dismissed = true;
}

bool inprof_guarded_read(void *to, uintptr_t from, size_t size) {
    return inp_read_own_memory(to, from, size);
}

inprof_name inprof_capture_define(inprof_capture *capture, inprof_text name, inprof_text file,
                                  uint32_t first_line) {
    inprof_name defined = inp_name_log_add(capture->names, name, file, first_line);
    if (!defined) capture->out_of_names = true;
    return defined;
}

inprof_name inprof_capture_define_provisional(inprof_capture *capture, inprof_text name,
                                              inprof_text file, uint32_t first_line) {
    inprof_name defined = inprof_capture_define(capture, name, file, first_line);
    if (defined) inp_name_log_mark_provisional(capture->names, defined);
    return defined;
}

/* Returns the name in `*kept`, which threads share, after renewing it if it is stale. */
static inprof_name keep_fresh(inprof_capture *capture, inprof_name *kept, inprof_text text) {
    inprof_name name = __atomic_load_n(kept, __ATOMIC_ACQUIRE);
    if (name < capture->oldest_name) {
        name = inprof_capture_define(capture, text, (inprof_text){0}, 0);
        __atomic_store_n(kept, name, __ATOMIC_RELEASE);
    }
    return name;
}

void inprof_capture_marker(inprof_capture *capture, inprof_marker *marker) {
    inprof_capture_frame(capture, keep_fresh(capture, &marker->name, marker->text), 0);
}

static void copy_tags(inp_blocked_stack *blocked, uintptr_t tags) {
    uint32_t size = 0;
    bool is_copied = tags &&
                     inp_read_own_memory(&size, tags + offsetof(inprof_tags, size), sizeof size) &&
                     size <= INP_LARGEST_TAG_SET &&
                     inp_read_own_memory(blocked->tags, tags + offsetof(inprof_tags, bytes), size);
    blocked->tags_size = is_copied ? size : 0;
}

void inprof_capture_tags(inprof_capture *capture, inprof_tags *tags) {
    capture->tags = 0;
    if (capture->blocked) {
        copy_tags(capture->blocked, (uintptr_t)tags);
        return;
    }
    if (capture->tags_key)
        capture->tags_key = inp_tag_accounts_key(&capture->sampler->accounts, tags);
    if (tags && tags->size > 0)
        capture->tags = inp_name_ref_of(
            keep_fresh(capture, &tags->name, (inprof_text){tags->bytes, tags->size}));
}

/* Past `max_depth`, the half nearer the leaf stays and the other half is a ring buffer. */
static uint32_t leaf_half(const inprof_capture *capture) {
    return capture->max_depth / 2;
}

static size_t next_slot_past_limit(const inprof_capture *capture) {
    uint32_t half = leaf_half(capture);
    return half + (capture->depth - half) % (capture->max_depth - half);
}

void inprof_capture_frame(inprof_capture *capture, inprof_name name, uint32_t line) {
    size_t slot =
        capture->depth < capture->max_depth ? capture->depth : next_slot_past_limit(capture);
    capture->frames[slot] = (inp_frame){inp_name_ref_of(name), line};
    capture->depth++;
}

void inprof_capture_forget_frames(inprof_capture *capture) {
    capture->depth = capture->entry_marker_count = 0;
}

static void reverse(inp_frame *frames, size_t from, size_t to) {
    for (; from + 1 < to; from++, to--) {
        inp_frame kept = frames[from];
        frames[from] = frames[to - 1];
        frames[to - 1] = kept;
    }
}

static void keep_entry_markers_within(inprof_capture *capture, size_t frames) {
    uint32_t kept = 0;
    while (kept < capture->entry_marker_count && capture->entry_markers[kept].frames < frames)
        kept++;
    if (kept < capture->entry_marker_count && !capture->entry_markers[kept].is_function)
        capture->entry_markers[kept++].frames = INP_ALL_FRAMES;
    capture->entry_marker_count = kept;
}

uint32_t inp_capture_finish(inprof_capture *capture) {
    static inprof_marker marker = INPROF_MARKER("(truncated)");
    const inp_process_layer *layer = inp_current_process_layer;
    if (capture->is_finished)
        return capture->depth < capture->max_depth ? (uint32_t)capture->depth : capture->max_depth;
    if (layer && capture->sampler) inp_capture_add_process_tags(capture, layer);
    if (capture->depth <= capture->max_depth) return (uint32_t)capture->depth;
    size_t half = leaf_half(capture), oldest = next_slot_past_limit(capture);
    keep_entry_markers_within(capture, half);
    reverse(capture->frames, half, oldest);
    reverse(capture->frames, oldest, capture->max_depth);
    reverse(capture->frames, half, capture->max_depth);
    capture->frames[half] =
        (inp_frame){inp_name_ref_of(keep_fresh(capture, &marker.name, marker.text)), 0};
    return capture->max_depth;
}
