/* Keeps encoded windows in a file until the server has them, with what has gone out of each: see
 * "Files" in docs/format.md. Context: anywhere but a signal handler; only the holder of the file's
 * lock. */
#ifndef INP_PUSH_BACKLOG_QUEUED_WINDOW_H
#define INP_PUSH_BACKLOG_QUEUED_WINDOW_H

#include "base/buffer.h"
#include "push/counters.h"

/* A window begins at a multiple of this, so that the next can be found behind a removed one. */
enum { INP_BACKLOG_ALIGNMENT = 256 };

/* A window moves one process's watermark in the checkpoint from one time to another. */
typedef struct inp_advance {
    uint64_t id;
    int64_t from, to;
} inp_advance;

/* The file holds this of a request. Each bit is one of the shards of push/pyroscope/split.h. */
typedef struct inp_request_record {
    uint64_t unsent;    /* shards that are still to be sent */
    uint64_t in_flight; /* shards that the server may have, with no answer so far */
    uint64_t halvings;  /* how often it was too large */
    uint32_t size, checksum;
} inp_request_record;

/* A request has its record, and what this pusher has learnt by trying it. */
typedef struct inp_request {
    inp_request_record record;
    uint64_t tried_at, due; /* on the monotonic clock */
    uint64_t postponed;     /* shards that have failed, and wait until the others have had a try */
    uint32_t successes;     /* of the sender, when this one last failed */
    uint16_t solo_failures; /* failures between which the server took other requests */
    uint16_t status;        /* of its last failure */
    uint8_t final_tries;
    bool has_failed;
} inp_request;

/* A window that waits is known by its place in a file. Its bodies are not in memory. */
typedef struct inp_queued_window {
    int fd;
    uint64_t offset, size;
    int64_t start; /* microseconds since the Unix epoch */
    uint32_t advance_count, request_count;
    inp_request *requests;    /* owned */
    inp_push_outcome outcome; /* the worst so far */
    bool may_be_stored;       /* the server may have some of it */
    bool is_adopted;          /* another pusher left it */
    bool is_new;              /* it has been adopted, and the sender has yet to look at it */
    bool is_fresh;            /* it is the newest, and may go ahead of any back-off */
} inp_queued_window;

/* Sets the counts, `size` and `requests` for these advances and these bodies, which are inp_buffer.
 * All shards are `out`, so that a kill before the checkpoint has the advances repeats nothing. */
bool inp_queued_window_plan(inp_queued_window *window, const inp_buffer *advances,
                            const inp_buffer *bodies);

/* Writes a planned window at its `fd` and `offset`. It counts only once it is whole. */
bool inp_queued_window_write(const inp_queued_window *window, const inp_buffer *advances,
                             const inp_buffer *bodies);

/* Writes what has become of its requests. */
bool inp_queued_window_update(const inp_queued_window *window);

/* Finds the first window at or after `offset`. What was `out` makes it uncertain. */
bool inp_queued_window_find(int fd, uint64_t offset, inp_queued_window *window);

/* Each replaces the buffer's content, and fails if the file has been damaged. */
bool inp_queued_window_read_advances(const inp_queued_window *window, inp_buffer *advances);
bool inp_queued_window_read_body(const inp_queued_window *window, const inp_request *request,
                                 inp_buffer *body);

/* Takes it out of its file, and leaves the memory to the caller. */
bool inp_queued_window_erase(const inp_queued_window *window);

#define INP_EACH_REQUEST(window, request)                                                          \
    for ((request) = (window)->requests; (request) < (window)->requests + (window)->request_count; \
         (request)++)

#endif
