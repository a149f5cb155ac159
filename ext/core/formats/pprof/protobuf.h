/* Writes protocol buffers, and walks the fields of one that nobody vouches for.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_PPROF_PROTOBUF_H
#define INP_FORMATS_PPROF_PROTOBUF_H

#include "base/buffer.h"

enum { INP_WIRE_VARINT = 0, INP_WIRE_FIXED64 = 1, INP_WIRE_DELIMITED = 2, INP_WIRE_FIXED32 = 5 };

typedef struct inp_field {
    uint64_t tag;
    unsigned wire;
    uint64_t number; /* 0 unless it is a varint */
    /* Of a varint, its own bytes: so a repeated number reads alike, packed or not. */
    inprof_text bytes;
} inp_field;

/* Each takes one item off the front. False if none is there whole, and then nothing is taken. */
bool inp_take_varint(inprof_text *bytes, uint64_t *number);
bool inp_take_field(inprof_text *message, inp_field *field);

/* Puts the varints with tags below `count` into `numbers`, by tag, and 0 for those that are absent.
 * False if the message is malformed. */
bool inp_read_numbers(inprof_text message, uint64_t *numbers, size_t count);

void inp_put_varint(inp_buffer *out, uint64_t value);
void inp_put_number(inp_buffer *out, unsigned field, uint64_t value); /* leaves out 0 */
void inp_put_bytes(inp_buffer *out, unsigned field, inprof_text bytes);

/* Moves `part` into `out`. */
void inp_put_part(inp_buffer *out, unsigned field, inp_buffer *part);

#endif
