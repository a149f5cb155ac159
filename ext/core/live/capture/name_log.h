/* The layout of the name log, which holds the text that samples refer to: functions, tag sets and
 * thread names. The handler copies text here at first sight, so no sample depends on an object that
 * may die before it is drained. The layout is part of the live file's, and so of the format.
 * capture/name_log_writer.h has the writers' side. Context: any, a signal handler included. */
#ifndef INP_LIVE_CAPTURE_NAME_LOG_H
#define INP_LIVE_CAPTURE_NAME_LOG_H

#include <stdatomic.h>

#include "inprof/runtime.h"
#include "live/capture/ring_buffer.h"

/* This is the state of a circular log with many writers and one reader. A name is the position of
 * its entry.
 *
 * A writer claims space by moving `head`, and fills it before it passes the name on. Only names in
 * the newest 3/8 of the log count as fresh: an older one is written again before it is used. So
 * once the reader has emptied the rings, nothing refers to the oldest half, and it raises `floor`
 * to let writers reuse that. Memory stays level however many names pass through.
 *
 * A writer may lose its core between claiming and filling. `floor` never passes `settled`, so its
 * space goes to no other until it is done. */
typedef struct inp_name_log_state {
    _Alignas(64) _Atomic uint64_t head;
    _Atomic uint64_t floor;
    _Atomic uint64_t writers; /* This many writers are at work. */
    uint64_t settled;         /* The reader knows that all before this position is filled. */
} inp_name_log_state;

/* This is a handle on a name log. */
typedef struct inp_name_log {
    inp_name_log_state *state;
    inp_ring_buffer buffer;
    struct inp_mirror *mirror; /* Unless it is NULL, it copies each new name to the live file. */
} inp_name_log;

/* This is the head of an entry. The text and the detail follow it, and then padding to a multiple
 * of its own size. */
typedef struct inp_name_entry {
    uint32_t text_size;   /* The text is a function's or thread's name, or a tag set's bytes. */
    uint32_t detail_size; /* The detail is a function's file. */
    uint32_t line;
    uint32_t successor; /* It is 0, INP_NAME_PROVISIONAL, or the ref of the final name. */
} inp_name_entry;

/* This is the `successor` of a name whose final form is still to come. */
#define INP_NAME_PROVISIONAL 1

/* This is a name as rings hold it: its low bits, with the top bit set. 0 stands for no name. */
typedef uint32_t inp_name_ref;

/* This is the mask of the bits that a ref takes from its name. */
#define INP_NAME_REF_BITS UINT32_C(0x7fffffff)

/* Returns the ref of a name. */
static inline inp_name_ref inp_name_ref_of(inprof_name name) {
    return name ? (uint32_t)(name / sizeof(inp_name_entry)) | ~INP_NAME_REF_BITS : 0;
}

/* Returns the bytes that an entry takes in the log, with its text and padding. */
static inline uint64_t inp_name_entry_size(const inp_name_entry *entry) {
    uint64_t size = (uint64_t)sizeof *entry + entry->text_size + entry->detail_size;
    return (size + sizeof *entry - 1) / sizeof *entry * sizeof *entry;
}

/* Returns the `successor` of the entry at `position`, which is the one word of an entry that
 * changes. The head of an entry never wraps round. */
static inline _Atomic uint32_t *inp_name_log_successor(const inp_name_log *log, uint64_t position) {
    char *entry = log->buffer.bytes + inp_ring_buffer_offset(log->buffer, position);
    return (_Atomic uint32_t *)(void *)(entry + offsetof(inp_name_entry, successor));
}

/* Finds a name's entry and the position of its text. Returns false if the name has expired or its
 * entry is damaged. */
bool inp_name_log_find(const inp_name_log *log, inp_name_ref ref, inp_name_entry *entry,
                       uint64_t *text_at);

#endif
