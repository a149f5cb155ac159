#include "threads/entries.h"

#include <stdlib.h>

#include "os/capture/system.h"

enum { BUCKETS = 512 };

pthread_mutex_t inp_registry_lock = PTHREAD_MUTEX_INITIALIZER;
inp_threads *_Atomic inp_armed_threads;
_Atomic int inp_registry_openers;

static inp_entry *_Atomic all;
static inp_entry *buckets[BUCKETS];
static inp_entry *free_entries;

inp_entry *inp_entries(void) {
    return all;
}

/* Returns the link to the thread's entry, or the NULL link at the end of its bucket. */
static inp_entry **link_to(pid_t id) {
    inp_entry **link = &buckets[(uint32_t)id % BUCKETS];
    while (*link && (*link)->id != id)
        link = &(*link)->next_in_chain;
    return link;
}

inp_entry *inp_entry_find(pid_t id) {
    return *link_to(id);
}

static void link_entry(inp_entry *entry, pid_t id) {
    entry->next_in_chain = NULL;
    *link_to(id) = entry;
    entry->id = id;
}

inp_entry *inp_entry_find_or_add(pid_t id) {
    inp_entry *entry = inp_entry_find(id);
    if (entry) return entry;
    if (free_entries) {
        entry = free_entries;
        free_entries = entry->next_in_chain;
    } else if ((entry = calloc(1, sizeof *entry))) {
        entry->next = all;
        all = entry;
    }
    if (entry) link_entry(entry, id);
    return entry;
}

static void forget_runtime_facts(inp_entry *entry) {
    entry->is_announced = false;
    entry->is_known_to_runtime = false;
    entry->name[0] = '\0';
    entry->token = 0;
}

static void add_to_free(inp_entry *entry) {
    forget_runtime_facts(entry);
    entry->id = 0;
    entry->stack = (inprof_range){0};
    entry->slot = NULL;
    entry->next_in_chain = free_entries;
    free_entries = entry;
}

void inp_entry_remove(inp_entry *entry) {
    if (entry->slot) inp_slot_release(&inp_armed_threads->slots, entry->slot);
    *link_to(entry->id) = entry->next_in_chain;
    add_to_free(entry);
}

void inp_entry_arm(inp_entry *entry, const char *system_name) {
    inp_slots *slots = &inp_armed_threads->slots;
    const char *name = *entry->name ? entry->name : system_name;
    entry->slot = inp_slot_take(slots, entry->id, name, entry->stack);
    if (entry->slot && entry->is_known_to_runtime) inp_slot_bind(slots, entry->slot, entry->token);
}

void inp_entries_clear_if_closed(void) {
    if (inp_entries_are_kept()) return;
    for (inp_entry *entry = all; entry; entry = entry->next)
        forget_runtime_facts(entry);
}

/* Only the list of all entries is sure to be whole, so the chains are built anew from it. */
inp_entry *inp_entries_forget_in_child(pid_t forking_thread) {
    pthread_mutex_init(&inp_registry_lock, NULL);
    inp_armed_threads = NULL;
    inp_registry_openers = 0;
    if (!all) return NULL;
    memset(buckets, 0, sizeof buckets);
    free_entries = NULL;
    inp_entry *kept = NULL;
    for (inp_entry *entry = all; entry; entry = entry->next) {
        if (forking_thread && entry->id == forking_thread)
            kept = entry;
        else
            add_to_free(entry);
    }
    if (!kept) return NULL;
    kept->slot = NULL;
    kept->is_announced = false;
    link_entry(kept, inp_thread_id());
    return kept;
}
