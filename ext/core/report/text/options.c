/* A view's options, as text. */
#include "base/error.h"
#include "base/text.h"
#include "report/text/writer.h"

enum { NARROWEST = 40 };

static bool is_listed(const char *name, const char *list) {
    size_t size = strlen(name);
    for (const char *at = list; size > 0 && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ' ') && (!at[size] || at[size] == ',')) return true;
    return false;
}

static bool read_limit(const char *value, uint32_t *limit, inprof_error *error) {
    if (!inp_parse_count(value, limit))
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "limit must be a number of rows, or 0 for all, not '%.200s'", value);
    if (*limit == 0) *limit = UINT32_MAX;
    return true;
}

static bool read_option(inp_sheet *sheet, const char *name, const char *value,
                        inprof_error *error) {
    const struct {
        const char *name;
        const char **text;
        bool *flag;
    } fields[] = {{"by", .text = &sheet->by},         {"output", .text = &sheet->output},
                  {"before", .text = &sheet->before}, {"after", .text = &sheet->after},
                  {"lines", .flag = &sheet->lines},   {"tree", .flag = &sheet->tree},
                  {"json", .flag = &sheet->json},     {"shares", .flag = &sheet->shares},
                  {"color", .flag = &sheet->color}};
    for (size_t i = 0; i < INP_LENGTH(fields); i++) {
        if (strcmp(name, fields[i].name) != 0) continue;
        if (fields[i].text) *fields[i].text = value;
        if (fields[i].flag) *fields[i].flag = strcmp(value, "true") == 0;
        return fields[i].text || *fields[i].flag || strcmp(value, "false") == 0 ||
               inp_fail(error, INPROF_BAD_ARGUMENT, "%s must be true or false, not '%.200s'", name,
                        value);
    }
    if (strcmp(name, "limit") == 0) return read_limit(value, &sheet->limit, error);
    return inp_parse_count(value, &sheet->width) ||
           inp_fail(error, INPROF_BAD_ARGUMENT, "width must be a number of columns, not '%.200s'",
                    value);
}

bool inp_sheet_open(inp_sheet *sheet, const inprof_option *options, size_t count,
                    const char *allowed, inprof_error *error) {
    *sheet = (inp_sheet){0};
    for (const inprof_option *option = options; count > 0; option++, count--) {
        if (allowed && !is_listed(option->name, allowed))
            return inp_fail(error, INPROF_BAD_ARGUMENT,
                            "no option is called '%.200s'; they are: %s", option->name, allowed);
        if (option->value && !read_option(sheet, option->name, option->value, error)) return false;
    }
    if (sheet->width && sheet->width < NARROWEST) sheet->width = NARROWEST;
    return true;
}

char *inp_sheet_close(inp_sheet *sheet, bool good, inprof_error *error) {
    if (good && inp_buffer_append(&sheet->out, "", 1)) return sheet->out.data;
    if (good) inp_fail_memory(error);
    inp_buffer_free(&sheet->out);
    return NULL;
}

size_t inp_sheet_rows(const inp_sheet *sheet, size_t count, size_t usual) {
    size_t most = sheet->json ? SIZE_MAX : usual;
    if (sheet->limit) most = sheet->limit;
    return count < most ? count : most;
}
