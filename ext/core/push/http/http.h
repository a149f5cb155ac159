/* The transport to a Pyroscope server's Push endpoint. It follows no redirect.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_HTTP_HTTP_H
#define INP_PUSH_HTTP_HTTP_H

#include "options/destination.h"
#include "push/transport.h"

/* Each request has `timeout` nanoseconds. `transport` is set only on success. */
bool inp_http_open(const inp_destination *destination, uint64_t timeout, inp_transport *transport,
                   inprof_error *error);

/* Gives the bundle of authorities that the environment names, or else the system's, or NULL. */
const char *inp_http_find_certificates(void);

#endif
