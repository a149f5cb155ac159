#include "retention/retention.h"

#include <sys/file.h>
#include <unistd.h>

#include "os/pacing.h"
#include "output/disk_usage.h"
#include "recording/marks.h"
#include "retention/compaction.h"
#include "retention/disk_budget.h"
#include "retention/expiry.h"
#include "retention/salvage.h"
#include "session/session.h"

/* The rings are not drained during a round, and a fork waits for its end. An exit waits for the
 * last, which no other follows. */
#define LONGEST_ROUND (20 * INP_MILLISECOND)
#define LONGEST_LAST_ROUND (300 * INP_MILLISECOND)

/* A tree keeps this much however full the disk is, and a process that much among however many. */
enum { LEAST_FOR_TREE = 16 << 10, LEAST_FOR_PROCESS = 1 << 10 };

/* No share is smaller than one part in so many of the whole, unless the processes are more. */
enum { MOST_SHARES = 4096 };

/* One round's work. */
typedef struct round_of_retention {
    const inp_tree *tree;
    inp_retention_state *state;
    uint64_t own_id; /* It is 0 for a process that takes no samples. */
    uint64_t deadline;
    bool tends_leftovers;
    uint64_t limit; /* It is the whole tree's. */
    bool has_changed_any;
} round_of_retention;

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void find_limit(round_of_retention *self) {
    inp_retention_state *state = self->state;
    const inp_output *output = &self->tree->output;
    bool is_temporary = output->kind == INP_OUTPUT_NONE;
    uint64_t now = inp_monotonic_time();
    const inp_leftovers *known = &state->leftovers;
    bool is_due = now >= state->next_leftovers || known->is_unfinished ||
                  (is_temporary && (known->is_tight || state->size > known->room / 64));
    if (is_due && (is_temporary || self->tends_leftovers)) {
        state->leftovers = inp_leftovers_tend(output, self->deadline);
        state->next_leftovers = now + 30 * INP_SECOND;
    }
    self->limit = self->tree->options.max_size;
    if (is_temporary)
        self->limit = smaller(self->limit, larger(state->leftovers.room, LEAST_FOR_TREE));
}

/* Gives the bytes of all members that may live, and appends those of each but this one. */
static uint64_t measure_living(const round_of_retention *self, inp_buffer *others) {
    const inp_inventory *inventory = &self->state->inventory;
    uint64_t size = 0;
    for (size_t i = 0; i < INP_COUNT(inventory->processes, inp_inventory_process); i++) {
        const inp_inventory_process *each =
            INP_ITEMS(inventory->processes, inp_inventory_process) + i;
        if (!each->is_member || each->life == INP_LIFE_IS_OVER) continue;
        size += each->size;
        if (others && each->provenance.id != self->own_id)
            inp_buffer_append(others, &each->size, sizeof each->size);
    }
    return size;
}

/* The ended have a right to half, as the living have, and may use what the living do not. A little
 * is kept free for what is written until the next round. */
static uint64_t allowance_of_ended(const round_of_retention *self) {
    uint64_t left = self->limit - smaller(measure_living(self, NULL), self->limit / 2);
    return left - self->limit / 16;
}

static void look_after_ended(round_of_retention *self) {
    inp_inventory *inventory = &self->state->inventory;
    if (!inp_expiry_resume(inventory)) return;
    bool has_moved = false;
    if (!inp_compaction_is_due(inventory) && inp_ended_size(inventory) <= allowance_of_ended(self))
        return;
    bool is_sound = inp_compact(inventory, self->limit, &has_moved);
    self->has_changed_any |= has_moved;
    if (is_sound && !inventory->is_unfinished && (!has_moved || inp_inventory_scan(inventory)))
        inp_expire(inventory, allowance_of_ended(self));
}

static void find_share(const round_of_retention *self) {
    inp_retention_state *state = self->state;
    inp_buffer others = {0};
    uint64_t ended = inp_ended_size(&state->inventory), living = measure_living(self, &others);
    uint64_t pool = self->limit - smaller(ended, self->limit / 2);
    state->share = larger(inp_fair_share(pool, &others), LEAST_FOR_PROCESS);
    /* All may grow at once, and so may the other trees of a temporary place. */
    uint64_t unused = self->limit - smaller(ended + living, self->limit);
    uint64_t growers = INP_COUNT(others, uint64_t) + 1;
    state->step = larger(unused / 2, self->limit / 16) / growers;
    if (self->tree->output.kind == INP_OUTPUT_NONE)
        state->step = smaller(state->step, state->leftovers.room / 64 / growers);
    inp_buffer_free(&others);
}

