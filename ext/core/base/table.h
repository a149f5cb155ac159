/* Numbers distinct keys 0, 1, 2... in the order in which they are first seen.
 * Context: anywhere but a signal handler. */
#ifndef INP_BASE_TABLE_H
#define INP_BASE_TABLE_H

#include "base/buffer.h"

/* This stands for a key that is not in the table. */
#define INP_NO_INDEX UINT32_MAX

/* A zeroed table is empty and takes keys of any size. With `key_size` set, all keys have that
 * size, and `keys` is an array of them. A struct that serves as a key must have no padding. */
typedef struct inp_table {
    size_t key_size;
    uint32_t count;
    inp_buffer keys; /* This holds the keys, one after another. */
    inp_buffer ends; /* This holds a size_t for each key, where it ends, if sizes vary. */
    uint32_t *slots; /* Each hash slot holds an index plus one, or 0. */
    size_t slot_count;
} inp_table;

/* Adds the key if it is new. Returns its index, or INP_NO_INDEX if memory ran out. `added` may be
 * NULL. */
uint32_t inp_table_intern(inp_table *table, const void *key, size_t size, bool *added);

/* Returns the key's index, or INP_NO_INDEX. */
uint32_t inp_table_find(const inp_table *table, const void *key, size_t size);

/* Returns the key of that index, which is valid until the next key is added. */
inprof_text inp_table_key(const inp_table *table, uint32_t index);

/* Replaces what `table` held with a copy of `original`. Returns false if memory ran out. */
bool inp_table_copy(inp_table *table, const inp_table *original);

/* Returns the bytes of memory that the table takes. */
size_t inp_table_bytes(const inp_table *table);

/* Removes every key, so that the table can be used again. */
void inp_table_clear(inp_table *table);

/* Frees the table's memory. */
void inp_table_free(inp_table *table);

#endif
