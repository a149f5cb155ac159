/* Reads `root;...;leaf COUNT`, a line at a time. */
#include <inttypes.h>

#include "base/error.h"
#include "base/path_text.h"
#include "base/text.h"
#include "formats/folded_syntax.h"
#include "formats/import.h"
#include "formats/readers.h"
#include "io/input_limits.h"
#include "io/text_lines.h"

/* After this many lines that speak against it, text must have shown itself to be a profile. */
enum { PATIENCE = 1000 };

typedef struct folded {
    inp_import import;
    inp_text_lines lines;
    inp_table frame_texts;
    inp_buffer frames;                  /* an inp_node without its caller, for each of those */
    inp_buffer fractions;               /* a double for each of the import's sums */
    uint64_t kinds[INP_FOLDED_BAD + 1]; /* lines of each */
    uint64_t with_two_counts;
    uint64_t first_invalid_line; /* This is the first that is not UTF-8, or 0. */
    uint64_t first_odd_line;
    bool begins_like_json;
} folded;

/* Bytes that are not UTF-8 are escaped, so that names which differ only in those stay apart. */
static uint32_t add_string(folded *file, inprof_text text) {
    inprof_profile *profile = file->import.profile;
    if (inp_text_is_valid(text)) return inp_profile_string(profile, text);
    if (!file->first_invalid_line) file->first_invalid_line = file->lines.number;
    inp_buffer escaped = {0};
    profile->failed |= !inp_path_escape(&escaped, text);
    uint32_t string = inp_profile_string(profile, inp_buffer_text(&escaped));
    inp_buffer_free(&escaped);
    return string;
}

static inp_node parse_frame(folded *file, inprof_text text) {
    inprof_profile *profile = file->import.profile;
    inprof_frame frame = inp_folded_frame(text);
    inp_function function = {.name = add_string(file, frame.name)};
    function.file = add_string(file, frame.file);
    return (inp_node){.function = inp_profile_function(profile, function), .line = frame.line};
}

static uint32_t push_frame(folded *file, uint32_t caller, inprof_text text) {
    inprof_profile *profile = file->import.profile;
    bool added;
    uint32_t index = inp_table_intern(&file->frame_texts, text.data, text.size, &added);
    if (added) {
        inp_node parsed = parse_frame(file, text);
        inp_buffer_append(&file->frames, &parsed, sizeof parsed);
    }
    profile->failed |= index == INP_NO_INDEX || file->frames.failed;
    if (profile->failed) return INP_NODE_ROOT;
    inp_node node = INP_ITEMS(file->frames, inp_node)[index];
    node.caller = caller;
    return inp_profile_node(profile, node);
}

static bool add_line(folded *file, inp_folded_line *line, inprof_error *error) {
    inp_import *import = &file->import;
    uint32_t stack = INP_NODE_ROOT, depth = 0;
    for (inprof_text frame; inp_folded_next_frame(&line->stack, &frame);) {
        if (++depth > INP_PROFILE_MOST_FRAMES)
            return inp_fail(
                error, INPROF_BAD_FILE,
                "%s has a stack of over %d frames, which is the limit, at line %" PRIu64,
                import->name, INP_PROFILE_MOST_FRAMES, file->lines.number);
        stack = push_frame(file, stack, frame);
    }
    const inp_values values = {.of[INP_TYPE_SAMPLES] = line->count};
    uint32_t index =
        inp_import_add(import, (inp_import_thread){0}, (inp_site){.stack = stack}, &values);
    if (index == INP_COUNT(file->fractions, double))
        import->profile->failed |=
            !inp_buffer_append(&file->fractions, &(double){0}, sizeof(double));
    if (!import->profile->failed) INP_ITEMS(file->fractions, double)[index] += line->fraction;
    return inp_import_check(import, inp_table_bytes(&file->frame_texts) + file->frames.size, error);
}

static uint64_t odd_lines(const folded *file) {
    return file->kinds[INP_FOLDED_BAD] + file->kinds[INP_FOLDED_DOUBTFUL];
}

/* A damaged profile has bad lines, and source code has some that end in a number. */
static bool is_profile(const folded *file) {
    uint64_t chains = file->kinds[INP_FOLDED_CHAIN], singles = file->kinds[INP_FOLDED_SINGLE];
    if (chains == 0) return !file->begins_like_json && singles > 0 && singles >= odd_lines(file);
    return 10 * chains + singles >= file->kinds[INP_FOLDED_BAD];
}

static bool refuse(const folded *file, inprof_error *error) {
    const char *name = file->import.name;
    if (file->begins_like_json)
        return inp_fail(error, INPROF_BAD_FILE, INP_NOT_A_PROFILE ", and this looks like JSON",
                        name);
    if (!file->first_odd_line)
        return inp_fail(error, INPROF_BAD_FILE,
                        INP_NOT_A_PROFILE ", and this has only blank lines and comments", name);
    return inp_fail(error, INPROF_BAD_FILE,
                    INP_NOT_A_PROFILE ", and line %" PRIu64 " is not like `main;work 12`", name,
                    file->first_odd_line);
}

