#include "cli/input.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "load/load.h"
#include "terminal/progress.h"

const inp_flag inp_filter_flags[] = {{"--tag", .repeats = true},  {"--only", .repeats = true},
                                     {"--hide", .repeats = true}, {.name = "--depth"},
                                     {.name = "--since"},         {.name = "--until"},
                                     {.name = "--type"},          {0}};

const char inp_input_help[] =
    "\nFILTERS, which apply in this order:\n"
    "  --tag KEY=VALUE      again for one key means `or`, and for another `and`\n"
    "                       KEY=* is any value, KEY=a* a prefix, KEY= none, KEY!=VALUE all but "
    "one\n"
    "  --only PATH|MODULE   keep these frames, and give them the time of what they call\n"
    "  --hide PATH|MODULE   drop these frames, and give their time to their callers\n"
    "  --depth N            keep N frames, from the program's own first\n"
    "  --since, --until T   an ISO 8601 time, or an offset from the start such as 30s\n"
    "  --type TYPE          show this sample type, such as cpu, await or alloc_space\n"
    "\nA PROFILE is a recording, a directory, a pprof file or folded text.\n";

/* This many samples take 8 MiB, and are over an hour of one busy thread. */
enum { FEW_SAMPLES = 512 * 1024 };

/* A larger recording is not read whole only to say what share of it a period is. */
enum { MOST_BYTES_TO_TOTAL = 8 << 20 };

typedef struct request {
    const char *const *paths;
    size_t count;
    inp_load_options options;
    inp_filter filter;
    inp_progress bar;
} request;

static void say_warnings(const inprof_profile *profile, const char *prefix) {
    for (size_t i = 0; inprof_profile_warning(profile, i); i++)
        fprintf(stderr, "inprof: %s%s\n", prefix, inprof_profile_warning(profile, i));
}

int inp_input_narrow(const inp_filter *filter, const inprof_profile *whole,
                     const inprof_profile *source, inprof_profile **profile) {
    inprof_error error;
    *profile = inp_filter_apply(filter, whole, source, &error);
    if (!*profile) return inp_cli_fail(&error);
    bool is_empty = (*profile)->selection.matched_nothing;
    say_warnings(*profile, is_empty ? "" : "warning: ");
    if (!is_empty) return INP_EXIT_SUCCESS;
    inprof_profile_free(*profile);
    *profile = NULL;
    return INP_EXIT_FAILURE;
}

static bool can_be_read_twice(const request *self) {
    struct stat status;
    for (size_t i = 0; i < self->count; i++)
        if (stat(self->paths[i], &status) == 0 && !S_ISREG(status.st_mode) &&
            !S_ISDIR(status.st_mode))
            return false;
    return true;
}

static inprof_profile *load_with_bar(request *self, inp_load_options options, inprof_error *error) {
    options.progress = inp_progress_show;
    options.progress_context = &self->bar;
    inprof_profile *profile = inp_load(self->paths, self->count, &options, error);
    inp_progress_erase(&self->bar);
    return profile;
}

/* Of a large recording, `whole` has the times but no samples. The period then stands in for it,
 * with the start and duration of `whole`, from which offsets count. */
static int narrow_period(const inp_filter *filter, const inprof_profile *whole,
                         const inprof_profile *period, inprof_profile **profile) {
    if (whole->sites.count > 0) {
        say_warnings(whole, "warning: ");
        return inp_input_narrow(filter, whole, period, profile);
    }
    say_warnings(period, "warning: ");
    inprof_profile stand_in = *period;
    stand_in.start = whole->start;
    stand_in.stats.duration = whole->stats.duration;
    int status = inp_input_narrow(filter, &stand_in, period, profile);
    if (*profile) (*profile)->selection.is_of_period = true;
    return status;
}

/* A range of time is known only when the start is, so the first reading finds that. */
static int load_period(request *self, inprof_profile **profile) {
    inp_load_options *options = &self->options;
    inp_load_options first = {
        .most_bytes = MOST_BYTES_TO_TOTAL, .totals_only = true, .stacks_only = true};
    inprof_error error;
    inprof_profile *whole = load_with_bar(self, first, &error), *period = NULL;
    if (whole && inp_filter_range(&self->filter, whole, &options->since, &options->until, &error))
        period = load_with_bar(self, *options, &error);
    int status =
        period ? narrow_period(&self->filter, whole, period, profile) : inp_cli_fail(&error);
    inprof_profile_free(period);
    inprof_profile_free(whole);
    return status;
}

static int load(request *self, inprof_profile **profile) {
    const inp_filter *filter = &self->filter;
    bool has_times = inp_filter_has_times(filter);
    if (has_times && can_be_read_twice(self)) return load_period(self, profile);
    inprof_error error;
    inprof_profile *whole =
        load_with_bar(self, has_times ? (inp_load_options){0} : self->options, &error);
    if (!whole) return inp_cli_fail(&error);
    say_warnings(whole, "warning: ");
    if (filter->tag_count + filter->option_count == 0) {
        *profile = whole;
        return INP_EXIT_SUCCESS;
    }
    int status = inp_input_narrow(filter, whole, whole, profile);
    inprof_profile_free(whole);
    return status;
}

static bool read_filter(const inp_call *call, inprof_tag *tags, inprof_option *options,
                        inp_filter *filter, inprof_error *error) {
    for (const inprof_option *given = call->filters; given < call->filters + call->filter_count;
         given++) {
        const char *equals = strchr(given->value, '=');
        if (strcmp(given->name, "tag") != 0)
            options[filter->option_count++] = *given;
        else if (equals)
            tags[filter->tag_count++] = (inprof_tag){
                {given->value, (size_t)(equals - given->value)}, inp_text_of(equals + 1)};
        else
            return inp_fail(error, INPROF_BAD_ARGUMENT, "--tag must be KEY=VALUE, not '%.200s'",
                            given->value);
    }
    return inp_filter_read(filter, error);
}

int inp_input_filter_read(const inp_call *call, inp_filter *filter) {
    inprof_tag *tags = calloc(call->filter_count + 1, sizeof *tags);
    inprof_option *options = calloc(call->filter_count + 1, sizeof *options);
    *filter = (inp_filter){.tags = tags, .options = options};
    if (!tags || !options) return inp_cli_fail_memory();
    inprof_error error;
    return read_filter(call, tags, options, filter, &error)
               ? INP_EXIT_SUCCESS
               : inp_cli_wrong_call(call->command, "%s", error.message);
}

void inp_input_filter_free(inp_filter *filter) {
    free((void *)filter->tags);
    free((void *)filter->options);
}

int inp_input_load(const inp_call *call, const char *const *paths, size_t count, inp_detail detail,
                   inprof_profile **profile) {
    *profile = NULL;
    if (count == 0) return inp_cli_wrong_call(call->command, "a PROFILE is needed");
    request self = {paths, .count = count, .bar = inp_progress_begin()};
    int status = inp_input_filter_read(call, &self.filter);
    self.options.totals_only = detail < INP_DETAIL_FEW_SAMPLES;
    if (detail == INP_DETAIL_FEW_SAMPLES) self.options.most_events = FEW_SAMPLES;
    self.options.stacks_only = detail == INP_DETAIL_STACKS && self.filter.tag_count == 0;
    if (status == INP_EXIT_SUCCESS) status = load(&self, profile);
    inp_input_filter_free(&self.filter);
    return status;
}
