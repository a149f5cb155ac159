#include "cli/sampling/run_summary.h"

#include "base/log.h"
#include "base/text.h"
#include "report/text/numbers.h"
#include "report/text/views.h"

static void log_losses(const inprof_profile *profile) {
    const inp_stats *stats = &profile->stats;
    inp_buffer losses = {0};
    inp_view_losses(profile, &losses);
    if (!losses.failed) inp_log("lost %s", losses.data);
    inp_buffer_free(&losses);
    if (stats->error) inp_log("sampling ended early in a process: %s", stats->error);
}

/* Logs the CPU time that no sample covers, unless an interpreter's start explains it. */
static void log_unseen_time(const inp_stats *stats, uint64_t command_cpu) {
    if (stats->counters.removed || stats->counters.expired) return; /* Their time is unknown. */
    uint64_t seen = stats->cpu + stats->counters.overhead;
    if (command_cpu > seen + seen / 10 + 300 * INP_MILLISECOND)
        inp_log("%s more went on other programs, and on starting interpreters",
                inp_format_time(command_cpu - seen).text);
}

static void put_shell_word(inp_buffer *out, const char *path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+,./:@-";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    inp_buffer_printf(out, "%s%s", quote, *path == '-' ? "./" : "");
    for (const char *at = path; *at; at++)
        inp_buffer_printf(out, *at == '\'' ? "'\\'%c" : "%c", *at);
    inp_buffer_printf(out, "%s", quote);
}

static void log_next_step(const char *output) {
    inprof_text name = inp_text_of(output);
    const char *reader = "inprof report";
    if (inp_text_ends_with(name, ".html") || inp_text_ends_with(name, ".svg")) reader = "xdg-open";
    if (inp_text_ends_with(name, ".speedscope.json")) reader = "speedscope";
    inp_buffer word = {0};
    put_shell_word(&word, output);
    if (!word.failed) inp_log("next: %s %s", reader, word.data);
    inp_buffer_free(&word);
}

/* Appends the total of each type that has a phrase, with the main time first. */
static void put_amounts(const inprof_profile *profile, inp_buffer *out) {
    inp_sample_type main = inp_type_set_main(profile->types), order[INP_TYPE_COUNT];
    size_t size = 0;
    if (inp_type_is_timed(main) && inp_type_infos[main].phrase) order[size++] = main;
    INP_EACH_TYPE (profile->types, type) {
        if (inp_type_infos[type].phrase && !inp_type_infos[type].is_counter &&
            (type != main || !inp_type_is_timed(main)))
            order[size++] = type;
    }
    for (size_t i = 0; i < size; i++) {
        const inp_type_info *type = &inp_type_infos[order[i]],
                            *count = &inp_type_infos[type->counter];
        bool is_last = i + 1 == size,
             ends_group = is_last || inp_counter_of(order[i + 1]) != type->counter;
        inp_buffer_printf(out, "%s%s%s%s",
                          i == 0    ? ""
                          : is_last ? " and "
                                    : ", ",
                          inp_format_amount(order[i], profile->total.of[order[i]]).text,
                          type->phrase,
                          ends_group && count->is_counter && count->phrase ? count->phrase : "");
    }
}

static void log_states(const inprof_profile *profile) {
    if (!inp_has_states(profile)) return;
    inp_breakdown breakdown = inp_breakdown_of(profile, inp_all_sites(profile));
    inp_buffer text = {0};
    inp_view_states(&breakdown, &text);
    if (breakdown.values.of[INP_TYPE_AWAIT])
        inp_buffer_printf(
            &text, "; tasks were suspended for %s",
            inp_format_amount(INP_TYPE_AWAIT, breakdown.values.of[INP_TYPE_AWAIT]).text);
    if (!text.failed) inp_log("%s", text.data);
    inp_buffer_free(&text);
}

static void summarize(const inprof_profile *profile, const char *output,
                      const inp_unsampled *missed, uint64_t command_cpu, const char *rest) {
    const inp_stats *stats = &profile->stats;
    inp_buffer amount = {0};
    put_amounts(profile, &amount);
    inp_log("wrote %s%s: %s sample%s, %s in %s process%s", output, rest ? " so far" : "",
            inp_format_count(stats->samples).text, stats->samples == 1 ? "" : "s",
            amount.data && !amount.failed ? amount.data : "",
            inp_format_count(stats->processes).text, stats->processes == 1 ? "" : "es");
    inp_buffer_free(&amount);
    log_states(profile);
    log_losses(profile);
    if (stats->caveat) inp_log("caveat: %s", stats->caveat);
    inp_unsampled_log(missed);
    if (inp_type_set_has(profile->types, INP_TYPE_CPU)) log_unseen_time(stats, command_cpu);
    if (rest) inp_log("%s", rest);
    log_next_step(output);
}

void inp_run_summarize(const inprof_profile *profile, const char *output,
                       const inp_unsampled *missed, uint64_t command_cpu) {
    summarize(profile, output, missed, command_cpu, NULL);
}

void inp_run_summarize_so_far(const inprof_profile *profile, const char *output,
                              const inp_unsampled *missed, const char *rest) {
    summarize(profile, output, missed, 0, rest);
}
