#include "live/encoder.h"

#include "base/path_text.h"
#include "live/capture/tag_set.h"

/* A name gets a new ref each time that it is written again, so these can pile up within a chunk. */
enum { MOST_KNOWN_REFS = 16384 };

/* A full chunk stays open for this many more records, if it has names that may yet be settled. */
enum { MOST_RECORDS_PAST_FULL = 10000 };

typedef struct awaited_name {
    inp_name_ref ref;
    uint32_t function;
    int64_t time; /* of its first sample */
} awaited_name;

typedef struct numbered_frame {
    inp_frame frame;
    uint32_t stack;
} numbered_frame;

typedef struct last_sample {
    int64_t time;
    uint32_t stack, tags;
} last_sample;

bool inp_transcriber_init(inp_transcriber *transcriber, inp_live_header *live) {
    *transcriber = (inp_transcriber){.writer = inp_chunk_writer_new(inp_live_process(live)),
                                     .names = inp_live_names(live),
                                     .known.key_size = sizeof(inp_name_ref)};
    return transcriber->writer != NULL;
}

void inp_transcriber_free(inp_transcriber *transcriber) {
    inp_chunk_writer_free(transcriber->writer);
    inp_table_free(&transcriber->known);
    inp_buffer_free(&transcriber->blocks);
    inp_buffer_free(&transcriber->numbers);
    inp_buffer_free(&transcriber->frames);
    inp_buffer_free(&transcriber->woven);
    inp_buffer_free(&transcriber->last_stack);
    inp_buffer_free(&transcriber->last_samples);
    inp_buffer_free(&transcriber->text);
    inp_buffer_free(&transcriber->file);
    inp_buffer_free(&transcriber->awaited);
    *transcriber = (inp_transcriber){0};
}

static void forget_refs(inp_transcriber *transcriber) {
    inp_table_clear(&transcriber->known);
    inp_buffer_clear(&transcriber->numbers);
    inp_buffer_clear(&transcriber->last_stack);
}

void inp_transcriber_forget_places(inp_transcriber *transcriber) {
    forget_refs(transcriber);
}

static void restart_chunk(inp_transcriber *transcriber) {
    inp_chunk_restart(transcriber->writer);
    inp_buffer_clear(&transcriber->awaited);
    inp_buffer_clear(&transcriber->last_samples);
    transcriber->records_past_full = 0;
    transcriber->restarts++;
    forget_refs(transcriber);
}

typedef enum name_kind { FUNCTION, TAGS, THREAD } name_kind;

typedef struct name {
    inprof_text text;
    inprof_text detail;
    uint32_t line;
    bool is_provisional;
} name;

/* Gives the final name in place of a provisional one, if it has come. False if it has expired. */
static bool read_name(inp_transcriber *transcriber, inp_name_ref ref, name *out) {
    inp_name_entry entry;
    uint64_t text_at;
    if (!ref || !inp_name_log_find(&transcriber->names, ref, &entry, &text_at) ||
        (entry.successor > INP_NAME_PROVISIONAL &&
         !inp_name_log_find(&transcriber->names, entry.successor, &entry, &text_at)))
        return false;
    size_t size = (size_t)entry.text_size + entry.detail_size;
    inp_buffer_clear(&transcriber->text);
    char *bytes = inp_buffer_extend(&transcriber->text, size);
    if (!bytes) return false;
    inp_circle_read(transcriber->names.circle, text_at, bytes, size);
    *out = (name){{bytes, entry.text_size},
                  {bytes + entry.text_size, entry.detail_size},
                  entry.line,
                  entry.successor == INP_NAME_PROVISIONAL};
    return true;
}

/* Gives a function's file as text, which holds until the next call. */
static inprof_text take_file(inp_transcriber *transcriber, const name *found, int64_t time) {
    if (transcriber->on_file) transcriber->on_file(transcriber->file_context, found->detail, time);
    inp_buffer_clear(&transcriber->file);
    return inp_path_escape(&transcriber->file, found->detail) ? inp_buffer_text(&transcriber->file)
                                                              : found->detail;
}

