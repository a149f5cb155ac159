/* Tells a file's format by its first bytes, and hands it to that reader. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/pprof/tables.h"
#include "formats/readers.h"
#include "io/decoder.h"
#include "recording/block_format.h"
#include "recording/file_names.h"

/* Text has a zero byte only where it is damaged, which is seldom in its first line. */
static bool is_text(inprof_text head) {
    if (inp_encoding_of_mark(head)) return true;
    const char *zero = memchr(head.data, 0, head.size);
    return !zero || memchr(head.data, '\n', (size_t)(zero - head.data));
}

static bool is_recording(inprof_text head) {
    if (head.size < INP_BLOCK_MAGIC_SIZE) return memcmp(head.data, INP_BLOCK_MAGIC, head.size) == 0;
    return memmem(head.data, head.size, INP_BLOCK_MAGIC, INP_BLOCK_MAGIC_SIZE) != NULL;
}

static bool read_recording(const inp_reading *reading, inp_stream *stream, const char *name,
                           inprof_error *error) {
    inp_block_reader blocks = inp_blocks_of_stream(stream);
    bool good = inp_read_recording(reading, &blocks, name, error);
    inp_blocks_free(&blocks);
    return inp_stream_check(stream, name, error) && good;
}

/* An empty file has no content to tell it by. */
static bool read_empty(inprof_profile *profile, inp_stream *stream, const char *name,
                       inprof_error *error) {
    inprof_text path = inp_text_of(name);
    if (inp_text_ends_with(path, INP_RECORDING_SUFFIX)) {
        inp_profile_warn(profile, "%s is cut short at byte 0: it is empty", name);
        return true;
    }
    if (!inp_text_ends_with(path, INP_FOLDED_SUFFIX))
        return inp_fail(error, INPROF_BAD_FILE, "%s is empty, not a profile", name);
    /* This is how a profile without samples is saved. */
    inp_profile_warn(profile, "%s is empty", name);
    return inp_read_folded(profile, stream, name, error);
}

static bool read_content(const inp_reading *reading, inp_stream *stream, const char *name,
                         inprof_error *error) {
    inprof_text head = inp_stream_peek(stream, INP_HEAD_SIZE);
    if (!inp_stream_check(stream, name, error)) return false;
    if (head.size == 0) return read_empty(reading->profile, stream, name, error);
    if (!reading->recordings_only) {
        if (inp_pprof_begins(head)) return inp_read_pprof(reading->profile, stream, name, error);
        if (!is_recording(head) && is_text(head))
            return inp_read_folded(reading->profile, stream, name, error);
    }
    /* Anything else may be a recording whose beginning is damaged. */
    return read_recording(reading, stream, name, error);
}

static void drop_warnings(inprof_profile *profile, size_t kept) {
    for (size_t i = kept; i < INP_COUNT(profile->warnings, char *); i++)
        free(INP_ITEMS(profile->warnings, char *)[i]);
    profile->warnings.size = kept * sizeof(char *);
}

bool inp_read_any(const inp_reading *reading, inp_stream *stream, const char *name,
                  inprof_error *error) {
    inprof_profile *profile = reading->profile;
    size_t warnings = INP_COUNT(profile->warnings, char *);
    if (!reading->recordings_only) inp_stream_unpack(stream);
    inprof_error failure;
    bool good = read_content(reading, stream, name, &failure);
    uint64_t offset;
    const char *damage = inp_stream_damage(stream, &offset);
    if (good) {
        if (damage)
            inp_profile_warn(profile, "%s is damaged at byte %" PRIu64 " (%s): read up to there",
                             name, offset, damage);
        return true;
    }
    /* The bad lines of what is no profile are not news. */
    drop_warnings(profile, warnings);
    if (inp_stream_is_cut(stream) && damage && failure.kind == INPROF_BAD_FILE)
        return inp_fail(error, INPROF_BAD_FILE,
                        "%s is damaged at byte %" PRIu64
                        " (%s), and what comes before is of no use",
                        name, offset, damage);
    return inp_fail(error, failure.kind, "%s", failure.message);
}
