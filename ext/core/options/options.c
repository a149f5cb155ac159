#include "options/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "inprof/runtime.h"
#include "os/signal.h"
#include "timers/timer.h"

static const char variable_prefix[] = "INPROF_";

const inp_options inp_default_options = {.modes = INP_MODE_BIT(INPROF_MODE_CPU),
                                         .rate = 100,
                                         .alloc_interval = 1024,
                                         .max_depth = 1024,
                                         .max_size = (uint64_t)1 << 30,
                                         .signal = SIGPROF,
                                         .subprocesses = true};

static bool parse_range(const char *text, uint32_t least, uint32_t most, uint32_t *out) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    *out = (uint32_t)number;
    return isdigit((unsigned char)*text) && !*end && number >= least && number <= most;
}

static bool is_one_of(const char *text, const char *const *words) {
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words != NULL;
}

static bool is_true(const char *text) {
    return is_one_of(text, (const char *const[]){"true", "1", "yes", "on", NULL});
}

static bool is_false(const char *text) {
    return is_one_of(text, (const char *const[]){"false", "0", "no", "off", NULL});
}

static bool parse_switch(const char *text, bool *out) {
    *out = is_true(text);
    return *out || is_false(text);
}

static bool set_output(inp_options *options, const char *text) {
    options->output = text;
    return *text != '\0';
}

static bool set_mode(inp_options *options, const char *text) {
    return inp_mode_set_parse(inp_text_of(text), &options->modes);
}

static bool set_alloc_interval(inp_options *options, const char *text) {
    return parse_range(text, 1, 100000000, &options->alloc_interval);
}

static bool set_rate(inp_options *options, const char *text) {
    return parse_range(text, 1, 10000, &options->rate);
}

static bool set_tags(inp_options *options, const char *text) {
    inp_buffer tags = {0};
    bool valid = true;
    for (const char *at = text; valid && *at;) {
        const char *end = strchrnul(at, ','), *equals = memchr(at, '=', (size_t)(end - at));
        valid = equals && inp_buffer_append(&tags,
                                            &(inprof_tag){inp_text_trimmed(at, equals),
                                                          inp_text_trimmed(equals + 1, end)},
                                            sizeof(inprof_tag));
        at = *end ? end + 1 : end;
    }
    inprof_tags_release(options->tags);
    options->tags =
        valid ? inprof_tags_new(INP_ITEMS(tags, inprof_tag), INP_COUNT(tags, inprof_tag), NULL)
              : NULL;
    inp_buffer_free(&tags);
    return options->tags != NULL;
}

static bool set_standby(inp_options *options, const char *text) {
    return parse_switch(text, &options->standby);
}

static bool set_native(inp_options *options, const char *text) {
    return parse_switch(text, &options->native);
}

static bool set_subprocesses(inp_options *options, const char *text) {
    return parse_switch(text, &options->subprocesses);
}

static bool set_command_line(inp_options *options, const char *text) {
    return parse_switch(text, &options->command_line);
}

static bool set_max_depth(inp_options *options, const char *text) {
    return parse_range(text, 3, 65535, &options->max_depth);
}

static bool set_timer(inp_options *options, const char *text) {
    for (options->timer = 0; options->timer < INP_TIMER_NONE; options->timer++)
        if (strcmp(text, inp_timer_names[options->timer]) == 0) return true;
    return false;
}

static bool set_signal(inp_options *options, const char *text) {
    options->signal = inp_signal_parse(text);
    return options->signal != 0;
}

static bool set_max_size(inp_options *options, const char *text) {
    static const char units[] = "KMGT";
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    options->max_size = number << shift;
    return isdigit((unsigned char)*text) &&
           is_one_of(end + (unit != NULL),
                     (const char *const[]){"", "B", unit ? "iB" : "", NULL}) &&
           number <= (uint64_t)INT64_MAX >> shift && options->max_size >= 64 << 10;
}

static bool set_server(inp_options *options, const char *text) {
    options->destination.server = text;
    return inp_url_parse(text, &(inp_url){0});
}

static bool is_name(const char *text) {
    inprof_text name = inp_text_of(text);
    return name.size > 0 && name.size <= 1024 && inp_text_is_valid(name) &&
           inp_header_value_is_valid(name);
}

static bool set_service(inp_options *options, const char *text) {
    options->destination.service = text;
    return is_name(text);
}

static bool set_tenant(inp_options *options, const char *text) {
    options->destination.tenant = text;
    return is_name(text);
}

static bool set_auth(inp_options *options, const char *text) {
    options->destination.auth = text;
    return strchr(text, ':') != NULL;
}

static bool set_headers(inp_options *options, const char *text) {
    options->destination.headers = text;
    return inp_headers_are_valid(text);
}

static bool set_labels(inp_options *options, const char *text) {
    options->destination.labels = text;
    return inp_asked_labels_are_valid(text);
}

static const struct option {
    const char *name;
    bool (*set)(inp_options *options, const char *text);
    const char *allowed;
} table[] = {
    {"output", set_output, "the path of a file or a directory"},
    {"mode", set_mode, inp_mode_choices},
    {"rate", set_rate, "a whole number from 1 to 10000"},
    {"tags", set_tags, "KEY=VALUE pairs between commas, with no reserved key such as pid"},
    {"native", set_native, "true or false"},
    {"subprocesses", set_subprocesses, "true or false"},
    {"max_depth", set_max_depth, "a whole number from 3 to 65535"},
    {"timer", set_timer, "auto, perf, thread or itimer"},
    {"signal", set_signal, inp_signal_choices},
    {"max_size", set_max_size, "a number of bytes, from 64 KiB, such as 1048576, 200MiB or 1GiB"},
    {"alloc_interval", set_alloc_interval, "a whole number of allocations, from 1 to 100000000"},
    {"standby", set_standby, "true or false"},
    {"command_line", set_command_line, "true or false"},
    {"server", set_server, "a URL such as https://HOST or http://HOST:PORT/PATH"},
    {"service", set_service, "a name of up to 1024 bytes, without control characters"},
    {"auth", set_auth, "USER:PASSWORD"},
    {"tenant", set_tenant, "a name of up to 1024 bytes, without control characters"},
    {"headers", set_headers, "NAME=VALUE pairs between commas, or NAME: VALUE lines"},
    {"labels", set_labels, "some of pid, thread_id and thread_name, between commas"},
};

