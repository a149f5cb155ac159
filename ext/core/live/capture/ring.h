/* A thread's ring of samples. Its layout is part of the live file's, and so of the format.
 * Context: inp_ring_put in the handler of the thread that has the ring; reading, the drain thread.
 */
#ifndef INP_LIVE_CAPTURE_RING_H
#define INP_LIVE_CAPTURE_RING_H

#include <stdatomic.h>

#include "live/capture/name_log.h"
#include "live/capture/ring_buffer.h"
#include "schema/states.h"

/* The live file has this many rings. Other threads have rings in memory alone. */
#define INP_SHARED_RINGS 8

/* This is the state of a ring, which has one writer and one reader, neither of which ever waits.
 *
 * The bytes from `tail` to `head` are whole records. The writer fills the space after `head` and
 * then publishes a record, stack and tags together, with one store to `head`. The reader moves
 * `tail` only once those records are in the recording, so a sample is always in one place or the
 * other. A record that does not fit is refused, and the writer counts it.
 *
 * Records name their thread, so a ring can pass to a new thread without being emptied. */
typedef struct inp_ring_state {
    _Alignas(64) _Atomic uint64_t head; /* Only the writer moves it. */
    _Alignas(64) _Atomic uint64_t tail; /* Only the reader moves it. */
} inp_ring_state;

/* This is a handle on a ring. */
typedef struct inp_ring {
    inp_ring_state *state;
    inp_ring_buffer buffer;

    /* A ring outside the live file begins a new lap whenever it is empty, so that most of its pages
     * are never touched. Its records then begin at `lap`, which is stored before `head`. */
    bool rewinds;
    _Atomic uint64_t lap;
} inp_ring;

/* This is one frame of a stack. */
typedef struct inp_frame {
    inp_name_ref function;
    uint32_t line;
} inp_frame;

/* Returns whether a frame is for the native unwinder to explain, and so has no inp_name_ref. In a
 * ring only the last frame can be: it is the handle of a copy of the native stack. */
static inline bool inp_frame_is_native(inp_frame frame) {
    return frame.function != 0 && frame.function <= INP_NAME_REF_BITS;
}

/* This is the head of a record. `depth` frames follow it, leaf first. */
typedef struct inp_record {
    int64_t time; /* It is in microseconds since the Unix epoch. */
    uint32_t cpu; /* It is in microseconds. */
    uint32_t thread_serial;
    int32_t thread_id;
    inp_name_ref thread_name;
    inp_name_ref tags;
    uint16_t depth;
    uint8_t loss;    /* It is 0 for a sample, and otherwise the inp_cause of a loss. */
    uint8_t repeats; /* This many more samples like it follow, and share `cpu`. */
} inp_record;

/* With this bit in a record's `loss`, its last two frames are an inp_extra_amounts. */
#define INP_HAS_EXTRA 0x80

/* This is what a record measures other than CPU time. It has either a state or a type. */
typedef struct inp_extra_amounts {
    uint64_t amount; /* It is microseconds in the state beyond `cpu`, or an amount of the type. */
    uint32_t second_amount;
    uint8_t state;       /* It is an inp_state. */
    uint8_t type;        /* It is the inp_sample_type of `amount`, or 0 if there is a state. */
    uint8_t second_type; /* It is that of `second_amount`, with the same count type, or 0. */
    uint8_t unused;
} inp_extra_amounts;

/* An inp_extra_amounts takes the room of this many frames. */
enum { INP_EXTRA_FRAMES = sizeof(inp_extra_amounts) / sizeof(inp_frame) };

/* Returns how many samples a record is. A task's await is none. `extra` may be NULL. */
static inline uint64_t inp_record_count(const inp_record *record, const inp_extra_amounts *extra) {
    return extra && extra->state == INP_STATE_AWAIT ? 0 : record->repeats + 1U;
}

/* Returns whether a record's samples are counted by another type than the process's main count.
 * Those are kept out of the figures of the main samples. `extra` may be NULL. */
static inline bool inp_extra_is_secondary(const inp_extra_amounts *extra,
                                          inp_sample_type main_count) {
    return extra && extra->type && inp_counter_of(extra->type) != main_count;
}

/* Returns the bytes of a record that has `depth` frames. */
static inline size_t inp_record_size(size_t depth) {
    return sizeof(inp_record) + depth * sizeof(inp_frame);
}

/* Returns the position of the first unread record. The reader must first have seen that `head` is
 * not `tail`. */
static inline uint64_t inp_ring_first(const inp_ring *ring) {
    uint64_t tail = atomic_load_explicit(&ring->state->tail, memory_order_acquire);
    uint64_t lap = atomic_load_explicit(&ring->lap, memory_order_relaxed);
    return lap > tail ? lap : tail;
}

/* Returns the bytes that unread records take. */
static inline size_t inp_ring_used(const inp_ring *ring) {
    uint64_t head = atomic_load_explicit(&ring->state->head, memory_order_acquire);
    return (size_t)(head - inp_ring_first(ring));
}

/* Publishes a record with its frames. Returns false if it does not fit. */
static inline bool inp_ring_put(inp_ring *ring, const inp_record *record, const inp_frame *frames) {
    size_t used = inp_ring_used(ring);
    if (inp_record_size(record->depth) > ring->buffer.capacity - used) return false;
    uint64_t at = atomic_load_explicit(&ring->state->head, memory_order_relaxed);
    if (used == 0 && ring->rewinds) {
        at += inp_ring_buffer_offset(ring->buffer, -at);
        atomic_store_explicit(&ring->lap, at, memory_order_relaxed);
    }
    at = inp_ring_buffer_write(ring->buffer, at, record, sizeof *record);
    at = inp_ring_buffer_write(ring->buffer, at, frames, record->depth * sizeof *frames);
    atomic_store_explicit(&ring->state->head, at, memory_order_release);
    return true;
}

#endif
