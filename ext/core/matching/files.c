#include "matching/files.h"

#include <stdlib.h>

#include "base/text.h"
#include "matching/directories.h"
#include "matching/paths.h"

/* Beyond 32 words of bits, processes share a bit. More than 64 rival paths are not told apart. */
enum { MOST_PROCESS_WORDS = 32, MOST_RIVALS = 64 };

/* How much a name says about its file: every script has a top level, and many a `main`. */
typedef enum strength { TOP_LEVEL, UNQUALIFIED, QUALIFIED } strength;

/* This is one normalized path. */
typedef struct file {
    uint32_t same; /* another path of its file, or itself if it stands for them all */
    uint32_t sides;
} file;

/* Two neighbours in the order of functions, which share a name and the last components of their
 * paths.
 */
typedef struct candidate {
    uint32_t at, components, unshared_size;
    strength name;
} candidate;

typedef struct joiner {
    inp_matcher *matcher;
    inp_table paths;
    inp_directories directories;
    file *files;
    uint64_t *processes; /* for each file, `words` of marks for each side */
    uint32_t words;
    uint32_t *order; /* the sampled functions, by name and by their paths read backwards */
    /* This has how many components each shares with the next, if they share a name too. */
    uint32_t *components;
    uint32_t count;
    bool share_a_pid, failed;
} joiner;

static inprof_text path_of(const joiner *self, uint32_t index) {
    return inp_table_key(&self->paths, index);
}

static inp_match_function *function_at(const joiner *self, uint32_t at) {
    return &self->matcher->functions[self->order[at]];
}

static uint32_t file_of(joiner *self, uint32_t path) {
    while (self->files[path].same != path)
        path = self->files[path].same = self->files[self->files[path].same].same;
    return path;
}

static uint64_t *processes_of(const joiner *self, uint32_t index, uint32_t side) {
    return self->processes + ((size_t)index * INP_SIDES + side) * self->words;
}

static bool ran_together(const joiner *self, uint32_t a, uint32_t b) {
    for (uint32_t i = 0; a != b && i < INP_SIDES * self->words; i++)
        if (processes_of(self, a, 0)[i] & processes_of(self, b, 0)[i]) return true;
    return false;
}

/* Two files that both sides have are two, since neither needs the other for a partner. */
static bool join(joiner *self, uint32_t left, uint32_t right) {
    uint32_t a = file_of(self, left), b = file_of(self, right);
    if (a == b) return true;
    if ((self->files[a].sides & self->files[b].sides) == INP_BOTH_SIDES || ran_together(self, a, b))
        return false;
    for (uint32_t i = 0; i < INP_SIDES * self->words; i++)
        processes_of(self, a, 0)[i] |= processes_of(self, b, 0)[i];
    self->files[a].sides |= self->files[b].sides;
    self->files[b].same = a;
    return true;
}

static inp_agreement agreed_above(const joiner *self, uint32_t index) {
    return inp_directories_agreement(&self->directories, path_of(self, index));
}

static strength strength_of(const joiner *self, const inp_match_function *function) {
    static const char *const top_levels[] = {"<main>", "<top (required)>", "__main__.<",
                                             "<run_path>", "(template)"};
    inprof_text name = inp_match_text(self->matcher, function->name);
    inprof_text path = path_of(self, function->file), before_path = name;
    for (size_t i = 0; i < INP_LENGTH(top_levels); i++)
        if (memmem(name.data, name.size, top_levels[i], strlen(top_levels[i]))) return TOP_LEVEL;
    if (inp_text_is(name, "<module>")) return TOP_LEVEL;
    if (inp_match_shared_components(&before_path, &path) == 1) return TOP_LEVEL;
    bool has_owner = memchr(name.data, '.', name.size) || memchr(name.data, '#', name.size) ||
                     memchr(name.data, ':', name.size);
    return has_owner && !inp_text_starts_with(name, "__main__.") &&
                   !inp_text_starts_with(name, "Object#") && !inp_text_starts_with(name, "#<")
               ? QUALIFIED
               : UNQUALIFIED;
}

/* Returns whether the sides agree on so much around a path that it is known to be no other. */
static bool is_identified(joiner *self, const inp_match_function *function, strength name) {
    const uint64_t *own = processes_of(self, function->file, function->side);
    for (uint32_t i = 0; name == TOP_LEVEL && i < self->matcher->process_count; i++)
        if (self->matcher->process_sides[i] == INP_BOTH_SIDES &&
            own[i / 64 % self->words] >> i % 64 & 1)
            return true;
    return agreed_above(self, function->file) >=
           (name == TOP_LEVEL ? INP_AGREED_FILE_WITHIN : INP_AGREED_RELEASE);
}

/* Returns whether one process ran two of the files that share as many components as the candidates
 * do. */