static uint32_t add_function(inp_transcriber *transcriber, inp_name_ref ref, const name *found) {
    inp_chunk_writer *writer = transcriber->writer;
    inprof_text file = take_file(transcriber, found, transcriber->time);
    if (!found->is_provisional) return inp_chunk_function(writer, found->text, file, found->line);
    awaited_name awaited = {
        ref, inp_chunk_provisional_function(writer, found->text, file, found->line, ref),
        transcriber->time};
    inp_buffer_append(&transcriber->awaited, &awaited, sizeof awaited);
    return awaited.function;
}

bool inp_transcribe_renames(inp_transcriber *transcriber) {
    awaited_name *awaited = INP_ITEMS(transcriber->awaited, awaited_name);
    size_t kept = 0;
    for (size_t i = 0; i < INP_COUNT(transcriber->awaited, awaited_name); i++) {
        name found;
        if (!read_name(transcriber, awaited[i].ref, &found)) continue;
        if (found.is_provisional)
            awaited[kept++] = awaited[i];
        else
            inp_chunk_rename(transcriber->writer, awaited[i].function, found.text,
                             take_file(transcriber, &found, awaited[i].time), found.line);
    }
    transcriber->awaited.size = kept * sizeof *awaited;
    return kept > 0;
}

uint32_t inp_transcribe_tags(inp_transcriber *transcriber, inprof_text tag_set) {
    inprof_tag tags[INP_MAX_TAG_ENTRIES];
    return inp_chunk_tags(transcriber->writer, tags, inp_tag_entries(tag_set, tags));
}

/* The entry holds the tags that every thread had, and its line is the ref of the thread's own.
 * Gives 0 if those have expired. */
static uint32_t add_layered_tags(inp_transcriber *transcriber, const name *layer) {
    inp_buffer beneath = {0};
    inp_buffer *bytes = &transcriber->text;
    name own;
    uint32_t number = 0;
    if (inp_buffer_append(&beneath, layer->text.data, layer->text.size) &&
        read_name(transcriber, layer->line, &own) && inp_buffer_extend(bytes, beneath.size)) {
        size_t size = inp_tag_bytes_fill(bytes->data, own.text.size, inp_buffer_text(&beneath));
        number = inp_transcribe_tags(transcriber, (inprof_text){bytes->data, size});
    }
    inp_buffer_free(&beneath);
    return number;
}

/* 0 if the name has expired. */
static uint32_t add_to_chunk(inp_transcriber *transcriber, inp_name_ref ref, name_kind kind,
                             const inp_record *record) {
    name found;
    if (kind == FUNCTION && inp_frame_is_native((inp_frame){.function = ref}))
        return transcriber->weaver.weave ? transcriber->weaver.write_place(ref, transcriber->writer)
                                         : 0;
    if (!read_name(transcriber, ref, &found)) return 0;
    if (kind == FUNCTION) return add_function(transcriber, ref, &found);
    if (kind == THREAD)
        return inp_chunk_thread(transcriber->writer, record->thread_serial, record->thread_id,
                                found.text);
    return found.line ? add_layered_tags(transcriber, &found)
                      : inp_transcribe_tags(transcriber, found.text);
}

static uint32_t number_of(inp_transcriber *transcriber, inp_name_ref ref, name_kind kind,
                          const inp_record *record) {
    uint32_t index = inp_table_find(&transcriber->known, &ref, sizeof ref);
    if (index != INP_NO_INDEX) return INP_ITEMS(transcriber->numbers, uint32_t)[index];
    uint32_t number = add_to_chunk(transcriber, ref, kind, record);
    if (number && (!inp_buffer_append(&transcriber->numbers, &number, sizeof number) ||
                   inp_table_intern(&transcriber->known, &ref, sizeof ref, NULL) == INP_NO_INDEX))
        forget_refs(transcriber);
    return number;
}

