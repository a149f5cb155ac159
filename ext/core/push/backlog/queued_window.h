/* An encoded window in a backlog's file, with what has been sent of each of its requests. See
 * "Files" in docs/format.md. Context: anywhere but a signal handler; only while the file's lock is
 * held. */
#ifndef INP_PUSH_BACKLOG_QUEUED_WINDOW_H
#define INP_PUSH_BACKLOG_QUEUED_WINDOW_H

#include "base/buffer.h"
#include "push/counters.h"

/* A window begins at a multiple of this many bytes, so that it can be found behind an erased one.
 */
enum { INP_BACKLOG_ALIGNMENT = 256 };

/* This says how a window has moved one process's watermark in the push checkpoint. */
typedef struct inp_advance {
    uint64_t id;  /* The checkpoint knows the process by this number. */
    int64_t from; /* This is the watermark without the window. */
    int64_t to;   /* This is the watermark with the window. */
} inp_advance;

/* This is what the file holds about a request. push/shards.h explains shards. */
typedef struct inp_request_record {
    uint64_t unsent;    /* These shards are still to be sent. */
    uint64_t in_flight; /* These shards may have reached the server, which has not answered. */
    uint64_t halvings;  /* The server has found the request too large this many times. */
    uint32_t size;      /* The body has this many bytes. */
    uint32_t checksum;  /* This is the CRC-32 of the body. */
} inp_request_record;

/* This is a request's record, with what this pusher has learnt by trying it. */
typedef struct inp_request {
    inp_request_record record;
    uint64_t tried_at;  /* It last failed at this time on the monotonic clock. */
    uint64_t due;       /* It is not tried again before this time on the monotonic clock. */
    uint64_t postponed; /* These shards have failed, and wait until the others have had a try. */
    uint32_t successes; /* The schedule had counted this many successes when it last failed. */
    /* It has failed this many times while the server took other requests. */
    uint16_t solo_failures;
    uint8_t final_tries; /* It has failed this many times since the deadline was set. */
    bool has_failed;     /* It has failed at least once. */
    bool was_denied;     /* Its last failure was INP_RESPONSE_DENIED. */
} inp_request;

/* This is a window in a backlog. Its advances and bodies are in the file, and not in memory. */
typedef struct inp_queued_window {
    int fd;                   /* The window is in this file. */
    uint64_t offset;          /* It begins at this byte. */
    uint64_t size;            /* It takes this many bytes, with padding. */
    char format;              /* This is the `backlog_format` of the exporter that encoded it. */
    int64_t start;            /* It begins then, in microseconds since the Unix epoch. */
    uint32_t advance_count;   /* It has this many inp_advance. */
    uint32_t request_count;   /* It has this many requests. */
    inp_request *requests;    /* The window owns this array. */
    inp_push_outcome outcome; /* This is the worst outcome of its requests so far. */
    bool may_be_stored;       /* The server may have some of it. */
    bool is_adopted;          /* Another pusher left it. */
    bool is_new;              /* It has been adopted, and the sender has yet to examine it. */
    bool is_fresh;            /* It is the newest, and may go ahead of any back-off. */
} inp_queued_window;

/* Sets the counts, `size` and `requests` for these inp_advance, and for these bodies, each an
 * inp_buffer. All shards begin in flight, so that a kill before the checkpoint has the advances
 * sends nothing twice. Returns false if memory ran out. */
bool inp_queued_window_plan(inp_queued_window *window, const inp_buffer *advances,
                            const inp_buffer *bodies);

/* Writes a planned window at its `fd` and `offset`. It can be found only once it is whole. */
bool inp_queued_window_write(const inp_queued_window *window, const inp_buffer *advances,
                             const inp_buffer *bodies);

/* Writes the window's outcome and the records of its requests. */
bool inp_queued_window_update(const inp_queued_window *window);

/* Reads the first window at or after `offset`, and returns false if there is none. Shards that were
 * in flight make its outcome uncertain. */
bool inp_queued_window_find(int fd, uint64_t offset, inp_queued_window *window);

/* Replaces the buffer's content with the window's inp_advance. Returns false if they cannot be
 * read. */
bool inp_queued_window_read_advances(const inp_queued_window *window, inp_buffer *advances);

/* Replaces the buffer's content with a request's body. Returns false if that is damaged. */
bool inp_queued_window_read_body(const inp_queued_window *window, const inp_request *request,
                                 inp_buffer *body);

/* Erases the window from its file. It frees no memory. */
bool inp_queued_window_erase(const inp_queued_window *window);

/* This loops over a window's requests, with the caller's pointer `request`. */
#define INP_EACH_REQUEST(window, request)                                                          \
    for ((request) = (window)->requests; (request) < (window)->requests + (window)->request_count; \
         (request)++)

#endif
