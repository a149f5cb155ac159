#include "export/diff.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "export/save.h"
#include "export/save_options.h"

static bool read_basis(const char *value, inp_basis *basis, inprof_error *error) {
    for (*basis = INP_PER_RUN; *basis <= INP_PER_SECOND; ++*basis)
        if (strcmp(value, inp_basis_names[*basis]) == 0) return true;
    if (strcmp(value, "request") == 0)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "cannot compare per request: these recordings do not count requests. Use "
                        "run or second");
    return inp_fail(error, INPROF_BAD_ARGUMENT, "per must be run or second, not '%.200s'", value);
}

/* Without its sign, 0.2 might mean 20% or a fifth of 1%. strtod would follow the host's locale. */
static bool read_limit(const char *value, double *limit, inprof_error *error) {
    inp_buffer number = {0};
    uint64_t billionths = 0;
    size_t size = strspn(value, "0123456789.");
    inp_buffer_printf(&number, "%.*s", (int)size, value);
    bool good = strcmp(value + size, "%") == 0 && number.data &&
                inp_parse_duration(number.data, &billionths);
    inp_buffer_free(&number);
    *limit = (double)billionths / 1e11;
    return good || inp_fail(error, INPROF_BAD_ARGUMENT,
                            "fail-over must be a percentage, such as 20%%, not '%.200s'", value);
}

static bool is_of_request(const inprof_option *option) {
    return strcmp(option->name, "per") == 0 || strcmp(option->name, "fail-over") == 0;
}

bool inp_diff_request_read(inp_diff_request *request, const inprof_option *options, size_t count,
                           inprof_error *error) {
    *request = (inp_diff_request){.limit = -1};
    bool good = true, wants_shares = false;
    for (const inprof_option *option = options; good && count > 0; option++, count--) {
        if (!option->value) continue;
        if (strcmp(option->name, "shares") == 0) wants_shares = strcmp(option->value, "true") == 0;
        if (strcmp(option->name, "per") == 0)
            good = read_basis(option->value, &request->basis, error);
        if (strcmp(option->name, "fail-over") == 0)
            good = read_limit(option->value, &request->limit, error);
    }
    if (!good || !wants_shares) return good;
    if (request->basis)
        return inp_fail(error, INPROF_BAD_ARGUMENT, "per and shares each name a basis: give one");
    request->basis = INP_PER_TOTAL;
    return true;
}

static bool open_writer(inp_text_writer *writer, const inprof_option *options, size_t count,
                        inprof_error *error) {
    inp_buffer own = {0};
    for (size_t i = 0; i < count; i++)
        if (!is_of_request(&options[i])) inp_buffer_append(&own, &options[i], sizeof *options);
    bool good =
        (!own.failed || inp_fail_memory(error)) &&
        inp_text_writer_open(
            writer, INP_ITEMS(own, inprof_option), INP_COUNT(own, inprof_option),
            "per, fail-over, shares, json, limit, output, before, after, width, color", error);
    inp_buffer_free(&own);
    return good;
}

char *inp_diff_render(const inprof_profile *const profiles[INP_SIDES], const inprof_option *options,
                      size_t count, const inprof_option *save_options, size_t save_count,
                      inp_buffer *notes, inp_gate_result *gate, inprof_error *error) {
    inp_text_writer writer;
    inp_diff_request request;
    *gate = INP_GATE_PASSED;
    if (!inp_diff_request_read(&request, options, count, error) ||
        !open_writer(&writer, options, count, error))
        return NULL;
    inp_diff diff = {.basis = request.basis};
    for (int i = 0; i < INP_SIDES; i++) {
        const char *name = i == INP_BEFORE ? writer.before : writer.after;
        diff.sides[i] = (inp_diff_side){profiles[i], .name = name ? name : inp_side_keys[i]};
    }
    bool good = inp_diff_make(&diff, error) &&
                (!writer.output ||
                 inp_save_diff(&diff, writer.output, save_options, save_count, notes, error));
    if (good && request.limit >= 0) *gate = inp_diff_gate(&diff, request.limit, error);
    if (good) (writer.json ? inp_diff_put_json : inp_diff_put_text)(&writer, &diff);
    inp_diff_free(&diff);
    return inp_text_writer_close(&writer, good, error);
}

char *inprof_profile_diff(const inprof_profile *before, const inprof_profile *after,
                          const inprof_option *options, size_t count, inprof_error *error) {
    inp_buffer own = {0}, saved = {0}, notes = {0};
    for (size_t i = 0; i < count; i++)
        inp_buffer_append(inp_save_takes(options[i].name) ? &saved : &own, &options[i],
                          sizeof *options);
    char *text = NULL;
    inp_gate_result gate = INP_GATE_PASSED;
    if (own.failed || saved.failed)
        inp_fail_memory(error);
    else
        text = inp_diff_render((const inprof_profile *[]){before, after},
                               INP_ITEMS(own, inprof_option), INP_COUNT(own, inprof_option),
                               INP_ITEMS(saved, inprof_option), INP_COUNT(saved, inprof_option),
                               &notes, &gate, error);
    inp_save_log_warnings(notes.data);
    inp_buffer_free(&own);
    inp_buffer_free(&saved);
    inp_buffer_free(&notes);
    if (gate == INP_GATE_PASSED) return text;
    free(text);
    return NULL;
}