static bool has_rivals(joiner *self, const candidate *pair) {
    uint32_t first = pair->at, last = pair->at + 1, files[MOST_RIVALS], count = 0;
    while (first > 0 && last - first < MOST_RIVALS &&
           self->components[first - 1] >= pair->components)
        first--;
    while (last - first < MOST_RIVALS && self->components[last] >= pair->components)
        last++;
    if (last - first >= MOST_RIVALS) return true;
    for (uint32_t at = first; at <= last; at++, count++) {
        files[count] = file_of(self, function_at(self, at)->file);
        for (uint32_t i = 0; i < count; i++)
            if (ran_together(self, files[i], files[count])) return true;
    }
    return false;
}

static void try_candidate(joiner *self, const candidate *pair) {
    const inp_match_function *a = function_at(self, pair->at), *b = function_at(self, pair->at + 1);
    if (file_of(self, a->file) == file_of(self, b->file) || has_rivals(self, pair)) return;
    inprof_text left = path_of(self, a->file), right = path_of(self, b->file);
    inp_match_shared_components(&left, &right);
    if (pair->name != QUALIFIED) {
        inp_agreement left_agreed = agreed_above(self, a->file),
                      agreed = agreed_above(self, b->file);
        if (left_agreed < agreed) agreed = left_agreed;
        bool is_doubted = pair->name == TOP_LEVEL ? agreed > INP_AGREED_NOTHING || self->share_a_pid
                                                  : agreed >= INP_AGREED_FILE_WITHIN;
        is_doubted |= is_identified(self, a, pair->name) && is_identified(self, b, pair->name);
        uint32_t sides =
            self->files[file_of(self, a->file)].sides & self->files[file_of(self, b->file)].sides;
        if (!inp_match_are_releases(left, right) && (is_doubted || sides)) return;
    }
    if (!join(self, a->file, b->file)) return;
    inp_directories_pair(&self->directories, left, right);
}

/* The surest come first, and among equals the outermost, since each says something of the rest. */
static int compare_candidates(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if ((a->name == QUALIFIED) != (b->name == QUALIFIED)) return a->name == QUALIFIED ? -1 : 1;
    if (a->components != b->components) return inp_match_order(b->components, a->components);
    if (a->unshared_size != b->unshared_size)
        return inp_match_order(a->unshared_size, b->unshared_size);
    return inp_match_order(a->at, b->at);
}

static void join_by_names(joiner *self) {
    inp_buffer pairs = {0};
    for (uint32_t at = 0; at + 1 < self->count; at++) {
        const inp_match_function *a = function_at(self, at), *b = function_at(self, at + 1);
        inprof_text left = path_of(self, a->file), right = path_of(self, b->file);
        if (a->name != b->name) continue;
        self->components[at] = inp_match_shared_components(&left, &right);
        if (!self->components[at]) continue;
        const candidate pair = {at, self->components[at], (uint32_t)(left.size + right.size),
                                strength_of(self, a)};
        inp_buffer_append(&pairs, &pair, sizeof pair);
    }
    size_t count = INP_COUNT(pairs, candidate);
    self->failed |= pairs.failed;
    if (count) qsort(pairs.data, count, sizeof(candidate), compare_candidates);
    for (size_t i = 0; i < count && !self->failed; i++)
        try_candidate(self, INP_ITEMS(pairs, candidate) + i);
    inp_buffer_free(&pairs);
}

static void join_by_directories(joiner *self) {
    inp_table suffixes = {0};
    inp_buffer key = {0}, holders = {0};
    for (uint32_t i = 0; i < self->paths.count && !self->failed; i++) {
        inprof_text path = path_of(self, i);
        for (size_t size = 0; size < path.size && !self->failed; size++) {
            uint32_t found = inp_directories_find(&self->directories, path, size);
            if (found == INP_NO_INDEX) continue;
            inp_buffer_clear(&key);
            inp_buffer_append(&key, &found, sizeof found);
            inp_buffer_append(&key, path.data + size, path.size - size);
            bool added;
            uint32_t suffix = inp_table_intern(&suffixes, key.data, key.size, &added);
            if (added) inp_buffer_append(&holders, &i, sizeof i);
            self->failed |= key.failed || suffix >= INP_COUNT(holders, uint32_t);
            if (!self->failed) join(self, INP_ITEMS(holders, uint32_t)[suffix], i);
        }
    }
    inp_table_free(&suffixes);
    inp_buffer_free(&key);
    inp_buffer_free(&holders);
}

/* Of the files with one base name and a function in common, each side may have some left over. */
static void doubt_leftovers(joiner *self, uint32_t first, uint32_t end, bool *is_doubted) {
    strength name = strength_of(self, function_at(self, first));
    uint32_t sides = 0, unidentified = 0;
    for (uint32_t at = first; at < end; at++) {
        uint32_t own = self->files[file_of(self, function_at(self, at)->file)].sides;
        if (own == INP_BOTH_SIDES) return;
        sides |= own;
    }
    for (uint32_t at = first; at < end && sides == INP_BOTH_SIDES; at++)
        unidentified += !is_identified(self, function_at(self, at), name);
    for (uint32_t at = first; at < end && unidentified; at++)
        is_doubted[function_at(self, at)->file] = true;
}

