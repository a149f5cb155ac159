#include "matching/lines.h"

#include <stdlib.h>

#include "matching/name_syntax.h"

/* One line, as each revision numbers it. */
typedef struct line_pair {
    uint32_t lines[2];
} line_pair;

/* This is a function of either revision. A hunk's number is the index of its anchor in the first
 * revision, plus one. */
typedef struct item {
    uint32_t name, hunk, revision, index;
} item;

typedef struct aligner {
    const inp_matcher *matcher;
    const inp_match_revision *revisions;
    item *items;
    uint32_t count;
    uint32_t *next_anchors[2]; /* This has the next hunk after each hunk in that revision, or 0. */
    inp_buffer calls;          /* These sorted line_pairs are where anchors call other functions. */
    bool is_edited;
    uint32_t doubted_from; /* A lone move leaves the lines from here in doubt. */
    uint32_t doubted_to;   /* The lines in doubt end before this one. */
} aligner;

static inp_match_member *member_of(const aligner *self, const item *own) {
    return &self->revisions[own->revision].members[own->index];
}

static line_pair anchor_at(const aligner *self, uint32_t hunk) {
    if (hunk == 0) return (line_pair){{0, 0}};
    const inp_match_member *first = &self->revisions[0].members[hunk - 1];
    return (line_pair){
        {first->function->line, self->revisions[1].members[first->partner].function->line}};
}

static int64_t shift_of(line_pair mark) {
    return (int64_t)mark.lines[1] - mark.lines[0];
}

static bool is_anchor(const aligner *self, uint32_t revision, uint32_t index) {
    const inp_match_member *own = &self->revisions[revision].members[index];
    return !own->shares_name && own->partner != INP_NO_INDEX && own->function->line &&
           self->revisions[!revision].members[own->partner].function->line;
}

static int compare_items(const void *left, const void *right) {
    const item *a = left, *b = right;
    if (a->name != b->name) return inp_match_order(a->name, b->name);
    if (a->hunk != b->hunk) return inp_match_order(a->hunk, b->hunk);
    if (a->revision != b->revision) return inp_match_order(a->revision, b->revision);
    return inp_match_order(a->index, b->index);
}

/* Lists the functions that share their names, or else those that do not. */
static void list_items(aligner *self, bool share_names) {
    self->count = 0;
    for (uint32_t revision = 0; revision < 2; revision++) {
        const inp_match_member *members = self->revisions[revision].members;
        for (uint32_t i = 0, hunk = 0; i < self->revisions[revision].count; i++) {
            if (members[i].shares_name == share_names)
                self->items[self->count++] = (item){members[i].function->name, hunk, revision, i};
            if (!share_names || !is_anchor(self, revision, i)) continue;
            uint32_t next = (revision ? members[i].partner : i) + 1;
            self->next_anchors[revision][hunk] = next;
            hunk = next;
        }
    }
    qsort(self->items, self->count, sizeof *self->items, compare_items);
}

static void pair(const aligner *self, const item *a, const item *b) {
    member_of(self, a)->partner = b->index;
    member_of(self, b)->partner = a->index;
}

/* Takes the calls of one name off a list, and gives the line of the last. */
static uint32_t take_calls(const inp_match_call **at, const inp_match_call *end, uint32_t name,
                           uint32_t *count) {
    uint32_t line = 0;
    for (*count = 0; *at < end && (*at)->callee_name == name; ++*at, ++*count)
        line = (*at)->line;
    return line;
}

/* Another call of an anonymous function may be a call of another one, so it shows no move. */
static void add_calls(aligner *self, const inp_match_function *a, const inp_match_function *b) {
    if (!a->call_count || !b->call_count) return;
    const inp_match_call *all = INP_ITEMS(self->matcher->calls, inp_match_call);
    const inp_match_call *one = all + a->first_call, *one_end = one + a->call_count;
    const inp_match_call *other = all + b->first_call, *other_end = other + b->call_count;
    while (one < one_end && other < other_end) {
        uint32_t name =
            one->callee_name < other->callee_name ? one->callee_name : other->callee_name;
        uint32_t counts[2];
        const line_pair mark = {{take_calls(&one, one_end, name, &counts[0]),
                                 take_calls(&other, other_end, name, &counts[1])}};
        if (counts[0] == counts[1] &&
            (!shift_of(mark) || !inp_name_is_anonymous(inp_match_text(self->matcher, name))))
            inp_buffer_append(&self->calls, &mark, sizeof mark);
    }
}

