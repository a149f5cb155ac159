#include "live/encoder.h"

/* A microsecond has this many nanoseconds. */
enum { MICROSECOND = 1000 };

/* A name gets a new ref each time that it is written again, so these can pile up within a chunk. */
enum { MOST_KNOWN_REFS = 16384 };

/* A full chunk stays open for this many more records, if it has names that may yet be settled. */
enum { MOST_RECORDS_PAST_FULL = 10000 };

typedef struct last_sample {
    int64_t time;
    uint32_t stack, tags;
} last_sample;

bool inp_encoder_init(inp_encoder *encoder, inp_live_header *live) {
    *encoder = (inp_encoder){.version = live->version,
                             .writer = inp_chunk_writer_new(inp_live_process(live)),
                             .names = inp_live_names(live),
                             .known.key_size = sizeof(inp_name_ref)};
    return encoder->writer != NULL;
}

void inp_encoder_free(inp_encoder *encoder) {
    inp_chunk_writer_free(encoder->writer);
    inp_table_free(&encoder->known);
    inp_buffer_free(&encoder->blocks);
    inp_buffer_free(&encoder->numbers);
    inp_buffer_free(&encoder->frames);
    inp_buffer_free(&encoder->merged);
    inp_buffer_free(&encoder->last_stack);
    inp_buffer_free(&encoder->last_samples);
    inp_buffer_free(&encoder->text);
    inp_buffer_free(&encoder->file);
    inp_buffer_free(&encoder->awaited);
    *encoder = (inp_encoder){0};
}

static void restart_chunk(inp_encoder *encoder) {
    inp_chunk_restart(encoder->writer);
    inp_buffer_clear(&encoder->awaited);
    inp_buffer_clear(&encoder->last_samples);
    encoder->records_past_full = 0;
    encoder->restarts++;
    inp_encoder_forget_refs(encoder);
}

static void add_amount(inp_amount *total, inp_amount amount) {
    total->count += amount.count;
    total->cpu += amount.cpu;
}

void inp_encode_gap(inp_encoder *encoder, int64_t time, uint32_t thread, inp_cause cause,
                    inp_amount amount) {
    inp_chunk_gap(encoder->writer, time, thread, cause, amount.count, amount.cpu);
    add_amount(&encoder->content.gaps[cause], amount);
}

void inp_encode_tagged_gap(inp_encoder *encoder, int64_t time, inp_chunk_site site, uint64_t cpu) {
    inp_values values = {.of[INP_TYPE_CPU] = (int64_t)(cpu * MICROSECOND)};
    if (site.state) values.of[inp_state_type(site.state)] = values.of[INP_TYPE_CPU];
    inp_chunk_lost_amounts(encoder->writer, time, site, INP_CAUSE_NATIVE, &values);
    encoder->content.gaps[INP_CAUSE_NATIVE].cpu += cpu;
}

static inp_values values_of(inp_amount amount, const inp_extra_amounts *extra) {
    inp_values values = {.of[INP_TYPE_CPU] = (int64_t)(amount.cpu * MICROSECOND)};
    inp_sample_type type = extra->state ? inp_state_type(extra->state) : extra->type;
    values.of[extra->second_type] = extra->second_amount;
    values.of[inp_counter_of(type)] = (int64_t)amount.count;
    values.of[type] =
        (int64_t)(extra->state ? (amount.cpu + extra->amount) * MICROSECOND : extra->amount);
    return values;
}

static void write_extra(inp_chunk_writer *writer, int64_t time, inp_chunk_site site, inp_cause loss,
                        inp_amount amount, const inp_extra_amounts *extra) {
    inp_values values = values_of(amount, extra);
    site.state = (inp_state)extra->state;
    if (loss)
        inp_chunk_lost_amounts(writer, time, site, loss, &values);
    else
        inp_chunk_amounts(writer, time, site, &values);
}

static bool is_secondary(const inp_encoder *encoder, const inp_extra_amounts *extra) {
    return inp_extra_is_secondary(extra, inp_chunk_types(encoder->writer)->main_count);
}

void inp_encode_extra(inp_encoder *encoder, int64_t time, inp_chunk_site site, inp_cause loss,
                      inp_amount amount, const inp_extra_amounts *extra) {
    inp_encoded *content = &encoder->content;
    bool is_main = !is_secondary(encoder, extra);
    write_extra(encoder->writer, time, site, loss, amount, extra);
    if (is_main) add_amount(loss ? &content->gaps[loss] : &content->samples, amount);
    if (!is_main && !loss) content->secondary_samples += amount.count;
    inp_extra_totals_add(&content->extras, time, extra, is_main ? 0 : amount.count);
}

