/* Turns text in a stated encoding into UTF-8, through the C library's iconv. Nothing is guessed:
 * text that states no encoding is UTF-8.
 * Context: anywhere but a signal handler; one thread at a time for each decoder. */
#ifndef INP_IO_DECODER_H
#define INP_IO_DECODER_H

#include "base/buffer.h"

/* This is an encoding other than UTF-8. */
typedef struct inp_encoding {
    const char *name; /* This is the name that iconv knows it by. */
    size_t unit_size; /* Each of its characters is a multiple of this many bytes. */
} inp_encoding;

/* Returns the encoding that a byte order mark at the start of `head` states, or NULL for UTF-8. */
const inp_encoding *inp_encoding_of_mark(inprof_text head);

/* This converts one text, which may come in pieces. */
typedef struct inp_decoder {
    void *conversion; /* This is iconv's descriptor. */
    size_t unit_size; /* An invalid character is passed over by this many bytes. */
} inp_decoder;

/* Opens a decoder. Returns false, and sets errno, if the system lacks the encoding. */
bool inp_decoder_open(inp_decoder *decoder, inp_encoding encoding);

/* Takes characters off `*bytes` and appends them, with U+FFFD for each unit that is not valid. It
 * leaves a character that is cut off for the next piece, unless this one `is_last`. */
void inp_decode(inp_decoder *decoder, inprof_text *bytes, bool is_last, inp_buffer *out);

/* Closes a decoder that has been opened. */
void inp_decoder_close(inp_decoder *decoder);

#endif
