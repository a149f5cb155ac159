#include "threads/scan.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "os/mapping.h"
#include "os/parkable_thread.h"
#include "os/thread.h"
#include "threads/cpu_accounting.h"
#include "threads/entries.h"
#include "threads/gaps.h"

/* Less CPU time than this is the cost of starting threads and the like, and is left to add up. */
#define LEAST_UNEXPLAINED (5 * INP_MILLISECOND)

/* This is the same limit for a scan at the edge of a block. */
#define LEAST_UNEXPLAINED_AT_EDGE (250 * INP_MICROSECOND)

/* The caller has the lock. */
static bool is_exiting(const inp_threads *threads, pid_t id) {
    for (size_t i = 0; i < INP_COUNT(threads->exiting, pid_t); i++)
        if (INP_ITEMS(threads->exiting, pid_t)[i] == id) return true;
    return false;
}

/* With `is_new`, the thread is younger than the sampling, so all its time so far is a gap. */
static void arm_thread(inp_threads *threads, pid_t id, bool is_new) {
    inp_slots *slots = &threads->slots;
    char name[INP_THREAD_NAME_SIZE];
    inp_thread_system_name(id, name, sizeof name);
    pthread_mutex_lock(&inp_registry_lock);
    bool is_wanted = inp_armed_threads == threads && !is_exiting(threads, id);
    inp_entry *entry = is_wanted ? inp_entry_find_or_add(id) : NULL;
    if (entry && !entry->slot) {
        inp_entry_arm(entry, name);
        if (entry->slot && is_new && entry->slot->clock >= INP_MILLISECOND) {
            slots->explained += entry->slot->clock;
            inp_thread_gaps_add(&threads->gaps, slots->sampler, entry->slot, entry->slot->clock);
        }
    }
    pthread_mutex_unlock(&inp_registry_lock);
}

static void arm_threads(inp_threads *threads, bool are_new) {
    inp_buffer ids = {0};
    inp_thread_list(&ids);
    for (size_t i = 0; i < INP_COUNT(ids, pid_t); i++) {
        pid_t id = INP_ITEMS(ids, pid_t)[i];
        if (!inp_thread_table_find(threads->slots.sampler->threads, id) &&
            !inp_own_threads_include(id))
            arm_thread(threads, id, are_new);
    }
    inp_buffer_free(&ids);
}

/* Nothing tells of the exit of a thread that never announced itself. If it has a slot, its clock
 * does. The caller has the lock. */
static void remove_dead_without_slots(void) {
    for (inp_entry *entry = inp_entries(); entry; entry = entry->next)
        if (entry->id && !entry->slot && !inp_thread_exists(entry->id)) inp_entry_remove(entry);
}

void inp_threads_arm_existing(inp_threads *threads) {
    arm_threads(threads, false);
    pthread_mutex_lock(&inp_registry_lock);
    remove_dead_without_slots();
    pthread_mutex_unlock(&inp_registry_lock);
}

/* Reading the mappings takes too long for the lock, so the slot may go to another thread meanwhile.
 * A stack that cannot be found is noted as an empty one, so that it is looked for only once. */
static void find_stack(inp_slot *slot, uint32_t serial, uintptr_t handle) {
    inprof_range stack = inp_mapping_of_stack(handle);
    pthread_mutex_lock(&inp_registry_lock);
    if (slot->thread.serial == serial && slot->thread.stack_end == 0)
        inp_slot_set_stack(slot, stack.end ? stack : (inprof_range){1, 1});
    pthread_mutex_unlock(&inp_registry_lock);
}

/* A new thread has its creator's name until it takes its own, which is among its first acts. */
static bool may_have_new_name(const inp_slot *slot) {
    return slot->owner && !slot->is_known_to_runtime && slot->named_at < INP_MILLISECOND &&
           slot->clock > slot->named_at;
}

/* The slot may go to another thread while the name is read. */
static void renew_name(inp_slot *slot, uint32_t serial, pid_t id) {
    char name[INP_THREAD_NAME_SIZE], old[INP_THREAD_NAME_SIZE] = "";
    inp_thread_system_name(id, name, sizeof name);
    pthread_mutex_lock(&inp_registry_lock);
    if (slot->thread.serial == serial && may_have_new_name(slot)) {
        inp_thread_copy_name(&slot->thread, old);
        if (*name && strcmp(name, old) != 0) inp_slot_set_name(slot, inp_text_of(name));
        slot->named_at = slot->clock;
    }
    pthread_mutex_unlock(&inp_registry_lock);
}

