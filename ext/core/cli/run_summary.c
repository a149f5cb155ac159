#include "cli/run_summary.h"

#include "base/text.h"
#include "os/process.h"
#include "report/cells.h"
#include "report/views.h"

static void say_losses(const inp_stats *stats) {
    inp_buffer losses = {0};
    inp_view_losses(stats, &losses);
    if (!losses.failed) inp_say("lost %s", losses.data);
    inp_buffer_free(&losses);
    if (stats->error) inp_say("sampling ended early in a process: %s", stats->error);
}

/* The start of an interpreter alone is not worth a line. */
static void say_unseen_time(const inp_stats *stats, uint64_t command_cpu) {
    uint64_t seen = stats->cpu + stats->counters.overhead;
    if (command_cpu > seen + seen / 10 + 300 * INP_MILLISECOND)
        inp_say("%s more went on other programs, and on starting interpreters",
                inp_cell_time(command_cpu - seen).text);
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

static void say_what_next(const char *output) {
    inprof_text name = inp_text_of(output);
    const char *reader = "inprof report";
    if (inp_text_ends_with(name, ".html") || inp_text_ends_with(name, ".svg")) reader = "xdg-open";
    if (inp_text_ends_with(name, ".speedscope.json")) reader = "speedscope";
    inp_buffer word = {0};
    put_shell_word(&word, output);
    if (!word.failed) inp_say("next: %s %s", reader, word.data);
    inp_buffer_free(&word);
}

void inp_run_summarize(const inprof_profile *profile, const char *output, const inp_missed *missed,
                       uint64_t command_cpu) {
    const inp_stats *stats = &profile->stats;
    inp_say("wrote %s: %s sample%s, %s of CPU in %s process%s", output,
            inp_cell_count(stats->samples).text, stats->samples == 1 ? "" : "s",
            inp_cell_time(stats->cpu).text, inp_cell_count(stats->processes).text,
            stats->processes == 1 ? "" : "es");
    say_losses(stats);
    inp_missed_say(missed);
    say_unseen_time(stats, command_cpu);
    say_what_next(output);
}
