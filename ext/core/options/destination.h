/* The options that say where profiles are pushed, and the parsing of their values.
 * Context: anywhere but a signal handler. */
#ifndef INP_OPTIONS_DESTINATION_H
#define INP_OPTIONS_DESTINATION_H

#include "base/buffer.h"

/* This is where to push. It borrows each text, which is NULL if the option is not given. */
typedef struct inp_destination {
    const char *server;  /* This is the server's URL. Nothing is pushed without it. */
    const char *service; /* The server files the profiles under this name. */
    const char *auth;    /* This is USER:PASSWORD, for basic authentication. */
    const char *tenant;  /* This names the tenant, on a server that has several. */
    const char *headers; /* These are further HTTP headers: see inp_headers_next. */
    const char *labels;  /* These optional labels are pushed too. Commas separate them. */
} inp_destination;

/* This is a server's URL in three parts, which point into its text. */
typedef struct inp_url {
    inprof_text scheme; /* This includes the "://". */
    inprof_text user;   /* This is USER:PASSWORD, percent-encoded, or empty. */
    inprof_text rest;   /* This is the host name, port and path, without a slash at the end. */
} inp_url;

/* Splits a URL. Returns false unless it is an http or https URL with no query or fragment. */
bool inp_url_parse(const char *text, inp_url *url);

/* Appends the server's URL without credentials. Returns false if it is invalid or memory ran out.
 */
bool inp_destination_address(const inp_destination *destination, inp_buffer *out);

/* Appends USER:PASSWORD, from `auth` or else from the URL. It appends nothing if neither has them.
 */
void inp_destination_login(const inp_destination *destination, inp_buffer *out);

/* Reads the next header, and returns false past the last. `all` has "NAME: VALUE" lines, or one
 * line of NAME=VALUE pairs between commas. Begin with `*at` at 0. A header without a name has an
 * empty key. */
bool inp_headers_next(const char *all, size_t *at, inprof_tag *header);

/* Returns whether every header in the text has a name and a value that HTTP allows. */
bool inp_headers_are_valid(const char *text);

/* Returns whether a header's value is free of control characters. */
bool inp_header_value_is_valid(inprof_text value);

/* Returns whether the text is a list of optional labels between commas. */
bool inp_asked_labels_are_valid(const char *text);

/* Returns whether a label is pushed only if the option `labels` names it. */
bool inp_label_is_optional(inprof_text key);

/* Returns whether `labels`, a list between commas or NULL, names the key. */
bool inp_label_is_asked_for(const char *labels, inprof_text key);

/* Registers the destination's credentials with base/secrets.h, so that no message or recording has
 * them. */
void inp_destination_keep_secrets(const inp_destination *destination);

#endif
