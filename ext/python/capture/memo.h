/* A table of answers that are dear to work out. It forgets some when it is crowded, and no thread
 * ever waits for another. Context: any, the signal handler included. */
#ifndef INP_PYTHON_CAPTURE_MEMO_H
#define INP_PYTHON_CAPTURE_MEMO_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A slot's number has this many bits. */
enum { INP_MEMO_SLOT_BITS = 15 };

/* This is one answer. Its check is the key XOR the answer, so a slot that two threads have torn
 * matches no key. */
typedef struct inp_memo_slot {
    _Atomic uint64_t check;
    _Atomic uint64_t answer;
} inp_memo_slot;

/* This is the table, which all its users share. */
extern inp_memo_slot inp_memo[1 << INP_MEMO_SLOT_BITS];

/* A key begins as one of these, so that two users of the table never ask the same. */
enum { INP_MEMO_CHECKPOINT = 1, INP_MEMO_TEMPLATE_LINE, INP_MEMO_AWAITED_NAME };

/* Gives a key that also depends on each bit of `part`. */
static inline uint64_t inp_memo_key(uint64_t key, uint64_t part) {
    key = (key * UINT64_C(0x9e3779b97f4a7c15) ^ part) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ key >> 31) * UINT64_C(0x94d049bb133111eb);
    return key ^ key >> 29;
}

/* Gives a key that also depends on each byte of a text. */
static inline uint64_t inp_memo_key_of_text(uint64_t key, const char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        key = inp_memo_key(key, (uint8_t)text[i]);
    return key;
}

/* Gives the answer. It returns false if that was never kept, or has been pushed out. */
static inline bool inp_memo_find(uint64_t key, uint64_t *answer) {
    const inp_memo_slot *slot = &inp_memo[key >> (64 - INP_MEMO_SLOT_BITS)];
    *answer = atomic_load_explicit(&slot->answer, memory_order_relaxed);
    return (atomic_load_explicit(&slot->check, memory_order_relaxed) ^ *answer) == key;
}

/* Keeps an answer, which may push another out. */
static inline void inp_memo_keep(uint64_t key, uint64_t answer) {
    inp_memo_slot *slot = &inp_memo[key >> (64 - INP_MEMO_SLOT_BITS)];
    atomic_store_explicit(&slot->answer, answer, memory_order_relaxed);
    atomic_store_explicit(&slot->check, key ^ answer, memory_order_relaxed);
}

#endif
