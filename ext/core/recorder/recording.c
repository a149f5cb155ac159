#include "recorder/recording.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "os/capture/steady_clock.h"
#include "recording/file_names.h"

typedef struct live_path {
    char text[PATH_MAX + sizeof INP_LIVE_SUFFIX];
} live_path;

static live_path live_path_of(const inp_recording *recording) {
    live_path path;
    snprintf(path.text, sizeof path.text, "%s" INP_LIVE_SUFFIX, recording->segments.stem);
    return path;
}

static void publish(inp_recording *recording, int64_t time) {
    recording->next.segment = recording->segments.current.number;
    recording->next.size = recording->segments.current.size;
    recording->next.time = time;
    inp_live_publish(&recording->live, &recording->next);
}

static bool write_blocks(inp_recording *recording, int64_t time) {
    inp_encoder *encoder = &recording->encoder;
    errno = ENOMEM;
    return inp_encoder_end_block(encoder, time) &&
           inp_segments_append(&recording->segments, inp_buffer_text(&encoder->blocks),
                               encoder->content.samples.count, time);
}

void inp_recording_count(const inp_recording *recording, inp_counters *counters) {
    counters->expired = recording->segments.expired;
    counters->removed = recording->segments.removed;
    counters->removed_until = recording->segments.removed_until;
}

static void add_counters(inp_recording *recording) {
    inp_counters counters = {.ending = INP_ENDING_NONE};
    inp_recording_count(recording, &counters);
    inp_chunk_counters(recording->encoder.writer, &counters);
}

/* Writes the counters alone. So a segment never lies empty, which would read as one that was cut
 * short, and tells of all that has gone before it. */
static bool write_counters(inp_recording *recording) {
    int64_t time = inp_steady_time();
    add_counters(recording);
    bool written = write_blocks(recording, time);
    inp_encoder_clear(&recording->encoder, !written);
    publish(recording, time);
    return written;
}

static void connect_sampler(inp_recording *recording, inp_sampler *sampler) {
    inp_live_header *header = recording->live.header;
    sampler->names = inp_live_names(header);
    sampler->mirror = sampler->names.mirror = &recording->live.mirror;
    sampler->loose_gaps = header->loose_gaps;
    sampler->shared_ring_count = recording->wants_live_file ? INP_SHARED_RINGS : 0;
    for (size_t i = 0; i < sampler->shared_ring_count; i++)
        sampler->shared_rings[i] = inp_live_ring(header, i);
}