/* The lock keeps two processes from moving the same segment. A file system that has none gets no
 * archives. */
static void do_round(round_of_retention *self) {
    const inp_tree *tree = self->tree;
    inp_inventory *inventory = &self->state->inventory;
    inp_tree_refresh(tree);
    inventory->top = inp_own_files_open(tree->output.directory);
    inventory->is_unfinished = false;
    if (inventory->top < 0) return;
    inventory->tree = tree->id;
    inventory->takes_all = tree->output.kind == INP_OUTPUT_FILE;
    inventory->replaced = self->own_id ? getpid() : 0;
    inventory->spared = self->own_id;
    inventory->deadline = self->deadline;
    find_limit(self);
    bool has_lock = flock(inventory->top, LOCK_EX | LOCK_NB) == 0;
    if (inp_inventory_scan(inventory)) {
        self->has_changed_any = inp_salvage(inventory);
        if (has_lock && (!self->has_changed_any || inp_inventory_scan(inventory)))
            look_after_ended(self);
        find_share(self);
    }
    flock(inventory->top, LOCK_UN); /* a child that was forked meanwhile has the descriptor too */
    close(inventory->top);
    inp_buffer_free(&inventory->files);
}

static bool is_unfinished(const inp_retention_state *state) {
    return state->inventory.is_unfinished || state->leftovers.is_unfinished;
}

void inp_retention(const inp_tree *tree) {
    inp_retention_state state = {0};
    do_round(&(round_of_retention){tree, &state, .deadline = INT64_MAX, .tends_leftovers = true});
    inp_inventory_free(&state.inventory);
}

/* A forked worker that is far from any share has no reason to look, and there may be hundreds. */
static bool is_concerned(const inp_session *session, uint64_t size, bool is_last) {
    const inp_tree *tree = &session->tree;
    if (inp_has_forked || session->owns_output || !session->retention.was_forked) return true;
    if (is_last) return false;
    if (session->retention.share || size > tree->options.max_size / MOST_SHARES) return true;
    return tree->output.kind == INP_OUTPUT_NONE &&
           size > inp_tenth_of_free(tree->output.directory) / MOST_SHARES;
}

static uint64_t rest_after(const inp_session *session, const round_of_retention *round,
                           uint64_t cpu_before) {
    const inp_retention_state *state = &session->retention;
    if (is_unfinished(state)) return 0;
    if (round->has_changed_any) return INP_SECOND / 2;
    if (inp_has_forked) return inp_pacing_delay(cpu_before, INP_SECOND / 2, 2 * INP_SECOND);
    bool is_at_ease = !session->owns_output && state->size < state->share / 8;
    return inp_pacing_delay(cpu_before, is_at_ease ? 10 * INP_SECOND : INP_SECOND / 2,
                            60 * INP_SECOND);
}

/* Those who share its recording may be in another pid namespace. */
static void mark_end(inp_session *session) {
    inp_segments *segments = &session->recording.segments;
    if (!(session->pid_is_foreign || session->tree.output.kind == INP_OUTPUT_FILE) ||
        !segments->current.size || !inp_segments_can_continue(segments))
        return;
    inp_buffer mark = {0};
    inp_segment_pack_end_mark(&mark);
    inp_segments_append(segments, inp_buffer_text(&mark), 0, segments->current.time);
    inp_buffer_free(&mark);
}

void inp_retention_if_due(inp_session *session, bool is_last) {
    inp_retention_state *state = &session->retention;
    inp_segments *segments = &session->recording.segments;
    uint64_t now = inp_monotonic_time(), size = inp_segments_size(segments);
    state->size = smaller(state->size, size);
    bool is_due = is_last || now >= state->next_round || size > state->size + state->step;
    if (is_due && is_concerned(session, size, is_last)) {
        uint64_t cpu_before = inp_thread_cpu(0);
        round_of_retention round = {&session->tree, state, session->id,
                                    now + (is_last ? LONGEST_LAST_ROUND : LONGEST_ROUND),
                                    .tends_leftovers = session->owns_output};
        state->size = size;
        do_round(&round);
        if (state->share) segments->max_size = state->share;
        state->next_round = inp_monotonic_time() + rest_after(session, &round, cpu_before);
        if (is_unfinished(state)) inp_sampler_request(&session->sampler, INP_REQUEST_PASS);
    }
    if (!is_last) return;
    inp_inventory_free(&state->inventory);
    mark_end(session);
}