/* Takes the amounts of `types` out of the totals, as one gap. */
static void encode_lost_types(inp_encoder *encoder, int64_t time, inp_cause cause,
                              inp_extra_totals *totals, inp_type_set types) {
    inp_values values = {0};
    INP_EACH_TYPE (types, type) {
        uint64_t amount = atomic_exchange(&totals->by_type[type], 0);
        values.of[type] = (int64_t)amount;
        if (amount) inp_extra_totals_add_amount(&encoder->content.extras, time, type, amount);
    }
    if (inp_values_types(&values))
        inp_chunk_lost_amounts(encoder->writer, time, (inp_chunk_site){0}, cause, &values);
}

void inp_encode_lost_extras(inp_encoder *encoder, int64_t time, inp_cause cause,
                            inp_extra_totals *totals) {
    for (inp_state state = INP_STATE_RUNNING; state < INP_STATE_COUNT; state++) {
        inp_extra_amounts extra = {atomic_exchange(&totals->by_state[state], 0),
                                   .state = (uint8_t)state};
        if (extra.amount)
            inp_encode_extra(encoder, time, (inp_chunk_site){0}, cause, (inp_amount){0}, &extra);
    }
    inp_type_set types = inp_chunk_types(encoder->writer)->set;
    inp_type_set snapshots = inp_type_set_snapshots(types);
    encode_lost_types(encoder, time, cause, totals, types & ~snapshots);
    encode_lost_types(encoder, totals->snapshot_time, cause, totals, snapshots);
}

static bool number_site(inp_encoder *encoder, const inp_record *record, inp_chunk_site *site) {
    site->tags = record->tags ? inp_encode_tags_by_ref(encoder, record->tags) : 0;
    return (site->tags || !record->tags) &&
           inp_encode_stack(encoder, INP_ITEMS(encoder->frames, inp_frame),
                            INP_COUNT(encoder->frames, inp_frame), &site->stack);
}

/* Samples that were held together follow one another. The first has the `extra`, if any. */
static void write_samples(inp_encoder *encoder, int64_t time, inp_chunk_site site,
                          inp_amount amount, const inp_extra_amounts *extra) {
    for (uint64_t i = 0; i < amount.count; i++) {
        uint64_t from = amount.cpu * i / amount.count, to = amount.cpu * (i + 1) / amount.count;
        if (i == 0 && extra)
            write_extra(encoder->writer, time, site, 0, (inp_amount){1, to}, extra);
        else
            inp_chunk_sample(encoder->writer, time + (int64_t)from, site.thread, site.stack,
                             site.tags, to - from);
    }
    add_amount(&encoder->content.samples, amount);
}

static void note_last_sample(inp_encoder *encoder, int64_t time, inp_chunk_site site) {
    inp_buffer *all = &encoder->last_samples;
    while (INP_COUNT(*all, last_sample) <= site.thread)
        if (!inp_buffer_append(all, &(last_sample){0}, sizeof(last_sample))) return;
    INP_ITEMS(*all, last_sample)[site.thread] = (last_sample){time, site.stack, site.tags};
}

bool inp_encoder_last_sample(const inp_encoder *encoder, int64_t since, inp_chunk_site *site) {
    if (site->thread >= INP_COUNT(encoder->last_samples, last_sample)) return false;
    const last_sample *last = INP_ITEMS(encoder->last_samples, last_sample) + site->thread;
    if (last->time <= since) return false;
    site->stack = last->stack;
    site->tags = last->tags;
    return true;
}

/* `extra` is NULL if it has none. */
static void encode_record(inp_encoder *encoder, const inp_record *record,
                          const inp_extra_amounts *extra) {
    inp_amount amount = {inp_record_count(record, extra), record->cpu};
    uint32_t thread = inp_encode_thread(encoder, record);
    inp_chunk_site site = {.thread = thread};
    inp_cause loss = record->loss;
    if (!loss && !number_site(encoder, record, &site)) {
        loss = INP_CAUSE_NAMES;
        if (is_secondary(encoder, extra))
            encoder->content.secondary_nameless += amount.count;
        else
            add_amount(&encoder->content.nameless, amount);
    }
    if (!loss && amount.cpu) note_last_sample(encoder, record->time, site);
    if (extra && (loss || amount.count <= 1 || extra->type))
        inp_encode_extra(encoder, record->time, site, loss, amount, extra);
    else if (loss)
        inp_encode_gap(encoder, record->time, thread, loss, amount);
    else
        write_samples(encoder, record->time, site, amount, extra);
}