bool inp_recording_open(inp_recording *recording, const char *stem, inp_live_plan plan,
                        uint64_t max_size, inp_sampler *sampler, inprof_error *error) {
    bool created = inp_segments_create(&recording->segments, stem, max_size);
    if (created && inp_live_init(&recording->live, &plan) &&
        inp_encoder_init(&recording->encoder, recording->live.header) &&
        write_counters(recording)) {
        recording->encoder.written = &recording->segments.written;
        recording->wants_live_file = inp_recording_retry_live_file(recording);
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
    inp_live_header *live = recording->live.header;
    recording->names_head = live->names.head;
    for (size_t i = 0; i < INP_SHARED_RINGS; i++) {
        uint64_t head = live->rings[i].head;
        inp_encode_ring(&recording->encoder, inp_live_ring(live, i).buffer,
                        recording->next.tails[i], head);
        recording->next.tails[i] = head;
    }
}

bool inp_recording_take_own_ring(inp_recording *recording, const inp_ring *ring) {
    uint64_t tail = ring->state->tail, head = ring->state->head;
    if (head == tail) return false;
    inp_encode_ring(&recording->encoder, ring->buffer, inp_ring_first(ring), head);
    ring->state->tail = head;
    return true;
}

static void turn_samples_into_gaps(inp_sampler *sampler, inp_amount amount, inp_cause cause) {
    inp_sample_totals_add(&sampler->samples, -amount.count, -amount.cpu);
    inp_sample_totals_add(&sampler->gaps[cause], amount.count, amount.cpu);
}

/* The live file has room for these counts even when the disk has none. */
static void count_unwritten(inp_recording *recording, inp_sampler *sampler) {
    const inp_encoded *content = &recording->encoder.content;
    inp_extra_totals_merge(&recording->unwritten, &content->extras);
    turn_samples_into_gaps(sampler, content->samples, INP_CAUSE_DISK);
    sampler->secondary_lost[INP_CAUSE_DISK] += content->secondary_samples;
    inp_sampler_note_loose_gap(sampler, INP_CAUSE_DISK, content->samples.count,
                               content->samples.cpu);
    for (inp_cause cause = 0; cause < INP_CAUSE_COUNT; cause++)
        inp_sampler_note_loose_gap(sampler, cause, content->gaps[cause].count,
                                   content->gaps[cause].cpu);
}

/* Writes what the chunk has gathered, or counts its loss. `loose` are the loose gaps that it
 * covers.
 */
static bool write_news(inp_recording *recording, inp_sampler *sampler, int64_t time,
                       const inp_amount loose[INP_LIVE_CAUSES]) {
    inp_encoder *encoder = &recording->encoder;
    bool written = write_blocks(recording, time);
    int cause = errno;
    turn_samples_into_gaps(sampler, encoder->content.nameless, INP_CAUSE_NAMES);
    sampler->secondary_lost[INP_CAUSE_NAMES] += encoder->content.secondary_nameless;
    if (written) {
        memmove(recording->next.loose_gaps, loose, sizeof recording->next.loose_gaps);
        encoder->written_until = time;
    } else {
        count_unwritten(recording, sampler);
    }
    recording->is_behind = !written;
    publish(recording, time);
    for (size_t i = 0; i < INP_SHARED_RINGS; i++)
        recording->live.header->rings[i].tail = recording->next.tails[i];
    inp_encoder_clear(encoder, !written);
    errno = cause;
    return written;
}

static void keep_within_max_size(inp_recording *recording, const inp_sampler *sampler) {
    /* A new segment is a new chunk, which could rename nothing in this one. */
    bool rotated = inp_segments_rotate(&recording->segments, sampler->awaits_names);
    if (rotated) inp_encoder_clear(&recording->encoder, true);
    if (inp_segments_expire(&recording->segments) || rotated) write_counters(recording);
}

bool inp_recording_commit(inp_recording *recording, inp_sampler *sampler) {
    inp_encoder *encoder = &recording->encoder;
    int64_t time = inp_steady_time();
    inp_chunk_clock_step(encoder->writer, inp_clock_step());
    sampler->awaits_names = true; /* A name that is settled meanwhile must ask for a pass. */
    sampler->awaits_names = inp_encode_renames(encoder);
    inp_encode_lost_extras(encoder, time, INP_CAUSE_RING, &sampler->overflow);
    inp_encode_lost_extras(encoder, time, INP_CAUSE_DISK, &recording->unwritten);
    inp_amount loose[INP_LIVE_CAUSES];
    memcpy(loose, recording->next.loose_gaps, sizeof loose);
    inp_encode_loose_gaps(encoder, time, sampler->loose_gaps, loose);
    bool written =
        !inp_chunk_has_news(encoder->writer) || write_news(recording, sampler, time, loose);
    int cause = errno;
    inp_name_log_release(&sampler->names, recording->names_head);
    keep_within_max_size(recording, sampler);
    errno = cause;
    return written;
}

bool inp_recording_loses_live_file(inp_recording *recording) {
    if (!recording->live.exists) return false;
    live_path path = live_path_of(recording);
    struct stat file;
    inp_presence presence = inp_segments_find(&recording->segments, path.text, &file);
    if (presence != INP_ABSENT &&
        inp_live_is_intact(&recording->live, presence == INP_PRESENT ? &file : NULL))
        return false;
    inp_live_retire(&recording->live, path.text);
    return true;
}

void inp_recording_begin_segment(inp_recording *recording, inp_sampler *sampler) {
    if (recording->segments.failure) return; /* The current one has yet to get its file. */
    inp_encode_renames(&recording->encoder);
    if (inp_chunk_has_news(recording->encoder.writer))
        write_news(recording, sampler, inp_steady_time(), recording->next.loose_gaps);
    inp_encoder_clear(&recording->encoder, true);
    inp_segments_check_finished(&recording->segments);
    inp_segments_begin_anew(&recording->segments);
    write_counters(recording);
}

void inp_recording_check_finished(inp_recording *recording) {
    if (inp_segments_check_finished(&recording->segments)) add_counters(recording);
}

void inp_recording_retry_segment(inp_recording *recording) {
    if (inp_segments_retry(&recording->segments)) publish(recording, recording->next.time);
}

bool inp_recording_retry_live_file(inp_recording *recording) {
    return inp_live_create_file(&recording->live, live_path_of(recording).text);
}

void inp_recording_close(inp_recording *recording) {
    if (recording->live.exists && !recording->is_behind)
        inp_live_retire(&recording->live, live_path_of(recording).text);
    inp_live_free(&recording->live);
    inp_segments_close(&recording->segments);
    inp_encoder_free(&recording->encoder);
}
