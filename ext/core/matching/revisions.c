#include "matching/revisions.h"

#include <stdlib.h>

#include "matching/lines.h"
#include "matching/name_syntax.h"

/* Further revisions of a file count as the last, and each is compared with this many before it. */
enum { MOST_REVISIONS = 256, MOST_COMPARED = 16 };

/* The processes that ran one content, or else one path with its functions on the same lines. */
typedef struct revision {
    inp_revision content; /* as the first of them tells it */
    uint32_t path, sides;
    uint32_t first, count; /* among the members */
} revision;

/* A function of a revision. With a line of UINT32_MAX, it says that the revision has the name. */
typedef struct member_key {
    uint32_t revision, name, line;
} member_key;

/* The work on one file. */
typedef struct sorter {
    inp_matcher *matcher;
    const inp_match_usage *usages; /* the file's, by process, path, name and line */
    uint32_t count;
    uint32_t *revision_of; /* for each of those */
    uint32_t *shared_in;   /* for each text: the last file that shares that name, plus one */
    uint32_t file;
    revision revisions[MOST_REVISIONS];
    uint32_t revision_count;
    inp_table keys;     /* member_key */
    inp_buffer members; /* inp_match_member, by revision and line */
    inp_buffer takers;  /* for each row: the last revision that has it, among those of all files */
    uint32_t serial;    /* of the revision that is getting its rows */
    bool failed;
} sorter;

static inp_match_function *function_at(const sorter *self, uint32_t at) {
    return &self->matcher->functions[self->usages[at].function];
}

static bool shares_name(const sorter *self, uint32_t name) {
    return self->shared_in[name] == self->file + 1;
}

static bool is_known(inp_revision content) {
    return content > INP_REVISION_UNKNOWN;
}

/* A process that loaded a file anew may have done so between two values of a tag. */
static uint32_t sides_of(const inp_matcher *matcher, const inp_match_usage *usage) {
    return usage->content == INP_REVISION_SEVERAL ? 1U << matcher->functions[usage->function].side
                                                  : matcher->process_sides[usage->process];
}

static bool are_of_one_run(const sorter *self, uint32_t a, uint32_t b) {
    return self->usages[a].process == self->usages[b].process &&
           sides_of(self->matcher, &self->usages[a]) == sides_of(self->matcher, &self->usages[b]) &&
           function_at(self, a)->path == function_at(self, b)->path;
}

static bool has(const sorter *self, member_key key) {
    return inp_table_find(&self->keys, &key, sizeof key) != INP_NO_INDEX;
}

static bool add(sorter *self, member_key key) {
    bool added = false;
    self->failed |= inp_table_intern(&self->keys, &key, sizeof key, &added) == INP_NO_INDEX;
    return added;
}

/* A name is shared if one process ran two functions of it, or if both sides have it on the same
 * two lines. For that, the keys' revisions stand for the sides, and then for both. */
static void find_shared_names(sorter *self) {
    for (uint32_t at = 0; at < self->count; at++) {
        const inp_match_function *own = function_at(self, at);
        const inp_match_function *last = function_at(self, at ? at - 1 : 0);
        bool is_second = at && are_of_one_run(self, at - 1, at) && last->name == own->name &&
                         last->line != own->line;
        if (add(self, (member_key){own->side, own->name, own->line})) {
            is_second |= has(self, (member_key){!own->side, own->name, own->line}) &&
                         !add(self, (member_key){INP_SIDES, own->name, UINT32_MAX});
            is_second |= inp_name_is_anonymous(inp_match_text(self->matcher, own->name));
        }
        if (is_second) self->shared_in[own->name] = self->file + 1;
    }
    inp_table_free(&self->keys);
}

static bool has_elsewhere(const sorter *self, uint32_t index, const inp_match_function *own) {
    return has(self, (member_key){index, own->name, UINT32_MAX}) &&
           !has(self, (member_key){index, own->name, own->line});
}

