#include "retention/retention.h"

#include <sys/file.h>
#include <unistd.h>

#include "os/capture/clock.h"
#include "os/pacing.h"
#include "output/disk_usage.h"
#include "retention/compaction.h"
#include "retention/disk_budget.h"
#include "retention/expiry.h"
#include "retention/salvage.h"

/* The rings are not drained during a round, and a fork waits for its end. An exit waits for the
 * last, which no other follows. */
#define LONGEST_ROUND (20 * INP_MILLISECOND)
#define LONGEST_LAST_ROUND (300 * INP_MILLISECOND)

/* A tree keeps this much however full the disk is, and a process that much among however many. */
enum { LEAST_FOR_TREE = 16 << 10, LEAST_FOR_PROCESS = 1 << 10 };

/* No share is smaller than one part in this many of the whole, unless the processes are more. */
enum { MOST_SHARES = 4096 };

/* One round's work. */
typedef struct retention_round {
    const inp_tree *tree;
    inp_retention_state *state;
    uint64_t own_id; /* It is 0 for a process that takes no samples. */
    uint64_t deadline;
    bool cleans_leftovers;
    uint64_t limit; /* It is the whole tree's. */
    bool has_changed_any;
} retention_round;

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void find_limit(retention_round *self) {
    inp_retention_state *state = self->state;
    const inp_output *output = &self->tree->output;
    bool is_temporary = output->kind == INP_OUTPUT_NONE;
    uint64_t now = inp_monotonic_time();
    const inp_leftovers *known = &state->leftovers;
    bool is_due = now >= state->next_leftovers || known->is_unfinished ||
                  (is_temporary && (known->is_tight || state->size > known->allowance / 64));
    if (is_due && (is_temporary || self->cleans_leftovers)) {
        state->leftovers = inp_leftovers_clean(output, self->deadline);
        state->next_leftovers = now + 30 * INP_SECOND;
    }
    self->limit = self->tree->options.max_size;
    if (is_temporary)
        self->limit = smaller(self->limit, larger(state->leftovers.allowance, LEAST_FOR_TREE));
}

/* Returns the bytes of all members that may live, and appends those of each but this one. */
static uint64_t measure_living(const retention_round *self, inp_buffer *others) {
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
static uint64_t allowance_of_ended(const retention_round *self) {
    uint64_t left = self->limit - smaller(measure_living(self, NULL), self->limit / 2);
    return left - self->limit / 16;
}

static void archive_and_expire(retention_round *self) {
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

static void find_share(const retention_round *self) {
    inp_retention_state *state = self->state;
    inp_buffer others = {0};
    uint64_t ended = inp_ended_size(&state->inventory), living = measure_living(self, &others);
    uint64_t pool = self->limit - smaller(ended, self->limit / 2);
    state->share = larger(inp_fair_share(pool, &others), LEAST_FOR_PROCESS);
    /* All may grow at once, and so may the other trees of a temporary directory. */
    uint64_t unused = self->limit - smaller(ended + living, self->limit);
    uint64_t growers = INP_COUNT(others, uint64_t) + 1;
    state->step = larger(unused / 2, self->limit / 16) / growers;
    if (self->tree->output.kind == INP_OUTPUT_NONE)
        state->step = smaller(state->step, state->leftovers.allowance / 64 / growers);
    inp_buffer_free(&others);
}

/* The lock keeps two processes from moving the same segment. A file system that has none gets no
 * archives. */
static void do_round(retention_round *self) {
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
            archive_and_expire(self);
        find_share(self);
    }
    flock(inventory->top, LOCK_UN); /* a child that was forked meanwhile has the descriptor too */
    close(inventory->top);
    inp_buffer_free(&inventory->files);
}

static bool is_unfinished(const inp_retention_state *state) {
    return state->inventory.is_unfinished || state->leftovers.is_unfinished;
}

void inp_retention_run(const inp_tree *tree) {
    inp_retention_state state = {0};
    do_round(&(retention_round){tree, &state, .deadline = INT64_MAX, .cleans_leftovers = true});
    inp_inventory_free(&state.inventory);
}

/* A forked worker that is far from any share has no reason to look, and there may be hundreds. */
static bool is_concerned(const inp_retention_state *state, const inp_retention_caller *caller) {
    const inp_tree *tree = caller->tree;
    if (caller->has_forked || caller->owns_output || !state->was_forked) return true;
    if (caller->is_ending) return false;
    if (state->share || caller->size > tree->options.max_size / MOST_SHARES) return true;
    return tree->output.kind == INP_OUTPUT_NONE &&
           caller->size > inp_tenth_of_free(tree->output.directory) / MOST_SHARES;
}

static uint64_t delay_after(const retention_round *round, const inp_retention_caller *caller,
                            uint64_t cpu_before) {
    const inp_retention_state *state = round->state;
    if (is_unfinished(state)) return 0;
    if (round->has_changed_any) return INP_SECOND / 2;
    if (caller->has_forked) return inp_pacing_delay(cpu_before, INP_SECOND / 2, 2 * INP_SECOND);
    bool is_far_from_share = !caller->owns_output && state->size < state->share / 8;
    return inp_pacing_delay(cpu_before, is_far_from_share ? 10 * INP_SECOND : INP_SECOND / 2,
                            60 * INP_SECOND);
}

bool inp_retention_run_if_due(inp_retention_state *state, const inp_retention_caller *caller) {
    uint64_t now = inp_monotonic_time();
    state->size = smaller(state->size, caller->size);
    bool is_due = (caller->is_ending || now >= state->next_round ||
                   caller->size > state->size + state->step) &&
                  is_concerned(state, caller);
    if (is_due) {
        uint64_t cpu_before = inp_thread_cpu(0);
        retention_round round = {caller->tree, state, caller->id,
                                 now + (caller->is_ending ? LONGEST_LAST_ROUND : LONGEST_ROUND),
                                 .cleans_leftovers = caller->owns_output};
        state->size = caller->size;
        do_round(&round);
        state->next_round = inp_monotonic_time() + delay_after(&round, caller, cpu_before);
    }
    if (caller->is_ending) inp_inventory_free(&state->inventory);
    return is_due && is_unfinished(state);
}
