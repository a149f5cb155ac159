/* Fills in page/page.html. */
#include "report/html/page.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "io/atomic_file.h"
#include "report/html/assets.h"
#include "report/html/diff.h"
#include "report/html/legend.h"
#include "report/html/numbers.h"
#include "report/text/untagged.h"
#include "report/text/views.h"

typedef struct page {
    inp_page_tables tables;
    inp_page_buckets buckets;
    inp_diff *diff;     /* or NULL */
    inp_buffer sources; /* they are read first, since they decide who may read the file */
    inp_buffer out;
} page;

static void put_legend(inp_buffer *out) {
    inp_buffer_printf(out, ",\"legend\":[");
    for (size_t i = 0; i < INP_LEGEND_SIZE; i++)
        inp_buffer_printf(out, "%s[\"%s\",\"%s\"]", i ? "," : "", inp_legend[i].name,
                          inp_legend[i].title);
    inp_buffer_printf(out, "]");
}

/* The page knows a type by its index in this list, and by its traits. */
static void put_types(inp_buffer *out, inp_type_set types) {
    static const char *const truth[] = {"false", "true"};
    const char *separator = "";
    inp_buffer_printf(out, "\"types\":[");
    INP_EACH_TYPE (types, type) {
        const inp_type_info *info = &inp_type_infos[type];
        inp_buffer_printf(
            out,
            "%s{\"name\":\"%s\",\"unit\":\"%s\",\"title\":\"%s\",\"countedBy\":\"%s\","
            "\"isCount\":%s,\"isTimed\":%s,\"isSnapshot\":%s,\"showsHours\":%s}",
            separator, inp_type_name(types, type), info->unit, info->title,
            inp_type_name(types, info->counter), truth[info->is_counter],
            truth[inp_type_is_timed(type)], truth[info->is_snapshot], truth[info->shows_hours]);
        separator = ",";
    }
    inp_buffer_printf(out, "]");
}

static void put_side(page *self, uint32_t side) {
    const inprof_profile *profile = self->tables.profiles[side];
    inp_buffer *out = &self->out;
    inp_text_writer writer = {0};
    inp_view_header(&writer, profile);
    out->failed |= writer.out.failed;
    inp_buffer_printf(out, "%s{\"header\":", side ? "," : "");
    inp_json_text(out, inp_buffer_text(&writer.out));
    inp_buffer_free(&writer.out);
    inp_buffer_printf(out, ",\"sites\":%" PRIu32 ",\"matchedNothing\":%s", profile->sites.count,
                      profile->selection.matched_nothing ? "true" : "false");
    if (!self->diff) inp_page_untagged(out, profile);
    if (self->diff) {
        inp_buffer name = {0};
        out->failed |=
            !inp_buffer_append_repaired(&name, inp_text_of(self->diff->sides[side].name));
        inp_buffer_printf(out, ",\"name\":");
        inp_json_text(out, inp_buffer_text(&name));
        inp_buffer_printf(out, ",\"extent\":");
        inp_json_real(out, self->diff->sides[side].extent);
        inp_buffer_printf(out, ",\"usualWeight\":");
        inp_json_real(out, self->diff->sides[side].weight);
        inp_buffer_free(&name);
    }
    inp_buffer_printf(out, "}");
}

/* Appends a function as its name, its installation's directory, the rest of its file, its line and
 * its origin. */
static void put_function(page *self, const inp_page_function *shown) {
    const inprof_profile *profile = self->tables.profiles[shown->side];
    const inp_function *function = inp_function_at(profile, shown->function);
    inprof_text file = inp_string_at(profile, function->file);
    inprof_text short_file = inp_origin_short_file(file);
    const inprof_text texts[] = {inp_string_at(profile, function->name),
                                 {file.data, file.size - short_file.size},
                                 short_file};
    for (size_t i = 0; i < INP_LENGTH(texts); i++) {
        inp_buffer_append(&self->out, i ? "," : "[", 1);
        inp_json_text(&self->out, texts[i]);
    }
    inp_buffer_printf(&self->out, ",%" PRIu32 ",\"%s\"]", function->first_line,
                      inp_legend[inp_origin_of(profile, shown->function)].name);
}

