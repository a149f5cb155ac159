/* What carries a sender's requests to the server. It never sends a body twice.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_TRANSPORT_H
#define INP_PUSH_TRANSPORT_H

#include "inprof/common.h"

/* With two, a window's CPU and wall profiles wait for the server together. */
enum { INP_MOST_POSTS = 2 };

typedef struct inp_post {
    inprof_text body; /* gzipped */

    /* What became of it. */
    bool has_begun;      /* its body is about to go out, or has; set ahead of `before_body` */
    long status;         /* 0 if there was no answer */
    bool was_sent_whole; /* whole, for all that can be known */
    int failure;         /* the transport's own code */
    int64_t retry_after; /* seconds, or 0 */
    char message[1024];  /* the server's, or else what failed; without credentials */
} inp_post;

typedef struct inp_post_hooks {
    bool (*before_body)(void *context); /* false keeps the body from going out */
    bool (*is_out_of_time)(void *context);
    void *context;
} inp_post_hooks;

typedef struct inp_transport {
    /* Side by side. Returns once each has its outcome, or the hooks say that time is out. */
    void (*post)(void *context, inp_post *posts, size_t count, const inp_post_hooks *hooks);
    void (*close)(void *context); /* may be NULL */
    void *context;
} inp_transport;

#endif
