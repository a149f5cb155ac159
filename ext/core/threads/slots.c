#include "threads/slots.h"

#include "base/text.h"
#include "capture/capture.h"
#include "os/mapping.h"
#include "os/thread.h"
#include "tags/spans.h"
#include "timers/timer.h"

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
    slot->owner = 0;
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
    thread->carried = thread->carried_signals = 0;
    thread->handle = 0;
    thread->queued = 0;
    thread->has_been_seen = false;
    inp_slot_set_name(slot, inp_text_of(name));
    inp_slot_set_stack(slot, stack);
    slot->owner = id;
    slot->is_known_to_runtime = false;
    slot->clock = clock;
    slot->named_at = 0; /* The thread may have run since `name` was read. */
    slot->weighed = slot->weighed_at_first = thread->weighed;
    slot->unweighed = slot->deficit = 0;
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

void inp_slot_bind(inp_slots *slots, inp_slot *slot, uintptr_t token) {
    inp_thread *thread = &slot->thread;
    slot->is_known_to_runtime = true;
    /* With no token, the handler defers no more samples. */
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

void inp_slots_free(inp_slots *slots) {
    for (inp_slot *slot = slots->all, *next; slot; slot = next) {
        next = slot->next;
        inp_unmap(slot->thread.copies, copies_size(slots));
        inp_unmap(slot, slot_size(slots));
    }
    slots->all = slots->free = NULL;
    inp_spans_follow(NULL);
}