static void put_facts(page *self) {
    const inp_page_tables *tables = &self->tables;
    const inp_page_buckets *buckets = &self->buckets;
    inp_buffer *out = &self->out;
    inp_buffer_printf(out, "{");
    put_types(out, tables->types);
    put_legend(out);
    inp_sample_type shown =
        self->diff ? self->diff->type : inp_shown_sample_type(tables->profiles[0]);
    inp_buffer_printf(out, ",\"shown\":\"%s\"", inp_type_name(tables->types, shown));
    if (self->diff) inp_page_put_diff(out, self->diff, tables);
    inp_buffer_printf(out,
                      ",\"time\":{\"start\":%" PRId64 ",\"span\":%" PRId64 ",\"width\":%" PRId64
                      ",\"cells\":%" PRIu64 "},\n\"sides\":[",
                      buckets->start, buckets->end - buckets->start, buckets->width,
                      buckets->cells);
    for (uint32_t side = 0; side < tables->side_count; side++)
        put_side(self, side);
    inp_buffer_printf(out, "],\n\"functions\":[");
    for (size_t i = 0; i < INP_COUNT(tables->functions, inp_page_function); i++) {
        if (i) inp_buffer_printf(out, ",\n");
        put_function(self, INP_ITEMS(tables->functions, inp_page_function) + i);
    }
    inp_buffer_printf(out, "],\n\"texts\":[");
    for (uint32_t i = 0; i < tables->texts.count; i++) {
        if (i) inp_buffer_append(out, ",", 1);
        inp_json_text(out, inp_table_key(&tables->texts, i));
    }
    inp_buffer_printf(out, "]}");
}

static void fill_placeholder(page *self, inprof_text name) {
    if (inp_text_is(name, "style")) inp_page_put_style(&self->out);
    if (inp_text_is(name, "script")) inp_page_put_script(&self->out);
    if (inp_text_is(name, "facts")) put_facts(self);
    if (inp_text_is(name, "sources"))
        inp_buffer_append(&self->out, self->sources.data, self->sources.size);
    if (inp_text_is(name, "numbers"))
        inp_page_put_numbers(&self->out, &self->tables, &self->buckets);
}

static bool write_page(page *self, inp_atomic_file *file) {
    bool good = true;
    inprof_text rest = inp_page_template();
    for (const char *open, *close;
         good && (open = strstr(rest.data, "{{")) && (close = strstr(open, "}}"));) {
        inp_buffer_clear(&self->out);
        inp_buffer_append(&self->out, rest.data, (size_t)(open - rest.data));
        fill_placeholder(self, (inprof_text){open + 2, (size_t)(close - open) - 2});
        good = !self->out.failed;
        if (good) inp_atomic_file_write(file, inp_buffer_text(&self->out));
        rest = inp_text_of(close + 2);
    }
    if (good) inp_atomic_file_write(file, rest);
    return good;
}

static bool write_file(page *self, const char *path, const inp_page_source *source,
                       inprof_error *error) {
    inp_atomic_file *file =
        inp_atomic_file_open_within(path, false, source->has_private_file ? 0700 : 0777, error);
    if (!file) return false;
    if (write_page(self, file)) return inp_atomic_file_commit(file, error);
    inp_atomic_file_discard(file);
    return inp_fail_memory(error);
}

static bool save(page *self, const char *path, inp_page_source *source, inprof_error *error) {
    bool good = inp_page_tables_make(&self->tables);
    if (good) inp_page_put_sources(&self->sources, &self->tables, source);
    good = good && !self->sources.failed ? write_file(self, path, source, error)
                                         : inp_fail_memory(error);
    inp_page_tables_free(&self->tables);
    inp_buffer_free(&self->sources);
    inp_buffer_free(&self->out);
    return good;
}

bool inp_page_save(const inprof_profile *profile, const char *path, inp_page_source *source,
                   inprof_error *error) {
    page self = {.tables = {{profile}, .side_count = 1, .types = profile->types}};
    return inp_page_buckets_choose(profile, &self.buckets) ? save(&self, path, source, error)
                                                           : inp_fail_memory(error);
}

bool inp_page_save_diff(inp_diff *diff, const char *path, inp_page_source *source,
                        inprof_error *error) {
    page self = {
        .tables = {{diff->sides[INP_BEFORE].profile, diff->sides[INP_AFTER].profile},
                   .side_count = INP_SIDES,
                   .types = INP_TYPE_BIT(inp_counter_of(diff->type)) | INP_TYPE_BIT(diff->type),
                   .diff = diff},
        .diff = diff};
    return save(&self, path, source, error);
}
