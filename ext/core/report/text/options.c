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

static bool read_option(inp_text_writer *writer, const char *name, const char *value,
                        inprof_error *error) {
    const struct {
        const char *name;
        const char **text;
        bool *flag;
    } fields[] = {{"by", .text = &writer->by},         {"output", .text = &writer->output},
                  {"before", .text = &writer->before}, {"after", .text = &writer->after},
                  {"lines", .flag = &writer->lines},   {"tree", .flag = &writer->tree},
                  {"json", .flag = &writer->json},     {"shares", .flag = &writer->shares},
                  {"color", .flag = &writer->color}};
    for (size_t i = 0; i < INP_LENGTH(fields); i++) {
        if (strcmp(name, fields[i].name) != 0) continue;
        if (fields[i].text) *fields[i].text = value;
        if (fields[i].flag) *fields[i].flag = strcmp(value, "true") == 0;
        return fields[i].text || *fields[i].flag || strcmp(value, "false") == 0 ||
               inp_fail(error, INPROF_BAD_ARGUMENT, "%s must be true or false, not '%.200s'", name,
                        value);
    }
    if (strcmp(name, "limit") == 0) return read_limit(value, &writer->limit, error);
    return inp_parse_count(value, &writer->width) ||
           inp_fail(error, INPROF_BAD_ARGUMENT, "width must be a number of columns, not '%.200s'",
                    value);
}

bool inp_text_writer_open(inp_text_writer *writer, const inprof_option *options, size_t count,
                          const char *allowed, inprof_error *error) {
    *writer = (inp_text_writer){0};
    for (const inprof_option *option = options; count > 0; option++, count--) {
        if (allowed && !is_listed(option->name, allowed))
            return inp_fail(error, INPROF_BAD_ARGUMENT,
                            "no option is called '%.200s'; they are: %s", option->name, allowed);
        if (option->value && !read_option(writer, option->name, option->value, error)) return false;
    }
    if (writer->width && writer->width < NARROWEST) writer->width = NARROWEST;
    return true;
}

char *inp_text_writer_close(inp_text_writer *writer, bool good, inprof_error *error) {
    if (good && inp_buffer_append(&writer->out, "", 1)) return writer->out.data;
    if (good) inp_fail_memory(error);
    inp_buffer_free(&writer->out);
    return NULL;
}

size_t inp_text_writer_rows(const inp_text_writer *writer, size_t count, size_t usual) {
    size_t most = writer->json ? SIZE_MAX : usual;
    if (writer->limit) most = writer->limit;
    return count < most ? count : most;
}
