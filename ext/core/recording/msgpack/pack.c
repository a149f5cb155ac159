#include "recording/msgpack/pack.h"

#include "base/text.h"

static int append_packed(void *buffer, const char *data, size_t size) {
    return inp_buffer_append(buffer, data, size) ? 0 : -1;
}

msgpack_packer inp_packer_for(inp_buffer *buffer) {
    return (msgpack_packer){.data = buffer, .callback = append_packed};
}

void inp_pack_text(msgpack_packer *packer, inprof_text text) {
    inp_buffer repaired = {0};
    if (!inp_text_is_valid(text)) {
        inp_buffer_append_repaired(&repaired, text);
        text = inp_buffer_text(&repaired);
    }
    msgpack_pack_str(packer, text.size);
    msgpack_pack_str_body(packer, text.data, text.size);
    inp_buffer_free(&repaired);
}

void inp_pack_text_field(msgpack_packer *packer, const char *key, inprof_text value) {
    inp_pack_text(packer, inp_text_of(key));
    inp_pack_text(packer, value);
}

void inp_pack_integer_field(msgpack_packer *packer, const char *key, int64_t value) {
    inp_pack_text(packer, inp_text_of(key));
    msgpack_pack_int64(packer, value);
}

void inp_pack_tags(msgpack_packer *packer, const inprof_tag *tags, size_t count) {
    msgpack_pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        inp_pack_text(packer, tags[i].key);
        inp_pack_text(packer, tags[i].value);
    }
}
