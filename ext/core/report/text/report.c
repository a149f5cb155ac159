/* `inprof report`: picks the view, and shows it for the whole profile or for each value of a key.
 */
#include <inttypes.h>

#include "analysis/groups.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "profile/labels.h"
#include "report/text/numbers.h"
#include "report/text/untagged.h"
#include "report/text/views.h"

enum { USUAL_VALUES = 20, HOTTEST_ROWS = 5 };

typedef struct report {
    inp_text_writer writer;
    const inprof_profile *profile;
    inp_ranking ranking;
    inp_call_tree tree;
    inp_groups groups;
    inprof_profile tasks; /* borrows all that the profile has, and shows its await time */
} report;

/* Where the height is limited, the values come first, and share what is left. */
static size_t rows_for_each_value(const report *self) {
    size_t height = self->writer.height, values = self->groups.shown;
    if (!height) return HOTTEST_ROWS;
    return values && height > values ? height / values - 1 : 0;
}

static void put_view(report *self, inp_site_list sites) {
    inp_text_writer *writer = &self->writer;
    if (writer->out.failed) return;
    if (!(writer->tree ? inp_call_tree_build(&self->tree, sites)
                       : inp_ranking_make(&self->ranking, sites)))
        writer->out.failed = true;
    else if (writer->tree)
        (writer->json ? inp_json_tree : inp_view_tree)(writer, &self->tree);
    else if (writer->json)
        inp_json_ranking(writer, &self->ranking);
    else if (writer->by)
        inp_view_hottest(writer, &self->ranking, rows_for_each_value(self));
    else
        inp_view_ranking(writer, &self->ranking);
}

static bool find_groups(report *self, inprof_error *error) {
    inp_text_writer *writer = &self->writer;
    const char *asked = writer->by;
    bool good = inp_groups_make(self->profile, inp_text_of(asked), &self->groups);
    if (good && !self->groups.has_key) {
        if (strcmp(asked, "process") == 0) writer->by = "pid";
        if (strcmp(asked, "thread") == 0) writer->by = "thread_name";
    }
    if (writer->by != asked) {
        inp_groups_free(&self->groups);
        good = inp_groups_make(self->profile, inp_text_of(writer->by), &self->groups);
    }
    if (!good) return inp_fail_memory(error);
    if (self->groups.has_key || self->profile->sites.count == 0) return true;
    inp_buffer keys = {0};
    inp_list_keys(self->profile, inp_text_of(asked), &keys);
    inp_fail(error, INPROF_BAD_ARGUMENT, "no sample%s has the key '%.200s'; %s",
             self->profile->selection.text.size ? " that passes the filters" : "", asked,
             keys.failed ? "" : keys.data);
    inp_buffer_free(&keys);
    return false;
}

/* A number says little, so the command or the thread's name goes beside it. */
static void explain_value(const report *self, const inp_group *group, inp_buffer *out) {
    const inprof_profile *profile = self->profile;
    const inp_profile_thread *thread =
        inp_thread_at(profile, inp_site_at(profile, inp_site_in(group->sites, 0))->thread);
    size_t count = strcmp(self->writer.by, "thread_id") == 0;
    const uint32_t *words = &thread->name;
    if (strcmp(self->writer.by, "pid") == 0)
        words = inp_command_at(profile, inp_process_at(profile, thread->process)->command, &count);
    for (size_t i = 0; i < count; i++) {
        inprof_text word = inp_string_at(profile, words[i]);
        inp_buffer_printf(out, i ? " " : "  ");
        inp_buffer_append(out, word.data, word.size);
    }
}

