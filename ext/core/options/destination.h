/* Where profiles are pushed, as the options give it. Context: anywhere but a signal handler. */
#ifndef INP_OPTIONS_DESTINATION_H
#define INP_OPTIONS_DESTINATION_H

#include "base/buffer.h"

/* All borrowed, and NULL if not given. Nothing is pushed without a server. */
typedef struct inp_destination {
    const char *server, *service, *auth, *tenant, *headers, *labels;
} inp_destination;

typedef struct inp_url {
    inprof_text scheme; /* with its "://" */
    inprof_text user;   /* USER:PASSWORD, percent-encoded; empty if there is none */
    inprof_text rest;   /* the host, port and path, without a slash at the end */
} inp_url;

bool inp_url_parse(const char *text, inp_url *url);

/* The server's URL without credentials, as a string. */
bool inp_destination_address(const inp_destination *destination, inp_buffer *out);

/* USER:PASSWORD as a string, from `auth` or else the URL. Nothing if there is neither. */
void inp_destination_login(const inp_destination *destination, inp_buffer *out);

/* Takes the next of "NAME: VALUE" lines, or of NAME=VALUE pairs between commas if `all` has one
 * line. Begin with `*at` at 0. A pair without a name comes with an empty key. */
bool inp_headers_next(const char *all, size_t *at, inprof_tag *header);

bool inp_headers_are_valid(const char *text);
bool inp_header_value_is_valid(inprof_text value);

/* Whether it is a list, between commas, of labels that can be asked for. */
bool inp_asked_labels_are_valid(const char *text);
bool inp_label_is_optional(inprof_text key);
bool inp_label_is_asked_for(const char *labels, inprof_text key);

/* Tells base/secrets.h of its credentials. */
void inp_destination_keep_secrets(const inp_destination *destination);

#endif