static int compare_line_pairs(const void *left, const void *right) {
    const line_pair *a = left, *b = right;
    int order = inp_match_order(a->lines[0], b->lines[0]);
    return order ? order : inp_match_order(a->lines[1], b->lines[1]);
}

/* Returns the first call from that line on, unless it lies above the other revision's line. */
static const line_pair *call_from(const aligner *self, line_pair from) {
    const line_pair *calls = INP_ITEMS(self->calls, line_pair);
    size_t count = INP_COUNT(self->calls, line_pair), low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (calls[middle].lines[0] < from.lines[0])
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && calls[low].lines[1] >= from.lines[1] ? &calls[low] : NULL;
}

/* If one function alone has moved, between lines that have not, it may be two of one name that each
 * ran on one side, such as a property's getter and setter. */
static bool is_lone_move(const aligner *self, uint32_t moved) {
    line_pair own = anchor_at(self, moved + 1);
    uint32_t lower = own.lines[shift_of(own) > 0];
    const inp_match_member *members = self->revisions[0].members;
    if (members->function->path != self->revisions[1].members->function->path) return false;
    for (uint32_t i = moved + 1; i < self->revisions[0].count; i++)
        if (is_anchor(self, 0, i)) return members[i].function->line > lower;
    const line_pair *call = call_from(self, (line_pair){{lower + 1, lower + 1}});
    return call && !shift_of(*call);
}

/* Unpairs a function that moved alone, and notes that the lines from it to the next anchor are in
 * doubt. */
static void doubt_move(aligner *self, uint32_t moved) {
    inp_match_member *first = self->revisions[0].members;
    inp_match_member *other = &self->revisions[1].members[first[moved].partner];
    line_pair own = anchor_at(self, moved + 1);
    self->doubted_from = own.lines[shift_of(own) < 0];
    self->doubted_to = UINT32_MAX;
    for (uint32_t i = self->revisions[0].count - 1; i > moved; i--)
        if (is_anchor(self, 0, i)) self->doubted_to = first[i].function->line;
    first[moved].is_doubted = other->is_doubted = true;
    first[moved].partner = other->partner = INP_NO_INDEX;
}

static void unpair_doubted_lines(const aligner *self) {
    for (const item *at = self->items; at < self->items + self->count; at++) {
        inp_match_member *own = member_of(self, at);
        if (own->function->line < self->doubted_from || own->function->line >= self->doubted_to)
            continue;
        own->is_doubted = true;
        if (own->partner == INP_NO_INDEX) continue;
        inp_match_member *other = &self->revisions[!at->revision].members[own->partner];
        other->is_doubted = true;
        own->partner = other->partner = INP_NO_INDEX;
    }
}

static void pair_by_names(aligner *self) {
    list_items(self, false);
    for (const item *own = self->items; own + 1 < self->items + self->count; own++)
        if (own->name == own[1].name && own->revision != own[1].revision) pair(self, own, own + 1);
    inp_match_member *first = self->revisions[0].members, *second = self->revisions[1].members;
    uint32_t moves = 0, moved = 0;
    for (uint32_t i = 0; i < self->revisions[0].count; i++) {
        if (first[i].partner == INP_NO_INDEX) continue;
        add_calls(self, first[i].function, second[first[i].partner].function);
        if (!is_anchor(self, 0, i) || !shift_of(anchor_at(self, i + 1))) continue;
        moves++;
        moved = i;
    }
    if (self->calls.size)
        qsort(self->calls.data, INP_COUNT(self->calls, line_pair), sizeof(line_pair),
              compare_line_pairs);
    bool is_known = self->revisions[0].is_known && self->revisions[1].is_known;
    if (moves == 1 && !is_known && is_lone_move(self, moved)) {
        doubt_move(self, moved);
        moves = 0;
    }
    self->is_edited = is_known || moves > 0 || first->function->path != second->function->path;
}

