/* Packs MessagePack into a buffer, which notes it if memory runs out.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_PACK_H
#define INP_RECORDING_PACK_H

#include <msgpack.h>

#include "base/buffer.h"

msgpack_packer inp_packer_for(inp_buffer *buffer);

/* Text is repaired. */
void inp_pack_text(msgpack_packer *packer, inprof_text text);
void inp_pack_text_field(msgpack_packer *packer, const char *key, inprof_text value);
void inp_pack_integer_field(msgpack_packer *packer, const char *key, int64_t value);
void inp_pack_tags(msgpack_packer *packer, const inprof_tag *tags, size_t count);

#endif
