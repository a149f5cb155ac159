#include "recording/segment_summary.h"

#include <string.h>

#include "base/text.h"
#include "recording/block_cursor.h"
#include "recording/clock_steps.h"
#include "schema/states.h"

/* A chunk begins within this many bytes of the end, unless it holds large images of modules. */
enum { LAST_PART = 5 << 20 };

/* The writer puts the `process` map first. */
static bool copy_process(inprof_text body, inp_buffer *packed) {
    static const char key[] = "\xa7process";
    uint32_t count;
    inprof_text fields = inp_unpack_map_fields(body, &count);
    if (!inp_text_starts_with(fields, key)) return false;
    inprof_text map = inp_text_from(fields, strlen(key));
    return inp_buffer_append(packed, map.data, inp_unpack_value_size(map));
}

bool inp_segment_read_provenance(int fd, inp_provenance *provenance, inp_buffer *packed) {
    inp_block_cursor cursor;
    bool is_whole =
        inp_cursor_begin(&cursor, fd, 0, UINT64_MAX) && inp_cursor_next(&cursor) == INP_BLOCK_WHOLE;
    const msgpack_object *process = is_whole ? inp_cursor_field(&cursor, "process") : NULL;
    if (process) *provenance = inp_provenance_of(process);
    bool good = process && (!packed || copy_process(cursor.block.body, packed));
    inp_cursor_end(&cursor);
    return good;
}

static uint32_t count_items(const msgpack_object *body, const char *key,
                            const msgpack_object **items) {
    const msgpack_object *array = inp_unpack_field(body, key);
    *items = array ? inp_unpack_row(array, 0) : NULL;
    return *items ? array->via.array.size : 0;
}

/* The blocks that were salvaged from a live file have no `count`, but only their rows. */
static uint64_t samples_in(const msgpack_object *body) {
    enum { SAMPLE_ITEMS = 5, ALLOCATION_ITEMS = 6, SPAN_ITEMS = 7, STATE_AT = 4, EXTRA_AT = 6 };
    if (inp_unpack_field(body, "count")) return inp_count_in(body, "count");
    const msgpack_object *items;
    uint64_t samples = count_items(body, "samples", &items) / SAMPLE_ITEMS;
    for (uint32_t at = 0, end = count_items(body, "spans", &items); at + SPAN_ITEMS <= end;
         at += SPAN_ITEMS) {
        int64_t state = 0, extra = 0;
        inp_unpack_integer(&items[at + STATE_AT], 0, INP_STATE_COUNT, &state);
        if (state == INP_STATE_RUNNING)
            samples++;
        else if (inp_unpack_integer(&items[at + EXTRA_AT], 0, UINT32_MAX, &extra))
            samples += (uint64_t)extra;
    }
    /* Beside samples of time, allocations have a count of their own. */
    return samples ? samples : count_items(body, "allocations", &items) / ALLOCATION_ITEMS;
}

/* Sums up from the first chunk that begins at `from` or later. `earlier` gets the samples that the
 * process had written before that chunk. False if there is no such chunk. */
static bool summarize_part(int fd, uint64_t from, uint64_t size, uint64_t *earlier,
                           inp_segment_summary *summary) {
    *summary = (inp_segment_summary){0};
    inp_block_cursor cursor;
    bool is_in_chunk = false, is_open = inp_cursor_begin(&cursor, fd, from, size);
    for (inp_block_status status;
         is_open && (status = inp_cursor_next(&cursor)) != INP_BLOCK_END;) {
        if (status == INP_BLOCK_NEWER && cursor.block.offset == 0) break;
        if (status != INP_BLOCK_WHOLE || !(is_in_chunk || inp_cursor_field(&cursor, "process")))
            continue;
        const msgpack_object *body = &cursor.body.data;
        if (!is_in_chunk) *earlier = inp_count_in(body, "earlier");
        is_in_chunk = true;
        summary->samples += samples_in(body);
        uint64_t expired = inp_count_in(inp_cursor_field(&cursor, "counters"), "expired");
        int64_t time = (int64_t)inp_count_in(body, "time"), step;
        if (inp_clock_step_in(body, &step) && time < INT64_MAX / 2) time += step;
        if (expired > summary->expired) summary->expired = expired;
        if (time > summary->end) summary->end = time;
    }
    inp_cursor_end(&cursor);
    return is_in_chunk;
}

bool inp_segment_summarize(int fd, uint64_t size, inp_segment_summary *summary) {
    enum { FIRST_PART = 256 << 10 };
    uint64_t before_first, before_last;
    if (size > FIRST_PART + LAST_PART &&
        summarize_part(fd, 0, FIRST_PART, &before_first, summary) &&
        summarize_part(fd, size - LAST_PART, LAST_PART, &before_last, summary) &&
        before_last > before_first) {
        summary->samples += before_last - before_first;
        return true;
    }
    return summarize_part(fd, 0, size, &before_first, summary);
}