static bool opens_json(inprof_text text) {
    return inp_text_starts_with(text, "{") || inp_text_starts_with(text, "[{") ||
           inp_text_is(text, "[");
}

static bool read_line(folded *file, inprof_text text, inprof_error *error) {
    inp_folded_line line;
    inp_folded_kind kind = inp_folded_parse(text, &line);
    file->kinds[kind]++;
    if (kind == INP_FOLDED_NOTHING) return true;
    if (kind == INP_FOLDED_BAD || kind == INP_FOLDED_DOUBTFUL) {
        if (!file->first_odd_line) file->first_odd_line = file->lines.number;
        if (file->lines.number == file->kinds[INP_FOLDED_NOTHING] + 1)
            file->begins_like_json = opens_json(text);
        if (odd_lines(file) == PATIENCE && !is_profile(file)) return refuse(file, error);
    }
    if (kind == INP_FOLDED_BAD) {
        inp_import_damage(&file->import, "line", file->lines.number, line.fault);
        return true;
    }
    file->with_two_counts += line.has_two_counts;
    return (line.count == 0 && line.fraction == 0) || add_line(file, &line, error);
}

static bool read_lines(folded *file, inprof_error *error) {
    inp_stream *stream = file->lines.stream;
    const char *name = file->import.name;
    for (inprof_text text;;) {
        inp_line_status status = inp_text_lines_next(&file->lines, &text);
        if (status == INP_LINE_NO_MEMORY) return inp_fail_memory(error);
        if (status == INP_LINE_TOO_LONG)
            return inp_fail(error, INPROF_BAD_FILE,
                            "%s has a line of over %d MiB, which is the limit, at line %" PRIu64,
                            name, INP_MOST_LINE_BYTES / INP_MEBIBYTE, file->lines.number);
        /* Where the gzip breaks off, so may the digits of a count. */
        if (status == INP_LINE_NONE || (status == INP_LINE_UNENDED && inp_stream_is_cut(stream)))
            return inp_stream_check(stream, name, error);
        if (!read_line(file, text, error)) return false;
    }
}

/* What one stack's rounding leaves over goes to the next, so that the total holds. */
static void round_counts(folded *file) {
    inp_values *sums = INP_ITEMS(file->import.sums, inp_values);
    double owed = 0;
    bool rounded = false;
    for (size_t i = 0; i < INP_COUNT(file->fractions, double); i++) {
        double fraction = INP_ITEMS(file->fractions, double)[i];
        if (fraction == 0) continue;
        int64_t more = (int64_t)(owed + fraction + 0.5);
        double error = fraction - (double)more;
        owed += error;
        rounded |= error > 1e-6 || error < -1e-6;
        sums[i].of[INP_TYPE_SAMPLES] = inp_sum(sums[i].of[INP_TYPE_SAMPLES], more);
    }
    if (rounded)
        inp_profile_warn(file->import.profile,
                         "%s has fractional counts: rounded them to whole samples",
                         file->import.name);
}

static bool finish(folded *file, inprof_error *error) {
    if (file->lines.number > 0 && !is_profile(file)) return refuse(file, error);
    round_counts(file);
    uint64_t stacks = file->kinds[INP_FOLDED_CHAIN] + file->kinds[INP_FOLDED_SINGLE];
    if (stacks > 1 && file->with_two_counts >= stacks)
        inp_profile_warn(file->import.profile,
                         "%s has two counts on each line, as a comparison does: read the second, "
                         "and took the first for part of a name",
                         file->import.name);
    if (file->first_invalid_line)
        inp_profile_warn(file->import.profile,
                         "%s is not UTF-8 at line %" PRIu64
                         ": names show such bytes like \\xE9. To see the "
                         "letters, convert the file, as with `iconv -f CP1252 -t UTF-8`",
                         file->import.name, file->first_invalid_line);
    return inp_import_commit(&file->import, error);
}

bool inp_read_folded(inprof_profile *profile, inp_stream *stream, const char *name,
                     inprof_error *error) {
    folded file = {.import = inp_import_begin(profile, name)};
    file.import.process.types = INP_TYPE_BIT(INP_TYPE_SAMPLES);
    bool good = inp_text_lines_open(&file.lines, stream, name, error) && read_lines(&file, error) &&
                finish(&file, error);
    inp_import_free(&file.import);
    inp_text_lines_free(&file.lines);
    inp_table_free(&file.frame_texts);
    inp_buffer_free(&file.frames);
    inp_buffer_free(&file.fractions);
    return good;
}