static void finish(joiner *self) {
    bool *is_doubted = calloc(self->paths.count + 1, sizeof *is_doubted);
    self->failed |= !is_doubted;
    for (uint32_t first = 0, end = 1; !self->failed && first < self->count; end++) {
        if (self->components[end - 1]) continue;
        if (end - first > 1) doubt_leftovers(self, first, end, is_doubted);
        first = end;
    }
    for (uint32_t i = 0; !self->failed && i < self->matcher->function_count; i++) {
        inp_match_function *function = &self->matcher->functions[i];
        if (!function->is_sampled) continue;
        function->is_doubted = is_doubted[function->file];
        function->file = file_of(self, function->file);
    }
    free(is_doubted);
}

static int compare_functions(const void *left, const void *right, void *context) {
    const joiner *self = context;
    const inp_match_function *a = &self->matcher->functions[*(const uint32_t *)left];
    const inp_match_function *b = &self->matcher->functions[*(const uint32_t *)right];
    if (a->name != b->name || a->file == b->file) return inp_match_order(a->name, b->name);
    inprof_text one = path_of(self, a->file), other = path_of(self, b->file);
    while (one.size && other.size)
        if (one.data[--one.size] != other.data[--other.size])
            return one.data[one.size] == '/'       ? -1
                   : other.data[other.size] == '/' ? 1
                                                   : one.data[one.size] - other.data[other.size];
    return one.size ? 1 : -1;
}

/* Sets each function's `file` to its normalized path. Puts one function for each name and path in
 * `order`. */
static bool find_paths(joiner *self) {
    inp_matcher *matcher = self->matcher;
    uint32_t *normalized = calloc(matcher->texts.count, sizeof *normalized), all = 0;
    inp_buffer text = {0};
    bool good = normalized != NULL;
    for (uint32_t i = 0; good && i < matcher->function_count; i++) {
        inp_match_function *function = &matcher->functions[i];
        if (!function->is_sampled) continue;
        if (!normalized[function->path]) {
            inp_buffer_clear(&text);
            inp_match_normalize_path(inp_match_text(matcher, function->path), &text);
            normalized[function->path] =
                inp_table_intern(&self->paths, text.data, text.size, NULL) + 1;
            good = normalized[function->path] && !text.failed;
        }
        function->file = normalized[function->path] - 1;
        if (function->path) self->order[all++] = i;
    }
    if (good) qsort_r(self->order, all, sizeof *self->order, compare_functions, self);
    for (uint32_t i = 0; good && i < all; i++)
        if (!i || compare_functions(&self->order[self->count - 1], &self->order[i], self))
            self->order[self->count++] = self->order[i];
    free(normalized);
    inp_buffer_free(&text);
    return good;
}

static bool find_processes(joiner *self) {
    const inp_matcher *matcher = self->matcher;
    self->words = matcher->process_count / 64 + 1;
    if (self->words > MOST_PROCESS_WORDS) self->words = MOST_PROCESS_WORDS;
    self->files = calloc(self->paths.count + 1, sizeof *self->files);
    self->processes = calloc(self->paths.count + 1, sizeof(uint64_t) * INP_SIDES * self->words);
    if (!self->files || !self->processes) return false;
    for (size_t i = 0; i < INP_COUNT(matcher->usages, inp_match_usage); i++) {
        const inp_match_usage *usage = INP_ITEMS(matcher->usages, inp_match_usage) + i;
        const inp_match_function *function = &matcher->functions[usage->function];
        self->files[function->file].sides |= 1U << function->side;
        processes_of(self, function->file, function->side)[usage->process / 64 % self->words] |=
            UINT64_C(1) << usage->process % 64;
    }
    for (uint32_t i = 0; i < self->paths.count; i++) {
        self->files[i].same = i;
        if (self->files[i].sides == INP_BOTH_SIDES)
            inp_directories_share(&self->directories, path_of(self, i));
    }
    return true;
}

/* A program that compares two of its own runs has seldom changed its release between them. */
static bool share_a_pid(const inprof_profile *a, const inprof_profile *b) {
    return b && a->process_ids.count && b->process_ids.count && inp_process_at(a, 0)->pid > 1 &&
           inp_process_at(a, 0)->pid == inp_process_at(b, 0)->pid;
}

bool inp_match_files(inp_matcher *matcher) {
    joiner self = {matcher, .order = calloc(matcher->function_count, sizeof(uint32_t)),
                   .components = calloc(matcher->function_count, sizeof(uint32_t)),
                   .share_a_pid = share_a_pid(matcher->profiles[0], matcher->profiles[1])};
    self.failed = !self.order || !self.components || !find_paths(&self) || !find_processes(&self);
    if (!self.failed) join_by_names(&self);
    if (!self.failed) join_by_directories(&self);
    if (!self.failed) finish(&self);
    inp_table_free(&self.paths);
    self.failed |= self.directories.failed;
    inp_directories_free(&self.directories);
    free(self.files);
    free(self.processes);
    free(self.order);
    free(self.components);
    return !self.failed;
}
