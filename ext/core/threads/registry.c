#include "threads/registry.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/fault_guard.h"
#include "os/mapping.h"
#include "os/parkable_thread.h"
#include "os/signal.h"
#include "os/thread.h"
#include "threads/last_thread.h"
#include "timers/timer.h"

/* Less than this is the cost of starting threads and the like, and is left to add up. */
#define LEAST_UNEXPLAINED (5 * INP_MILLISECOND)
#define LEAST_UNEXPLAINED_AT_EDGE (250 * INP_MICROSECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static inp_threads *_Atomic armed; /* NULL while nothing samples */

/* It keeps `armed` as it is for longer than `lock` may be held, and is taken before that. */
static pthread_mutex_t hold_lock = PTHREAD_MUTEX_INITIALIZER;

/* A thread that has announced itself keeps the current number under the key, whose destructor then
 * tells of its end. The number is 0 while nothing samples. */
static pthread_key_t announced_key;
static bool key_exists;
static _Atomic uintptr_t generation;
static uintptr_t last_generation;

static _Atomic pid_t overlooked;

void inp_threads_overlook(pid_t id) {
    overlooked = id;
}

static void leave_slot(void) {
    pid_t id = inp_thread_id();
    pthread_mutex_lock(&lock);
    inp_slot *slot = armed ? inp_slot_of(&armed->slots, id) : NULL;
    if (slot) {
        inp_slots *slots = &armed->slots;
        inp_slot_read_clock(slots, slot);
        uint64_t cpu = inp_slot_take_unsampled(slots, slot, true);
        cpu += inp_slot_take_shortfall(slots, slot);
        if (cpu) inp_thread_gaps_add_loose(slots->sampler, inp_slot_gap_cause(slot), cpu);
        inp_slot_release(slots, slot);
        inp_buffer_append(&armed->leaving, &id, sizeof id);
    }
    pthread_mutex_unlock(&lock);
}

static void say_goodbye(void *announced) {
    if ((uintptr_t)announced == generation) leave_slot();
    inp_last_thread_goodbye();
}

static void describe_self(inp_thread_identity *self) {
    inp_thread_system_name(inp_thread_id(), self->name, sizeof self->name);
    self->stack = inp_thread_own_stack();
}

/* Under the lock. */
static inp_slot *register_self(const inp_thread_identity *self) {
    inp_slots *slots = &armed->slots;
    pid_t id = inp_thread_id();
    inp_slot *slot = inp_slot_of(slots, id);
    if (slot && !inp_slot_read_clock(slots, slot)) {
        inp_slot_release(slots, slot);
        slot = NULL;
    }
    if (slot)
        inp_slot_set_stack(slot, self->stack);
    else
        slot = inp_slot_take(slots, id, self->name, self->stack);
    if (slot) slot->is_known_to_runtime = true;
    pthread_setspecific(announced_key, (void *)(uintptr_t)generation);
    return slot;
}

void inprof_thread_announce(void) {
    inp_roster_announce();
    uintptr_t current = generation;
    if (current == 0 || (uintptr_t)pthread_getspecific(announced_key) == current) return;
    int host_errno = errno;
    inp_thread_identity self;
    describe_self(&self);
    pthread_mutex_lock(&lock);
    const inp_timer_plan *plan = armed && register_self(&self) ? &armed->slots.sampler->plan : NULL;
    int signal = plan && plan->kind != INP_TIMER_NONE ? plan->signal : 0;
    pthread_mutex_unlock(&lock);
    if (signal) inp_signal_exempt_from_blanket(signal);
    errno = host_errno;
}

/* Holds the lock if it returns a slot. */
static inp_slot *lock_slot(int64_t thread_id) {
    if (generation == 0) return NULL;
    if (thread_id == 0) inprof_thread_announce();
    pid_t id = thread_id ? (pid_t)thread_id : inp_thread_id();
    pthread_mutex_lock(&lock);
    inp_slot *slot = armed ? inp_slot_of(&armed->slots, id) : NULL;
    if (!slot) pthread_mutex_unlock(&lock);
    return slot;
}

