/* Writes a profile as a recording, one process after another. */
#include <stdlib.h>

#include "base/text.h"
#include "formats/writers.h"
#include "profile/revisions.h"
#include "profile/users.h"
#include "recording/chunk_writer.h"

/* A cut costs its whole block, so blocks stay small. */
enum { BLOCK_EVENTS = 256 };

#define NO_EVENT SIZE_MAX

/* The chunk's number for a node, tag set or thread. It holds only in the chunk that it names. */
typedef struct numbering {
    uint32_t chunk;
    uint32_t number;
} numbering;

typedef struct rewriter {
    const inprof_profile *profile;
    inp_atomic_file *file;
    const inp_process *process;
    uint32_t process_index;
    inp_chunk_writer *writer;
    uint32_t chunk; /* counts from 1 */
    numbering *nodes, *tag_sets, *threads;
    uint32_t *path;      /* room for the deepest stack */
    size_t *first_event; /* of each process */
    size_t *next_event;  /* of the same process, for each event */
    inp_buffer block;
    inprof_tag tags[3 * INP_PROFILE_MOST_TAGS];
    bool write_failed;
} rewriter;

static inprof_tag tag_of(const inprof_profile *profile, uint32_t key, uint32_t value) {
    return (inprof_tag){inp_string_at(profile, key), inp_string_at(profile, value)};
}

static inp_chunk_writer *new_writer(rewriter *out) {
    const inprof_profile *profile = out->profile;
    const inp_process *process = out->process;
    inp_process_info info = {.id = inp_string_at(profile, process->id),
                             .parent_id = inp_string_at(profile, process->parent_id),
                             .pid = process->pid,
                             .parent_pid = process->parent_pid,
                             .start = process->start,
                             .runtime = inp_string_at(profile, process->runtime),
                             .mode = inp_string_at(profile, process->mode),
                             .timer = inp_string_at(profile, process->timer),
                             .rate = process->rate,
                             .tags = out->tags,
                             .users = inp_users_of(profile),
                             .caveat = inp_string_at(profile, process->caveat),
                             .types = process->types};
    const inp_pair *pairs = inp_pairs_at(profile, process->tags, &info.tag_count);
    for (size_t i = 0; i < info.tag_count; i++)
        out->tags[i] = tag_of(profile, pairs[i].key, pairs[i].value);
    const uint32_t *arguments = inp_command_at(profile, process->command, &info.command_count);
    inprof_text *command = calloc(info.command_count + 1, sizeof *command);
    if (!command) return NULL;
    for (size_t i = 0; i < info.command_count; i++)
        command[i] = inp_string_at(profile, arguments[i]);
    info.command = command;

    inp_buffer packed = {0};
    inp_pack_process(&info, &packed);
    inp_chunk_writer *writer =
        packed.failed ? NULL : inp_chunk_writer_new(inp_buffer_text(&packed));
    inp_buffer_free(&packed);
    free(command);
    return writer;
}

static uint32_t number_function(rewriter *out, const inp_function *function) {
    const inprof_profile *profile = out->profile;
    inprof_text name = inp_string_at(profile, function->name),
                file = inp_string_at(profile, function->file);
    inp_revision revision = inp_revision_in_process(profile, out->process_index, function->file);
    if (revision != INP_REVISION_UNKNOWN)
        inp_chunk_source(out->writer, file, revision, inp_text_of(""));
    if (!function->module) return inp_chunk_function(out->writer, name, file, function->first_line);
    const inp_profile_module *module = inp_module_at(profile, function->module);
    const inp_module_info info = {inp_string_at(profile, module->path),
                                  inp_string_at(profile, module->build_id), module->modified,
                                  .key = function->module};
    return inp_chunk_native_function(out->writer,
                                     &(inp_native_function){name, file, function->first_line,
                                                            inp_chunk_module(out->writer, &info),
                                                            function->address, function->address});
}

static uint32_t number_stack(rewriter *out, uint32_t stack) {
    const inprof_profile *profile = out->profile;
    if (stack == INP_NODE_NATIVE) return 0;
    size_t missing = 0;
    for (; stack != INP_NODE_ROOT && out->nodes[stack].chunk != out->chunk;
         stack = inp_node_at(profile, stack)->caller)
        out->path[missing++] = stack;
    uint32_t number = out->nodes[stack].number;
    while (missing > 0) {
        stack = out->path[--missing];
        const inp_node *node = inp_node_at(profile, stack);
        uint32_t called = number_function(out, inp_function_at(profile, node->function));
        number = inp_chunk_stack(out->writer, number, called, node->line);
        out->nodes[stack] = (numbering){out->chunk, number};
    }
    return number;
}

static uint32_t value_of(const inp_pair *pairs, size_t count, uint32_t key) {
    for (size_t i = 0; i < count; i++)
        if (pairs[i].key == key) return pairs[i].value;
    return 0;
}

