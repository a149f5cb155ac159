#include "report/text/untagged.h"

#include <inttypes.h>

#include "analysis/untagged.h"
#include "base/json.h"
#include "base/text.h"
#include "report/text/numbers.h"

/* A cause with less than one part in this many is left out, and so are a page's further keys. */
enum { LEAST_PART = 10, MOST_QUOTED = 80, MOST_KEYS = 40 };

typedef enum language { PYTHON, RUBY, OTHER, LANGUAGES } language;

/* In a remedy, `$` stands for the key as an argument, and `@` for the key alone. */
static const struct {
    const char *name, *where, *remedies[LANGUAGES];
} causes[] = {
    [INP_UNTAGGED_SPELLING] = {"spelling",
                               "has the key",
                               {[OTHER] = "If that means @, spell them alike."}},
    [INP_UNTAGGED_NATIVE] =
        {"native",
         "ran on native threads",
         {"A tag does not reach them: put the work in `with inprof.tag_process($):`.",
          "A tag does not reach them: put the work in `Inprof.tag_process($) { }`.",
          "A tag does not reach them: use tag_process."}},
    [INP_UNTAGGED_POOL] = {"pool",
                           "was a process pool's own work",
                           {[OTHER] = "It pickles arguments and results between jobs, where no tag "
                                      "reaches: pass less data."}},
    [INP_UNTAGGED_THREAD] = {"thread",
                             "ran on threads that never had it",
                             {"Hand them work as `inprof.carry(function)`, from within the tag.",
                              "Hand them work as `Inprof.carry { }`, from within the tag.",
                              "Set the tag on them, or use carry."}},
    [INP_UNTAGGED_PROCESS] = {"process",
                              "ran in processes that never had it",
                              {"Pass them its value, and put their work in `with inprof.tag($):`.",
                               "Pass them its value, and put their work in `Inprof.tag($) { }`.",
                               "Pass them its value, and set the tag there."}},
    [INP_UNTAGGED_OUTSIDE] =
        {"outside",
         "ran outside any tag",
         {"Put that work in `with inprof.tag($):`, or leave it out with --tag '@=*'.",
          "Put that work in `Inprof.tag($) { }`, or leave it out with --tag '@=*'.",
          "Set the tag round that work, or leave it out with --tag '@=*'."}},
    [INP_UNTAGGED_WAITING] =
        {"waiting",
         "was spent waiting",
         {"Idle threads have no tags: --tag '@=*' leaves them out. Those that wait for tagged work "
          "need `inprof.carry(function)`.",
          "Idle threads have no tags: --tag '@=*' leaves them out. Those that wait for tagged work "
          "need `Inprof.carry { }`.",
          "Idle threads have no tags: --tag '@=*' leaves them out."}},
    [INP_UNTAGGED_LOST] = {
        "lost", "was lost", {[OTHER] = "A lost sample has only its process's tags."}}};

typedef struct explainer {
    const inprof_profile *profile;
    inp_untagged found;
    bool is_of_filter;
    inp_buffer text;
} explainer;

static void put_string(explainer *self, uint32_t index) {
    inprof_text text = inp_string_at(self->profile, index);
    size_t size = 0;
    while (size < text.size && size < MOST_QUOTED)
        inp_text_next(text, &size);
    inp_buffer_append(&self->text, text.data, size);
    if (size < text.size) inp_buffer_printf(&self->text, "...");
}

static bool is_identifier(inprof_text text) {
    for (size_t i = 0; i < text.size; i++) {
        char lower = (char)(text.data[i] | 0x20);
        if ((lower < 'a' || lower > 'z') && text.data[i] != '_' &&
            (i == 0 || text.data[i] < '0' || text.data[i] > '9'))
            return false;
    }
    return true;
}

static void put_remedy(explainer *self, const inp_untagged_part *part) {
    inprof_text runtime = inp_string_at(self->profile, self->found.runtime);
    language own = inp_text_starts_with(runtime, "cpython") ? PYTHON
                   : inp_text_starts_with(runtime, "ruby")  ? RUBY
                                                            : OTHER;
    if (!causes[part->cause].remedies[own]) own = OTHER;
    static const char *const forms[][2][2] = {[PYTHON] = {{"**{\"", "\": ...}"}, {"", "=..."}},
                                              [RUBY] = {{"\"", "\": ..."}, {"", ": ..."}},
                                              [OTHER] = {{"", ""}, {"", ""}}};
    const char *const *form =
        forms[own][is_identifier(inp_string_at(self->profile, self->found.key))];
    for (const char *at = causes[part->cause].remedies[own]; at && *at; at++) {
        if (*at == '$') inp_buffer_printf(&self->text, "%s", form[0]);
        if (*at == '$' || *at == '@')
            put_string(self, self->found.key);
        else
            inp_buffer_append(&self->text, at, 1);
        if (*at == '$') inp_buffer_printf(&self->text, "%s", form[1]);
    }
}