void inprof_thread_name(int64_t thread_id, inprof_text name) {
    inp_roster_name((pid_t)thread_id, name);
    inp_slot *slot = lock_slot(thread_id);
    if (!slot) return;
    inp_slot_set_name(slot, name);
    slot->is_known_to_runtime = true;
    pthread_mutex_unlock(&lock);
}

bool inprof_thread_bind(int64_t thread_id, uintptr_t token) {
    bool is_listed = inp_roster_bind((pid_t)thread_id, token);
    inp_slot *slot = lock_slot(thread_id);
    if (!slot) return is_listed;
    inp_slot_bind(&armed->slots, slot, token);
    pthread_mutex_unlock(&lock);
    return true;
}

void inprof_thread_tokens(void (*visit)(uintptr_t token)) {
    /* `armed` is set before the sampler is offered, and its slots outlast every loan of that. */
    const inp_threads *threads = inp_sampler_borrow() ? armed : NULL;
    for (const inp_slot *slot = threads ? threads->slots.all : NULL; slot; slot = slot->next) {
        uintptr_t token = slot->thread.token;
        if (token) visit(token);
    }
    inp_sampler_return();
    inp_roster_tokens(visit);
}

inp_buffer inp_threads_take_gaps(inp_threads *threads) {
    pthread_mutex_lock(&lock);
    inp_buffer gaps = threads->gaps;
    threads->gaps = (inp_buffer){0};
    pthread_mutex_unlock(&lock);
    return gaps;
}

/* Under the lock. */
static bool is_stranger(inp_threads *threads, pid_t id) {
    if (armed != threads || id == overlooked || inp_slot_of(&threads->slots, id)) return false;
    for (size_t i = 0; i < INP_COUNT(threads->leaving, pid_t); i++)
        if (INP_ITEMS(threads->leaving, pid_t)[i] == id) return false;
    return true;
}

/* With an `scan`, the thread is younger than the sampling, so all its time so far counts. */
static void register_if_unknown(inp_threads *threads, pid_t id, const inp_scan *scan) {
    if (inp_slot_of(&threads->slots, id)) return;
    char name[INP_THREAD_NAME_SIZE];
    inp_thread_system_name(id, name, sizeof name);
    pthread_mutex_lock(&lock);
    inp_slots *slots = &threads->slots;
    inp_slot *slot =
        is_stranger(threads, id) ? inp_slot_take(slots, id, name, (inprof_range){0}) : NULL;
    if (slot && scan && slot->clock >= INP_MILLISECOND) {
        slots->explained += slot->clock;
        inp_thread_gaps_add(&threads->gaps, slots->sampler, slot, slot->clock);
    }
    pthread_mutex_unlock(&lock);
}

static void register_unknown_threads(inp_threads *threads, const inp_scan *scan) {
    inp_buffer ids = {0};
    inp_thread_list(&ids);
    for (size_t i = 0; i < INP_COUNT(ids, pid_t); i++) {
        pid_t id = INP_ITEMS(ids, pid_t)[i];
        if (!inp_own_threads_include(id)) register_if_unknown(threads, id, scan);
    }
    inp_buffer_free(&ids);
}

/* Reading the mappings takes too long for the lock, so the slot may change hands meanwhile. */
static void find_stack(inp_slot *slot, uint32_t serial, uintptr_t handle) {
    inprof_range stack = inp_mapping_of_stack(handle);
    pthread_mutex_lock(&lock);
    if (slot->thread.serial == serial && slot->thread.stack_end == 0)
        inp_slot_set_stack(slot, stack.end ? stack : (inprof_range){1, 1});
    pthread_mutex_unlock(&lock);
}

/* As with the stack, the slot may change hands while the name is read. */
static void renew_name(inp_slot *slot, uint32_t serial, pid_t id) {
    char name[INP_THREAD_NAME_SIZE], old[INP_THREAD_NAME_SIZE] = "";
    inp_thread_system_name(id, name, sizeof name);
    pthread_mutex_lock(&lock);
    if (slot->thread.serial == serial && inp_slot_may_have_new_name(slot)) {
        inp_thread_copy_name(&slot->thread, old);
        if (*name && strcmp(name, old) != 0) inp_slot_set_name(slot, inp_text_of(name));
        slot->named_at = slot->clock;
    }
    pthread_mutex_unlock(&lock);
}

