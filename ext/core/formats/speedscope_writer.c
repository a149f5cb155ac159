/* Writes speedscope's JSON. It has no labels, so after the whole comes a profile for each of the
 * heaviest threads. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/call_tree.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/writers.h"
#include "matching/distinct_names.h"

enum { MOST_THREADS = 64, FLUSH_SIZE = 64 * 1024 };

typedef struct speedscope {
    const inprof_profile *profile;
    inp_atomic_file *file;
    inp_buffer out;
    inp_call_tree tree;
    inp_distinct_names names;
    inp_table frames; /* the functions, numbered as they are used */
    uint32_t *path;   /* the frames above the current branch */
} speedscope;

typedef struct thread_total {
    uint32_t thread;
    int64_t total;
} thread_total;

static void flush(speedscope *self, size_t least) {
    if (self->out.size < least || self->out.failed) return;
    inp_atomic_file_write(self->file, inp_buffer_text(&self->out));
    inp_buffer_clear(&self->out);
}

static void put_stacks(speedscope *self, const inp_branch *branches, size_t count) {
    const char *separator = "";
    for (const inp_branch *branch = branches + 1; branch < branches + count; branch++) {
        uint32_t frame = inp_table_intern(&self->frames, &branch->function, sizeof(uint32_t), NULL);
        self->out.failed |= frame == INP_NO_INDEX;
        self->path[branch->depth - 1] = frame;
        if (branch->self == 0) continue;
        for (uint32_t i = 0; i < branch->depth; i++)
            inp_buffer_printf(&self->out, "%s%s%" PRIu32, i ? "," : separator, i ? "" : "[",
                              self->path[i]);
        inp_buffer_printf(&self->out, "]");
        separator = ",\n";
        flush(self, FLUSH_SIZE);
    }
}

static void put_weights(speedscope *self, const inp_branch *branches, size_t count) {
    const char *separator = "";
    for (const inp_branch *branch = branches + 1; branch < branches + count; branch++) {
        if (branch->self == 0) continue;
        inp_buffer_printf(&self->out, "%s%" PRId64, separator, branch->self);
        separator = ",";
        flush(self, FLUSH_SIZE);
    }
}

static void put_profile(speedscope *self, inprof_text name, inp_site_list sites) {
    if (!self->out.failed && !inp_call_tree_build(&self->tree, sites)) self->out.failed = true;
    if (self->out.failed) return;
    const inp_branch *branches = INP_ITEMS(self->tree.branches, inp_branch);
    size_t count = INP_COUNT(self->tree.branches, inp_branch);
    const char *unit = inp_shown_type(self->profile)->unit;
    inp_buffer_printf(&self->out, "{\"type\":\"sampled\",\"name\":");
    inp_json_text(&self->out, name);
    inp_buffer_printf(&self->out,
                      ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64 ",\"samples\":[\n",
                      strcmp(unit, "count") == 0 ? "none" : unit, branches->total);
    put_stacks(self, branches, count);
    inp_buffer_printf(&self->out, "],\n\"weights\":[");
    put_weights(self, branches, count);
    inp_buffer_printf(&self->out, "]}");
}

static void put_thread(speedscope *self, uint32_t index) {
    const inprof_profile *profile = self->profile;
    const inp_profile_thread *thread = inp_thread_at(profile, index);
    inprof_text own = inp_string_at(profile, thread->name);
    inp_buffer name = {0}, sites = {0};
    inp_buffer_append(&name, own.data, own.size);
    if (profile->lacks_thread_ids)
        inp_buffer_printf(&name, " (#%" PRIu32 ")", index + 1);
    else
        inp_buffer_printf(&name, " (pid %" PRId64 ", thread %" PRId64 ")",
                          inp_process_at(profile, thread->process)->pid, thread->id);
    for (uint32_t site = 0; site < profile->sites.count; site++)
        if (inp_site_at(profile, site)->thread == index)
            inp_buffer_append(&sites, &site, sizeof site);
    self->out.failed |= name.failed || sites.failed;
    inp_buffer_printf(&self->out, ",\n");
    put_profile(self, inp_buffer_text(&name),
                (inp_site_list){INP_ITEMS(sites, uint32_t), INP_COUNT(sites, uint32_t)});
    inp_buffer_free(&name);
    inp_buffer_free(&sites);
}

static int compare_threads(const void *left, const void *right) {
    const thread_total *a = left, *b = right;
    if (a->total != b->total) return a->total > b->total ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static void put_threads(speedscope *self) {
    const inprof_profile *profile = self->profile;
    uint32_t count = profile->thread_keys.count;
    thread_total *threads = calloc(count + 2, sizeof *threads);
    self->out.failed |= !threads;
    if (!threads) return;
    inp_sample_type type = inp_shown_sample_type(profile);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint32_t thread = inp_site_at(profile, site)->thread;
        threads[thread] = (thread_total){
            thread, inp_sum(threads[thread].total, inp_total_at(profile, site)->of[type])};
    }
    qsort(threads, count, sizeof *threads, compare_threads);
    for (uint32_t i = 0; i < MOST_THREADS && threads[1].total && threads[i].total; i++)
        put_thread(self, threads[i].thread);
    free(threads);
}

static void put_frames(speedscope *self) {
    self->names.profile = self->profile;
    self->out.failed |= !inp_distinct_names_make(&self->names);
    for (uint32_t i = 0; i < self->frames.count && !self->out.failed; i++) {
        uint32_t index = INP_ITEMS(self->frames.keys, uint32_t)[i];
        const inp_function *function = inp_function_at(self->profile, index);
        inp_buffer_printf(&self->out, "%s\n{\"name\":", i ? "," : "");
        inp_json_text(&self->out, inp_distinct_name(&self->names, index));
        if (function->file) {
            inp_buffer_printf(&self->out, ",\"file\":");
            inp_json_text(&self->out, inp_string_at(self->profile, function->file));
        }
        if (function->first_line)
            inp_buffer_printf(&self->out, ",\"line\":%" PRIu32, function->first_line);
        inp_buffer_printf(&self->out, "}");
        flush(self, FLUSH_SIZE);
    }
}

bool inp_write_speedscope(const inprof_profile *profile, inp_atomic_file *file) {
    speedscope self = {profile, file, .tree.profile = profile, .frames.key_size = sizeof(uint32_t),
                       .path = calloc(profile->deepest, sizeof(uint32_t))};
    if (!self.path) return false;
    inp_buffer_printf(&self.out,
                      "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                      "\"exporter\":\"inprof " INPROF_VERSION "\",\"profiles\":[\n");
    put_profile(&self, inp_text_of("all threads"), inp_all_sites(profile));
    put_threads(&self);
    inp_buffer_printf(&self.out, "],\n\"shared\":{\"frames\":[");
    put_frames(&self);
    inp_buffer_printf(&self.out, "]}}\n");
    flush(&self, 0);
    bool good = !self.out.failed;
    inp_buffer_free(&self.out);
    inp_call_tree_free(&self.tree);
    inp_distinct_names_free(&self.names);
    inp_table_free(&self.frames);
    free(self.path);
    return good;
}
