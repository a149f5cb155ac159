/* Packs MessagePack into a buffer, which notes it if memory runs out.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_MSGPACK_PACK_H
#define INP_RECORDING_MSGPACK_PACK_H

#include <msgpack.h>

#include "base/buffer.h"

/* Makes a packer that appends to the buffer. */
msgpack_packer inp_packer_for(inp_buffer *buffer);

/* Packs a string, which it repairs if it is not UTF-8. */
void inp_pack_text(msgpack_packer *packer, inprof_text text);

/* Packs a key of a map, and a string as its value. */
void inp_pack_text_field(msgpack_packer *packer, const char *key, inprof_text value);

/* Packs a key of a map, and an integer as its value. */
void inp_pack_integer_field(msgpack_packer *packer, const char *key, int64_t value);

/* Packs tags as a map. */
void inp_pack_tags(msgpack_packer *packer, const inprof_tag *tags, size_t count);

#endif
