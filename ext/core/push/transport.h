/* The interface through which a sender reaches the server. push/http implements it, and tests
 * simulate it. A transport never sends a body twice. Context: anywhere but a signal handler or a
 * host; one thread at a time. */
#ifndef INP_PUSH_TRANSPORT_H
#define INP_PUSH_TRANSPORT_H

#include "inprof/common.h"

/* This many requests may be under way at once, so that a slow server delays a window less. */
enum { INP_MOST_POSTS = 2 };

/* This is one try at a request. The caller sets `body`, and the transport sets the rest. */
typedef struct inp_post {
    inprof_text body;
    bool has_begun; /* The body has begun to go out. This is set before `before_body` is called. */
    long status;    /* This is the HTTP status, or 0 if no response came. */
    bool was_sent_whole; /* All of the body has gone out, as far as the transport can tell. */
    int failure;         /* This is the transport's own code for what failed. It is at least -1. */
    int64_t retry_after; /* The server has asked for a wait of this many seconds, unless it is 0. */
    /* This has the response's body, or else what failed, with credentials masked. */
    char message[1024];
    size_t message_size; /* The message has this many bytes, and a NUL follows them. */
} inp_post;

/* A transport calls these while requests are under way. */
typedef struct inp_post_hooks {
    /* Is called before the first byte of each body. Returns false to keep that body from going out.
     */
    bool (*before_body)(void *context);
    /* Is called several times a second. Returns true to make the transport stop waiting. */
    bool (*is_out_of_time)(void *context);
    void *context;
} inp_post_hooks;

/* This is a transport. */
typedef struct inp_transport {
    /* Sends up to INP_MOST_POSTS requests at once. Returns when all have ended, or time is out. */
    void (*post)(void *context, inp_post *posts, size_t count, const inp_post_hooks *hooks);
    /* Frees the transport. It may be NULL. */
    void (*close)(void *context);
    void *context;
} inp_transport;

#endif
