#include "base/table.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"

/* Keys such as tags come from requests, whose sender must not know which of them collide. No
 * output depends on this, since indexes follow the order in which keys are first seen. */
static _Atomic uint64_t seed;

static void choose_seed(void) {
    atomic_compare_exchange_strong(&seed, &(uint64_t){0}, inp_random() | 1);
}

/* With the low half of the product alone, some keys would collide under every seed. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static size_t hash_of(inprof_text key) {
    uint64_t hash = seed + key.size, word;
    size_t at = 0;
    for (; at + sizeof word <= key.size; at += sizeof word) {
        memcpy(&word, key.data + at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; at < key.size; at++)
        word = word << 8 | (unsigned char)key.data[at];
    return (size_t)mix(mix(hash, word), 0);
}

inprof_text inp_table_key(const inp_table *table, uint32_t index) {
    if (table->key_size)
        return (inprof_text){table->keys.data + index * table->key_size, table->key_size};
    const size_t *ends = INP_ITEMS(table->ends, size_t);
    size_t start = index ? ends[index - 1] : 0;
    return (inprof_text){table->keys.data + start, ends[index] - start};
}

/* Returns the slot that holds `key`, or the empty one where it belongs. */
static uint32_t *slot_for(const inp_table *table, inprof_text key) {
    size_t mask = table->slot_count - 1;
    for (size_t at = hash_of(key) & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &table->slots[at];
        if (*slot == 0 || inp_text_equal(inp_table_key(table, *slot - 1), key)) return slot;
    }
}

static bool grow(inp_table *table) {
    if (!seed) choose_seed();
    size_t slot_count = table->slot_count ? table->slot_count * 2 : 64;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots) return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t index = 0; index < table->count; index++)
        *slot_for(table, inp_table_key(table, index)) = index + 1;
    return true;
}

uint32_t inp_table_find(const inp_table *table, const void *key, size_t size) {
    return table->slots ? *slot_for(table, (inprof_text){key, size}) - 1 : INP_NO_INDEX;
}

uint32_t inp_table_intern(inp_table *table, const void *key, size_t size, bool *added) {
    if (added) *added = false;
    if (table->count >= table->slot_count / 2 && !grow(table)) return INP_NO_INDEX;
    uint32_t *slot = slot_for(table, (inprof_text){key, size});
    if (*slot) return *slot - 1;
    if (table->count == INP_NO_INDEX - 1 || !inp_buffer_append(&table->keys, key, size))
        return INP_NO_INDEX;
    if (!table->key_size && !inp_buffer_append(&table->ends, &table->keys.size, sizeof(size_t)))
        return INP_NO_INDEX;
    if (added) *added = true;
    *slot = ++table->count;
    return *slot - 1;
}

bool inp_table_copy(inp_table *table, const inp_table *original) {
    inp_table_free(table);
    if (!original->slots) return true;
    size_t size = original->slot_count * sizeof *table->slots;
    table->slots = malloc(size);
    if (!table->slots ||
        !inp_buffer_append(&table->keys, original->keys.data, original->keys.size) ||
        !inp_buffer_append(&table->ends, original->ends.data, original->ends.size))
        return false;
    memcpy(table->slots, original->slots, size);
    table->slot_count = original->slot_count;
    table->count = original->count;
    return true;
}

size_t inp_table_bytes(const inp_table *table) {
    return table->keys.size + table->ends.size + (size_t)table->count * 2 * sizeof *table->slots;
}

void inp_table_clear(inp_table *table) {
    table->count = 0;
    inp_buffer_clear(&table->keys);
    inp_buffer_clear(&table->ends);
    if (table->slots) memset(table->slots, 0, table->slot_count * sizeof *table->slots);
}

void inp_table_free(inp_table *table) {
    inp_buffer_free(&table->keys);
    inp_buffer_free(&table->ends);
    free(table->slots);
    *table = (inp_table){.key_size = table->key_size};
}
