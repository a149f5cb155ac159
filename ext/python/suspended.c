#include "suspended.h"

static size_t home_of(const inp_suspended *table, const PyObject *coroutine) {
    return ((uintptr_t)coroutine * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (table->capacity - 1);
}

/* Its own, or the empty one where it belongs. */
static inp_suspension *slot_of(const inp_suspended *table, const PyObject *coroutine) {
    size_t at = home_of(table, coroutine);
    while (table->slots[at].coroutine && table->slots[at].coroutine != coroutine)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

static bool grow(inp_suspended *table) {
    inp_suspended larger = {.capacity = table->capacity ? 2 * table->capacity : 64};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots) return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].coroutine)
            *slot_of(&larger, table->slots[i].coroutine) = table->slots[i];
    free(table->slots);
    table->slots = larger.slots;
    table->capacity = larger.capacity;
    return true;
}

bool inp_suspended_add(inp_suspended *table, inp_suspension entry) {
    if (2 * table->count >= table->capacity && !grow(table)) return false;
    inp_suspension *slot = slot_of(table, entry.coroutine);
    if (slot->coroutine) return false;
    *slot = entry;
    table->count++;
    return true;
}

bool inp_suspended_take(inp_suspended *table, const PyObject *coroutine, inp_suspension *entry) {
    inp_suspension *slot = table->count ? slot_of(table, coroutine) : NULL;
    if (!slot || !slot->coroutine) return false;
    *entry = *slot;
    table->count--;
    /* Those that were pushed past it move back. */
    size_t mask = table->capacity - 1, hole = (size_t)(slot - table->slots);
    for (size_t at = (hole + 1) & mask; table->slots[at].coroutine; at = (at + 1) & mask) {
        if (((at - home_of(table, table->slots[at].coroutine)) & mask) < ((at - hole) & mask))
            continue;
        table->slots[hole] = table->slots[at];
        hole = at;
    }
    table->slots[hole] = (inp_suspension){0};
    return true;
}

void inp_suspended_clear(inp_suspended *table) {
    for (size_t i = 0; i < table->capacity; i++)
        inprof_tags_release(table->slots[i].tags);
    free(table->slots);
    table->slots = NULL;
    table->capacity = table->count = 0;
}
