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
    inp_sheet sheet;
    const inprof_profile *profile;
    inp_ranking ranking;
    inp_call_tree tree;
    inp_groups groups;
    inprof_profile tasks; /* borrows all that the profile has, and shows its await time */
} report;

/* Where room is short, the values come first, and share what is left. */
static size_t rows_for_each_value(const report *self) {
    size_t height = self->sheet.height, values = self->groups.shown;
    if (!height) return HOTTEST_ROWS;
    return values && height > values ? height / values - 1 : 0;
}

static void put_view(report *self, inp_site_list sites) {
    inp_sheet *sheet = &self->sheet;
    if (sheet->out.failed) return;
    if (!(sheet->tree ? inp_call_tree_build(&self->tree, sites)
                      : inp_ranking_make(&self->ranking, sites)))
        sheet->out.failed = true;
    else if (sheet->tree)
        (sheet->json ? inp_json_tree : inp_view_tree)(sheet, &self->tree);
    else if (sheet->json)
        inp_json_ranking(sheet, &self->ranking);
    else if (sheet->by)
        inp_view_hottest(sheet, &self->ranking, rows_for_each_value(self));
    else
        inp_view_ranking(sheet, &self->ranking);
}

static bool find_groups(report *self, inprof_error *error) {
    inp_sheet *sheet = &self->sheet;
    const char *asked = sheet->by;
    bool good = inp_groups_make(self->profile, inp_text_of(asked), &self->groups);
    if (good && !self->groups.has_key) {
        if (strcmp(asked, "process") == 0) sheet->by = "pid";
        if (strcmp(asked, "thread") == 0) sheet->by = "thread_name";
    }
    if (sheet->by != asked) {
        inp_groups_free(&self->groups);
        good = inp_groups_make(self->profile, inp_text_of(sheet->by), &self->groups);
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
    size_t count = strcmp(self->sheet.by, "thread_id") == 0;
    const uint32_t *words = &thread->name;
    if (strcmp(self->sheet.by, "pid") == 0)
        words = inp_command_at(profile, inp_process_at(profile, thread->process)->command, &count);
    for (size_t i = 0; i < count; i++) {
        inprof_text word = inp_string_at(profile, words[i]);
        inp_buffer_printf(out, i ? " " : "  ");
        inp_buffer_append(out, word.data, word.size);
    }
}

static void put_value(report *self, const inp_group *group) {
    enum { MOST_EXPLANATION = 100 };
    inp_sheet *sheet = &self->sheet;
    inp_column column = self->ranking.column;
    inp_sheet_ink(sheet, INP_STRONG);
    inp_sheet_amount(sheet, column, group->total, self->profile->total.of[column]);
    inp_split split = inp_split_of(self->profile, group->sites);
    inp_view_parts(sheet, &split);
    inp_sheet_tail(sheet, group->value.size ? group->value : inp_text_of("(none)"),
                   inp_sheet_room(sheet));
    inp_buffer explanation = {0};
    if (sheet->tree && column == INP_COLUMN_WALL && split.states[INP_STATE_NONE] < group->total) {
        inp_buffer_printf(&explanation, "  ");
        inp_view_states(&split, &explanation);
    }
    explain_value(self, group, &explanation);
    inp_sheet_ink(sheet, INP_FAINT);
    inp_sheet_head(sheet, inp_buffer_text(&explanation),
                   sheet->width ? inp_sheet_room(sheet) : MOST_EXPLANATION);
    inp_buffer_free(&explanation);
    inp_sheet_end_line(sheet);
}

static void put_groups(report *self) {
    inp_sheet *sheet = &self->sheet;
    const inp_groups *groups = &self->groups;
    size_t shown = inp_sheet_rows(sheet, groups->shown, USUAL_VALUES);
    int64_t rest = 0;
    for (size_t i = 0; i < shown; i++) {
        if (sheet->tree && i > 0) inp_sheet_end_line(sheet);
        put_value(self, &groups->list[i]);
        put_view(self, groups->list[i].sites);
    }
    for (size_t i = shown; i < groups->shown; i++)
        rest = inp_sum(rest, groups->list[i].total);
    if (shown == groups->shown) return;
    inp_sheet_amount(sheet, self->ranking.column, rest,
                     self->profile->total.of[self->ranking.column]);
    inp_view_parts_heading(sheet, true);
    inp_buffer_printf(&sheet->out, "(%s more)\n", inp_cell_count(groups->shown - shown).text);
}

static void put_headings(report *self) {
    inp_sheet *sheet = &self->sheet;
    inp_buffer text = {0};
    inp_sheet_ink(sheet, INP_FAINT);
    inp_sheet_heading(sheet, sheet->tree ? "total" : inp_shown_type(self->profile)->title);
    inp_view_parts_heading(sheet, false);
    if (sheet->tree)
        inp_buffer_printf(&text, "  self  calls; [N] is N frames in one");
    else
        inp_buffer_printf(&text, "%s, and its hottest %s by %s%s", sheet->by,
                          sheet->lines ? "lines" : "functions", sheet->by_total ? "total" : "self",
                          inp_column_is_allocation(self->ranking.column) ? "" : " time");
    inp_sheet_head(sheet, inp_buffer_text(&text), inp_sheet_room(sheet));
    inp_sheet_end_line(sheet);
    inp_buffer_free(&text);
}

static void put_table(report *self) {
    if (self->sheet.by || self->sheet.tree) put_headings(self);
    if (self->sheet.by)
        put_groups(self);
    else
        put_view(self, inp_all_sites(self->profile));
}

static void put_json_values(report *self, inp_site_list sites) {
    if (!self->ranking.has_splits) return;
    inp_split split = inp_split_of(self->profile, sites);
    inp_json_split(&self->sheet.out, "values", self->profile, &split);
}

static void put_json_groups(report *self) {
    inp_buffer *out = &self->sheet.out, key = {0};
    out->failed |= !inp_buffer_append_repaired(&key, inp_text_of(self->sheet.by));
    inp_buffer_printf(out, "\"by\": ");
    inp_json_text(out, inp_buffer_text(&key));
    inp_buffer_free(&key);
    inp_buffer_printf(out, ", \"groups\": [");
    for (size_t i = 0; i < inp_sheet_rows(&self->sheet, self->groups.shown, 0); i++) {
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
    inp_buffer_printf(&self->sheet.out, ",\n");
    if (self->sheet.by)
        put_json_groups(self);
    else
        put_view(self, inp_all_sites(self->profile));
}

static void release(report *self) {
    inp_ranking_free(&self->ranking);
    inp_call_tree_free(&self->tree);
    inp_groups_free(&self->groups);
}

static bool turn_to(report *self, const inprof_profile *profile, inprof_error *error) {
    release(self);
    inp_sheet *sheet = &self->sheet;
    self->profile = profile;
    sheet->parts = inp_parts_for(sheet, profile);
    self->ranking = (inp_ranking){profile, inp_shown_column(profile), .by_line = sheet->lines,
                                  .by_total = sheet->by_total,
                                  .has_splits = (profile->columns & ~INP_CPU_COLUMNS) != 0};
    self->tree = (inp_call_tree){profile, sheet->lines, .folds_recursion = true,
                                 .folds_libraries = !profile->selection.by_code};
    self->groups = (inp_groups){0};
    return !sheet->by || find_groups(self, error);
}

bool inp_view_table(inp_sheet *sheet, const inprof_profile *profile, inprof_error *error) {
    report self = {.sheet = *sheet};
    bool good = turn_to(&self, profile, error);
    if (good) put_table(&self);
    release(&self);
    *sheet = self.sheet;
    return good;
}

/* Awaits overlap the threads' time, so they get a table of their own. */
static void put_tasks(report *self) {
    inp_sheet *sheet = &self->sheet;
    int64_t total = self->profile->total.of[INP_COLUMN_AWAIT];
    if (sheet->json) {
        inp_buffer_printf(&sheet->out, ",\n\"await\": {\"total\": %" PRId64, total);
        put_json_table(self);
        inp_buffer_printf(&sheet->out, "}");
        return;
    }
    inp_sheet_end_line(sheet);
    inp_sheet_ink(sheet, INP_STRONG);
    inp_sheet_paragraph(sheet,
                        inp_text_of("Suspended tasks: await time, which overlaps the time above"));
    put_table(self);
}

static bool put_all(report *self, const inprof_profile *profile, inprof_error *error) {
    inp_sheet *sheet = &self->sheet;
    if (!turn_to(self, profile, error)) return false;
    if (sheet->json) {
        inp_buffer_printf(&sheet->out, "{");
        inp_json_profile(&sheet->out, profile, self->ranking.column);
        put_json_values(self, inp_all_sites(profile));
        inp_json_untagged(sheet, profile);
        put_json_table(self);
    } else if (inp_view_opening(sheet, profile)) {
        inp_view_untagged(sheet, profile);
        put_table(self);
    }
    bool good = true;
    if (self->ranking.column == INP_COLUMN_WALL &&
        inp_columns_have(profile->columns, INP_COLUMN_AWAIT) &&
        profile->total.of[INP_COLUMN_AWAIT]) {
        self->tasks = *profile;
        self->tasks.selection.by_type = true;
        self->tasks.selection.type = INP_COLUMN_AWAIT;
        good = turn_to(self, &self->tasks, error);
        if (good) put_tasks(self);
    }
    if (sheet->json) inp_buffer_printf(&sheet->out, "}\n");
    return good;
}

char *inprof_profile_report(const inprof_profile *profile, const inprof_option *options,
                            size_t count, inprof_error *error) {
    report self = {0};
    if (!inp_sheet_open(&self.sheet, options, count, "by, tree, lines, json, limit, width, color",
                        error))
        return NULL;
    bool good = put_all(&self, profile, error);
    release(&self);
    return inp_sheet_close(&self.sheet, good, error);
}
