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
    return NULL;
}

/* Native frames come only with the samples that a signal takes. */
static const char *native_caveat(inp_mode_set modes) {
    bool waits = inp_mode_set_has(modes, INPROF_MODE_WALL);
    if (!inp_mode_set_has(modes, INPROF_MODE_ALLOC))
        return waits ? "threads that wait have no native frames" : NULL;
    return waits ? "threads that wait, and allocations, have no native frames"
                 : "allocations have no native frames";
}

/* Returns the modes that the runtime has the hooks for. */
static inp_mode_set possible_modes(const inprof_runtime *runtime) {
    inp_mode_set modes = INP_MODE_BIT(INPROF_MODE_COUNT) - 1;
    return runtime->capture_allocation ? modes : modes & ~INP_MODE_BIT(INPROF_MODE_ALLOC);
}

bool inp_plan_choose(inp_tree *tree, inprof_error *error) {
    inp_options *options = &tree->options;
    if (options->modes == INP_EVERY_MODE) options->modes = possible_modes(tree->runtime);
    if (options->modes & ~possible_modes(tree->runtime))
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "mode=alloc needs an interpreter, whose allocator it hooks: choose cpu or "
                        "wall");
    bool has_timer = inp_mode_set_has(options->modes, INPROF_MODE_CPU);
    bool has_waits = inp_mode_set_has(options->modes, INPROF_MODE_WALL);
    if ((has_waits && !inp_blocked_stack_check_clock(error)) ||
        !inp_timer_choose(has_timer ? options->timer : INP_TIMER_NONE, options->rate,
                          options->signal, &tree->plan, error))
        return false;
    tree->caveat = has_waits ? wall_caveat(tree) : NULL;
    if (!tree->caveat && options->native) tree->caveat = native_caveat(options->modes);
    options->native &= has_timer;
    return true;
}

uint32_t inp_tree_rate(const inp_tree *tree) {
    return inp_mode_set_has(tree->options.modes, INPROF_MODE_CPU) ? tree->options.rate : 0;
}

inp_type_set inp_tree_types(const inp_tree *tree) {
    inp_type_set types = inp_types_of_modes(tree->options.modes);
    return tree->runtime->tells_sizes ? types : types & ~INP_TYPE_BIT(INP_TYPE_ALLOC_SPACE);
}

/* The timer needs room for a fifth of a second of stacks 120 deep, and any mode for four of the
 * deepest. Samples that are not of the main count may fill only half of a ring. */
size_t inp_tree_ring_capacity(const inp_tree *tree) {
    size_t wanted = inp_timer_top_rate(&tree->plan) / 5 * inp_record_size(120), capacity = 1;
    for (inprof_mode mode = 0; mode < INPROF_MODE_COUNT; mode++)
        if (inp_mode_set_has(tree->options.modes, mode) && inp_mode_infos[mode].ring_size > wanted)
            wanted = inp_mode_infos[mode].ring_size;
    while (capacity < wanted || capacity < 4 * inp_record_size(tree->options.max_depth))
        capacity *= 2;
    inp_type_set types = inp_tree_types(tree);
    bool is_shared = types != inp_type_set_counted_by(types, inp_type_set_main_count(types));
    return is_shared ? 2 * capacity : capacity;
}
