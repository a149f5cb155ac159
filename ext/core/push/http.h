/* Posts to a Pyroscope server's Push endpoint. It follows no redirect, and sends no body twice.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_HTTP_H
#define INP_PUSH_HTTP_H

#include "push/destination.h"

/* With two, a window's CPU and wall profiles wait for the server together. */
enum { INP_MOST_POSTS = 2 };

typedef struct inp_post {
    inprof_text body; /* gzipped */

    /* What became of it. */
    long status;         /* 0 if there was no answer */
    bool went_out;       /* whole, for all that can be known */
    int failure;         /* libcurl's code */
    int64_t retry_after; /* seconds, or 0 */
    char message[1024];  /* the server's, or else what failed; without credentials */
} inp_post;

typedef struct inp_http_hooks {
    bool (*before_body)(void *context); /* false keeps the body from going out */
    bool (*is_out_of_time)(void *context);
    void *context;
} inp_http_hooks;

typedef struct inp_http inp_http;

inp_http *inp_http_open(const inp_destination *destination, inprof_error *error);
void inp_http_close(inp_http *http);

/* Side by side. Each has 10 seconds. */
void inp_http_post(inp_http *http, inp_post *posts, size_t count, const inp_http_hooks *hooks);

#endif
