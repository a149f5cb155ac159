#include "threads/slots.h"

#include "base/text.h"
#include "capture/capture.h"
#include "os/mapping.h"
#include "os/thread.h"
#include "tags/spans.h"
#include "timers/timer.h"

/* Less CPU time than this is not worth asking for a thread's signal mask. */
#define LEAST_MASKED ((int64_t)(250 * INP_MICROSECOND))

/* One mapping holds the slot, its scratch space, its frames, its ring and the runtime's memory, in
 * the order in which they come into use. An idle thread touches the first page alone. */
static size_t ring_offset(const inp_slots *slots) {
    return sizeof(inp_slot) + INP_SCRATCH_SIZE +
           (slots->sampler->max_depth + 1 + INP_EXTRA_FRAMES) * sizeof(inp_frame);
}

static size_t slot_size(const inp_slots *slots) {
    return ring_offset(slots) + slots->ring_capacity + slots->sampler->runtime->thread_memory;
}

static size_t copies_size(const inp_slots *slots) {
    return sizeof(inp_copy_ring) + slots->sampler->copy_capacity;
}

static bool add_copy_ring(inp_slots *slots, inp_slot *slot) {
    inp_copy_ring *ring = slot->thread.copies = inp_map(-1, copies_size(slots));
    if (!ring) return false;
    ring->capacity = slots->sampler->copy_capacity;
    ring->number = slots->all ? slots->all->thread.copies->number + 1 : 1;
    return true;
}

static inp_slot *new_slot(inp_slots *slots) {
    inp_slot *slot = inp_map(-1, slot_size(slots));
    if (!slot) return NULL;
    if (slots->sampler->copy_capacity && !add_copy_ring(slots, slot)) {
        inp_unmap(slot, slot_size(slots));
        return NULL;
    }
    slot->thread.scratch = (char *)(slot + 1);
    slot->thread.frames = (inp_frame *)(void *)(slot->thread.scratch + INP_SCRATCH_SIZE);
    slot->thread.own_ring = (inp_ring){&slot->own_ring_state,
                                       {(char *)slot + ring_offset(slots), slots->ring_capacity},
                                       .rewinds = true};
    slot->thread.runtime_memory = slot->thread.own_ring.buffer.bytes + slots->ring_capacity;
    slot->next = slots->all;
    slots->all = slot;
    return slot;
}

static void add_to_free(inp_slots *slots, inp_slot *slot) {
    inp_timer_destroy(&slot->thread.timer);
    inp_sampler_drop_deferred(slots->sampler, &slot->thread);
    slot->thread.token = 0;
    slot->occupant = 0;
    slot->next_free = slots->free;
    slots->free = slot;
}

inp_slot *inp_slot_take(inp_slots *slots, pid_t id, const char *name, inprof_range stack) {
    uint64_t clock = inp_thread_cpu(id);
    if (clock == 0 && !inp_thread_exists(id)) return NULL;
    inp_slot *slot = slots->free ? slots->free : new_slot(slots);
    if (!slot) return NULL;
    slots->free = slots->free ? slot->next_free : NULL;

    inp_thread *thread = &slot->thread;
    thread->id = id;
    thread->serial = ++slots->last_serial;
    thread->carried = 0;
    thread->handle = 0;
    thread->queued = 0;
    thread->has_been_seen = false;
    inp_slot_set_name(slot, inp_text_of(name));
    inp_slot_set_stack(slot, stack);
    slot->occupant = id;
    slot->is_known_to_runtime = false;
    slot->clock = clock;
    slot->named_at = 0; /* it may have run since `name` was read */
    slot->weighed = slot->weighed_at_first = thread->weighed;
    slot->unweighed = slot->shortfall = 0;
    slot->spent = 0;

    const inp_timer_plan *plan = &slots->sampler->plan;
    inp_spans_follow(plan);
    slot->has_timer = inp_timer_create(&thread->timer, plan, id);
    if (!inp_thread_table_add(slots->sampler->threads, thread)) {
        add_to_free(slots, slot);
        return NULL;
    }
    inp_timer_start(&thread->timer, plan, id);
    if (id == inp_thread_id()) {
        slot->clock = inp_thread_cpu(0);
        slots->arming_cpu += slot->clock - clock;
        slots->explained += slot->clock - clock;
    }
    return slot;
}

