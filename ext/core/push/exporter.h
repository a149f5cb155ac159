/* The interface between pushing and one wire protocol.
 *
 * Pushing reads recordings (push/follow), groups their samples into windows (push/window.h), keeps
 * each window's requests on disk until the server has them (push/backlog), decides when to try each
 * (push/send), and posts it (push/http). To all of those a request is opaque bytes. Only an
 * exporter knows what the bytes are, and what the server's response means. To add a protocol, put
 * its exporter in a folder of its own, and add a row to push/registry/registry.c.
 *
 * Context: anywhere but a signal handler or a host; one thread at a time for each encoder. */
#ifndef INP_PUSH_EXPORTER_H
#define INP_PUSH_EXPORTER_H

#include "options/destination.h"
#include "push/window.h"

/* This is what a server's response says about a request. */
typedef enum inp_response_kind {
    INP_RESPONSE_NONE,      /* No response came. An exporter never gives this kind. */
    INP_RESPONSE_ACCEPTED,  /* The server has taken the request. */
    INP_RESPONSE_REJECTED,  /* The request itself is at fault, so it is not sent again. */
    INP_RESPONSE_TOO_LARGE, /* The request is cut in half, and each half is sent. */
    INP_RESPONSE_BUSY,      /* The request is tried again. The server may take others meanwhile. */
    /* The address or credentials are wrong. It is retried, as a proxy says so during a deploy. */
    INP_RESPONSE_DENIED
} inp_response_kind;

/* This is an exporter's reading of one HTTP response. */
typedef struct inp_response {
    inp_response_kind kind;
    /* The server may have stored samples of a request that it did not accept. The same bytes may be
     * sent again, but the window is never encoded anew, since its samples would count twice. */
    bool may_be_stored;
    /* This is the server's explanation for the user. It may point into the body. */
    inprof_text message;
} inp_response;

/* This describes one protocol. It is constant: what changes is in the encoder that `open` makes. */
typedef struct inp_exporter {
    const char *name;             /* The registry finds the exporter by this name. */
    const char *path;             /* Requests are posted to the server's URL followed by this. */
    const char *content_type;     /* This is the Content-Type of a request. */
    const char *content_encoding; /* This is the Content-Encoding of a request, or NULL for none. */
    const char *tenant_header;    /* This header carries the option `tenant`. */

    int64_t max_age; /* The server takes a window for this many microseconds from its start. */
    const char *max_age_text; /* Messages name that time so, as in "an hour". */

    /* This byte marks the exporter's requests in a backlog's file, so that no other exporter sends
     * them. It must differ from that of every other exporter, and never change. */
    char backlog_format;

    bool needs_samples; /* A window must hold each sample with its time, besides the totals. */

    /* Returns a new encoder for a destination, whose text it may borrow, or NULL if memory ran out.
     * The encoder holds what must last from one window to the next, such as limits on labels. */
    void *(*open)(const inp_destination *destination);

    /* Appends the body of each of the window's requests to `bodies`, as an inp_buffer. It may
     * append none. Returns false if memory ran out. The caller frees the bodies either way. */
    bool (*encode)(void *encoder, const inp_window *window, inp_buffer *bodies);

    /* Frees an encoder. */
    void (*close)(void *encoder);

    /* Replaces a body from `encode` with one that has only the samples of `shards`: see
     * push/shards.h. It empties the body if they have no sample. Returns false if the body is
     * malformed or memory ran out. It has no encoder, since another process may have encoded the
     * body. */
    bool (*cut)(inp_buffer *body, uint64_t shards);

    /* Returns what a response means. `body` is the response's body, cut to 1,023 bytes. */
    inp_response (*classify)(long status, inprof_text body);
} inp_exporter;

#endif
