#include "export/save.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/writers.h"
#include "recording/file_names.h"
#include "report/html/page.h"
#include "report/html/svg.h"

typedef struct format {
    const char *suffix;
    inp_profile_writer *write; /* NULL for the page */
    bool gzip;
    bool needs_samples;
    bool shows_times; /* if it is given single samples */
} format;

static const format formats[] = {
    {INP_RECORDING_SUFFIX, inp_write_recording, .needs_samples = true},
    {".pb.gz", inp_write_pprof, .gzip = true},
    {".pprof", inp_write_pprof, .gzip = true},
    {".html", .shows_times = true},
    {".svg", inp_write_svg, .gzip = false},
    {".speedscope.json", inp_write_speedscope, .gzip = false},
    {".folded", inp_write_folded, .gzip = false},
};

static const format *format_of(const char *path, inprof_error *error) {
    for (size_t i = 0; i < INP_LENGTH(formats); i++)
        if (inp_text_ends_with(inp_text_of(path), formats[i].suffix)) return &formats[i];
    inp_buffer suffixes = {0};
    for (size_t i = 0; i < INP_LENGTH(formats); i++) {
        const char *separator = i + 1 < INP_LENGTH(formats) ? ", " : " or ";
        inp_buffer_printf(&suffixes, "%s%s", i ? separator : "", formats[i].suffix);
    }
    if (suffixes.failed)
        inp_fail_memory(error);
    else
        inp_fail(error, INPROF_BAD_ARGUMENT, "cannot write %.512s: the name must end in %s", path,
                 suffixes.data);
    inp_buffer_free(&suffixes);
    return NULL;
}

bool inp_save_check_suffix(const char *path, inprof_error *error) {
    return format_of(path, error) != NULL;
}

bool inp_save_needs_samples(const char *path) {
    const format *chosen = format_of(path, NULL);
    return chosen && (chosen->needs_samples || chosen->shows_times);
}

bool inp_save_check_diff_suffix(const char *path, inprof_error *error) {
    return inp_text_ends_with(inp_text_of(path), ".html") ||
           inp_fail(error, INPROF_BAD_ARGUMENT, "cannot write %.512s: the name must end in .html",
                    path);
}

bool inp_save_takes(const char *name) {
    return strcmp(name, INP_NO_SOURCE) == 0 || strcmp(name, INP_DROP_TAG) == 0;
}

/* One call's options, and what is to be said of it. */
typedef struct saving {
    const inprof_option *options;
    size_t count;
    bool drops_tags;
    inp_page_source source;
    inp_buffer *notes;
} saving;

static bool read_option(saving *self, inprof_option option, inprof_error *error) {
    if (!inp_save_takes(option.name))
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "no option is called '%.200s'; they are: " INP_NO_SOURCE ", " INP_DROP_TAG,
                        option.name);
    inprof_text value = inp_text_of(option.value);
    if (strcmp(option.name, INP_NO_SOURCE) == 0) {
        self->source.is_left_out = inp_text_is(value, "true");
        return self->source.is_left_out || inp_text_is(value, "false") ||
               inp_fail(error, INPROF_BAD_ARGUMENT, INP_NO_SOURCE " must be true or false");
    }
    self->drops_tags = true;
    if (inp_text_is(value, "thread_state"))
        return inp_fail(
            error, INPROF_BAD_ARGUMENT,
            "thread_state cannot be dropped: it says what a sample's time was spent on");
    return value.size || inp_fail(error, INPROF_BAD_ARGUMENT, "a tag to drop needs a key");
}

static bool read_options(saving *self, inprof_error *error) {
    for (size_t i = 0; i < self->count; i++)
        if (!read_option(self, self->options[i], error)) return false;
    return true;
}

bool inp_save_check_options(const inprof_option *options, size_t count, inprof_error *error) {
    return read_options(&(saving){options, .count = count}, error);
}

/* A note is one line, whatever the path or the key in it has. */
static void add_note(saving *self, const inprof_error *note) {
    inp_buffer_printf(self->notes, "%s\n", note->message);
}

/* A key that is mistyped would otherwise leave its values in the file, in silence. */
static void note_missing_keys(saving *self, const inprof_profile *one,
                              const inprof_profile *other) {
    for (size_t i = 0; i < self->count; i++) {
        const char *key = self->options[i].value;
        if (strcmp(self->options[i].name, INP_DROP_TAG) != 0 || inp_redaction_finds(one, key) ||
            (other && inp_redaction_finds(other, key)))
            continue;
        inprof_error note;
        inp_fail(&note, INPROF_BAD_ARGUMENT,
                 INP_WARNING_PREFIX "the profile has no tag '%.200s' to drop", key);
        add_note(self, &note);
    }
}