/* The profile holds merged tags, and a recording how they differ from the process's. */
static uint32_t number_tags(rewriter *out, uint32_t tag_set) {
    numbering *known = &out->tag_sets[tag_set];
    if (known->chunk == out->chunk) return known->number;
    size_t count, base_count, used = 0;
    const inp_pair *pairs = inp_pairs_at(out->profile, tag_set, &count);
    const inp_pair *base = inp_pairs_at(out->profile, out->process->tags, &base_count);
    for (size_t i = 0; i < count; i++)
        if (value_of(base, base_count, pairs[i].key) != pairs[i].value)
            out->tags[used++] = tag_of(out->profile, pairs[i].key, pairs[i].value);
    for (size_t i = 0; i < base_count; i++)
        if (!value_of(pairs, count, base[i].key))
            out->tags[used++] = tag_of(out->profile, base[i].key, 0);
    *known = (numbering){out->chunk, inp_chunk_tags(out->writer, out->tags, used)};
    return known->number;
}

static uint32_t number_thread(rewriter *out, uint32_t index) {
    const inp_profile_thread *thread = inp_thread_at(out->profile, index);
    numbering *known = &out->threads[index];
    if (thread->other) return 0;
    if (known->chunk != out->chunk)
        *known =
            (numbering){out->chunk, inp_chunk_thread(out->writer, thread->serial, thread->id,
                                                     inp_string_at(out->profile, thread->name))};
    return known->number;
}

static void write_event(rewriter *out, const inp_event *event) {
    const inp_site *site = inp_site_at(out->profile, event->site);
    const inp_weight *weight = inp_weight_at(out->profile, event->weight);
    bool is_gap = weight->cause != INP_NOT_A_GAP;
    inp_chunk_site where = {number_thread(out, site->thread), .state = site->state};
    if (!is_gap) where.stack = number_stack(out, site->stack);
    if (!is_gap || weight->cause == INP_CAUSE_NATIVE) where.tags = number_tags(out, site->tags);
    if (out->process->is_import)
        inp_chunk_sum(out->writer, where, out->process->types, &weight->values);
    else if (is_gap)
        inp_chunk_lost_amounts(out->writer, event->time, where, (inp_cause)weight->cause,
                               &weight->values);
    else
        inp_chunk_amounts(out->writer, event->time, where, &weight->values);
}

static bool end_block(rewriter *out, int64_t time) {
    inp_buffer_clear(&out->block);
    if (time > out->process->end) time = out->process->end;
    if (!inp_chunk_end_block(out->writer, time, &out->block)) return false;
    out->write_failed = !inp_atomic_file_write(out->file, inp_buffer_text(&out->block));
    return true;
}

static bool write_events(rewriter *out, size_t first) {
    size_t in_block = 0;
    for (size_t at = first; at != NO_EVENT && !out->write_failed; at = out->next_event[at]) {
        const inp_event *event = INP_ITEMS(out->profile->events, inp_event) + at;
        write_event(out, event);
        bool full = inp_chunk_is_full(out->writer);
        if (!full && ++in_block < BLOCK_EVENTS) continue;
        if (!end_block(out, event->time)) return false;
        in_block = 0;
        if (!full) continue;
        inp_chunk_restart(out->writer);
        out->chunk++;
    }
    return true;
}

static bool write_process(rewriter *out, uint32_t index) {
    const inp_process *process = out->process = inp_process_at(out->profile, index);
    if (!process->counted) return true;
    out->process_index = index;
    out->writer = new_writer(out);
    if (!out->writer) return false;
    out->chunk++;
    inp_chunk_counters(out->writer, &process->counters);
    if (process->error) inp_chunk_error(out->writer, inp_string_at(out->profile, process->error));
    bool good = write_events(out, out->first_event[index]) && end_block(out, process->end);
    inp_chunk_writer_free(out->writer);
    return good;
}

static void link_events(rewriter *out) {
    const inprof_profile *profile = out->profile;
    for (uint32_t i = 0; i < profile->process_ids.count; i++)
        out->first_event[i] = NO_EVENT;
    for (size_t i = INP_COUNT(profile->events, inp_event); i-- > 0;) {
        const inp_site *site = inp_site_at(profile, INP_ITEMS(profile->events, inp_event)[i].site);
        size_t *first = &out->first_event[inp_thread_at(profile, site->thread)->process];
        out->next_event[i] = *first;
        *first = i;
    }
}

bool inp_write_recording(const inprof_profile *profile, inp_atomic_file *file) {
    rewriter *out = calloc(1, sizeof *out);
    if (!out) return false;
    out->profile = profile;
    out->file = file;
    out->nodes = calloc(profile->nodes.count, sizeof *out->nodes);
    out->tag_sets = calloc(profile->tag_sets.count, sizeof *out->tag_sets);
    out->threads = calloc(profile->thread_keys.count + 1, sizeof *out->threads);
    out->path = calloc(profile->deepest, sizeof *out->path);
    out->first_event = calloc(profile->process_ids.count + 1, sizeof(size_t));
    out->next_event = calloc(INP_COUNT(profile->events, inp_event) + 1, sizeof(size_t));
    bool good = out->nodes && out->tag_sets && out->threads && out->path && out->first_event &&
                out->next_event;
    if (good) link_events(out);
    for (uint32_t i = 0; good && !out->write_failed && i < profile->process_ids.count; i++)
        good = write_process(out, i);
    free(out->nodes);
    free(out->tag_sets);
    free(out->threads);
    free(out->path);
    free(out->first_event);
    free(out->next_event);
    inp_buffer_free(&out->block);
    free(out);
    return good;
}
