#include "capture/thread_table.h"

/* Ids are handed out in sequence and range up to millions. Folding them into a few pages' worth of
 * slots keeps the table's memory untouched, unless there really are that many threads. */
static size_t slot_at(pid_t id, uint32_t probe) {
    enum { HOME_SLOTS = 2048 };
    return ((size_t)id + probe / (INP_MAX_THREADS / HOME_SLOTS)) % HOME_SLOTS +
           (size_t)(probe % (INP_MAX_THREADS / HOME_SLOTS)) * HOME_SLOTS;
}

static int slot_of(inp_thread_table *table, pid_t id) {
    uint32_t longest = table->longest_probe;
    for (uint32_t probe = 0; probe <= longest; probe++)
        if (table->slots[slot_at(id, probe)].id == id) return (int)slot_at(id, probe);
    return -1;
}

inp_thread *inp_thread_table_find(inp_thread_table *table, pid_t id) {
    int slot = slot_of(table, id);
    return slot < 0 ? NULL : table->slots[slot].thread;
}

bool inp_thread_table_add(inp_thread_table *table, inp_thread *thread) {
    for (uint32_t probe = 0; probe < INP_MAX_THREADS; probe++) {
        size_t slot = slot_at(thread->id, probe);
        if (table->slots[slot].id != 0) continue;
        if (probe > table->longest_probe) table->longest_probe = probe;
        table->slots[slot].thread = thread;
        table->slots[slot].id = thread->id;
        return true;
    }
    return false;
}

void inp_thread_table_remove(inp_thread_table *table, pid_t id) {
    int slot = slot_of(table, id);
    if (slot >= 0) table->slots[slot].id = 0;
}

size_t inp_thread_copy_name(const inp_thread *thread, char out[INP_THREAD_NAME_SIZE]) {
    size_t size = 0;
    while (size < INP_THREAD_NAME_SIZE && (out[size] = thread->name[size]) != '\0')
        size++;
    return size;
}
