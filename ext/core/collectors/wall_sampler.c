#include "collectors/wall_sampler.h"

#include <stdlib.h>

#include "base/random.h"
#include "collectors/blocked_stack.h"
#include "os/capture/steady_clock.h"
#include "os/mapping.h"
#include "os/signal.h"
#include "os/thread.h"

/* Polls are spaced out to take no more than one part in this many of a core. */
enum { CORE_PARTS = 4 };

/* Each time that the threads grow by this many, those that have been idle for long are passed over
 * once more. */
enum { THREADS_PER_STRIDE = 400 };

/* A poll that is later than this has had to wait for a core. */
#define LATENESS (200 * INP_MICROSECOND)

static void free_accounts(inp_wall_account *account) {
    while (account) {
        inp_wall_account *next = account->next;
        free(account);
        account = next;
    }
}

static void end_all(void *context) {
    inp_wall_sampler *wall = context;
    for (inp_wall_account *account = wall->accounts; account; account = account->next) {
        inp_wait_end(&account->wait, wall->encoder);
        inp_wall_poll_lose_unread(wall, account);
    }
}

/* Takes a stop of the process out of the time between two polls. */
static void follow_stop(inp_wall_sampler *wall, uint64_t now) {
    uint64_t length = inp_stop_detect(&wall->stop_detector, wall->next, now);
    if (length == 0) return;
    wall->last += length;
    wall->next += length;
    wall->time += (int64_t)(length / INP_MICROSECOND);
    for (inp_wall_account *account = wall->accounts; account; account = account->next)
        inp_wall_poll_over_stop(wall, account, length, now);
}

/* The time is random, so that no periodic work keeps step with the polls. */
static void plan_poll(inp_wall_sampler *wall, uint64_t cost) {
    uint64_t period = wall->slots->sampler->plan.period;
    if (period < cost * CORE_PARTS) period = cost * CORE_PARTS;
    wall->next += period / 2 + inp_random_below(&wall->random, period);
    if (wall->next < wall->last + period / 2) wall->next = wall->last + period / 2;
}

/* New slots are at the head of their list. If memory runs out, they are left to a later poll. */
static void add_accounts(inp_wall_sampler *wall) {
    inp_wall_account *known = wall->accounts, *added = NULL, **link = &added;
    const inp_slot *newest_known = known ? known->slot : NULL;
    for (inp_slot *slot = wall->slots->all; slot != newest_known; slot = slot->next) {
        if (!(*link = calloc(1, sizeof **link))) {
            free_accounts(added);
            return;
        }
        (*link)->slot = slot;
        link = &(*link)->next;
    }
    *link = known;
    wall->accounts = added;
}

uint64_t inp_wall_sampler_poll(inp_wall_sampler *wall) {
    uint64_t now = inp_monotonic_time();
    if (now < wall->next) return wall->next;
    uint64_t cpu_before = inp_thread_cpu(0);
    wall->is_late = now > wall->next + LATENESS;
    inp_wall_poll_follow_chunk(wall);
    follow_stop(wall, now);
    add_accounts(wall);
    wall->step = now - wall->last;
    wall->last = now;
    wall->time = inp_steady_time();
    uint64_t restarts = wall->restarts, threads = 0;
    /* A runtime keeps what its tokens lead to only for as long as the sampler is borrowed. */
    for (inp_wall_account *account = wall->accounts; account; account = account->next) {
        if (inp_sampler_borrow()) inp_wall_poll_thread(wall, account);
        inp_sampler_return();
        threads += account->serial != 0;
    }
    wall->stride = 1 + threads / THREADS_PER_STRIDE;
    if (!wall->knows_chunk) inp_chunk_discount_tables(wall->encoder->writer);
    wall->knows_chunk = restarts == wall->restarts;
    plan_poll(wall, inp_thread_cpu(0) - cpu_before);
    return wall->next;
}

bool inp_wall_sampler_announce(inp_wall_sampler *wall, bool is_last) {
    inp_wall_poll_follow_chunk(wall);
    follow_stop(wall, inp_monotonic_time());
    bool has_news = false;
    for (inp_wall_account *account = wall->accounts; account; account = account->next) {
        if (is_last) inp_wall_poll_lose_unread(wall, account);
        has_news |= inp_wait_announce(&account->wait, wall->encoder);
    }
    return has_news;
}

void inp_wall_sampler_settle_thread(void) {
    /* A fault that is blocked would pass the runtime's guard by, and kill. */
    inp_signal_unblock(SIGSEGV);
    inp_signal_unblock(SIGBUS);
    /* Otherwise the polls would fall in with the ends of other threads' sleeps. */
    inp_thread_wake_punctually();
}

bool inp_wall_sampler_open(inp_wall_sampler *wall, inp_slots *slots, inp_encoder *encoder) {
    *wall = (inp_wall_sampler){.slots = slots,
                               .encoder = encoder,
                               .workspace =
                                   inp_map(-1, inp_blocked_stack_workspace_size(slots->sampler)),
                               .random = inp_random(),
                               .last = inp_monotonic_time(),
                               .time = inp_steady_time()};
    wall->next = wall->last;
    plan_poll(wall, 0);
    encoder->before_restart = end_all;
    encoder->restart_context = wall;
    return wall->workspace != NULL;
}

void inp_wall_sampler_close(inp_wall_sampler *wall) {
    if (wall->slots)
        inp_unmap(wall->workspace, inp_blocked_stack_workspace_size(wall->slots->sampler));
    free_accounts(wall->accounts);
    wall->accounts = NULL;
    wall->slots = NULL;
}