static void put_value(report *self, const inp_group *group) {
    enum { MOST_EXPLANATION = 100 };
    inp_text_writer *writer = &self->writer;
    inp_sample_type type = self->ranking.type;
    inp_text_writer_style(writer, INP_STRONG);
    inp_text_writer_amount(writer, type, group->total, self->profile->total.of[type]);
    inp_breakdown breakdown = inp_breakdown_of(self->profile, group->sites);
    inp_view_breakdown(writer, &breakdown);
    inp_text_writer_tail(writer, group->value.size ? group->value : inp_text_of("(none)"),
                         inp_text_writer_width_left(writer));
    inp_buffer explanation = {0};
    if (writer->tree && type == INP_TYPE_WALL && breakdown.states[INP_STATE_NONE] < group->total) {
        inp_buffer_printf(&explanation, "  ");
        inp_view_states(&breakdown, &explanation);
    }
    explain_value(self, group, &explanation);
    inp_text_writer_style(writer, INP_FAINT);
    inp_text_writer_head(writer, inp_buffer_text(&explanation),
                         writer->width ? inp_text_writer_width_left(writer) : MOST_EXPLANATION);
    inp_buffer_free(&explanation);
    inp_text_writer_end_line(writer);
}

static void put_groups(report *self) {
    inp_text_writer *writer = &self->writer;
    const inp_groups *groups = &self->groups;
    size_t shown = inp_text_writer_rows(writer, groups->shown, USUAL_VALUES);
    int64_t rest = 0;
    for (size_t i = 0; i < shown; i++) {
        if (writer->tree && i > 0) inp_text_writer_end_line(writer);
        put_value(self, &groups->list[i]);
        put_view(self, groups->list[i].sites);
    }
    for (size_t i = shown; i < groups->shown; i++)
        rest = inp_sum(rest, groups->list[i].total);
    if (shown == groups->shown) return;
    inp_text_writer_amount(writer, self->ranking.type, rest,
                           self->profile->total.of[self->ranking.type]);
    inp_view_breakdown_heading(writer, true);
    inp_buffer_printf(&writer->out, "(%s more)\n", inp_format_count(groups->shown - shown).text);
}

static void put_headings(report *self) {
    inp_text_writer *writer = &self->writer;
    inp_buffer text = {0};
    inp_text_writer_style(writer, INP_FAINT);
    inp_text_writer_heading(writer, writer->tree ? "total" : inp_shown_type(self->profile)->title);
    inp_view_breakdown_heading(writer, false);
    if (writer->tree)
        inp_buffer_printf(&text, "  self  calls; [N] is N frames in one");
    else
        inp_buffer_printf(&text, "%s, and its hottest %s by %s%s", writer->by,
                          writer->lines ? "lines" : "functions",
                          writer->by_total ? "total" : "self",
                          inp_type_is_timed(self->ranking.type) ? " time" : "");
    inp_text_writer_head(writer, inp_buffer_text(&text), inp_text_writer_width_left(writer));
    inp_text_writer_end_line(writer);
    inp_buffer_free(&text);
}

static void put_table(report *self) {
    if (self->writer.by || self->writer.tree) put_headings(self);
    if (self->writer.by)
        put_groups(self);
    else
        put_view(self, inp_all_sites(self->profile));
}

static void put_json_values(report *self, inp_site_list sites) {
    if (!self->ranking.has_breakdowns) return;
    inp_breakdown breakdown = inp_breakdown_of(self->profile, sites);
    inp_json_breakdown(&self->writer.out, "values", self->profile, &breakdown);
}

static void put_json_groups(report *self) {
    inp_buffer *out = &self->writer.out, key = {0};
    out->failed |= !inp_buffer_append_repaired(&key, inp_text_of(self->writer.by));
    inp_buffer_printf(out, "\"by\": ");
    inp_json_text(out, inp_buffer_text(&key));
    inp_buffer_free(&key);
    inp_buffer_printf(out, ", \"groups\": [");
    for (size_t i = 0; i < inp_text_writer_rows(&self->writer, self->groups.shown, 0); i++) {
        const inp_group *group = &self->groups.list[i];
        inp_buffer_printf(out, "%s\n{\"value\": %s", i ? "," : "", group->value.size ? "" : "null");
        if (group->value.size) inp_json_text(out, group->value);
        inp_buffer_printf(out, ", \"total\": %" PRId64, group->total);
        put_json_values(self, group->sites);
        inp_buffer_printf(out, ", ");
        put_view(self, group->sites);
        inp_buffer_printf(out, "}");
    }
    inp_buffer_printf(out, "]");
}