bool inp_transcribe_stack(inp_transcriber *transcriber, const inp_frame *frames, size_t depth,
                          uint32_t *stack) {
    const numbered_frame *last = INP_ITEMS(transcriber->last_stack, numbered_frame);
    size_t last_depth = INP_COUNT(transcriber->last_stack, numbered_frame), same = 0;
    while (same < last_depth && same < depth &&
           memcmp(&last[same].frame, &frames[depth - 1 - same], sizeof *frames) == 0)
        same++;
    *stack = same ? last[same - 1].stack : 0;
    transcriber->last_stack.size = same * sizeof *last;

    for (size_t i = depth - same; i-- > 0;) {
        uint32_t function = number_of(transcriber, frames[i].function, FUNCTION, NULL);
        if (!function) return false;
        *stack = inp_chunk_stack(transcriber->writer, *stack, function, frames[i].line);
        if (INP_COUNT(transcriber->last_stack, numbered_frame) == depth - 1 - i)
            inp_buffer_append(&transcriber->last_stack, &(numbered_frame){frames[i], *stack},
                              sizeof *last);
    }
    return true;
}

static void add_amount(inp_amount *total, inp_amount amount) {
    total->count += amount.count;
    total->cpu += amount.cpu;
}

void inp_transcribe_gap(inp_transcriber *transcriber, int64_t time, uint32_t thread,
                        inp_cause cause, inp_amount amount) {
    inp_chunk_gap(transcriber->writer, time, thread, cause, amount.count, amount.cpu);
    add_amount(&transcriber->content.gaps[cause], amount);
}

void inp_transcribe_tagged_gap(inp_transcriber *transcriber, int64_t time, inp_chunk_site site,
                               uint64_t cpu) {
    inp_values values = {.of[INP_COLUMN_CPU] = (int64_t)(cpu * INP_MICROSECOND)};
    if (site.state) values.of[inp_state_column(site.state)] = values.of[INP_COLUMN_CPU];
    inp_chunk_lost_amounts(transcriber->writer, time, site, INP_CAUSE_NATIVE, &values);
    transcriber->content.gaps[INP_CAUSE_NATIVE].cpu += cpu;
}

static void write_extra(inp_chunk_writer *writer, int64_t time, inp_chunk_site site, inp_cause loss,
                        inp_amount amount, const inp_extra *extra) {
    inp_values values = {.of = {[INP_COLUMN_SAMPLES] = (int64_t)amount.count,
                                [INP_COLUMN_CPU] = (int64_t)(amount.cpu * INP_MICROSECOND),
                                [INP_COLUMN_ALLOC_OBJECTS] = extra->objects}};
    site.state = (inp_state)extra->state;
    if (site.state == INP_STATE_NONE)
        values.of[INP_COLUMN_ALLOC_SPACE] = (int64_t)extra->amount;
    else
        values.of[inp_state_column(site.state)] =
            (int64_t)((amount.cpu + extra->amount) * INP_MICROSECOND);
    if (loss)
        inp_chunk_lost_amounts(writer, time, site, loss, &values);
    else
        inp_chunk_amounts(writer, time, site, &values);
}

void inp_transcribe_extra(inp_transcriber *transcriber, int64_t time, inp_chunk_site site,
                          inp_cause loss, inp_amount amount, const inp_extra *extra) {
    inp_transcribed *content = &transcriber->content;
    write_extra(transcriber->writer, time, site, loss, amount, extra);
    add_amount(loss ? &content->gaps[loss] : &content->samples, amount);
    inp_extra_tally_add(&content->extras, extra);
}

void inp_transcribe_lost_extras(inp_transcriber *transcriber, int64_t time, inp_cause cause,
                                inp_extra_tally *tally) {
    for (inp_state state = 0; state < INP_STATE_COUNT; state++) {
        inp_extra extra = {atomic_exchange(&tally->amounts[state], 0), .state = state};
        if (state == INP_STATE_NONE) {
            uint64_t objects = tally->objects;
            extra.objects = objects < UINT32_MAX ? (uint32_t)objects : UINT32_MAX;
            tally->objects -= extra.objects;
        }
        if (extra.amount || extra.objects)
            inp_transcribe_extra(transcriber, time, (inp_chunk_site){0}, cause, (inp_amount){0},
                                 &extra);
    }
}

