#include "threads/cpu_accounting.h"

#include "os/thread.h"

/* Less CPU time than this is not worth asking for a thread's signal mask. */
#define LEAST_MASKED ((int64_t)(250 * INP_MICROSECOND))

bool inp_slot_read_clock(inp_slots *slots, inp_slot *slot) {
    uint64_t clock = inp_thread_cpu(slot->thread.id), weighed = slot->thread.weighed;
    uint64_t newly_weighed = weighed - slot->weighed;
    slot->weighed = weighed;
    /* A clock that has gone back belongs to a new thread with the same id. */
    if (clock < slot->clock || (clock == 0 && !inp_thread_exists(slot->thread.id))) {
        slots->explained += newly_weighed;
        return false;
    }
    slots->explained += clock - slot->clock;
    int64_t unweighed = (int64_t)(clock - slot->clock - newly_weighed);
    slot->unweighed = newly_weighed ? unweighed : slot->unweighed + unweighed;
    slot->deficit += unweighed;
    slot->spent += clock - slot->clock;
    slot->was_silent = newly_weighed == 0;
    slot->clock = clock;
    return true;
}

static uint64_t take_unweighed(inp_slot *slot) {
    uint64_t cpu = (uint64_t)slot->unweighed;
    slot->deficit -= slot->unweighed;
    slot->unweighed = 0;
    slot->thread.timer.start_afresh = true;
    return cpu;
}

uint64_t inp_slot_take_unsampled(inp_slots *slots, inp_slot *slot, bool is_last) {
    const inp_timer_plan *plan = &slots->sampler->plan;
    pid_t id = slot->thread.id;
    int64_t period = (int64_t)inp_timer_tick_period(plan);
    bool is_self = id == inp_thread_id();
    if (slot->unweighed <= 0 || slot->thread.is_busy) return 0; /* A sample can take long. */

    /* Silence alone proves nothing: a long system call gets its signal, and its stack, when it
     * ends. Nor does the mask of another thread that gets signals, for it may be in the handler. */
    bool unsampled = !slot->has_timer ||
                     (slot->was_silent && is_last && slot->unweighed > 8 * period) ||
                     ((is_self || (slot->was_silent && slot->unweighed > 2 * period)) &&
                      inp_thread_blocks(id, plan->signal));
    return unsampled ? take_unweighed(slot) : 0;
}

uint64_t inp_slot_take_masked(const inp_slots *slots, inp_slot *slot) {
    bool may_be_masked =
        !slot->is_known_to_runtime && slot->unweighed > LEAST_MASKED &&
        (slot->weighed == slot->weighed_at_first || slot->thread.timer.start_afresh);
    return may_be_masked && inp_thread_blocks(slot->thread.id, slots->sampler->plan.signal)
               ? take_unweighed(slot)
               : 0;
}

/* The few short threads that meet a tick make up for the many that do not. But on a busy machine a
 * new thread tends to get its core just after a tick, and to be gone by the next. A deficit of
 * three standard deviations is taken to show that. Perf needs ticks too, for time in the kernel. */
uint64_t inp_slot_take_deficit(inp_slots *slots, const inp_slot *slot) {
    const inp_timer_plan *plan = &slots->sampler->plan;
    uint64_t period = inp_timer_tick_period(plan);
    slots->deficit += slot->deficit;
    slots->variance += (double)period * (double)(slot->spent < period ? slot->spent : period);
    if (slots->deficit < (int64_t)period) return 0;
    double deficit = (double)slots->deficit;
    slots->misses_ticks |= deficit * deficit > 9 * slots->variance;
    if (!slots->misses_ticks) return 0;
    uint64_t cpu = (uint64_t)slots->deficit / period * period;
    slots->deficit -= (int64_t)cpu;
    return cpu;
}
