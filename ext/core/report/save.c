#include "report/save.h"

#include "base/error.h"
#include "base/text.h"
#include "format/file_names.h"
#include "format/profile_writers.h"
#include "report/page.h"

typedef struct format {
    const char *suffix;
    inp_profile_writer *write;
    bool gzip;
    bool needs_samples;
    bool shows_times; /* if it is given single samples */
} format;

static const format formats[] = {
    {INP_RECORDING_SUFFIX, inp_write_recording, .needs_samples = true},
    {".pb.gz", inp_write_pprof, .gzip = true},
    {".pprof", inp_write_pprof, .gzip = true},
    {".html", inp_write_page, .shows_times = true},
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

static bool finish(inp_output_file *file, bool is_written, inprof_error *error) {
    if (is_written) return inp_output_file_commit(file, error);
    inp_output_file_discard(file);
    return inp_fail_memory(error);
}

bool inprof_profile_save(const inprof_profile *profile, const char *path, inprof_error *error) {
    const format *chosen = format_of(path, error);
    if (!chosen) return false;
    if (chosen->needs_samples && profile->totals_only)
        return inp_fail(error, INPROF_BAD_STATE,
                        "cannot write %s: this profile holds totals, and no single samples", path);
    inp_output_file *file = inp_output_file_open(path, chosen->gzip, error);
    return file && finish(file, chosen->write(profile, file), error);
}

bool inp_save_check_diff_suffix(const char *path, inprof_error *error) {
    return inp_text_ends_with(inp_text_of(path), ".html") ||
           inp_fail(error, INPROF_BAD_ARGUMENT, "cannot write %.512s: the name must end in .html",
                    path);
}

bool inp_save_diff(const inp_diff *diff, const char *path, inprof_error *error) {
    if (!inp_save_check_diff_suffix(path, error)) return false;
    inp_output_file *file = inp_output_file_open(path, false, error);
    return file && finish(file, inp_write_diff_page(diff, file), error);
}