static void put_threads(explainer *self, const inp_untagged_part *part) {
    inp_buffer *out = &self->text;
    inp_buffer_printf(out, " (");
    for (uint32_t i = 0; i < part->name_count; i++) {
        inp_buffer_printf(out, i ? ", " : "");
        put_string(self, part->names[i]);
    }
    if (part->name_count && part->threads > part->name_count)
        inp_buffer_printf(out, " and %s more",
                          inp_format_count(part->threads - part->name_count).text);
    if (part->name_count) inp_buffer_printf(out, " ");
    if (part->processes == 1 && part->pid)
        inp_buffer_printf(out, "in pid %" PRId64 ")", part->pid);
    else
        inp_buffer_printf(out, "in %s process%s)", inp_format_count(part->processes).text,
                          part->processes == 1 ? "" : "es");
}

static void put_part(explainer *self, const inp_untagged_part *part) {
    inp_buffer *out = &self->text;
    inp_buffer_printf(out, "%s %s",
                      inp_format_share((uint64_t)part->total, (uint64_t)self->found.whole).text,
                      causes[part->cause].where);
    if (part->cause == INP_UNTAGGED_SPELLING) {
        inp_buffer_printf(out, " ");
        put_string(self, self->found.similar_key);
    }
    if (part->cause != INP_UNTAGGED_LOST) put_threads(self, part);
    for (uint32_t i = 0; i < part->function_count; i++) {
        inp_buffer_printf(out, i ? ", " : ", most in ");
        put_string(self, part->functions[i].name);
    }
    inp_buffer_printf(out, ". ");
    put_remedy(self, part);
}

/* Makes a paragraph the `text`: the summary, and then one for each cause. False past the last. */
static bool make_paragraph(explainer *self, size_t index) {
    const inp_untagged *found = &self->found;
    inp_buffer_clear(&self->text);
    if (!found->key || index > INP_UNTAGGED_CAUSES) return false;
    if (index > 0) {
        if (found->parts[index - 1].total <= found->total / LEAST_PART) return false;
        put_part(self, &found->parts[index - 1]);
        return true;
    }
    const char *whole =
        self->profile->selection.is_of_period ? "whole period's " : "whole profile's ";
    inp_buffer_printf(&self->text, "%s of the %s%s has no ",
                      inp_format_share((uint64_t)found->total, (uint64_t)found->whole).text,
                      self->is_of_filter ? whole : "", inp_type_infos[found->type].title);
    put_string(self, found->key);
    inp_buffer_printf(&self->text, self->is_of_filter
                                       ? ", so the filter may miss work that belongs here."
                                       : ", so a value may cost more than it shows.");
    return true;
}

/* What a filter found is from before any tag was dropped, and may name what has been. */
static explainer explainer_of_filter(const inprof_profile *profile) {
    explainer self = {profile, .is_of_filter = true};
    if (!profile->dropped_values) self.found = profile->selection.untagged;
    return self;
}

static explainer explainer_for(inp_text_writer *writer, const inprof_profile *profile) {
    explainer self = {.profile = profile};
    writer->out.failed |= !inp_untagged_find(profile, inp_text_of(writer->by),
                                             inp_shown_sample_type(profile), &self.found);
    return self.found.key ? self : explainer_of_filter(profile);
}

void inp_view_untagged(inp_text_writer *writer, const inprof_profile *profile) {
    explainer self = explainer_for(writer, profile);
    for (size_t i = 0; make_paragraph(&self, i); i++) {
        writer->out.failed |= self.text.failed;
        inp_text_writer_style(writer, INP_FAINT);
        inp_buffer_printf(&writer->out, "%-11s", i ? "" : "Untagged");
        inp_text_writer_style(writer, i ? INP_PLAIN : INP_YELLOW);
        inp_text_writer_paragraph(writer, inp_buffer_text(&self.text));
    }
    if (self.found.key) inp_text_writer_end_line(writer);
    inp_buffer_free(&self.text);
}

