#include "session/plan.h"

#include "base/error.h"
#include "collectors/blocked_stack.h"
#include "os/blocked.h"
#include "timers/timer.h"

static const char *wall_caveat(const inp_tree *tree) {
    bool tells_lock = inp_condition_waits_can_be_seen() || !tree->runtime->lock.end;
    if (tree->runtime->wall_caveat) return tree->runtime->wall_caveat;
    if (!tells_lock)
        return "this C library or sandbox does not show what a thread waits for, so `lock` is "
               "counted as `waiting`";
    if (tree->plan.kind == INP_TIMER_ITIMER)
        return "under itimer, a sleeping thread gets the signal if a busy one blocks it";
    return tree->options.native ? "threads that wait have no native frames" : NULL;
}

bool inp_plan_choose(inp_tree *tree, inprof_error *error) {
    inp_options *options = &tree->options;
    bool allocates = options->mode == INPROF_MODE_ALLOC;
    if (allocates && !tree->runtime->capture_allocation)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "mode=alloc needs an interpreter, whose allocator it hooks: choose cpu or "
                        "wall");
    if (options->mode == INPROF_MODE_WALL && !inp_blocked_stack_check_clock(error)) return false;
    if (!inp_timer_choose(allocates ? INP_TIMER_NONE : options->timer, options->rate,
                          options->signal, &tree->plan, error))
        return false;
    tree->caveat = options->mode == INPROF_MODE_WALL ? wall_caveat(tree)
                   : allocates && options->native    ? "allocations have no native frames"
                                                     : NULL;
    options->native &= !allocates;
    return true;
}

uint32_t inp_tree_rate(const inp_tree *tree) {
    return tree->options.mode == INPROF_MODE_ALLOC ? 0 : tree->options.rate;
}