static bool makes_sense(const inp_extra_amounts *extra) {
    if (extra->amount >= INT64_MAX / 2 / MICROSECOND) return false;
    if (extra->state) return extra->state < INP_STATE_COUNT && !extra->type && !extra->second_type;
    return extra->type && extra->type < INP_TYPE_COUNT && extra->second_type < INP_TYPE_COUNT;
}

/* Takes the extra off the frames of the record in hand. Returns false if it is damaged. */
static bool take_extra(inp_encoder *encoder, inp_extra_amounts *extra) {
    inp_buffer *frames = &encoder->frames;
    if (frames->size < sizeof *extra) return false;
    frames->size -= sizeof *extra;
    memcpy(extra, frames->data + frames->size, sizeof *extra);
    if (encoder->version == 1 && !extra->state) { /* Its only typed records were allocations. */
        extra->type = INP_TYPE_ALLOC_SPACE;
        extra->second_type = INP_TYPE_ALLOC_OBJECTS;
    }
    return makes_sense(extra);
}

void inp_encoder_make_room(inp_encoder *encoder, int64_t time) {
    encoder->time = time;
    if (inp_chunk_is_full(encoder->writer) &&
        (!inp_encode_renames(encoder) || ++encoder->records_past_full > MOST_RECORDS_PAST_FULL)) {
        if (encoder->before_restart) encoder->before_restart(encoder->restart_context);
        inp_encoder_end_block(encoder, time);
        restart_chunk(encoder);
    }
    if (encoder->known.count > MOST_KNOWN_REFS) inp_encoder_forget_refs(encoder);
}

static void merge_native_frames(inp_encoder *encoder) {
    inp_buffer plain = encoder->frames;
    const inp_frame *frames = INP_ITEMS(plain, inp_frame);
    size_t count = INP_COUNT(plain, inp_frame);
    if (count == 0 || !inp_frame_is_native(frames[count - 1])) return;
    count--;
    encoder->frames.size = count * sizeof *frames;
    if (!encoder->merger.merge) return;
    inp_buffer_clear(&encoder->merged);
    encoder->merger.merge(encoder->merger.context, frames[count], frames, count, &encoder->merged);
    if (encoder->merged.failed) return;
    encoder->frames = encoder->merged;
    encoder->merged = plain;
}

void inp_encode_ring(inp_encoder *encoder, inp_ring_buffer ring, uint64_t from, uint64_t to) {
    if (to - from > ring.capacity) return;
    inp_record record;
    for (uint64_t at = from; to - at >= sizeof record; at += inp_record_size(record.depth)) {
        inp_ring_buffer_read(ring, at, &record, sizeof record);
        bool has_extra = record.loss & INP_HAS_EXTRA;
        record.loss &= INP_HAS_EXTRA - 1;
        if (inp_record_size(record.depth) > to - at || record.loss >= INP_CAUSE_MAX_SIZE ||
            record.time <= 0 || record.time > INT64_MAX / 2)
            return;
        size_t frames_size = record.depth * sizeof(inp_frame);
        inp_buffer_clear(&encoder->frames);
        if (inp_buffer_extend(&encoder->frames, frames_size))
            inp_ring_buffer_read(ring, at + sizeof record, encoder->frames.data, frames_size);
        else
            record.loss = INP_CAUSE_NAMES;
        inp_extra_amounts extra;
        if (has_extra && !take_extra(encoder, &extra)) continue;
        merge_native_frames(encoder);
        inp_encoder_make_room(encoder, record.time);
        encode_record(encoder, &record, has_extra ? &extra : NULL);
    }
}

void inp_encode_loose_gaps(inp_encoder *encoder, int64_t time, const inp_sample_totals *loose,
                           inp_amount *written) {
    for (inp_cause cause = 0; cause < INP_CAUSE_MAX_SIZE; cause++) {
        inp_amount now = {loose[cause].count, loose[cause].cpu};
        if (now.count > written[cause].count || now.cpu > written[cause].cpu)
            inp_chunk_gap(encoder->writer, time, 0, cause, now.count - written[cause].count,
                          now.cpu - written[cause].cpu);
        written[cause] = now;
    }
}

bool inp_encoder_end_block(inp_encoder *encoder, int64_t time) {
    uint64_t counted = encoder->counted;
    encoder->counted = encoder->content.samples.count;
    if (encoder->written)
        inp_chunk_count(encoder->writer, *encoder->written + counted, encoder->counted - counted);
    if (!inp_chunk_end_block(encoder->writer, time, &encoder->blocks)) encoder->failed = true;
    return !encoder->failed;
}

void inp_encoder_clear(inp_encoder *encoder, bool restart) {
    inp_buffer_clear(&encoder->blocks);
    encoder->content = (inp_encoded){0};
    encoder->counted = 0;
    encoder->failed = false;
    if (restart) restart_chunk(encoder);
}