static bool number_site(inp_transcriber *transcriber, const inp_record *record,
                        inp_chunk_site *site) {
    site->tags = record->tags ? number_of(transcriber, record->tags, TAGS, record) : 0;
    return (site->tags || !record->tags) &&
           inp_transcribe_stack(transcriber, INP_ITEMS(transcriber->frames, inp_frame),
                                INP_COUNT(transcriber->frames, inp_frame), &site->stack);
}

/* Samples that were held together follow one another. The first has the `extra`, if any. */
static void write_samples(inp_transcriber *transcriber, int64_t time, inp_chunk_site site,
                          inp_amount amount, const inp_extra *extra) {
    for (uint64_t i = 0; i < amount.count; i++) {
        uint64_t from = amount.cpu * i / amount.count, to = amount.cpu * (i + 1) / amount.count;
        if (i == 0 && extra)
            write_extra(transcriber->writer, time, site, 0, (inp_amount){1, to}, extra);
        else
            inp_chunk_sample(transcriber->writer, time + (int64_t)from, site.thread, site.stack,
                             site.tags, to - from);
    }
    add_amount(&transcriber->content.samples, amount);
}

static void note_last_sample(inp_transcriber *transcriber, int64_t time, inp_chunk_site site) {
    inp_buffer *all = &transcriber->last_samples;
    while (INP_COUNT(*all, last_sample) <= site.thread)
        if (!inp_buffer_append(all, &(last_sample){0}, sizeof(last_sample))) return;
    INP_ITEMS(*all, last_sample)[site.thread] = (last_sample){time, site.stack, site.tags};
}

bool inp_transcriber_last_sample(const inp_transcriber *transcriber, int64_t since,
                                 inp_chunk_site *site) {
    if (site->thread >= INP_COUNT(transcriber->last_samples, last_sample)) return false;
    const last_sample *last = INP_ITEMS(transcriber->last_samples, last_sample) + site->thread;
    if (last->time <= since) return false;
    site->stack = last->stack;
    site->tags = last->tags;
    return true;
}

/* `extra` is NULL if it has none. */
static void transcribe_record(inp_transcriber *transcriber, const inp_record *record,
                              const inp_extra *extra) {
    inp_amount amount = {inp_record_count(record, extra), record->cpu};
    uint32_t thread = number_of(transcriber, record->thread_name, THREAD, record);
    if (!thread)
        thread = inp_chunk_thread(transcriber->writer, record->thread_serial, record->thread_id,
                                  (inprof_text){0});
    inp_chunk_site site = {.thread = thread};
    inp_cause loss = record->loss;
    if (!loss && !number_site(transcriber, record, &site)) {
        loss = INP_CAUSE_NAMES;
        add_amount(&transcriber->content.nameless, amount);
    }
    if (!loss && amount.cpu) note_last_sample(transcriber, record->time, site);
    if (extra && (loss || amount.count <= 1))
        inp_transcribe_extra(transcriber, record->time, site, loss, amount, extra);
    else if (loss)
        inp_transcribe_gap(transcriber, record->time, thread, loss, amount);
    else
        write_samples(transcriber, record->time, site, amount, extra);
}

/* False if it makes no sense. */
static bool take_extra(inp_transcriber *transcriber, inp_extra *extra) {
    inp_buffer *frames = &transcriber->frames;
    if (frames->size < sizeof *extra) return false;
    frames->size -= sizeof *extra;
    memcpy(extra, frames->data + frames->size, sizeof *extra);
    return extra->state < INP_STATE_COUNT && extra->amount < INT64_MAX / 2 / INP_MICROSECOND;
}

