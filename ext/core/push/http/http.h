/* The transport that posts requests over HTTP, through libcurl. It follows no redirect.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_HTTP_HTTP_H
#define INP_PUSH_HTTP_HTTP_H

#include "push/exporter.h"
#include "push/transport.h"

/* Opens a transport to the destination, with the exporter's path and headers. Each request may take
 * `timeout` nanoseconds. It sets `transport` only on success. */
bool inp_http_open(const inp_exporter *exporter, const inp_destination *destination,
                   uint64_t timeout, inp_transport *transport, inprof_error *error);

#endif
