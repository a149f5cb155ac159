#include "threads/registry.h"

#include <errno.h>

#include "base/error.h"
#include "capture/fault_guard.h"
#include "os/mapping.h"
#include "os/parkable_thread.h"
#include "os/thread.h"
#include "threads/announce.h"
#include "threads/entries.h"
#include "threads/gaps.h"
#include "threads/process_tags.h"
#include "threads/scan.h"
#include "timers/timer.h"

bool inp_registry_open(void) {
    if (!inp_announce_prepare()) return false;
    inp_registry_openers++;
    return true;
}

void inp_registry_close(void) {
    pthread_mutex_lock(&inp_registry_lock);
    if (inp_registry_openers > 0) inp_registry_openers--;
    inp_entries_clear_if_closed();
    pthread_mutex_unlock(&inp_registry_lock);
}

bool inp_registry_is_open(void) {
    return inp_entries_are_kept();
}

/* The caller has the lock. Each thread's next announcement then checks its signal mask again. */
static void set_armed(inp_threads *threads) {
    for (inp_entry *entry = inp_entries(); entry; entry = entry->next) {
        entry->slot = NULL;
        entry->is_announced = false;
    }
    inp_armed_threads = threads;
    inp_active_sampler = threads ? threads->slots.sampler : NULL;
}

bool inp_threads_arm(inp_threads *threads, inp_sampler *sampler, size_t ring_capacity,
                     bool is_forked_child, inprof_error *error) {
    *threads = (inp_threads){.slots = {.sampler = sampler, .ring_capacity = ring_capacity},
                             .is_scanning_at_edge = true};
    sampler->threads = inp_announce_prepare() ? inp_map(-1, sizeof *sampler->threads) : NULL;
    if (!sampler->threads) return inp_fail_memory(error);

    pthread_mutex_lock(&inp_registry_lock);
    set_armed(threads);
    pthread_mutex_unlock(&inp_registry_lock);
    if (!inp_own_threads_include(inp_thread_id()) && !inp_announce_self())
        return inp_fail_errno(error, "cannot create a CPU timer (raise `ulimit -i`)");
    if (!is_forked_child) inp_threads_arm_existing(threads);
    inp_timer_run_shared(&sampler->plan, true);

    pthread_mutex_lock(&inp_registry_lock);
    threads->cpu_at_start = inp_process_cpu() - threads->slots.explained - inp_own_threads_cpu();
    pthread_mutex_unlock(&inp_registry_lock);
    threads->is_scanning_at_edge = false;
    return true;
}

static bool sampler_is_unused(void *unused) {
    (void)unused;
    return inp_sampler_users == 0;
}

static bool try_lock(void *unused) {
    (void)unused;
    return pthread_mutex_trylock(&inp_registry_lock) == 0;
}

/* The caller may hold the lock itself, if the host exits from a signal handler. */
static bool lock_within(uint64_t timeout) {
    return timeout == UINT64_MAX ? pthread_mutex_lock(&inp_registry_lock) == 0
                                 : inp_wait_until(try_lock, NULL, timeout);
}

void inp_threads_disarm(inp_threads *threads, uint64_t timeout) {
    inp_sampler *sampler = threads->slots.sampler;
    if (inp_armed_threads == threads) {
        atomic_compare_exchange_strong(&inp_active_sampler, &(inp_sampler *){sampler}, NULL);
        inp_timer_run_shared(&sampler->plan, false);
    }
    if (!lock_within(timeout)) return;
    if (inp_armed_threads == threads) set_armed(NULL);
    inp_entries_clear_if_closed();
    pthread_mutex_unlock(&inp_registry_lock);

    /* A thread that has borrowed the sampler may need the lock before it gives it back. */
    if (!inp_wait_until(sampler_is_unused, NULL, timeout) || !lock_within(timeout)) return;
    for (inp_slot *slot = threads->slots.all; slot; slot = slot->next) {
        inp_timer_destroy(&slot->thread.timer);
        inp_sampler_drop_deferred(sampler, &slot->thread);
    }
    pthread_mutex_unlock(&inp_registry_lock);
}

void inp_threads_free(inp_threads *threads) {
    inp_threads_disarm(threads, UINT64_MAX);
    inp_slots_free(&threads->slots);
    inp_buffer_free(&threads->exiting);
    inp_thread_gaps_free(&threads->gaps);
    inp_unmap(threads->slots.sampler->threads, sizeof(inp_thread_table));
}

void inp_registry_forget_in_child(pid_t forking_thread) {
    inp_active_sampler = NULL;
    inp_sampler_users = inp_threads_deferring = 0;
    inp_fault_guard_forget_in_child();
    inp_own_threads_forget_in_child();
    inp_announce_forget_in_child(inp_entries_forget_in_child(forking_thread));
    inp_last_thread_forget_in_child();
    inp_process_tags_forget_in_child();
}
