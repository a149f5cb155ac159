/* The text that samples refer to: functions, tag sets and thread names. The handler copies it here
 * at first sight, so no sample depends on an object that may die before it is drained. The layout
 * is part of the live file's, and so of the format. Context: inp_name_log_add in any handler; the
 * rest, the drain thread. All are signal-safe. */
#ifndef INP_LIVE_CAPTURE_NAME_LOG_H
#define INP_LIVE_CAPTURE_NAME_LOG_H

#include <stdatomic.h>

#include "inprof/runtime.h"
#include "live/capture/mirror.h"

/* A circular log with many writers and one reader. A name is its entry's position.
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
    _Atomic uint64_t writers; /* at work now */
    uint64_t settled;         /* the reader's: all that lies before it has been filled */
} inp_name_log_state;

typedef struct inp_name_log {
    inp_name_log_state *state;
    inp_ring_buffer buffer;
    inp_mirror *mirror; /* NULL unless a live file is to have each name before it is passed on */
} inp_name_log;

/* The text and the detail follow it, and then padding to a multiple of its own size. */
typedef struct inp_name_entry {
    uint32_t text_size;   /* a function's or thread's name, or the bytes of a tag set */
    uint32_t detail_size; /* a function's file */
    uint32_t line;
    uint32_t successor; /* 0, or INP_NAME_PROVISIONAL until it becomes the ref of the final name */
} inp_name_entry;

#define INP_NAME_PROVISIONAL 1

/* The low bits of a name, as rings hold it. 0 stands for none. */
typedef uint32_t inp_name_ref;
#define INP_NAME_REF_BITS UINT32_C(0x7fffffff)

static inline inp_name_ref inp_name_ref_of(inprof_name name) {
    return name ? (uint32_t)(name / sizeof(inp_name_entry)) | ~INP_NAME_REF_BITS : 0;
}

/* Starts at a position past that of any earlier log in this process or its ancestors, so that all
 * their names are stale. */
void inp_name_log_reset(inp_name_log *log);

inprof_name inp_name_log_oldest_fresh(const inp_name_log *log);
bool inp_name_log_is_filling(const inp_name_log *log);

/* 0 if there is no room. */
inprof_name inp_name_log_add(inp_name_log *log, inprof_text text, inprof_text detail,
                             uint32_t line);

/* Copies the entries between two positions to the live file. */
static inline void inp_name_log_mirror(const inp_name_log *log, uint64_t from, uint64_t to) {
    inp_mirror_ring_buffer(log->mirror, log->buffer, from, to,
                           (inp_words){&log->state->head, &log->state->floor});
}

/* For the writer, before it passes the name on. */
void inp_name_log_mark_provisional(inp_name_log *log, inprof_name name);

/* False if the name is stale, or there is no room. */
bool inp_name_log_settle(inp_name_log *log, inprof_name provisional, inprof_text text,
                         inprof_text detail, uint32_t line);

/* Gives the entry and where its text begins. False if it has expired, or makes no sense. */
bool inp_name_log_find(const inp_name_log *log, inp_name_ref ref, inp_name_entry *entry,
                       uint64_t *text_at);

/* `head` is what it was before the rings were emptied. */
void inp_name_log_release(inp_name_log *log, uint64_t head);

#endif
