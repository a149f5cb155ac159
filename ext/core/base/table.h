/* Numbers distinct keys 0, 1, 2... in the order in which they are first seen.
 * Context: anywhere but a signal handler. */
#ifndef INP_BASE_TABLE_H
#define INP_BASE_TABLE_H

#include "base/buffer.h"

#define INP_NO_INDEX UINT32_MAX

/* A zeroed table is empty and takes keys of any size. With `key_size` set, all keys have that
 * size, and `keys` is an array of them. A struct that serves as a key must have no padding. */
typedef struct inp_table {
    size_t key_size;
    uint32_t count;
    inp_buffer keys;
    inp_buffer ends; /* size_t: where each key ends, if sizes vary */
    uint32_t *slots; /* an index plus one, or 0 */
    size_t slot_count;
} inp_table;

/* The key's index, or INP_NO_INDEX if memory ran out. `added` may be NULL. */
uint32_t inp_table_intern(inp_table *table, const void *key, size_t size, bool *added);
uint32_t inp_table_find(const inp_table *table, const void *key, size_t size);

/* Valid until the next key is added. */
inprof_text inp_table_key(const inp_table *table, uint32_t index);

/* Replaces what `table` held. False if memory ran out. */
bool inp_table_copy(inp_table *table, const inp_table *original);

size_t inp_table_bytes(const inp_table *table);
void inp_table_clear(inp_table *table);
void inp_table_free(inp_table *table);

#endif
