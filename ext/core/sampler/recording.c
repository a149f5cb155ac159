#include "sampler/recording.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "format/file_names.h"

typedef struct live_path {
    char text[PATH_MAX + sizeof INP_LIVE_SUFFIX];
} live_path;

static live_path live_path_of(const inp_recording *recording) {
    live_path path;
    snprintf(path.text, sizeof path.text, "%s" INP_LIVE_SUFFIX, recording->segments.stem);
    return path;
}

static void publish(inp_recording *recording, int64_t time) {
    inp_live_header *live = recording->live;
    recording->next.segment = recording->segments.newest;
    recording->next.size = inp_segments_newest(&recording->segments)->size;
    recording->next.time = time;
    live->checkpoints[(live->commits + 1) % 2] = recording->next;
    live->commits++;
}

static bool write_blocks(inp_recording *recording, int64_t time) {
    inp_transcriber *transcriber = &recording->transcriber;
    errno = ENOMEM;
    return inp_transcriber_end_block(transcriber, time) &&
           inp_segments_append(&recording->segments, inp_buffer_text(&transcriber->blocks),
                               transcriber->content.samples.count);
}

/* A segment never lies empty, which would read as one that was cut short. */
static bool open_chunk(inp_recording *recording) {
    int64_t time = inp_wall_time();
    bool written = write_blocks(recording, time);
    inp_transcriber_clear(&recording->transcriber, !written);
    publish(recording, time);
    return written;
}

static void connect_sampler(inp_recording *recording, inp_sampler *sampler) {
    sampler->names = inp_live_names(recording->live);
    sampler->loose_gaps = recording->live->loose_gaps;
    sampler->shared_ring_count = recording->live_is_on_disk ? INP_SHARED_RINGS : 0;
    for (size_t i = 0; i < sampler->shared_ring_count; i++)
        sampler->shared_rings[i] = inp_live_ring(recording->live, i);
}

bool inp_recording_open(inp_recording *recording, const char *stem, inp_live_plan plan,
                        uint64_t max_size, inp_sampler *sampler, inprof_error *error) {
    bool created = inp_segments_create(&recording->segments, stem, max_size);
    if (created) {
        live_path path = live_path_of(recording);
        plan.path = path.text;
        recording->live = inp_live_create(&plan, &recording->live_is_on_disk);
    }
    if (recording->live && inp_transcriber_init(&recording->transcriber, recording->live) &&
        open_chunk(recording)) {
        connect_sampler(recording, sampler);
        return true;
    }
    inp_fail_errno(error, "cannot record in %.*s (choose an output that can be written)",
                   (int)(strrchr(stem, '/') - stem), stem);
    if (created) inp_segments_remove_all(&recording->segments);
    inp_recording_close(recording);
    return false;
}

void inp_recording_begin(inp_recording *recording) {
    inp_live_header *live = recording->live;
    recording->names_head = live->names.head;
    for (size_t i = 0; i < INP_SHARED_RINGS; i++) {
        uint64_t head = live->rings[i].head;
        inp_transcribe_ring(&recording->transcriber, inp_live_ring(live, i).circle,
                            recording->next.tails[i], head);
        recording->next.tails[i] = head;
    }
}

bool inp_recording_take_own_ring(inp_recording *recording, const inp_ring *ring) {
    uint64_t tail = ring->state->tail, head = ring->state->head;
    if (head == tail) return false;
    inp_transcribe_ring(&recording->transcriber, ring->circle, inp_ring_first(ring), head);
    ring->state->tail = head;
    return true;
}

static void turn_samples_into_gaps(inp_sampler *sampler, inp_amount amount, inp_cause cause) {
    inp_tally_add(&sampler->samples, -amount.count, -amount.cpu);
    inp_tally_add(&sampler->gaps[cause], amount.count, amount.cpu);
}

/* The live file has room for these counts even when the disk has none. */
static void count_unwritten(inp_recording *recording, inp_sampler *sampler) {
    const inp_transcribed *content = &recording->transcriber.content;
    for (inp_state state = 0; state < INP_STATE_COUNT; state++)
        recording->unwritten.amounts[state] += content->extras.amounts[state];
    recording->unwritten.objects += content->extras.objects;
    turn_samples_into_gaps(sampler, content->samples, INP_CAUSE_DISK);
    inp_tally_add(&sampler->loose_gaps[INP_CAUSE_DISK], content->samples.count,
                  content->samples.cpu);
    for (inp_cause cause = 0; cause < INP_CAUSE_COUNT; cause++)
        inp_tally_add(&sampler->loose_gaps[cause], content->gaps[cause].count,
                      content->gaps[cause].cpu);
}

bool inp_recording_commit(inp_recording *recording, inp_sampler *sampler) {
    inp_live_header *live = recording->live;
    inp_transcriber *transcriber = &recording->transcriber;
    int64_t time = inp_wall_time();
    sampler->awaits_names = true; /* first, so that a name settled meanwhile asks for a pass */
    sampler->awaits_names = inp_transcribe_renames(transcriber);
    inp_transcribe_lost_extras(transcriber, time, INP_CAUSE_RING, &sampler->overflow);
    inp_transcribe_lost_extras(transcriber, time, INP_CAUSE_DISK, &recording->unwritten);
    inp_amount loose[INP_LIVE_CAUSES];
    memcpy(loose, recording->next.loose_gaps, sizeof loose);
    inp_transcribe_loose_gaps(transcriber, time, live->loose_gaps, loose);
    if (!inp_chunk_has_news(transcriber->writer)) {
        inp_name_log_release(&sampler->names, recording->names_head);
        return true;
    }

    bool written = write_blocks(recording, time);
    int cause = errno;
    turn_samples_into_gaps(sampler, transcriber->content.nameless, INP_CAUSE_NAMES);
    if (written)
        memcpy(recording->next.loose_gaps, loose, sizeof loose);
    else
        count_unwritten(recording, sampler);
    recording->is_behind = !written;
    publish(recording, time);

    for (size_t i = 0; i < INP_SHARED_RINGS; i++)
        live->rings[i].tail = recording->next.tails[i];
    inp_name_log_release(&sampler->names, recording->names_head);

    /* A new segment is a new chunk, which could rename nothing in this one. */
    bool rotated = inp_segments_rotate(&recording->segments, sampler->awaits_names);
    inp_transcriber_clear(transcriber, rotated || !written);
    if (rotated) {
        recording->expired = recording->segments.expired;
        inp_chunk_counters(transcriber->writer, &(inp_counters){.expired = recording->expired});
        open_chunk(recording);
    }
    errno = cause;
    return written;
}

void inp_recording_close(inp_recording *recording) {
    if (recording->live_is_on_disk && !recording->is_behind) unlink(live_path_of(recording).text);
    inp_live_unmap(recording->live);
    inp_transcriber_free(&recording->transcriber);
    recording->live = NULL;
}