static void scan_slot(inp_threads *threads, inp_slot *slot, const inp_scan *scan) {
    inp_slots *slots = &threads->slots;
    pthread_mutex_lock(&lock);
    if (slot->occupant && !inp_slot_read_clock(slots, slot)) inp_slot_release(slots, slot);
    uint64_t cpu = slot->occupant ? inp_slot_take_unsampled(slots, slot, scan->is_last) : 0;
    if (slot->occupant && scan->is_at_edge) cpu += inp_slot_take_masked(slots, slot);
    if (cpu) inp_thread_gaps_add(&threads->gaps, slots->sampler, slot, cpu);
    const inp_thread *thread = &slot->thread;
    bool wants_stack = slot->occupant && thread->handle != 0 && thread->stack_end == 0;
    uintptr_t handle = thread->id == getpid() ? INP_MAIN_STACK : thread->handle;
    uint32_t serial = thread->serial;
    pid_t id_to_name = inp_slot_may_have_new_name(slot) ? thread->id : 0;
    pthread_mutex_unlock(&lock);
    if (id_to_name) renew_name(slot, serial, id_to_name);
    if (wants_stack) find_stack(slot, serial, handle);
}

/* Under the lock. A thread is listed for some microseconds after its goodbye, unless it is held up,
 * so only the last few to leave are worth asking after. */
static void forget_those_who_left(inp_threads *threads) {
    enum { WORTH_ASKING = 64 };
    pid_t *ids = INP_ITEMS(threads->leaving, pid_t);
    size_t count = INP_COUNT(threads->leaving, pid_t), kept = 0;
    for (size_t i = count > WORTH_ASKING ? count - WORTH_ASKING : 0; i < count; i++)
        if (inp_thread_exists(ids[i])) ids[kept++] = ids[i];
    inp_buffer_clear(&threads->leaving);
    threads->leaving.size = kept * sizeof *ids;
}

void inp_threads_scan(inp_threads *threads, const inp_scan *scan) {
    /* Read first, so that the threads' clocks can explain too much but never too little. */
    uint64_t process_cpu = inp_process_cpu() - threads->process_clock_at_start;
    inp_slots *slots = &threads->slots;
    register_unknown_threads(threads, scan);
    for (inp_slot *slot = slots->all; slot; slot = slot->next)
        scan_slot(threads, slot, scan);

    pthread_mutex_lock(&lock);
    forget_those_who_left(threads);
    /* The rest is that of native threads which came and went between two thread scans. */
    uint64_t explained = slots->explained + inp_own_threads_cpu();
    uint64_t least = scan->is_at_edge ? LEAST_UNEXPLAINED_AT_EDGE : LEAST_UNEXPLAINED;
    if (process_cpu > explained + least) {
        inp_thread_gaps_add_unexplained(&threads->gaps, slots->sampler, process_cpu - explained);
        slots->explained += process_cpu - explained;
    }
    bool has_gaps = threads->gaps.size > 0;
    pthread_mutex_unlock(&lock);
    /* Gaps that wait here would die with the process. */
    if (scan->is_at_edge && has_gaps && slots->sampler->pace > INP_PACE_QUICK)
        inp_sampler_request(slots->sampler, INP_REQUEST_PASS);
}

inp_threads *inp_threads_try_hold(void) {
    if (!armed || pthread_mutex_trylock(&hold_lock) != 0) return NULL;
    inp_threads *threads = armed;
    if (!threads) inp_threads_end_hold();
    return threads;
}

void inp_threads_end_hold(void) {
    pthread_mutex_unlock(&hold_lock);
}

static void introduce(pid_t id, const inp_thread_identity *identity, void *context) {
    inp_slots *slots = &((inp_threads *)context)->slots;
    pthread_mutex_lock(&lock);
    inp_slot *slot = inp_slot_of(slots, id);
    if (slot) inp_slot_bind(slots, slot, identity->token);
    if (slot && *identity->name) inp_slot_set_name(slot, inp_text_of(identity->name));
    if (slot && identity->stack.end) inp_slot_set_stack(slot, identity->stack);
    pthread_mutex_unlock(&lock);
}