static void put_json_table(report *self) {
    inp_buffer_printf(&self->writer.out, ",\n");
    if (self->writer.by)
        put_json_groups(self);
    else
        put_view(self, inp_all_sites(self->profile));
}

static void release(report *self) {
    inp_ranking_free(&self->ranking);
    inp_call_tree_free(&self->tree);
    inp_groups_free(&self->groups);
}

static bool select_profile(report *self, const inprof_profile *profile, inprof_error *error) {
    release(self);
    inp_text_writer *writer = &self->writer;
    self->profile = profile;
    writer->breakdown_layout = inp_breakdown_layout_for(writer, profile);
    self->ranking = (inp_ranking){profile, inp_shown_sample_type(profile), .by_line = writer->lines,
                                  .by_total = writer->by_total,
                                  .has_breakdowns = (profile->types & ~INP_CPU_TYPES) != 0};
    self->tree = (inp_call_tree){profile, writer->lines, .folds_recursion = true,
                                 .folds_libraries = !profile->selection.by_code};
    self->groups = (inp_groups){0};
    return !writer->by || find_groups(self, error);
}

bool inp_view_table(inp_text_writer *writer, const inprof_profile *profile, inprof_error *error) {
    report self = {.writer = *writer};
    bool good = select_profile(&self, profile, error);
    if (good) put_table(&self);
    release(&self);
    *writer = self.writer;
    return good;
}

/* Awaits overlap the threads' time, so they get a table of their own. */
static void put_tasks(report *self) {
    inp_text_writer *writer = &self->writer;
    int64_t total = self->profile->total.of[INP_TYPE_AWAIT];
    if (writer->json) {
        inp_buffer_printf(&writer->out, ",\n\"await\": {\"total\": %" PRId64, total);
        put_json_table(self);
        inp_buffer_printf(&writer->out, "}");
        return;
    }
    inp_text_writer_end_line(writer);
    inp_text_writer_style(writer, INP_STRONG);
    inp_text_writer_paragraph(
        writer, inp_text_of("Suspended tasks: await time, which overlaps the time above"));
    put_table(self);
}

static bool put_all(report *self, const inprof_profile *profile, inprof_error *error) {
    inp_text_writer *writer = &self->writer;
    if (!select_profile(self, profile, error)) return false;
    if (writer->json) {
        inp_buffer_printf(&writer->out, "{");
        inp_json_profile(&writer->out, profile, self->ranking.type);
        put_json_values(self, inp_all_sites(profile));
        inp_json_untagged(writer, profile);
        put_json_table(self);
    } else if (inp_view_opening(writer, profile)) {
        inp_view_untagged(writer, profile);
        put_table(self);
    }
    bool good = true;
    if (self->ranking.type == INP_TYPE_WALL && inp_type_set_has(profile->types, INP_TYPE_AWAIT) &&
        profile->total.of[INP_TYPE_AWAIT]) {
        self->tasks = *profile;
        self->tasks.selection.by_type = true;
        self->tasks.selection.type = INP_TYPE_AWAIT;
        good = select_profile(self, &self->tasks, error);
        if (good) put_tasks(self);
    }
    if (writer->json) inp_buffer_printf(&writer->out, "}\n");
    return good;
}

char *inprof_profile_report(const inprof_profile *profile, const inprof_option *options,
                            size_t count, inprof_error *error) {
    report self = {0};
    if (!inp_text_writer_open(&self.writer, options, count,
                              "by, tree, lines, json, limit, width, color", error))
        return NULL;
    bool good = put_all(&self, profile, error);
    release(&self);
    return inp_text_writer_close(&self.writer, good, error);
}