static void put_json_part(inp_buffer *out, explainer *self, const inp_untagged_part *part) {
    inp_buffer_printf(out,
                      "\n{\"cause\": \"%s\", \"total\": %" PRId64 ", \"processes\": %" PRIu32
                      ", \"threads\": %" PRIu32 ", \"thread_names\": [",
                      causes[part->cause].name, part->total, part->processes, part->threads);
    for (uint32_t i = 0; i < part->name_count; i++) {
        inp_buffer_printf(out, i ? ", " : "");
        inp_json_text(out, inp_string_at(self->profile, part->names[i]));
    }
    inp_buffer_printf(out, "], \"functions\": [");
    for (uint32_t i = 0; i < part->function_count; i++) {
        const struct inp_untagged_function *function = &part->functions[i];
        inp_buffer_printf(out, "%s{\"name\": ", i ? ", " : "");
        inp_json_text(out, inp_string_at(self->profile, function->name));
        inp_buffer_printf(out, ", \"file\": ");
        inp_json_text(out, inp_string_at(self->profile, function->file));
        inp_buffer_printf(out, ", \"line\": %" PRIu32 ", \"self\": %" PRId64 "}", function->line,
                          function->self);
    }
    inp_buffer_printf(out, "], ");
    if (part->cause == INP_UNTAGGED_SPELLING) {
        inp_buffer_printf(out, "\"key\": ");
        inp_json_text(out, inp_string_at(self->profile, self->found.similar_key));
        inp_buffer_printf(out, ", ");
    }
    inp_buffer_clear(&self->text);
    put_remedy(self, part);
    out->failed |= self->text.failed;
    inp_buffer_printf(out, "\"advice\": ");
    inp_json_text(out, inp_buffer_text(&self->text));
    inp_buffer_printf(out, "}");
}

void inp_json_untagged(inp_text_writer *writer, const inprof_profile *profile) {
    inp_buffer *out = &writer->out;
    explainer self = explainer_for(writer, profile);
    if (!self.found.key) return;
    inp_buffer_printf(out, ",\n\"untagged\": {\"key\": ");
    inp_json_text(out, inp_string_at(profile, self.found.key));
    inp_buffer_printf(out, ", \"total\": %" PRId64 ", \"whole\": %" PRId64 ", \"causes\": [",
                      self.found.total, self.found.whole);
    for (size_t i = 0; i < INP_UNTAGGED_CAUSES && self.found.parts[i].total; i++) {
        inp_buffer_printf(out, i ? "," : "");
        put_json_part(out, &self, &self.found.parts[i]);
    }
    inp_buffer_printf(out, "]}");
    inp_buffer_free(&self.text);
}

static void put_page_entry(inp_buffer *out, explainer *self) {
    if (!self->found.key) return;
    inp_buffer_printf(out, inp_text_ends_with(inp_buffer_text(out), "[") ? "[" : ",[");
    inp_json_text(out, inp_string_at(self->profile, self->is_of_filter ? 0 : self->found.key));
    for (size_t i = 0; make_paragraph(self, i); i++) {
        out->failed |= self->text.failed;
        inp_buffer_printf(out, ",");
        inp_json_text(out, inp_buffer_text(&self->text));
    }
    inp_buffer_printf(out, "]");
    inp_buffer_free(&self->text);
}

void inp_page_untagged(inp_buffer *out, const inprof_profile *profile) {
    explainer self = explainer_of_filter(profile);
    inp_table keys = {.key_size = sizeof(uint32_t)};
    inp_buffer_printf(out, ",\n\"untagged\":[");
    put_page_entry(out, &self);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        size_t count;
        const inp_pair *pairs = inp_pairs_at(profile, inp_site_at(profile, site)->tags, &count);
        for (size_t i = 0; i < count && keys.count < MOST_KEYS; i++)
            out->failed |=
                inp_table_intern(&keys, &pairs[i].key, sizeof pairs[i].key, NULL) == INP_NO_INDEX;
    }
    for (uint32_t i = 0; i < keys.count; i++) {
        self = (explainer){.profile = profile};
        out->failed |=
            !inp_untagged_find(profile, inp_string_at(profile, INP_ITEMS(keys.keys, uint32_t)[i]),
                               inp_shown_sample_type(profile), &self.found);
        put_page_entry(out, &self);
    }
    inp_buffer_printf(out, "]");
    inp_table_free(&keys);
}