static bool fits(const sorter *self, uint32_t index, uint32_t first, uint32_t end) {
    const revision *known = &self->revisions[index];
    const inp_match_usage *run = &self->usages[first];
    if (is_known(known->content) && is_known(run->content)) return known->content == run->content;
    if (known->path != function_at(self, first)->path ||
        !(known->sides & sides_of(self->matcher, run)))
        return false;
    for (uint32_t at = first; at < end; at++) {
        const inp_match_function *own = function_at(self, at);
        if (!shares_name(self, own->name) && has_elsewhere(self, index, own)) return false;
    }
    return true;
}

static void add_run(sorter *self, uint32_t first, uint32_t end) {
    uint32_t index = self->revision_count;
    while (index > 0 && !fits(self, index - 1, first, end))
        index--;
    if (index == 0 && self->revision_count < MOST_REVISIONS)
        self->revisions[self->revision_count++] =
            (revision){self->usages[first].content, .path = function_at(self, first)->path};
    index = (index ? index : self->revision_count) - 1;
    self->revisions[index].sides |= sides_of(self->matcher, &self->usages[first]);
    for (uint32_t at = first; at < end; at++) {
        const inp_match_function *own = function_at(self, at);
        self->revision_of[at] = index;
        if (has_elsewhere(self, index, own)) self->shared_in[own->name] = self->file + 1;
        add(self, (member_key){index, own->name, UINT32_MAX});
        add(self, (member_key){index, own->name, own->line});
    }
}

/* A lambda on the first line of a function comes after it. */
static int compare_members(const void *left, const void *right) {
    const inp_match_member *a = left, *b = right;
    if (a->function->line != b->function->line)
        return inp_match_order(a->function->line, b->function->line);
    if (a->shares_name != b->shares_name) return a->shares_name ? 1 : -1;
    return inp_match_order(a->function->name, b->function->name);
}

static inp_match_member member_for(const sorter *self, uint32_t at) {
    const inp_match_function *own = function_at(self, at);
    return (inp_match_member){own, INP_NO_INDEX, .shares_name = shares_name(self, own->name)};
}

static inp_match_revision members_of(const sorter *self, uint32_t index) {
    const revision *known = &self->revisions[index];
    return (inp_match_revision){INP_ITEMS(self->members, inp_match_member) + known->first,
                                known->count, is_known(known->content)};
}

static void find_members(sorter *self) {
    inp_buffer_clear(&self->members);
    if (!inp_buffer_extend(&self->members, self->count * sizeof(inp_match_member)))
        self->failed = true;
    if (self->failed) return;
    for (uint32_t at = 0; at < self->count; at++)
        self->revisions[self->revision_of[at]].count++;
    for (uint32_t i = 0, first = 0; i < self->revision_count; i++) {
        self->revisions[i].first = first;
        first += self->revisions[i].count;
        self->revisions[i].count = 0;
    }
    for (uint32_t at = 0; at < self->count; at++) {
        uint32_t index = self->revision_of[at];
        members_of(self, index).members[self->revisions[index].count] = member_for(self, at);
        self->revisions[index].count++;
    }
    for (uint32_t i = 0; i < self->revision_count; i++) {
        inp_match_revision all = members_of(self, i);
        qsort(all.members, all.count, sizeof *all.members, compare_members);
        uint32_t count = 1;
        for (uint32_t at = 1; at < all.count; at++)
            if (compare_members(&all.members[count - 1], &all.members[at]))
                all.members[count++] = all.members[at];
        self->revisions[i].count = count;
    }
}

/* No two functions of a revision get one row. */
static void take_row(sorter *self, inp_match_member *member, uint32_t row) {
    if (member->row != INP_NO_INDEX || row == INP_NO_INDEX ||
        INP_ITEMS(self->takers, uint32_t)[row] == self->serial)
        return;
    INP_ITEMS(self->takers, uint32_t)[row] = self->serial;
    member->row = row;
}