static void note_source(saving *self, const char *path) {
    uint32_t count = self->source.file_count;
    inprof_error note;
    inp_fail(&note, INPROF_BAD_ARGUMENT, "embedded lines of %" PRIu32 " source file%s in %.512s%s",
             count, count == 1 ? "" : "s", path, count ? " (--no-source leaves them out)" : "");
    add_note(self, &note);
    if (!self->source.has_private_file) return;
    inp_fail(&note, INPROF_BAD_ARGUMENT,
             "only its owner can read %.512s, since not everyone can read that source", path);
    add_note(self, &note);
}

static bool write_format(saving *self, const format *chosen, const inprof_profile *profile,
                         const char *path, inprof_error *error) {
    if (!chosen->write) return inp_page_save(profile, path, &self->source, error);
    inp_atomic_file *file = inp_atomic_file_open(path, chosen->gzip, error);
    if (!file) return false;
    if (chosen->write(profile, file)) return inp_atomic_file_commit(file, error);
    inp_atomic_file_discard(file);
    return inp_fail_memory(error);
}

static bool save(saving *self, const inprof_profile *profile, const char *path,
                 inprof_error *error) {
    const format *chosen = format_of(path, error);
    if (!chosen || !read_options(self, error)) return false;
    if (chosen->needs_samples && profile->totals_only)
        return inp_fail(error, INPROF_BAD_STATE,
                        "cannot write %s: this profile holds totals, and no single samples", path);
    inp_redaction redaction = {0};
    bool good = !self->drops_tags ||
                inp_redaction_make(&redaction, profile, self->options, self->count) ||
                inp_fail_memory(error);
    good = good &&
           write_format(self, chosen, self->drops_tags ? &redaction.profile : profile, path, error);
    inp_redaction_free(&redaction);
    if (good) note_missing_keys(self, profile, NULL);
    if (good && !chosen->write) note_source(self, path);
    return good;
}

char *inprof_profile_export(const inprof_profile *profile, const char *path,
                            const inprof_option *options, size_t count, inprof_error *error) {
    inp_buffer notes = {0};
    if (save(&(saving){options, count, .notes = &notes}, profile, path, error) &&
        (inp_buffer_append(&notes, "", 1) || inp_fail_memory(error)))
        return notes.data;
    inp_buffer_free(&notes);
    return NULL;
}

bool inprof_profile_save(const inprof_profile *profile, const char *path, inprof_error *error) {
    inp_buffer notes = {0};
    bool good = save(&(saving){.notes = &notes}, profile, path, error);
    inp_buffer_free(&notes);
    return good;
}

/* Under `--by KEY=A,B`, a side is named by a key and its value. */
static const char *redacted_name(const saving *self, const char *name, int side) {
    for (size_t i = 0; i < self->count; i++) {
        const char *key = self->options[i].value;
        if (strcmp(self->options[i].name, INP_DROP_TAG) == 0 &&
            inp_text_starts_with(inp_text_of(name), key) && name[strlen(key)] == '=')
            return side == INP_BEFORE ? "before" : "after";
    }
    return name;
}

/* A redaction keeps every function and amount, so the verdicts hold for it too. */
static bool save_redacted_diff(saving *self, inp_diff *diff, const char *path,
                               inprof_error *error) {
    inp_redaction redactions[INP_SIDES];
    const inp_diff_side originals[] = {diff->sides[INP_BEFORE], diff->sides[INP_AFTER]};
    bool good = true;
    for (int i = 0; i < INP_SIDES; i++) {
        inp_diff_side *side = &diff->sides[i];
        good &= inp_redaction_make(&redactions[i], side->profile, self->options, self->count);
        side->profile = &redactions[i].profile;
        side->name = redacted_name(self, side->name, i);
    }
    good = (good || inp_fail_memory(error)) && inp_page_save_diff(diff, path, &self->source, error);
    for (int i = 0; i < INP_SIDES; i++) {
        diff->sides[i] = originals[i];
        inp_redaction_free(&redactions[i]);
    }
    return good;
}

bool inp_save_diff(inp_diff *diff, const char *path, const inprof_option *options, size_t count,
                   inp_buffer *notes, inprof_error *error) {
    saving self = {options, count, .notes = notes};
    if (!inp_save_check_diff_suffix(path, error) || !read_options(&self, error) ||
        !(self.drops_tags ? save_redacted_diff(&self, diff, path, error)
                          : inp_page_save_diff(diff, path, &self.source, error)))
        return false;
    note_missing_keys(&self, diff->sides[INP_BEFORE].profile, diff->sides[INP_AFTER].profile);
    note_source(&self, path);
    return true;
}
