/* Writes protocol buffers, and walks the fields of one that nobody vouches for.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_PPROF_PROTOBUF_H
#define INP_FORMATS_PPROF_PROTOBUF_H

#include "base/buffer.h"

/* These are the wire types, which tell how a field is encoded. */
enum { INP_WIRE_VARINT = 0, INP_WIRE_FIXED64 = 1, INP_WIRE_DELIMITED = 2, INP_WIRE_FIXED32 = 5 };

/* This is one field of a message. */
typedef struct inp_field {
    uint64_t tag;
    unsigned wire;
    uint64_t number; /* It is 0 unless the field is a varint. */
    /* A varint has its own bytes here, so that a repeated number reads alike, packed or not. */
    inprof_text bytes;
} inp_field;

/* Takes a varint off the front. Returns false, and takes nothing, if none is there whole. */
bool inp_take_varint(inprof_text *bytes, uint64_t *number);

/* Takes a field off the front. Returns false, and takes nothing, if none is there whole. */
bool inp_take_field(inprof_text *message, inp_field *field);

/* Puts the varints with tags below `count` into `numbers`, by tag, and 0 for those that are absent.
 * Returns false if the message is malformed. */
bool inp_read_numbers(inprof_text message, uint64_t *numbers, size_t count);

/* Appends a bare varint. */
void inp_put_varint(inp_buffer *out, uint64_t value);

/* Appends a field with a number, unless that is 0. */
void inp_put_number(inp_buffer *out, unsigned field, uint64_t value);

/* Appends a field with bytes. */
void inp_put_bytes(inp_buffer *out, unsigned field, inprof_text bytes);

/* Appends `part` as a field, and empties it. */
void inp_put_part(inp_buffer *out, unsigned field, inp_buffer *part);

#endif