bool inp_threads_open(inp_threads *threads, inp_sampler *sampler, size_t ring_capacity,
                      const inp_thread_identity *self, inprof_error *error) {
    *threads = (inp_threads){.slots = {.sampler = sampler, .ring_capacity = ring_capacity},
                             .next_edge = UINT64_MAX};
    key_exists = key_exists || pthread_key_create(&announced_key, say_goodbye) == 0;
    sampler->threads = key_exists ? inp_map(-1, sizeof *sampler->threads) : NULL;
    if (!sampler->threads) return inp_fail_memory(error);
    inp_thread_identity described = {0};
    if (!self || self->stack.end == 0) describe_self(&described);

    pthread_mutex_lock(&lock);
    armed = threads;
    generation = ++last_generation;
    inp_active_sampler = sampler;
    bool is_ours = inp_thread_id() == overlooked || inp_own_threads_include(inp_thread_id());
    inp_slot *own = is_ours ? NULL : register_self(self && self->stack.end ? self : &described);
    if (own && self) inp_slot_bind(&threads->slots, own, self->token);
    if (own && self && *self->name) inp_slot_set_name(own, inp_text_of(self->name));
    bool has_timer = is_ours || (own && own->has_timer);
    pthread_mutex_unlock(&lock);
    if (!has_timer) return inp_fail_errno(error, "cannot create a CPU timer (raise `ulimit -i`)");

    if (!self) register_unknown_threads(threads, NULL);
    if (!self) inp_roster_visit(introduce, threads);
    inp_timer_run_shared(&sampler->plan, true);
    pthread_mutex_lock(&lock);
    threads->process_clock_at_start =
        inp_process_cpu() - threads->slots.explained - inp_own_threads_cpu();
    pthread_mutex_unlock(&lock);
    threads->next_edge = 0;
    return true;
}

static bool no_handler_runs(void *unused) {
    (void)unused;
    return inp_handlers_running == 0;
}

void inp_threads_disarm(inp_threads *threads) {
    pthread_mutex_lock(&hold_lock);
    pthread_mutex_lock(&lock);
    if (armed == threads) {
        armed = NULL;
        generation = 0;
        inp_active_sampler = NULL;
        inp_timer_run_shared(&threads->slots.sampler->plan, false);
        inp_wait_until(no_handler_runs, NULL, UINT64_MAX);
        for (inp_slot *slot = threads->slots.all; slot; slot = slot->next) {
            inp_timer_destroy(&slot->thread.timer);
            inp_sampler_drop_deferred(threads->slots.sampler, &slot->thread);
        }
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&hold_lock);
}

void inp_threads_close(inp_threads *threads) {
    inp_threads_disarm(threads);
    inp_slots_free(&threads->slots);
    inp_buffer_free(&threads->leaving);
    inp_thread_gaps_free(&threads->gaps);
    inp_unmap(threads->slots.sampler->threads, sizeof(inp_thread_table));
}

void inp_threads_identify_self(inp_thread_identity *identity) {
    *identity = (inp_thread_identity){0};
    inp_sampler *sampler = inp_sampler_borrow(); /* no lock, which could hold the fork up */
    const inp_thread *self =
        sampler ? inp_thread_table_find(sampler->threads, inp_thread_id()) : NULL;
    if (self) {
        inp_thread_copy_name(self, identity->name);
        identity->stack.end = self->stack_end;
        identity->stack.start = self->stack_start;
        identity->token = self->token;
    }
    inp_sampler_return();
}

void inp_threads_forget_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_mutex_init(&hold_lock, NULL);
    inp_last_thread_forget_in_child();
    inp_fault_guard_forget_in_child();
    inp_own_threads_forget_in_child();
    overlooked = 0;
    armed = NULL;
    generation = 0;
    inp_active_sampler = NULL;
    inp_handlers_running = inp_threads_deferring = 0;
}
