/* A filter's options, as text. */
#include "base/error.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "filter/filter.h"

static bool read_moment(const inprof_option *option, inp_moment *moment, inprof_error *error) {
    uint64_t nanoseconds;
    *moment = (inp_moment){.is_set = true};
    if (inp_timestamp_parse(option->value, &moment->microseconds)) return true;
    if (!inp_parse_duration(option->value, &nanoseconds))
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "%s must be an offset from the start, such as 30s or 1.5m, or a time such "
                        "as 2030-01-31T14:05:00Z, not '%.200s'",
                        option->name, option->value);
    moment->is_offset = true;
    moment->microseconds = (int64_t)(nanoseconds / 1000);
    return true;
}

static bool find_type(const char *name, inp_type_set among, inp_sample_type *found,
                      inprof_error *error) {
    *found = inp_type_find(among, inp_text_of(name));
    if (*found < INP_TYPE_COUNT) return true;
    inp_buffer names = {0};
    INP_EACH_TYPE (among, type)
        inp_buffer_printf(&names, "%s%s", names.size ? ", " : "", inp_type_name(among, type));
    inp_fail(error, INPROF_BAD_ARGUMENT, "this profile has no type '%.200s'; its types are: %s",
             name, names.data ? names.data : "");
    inp_buffer_free(&names);
    return false;
}

bool inp_filter_type(const inp_filter *filter, const inprof_profile *whole,
                     inp_selection *selection, inprof_error *error) {
    selection->by_type = whole->selection.by_type || filter->type;
    selection->type = whole->selection.type;
    return !filter->type || find_type(filter->type, whole->types, &selection->type, error);
}

static bool read_option(inp_filter *filter, const inprof_option *option, inprof_error *error) {
    const char *name = option->name, *value = option->value;
    if (strcmp(name, "since") == 0) return read_moment(option, &filter->since, error);
    if (strcmp(name, "until") == 0) return read_moment(option, &filter->until, error);
    if (strcmp(name, "type") == 0) {
        filter->type = value;
        return true;
    }
    if (strcmp(name, "depth") == 0)
        return (inp_parse_count(value, &filter->depth) && filter->depth > 0) ||
               inp_fail(error, INPROF_BAD_ARGUMENT,
                        "depth must be a number of frames, 1 or more, not '%.200s'", value);
    if (strcmp(name, "only") == 0 || strcmp(name, "hide") == 0)
        return *value || inp_fail(error, INPROF_BAD_ARGUMENT, "%s needs a path or a module", name);
    return inp_fail(
        error, INPROF_BAD_ARGUMENT,
        "no filter is called '%.200s'; they are only, hide, depth, since, until and type", name);
}

/* Only `only` and `hide` add up. */
static bool is_repeated(const inp_filter *filter, size_t index) {
    const char *name = filter->options[index].name;
    if (strcmp(name, "only") == 0 || strcmp(name, "hide") == 0) return false;
    for (size_t i = 0; i < index; i++)
        if (strcmp(filter->options[i].name, name) == 0) return true;
    return false;
}

bool inp_filter_read(inp_filter *filter, inprof_error *error) {
    for (size_t i = 0; i < filter->tag_count; i++)
        if (filter->tags[i].key.size == 0 || inp_text_is(filter->tags[i].key, "!"))
            return inp_fail(error, INPROF_BAD_ARGUMENT, "a tag to filter by needs a key");
    for (size_t i = 0; i < filter->option_count; i++) {
        if (!read_option(filter, &filter->options[i], error)) return false;
        if (is_repeated(filter, i))
            return inp_fail(error, INPROF_BAD_ARGUMENT, "%s takes one value, and was given several",
                            filter->options[i].name);
    }
    const inp_moment *since = &filter->since, *until = &filter->until;
    if (since->is_set && until->is_set && since->is_offset == until->is_offset &&
        since->microseconds >= until->microseconds)
        return inp_fail(error, INPROF_BAD_ARGUMENT, "since must be earlier than until");
    return true;
}

static int64_t time_of(inp_moment moment, const inprof_profile *whole) {
    return moment.microseconds + (moment.is_offset ? whole->start : 0);
}

bool inp_filter_range(const inp_filter *filter, const inprof_profile *whole, int64_t *since,
                      int64_t *until, inprof_error *error) {
    *since = *until = 0;
    if (!inp_filter_has_times(filter)) return true;
    if (whole->has_imports)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "since and until need a recording: pprof files and folded text do not "
                        "hold the time of each sample");
    if (filter->since.is_set) *since = time_of(filter->since, whole);
    if (*since < 0) *since = 0;
    /* The end is left out, so that adjoining ranges share no sample. */
    if (filter->until.is_set) *until = time_of(filter->until, whole) - 1;
    if (filter->until.is_set && *until < 1) *until = 1;
    return true;
}
