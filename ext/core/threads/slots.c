#include "threads/slots.h"

#include "base/text.h"
#include "capture/capture.h"
#include "os/mapping.h"
#include "os/thread.h"
#include "tags/spans.h"
#include "timers/timer.h"

/* Less CPU time than this is not worth asking for a thread's signal mask. */
#define LEAST_MASKED ((int64_t)(250 * INP_MICROSECOND))

/* One mapping holds the seat, its scratch space, its frames, its ring and the runtime's memory, in
 * the order in which they come into use. An idle thread touches the first page alone. */
static size_t ring_offset(const inp_seats *seats) {
    return sizeof(inp_seat) + INP_SCRATCH_SIZE +
           (seats->sampler->max_depth + 1 + INP_EXTRA_FRAMES) * sizeof(inp_frame);
}

static size_t seat_size(const inp_seats *seats) {
    return ring_offset(seats) + seats->ring_capacity + seats->sampler->runtime->thread_memory;
}

static size_t copies_size(const inp_seats *seats) {
    return sizeof(inp_copy_ring) + seats->sampler->copy_capacity;
}

static bool add_copy_ring(inp_seats *seats, inp_seat *seat) {
    inp_copy_ring *ring = seat->thread.copies = inp_map(-1, copies_size(seats));
    if (!ring) return false;
    ring->capacity = seats->sampler->copy_capacity;
    ring->number = seats->all ? seats->all->thread.copies->number + 1 : 1;
    return true;
}

static inp_seat *new_seat(inp_seats *seats) {
    inp_seat *seat = inp_map(-1, seat_size(seats));
    if (!seat) return NULL;
    if (seats->sampler->copy_capacity && !add_copy_ring(seats, seat)) {
        inp_unmap(seat, seat_size(seats));
        return NULL;
    }
    seat->thread.scratch = (char *)(seat + 1);
    seat->thread.frames = (inp_frame *)(void *)(seat->thread.scratch + INP_SCRATCH_SIZE);
    seat->thread.own_ring = (inp_ring){&seat->own_ring_state,
                                       {(char *)seat + ring_offset(seats), seats->ring_capacity},
                                       .rewinds = true};
    seat->thread.runtime_memory = seat->thread.own_ring.circle.bytes + seats->ring_capacity;
    seat->next = seats->all;
    seats->all = seat;
    return seat;
}

static void add_to_free(inp_seats *seats, inp_seat *seat) {
    inp_timer_destroy(&seat->thread.timer);
    inp_sampler_drop_held(seats->sampler, &seat->thread);
    seat->thread.token = 0;
    seat->occupant = 0;
    seat->next_free = seats->free;
    seats->free = seat;
}

inp_seat *inp_seat_take(inp_seats *seats, pid_t id, const char *name, inprof_range stack) {
    uint64_t clock = inp_thread_cpu(id);
    if (clock == 0 && !inp_thread_exists(id)) return NULL;
    inp_seat *seat = seats->free ? seats->free : new_seat(seats);
    if (!seat) return NULL;
    seats->free = seats->free ? seat->next_free : NULL;

    inp_thread *thread = &seat->thread;
    thread->id = id;
    thread->serial = ++seats->last_serial;
    thread->carried = 0;
    thread->handle = 0;
    thread->queued = 0;
    thread->has_been_seen = false;
    inp_seat_set_name(seat, inp_text_of(name));
    inp_seat_set_stack(seat, stack);
    seat->occupant = id;
    seat->is_known_to_runtime = false;
    seat->clock = clock;
    seat->named_at = 0; /* it may have run since `name` was read */
    seat->weighed = seat->weighed_at_first = thread->weighed;
    seat->unweighed = seat->shortfall = 0;
    seat->spent = 0;

    const inp_timer_plan *plan = &seats->sampler->plan;
    inp_spans_follow(plan);
    seat->has_timer = inp_timer_create(&thread->timer, plan, id);
    if (!inp_thread_table_add(seats->sampler->threads, thread)) {
        add_to_free(seats, seat);
        return NULL;
    }
    inp_timer_start(&thread->timer, plan, id);
    if (id == inp_thread_id()) {
        seat->clock = inp_thread_cpu(0);
        seats->arming_cpu += seat->clock - clock;
        seats->explained += seat->clock - clock;
    }
    return seat;
}

void inp_seat_vacate(inp_seats *seats, inp_seat *seat) {
    inp_thread_table_remove(seats->sampler->threads, seat->thread.id);
    add_to_free(seats, seat);
}

inp_seat *inp_seat_of(inp_seats *seats, pid_t id) {
    inp_thread *thread = inp_thread_table_find(seats->sampler->threads, id);
    return thread ? (inp_seat *)(void *)((char *)thread - offsetof(inp_seat, thread)) : NULL;
}

