#include "threads/gaps.h"

#include "capture/process_tags.h"
#include "os/capture/steady_clock.h"
#include "threads/cpu_accounting.h"
#include "timers/timer.h"

/* If the drain thread is so far behind, further gaps lose their thread and their tags. */
enum { MOST_WAITING_GAPS = 16384 };

/* Returns a new reference to the tags that every thread has, or NULL. */
static inprof_tags *process_tags_now(void) {
    inp_sampler_borrow();
    const inp_process_layer *layer = inp_current_process_layer;
    inprof_tags *tags = layer ? inprof_tags_retain(layer->tags) : NULL;
    inp_sampler_return();
    return tags;
}

static uint64_t samples_in(const inp_sampler *sampler, inp_cause cause, uint64_t cpu) {
    uint64_t period = INP_SECOND / inp_timer_top_rate(&sampler->plan);
    return cause == INP_CAUSE_NATIVE ? 0 : (cpu + period - 1) / period;
}

void inp_thread_gaps_add_loose(inp_sampler *sampler, inp_cause cause, uint64_t cpu) {
    if (sampler->plan.kind == INP_TIMER_NONE) return;
    inp_sampler_add_loose_gap(sampler, cause, samples_in(sampler, cause, cpu),
                              cpu / INP_MICROSECOND);
}

/* It takes over the gap's reference to its tags. */
static void queue_gap(inp_buffer *gaps, inp_sampler *sampler, inp_thread_gap *gap, uint64_t cpu) {
    gap->count = samples_in(sampler, gap->cause, cpu);
    gap->cpu = cpu / INP_MICROSECOND;
    gap->time = inp_steady_time();
    if (INP_COUNT(*gaps, inp_thread_gap) < MOST_WAITING_GAPS &&
        inp_buffer_append(gaps, gap, sizeof *gap)) {
        inp_sample_totals_add(&sampler->gaps[gap->cause], gap->count, gap->cpu);
    } else {
        inp_thread_gaps_add_loose(sampler, gap->cause, cpu);
        inprof_tags_release(gap->tags);
    }
}

void inp_thread_gaps_add_unexplained(inp_buffer *gaps, inp_sampler *sampler, uint64_t cpu) {
    if (sampler->plan.kind == INP_TIMER_NONE) return;
    inp_thread_gap gap = {.cause = INP_CAUSE_NATIVE, .tags = process_tags_now()};
    if (gap.tags)
        queue_gap(gaps, sampler, &gap, cpu);
    else
        inp_thread_gaps_add_loose(sampler, INP_CAUSE_NATIVE, cpu);
}

void inp_thread_gaps_add(inp_buffer *gaps, inp_sampler *sampler, inp_slot *slot, uint64_t cpu) {
    if (sampler->plan.kind == INP_TIMER_NONE) return;
    inp_cause cause = inp_slot_gap_cause(slot);
    inp_thread_gap gap = {.serial = slot->thread.serial,
                          .id = slot->thread.id,
                          .cause = cause,
                          .tags = cause == INP_CAUSE_NATIVE ? process_tags_now() : NULL};
    inp_thread_copy_name(&slot->thread, gap.name);
    inp_sampler_see_thread(sampler, &slot->thread);
    queue_gap(gaps, sampler, &gap, cpu);
}

void inp_thread_gaps_free(inp_buffer *gaps) {
    for (size_t i = 0; i < INP_COUNT(*gaps, inp_thread_gap); i++)
        inprof_tags_release(INP_ITEMS(*gaps, inp_thread_gap)[i].tags);
    inp_buffer_free(gaps);
}