static const struct option *option_named(inprof_text name, bool any_case) {
    for (const struct option *option = table; option < table + INP_LENGTH(table); option++)
        if (strlen(option->name) == name.size &&
            (any_case ? strncasecmp : strncmp)(option->name, name.data, name.size) == 0)
            return option;
    return NULL;
}

void inp_options_list(const inp_options *options,
                      void (*visit)(const char *name, const char *value, void *context),
                      void *context) {
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {{"rate", options->rate},
                   {"alloc_interval", options->alloc_interval},
                   {"max_depth", options->max_depth},
                   {"max_size", options->max_size},
                   {"signal", (uint64_t)options->signal},
                   {"subprocesses", options->subprocesses},
                   {"native", options->native},
                   {"command_line", options->command_line},
                   {"standby", options->standby}};
    for (size_t i = 0; i < INP_LENGTH(numbers); i++) {
        char text[24];
        snprintf(text, sizeof text, "%llu", (unsigned long long)numbers[i].value);
        visit(numbers[i].name, text, context);
    }
    visit("mode", inp_mode_set_name(options->modes), context);
    visit("timer", inp_timer_names[options->timer], context);
}

bool inp_options_take(inp_options *options, const char *name, const char *value) {
    const struct option *option = option_named(inp_text_of(name), false);
    bool is_listed = option && option->set != set_output && option->set != set_tags &&
                     option < option_named(inp_text_of("server"), false);
    return !is_listed || option->set(options, value);
}

static bool refuse_name(inprof_text name, inprof_error *error) {
    char known[256];
    int size = 0;
    for (size_t i = 0; i < INP_LENGTH(table); i++)
        size += snprintf(known + size, sizeof known - size, "%s%s", i ? ", " : "", table[i].name);
    return inp_fail(error, INPROF_BAD_ARGUMENT, "unknown option '%.*s': the options are %s",
                    name.size < 100 ? (int)name.size : 100, name.data, known);
}

/* `spelled` is the name as the user wrote it. */
static bool apply(inp_options *options, const struct option *option, inprof_text spelled,
                  const char *text, inprof_error *error) {
    if (!option) return refuse_name(spelled, error);
    if (option->set(options, text)) return true;
    if (option->set == set_server || option->set == set_auth || option->set == set_headers)
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "%.*s must be %s (the value is not shown, as it may hold a credential)",
                        (int)spelled.size, spelled.data, option->allowed);
    return inp_fail(error, INPROF_BAD_ARGUMENT, "%.*s must be %s, not '%.200s'", (int)spelled.size,
                    spelled.data, option->allowed, text);
}

static bool apply_environment(inp_options *options, const bool *is_given, inprof_error *error) {
    const size_t skipped = sizeof variable_prefix - 1;
    if (getauxval(AT_SECURE)) return true;
    for (char **variable = environ; variable && *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (strncmp(*variable, variable_prefix, skipped) != 0 || !equals || !equals[1]) continue;
        inprof_text spelled = {*variable, (size_t)(equals - *variable)};
        if (inp_text_is(spelled, INP_LOG_VARIABLE)) {
            if (strcmp(equals + 1, "debug") == 0 || is_false(equals + 1)) continue;
            return inp_fail(error, INPROF_BAD_ARGUMENT,
                            INP_LOG_VARIABLE " must be debug or off, not '%.200s'", equals + 1);
        }
        const struct option *option =
            option_named((inprof_text){spelled.data + skipped, spelled.size - skipped}, true);
        if (option && is_given[option - table]) continue;
        if (!apply(options, option, spelled, equals + 1, error)) return false;
    }
    return true;
}

static bool check_together(const inp_options *options, inprof_error *error) {
    return !options->destination.server || options->destination.service ||
           inp_fail(
               error, INPROF_BAD_ARGUMENT,
               "a server needs a service too: the name under which Grafana shows the profiles");
}

static bool apply_all(const inprof_option *given, size_t count, const inprof_tags *tags,
                      inp_options *options, inprof_error *error) {
    bool is_given[INP_LENGTH(table)] = {false};
    for (size_t i = 0; i < count; i++) {
        inprof_text name = inp_text_of(given[i].name);
        const struct option *option = option_named(name, false);
        if (option && !given[i].value) continue;
        if (!apply(options, option, name, given[i].value, error)) return false;
        is_given[option - table] = true;
    }
    if (tags) {
        inprof_tags_release(options->tags);
        options->tags = inprof_tags_copy(tags);
        if (!options->tags) return inp_fail_memory(error);
        is_given[option_named(inp_text_of("tags"), false) - table] = true;
    }
    options->standby_is_given = options->standby;
    options->output_is_given = options->output != NULL;
    return apply_environment(options, is_given, error) && check_together(options, error);
}

bool inp_options_read(const inprof_option *given, size_t count, const inprof_tags *tags,
                      inp_options *options, inprof_error *error) {
    *options = inp_default_options;
    if (apply_all(given, count, tags, options, error)) return true;
    inprof_tags_release(options->tags);
    options->tags = NULL;
    return false;
}
