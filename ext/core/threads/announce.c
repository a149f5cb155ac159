#include "threads/announce.h"

#include <errno.h>

#include "base/text.h"
#include "capture/stack_probe.h"
#include "os/signal.h"
#include "os/thread.h"
#include "threads/cpu_accounting.h"
#include "threads/gaps.h"
#include "threads/last_thread.h"

/* A thread that has announced itself keeps its entry under this key for the rest of its life. */
static pthread_key_t own_entry;
static atomic_bool key_exists;

/* Accounts for the rest of an exiting thread's CPU time. The caller has the lock. */
static void close_account(inp_threads *threads, inp_slot *slot) {
    inp_slots *slots = &threads->slots;
    inp_slot_read_clock(slots, slot);
    uint64_t cpu = inp_slot_take_unsampled(slots, slot, true);
    cpu += inp_slot_take_deficit(slots, slot);
    if (cpu) inp_thread_gaps_add_loose(slots->sampler, inp_slot_gap_cause(slot), cpu);
    inp_buffer_append(&threads->exiting, &slot->thread.id, sizeof(pid_t));
}

static void on_thread_exit(void *unused) {
    (void)unused;
    pthread_mutex_lock(&inp_registry_lock);
    inp_entry *entry = inp_entry_find(inp_thread_id());
    if (entry && entry->slot) close_account(inp_armed_threads, entry->slot);
    if (entry) inp_entry_remove(entry);
    pthread_mutex_unlock(&inp_registry_lock);
    inp_last_thread_note_exit();
}

bool inp_announce_prepare(void) {
    if (!key_exists) key_exists = pthread_key_create(&own_entry, on_thread_exit) == 0;
    return key_exists;
}

void inp_announce_forget_in_child(inp_entry *entry) {
    if (key_exists) pthread_setspecific(own_entry, entry && entry->stack.end ? entry : NULL);
}

/* The caller has the lock. An entry with this thread's id may be left from a dead thread. */
static inp_entry *register_self(const char *system_name, inprof_range stack) {
    pid_t id = inp_thread_id();
    inp_entry *entry = inp_entry_find(id);
    if (entry && entry->slot && !inp_slot_read_clock(&inp_armed_threads->slots, entry->slot))
        inp_entry_remove(entry);
    entry = inp_entry_find_or_add(id);
    if (!entry) return NULL;
    entry->stack = stack;
    entry->is_known_to_runtime = true;
    entry->is_announced = pthread_setspecific(own_entry, entry) == 0;
    if (entry->slot) {
        inp_slot_set_stack(entry->slot, stack);
        entry->slot->is_known_to_runtime = true;
    } else if (inp_armed_threads) {
        inp_entry_arm(entry, system_name);
    }
    return entry;
}

/* Returns the signal of the thread's timer, 0 if its sampling needs none, or -1 if it has none. */
static int announce(void) {
    const inp_entry *own = pthread_getspecific(own_entry);
    inprof_range stack = own && own->stack.end ? own->stack : inp_thread_own_stack();
    char name[INP_THREAD_NAME_SIZE];
    inp_thread_system_name(inp_thread_id(), name, sizeof name);
    int signal = -1;
    pthread_mutex_lock(&inp_registry_lock);
    const inp_entry *entry = inp_entries_are_kept() ? register_self(name, stack) : NULL;
    if (entry && entry->slot && entry->slot->has_timer) {
        const inp_timer_plan *plan = &inp_armed_threads->slots.sampler->plan;
        signal = plan->kind == INP_TIMER_NONE ? 0 : plan->signal;
    }
    pthread_mutex_unlock(&inp_registry_lock);
    return signal;
}

bool inp_announce_self(void) {
    return announce() >= 0;
}

static void announce_and_unblock(void *unused) {
    (void)unused;
    int host_errno = errno;
    int signal = announce();
    if (signal > 0) inp_signal_exempt_from_blanket(signal);
    errno = host_errno;
}

void inprof_thread_announce(void) {
    if (!inp_entries_are_kept()) return;
    const inp_entry *own = pthread_getspecific(own_entry);
    if (!own || !own->is_announced) inp_call_with_stack_room(announce_and_unblock, NULL);
}

/* This is what the runtime tells of one thread. */
typedef struct description {
    pid_t id;                /* It is 0 for the calling thread. */
    const inprof_text *name; /* If it is NULL, the token is told instead. */
    uintptr_t token;
    bool is_kept; /* The thread has an entry, which has taken this. */
} description;

/* The caller has the lock. */
static void update_entry(inp_entry *entry, const description *told) {
    inp_slot *slot = entry->slot;
    entry->is_known_to_runtime = true;
    if (slot) slot->is_known_to_runtime = true;
    if (told->name) {
        size_t size = inp_text_repair(*told->name, entry->name, sizeof entry->name - 1, NULL);
        entry->name[size] = '\0';
        if (slot) inp_slot_set_name(slot, *told->name);
    } else {
        entry->token = told->token;
        if (slot) inp_slot_bind(&inp_armed_threads->slots, slot, told->token);
    }
}

static void describe(void *argument) {
    description *told = argument;
    int host_errno = errno;
    if (told->id == 0) inprof_thread_announce();
    bool exists = told->id == 0 || inp_thread_exists(told->id);
    pid_t id = told->id ? told->id : inp_thread_id();
    pthread_mutex_lock(&inp_registry_lock);
    inp_entry *entry = exists && inp_entries_are_kept() ? inp_entry_find_or_add(id) : NULL;
    if (entry) update_entry(entry, told);
    pthread_mutex_unlock(&inp_registry_lock);
    told->is_kept = entry != NULL;
    errno = host_errno;
}

void inprof_thread_name(int64_t thread_id, inprof_text name) {
    description told = {.id = (pid_t)thread_id, .name = &name};
    if (inp_entries_are_kept()) inp_call_with_stack_room(describe, &told);
}

bool inprof_thread_bind(int64_t thread_id, uintptr_t token) {
    description told = {.id = (pid_t)thread_id, .token = token};
    if (inp_entries_are_kept()) inp_call_with_stack_room(describe, &told);
    return told.is_kept;
}

void inprof_thread_tokens(void (*visit)(uintptr_t token)) {
    for (const inp_entry *entry = inp_entries(); entry; entry = entry->next) {
        uintptr_t token = entry->token;
        if (token) visit(token);
    }
}