void inp_slot_release(inp_slots *slots, inp_slot *slot) {
    inp_thread_table_remove(slots->sampler->threads, slot->thread.id);
    add_to_free(slots, slot);
}

inp_slot *inp_slot_of(inp_slots *slots, pid_t id) {
    inp_thread *thread = inp_thread_table_find(slots->sampler->threads, id);
    return thread ? (inp_slot *)(void *)((char *)thread - offsetof(inp_slot, thread)) : NULL;
}

void inp_slot_bind(inp_slots *slots, inp_slot *slot, uintptr_t token) {
    inp_thread *thread = &slot->thread;
    slot->is_known_to_runtime = true;
    /* With no token, the handler holds nothing more. */
    if (slots->sampler->runtime->reuses_threads && thread->id == inp_thread_id() &&
        (thread->token ^ token) > 1 && atomic_exchange(&thread->token, 0)) {
        inp_sampler_drop_deferred(slots->sampler, thread);
        thread->serial = ++slots->last_serial;
        thread->name_version += 2;
        thread->has_been_seen = false;
    }
    thread->token = token;
}

void inp_slot_set_name(inp_slot *slot, inprof_text name) {
    char text[INP_THREAD_NAME_SIZE];
    size_t size = inp_text_repair(name, text, sizeof text - 1, NULL);
    text[size] = '\0';
    slot->thread.name_version++;
    for (size_t i = 0; i <= size; i++)
        slot->thread.name[i] = text[i];
    slot->thread.name_version++;
}

void inp_slot_set_stack(inp_slot *slot, inprof_range stack) {
    slot->thread.stack_start = stack.start;
    slot->thread.stack_end = stack.end;
}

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
    slot->shortfall += unweighed;
    slot->spent += clock - slot->clock;
    slot->was_silent = newly_weighed == 0;
    slot->clock = clock;
    return true;
}

static uint64_t take_unweighed(inp_slot *slot) {
    uint64_t cpu = (uint64_t)slot->unweighed;
    slot->shortfall -= slot->unweighed;
    slot->unweighed = 0;
    slot->thread.timer.start_afresh = true;
    return cpu;
}

uint64_t inp_slot_take_unsampled(inp_slots *slots, inp_slot *slot, bool is_last_look) {
    const inp_timer_plan *plan = &slots->sampler->plan;
    pid_t id = slot->thread.id;
    int64_t period = (int64_t)inp_timer_tick_period(plan);
    bool is_self = id == inp_thread_id();
    if (slot->unweighed <= 0 || slot->thread.is_busy) return 0; /* A sample can take long. */

    /* Silence alone proves nothing: a long system call gets its signal, and its stack, when it
     * ends. Nor does the mask of another thread that gets signals, for it may be in the handler. */
    bool unsampled = !slot->has_timer ||
                     (slot->was_silent && is_last_look && slot->unweighed > 8 * period) ||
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
 * new thread tends to get its core just after a tick, and to be gone by the next. A shortfall of
 * three standard deviations is taken to show that. Perf needs ticks too, for time in the kernel. */
uint64_t inp_slot_take_shortfall(inp_slots *slots, const inp_slot *slot) {
    const inp_timer_plan *plan = &slots->sampler->plan;
    uint64_t period = inp_timer_tick_period(plan);
    slots->shortfall += slot->shortfall;
    slots->variance += (double)period * (double)(slot->spent < period ? slot->spent : period);
    if (slots->shortfall < (int64_t)period) return 0;
    double shortfall = (double)slots->shortfall;
    slots->misses_ticks |= shortfall * shortfall > 9 * slots->variance;
    if (!slots->misses_ticks) return 0;
    uint64_t cpu = (uint64_t)slots->shortfall / period * period;
    slots->shortfall -= (int64_t)cpu;
    return cpu;
}

void inp_slots_free(inp_slots *slots) {
    for (inp_slot *slot = slots->all, *next; slot; slot = next) {
        next = slot->next;
        inp_unmap(slot->thread.copies, copies_size(slots));
        inp_unmap(slot, slot_size(slots));
    }
    slots->all = slots->free = NULL;
    inp_spans_follow(NULL);
}