void inp_seat_bind(inp_seats *seats, inp_seat *seat, uintptr_t token) {
    inp_thread *thread = &seat->thread;
    seat->is_known_to_runtime = true;
    /* With no token, the handler holds nothing more. */
    if (seats->sampler->runtime->reuses_threads && thread->id == inp_thread_id() &&
        (thread->token ^ token) > 1 && atomic_exchange(&thread->token, 0)) {
        inp_sampler_drop_held(seats->sampler, thread);
        thread->serial = ++seats->last_serial;
        thread->name_version += 2;
        thread->has_been_seen = false;
    }
    thread->token = token;
}

void inp_seat_set_name(inp_seat *seat, inprof_text name) {
    char text[INP_THREAD_NAME_SIZE];
    size_t size = inp_text_repair(name, text, sizeof text - 1, NULL);
    text[size] = '\0';
    seat->thread.name_version++;
    for (size_t i = 0; i <= size; i++)
        seat->thread.name[i] = text[i];
    seat->thread.name_version++;
}

void inp_seat_set_stack(inp_seat *seat, inprof_range stack) {
    seat->thread.stack_start = stack.start;
    seat->thread.stack_end = stack.end;
}

bool inp_seat_read_clock(inp_seats *seats, inp_seat *seat) {
    uint64_t clock = inp_thread_cpu(seat->thread.id), weighed = seat->thread.weighed;
    uint64_t newly_weighed = weighed - seat->weighed;
    seat->weighed = weighed;
    /* A clock that has gone back belongs to a new thread with the same id. */
    if (clock < seat->clock || (clock == 0 && !inp_thread_exists(seat->thread.id))) {
        seats->explained += newly_weighed;
        return false;
    }
    seats->explained += clock - seat->clock;
    int64_t unweighed = (int64_t)(clock - seat->clock - newly_weighed);
    seat->unweighed = newly_weighed ? unweighed : seat->unweighed + unweighed;
    seat->shortfall += unweighed;
    seat->spent += clock - seat->clock;
    seat->was_silent = newly_weighed == 0;
    seat->clock = clock;
    return true;
}

static uint64_t take_unweighed(inp_seat *seat) {
    uint64_t cpu = (uint64_t)seat->unweighed;
    seat->shortfall -= seat->unweighed;
    seat->unweighed = 0;
    seat->thread.timer.start_afresh = true;
    return cpu;
}

uint64_t inp_seat_take_unsampled(inp_seats *seats, inp_seat *seat, bool is_last_look) {
    const inp_timer_plan *plan = &seats->sampler->plan;
    pid_t id = seat->thread.id;
    int64_t period = (int64_t)inp_timer_tick_period(plan);
    bool is_self = id == inp_thread_id();
    if (seat->unweighed <= 0 || seat->thread.is_busy) return 0; /* A sample can take long. */

    /* Silence alone proves nothing: a long system call gets its signal, and its stack, when it
     * ends. Nor does the mask of another thread that gets signals, for it may be in the handler. */
    bool unsampled = !seat->has_timer ||
                     (seat->was_silent && is_last_look && seat->unweighed > 8 * period) ||
                     ((is_self || (seat->was_silent && seat->unweighed > 2 * period)) &&
                      inp_thread_blocks(id, plan->signal));
    return unsampled ? take_unweighed(seat) : 0;
}

uint64_t inp_seat_take_masked(const inp_seats *seats, inp_seat *seat) {
    bool may_be_masked =
        !seat->is_known_to_runtime && seat->unweighed > LEAST_MASKED &&
        (seat->weighed == seat->weighed_at_first || seat->thread.timer.start_afresh);
    return may_be_masked && inp_thread_blocks(seat->thread.id, seats->sampler->plan.signal)
               ? take_unweighed(seat)
               : 0;
}

/* The few short threads that meet a tick make up for the many that do not. But on a busy machine a
 * new thread tends to get its core just after a tick, and to be gone by the next. A shortfall of
 * three standard deviations is taken to show that. Perf needs ticks too, for time in the kernel. */
uint64_t inp_seat_take_shortfall(inp_seats *seats, const inp_seat *seat) {
    const inp_timer_plan *plan = &seats->sampler->plan;
    uint64_t period = inp_timer_tick_period(plan);
    seats->shortfall += seat->shortfall;
    seats->variance += (double)period * (double)(seat->spent < period ? seat->spent : period);
    if (seats->shortfall < (int64_t)period) return 0;
    double shortfall = (double)seats->shortfall;
    seats->misses_ticks |= shortfall * shortfall > 9 * seats->variance;
    if (!seats->misses_ticks) return 0;
    uint64_t cpu = (uint64_t)seats->shortfall / period * period;
    seats->shortfall -= (int64_t)cpu;
    return cpu;
}

void inp_seats_free(inp_seats *seats) {
    for (inp_seat *seat = seats->all, *next; seat; seat = next) {
        next = seat->next;
        inp_unmap(seat->thread.copies, copies_size(seats));
        inp_unmap(seat, seat_size(seats));
    }
    seats->all = seats->free = NULL;
    inp_spans_follow(NULL);
}