/* Finds how far a hunk's ends have moved. The next anchor closes it, unless a call is nearer and
 * that anchor has moved differently. */
static void find_shifts(const aligner *self, uint32_t number, inp_match_hunk *hunk) {
    uint32_t next = self->next_anchors[0][number];
    hunk->above = hunk->below = shift_of(anchor_at(self, number));
    hunk->is_closed = next && next == self->next_anchors[1][number];
    if (hunk->is_closed) hunk->below = shift_of(anchor_at(self, next));
    if (hunk->is_closed && hunk->below == hunk->above) return;
    line_pair last = anchor_at(self, number);
    for (int i = 0; i < 2; i++)
        if (hunk->counts[i]) last.lines[i] = hunk->members[i][hunk->counts[i] - 1]->function->line;
    const line_pair *call = call_from(self, last);
    if (!call || (next && call->lines[0] >= anchor_at(self, next).lines[0])) return;
    hunk->below = shift_of(*call);
    hunk->is_closed = true;
}

/* Returns whether the hunk's lines all moved alike. `members` has space for each item. */
static bool pair_hunk(const aligner *self, const item *first, const item *end,
                      inp_match_member **members) {
    inp_match_hunk hunk = {self->revisions, .is_edited = self->is_edited};
    for (const item *own = first; own < end; own++) {
        members[own - first] = member_of(self, own);
        hunk.counts[own->revision]++;
    }
    hunk.members[0] = members;
    hunk.members[1] = members + hunk.counts[0];
    find_shifts(self, first->hunk, &hunk);
    return inp_match_align(&hunk);
}

/* What is left of a name on both sides may be the same, unless it lies where nothing has moved. */
static void pair_name(const aligner *self, item *first, item *end, inp_match_member **members) {
    uint32_t left_over[2] = {0};
    bool has_lines = true;
    for (const item *own = first; own < end; own++)
        has_lines &= member_of(self, own)->function->line != 0;
    if (!has_lines && end - first == 2 && first->revision != first[1].revision)
        pair(self, first, first + 1);
    for (item *from = first, *to = first + 1; from < end; to++) {
        if (to < end && to->hunk == from->hunk) continue;
        bool is_settled = has_lines && pair_hunk(self, from, to, members);
        for (; from < to; from++) {
            bool is_left = member_of(self, from)->partner == INP_NO_INDEX;
            left_over[from->revision] += is_left;
            from->hunk = is_left && !is_settled ? INP_NO_INDEX : 0;
        }
    }
    for (const item *own = first; own < end && left_over[0] && left_over[1]; own++)
        member_of(self, own)->is_doubted |= own->hunk == INP_NO_INDEX;
}

bool inp_match_lines(const inp_matcher *matcher, const inp_match_revision revisions[2]) {
    size_t count = (size_t)revisions[0].count + revisions[1].count;
    aligner self = {
        matcher, revisions, calloc(count, sizeof(item)),
        .next_anchors = {calloc(count, sizeof(uint32_t)), calloc(count, sizeof(uint32_t))}};
    inp_match_member **members = (inp_match_member **)calloc(count, sizeof *members);
    bool good = self.items && self.next_anchors[0] && self.next_anchors[1] && members;
    for (int i = 0; i < 2; i++)
        for (uint32_t at = 0; at < revisions[i].count; at++)
            revisions[i].members[at].partner = INP_NO_INDEX;
    if (good) pair_by_names(&self);
    if (good) list_items(&self, true);
    for (uint32_t first = 0, end = 1; first < self.count; end++) {
        if (end < self.count && self.items[end].name == self.items[first].name) continue;
        pair_name(&self, self.items + first, self.items + end, members);
        first = end;
    }
    unpair_doubted_lines(&self);
    good = good && !self.calls.failed;
    free(self.items);
    free(self.next_anchors[0]);
    free(self.next_anchors[1]);
    free((void *)members);
    inp_buffer_free(&self.calls);
    return good;
}