/* The caller has the lock. The slots of a session that has been disarmed belong to no entry. */
static void release_dead(inp_slots *slots, inp_slot *slot) {
    inp_entry *entry = inp_entry_find(slot->owner);
    if (entry && entry->slot == slot)
        inp_entry_remove(entry);
    else
        inp_slot_release(slots, slot);
}

static void scan_slot(inp_threads *threads, inp_slot *slot, inp_scan_kind kind) {
    inp_slots *slots = &threads->slots;
    pthread_mutex_lock(&inp_registry_lock);
    if (slot->owner && !inp_slot_read_clock(slots, slot)) release_dead(slots, slot);
    uint64_t cpu = slot->owner ? inp_slot_take_unsampled(slots, slot, kind == INP_SCAN_LAST) : 0;
    if (slot->owner && kind == INP_SCAN_AT_EDGE) cpu += inp_slot_take_masked(slots, slot);
    if (cpu) inp_thread_gaps_add(&threads->gaps, slots->sampler, slot, cpu);
    const inp_thread *thread = &slot->thread;
    bool wants_stack = slot->owner && thread->handle != 0 && thread->stack_end == 0;
    uintptr_t handle = thread->id == getpid() ? INP_MAIN_STACK : thread->handle;
    uint32_t serial = thread->serial;
    pid_t id_to_name = may_have_new_name(slot) ? thread->id : 0;
    pthread_mutex_unlock(&inp_registry_lock);
    if (id_to_name) renew_name(slot, serial, id_to_name);
    if (wants_stack) find_stack(slot, serial, handle);
}

/* The kernel lists a thread for some microseconds after it has left its slot, unless it is held up,
 * so only the last few to exit are worth asking after. The caller has the lock. */
static void forget_exited(inp_threads *threads) {
    enum { WORTH_ASKING = 64 };
    pid_t *ids = INP_ITEMS(threads->exiting, pid_t);
    size_t count = INP_COUNT(threads->exiting, pid_t), kept = 0;
    for (size_t i = count > WORTH_ASKING ? count - WORTH_ASKING : 0; i < count; i++)
        if (inp_thread_exists(ids[i])) ids[kept++] = ids[i];
    inp_buffer_clear(&threads->exiting);
    threads->exiting.size = kept * sizeof *ids;
}

void inp_threads_scan(inp_threads *threads, inp_scan_kind kind) {
    /* This is read first, so that the threads' clocks can explain too much but never too little. */
    uint64_t process_cpu = inp_process_cpu() - threads->cpu_at_start;
    inp_slots *slots = &threads->slots;
    arm_threads(threads, true);
    for (inp_slot *slot = slots->all; slot; slot = slot->next)
        scan_slot(threads, slot, kind);

    pthread_mutex_lock(&inp_registry_lock);
    remove_dead_without_slots();
    forget_exited(threads);
    /* The rest is the time of native threads which came and went between two scans. */
    int64_t unexplained = (int64_t)(process_cpu - slots->explained - inp_own_threads_cpu());
    uint64_t least = kind == INP_SCAN_AT_EDGE ? LEAST_UNEXPLAINED_AT_EDGE : LEAST_UNEXPLAINED;
    if (unexplained > (int64_t)least) {
        inp_thread_gaps_add_unexplained(&threads->gaps, slots->sampler, (uint64_t)unexplained);
        slots->explained += (uint64_t)unexplained;
    }
    bool has_gaps = threads->gaps.size > 0;
    pthread_mutex_unlock(&inp_registry_lock);
    /* Gaps that wait here would die with the process. */
    if (kind == INP_SCAN_AT_EDGE && has_gaps && slots->sampler->pace > INP_PACE_QUICK)
        inp_sampler_request(slots->sampler, INP_REQUEST_PASS);
}

inp_buffer inp_threads_take_gaps(inp_threads *threads) {
    pthread_mutex_lock(&inp_registry_lock);
    inp_buffer gaps = threads->gaps;
    threads->gaps = (inp_buffer){0};
    pthread_mutex_unlock(&inp_registry_lock);
    return gaps;
}
