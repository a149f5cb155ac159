#include "formats/recording_reader.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/chunk_reader.h"
#include "io/input_limits.h"
#include "recording/chunk_writer.h"

typedef enum chunk_state { BEFORE_CHUNKS, IN_CHUNK, SKIPPING } chunk_state;

typedef struct recording {
    const inp_reading *reading;
    const char *name;
    inp_chunk_reader chunk;
    chunk_state state;
    uint64_t damages;
} recording;

static void end_chunk(recording *file) {
    inp_chunk_read_end(&file->chunk, file->reading->since, file->reading->until);
    file->state = SKIPPING;
}

static void skip_damage(recording *file, const inp_block *block, const char *what) {
    end_chunk(file);
    if (file->damages++ < INP_MOST_DAMAGE_WARNINGS)
        inp_profile_warn(file->reading->profile,
                         "%s is damaged at byte %" PRIu64 " (%s): skipped the rest of that chunk",
                         file->name, block->offset, what);
}

static void skip_malformed(recording *file, const inp_block *block, const char *key) {
    char what[64];
    snprintf(what, sizeof what, "bad `%s`", key);
    skip_damage(file, block, what);
}

/* The ids of parents lead nowhere once a parent's files are gone, but that of the tree does. */
static bool is_member(const inp_table *members, inprof_text id, const msgpack_object *process) {
    const msgpack_object *value = inp_unpack_field(process, "family");
    inprof_text tree;
    return inp_table_find(members, id.data, id.size) != INP_NO_INDEX ||
           (value && inp_unpack_text(value, &tree) &&
            inp_table_find(members, tree.data, tree.size) != INP_NO_INDEX);
}

static bool open_chunk(recording *file, const inp_block *block, const msgpack_object *process,
                       inprof_error *error) {
    const inp_reading *reading = file->reading;
    end_chunk(file);
    if (!inp_chunk_read_process(&file->chunk, process)) {
        skip_malformed(file, block, "process");
        return true;
    }
    inprof_text id = inp_string_at(reading->profile, file->chunk.process.id);
    if (reading->tree && !reading->processes_only && !is_member(reading->tree, id, process))
        return true;
    if (reading->passed_over &&
        inp_table_find(reading->passed_over, id.data, id.size) != INP_NO_INDEX)
        return true;
    if (reading->processes_only) {
        inp_profile_add_process(reading->profile, &file->chunk.process);
        return true;
    }
    inprof_text mode = inp_string_at(reading->profile, file->chunk.process.mode);
    if (!inp_process_types_are_known(&file->chunk.types))
        return inp_fail(error, INPROF_BAD_FILE,
                        "%s was recorded in mode '%.*s', which inprof " INPROF_VERSION
                        " does not know: upgrade inprof to read it",
                        file->name, mode.size < 64 ? (int)mode.size : 64, mode.data);
    if (!inp_profile_admit(reading->profile, file->chunk.process.types, file->name, error))
        return false;
    file->state = IN_CHUNK;
    return true;
}

static bool read_body(recording *file, const inp_block *block, const msgpack_object *body,
                      inprof_error *error) {
    const msgpack_object *process = inp_unpack_field(body, "process");
    if (process && !open_chunk(file, block, process, error)) return false;
    if (file->state == BEFORE_CHUNKS) skip_damage(file, block, "a chunk without its beginning");
    if (file->state != IN_CHUNK) return true;
    const char *malformed = inp_chunk_read_block(&file->chunk, body);
    if (malformed) skip_malformed(file, block, malformed);
    return true;
}

static bool read_block(recording *file, const inp_block *block, inprof_error *error) {
    /* Passing over other processes' chunks should cost no more than their checksums. */
    if (file->state == SKIPPING &&
        !memmem(block->body.data, block->body.size, "process", strlen("process")))
        return true;
    inp_unpacked body = {0};
    inp_unpack_status status = inp_unpack(block->body, &body);
    bool good = true;
    if (status == INP_UNPACK_NO_MEMORY)
        good = inp_fail_memory(error);
    else if (status == INP_UNPACK_REFUSED || body.data.type != MSGPACK_OBJECT_MAP)
        skip_damage(file, block, "a body that is malformed, too large or nested too deeply");
    else
        good = read_body(file, block, &body.data, error);
    inp_unpacked_free(&body);
    return good;
}

static bool meet_newer(recording *file, const inp_block *block, inprof_error *error) {
    if (block->offset == 0)
        return inp_fail(error, INPROF_BAD_FILE,
                        "%s has format version %u, and inprof " INPROF_VERSION
                        " reads version %d: upgrade inprof to read it",
                        file->name, block->version, INP_FORMAT_VERSION);
    /* No checksum covers the version, so amid readable blocks it may as well be damage. */
    char what[64];
    snprintf(what, sizeof what, "or has the newer format version %u there", block->version);
    skip_damage(file, block, what);
    return true;
}

static bool read_blocks(recording *file, inp_block_reader *blocks, inprof_error *error) {
    inprof_profile *profile = file->reading->profile;
    while (!profile->failed) {
        inp_block block;
        switch (inp_blocks_next(blocks, &block)) {
        case INP_BLOCK_WHOLE:
            if (!read_block(file, &block, error)) return false;
            break;
        case INP_BLOCK_END:
            return true;
        case INP_BLOCK_CUT:
            inp_profile_warn(profile,
                             "%s is cut short at byte %" PRIu64 ": read up to byte %" PRIu64,
                             file->name, blocks->offset, block.offset);
            return true;
        case INP_BLOCK_DAMAGED:
            skip_damage(file, &block, "a bad head or checksum");
            break;
        case INP_BLOCK_NEWER:
            if (!meet_newer(file, &block, error)) return false;
            break;
        case INP_BLOCK_FOREIGN:
            return inp_fail(error, INPROF_BAD_FILE,
                            INP_NOT_A_PROFILE ", which is UTF-8, or UTF-16 with a byte order mark",
                            file->name);
        }
    }
    return true;
}

bool inp_read_recording(const inp_reading *reading, inp_block_reader *blocks, const char *name,
                        inprof_error *error) {
    inprof_profile *profile = reading->profile;
    inp_symbols own = {.profile = profile};
    recording file = {.reading = reading,
                      .name = name,
                      .chunk = {.profile = profile,
                                .symbols = reading->symbols ? reading->symbols : &own,
                                .copies = reading->copies,
                                .clock_steps = reading->clock_steps}};
    bool good = read_blocks(&file, blocks, error);
    end_chunk(&file);
    if (file.damages > INP_MOST_DAMAGE_WARNINGS)
        inp_profile_warn(profile, "%s is damaged in %" PRIu64 " more places", name,
                         file.damages - INP_MOST_DAMAGE_WARNINGS);
    if (file.chunk.met_unknown_cause)
        inp_profile_warn(profile, "%s has losses of an unknown cause: counted them under `%s`",
                         name, inp_cause_names[INP_CAUSE_STACK]);
    inp_chunk_reader_free(&file.chunk);
    inp_symbols_free(&own);
    return profile->failed ? inp_fail_memory(error) : good;
}