void inp_transcriber_make_room(inp_transcriber *transcriber, int64_t time) {
    transcriber->time = time;
    if (inp_chunk_is_full(transcriber->writer) &&
        (!inp_transcribe_renames(transcriber) ||
         ++transcriber->records_past_full > MOST_RECORDS_PAST_FULL)) {
        if (transcriber->before_restart) transcriber->before_restart(transcriber->restart_context);
        inp_transcriber_end_block(transcriber, time);
        restart_chunk(transcriber);
    }
    if (transcriber->known.count > MOST_KNOWN_REFS) forget_refs(transcriber);
}

static void redeem_ticket(inp_transcriber *transcriber) {
    inp_buffer plain = transcriber->frames;
    const inp_frame *frames = INP_ITEMS(plain, inp_frame);
    size_t count = INP_COUNT(plain, inp_frame);
    if (count == 0 || !inp_frame_is_native(frames[count - 1])) return;
    count--;
    transcriber->frames.size = count * sizeof *frames;
    if (!transcriber->weaver.weave) return;
    inp_buffer_clear(&transcriber->woven);
    transcriber->weaver.weave(transcriber->weaver.context, frames[count], frames, count,
                              &transcriber->woven);
    if (transcriber->woven.failed) return;
    transcriber->frames = transcriber->woven;
    transcriber->woven = plain;
}

void inp_transcribe_ring(inp_transcriber *transcriber, inp_circle ring, uint64_t from,
                         uint64_t to) {
    if (to - from > ring.capacity) return;
    inp_record record;
    for (uint64_t at = from; to - at >= sizeof record; at += inp_record_size(record.depth)) {
        inp_circle_read(ring, at, &record, sizeof record);
        bool has_extra = record.loss & INP_HAS_EXTRA;
        record.loss &= INP_HAS_EXTRA - 1;
        if (inp_record_size(record.depth) > to - at || record.loss >= INP_CAUSE_MAX_SIZE ||
            record.time <= 0 || record.time > INT64_MAX / 2)
            return;
        size_t frames_size = record.depth * sizeof(inp_frame);
        inp_buffer_clear(&transcriber->frames);
        if (inp_buffer_extend(&transcriber->frames, frames_size))
            inp_circle_read(ring, at + sizeof record, transcriber->frames.data, frames_size);
        else
            record.loss = INP_CAUSE_NAMES;
        inp_extra extra;
        if (has_extra && !take_extra(transcriber, &extra)) continue;
        redeem_ticket(transcriber);
        inp_transcriber_make_room(transcriber, record.time);
        transcribe_record(transcriber, &record, has_extra ? &extra : NULL);
    }
}

void inp_transcribe_loose_gaps(inp_transcriber *transcriber, int64_t time, const inp_tally *loose,
                               inp_amount *written) {
    for (inp_cause cause = 0; cause < INP_CAUSE_MAX_SIZE; cause++) {
        inp_amount now = {loose[cause].count, loose[cause].cpu};
        if (now.count > written[cause].count || now.cpu > written[cause].cpu)
            inp_chunk_gap(transcriber->writer, time, 0, cause, now.count - written[cause].count,
                          now.cpu - written[cause].cpu);
        written[cause] = now;
    }
}

bool inp_transcriber_end_block(inp_transcriber *transcriber, int64_t time) {
    uint64_t counted = transcriber->counted;
    transcriber->counted = transcriber->content.samples.count;
    if (transcriber->written)
        inp_chunk_count(transcriber->writer, *transcriber->written + counted,
                        transcriber->counted - counted);
    if (!inp_chunk_end_block(transcriber->writer, time, &transcriber->blocks))
        transcriber->failed = true;
    return !transcriber->failed;
}

void inp_transcriber_clear(inp_transcriber *transcriber, bool restart) {
    inp_buffer_clear(&transcriber->blocks);
    transcriber->content = (inp_transcribed){0};
    transcriber->counted = 0;
    transcriber->failed = false;
    if (restart) restart_chunk(transcriber);
}