static void give_rows(sorter *self, uint32_t index) {
    inp_match_revision own = members_of(self, index);
    self->serial++;
    for (uint32_t i = 1; i <= index && i <= MOST_COMPARED && !self->failed; i++) {
        const inp_match_revision pair[] = {members_of(self, index - i), own};
        self->failed = !inp_match_lines(self->matcher, pair);
        for (uint32_t at = 0; at < own.count && !self->failed; at++)
            if (own.members[at].partner != INP_NO_INDEX)
                take_row(self, &own.members[at], pair[0].members[own.members[at].partner].row);
    }
    for (uint32_t at = 0; at < own.count && !self->failed; at++) {
        if (own.members[at].row != INP_NO_INDEX) continue;
        own.members[at].row = (uint32_t)INP_COUNT(self->takers, uint32_t);
        self->failed = !inp_buffer_append(&self->takers, &self->serial, sizeof self->serial) ||
                       !inp_buffer_append(&self->matcher->mixed_rows, &(bool){false}, sizeof(bool));
    }
}

/* A profile keeps one function for a name, a path and a line, though in two releases that may be
 * two. Neither's figures are then its own. */
static void settle(sorter *self, uint32_t at) {
    inp_match_revision all = members_of(self, self->revision_of[at]);
    const inp_match_member key = member_for(self, at);
    const inp_match_member *member =
        bsearch(&key, all.members, all.count, sizeof key, compare_members);
    inp_match_function *function = function_at(self, at);
    bool *is_mixed = INP_ITEMS(self->matcher->mixed_rows, bool);
    function->is_doubted |=
        member->is_doubted ||
        (member->shares_name && self->usages[at].content == INP_REVISION_SEVERAL);
    if (function->row == INP_NO_INDEX) function->row = member->row;
    if (function->row != member->row) is_mixed[function->row] = is_mixed[member->row] = true;
}

static void sort_file(sorter *self) {
    self->file = function_at(self, 0)->file;
    self->revision_count = 0;
    find_shared_names(self);
    for (uint32_t first = 0, end = 1; first < self->count; end++) {
        if (end < self->count && are_of_one_run(self, first, end)) continue;
        add_run(self, first, end);
        first = end;
    }
    inp_table_free(&self->keys);
    find_members(self);
    for (uint32_t i = 0; i < self->revision_count && !self->failed; i++)
        give_rows(self, i);
    for (uint32_t at = 0; at < self->count && !self->failed; at++)
        settle(self, at);
}

static int compare_usages(const void *left, const void *right, void *context) {
    const inp_matcher *matcher = context;
    const inp_match_function *functions = matcher->functions;
    const inp_match_usage *one = left, *other = right;
    const inp_match_function *a = &functions[one->function], *b = &functions[other->function];
    if (a->file != b->file) return inp_match_order(a->file, b->file);
    if (one->process != other->process) return inp_match_order(one->process, other->process);
    if (sides_of(matcher, one) != sides_of(matcher, other))
        return inp_match_order(sides_of(matcher, one), sides_of(matcher, other));
    if (a->path != b->path) return inp_match_order(a->path, b->path);
    if (a->name != b->name) return inp_match_order(a->name, b->name);
    return inp_match_order(a->line, b->line);
}

bool inp_match_revisions(inp_matcher *matcher) {
    inp_match_usage *all = INP_ITEMS(matcher->usages, inp_match_usage);
    size_t count = INP_COUNT(matcher->usages, inp_match_usage);
    sorter self = {matcher, .revision_of = calloc(count + 1, sizeof(uint32_t)),
                   .shared_in = calloc(matcher->texts.count, sizeof(uint32_t)),
                   .keys.key_size = sizeof(member_key)};
    self.failed = !self.revision_of || !self.shared_in;
    if (count) qsort_r(all, count, sizeof *all, compare_usages, matcher);
    for (size_t first = 0, end = 1; first < count && !self.failed; end++) {
        if (end < count && matcher->functions[all[end].function].file ==
                               matcher->functions[all[first].function].file)
            continue;
        self.usages = all + first;
        self.count = (uint32_t)(end - first);
        sort_file(&self);
        first = end;
    }
    free(self.revision_of);
    free(self.shared_in);
    inp_buffer_free(&self.members);
    inp_buffer_free(&self.takers);
    return !self.failed;
}
